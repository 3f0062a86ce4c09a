"""`ducker`: stay under the trick, and shed the worst card when void. It counts nothing."""

from hearts_env.kernels.bits import below, lowest, without_lowest
from hearts_env.kernels.jit import helper
from hearts_env.kernels.table import NO_CARD, PASSING, PackedRules, Table
from hearts_env.kernels.tricks import top_card


@helper
def extreme(rules: PackedRules, cards: int, sign: int) -> int:
    """The worst card for a sign of 1, and the mildest for −1: by points if it has more than one, then by rank."""
    best, most = NO_CARD, -(1 << 20)
    while cards:
        card = lowest(cards)
        points = rules.points[card]
        badness = sign * (2 * (card % 13) + (points if points == 1 else 26 * points))
        if badness > most:
            best, most = card, badness
        cards = without_lowest(cards)
    return best


@helper
def duck(table: Table, rules: PackedRules) -> int:
    cards, shed = table.legal, True
    if table.phase != PASSING:
        if table.trick_size == 0:
            shed = False
        elif cards & table.led:
            top = top_card(table)
            under = cards & (table.trick | (0 if top == NO_CARD else below(top)))  # A twin cancels, so it is safe.
            cards, shed = under or cards, under != 0
    return extreme(rules, cards, 1 if shed else -1)
