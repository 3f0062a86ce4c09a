"""What the cards of a suit are likely to cost if they stay in the hand.

A card is rated by how far the burden falls without it. Equal cards leave equal suits behind, so they rate the same.
"""

from typing import NamedTuple

from hearts_agents.scripted.counting import Mind, held, out, under_the_queens
from hearts_agents.scripted.v2.reading import Reading, without
from hearts_env.kernels.intrinsics.bits import lowest
from hearts_env.kernels.jit import helper
from hearts_env.kernels.rules.bitboards import below, holds, only, suit_of, whole_suit, without_lowest
from hearts_env.kernels.rules.scoring import points_in
from hearts_env.kernels.rules.table import PackedRules


class Fears(NamedTuple):
    # A trick that it is forced to take, as shares of the points that are still out.
    trick_per_heart: float
    trick_per_queen: float
    # How likely a card is to take one.
    cover: float  # How many lower cards each of its own draws out of each other hand.
    fade: float  # With each round that the suit must last first.
    suit: float  # In hearts, for a suit that it cannot discard on.
    # Shares of a queen's points.
    own_queen: float
    bare_queen: float
    catcher: float
    bare_catcher: float
    guards_per_round: float
    guard: float  # In hearts, for a queen that the pass may bring.
    # Shares of a bonus card's points.
    bonus_card: float
    bonus_catcher: float


IN_PLAY = Fears(
    trick_per_heart=0.41,
    trick_per_queen=0.24,
    cover=0.45,
    fade=0.65,
    suit=1.4,
    own_queen=0.19,
    bare_queen=0.19,
    catcher=0.03,
    bare_catcher=0.35,
    guards_per_round=0.49,
    guard=0.0,
    bonus_card=0.29,
    bonus_catcher=0.3,
)
IN_THE_PASS = Fears(
    trick_per_heart=0.21,
    trick_per_queen=0.21,
    cover=0.05,
    fade=0.46,
    suit=0.88,
    own_queen=0.14,
    bare_queen=0.19,
    catcher=0.03,
    bare_catcher=0.34,
    guards_per_round=0.97,
    guard=3.6,
    bonus_card=0.14,
    bonus_catcher=0.38,
)


@helper
def relief(rules: PackedRules, mind: Mind, reading: Reading, card: int, fears: Fears) -> float:
    suit = whole_suit(suit_of(card))
    return burden(rules, mind, reading, suit, fears) - burden(rules, without(mind, card), reading, suit, fears)


@helper
def burden(rules: PackedRules, mind: Mind, reading: Reading, suit: int, fears: Fears) -> float:
    length, others = held(mind, suit), out(mind, suit)
    cost = queen_burden(rules, mind, reading, suit, fears) if mind.queens & suit else 0.0
    if rules.bonus_cards & suit:
        cost += bonus_burden(rules, mind, suit, fears)
    if not others:
        return cost
    if not mind.queens & suit:
        cost += fears.suit * reading.heart * length / (length + 0.5)
    return cost + forced_tricks(rules, mind, reading, suit, fears)


@helper
def forced_tricks(rules: PackedRules, mind: Mind, reading: Reading, suit: int, fears: Fears) -> float:
    """A card takes a trick if the others can still get under it once its own lower cards have gone."""
    trick = fears.trick_per_heart * reading.hearts + (
        0.0 if mind.queens & suit else fears.trick_per_queen * reading.queens
    )
    cards, others, tricks = mind.hand & suit, out(mind, suit), 0.0
    while cards:
        card, cards = lowest(cards), without_lowest(cards)
        drawn = held(mind, below(card)) * (rules.players - 1)
        height = max(0.0, out(mind, below(card)) - fears.cover * drawn) / (others + 0.5)
        tricks += held(mind, only(card)) * height * max(0.0, 1 - fears.fade * drawn / others)
    return tricks * trick


@helper
def queen_burden(rules: PackedRules, mind: Mind, reading: Reading, suit: int, fears: Fears) -> float:
    """A queen, or a card that may catch one, is safe for as many rounds as it has guards."""
    guards, rounds = held(mind, under_the_queens(mind, suit)), out(mind, suit) / (rules.players - 1)
    bare = max(0.0, 1 - guards / (fears.guards_per_round * rounds + 1))
    cards = mind.hand & suit & ~under_the_queens(mind, suit)
    cost = fears.guard * reading.heart * bare if suit & mind.queens & ~rules.unpassable else 0.0
    while cards:
        card, cards = lowest(cards), without_lowest(cards)
        if holds(mind.queens, card):
            cost += held(mind, only(card)) * (fears.own_queen + fears.bare_queen * bare) * rules.points[card]
        caught = points_in(rules, mind.queens & mind.unseen & below(card))
        cost += held(mind, only(card)) * (fears.catcher + fears.bare_catcher * bare) * caught
    return cost


@helper
def bonus_burden(rules: PackedRules, mind: Mind, suit: int, fears: Fears) -> float:
    """It is negative: a bonus card, and those that may catch one, are worth keeping."""
    cards, cost = mind.hand & suit, 0.0
    while cards:
        card, cards = lowest(cards), without_lowest(cards)
        cost += fears.bonus_card * min(0, rules.points[card])
        cost += fears.bonus_catcher * points_in(rules, rules.bonus_cards & (mind.unseen | mind.hand) & below(card))
    return cost
