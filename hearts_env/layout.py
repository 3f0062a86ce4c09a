"""Where each fact stands in an observation and in a state."""

import dataclasses
import functools
import math
from collections.abc import Mapping
from typing import Any, Literal, get_args

import numpy as np

from hearts_env.errors import one_of
from hearts_env.kernels.encoding import ABSENT, FACE, PLACES
from hearts_env.rules import Rules, as_rules

Observation = Literal["summary", "history"]
OBSERVATION_VERSION = 0
MAX_STARTING_TOTAL = 100_000


@dataclasses.dataclass(frozen=True, eq=False)
class Layout:
    """The named parts of the flat arrays. A state is an observation followed by the `hidden_` slices."""

    version: int
    size: int
    state_size: int
    slices: Mapping[str, slice]
    shapes: Mapping[str, tuple[int, ...]]
    _places: np.ndarray = dataclasses.field(repr=False)
    _made_for: tuple[Rules, Observation] = dataclasses.field(repr=False)

    def __reduce__(self) -> tuple[Any, ...]:
        # An unpickled dtype is a new object, which Numba would have to look up slowly and keep for ever.
        return observation_layout, self._made_for


def observation_layout(rules: Rules | str = "standard", observation: Observation = "summary") -> Layout:
    return _layout(as_rules(rules), one_of("observation", observation, get_args(Observation)))


@functools.lru_cache(maxsize=256)
def _layout(rules: Rules, observation: Observation) -> Layout:
    seats = rules.players
    shapes: dict[str, tuple[int, ...]] = {  # `write_summary` keeps to this order.
        "hand": (52,),
        "passed": (52,),
        "received": (52,),
        "played": (seats, 52),
        "trick": (seats, FACE),
        "phase": (4,),
        "pass_offset": (seats,),
        "dealer": (seats,),
        "leader": (seats,),
        "voids": (seats, 4),
        "hearts_broken": (1,),
        "penalty": (seats,),
        "bonus": (seats,),
        "tricks": (seats,),
        "totals": (seats,),
    }
    if rules.decks == 2:
        shapes |= {"waiting": (52,), "leftovers": (52,), "first_taker": (seats,)}
    if observation == "history":
        shapes["plays"] = (seats * rules.hand_size, FACE + seats)
    shapes |= {"hidden_hands": (seats - 1, 52), "hidden_passes": (seats - 1, 52)}
    if rules.decks == 2:
        shapes["hidden_leftovers"] = (52,)

    slices, end = {}, 0
    for name, shape in shapes.items():
        slices[name] = slice(end, end + math.prod(shape))
        end = slices[name].stop
    places = np.array([tuple(slices[name].start if name in slices else ABSENT for name in PLACES.names or ())], PLACES)
    return Layout(OBSERVATION_VERSION, slices["hidden_hands"].start, end, slices, shapes, places, (rules, observation))


def hand_swing(rules: Rules) -> int:
    """No two scores in a hand differ by more, and no score is further from zero."""
    return sum(abs(rules.points[card]) for card in rules.deck) - rules.no_trick_bonus


def state_bounds(rules: Rules, layout: Layout) -> tuple[np.ndarray, np.ndarray]:
    """The least and the most that each number of a state, and so of an observation, can be."""
    low, high = np.zeros(layout.state_size, np.float32), np.ones(layout.state_size, np.float32)
    for name, shape in layout.shapes.items():
        if shape[-1] == 52:
            high[layout.slices[name]] = rules.decks
    reach = (MAX_STARTING_TOTAL + rules.max_hands * hand_swing(rules)) / rules.target_score
    low[layout.slices["totals"]], high[layout.slices["totals"]] = -reach, reach
    return low, high
