"""What a drawing of the table shows, whether it is made of text or of shapes."""

import dataclasses
import functools
from collections import Counter
from typing import Protocol, TypeAlias, runtime_checkable

from hearts_env.cards import from_bitboards, player_name
from hearts_env.errors import HeartsError
from hearts_env.hidden.known_table import known_table
from hearts_env.knowledge import Knowledge
from hearts_env.rules import Rules, preset_name


@runtime_checkable
class OpenGame(Protocol):
    """A `Game`, which is drawn from the views of all its seats."""

    def legal_actions(self) -> tuple[int, ...]: ...

    def view(self, seat: int) -> Knowledge: ...


Drawable: TypeAlias = OpenGame | Knowledge
Cards = tuple[int | None, ...]  # None is a card that lies face down.


@dataclasses.dataclass(frozen=True, kw_only=True)
class Seat:
    name: str
    hand: Cards
    passed: Cards
    legal_actions: tuple[int, ...]
    has_turn: bool
    is_dealer: bool
    team: str  # A letter; empty without teams.
    points: int  # In this hand: its score once it is over.
    total: int

    @property
    def label(self) -> str:
        notes = [f"team {self.team}"] * bool(self.team) + ["dealer"] * self.is_dealer
        return f"{self.name} ({', '.join(notes)})" if notes else self.name


@dataclasses.dataclass(frozen=True, kw_only=True)
class Position:
    title: str
    status: str
    viewer: int | None  # None shows every hand.
    passing: bool
    seats: tuple[Seat, ...]
    trick: tuple[tuple[int, int], ...]
    last_trick: tuple[tuple[int, int], ...]
    last_scores: tuple[int, ...]  # Of the hand before this one, if there was one.
    piles: dict[str, Cards]  # By label; none is empty.
    landings: str  # The totals that the last hand took to one of `exact_totals`, if any.


def read_position(source: Drawable) -> Position:
    if isinstance(source, Knowledge):
        view, viewer, known = source, source.seat, {source.seat: source}
    elif isinstance(source, OpenGame):
        view, viewer = source.view(0), None
        known = {seat: source.view(seat) if seat else view for seat in range(view.rules.players)}
    else:
        raise HeartsError(f"only a Game or a View can be drawn, not {type(source).__name__}")
    rules, table, finished = view.rules, known_table(view)[0], len(view.plays) - len(view.trick)
    leftovers: Cards = _undealt(list(known.values())) if viewer is None else view.leftovers
    piles = {
        "passed": () if viewer is None else view.passed,
        "received": () if viewer is None else view.received,
        "waiting": from_bitboards(int(table["waiting"]), int(table["waiting_twice"])),
        "leftovers": leftovers or (None,) * rules.leftover_count,
    }
    return Position(
        title=_title(view),
        status=status(view),
        viewer=viewer,
        passing=view.phase == "pass",
        seats=tuple(_seat(view, seat, known.get(seat)) for seat in range(rules.players)),
        trick=view.trick,
        last_trick=view.plays[max(finished - rules.players, 0) : finished],
        last_scores=view.scores if view.hands_played and view.phase != "done" else (),
        piles={label: cards for label, cards in piles.items() if cards},
        landings=_landings(view),
    )


def status(view: Knowledge) -> str:
    """Whose turn it is and to do what, or how the game ended. It holds public facts alone."""
    rules = view.rules
    if view.truncated:
        return f"stopped at max_hands={rules.max_hands}"
    if view.turn is None:
        winners = [_side(rules, team[0]) for team in rules.team_seats if view.totals[team[0]] == min(view.totals)]
        moon = "" if view.shooter is None else f"{_moon(view, view.shooter)[0]}; "
        shared = f"{len(winners)} {'teams' if rules.team_size > 1 else 'players'} share the win"
        return moon + (f"{winners[0]} wins" if len(winners) == 1 else shared)
    player = player_name(view.turn)
    if view.phase == "moon":
        shot, worth = _moon(view, view.turn)
        return f"{shot}, and adds or subtracts {worth}"
    if view.phase == "pass":
        return f"{player} to pass card {view.pick_count % rules.pass_count + 1} of {rules.pass_count}"
    trick = len(view.plays) // rules.players + 1
    return f"trick {trick} of {rules.hand_size}, {player} to {'play' if view.trick else 'lead'}"


def team_letter(rules: Rules, seat: int) -> str:
    """A for seat 0's team, and so on; empty without teams. A number would read as a seat's."""
    return "ABCDEFGHIJ"[rules.team_seats.index(rules.team_of(seat))] if rules.team_size > 1 else ""


def _side(rules: Rules, seat: int) -> str:
    return f"team {team_letter(rules, seat)}" if rules.team_size > 1 else player_name(seat)


def _moon(view: Knowledge, shooter: int) -> tuple[str, int]:
    """What was shot, and its worth."""
    rules = view.rules
    sun = rules.sun and set(known_table(view)["tricks"][0].nonzero()[0]) <= set(rules.team_of(shooter))
    whose = f" for {_side(rules, shooter)}" * (rules.team_size > 1)
    return f"{player_name(shooter)} shot the {'sun' if sun else 'moon'}{whose}", rules.moon_points * (2 if sun else 1)


def _landings(view: Knowledge) -> str:
    rules, said = view.rules, []
    for seat, *_ in rules.team_seats if view.adjustments else ():
        if (total := view.totals[seat]) != (landed := total - view.adjustments[seat]):
            said.append(f"{_side(rules, seat)} landed on {landed} and went to {total}")
    return "; ".join(said)


@functools.lru_cache(maxsize=256)
def rules_name(rules: Rules) -> str:
    cancellation = rules == Rules.preset("cancellation", players=rules.players)
    return "cancellation" if cancellation else preset_name(rules) or "custom rules"


def _title(view: Knowledge) -> str:
    rules = view.rules
    parts = [f"Hearts ({rules_name(rules)})"]
    if view.episode == "game":
        parts.append(f"hand {view.hands_played + (view.phase != 'done')} of a game to {rules.target_score}")
    directions = {rules.players / 2: "pass across", rules.players - 1: "pass right", 1: "pass left", 0: "no pass"}
    offset = view.pass_offset if rules.pass_count else 0
    parts.append(directions.get(offset, f"pass {offset} seats to the left"))
    if rules.must_break_hearts and view.phase == "play":
        parts.append("hearts broken" if view.hearts_broken else "hearts not broken")
    return ", ".join(parts)


def _seat(view: Knowledge, seat: int, own: Knowledge | None) -> Seat:
    """`own` is that seat's view, if the drawing may use it."""
    picked = view.picked_by(seat)
    spent = picked if view.phase == "pass" else sum(player == seat for player, _ in view.plays)
    return Seat(
        name=player_name(seat),
        hand=own.hand if own else (None,) * (view.rules.hand_size - spent),
        passed=own.passed if own else (None,) * picked,
        legal_actions=own.legal_actions if own else (),
        has_turn=view.turn == seat,
        is_dealer=view.dealer == seat,
        team=team_letter(view.rules, seat),
        points=(view.scores if view.phase == "done" else view.points)[seat],
        total=view.totals[seat],
    )


def _undealt(views: list[Knowledge]) -> Cards:
    dealt = [card for view in views for card in view.hand + (view.passed if view.phase == "pass" else ())]
    return tuple((Counter(views[0].rules.deck) - Counter(dealt + [card for _, card in views[0].plays])).elements())
