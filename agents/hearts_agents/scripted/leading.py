"""Leading. The weights are in points."""

from hearts_agents.scripted.counting import Mind, under_the_queens
from hearts_env.kernels.intrinsics.quads import Quad, either
from hearts_env.kernels.jit import inlined
from hearts_env.kernels.rules.bitboards import suit_of, whole_suit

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
