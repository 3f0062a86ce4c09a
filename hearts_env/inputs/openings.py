"""Checking what a caller fixes about a game's first hand: the seed, the deal, the pass, the dealer and the totals."""

import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from hearts_env.cards import card_name, parse_cards, player_name
from hearts_env.errors import HeartsError, listed, suggestion, whole_number
from hearts_env.kernels.rules.moves import OPENING, UNSET
from hearts_env.layout import MAX_STARTING_TOTAL
from hearts_env.rules import Rules

OPTIONS = ("deal", "pass_offset", "dealer", "totals")
NO_OPENINGS = np.zeros(0, OPENING)
Deal = Sequence[Sequence[int | str] | str]


def streams(seed: int | None, count: int) -> np.ndarray:
    """For each game, a random stream for its deals and one for its players. A pair does not depend on `count`."""
    if seed is not None:
        seed = whole_number("seed", seed, 0, 2**128)
    return np.random.SeedSequence(seed).generate_state(2 * count, np.uint64).reshape(count, 2)


def read_opening(
    rules: Rules, deal: Any = None, pass_offset: Any = None, dealer: Any = None, totals: Any = None
) -> np.ndarray:
    opening = np.zeros(1, OPENING)
    opening["dealer"] = opening["pass_index"] = opening["deck"] = UNSET
    if deal is not None:
        hands = read_hands(rules, deal, "deal")
        for seat, hand in enumerate(hands):
            if len(hand) != rules.hand_size:
                raise HeartsError(f"the deal gives {player_name(seat)} {len(hand)} cards, not {rules.hand_size}")
        dealt = [card for hand in hands for card in hand]
        opening["deck"][0, : len(rules.deck)] = dealt + rest_of_deck(rules, dealt, "the deal")
    if pass_offset is not None:
        pass_offset = whole_number("pass_offset", pass_offset, 0, rules.players - 1)
        if pass_offset not in rules.pass_offsets:
            raise HeartsError(f"pass_offset {pass_offset} is not among these rules' pass_offsets, {rules.pass_offsets}")
        opening["pass_index"] = rules.pass_offsets.index(pass_offset)
    if dealer is not None:
        opening["dealer"] = whole_number("dealer", dealer, 0, rules.players - 1)
    if totals is not None:
        opening["totals"][0, : rules.players] = [
            whole_number("each of totals", total, -MAX_STARTING_TOTAL, MAX_STARTING_TOTAL)
            for total in per_seat(rules, totals, "totals")
        ]
        for team in rules.team_seats:
            if len(set(given := opening["totals"][0, list(team)].tolist())) > 1:
                raise HeartsError(f"partners' totals are always equal, but totals gives seats {list(team)} {given}")
    return opening


def read_options(rules: Rules, options: Any) -> np.ndarray:
    """The opening that a `reset` asks for. An unknown key only warns, because API checkers pass one."""
    options = {} if options is None else options
    if not isinstance(options, Mapping):
        raise HeartsError(f"options must be a dict with any of the keys {', '.join(OPTIONS)}")
    for key in options.keys() - OPTIONS:
        warnings.warn(f"reset ignores the option {key!r}; {suggestion(key, OPTIONS)}", stacklevel=3)
    return read_opening(rules, **{key: options.get(key) for key in OPTIONS})


def per_seat(rules: Rules, values: Any, field: str) -> list[Any]:
    values = listed(field, values)
    if len(values) != rules.players:
        raise HeartsError(f"{field} needs one entry for each of the {rules.players} players, and has {len(values)}")
    return list(values)


def read_hands(rules: Rules, hands: Any, field: str) -> list[list[int]]:
    return [
        parse_cards(hand, f"{field}, {player_name(seat)}") for seat, hand in enumerate(per_seat(rules, hands, field))
    ]


def rest_of_deck(rules: Rules, cards: Iterable[int], source: str) -> list[int]:
    """The cards that remain once these are taken from the deck, which must hold them all."""
    rest = Counter(rules.deck)
    for card, copies in Counter(cards).items():
        if card not in rest:
            raise HeartsError(f"{source} has {card_name(card)}, which these rules remove")
        if copies > rules.decks:
            times = "twice" if copies == 2 else f"{copies} times"
            raise HeartsError(f"{source} has {card_name(card)} {times}, but the game has {rules.decks} of each card")
        rest[card] -= copies
    return list(rest.elements())
