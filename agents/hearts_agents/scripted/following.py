"""`heuristic` weighs a card that may take the trick."""

from hearts_agents.scripted.counting import Mind, may_hold, out
from hearts_env.kernels.bits import above, below, holds, suit_of, whole_suit
from hearts_env.kernels.jit import helper
from hearts_env.kernels.scoring import points_in
from hearts_env.kernels.table import PackedRules, Table, seat_after
from hearts_env.kernels.tricks import top_card

OVERTAKEN_BY_CHOICE = 0.1
DISCARD_POINTS = 0.8
QUEEN_DISCARD = 1.0
QUEEN_DROP = 1.0
VOID_BIAS = 0.05


@helper
def prospects(table: Table, rules: PackedRules, mind: Mind, card: int) -> tuple[float, float]:
    """The chance that a card of the suit led takes the trick, and the points that later seats would add to it."""
    if card < top_card(table) or holds(table.trick, card):
        return 0.0, 0.0
    suit = whole_suit(suit_of(card))
    holders = 0
    for step in range(1, rules.players):
        holders += may_hold(table, mind, seat_after(rules, table.turn, step)) & suit != 0
    share = 1 / max(holders, 1)
    no_lower, void = (1 - share) ** out(mind, below(card)), (1 - share) ** out(mind, suit)
    safe = table.play_count < rules.players and not rules.points_on_first_trick
    chance, added = 1.0, 0.0
    for step in range(1, rules.players - table.trick_size):
        theirs = may_hold(table, mind, seat_after(rules, table.turn, step))
        discards = min(1.0, void + VOID_BIAS) if theirs & suit else 1.0
        if theirs & above(card):
            chance *= (1 - no_lower + void) * (1 - OVERTAKEN_BY_CHOICE) if theirs & below(card) else void
        if not safe:
            dumped = QUEEN_DISCARD * points_in(rules, theirs & mind.heavy & ~suit) / (rules.players - 1)
            added += discards * (dumped + (DISCARD_POINTS if theirs & rules.penalty_cards & ~suit else 0.0))
            added += QUEEN_DROP * share * points_in(rules, theirs & mind.heavy & below(card))
            added += 1 - discards if theirs & suit & rules.penalty_cards & ~mind.heavy else 0.0
        added += 0.3 * share * points_in(rules, theirs & rules.bonus_cards & below(card))
    if table.trick_size == 0 and out(mind, suit) and not out(mind, below(card)) and rules.decks == 1:
        chance = 0.0
    return chance, added
