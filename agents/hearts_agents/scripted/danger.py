"""What a card is likely to cost if it stays in the hand, in points."""

from hearts_agents.scripted.counting import Mind, held, out
from hearts_env.kernels.bits import above, below, holds, suit_of, whole_suit
from hearts_env.kernels.jit import helper
from hearts_env.kernels.scoring import points_in
from hearts_env.kernels.table import PackedRules

HIGH_CARD = 2.0
HIGH_PENALTY_CARD = 1.0
LOW_CARD_COVER = 0.7
SHORT_SUIT = 0.8
SHORT_SUIT_WITH_QUEEN = 1.0
BARE_QUEEN = 0.6
GUARDED_QUEEN = 0.35
BARE_CATCHER = 0.35
GUARD = 0.15
GUARDS_NEEDED = 1.3
BONUS_CARD = 0.4
BONUS_CATCHER = 0.2


@helper
def bareness(rules: PackedRules, mind: Mind, suit: int, guards: int) -> float:
    """From 1 with no guards, to 0 with enough of them to outlast the other hands in the suit."""
    rounds = out(mind, suit) / (rules.players - 1)
    return max(0.0, 1 - guards / (GUARDS_NEEDED * rounds + 1))


@helper
def danger(rules: PackedRules, mind: Mind, card: int) -> float:
    suit, points = whole_suit(suit_of(card)), rules.points[card]
    if points < 0:
        return BONUS_CARD * points
    guards = held(mind, below(card) & ~mind.heavy)
    exposed = max(0.0, out(mind, below(card)) - LOW_CARD_COVER * guards) / (out(mind, suit) + 1)
    cost = exposed * (HIGH_CARD + (HIGH_PENALTY_CARD if points else 0.0))

    heavy = mind.heavy & suit
    if heavy:
        low = suit & (heavy & -heavy) - 1
        bare = bareness(rules, mind, suit, held(mind, low))
        if holds(heavy, card):
            cost += points * (GUARDED_QUEEN + BARE_QUEEN * bare)
        elif not holds(low, card):
            cost += BARE_CATCHER * bare * points_in(rules, heavy & mind.unseen & below(card))
        elif mind.hand & above(card) & ~low:
            cost -= GUARD * bare * points_in(rules, heavy)
    elif out(mind, suit):
        cost += (SHORT_SUIT + (SHORT_SUIT_WITH_QUEEN if mind.hand & mind.heavy else 0.0)) / held(mind, suit)

    bonus = rules.bonus_cards & below(card) & (mind.unseen | mind.hand)
    return cost + BONUS_CATCHER * points_in(rules, bonus) if bonus else cost
