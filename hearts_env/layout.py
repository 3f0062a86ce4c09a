"""Where each fact stands in an observation and in a state."""

import dataclasses
import functools
import math
from collections.abc import Mapping
from typing import Any, Literal, get_args

import numpy as np
from gymnasium.spaces import Box

from hearts_env.cards import ACTIONS
from hearts_env.errors import HeartsError, one_of
from hearts_env.kernels.observations.features.choices import CHOICE_SIZE
from hearts_env.kernels.observations.features.hidden import HAND_FACTS
from hearts_env.kernels.observations.features.suits import suit_size
from hearts_env.kernels.observations.features.table import table_size, totals_size
from hearts_env.kernels.observations.summary import ABSENT, FACE, HIGH_BYTES, PLACES
from hearts_env.kernels.observations.writing import FEATURES_PLACES
from hearts_env.kernels.rules.table import pack_rules
from hearts_env.rules import Rules, RulesSpec, as_rules

Observation = Literal["summary", "history", "compact", "features"]
Shapes = dict[str, tuple[int, ...]]
OBSERVATIONS: tuple[Observation, ...] = get_args(Observation)
OBSERVATION_VERSION = 0
MAX_STARTING_TOTAL = 100_000
_SCALES = {"penalty": "per_penalty", "bonus": "per_bonus", "tricks": "per_trick", "totals": "per_total"}


@dataclasses.dataclass(frozen=True, eq=False)
class Layout:
    """The named parts of the flat arrays. A state is an observation followed by the `hidden_` slices."""

    version: int
    size: int
    state_size: int
    slices: Mapping[str, slice]
    shapes: Mapping[str, tuple[int, ...]]
    dtype: np.dtype
    observation: Observation
    rules: Rules = dataclasses.field(repr=False)
    places: np.ndarray = dataclasses.field(repr=False)  # For the kernels.

    def __reduce__(self) -> tuple[Any, ...]:
        # An unpickled dtype is a new object, which Numba would have to look up slowly and keep for ever.
        return observation_layout, (self.rules, self.observation)

    def expand(self, array: Any) -> Any:
        """`"compact"` observations or states as the very float32 of `"summary"`. Other kinds come back as they are.

        It takes a NumPy array or a torch tensor, on any device and with any leading dimensions.
        """
        if tuple(getattr(array, "shape", ()))[-1:] not in ((self.size,), (self.state_size,)):
            found = list(array.shape) if hasattr(array, "shape") else type(array).__name__
            raise HeartsError(
                f"expand needs an array of [..., {self.size}], or states of {self.state_size}, not {found}"
            )
        if self.observation != "compact":
            return array
        seats, high = self.rules.players, self.slices["high_bytes"]

        def floats(part: Any) -> Any:
            return part.astype(np.float32) if isinstance(part, np.ndarray) else part.float() + 0  # Never a view.

        out, extra = floats(array[..., : array.shape[-1] - HIGH_BYTES * seats]), floats(array[..., high])
        out[..., high.start :] = array[..., high.stop :]
        penalty, bonus, second, third, top = (extra[..., at : at + seats] for at in range(0, HIGH_BYTES * seats, seats))
        out[..., self.slices["penalty"]] += 256 * penalty
        out[..., self.slices["bonus"]] += 256 * bonus
        out[..., self.slices["totals"]] += 256 * second + 256**2 * third
        out[..., self.slices["totals"]] += 256**3 * ((top + 128) % 256 - 128)  # The top byte has the sign.
        for name, scale in _SCALES.items():
            out[..., self.slices[name]] *= pack_rules(self.rules)[scale].item()
        return out


def observation_layout(rules: RulesSpec = "standard", observation: Observation = "summary") -> Layout:
    """The size and the named slices of an observation and a state, without making an environment."""
    return _layout(as_rules(rules), one_of("observation", observation, OBSERVATIONS))


@functools.lru_cache(maxsize=256)
def _layout(rules: Rules, observation: Observation) -> Layout:
    seats = rules.players
    shapes = _feature_shapes(rules) if observation == "features" else _summary_shapes(rules)
    if observation == "history":
        shapes["plays"] = (seats * rules.hand_size, FACE + seats)
    if observation == "compact":
        shapes["high_bytes"] = (HIGH_BYTES, seats)
    shapes |= {"hidden_hands": (seats - 1, 52), "hidden_passes": (seats - 1, 52)}
    if rules.decks == 2 or (rules.leftover_count and observation != "features"):  # Whose sizes must not change.
        shapes["hidden_leftovers"] = (52,)
    if observation == "features":
        shapes["hidden_facts"] = (seats, HAND_FACTS)

    slices, end = {}, 0
    for name, shape in shapes.items():
        slices[name] = slice(end, end + math.prod(shape))
        end = slices[name].stop
    starts = tuple(slices[name].start if name in slices else ABSENT for name in PLACES.names or ())
    places = FEATURES_PLACES if observation == "features" else np.array([starts], PLACES)
    size, dtype = slices["hidden_hands"].start, np.dtype(np.uint8 if observation == "compact" else np.float32)
    return Layout(OBSERVATION_VERSION, size, end, slices, shapes, dtype, observation, rules, places)


def _feature_shapes(rules: Rules) -> Shapes:
    """They depend on the players and the decks alone, so that a network plays any rules with the same."""
    return {  # `write_features` keeps to this order.
        "totals": (totals_size(rules.players),),
        "table": (table_size(rules.players),),
        "suits": (4, suit_size(rules.players, rules.decks)),
        "choice_numbers": (ACTIONS,),
        "choices": (52 * rules.decks // rules.players, CHOICE_SIZE),
    }


def _summary_shapes(rules: Rules) -> Shapes:
    seats = rules.players
    shapes: Shapes = {  # `write_summary` keeps to this order.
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
        shapes["waiting"] = (52,)
    if rules.decks == 2 or rules.leftover_count:
        shapes |= {"leftovers": (52,), "first_taker": (seats,)}
    if rules.teams:
        shapes["teams"] = (seats, seats)
    return shapes


def hand_swing(rules: Rules) -> int:
    """No two scores in a hand differ by more, and no score is further from zero."""
    cards = sum(abs(rules.points[card]) for card in rules.deck) + rules.sun * rules.moon_points
    adjustments = [0, *(value - total for total, value in rules.exact_totals.items())]
    return cards - rules.no_trick_bonus + max(adjustments) - min(adjustments)


def observation_box(layout: Layout) -> Box:
    """Each call makes a new space, with a generator of its own."""
    low, high = _state_bounds(layout.rules, layout)
    return Box(low[: layout.size], high[: layout.size], dtype=layout.dtype.type)


def state_box(layout: Layout) -> Box:
    return Box(*_state_bounds(layout.rules, layout), dtype=layout.dtype.type)


def mask_box(dtype: Any = np.int8) -> Box:
    return Box(0, 1, (ACTIONS,), dtype)


def _state_bounds(rules: Rules, layout: Layout) -> tuple[np.ndarray, np.ndarray]:
    low, high = np.zeros(layout.state_size, layout.dtype), np.ones(layout.state_size, layout.dtype)
    for name, shape in layout.shapes.items():
        if shape[-1] == 52:
            high[layout.slices[name]] = rules.decks
    if layout.observation == "features":
        reach = max(52, hand_swing(rules))  # Each is a scaled count of cards or of points, and most stay within ±3.
        for part in (slice(layout.size), layout.slices["hidden_facts"]):
            low[part], high[part] = -reach, reach
    elif layout.observation == "compact":
        for name in (*_SCALES, "high_bytes"):
            high[layout.slices[name]] = 255
    else:
        most = (MAX_STARTING_TOTAL + rules.max_hands * hand_swing(rules)) / rules.target_score
        low[layout.slices["totals"]], high[layout.slices["totals"]] = -most, most
    return low, high
