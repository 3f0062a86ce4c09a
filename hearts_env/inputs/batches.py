"""Checking what a batch is given."""

from typing import Any

import numpy as np

from hearts_env.cards import ACTIONS
from hearts_env.errors import HeartsError, IllegalActionError, listed, whole_number
from hearts_env.inputs.openings import NO_OPENINGS, read_opening
from hearts_env.kernels.rules.table import TABLE
from hearts_env.layout import Layout
from hearts_env.rules import Rules

MAX_GAMES = 1_000_000
MAX_BYTES = 8 * 2**30


def check_batch_size(games: Any, layout: Layout) -> int:
    games = whole_number("the number of games", games, 1, MAX_GAMES)
    per_game = layout.dtype.itemsize * layout.size + ACTIONS + 2 * TABLE.itemsize
    if games * per_game > MAX_BYTES:
        raise HeartsError(
            f"{games:,} games need {games * per_game / 2**30:.1f} GiB, over a batch's limit of "
            f"{MAX_BYTES // 2**30} GiB; with this observation, use at most {MAX_BYTES // per_game:,}"
        )
    return games


def read_actions(actions: Any, games: int) -> np.ndarray:
    try:
        actions = np.asarray(actions)
    except (TypeError, ValueError, RuntimeError) as error:  # Ragged, or a tensor on another device.
        raise IllegalActionError(f"actions must be an array of {games} whole numbers: {error}") from None
    if actions.shape not in ((games,), (games, 1)) or (actions.dtype.kind not in "iu" and games):
        raise IllegalActionError(
            f"expected {games} whole numbers, one action for each game, not {actions.dtype} of shape {actions.shape}"
        )
    return actions.reshape(games).astype(np.int64)  # A copy: the caller's array could be one that the step writes to.


def is_mask(given: np.ndarray) -> bool:
    """Booleans, or zeros and ones of a type that masks and observations have. Wider whole numbers name games."""
    kind = given.dtype.kind
    marks = kind == "f" or (kind in "iu" and given.itemsize == 1)
    return kind == "b" or (marks and given.ndim > 0 and given.size > 0 and bool(((given == 0) | (given == 1)).all()))


def read_games(chosen: Any, games: int) -> np.ndarray:
    """The numbers of some of a batch's games, from numbers, a mask or a slice."""
    if isinstance(chosen, slice):
        return np.arange(games)[chosen].copy()
    try:
        given = np.asarray(chosen)
    except (TypeError, ValueError, RuntimeError) as error:
        raise HeartsError(f"games must be a list of game numbers, or a mask: {error}") from None
    numbers = np.atleast_1d(given)
    if is_mask(given):
        if numbers.shape != (games,):
            advice = "" if given.dtype == bool else f"; zeros and ones of {given.dtype} are never game numbers"
            raise HeartsError(
                f"a mask needs an entry for each of {games:,} games, not the shape {list(numbers.shape)}{advice}"
            )
        return np.flatnonzero(numbers)
    if numbers.ndim != 1 or (len(numbers) and numbers.dtype.kind not in "iu"):
        raise HeartsError(f"games must be a list of game numbers, or a mask, not {numbers.dtype} {list(numbers.shape)}")
    if (outside := (numbers < 0) | (numbers >= games)).any():
        raise HeartsError(f"there is no game {numbers[outside][0]}: the batch has games 0 to {games - 1:,}")
    return numbers.astype(np.int64)


def read_openings(rules: Rules, games: int, given: dict[str, Any]) -> np.ndarray:
    """An opening for each game, or none if nothing is given."""
    given = {option: listed(option, values) for option, values in given.items() if values is not None}
    for option, values in given.items():
        if len(values) != games:
            raise HeartsError(f"reset needs a {option} entry for each of {games} games, not {len(values)}")
    openings = []
    for game in range(games if given else 0):
        try:
            openings.append(read_opening(rules, **{option: values[game] for option, values in given.items()}))
        except HeartsError as error:
            raise HeartsError(f"game {game}: {error}") from None
    return np.concatenate(openings) if given else NO_OPENINGS
