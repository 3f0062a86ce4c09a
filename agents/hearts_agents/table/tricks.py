"""A hand's tricks, and who took what."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hearts_env import Rules, View
from hearts_env.cards import QUEEN_OF_SPADES
from hearts_env.history import FinishedHand
from hearts_env.text.rule_book import ALL_HEARTS, hearts_cost_their_rank

Plays = Sequence[tuple[int, int]]


class Trick(NamedTuple):
    plays: Plays
    taker: int | None  # None where the whole suit led is cancelled.
    won: tuple[int, ...]  # With the cards that were waiting.


def whole_tricks(rules: Rules, plays: Plays) -> list[Trick]:
    tricks, pile = [], []
    for end in range(rules.players, len(plays) + 1, rules.players):
        trick = plays[end - rules.players : end]
        cards, (leader, led) = [card for _, card in trick], trick[0]
        pile += cards
        standing = [(card, seat) for seat, card in trick if card // 13 == led // 13 and cards.count(card) == 1]
        if standing or end == rules.players * rules.hand_size:
            tricks.append(Trick(trick, max(standing)[1] if standing else leader, tuple(pile)))
            pile = []
        else:
            tricks.append(Trick(trick, None, ()))
    return tricks


def first_taker(tricks: Iterable[Trick]) -> int | None:
    """The leftovers go to this seat."""
    return next((trick.taker for trick in tricks if trick.taker is not None), None)


def worth(rules: Rules, cards: Iterable[int]) -> int:
    return sum(rules.points[card] for card in cards)


def big_cards(rules: Rules, tricks: Iterable[Trick]) -> dict[int, list[int]]:
    """By taker, the cards that count for more than a heart, or for less than nothing."""
    plain = ALL_HEARTS if hearts_cost_their_rank(rules) else ()
    taken: dict[int, list[int]] = {}
    for trick in tricks:
        for card in trick.won:
            if trick.taker is not None and rules.points[card] not in (0, 1) and card not in plain:
                taken.setdefault(trick.taker, []).append(card)
    return taken


def leftovers_of(rules: Rules, hand: FinishedHand) -> list[int]:
    return list((Counter(rules.deck) - Counter(card for _, card in hand.plays)).elements())


def cards_taken(rules: Rules, hand: FinishedHand) -> list[list[int]]:
    """By seat, with the leftovers."""
    tricks = whole_tricks(rules, hand.plays)
    taken = [[card for trick in tricks if trick.taker == seat for card in trick.won] for seat in range(rules.players)]
    taken[first_taker(tricks) or 0] += leftovers_of(rules, hand)
    return taken


def queen_takers(rules: Rules, hand: FinishedHand) -> list[int]:
    """A seat for each queen of spades."""
    return [seat for seat, cards in enumerate(cards_taken(rules, hand)) for card in cards if card == QUEEN_OF_SPADES]


def is_a_sun(rules: Rules, plays: Plays, shooter: int | None) -> bool:
    if shooter is None or not rules.sun:
        return False
    return {trick.taker for trick in whole_tricks(rules, plays)} <= {None, *rules.team_of(shooter)}


def spoiled_moon(rules: Rules, hand: FinishedHand) -> tuple[int, list[int]] | None:
    """The first seat of a team that took every penalty card and shot no moon, and the bonus cards that it lacked."""
    if hand.shooter is not None or rules.moon == "off" or not rules.moon_points:
        return None
    taken = cards_taken(rules, hand)
    for team in rules.team_seats:
        lacked = sorted(card for seat, cards in enumerate(taken) if seat not in team for card in cards)
        if all(rules.points[card] <= 0 for card in lacked):
            return team[0], [card for card in lacked if rules.points[card]]
    return None


def landings(hand: FinishedHand) -> dict[int, tuple[int, int]]:
    """By seat, a total that landed on one of `exact_totals`, and what it became."""
    changed = enumerate(zip(hand.totals, hand.adjustments, strict=False))
    return {seat: (total - added, total) for seat, (total, added) in changed if added}


def pass_limits(view: View) -> tuple[list[int], int]:
    """The unpassable cards that a seat holds during its pass, and how many of them it must pass all the same."""
    due = view.rules.pass_count - len(view.passed)
    held = [card for card in view.hand if card in view.rules.unpassable] if view.phase == "pass" and due else []
    return held, max(due - (len(view.hand) - len(held)), 0) if held else 0
