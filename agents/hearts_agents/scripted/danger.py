"""What a card is likely to cost if it stays in the hand. The weights are in points."""

from hearts_agents.scripted.counting import Mind, held, out, points_among, under_the_queens
from hearts_env.kernels.intrinsics.quads import Quad, either
from hearts_env.kernels.jit import inlined
from hearts_env.kernels.rules.bitboards import below, holds, suit_of, whole_suit
from hearts_env.kernels.rules.table import PackedRules

HIGH_CARD = 2.6
HIGH_CARD_WITH_QUEEN_OUT = 1.3
HIGH_HEART = 0.4
LOW_CARD_COVER = 0.55  # How many lower cards in other hands one of its own draws out.
LAST_EXIT = 0.6
SHORT_SUIT = 3.0
SHORT_SUIT_WITH_QUEEN = 5.0
GUARDS_PER_ROUND = 1.4
# As shares of the points of the queen, or of the bonus card.
OWN_QUEEN = 0.15
BARE_QUEEN = 0.4
BARE_CATCHER = 0.4
GUARD = 0.05
BONUS_CARD = 0.1
BONUS_CATCHER = 0.4


@inlined
def danger(rules: PackedRules, mind: Mind, card: Quad, points: Quad) -> Quad:
    suit, shortness = whole_suit(suit_of(card)), SHORT_SUIT + SHORT_SUIT_WITH_QUEEN * (mind.hand & mind.queens != 0)
    to_void = either(mind.unseen & suit != 0, shortness / held(mind, suit), 0.0)  # A void is a chance to discard.
    cost = height_danger(mind, card, suit, points)
    cost += either(mind.queens & suit != 0, queen_danger(rules, mind, card, suit, points), to_void)
    if rules.bonus_cards:
        cost += BONUS_CATCHER * points_among(rules, below(card) & (mind.unseen | mind.hand), rules.bonus_cards)
    return either(points < 0, BONUS_CARD * points, cost)


@inlined
def height_danger(mind: Mind, card: Quad, suit: Quad, points: Quad) -> Quad:
    """A card wins tricks if the others can get under it, unless its own low cards go first."""
    lower, cover, others = out(mind, below(card)), held(mind, below(card)), out(mind, suit)
    exposure = max(0.0, lower - LOW_CARD_COVER * cover) / (others + 1)
    trick = HIGH_CARD + HIGH_CARD_WITH_QUEEN_OUT * (mind.queens & mind.unseen != 0)
    last_exit = either((cover == 0) & (held(mind, suit) > 1), LAST_EXIT * (others - lower) / (others + 1), 0.0)
    return exposure * either(points > 0, trick + HIGH_HEART, trick) - last_exit


@inlined
def queen_danger(rules: PackedRules, mind: Mind, card: Quad, suit: Quad, points: Quad) -> Quad:
    """In the queen's suit a card is the queen, may catch her, or guards one that is or may."""
    guards, rounds = under_the_queens(mind, suit), out(mind, suit) / (rules.players - 1)
    bare, is_guard = max(0.0, 1 - held(mind, guards) / (GUARDS_PER_ROUND * rounds + 1)), holds(guards, card)
    queens = mind.queens & either(is_guard, either(mind.hand & suit & ~guards != 0, suit, 0), mind.unseen & below(card))
    as_other = either(is_guard, -GUARD, BARE_CATCHER) * bare * points_among(rules, queens, rules.dear_cards)
    return either(holds(mind.queens, card), (OWN_QUEEN + BARE_QUEEN * bare) * points, as_other)
