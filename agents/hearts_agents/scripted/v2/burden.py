"""What the cards of a suit are likely to cost if they stay in the hand.

A card is rated by how far the burden falls without it. Equal cards leave equal suits behind, so they rate the same.
"""

from typing import NamedTuple

from hearts_agents.scripted.counting import Mind, held, out, under_the_queens
from hearts_agents.scripted.v2.reading import Reading, without
from hearts_env.kernels.intrinsics.bits import lowest
from hearts_env.kernels.jit import helper
from hearts_env.kernels.rules.bitboards import ALL_HEARTS, below, holds, only, suit_of, whole_suit, without_lowest
from hearts_env.kernels.rules.scoring import points_in
from hearts_env.kernels.rules.table import PackedRules


class Fears(NamedTuple):
    # A trick that it is forced to take.
    trick: float  # In hearts.
    trick_per_heart: float  # Shares of the points that are still out.
    trick_per_queen: float
    heart_trick: float  # A share of the points of the card that takes it.
    # How likely a card is to take one.
    cover: float  # How many lower cards each of its own draws out of each other hand.
    steepness: float
    fade: float  # With each round that the suit must last first.
    lowest_card: float
    # A suit that it cannot discard on, in hearts.
    suit: float
    suit_with_queen: float
    suit_length: float
    dead_card: float  # Of a suit that nobody else holds.
    # Shares of a queen's points.
    own_queen: float
    bare_queen: float
    catcher: float
    bare_catcher: float
    next_catcher: float  # A share of the one before.
    guards_per_round: float
    guards: float
    guard: float  # In hearts, for a queen that the pass may bring.
    # Shares of a bonus card's points.
    bonus_card: float
    bonus_catcher: float


IN_PLAY = Fears(
    trick=0.6,
    trick_per_heart=0.15,
    trick_per_queen=0.1,
    heart_trick=0.5,
    cover=0.3,
    steepness=0.3,
    fade=0.2,
    lowest_card=0.4,
    suit=2.0,
    suit_with_queen=3.0,
    suit_length=0.5,
    dead_card=0.2,
    own_queen=0.15,
    bare_queen=0.45,
    catcher=0.03,
    bare_catcher=0.35,
    next_catcher=0.5,
    guards_per_round=1.2,
    guards=1.0,
    guard=0.05,
    bonus_card=0.15,
    bonus_catcher=0.3,
)
IN_THE_PASS = Fears(
    trick=0.6,
    trick_per_heart=0.15,
    trick_per_queen=0.1,
    heart_trick=0.5,
    cover=0.4,
    steepness=0.3,
    fade=0.2,
    lowest_card=0.3,
    suit=1.5,
    suit_with_queen=1.5,
    suit_length=0.5,
    dead_card=0.2,
    own_queen=0.03,
    bare_queen=0.7,
    catcher=0.01,
    bare_catcher=0.5,
    next_catcher=0.7,
    guards_per_round=1.1,
    guards=1.0,
    guard=2.0,
    bonus_card=0.3,
    bonus_catcher=0.4,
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
        return cost + fears.dead_card * reading.heart * length
    if not mind.queens & suit:
        void = fears.suit + (fears.suit_with_queen if reading.own_queens else 0.0)
        cost += void * reading.heart * length / (length + fears.suit_length)
    return cost + forced_tricks(rules, mind, reading, suit, fears)


@helper
def forced_tricks(rules: PackedRules, mind: Mind, reading: Reading, suit: int, fears: Fears) -> float:
    """A card takes a trick if the others can still get under it once its own lower cards have gone."""
    trick = fears.trick * reading.heart + fears.trick_per_heart * reading.hearts
    trick += 0.0 if mind.queens & suit else fears.trick_per_queen * reading.queens
    cards, others, cost = mind.hand & suit, out(mind, suit), 0.0
    while cards:
        card, cards = lowest(cards), without_lowest(cards)
        drawn = held(mind, below(card)) * (rules.players - 1)
        height = max(0.0, out(mind, below(card)) - fears.cover * drawn) / (others + 0.5)
        chance = height * (1 + fears.steepness * (height - 1)) * max(0.0, 1 - fears.fade * drawn / others)
        points = fears.heart_trick * rules.points[card] if holds(ALL_HEARTS, card) else 0.0
        cost += held(mind, only(card)) * chance * (trick + points) * (1.0 if drawn else 1 + fears.lowest_card)
    return cost


@helper
def queen_burden(rules: PackedRules, mind: Mind, reading: Reading, suit: int, fears: Fears) -> float:
    """A queen, or a card that may catch one, is safe for as many rounds as it has guards."""
    guards, rounds = held(mind, under_the_queens(mind, suit)), out(mind, suit) / (rules.players - 1)
    bare = max(0.0, 1 - guards / max(0.5, fears.guards_per_round * rounds + fears.guards))
    cards, share = mind.hand & suit & ~under_the_queens(mind, suit), 1.0
    cost = fears.guard * reading.heart * bare if suit & mind.queens & ~rules.unpassable else 0.0
    while cards:
        card, cards = lowest(cards), without_lowest(cards)
        if holds(mind.queens, card):
            cost += held(mind, only(card)) * (fears.own_queen + fears.bare_queen * bare) * rules.points[card]
        caught = points_in(rules, mind.queens & mind.unseen & below(card))
        if caught:
            cost += held(mind, only(card)) * share * (fears.catcher + fears.bare_catcher * bare) * caught
            share *= fears.next_catcher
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
