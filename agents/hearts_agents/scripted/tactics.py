"""How much `heuristic` wants to pass, lead, follow with or discard a card.

The weights are in points. Those of the pass are in ranks, and those against a moon are shares of the alarm.
"""

from hearts_agents.scripted.counting import Mind, held, out, points_among, under_the_queens
from hearts_env.kernels.intrinsics.quads import Quad, any_of, either
from hearts_env.kernels.jit import inlined
from hearts_env.kernels.rules.bitboards import above, below, each_suit, holds, only, rank_of, suit_of, whole_suit
from hearts_env.kernels.rules.table import PackedRules, Table
from hearts_env.kernels.rules.tricks import top_seat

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


GUARDS_PER_CARD = 0.3  # Of the cards dealt: four guards in a hand of thirteen.
FIRST = 100
LAST = -100
COVERED = 1.25
SHORT = 2.5
VOID = 2.0


@inlined
def urge_to_pass(table: Table, rules: PackedRules, mind: Mind, card: Quad, points: Quad) -> Quad:
    suit, rank = whole_suit(suit_of(card)), rank_of(card)
    guards = under_the_queens(mind, suit)
    unguarded = either(held(mind, guards) >= GUARDS_PER_CARD * rules.hand_size, LAST, FIRST)
    with_a_queen = rank + either(holds(guards, card), LAST, unguarded + points)
    length, picks_left = held(mind, suit), (table.turn + 1) * rules.pass_count - table.pick_count
    urge = rank - COVERED * held(mind, below(card)) + SHORT / length
    urge = either(
        mind.queens & suit != 0, with_a_queen, either((length <= picks_left) & (points == 0), urge + VOID, urge)
    )
    catches_the_bonus = (rules.bonus_cards & suit & ~above(card) != 0) & (points <= 0)  # Or is J♦ itself.
    return either(catches_the_bonus, 2 * LAST + points, urge)


RELIEF_BY_LEADING = 0.6
FLUSH = 10.0
LEADING_AGAIN = 0.25


@inlined
def urge_to_lead(mind: Mind, card: Quad, danger: Quad, chance: Quad, stake: Quad) -> Quad:
    """Lead what will lose the trick or win it cheaply, and drive out the queen."""
    urge = RELIEF_BY_LEADING * danger - chance * (stake + LEADING_AGAIN)
    return either(flushes_safely(mind, whole_suit(suit_of(card))), urge + FLUSH, urge)


@inlined
def flushes_safely(mind: Mind, suit: Quad) -> Quad:
    """Whether another seat has a queen in this suit, and the hand has nothing that could catch her."""
    return (mind.queens & suit != 0) & (mind.hand & suit & ~under_the_queens(mind, suit) == 0)


THE_LEAD_WITH_NO_EXIT = 2.0


@inlined
def urge_to_follow(table: Table, mind: Mind, card: Quad, danger: Quad, chance: Quad, stake: Quad) -> Quad:
    """Be rid of the most dangerous card that ducks, or a worse one where the trick is cheap."""
    elsewhere = any_of(is_an_exit(mind, mind.hand & ~table.led, whole_suit(each_suit())))
    has_an_exit = elsewhere | is_an_exit(mind, mind.hand & ~only(card), table.led)
    return danger - chance * either(has_an_exit, stake, stake + THE_LEAD_WITH_NO_EXIT)


@inlined
def is_an_exit(mind: Mind, hand: Quad, suit: Quad) -> Quad:
    """Whether the hand's lowest card of the suit is low enough to lose the lead again."""
    cards = hand & suit
    return (cards != 0) & (3 * out(mind, suit & ~cards & cards - 1) < out(mind, suit))


DUMP = 0.7
SPLIT_THE_POINTS = 0.2
FEEDING_THE_MOON = 0.15


@inlined
def urge_to_discard(table: Table, rules: PackedRules, mind: Mind, points: Quad, danger: Quad, alarm: float) -> Quad:
    """Dump points and dangerous cards. Against a moon, save the hearts for another seat's trick."""
    urge = danger + DUMP * points
    if alarm:
        share = -FEEDING_THE_MOON if top_seat(table, rules) == mind.taker else SPLIT_THE_POINTS
        urge += either(points > 0, alarm * share, 0.0)
    return urge
