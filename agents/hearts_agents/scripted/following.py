"""Following suit. The weights are in points."""

from hearts_agents.scripted.counting import Mind, out
from hearts_env.kernels.intrinsics.quads import Quad, any_of, either
from hearts_env.kernels.jit import inlined
from hearts_env.kernels.rules.bitboards import each_suit, only, whole_suit
from hearts_env.kernels.rules.table import Table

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
