"""Positions and scores as the pages and the terminal show them. Cards are codes, such as `QS`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from hearts_agents.report.names import short_names
from hearts_agents.report.wording import printable
from hearts_agents.table.advice import Advice
from hearts_agents.table.news import facts, moon_shot, partners, pass_rule, side, trick_news
from hearts_agents.table.tricks import Trick, is_a_sun, landings, leftovers_of, pass_limits, whole_tricks, worth
from hearts_agents.table.variants import switched_on, variant_name
from hearts_env import Game, HeartsError, Rules, View, card_name, parse_card
from hearts_env.cards import action_code, card_code
from hearts_env.history import FinishedHand
from hearts_env.records.notation import MOON_CHOICES
from hearts_env.render.position import read_position, team_letter
from hearts_env.text.rule_book import card_values, rules_in_words
from hearts_env.view import Episode

Json = dict[str, Any]


def read_action_code(code: str) -> int:
    return MOON_CHOICES.get(code.lower()) or parse_card(code)


def action_name(code: str) -> str:
    return code if code in MOON_CHOICES else card_name(parse_card(code))


def frame(source: Game | View, names: Sequence[str]) -> Json:
    """Every hand of a `Game` lies open. A player is only ever sent frames of a `View`, where hidden cards are None."""
    position = read_position(source)
    view = source if isinstance(source, View) else source.view(source.turn or 0)
    rules, tricks = view.rules, whole_tricks(view.rules, view.plays)
    waiting = [card for card in position.piles.get("waiting", ()) if card is not None]
    own_facts = [None if position.viewer is None else partners(rules, names, view.seat), pass_rule(view)]
    unpassable, needed = pass_limits(view)
    shot = None if view.shooter is None else moon_shot(rules, view.plays, view.shooter)
    # A team's points are pooled as they are taken. A finished hand's scores are pooled already.
    pools = [(seat,) if view.phase == "done" else rules.team_of(seat) for seat in range(rules.players)]
    return {
        "phase": view.phase,
        "turn": view.turn,
        "hand_number": view.hands_played + (view.phase != "done"),
        "dealer": view.dealer,
        "pass_offset": view.pass_offset,
        "plays_made": len(view.plays),
        "legal": _codes(view.legal_actions),
        "unpassable": _codes(() if needed else unpassable),  # They are in no legal pass.
        "moon": shot and {"name": shot[0], "points": shot[1]},
        "trick": _plays(position.trick),
        "last_trick": trick_json(rules, tricks[-1]) | {"news": trick_news(rules, names, tricks)} if tricks else None,
        "leftovers": [code for code in _codes(position.piles.get("leftovers", ())) if code],
        "facts": [*filter(None, own_facts), *facts(view, names, waiting)],
        "seats": [
            {
                "hand": _codes(seat.hand),
                "passed": _codes(seat.passed),
                "received": _codes(view.received) if number == position.viewer else [],
                "points": sum(position.seats[each].points for each in pools[number]),
                "total": seat.total,
            }
            for number, seat in enumerate(position.seats)
        ],
    }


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
        "house_rules": switched_on(rules),
        "rules": rules_in_words(rules),
        "episode": episode,
        "names": names,
        "teams": [
            {"name": side(rules, names, team[0]), "letter": team_letter(rules, team[0]), "seats": team}
            for team in (rules.team_seats if rules.teams else ())
        ],
        "has_kitty": rules.decks == 1 and rules.leftover_count > 0,
        "target_score": rules.target_score,
        "hand_size": rules.hand_size,
        "pass_count": rules.pass_count,
        "moon_points": rules.moon_points,
        "card_values": card_values(rules),
        "totals": totals,
        "sheet": sheet,
    }


def sheet_row(rules: Rules, hand: FinishedHand) -> Json:
    row = {"scores": hand.scores, "shooter": hand.shooter, "leftovers": _codes(leftovers_of(rules, hand))}
    rare = {"sun": is_a_sun(rules, hand.plays, hand.shooter), "landings": landings(hand)}
    return row | {key: value for key, value in rare.items() if value}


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
