"""Positions and scores as the pages and the terminal show them. Cards are codes, such as `QS`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from hearts_agents.evaluation.report.wording import printable
from hearts_agents.names import short_names
from hearts_agents.table.advice import Advice
from hearts_agents.table.tricks import (
    YOU,
    Trick,
    big_cards,
    counted,
    first_taker,
    leftovers_of,
    took,
    trick_news,
    whole_tricks,
    worth,
)
from hearts_agents.table.variants import card_values, variant_name
from hearts_env import Game, HeartsError, Rules, View, card_name, parse_card
from hearts_env.cards import card_code
from hearts_env.history import FinishedHand
from hearts_env.records.notation import MOON_CHOICES
from hearts_env.render.position import read_position
from hearts_env.view import Episode

Json = dict[str, Any]
_MOON_CODES = {action: code for code, action in MOON_CHOICES.items()}


def action_code(action: int) -> str:
    return _MOON_CODES.get(action) or card_code(action)


def read_action_code(code: str) -> int:
    return MOON_CHOICES.get(code.lower()) or parse_card(code)


def action_name(code: str) -> str:
    return code if code in MOON_CHOICES else card_name(parse_card(code))


def frame(source: Game | View, names: Sequence[str]) -> Json:
    """Every hand of a `Game` lies open. A player is only ever sent frames of a `View`, where hidden cards are None."""
    position = read_position(source)
    view = source if isinstance(source, View) else source.view(source.turn or 0)
    rules, tricks = view.rules, whole_tricks(view.rules, view.plays)
    return {
        "phase": view.phase,
        "turn": view.turn,
        "hand_number": view.hands_played + (view.phase != "done"),
        "dealer": view.dealer,
        "pass_offset": view.pass_offset,
        "plays_made": len(view.plays),
        "legal": _codes(view.legal_actions),
        "trick": _plays(position.trick),
        "last_trick": trick_json(rules, tricks[-1]) | {"news": trick_news(rules, names, tricks)} if tricks else None,
        "leftovers": [code for code in _codes(position.piles.get("leftovers", ())) if code],
        "facts": _facts(view, names, tricks, position.piles.get("waiting", ())),
        "seats": [
            {
                "hand": _codes(seat.hand),
                "passed": _codes(seat.passed),
                "received": _codes(view.received) if number == position.viewer else [],
                "points": seat.points,
                "total": seat.total,
            }
            for number, seat in enumerate(position.seats)
        ],
    }


def _facts(view: View, names: Sequence[str], tricks: Sequence[Trick], waiting: Sequence[int | None]) -> list[str]:
    """What everybody at the table knows, and may have forgotten."""
    rules, facts = view.rules, []
    if not tricks and not (view.pass_offset and rules.pass_count):
        facts.append("No pass in this hand")
    if rules.must_break_hearts and view.phase == "play":
        facts.append("Hearts are broken" if view.hearts_broken else "Hearts are not broken")
    if count := len(rules.deck) % rules.players:
        taker, pile = first_taker(tricks), counted(count, "leftover")
        facts.append(f"{pile} for the first taker" if taker is None else f"{names[taker]} took the {pile}")
    facts += [took(rules, names[seat], cards) for seat, cards in big_cards(rules, tricks).items()]
    if cards := [card for card in waiting if card is not None]:
        facts.append(f"{len(cards)} cards, worth {worth(rules, cards)}, wait for the next taker")
    return facts


def trick_json(rules: Rules, trick: Trick) -> Json:
    return {"plays": _plays(trick.plays), "taker": trick.taker, "points": worth(rules, trick.won)}


def advice_json(advice: Advice) -> Json:
    return {
        "chances": {action_code(action): chance for action, chance in advice.chances.items()},
        "groups": [{"actions": _codes(group), "chance": chance} for group, chance in advice.groups.items()],
        "choice": action_code(advice.choice),
        "draws": advice.draws,
    }


def game_facts(rules: Rules, episode: Episode, names: Sequence[str], sheet: list[Json], totals: Sequence[int]) -> Json:
    """What holds from one frame to the next, with the score sheet."""
    return {
        "variant": variant_name(rules),
        "episode": episode,
        "names": names,
        "target_score": rules.target_score,
        "hand_size": rules.hand_size,
        "pass_count": rules.pass_count,
        "moon_points": rules.moon_points,
        "card_values": card_values(rules),
        "totals": totals,
        "sheet": sheet,
    }


def sheet_row(rules: Rules, hand: FinishedHand) -> Json:
    return {"scores": hand.scores, "shooter": hand.shooter, "leftovers": _codes(leftovers_of(rules, hand))}


def result(names: Sequence[str], totals: Sequence[int], truncated: bool) -> str:
    """How a game that is over came out."""
    winners = [name for name, total in zip(names, totals, strict=True) if total == min(totals)]
    if truncated:
        return "The game is stopped: it has reached max_hands."
    if len(winners) > 1:
        return f"{' and '.join(winners)} share the win."
    return "You win!" if winners == [YOU] else f"{winners[0]} wins."


class Labels(dict[str, str]):
    """What the pages call each player: short, safe for a terminal, and unlike the others. A built-in is itself."""

    def __init__(self, players: Sequence[str]) -> None:
        super().__init__(zip(players, map(printable, short_names(players)), strict=True))

    def __missing__(self, player: str) -> str:
        return printable(player)


def seat_names(players: Sequence[str], labels: Labels | None = None) -> list[str]:
    """Numbered by seat where two are the same."""
    names = [*map((labels or Labels(players)).__getitem__, players)]
    count = Counter(names)
    return [f"{name} {seat}" if count[name] > 1 else name for seat, name in enumerate(names)]


def numbered(noun: str, number: int, count: int, first: int = 1) -> int:
    """Check a number that came from a page or a flag, and count it from 0."""
    if not first <= number < first + count:
        raise HeartsError(f"there is no {noun} {number}; choose from {first} to {first + count - 1:,}")
    return number - first


def _codes(actions: Iterable[int | None]) -> list[str | None]:
    return [None if action is None else action_code(action) for action in actions]


def _plays(plays: Iterable[tuple[int, int]]) -> list[tuple[int, str]]:
    return [(seat, card_code(card)) for seat, card in plays]
