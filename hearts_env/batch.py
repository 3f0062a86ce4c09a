"""Many games stepped at once."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from hearts_env.cards import ACTIONS
from hearts_env.crew import Crew
from hearts_env.errors import HeartsError, IllegalActionError, listed, whole_number
from hearts_env.kernels import batching
from hearts_env.kernels.caching import LINE_BYTES, on_a_cache_line
from hearts_env.kernels.jit import bound
from hearts_env.kernels.table import TABLE
from hearts_env.layout import Layout, Observation, observation_layout
from hearts_env.opening import OPTIONS, Deal, read_opening
from hearts_env.recording import BatchRecorder, RecordPath
from hearts_env.refusals import why_illegal
from hearts_env.rules import Rules, as_rules
from hearts_env.tables import MAX_TABLES, Reward, Tables, streams
from hearts_env.view import Episode, View

MAX_THREADS = 256
MAX_BYTES = 8 * 2**30
STREAMED_BYTES = 12 * 2**20  # Observations beyond this would not stay in the cache, so they are written past it.
_WHOLE = np.dtype(np.int64)


class Step(NamedTuple):
    """The batch's own arrays, which hold until its next `step`."""

    observation: np.ndarray  # [games, size] float32, of the seat to act.
    action_mask: np.ndarray  # [games, 54] int8.
    seat: np.ndarray  # [games] int64.
    rewards: np.ndarray  # [games, players] float32, for the action just taken.
    done: np.ndarray  # [games] bool: that action ended or truncated the game, and a new one has begun.
    truncated: np.ndarray  # [games] bool.


class Kernels(NamedTuple):
    """Bound to one batch's arrays. Each step leaves the cache cold, which makes every line of Python slow."""

    actions: np.ndarray
    draw_actions: Callable[[np.ndarray], None]
    first_illegal: Callable[[], int]
    step_games: Callable[[], None]


class BatchEnv:
    """`games` tables of one variant. A finished game restarts at once. Results do not depend on `threads`."""

    def __init__(
        self,
        games: int,
        rules: Rules | str = "standard",
        episode: Episode = "hand",
        reward: Reward = "margin",
        observation: Observation = "summary",
        seed: int | None = None,
        threads: int = 1,
        record: RecordPath | None = None,
    ) -> None:
        self.rules = as_rules(rules)
        self.layout = observation_layout(self.rules, observation)
        self.games = check_batch_size(games, self.layout)
        self._tables = Tables(self.games, self.rules, episode, reward)
        blocks = math.ceil(self.games / batching.BLOCK)
        self._threads = min(whole_number("threads", threads, 1, MAX_THREADS), blocks)
        self._luck = np.zeros(1, np.uint64)
        self._seed(seed)
        self._started = False
        self._legal = np.zeros(self.games, np.int64)
        self._recorder = None if record is None else BatchRecorder(record)
        # Truncated games wait here for `final_observations`. A single hand is never truncated.
        self._cut_short = Tables(self.games if self._tables.episode == "game" else 1, self.rules)
        self._step = Step(
            observation=on_a_cache_line(self.games, self.layout.size),
            action_mask=np.zeros((self.games, ACTIONS), np.int8),
            seat=np.zeros(self.games, np.int64),
            rewards=np.zeros((self.games, self.rules.players), np.float32),
            done=np.zeros(self.games, bool),
            truncated=np.zeros(self.games, bool),
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name != "_kernels"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_shares" in state:  # The first release's.
            state["_threads"] = len(state.pop("_shares"))
        self.__dict__.update(state)

    def reset(
        self,
        seed: int | None = None,
        *,
        deals: Sequence[Deal | None] | None = None,
        pass_offsets: Sequence[int | None] | None = None,
        dealers: Sequence[int | None] | None = None,
        totals: Sequence[Sequence[int] | None] | None = None,
    ) -> Step:
        """Start every game anew. Each keyword takes, for each game, what `Game` takes for one."""
        given = dict(zip(OPTIONS, (deals, pass_offsets, dealers, totals), strict=True))
        openings = self._openings({option: values for option, values in given.items() if values is not None})
        if seed is not None:
            self._seed(seed)
        tables, step = self._tables, self._step
        tables.start(tables.rows, *openings)
        self._legal[:], step.seat[:] = tables.data["legal"], tables.data["turn"]
        tables.observe(self.layout, tables.rows, step.seat, out=(step.observation, step.action_mask))
        step.rewards[:] = step.done[:] = step.truncated[:] = 0
        self._started = True
        if self._recorder:
            self._recorder.start_again()
        return step

    def step(self, actions: Any) -> Step:
        """Take one action in each game. If any is illegal, no game moves."""
        kernels = self._kernels
        if type(actions) is not np.ndarray or actions.dtype is not _WHOLE or actions.shape != (self.games,):
            actions = read_actions(actions, self.games)
        kernels.actions[...] = actions
        if (game := kernels.first_illegal()) >= 0:
            raise IllegalActionError(f"game {game}: {why_illegal(self.view(game), int(actions[game]))}")
        if self._recorder is None:
            kernels.step_games()
        else:
            ending = self._recorder.look_ahead(self._tables, kernels.actions)
            kernels.step_games()
            self._recorder.save(*ending)
        return self._step

    def sample_actions(self) -> np.ndarray:
        """A uniformly random legal action for each game."""
        actions = np.empty(len(self._legal), _WHOLE)
        self._kernels.draw_actions(actions)
        return actions

    def view(self, game: int, seat: int | None = None) -> View:
        """What a seat in that game knows; by default the seat to act."""
        return self._running().view(whole_number("game", game, 0, self.games - 1), seat)

    def state(self) -> np.ndarray:
        """`[games, layout.state_size]`: each observation, then the cards hidden from it."""
        tables = self._running()
        return tables.state(self.layout, tables.rows, tables.data["turn"].copy())

    def final_observations(self) -> np.ndarray:
        """`[truncated games, players, size]`: what each seat would have seen next, had the last step not truncated."""
        rows, players = np.flatnonzero(self._step.truncated), self.rules.players
        seats = np.tile(np.arange(players), len(rows))
        observations, _ = self._cut_short.observe(self.layout, rows.repeat(players), seats)
        return observations.reshape(len(rows), players, self.layout.size)

    def close(self) -> None:
        """Stop the worker threads. A later step starts them again."""
        if "_kernels" in self.__dict__ and isinstance(crew := self._kernels.step_games, Crew):
            crew.close()

    @functools.cached_property
    def _kernels(self) -> Kernels:
        tables, actions = self._running(), np.zeros(self.games, _WHOLE)
        arguments: tuple[Any, ...] = (tables.data, tables.packed, self.layout._places, tables.reward, actions)
        # Views of our own, whose shapes no user can change.
        arguments += (self._legal, self._cut_short.data, *(array.view() for array in self._step))
        observations = self._step.observation
        streams = observations.nbytes > STREAMED_BYTES and observations.ctypes.data % LINE_BYTES == 0
        stages = [on_a_cache_line(batching.STAGED * streams, self.layout.size) for _ in range(self._threads)]
        if self._threads == 1:
            step_games = bound(batching.step_to_and_fro, self.games, arguments, stages[0], np.zeros(1, np.int64))
        else:
            jobs = ((thread, self.games, arguments, stage) for thread, stage in enumerate(stages))
            step_games = Crew([bound(batching.step_blocks, *job, then=(actions,)) for job in jobs])
        draw_actions = bound(batching.draw_actions, self._legal, self._luck, then=(actions,))
        return Kernels(actions, draw_actions, bound(batching.first_illegal, self._legal, actions), step_games)

    def _seed(self, seed: int | None) -> None:
        pairs = streams(seed, self.games)
        self._tables.seed(pairs)
        self._luck[:] = pairs[0, 1:]

    def _running(self) -> Tables:
        if not self._started:
            raise HeartsError("call reset() first")
        return self._tables

    def _openings(self, given: dict[str, Any]) -> list[np.ndarray]:
        given = {option: listed(option, values) for option, values in given.items()}
        for option, values in given.items():
            if len(values) != self.games:
                raise HeartsError(f"reset needs a {option} entry for each of {self.games} games, not {len(values)}")
        openings = []
        for game in range(self.games if given else 0):
            try:
                openings.append(read_opening(self.rules, **{option: values[game] for option, values in given.items()}))
            except HeartsError as error:
                raise HeartsError(f"game {game}: {error}") from None
        return [np.concatenate(openings)] if given else []


def check_batch_size(games: Any, layout: Layout) -> int:
    games = whole_number("the number of games", games, 1, MAX_TABLES)
    per_game = 4 * layout.size + ACTIONS + 2 * TABLE.itemsize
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
    if actions.shape != (games,) or actions.dtype.kind not in "iu":
        raise IllegalActionError(
            f"expected {games} whole numbers, one action for each game, not {actions.dtype} of shape {actions.shape}"
        )
    return actions.astype(_WHOLE)  # A copy: the caller's array could be one that the step writes to.
