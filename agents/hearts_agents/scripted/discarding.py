"""Discarding when void. The weights are in points, or shares of the alarm about a moon."""

from hearts_agents.scripted.counting import Mind
from hearts_env.kernels.intrinsics.quads import Quad, either
from hearts_env.kernels.jit import inlined
from hearts_env.kernels.rules.table import PackedRules, Table
from hearts_env.kernels.rules.tricks import top_seat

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
