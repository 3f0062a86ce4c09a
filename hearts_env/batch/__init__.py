"""Many games stepped at once."""

import contextlib
import functools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from hearts_env.batch.recycling import Recycler
from hearts_env.batch.thread_pool import ThreadPool
from hearts_env.cards import ACTIONS
from hearts_env.errors import HeartsError, IllegalActionError, switch, whole_number
from hearts_env.hidden.sampling import sampled_tables
from hearts_env.inputs.actions import why_illegal
from hearts_env.inputs.batches import check_batch_size, read_actions, read_games, read_openings
from hearts_env.inputs.openings import OPTIONS, Deal
from hearts_env.kernels import batching
from hearts_env.kernels.intrinsics.cpu_cache import LINE_BYTES, on_a_cache_line
from hearts_env.kernels.jit import bound
from hearts_env.kernels.rules.table import RUNNING, TRUNCATED
from hearts_env.layout import Layout, Observation, observation_layout
from hearts_env.recording import BatchRecorder, RecordPath
from hearts_env.rules import RulesSpec, as_rules
from hearts_env.tables import Reward, Tables, streams
from hearts_env.view import Episode, View

MAX_THREADS = 256
STREAMED_BYTES = 12 * 2**20  # Observations beyond this would not stay in the cache, so they are written past it.
_WHOLE, _BYTE, _FLOAT, _BOOL = map(np.dtype, (np.int64, np.int8, np.float32, bool))


class Step(NamedTuple):
    """The caller's to keep: the batch never writes to an array that is still held."""

    observation: np.ndarray  # [games, size], of the seat to act.
    action_mask: np.ndarray  # [games, 54] int8.
    seat: np.ndarray  # [games] int64.
    rewards: np.ndarray  # [games, players] float32, for the action just taken.
    done: np.ndarray  # [games] bool: that action ended or truncated the game. Without `restart`, it stays true.
    truncated: np.ndarray  # [games] bool.


class ScoredHands(NamedTuple):
    """A row for each hand that the last step scored."""

    games: np.ndarray  # [hands] int64, rising.
    scores: np.ndarray  # [hands, players] int64.
    shooter: np.ndarray  # [hands] int64: the seat that shot the moon, or −1.


class Kernels(NamedTuple):
    """Bound to one batch's arrays. Each step leaves the cache cold, which makes every line of Python slow."""

    actions: np.ndarray
    draw_actions: Callable[[np.ndarray], None]
    first_illegal: Callable[[], int]
    step_games: Callable[[tuple[np.ndarray, ...]], None]


class BatchEnv:
    """`games` tables of one variant. Results do not depend on `threads`.

    A finished game restarts at once. With `restart=False` it waits instead: `done` stays true, its mask is empty, its
    action is ignored and it is paid nothing more.
    """

    def __init__(
        self,
        games: int,
        rules: RulesSpec = "standard",
        episode: Episode = "hand",
        reward: Reward = "margin",
        observation: Observation = "summary",
        seed: int | None = None,
        threads: int = 1,
        record: RecordPath | None = None,
        *,
        restart: bool = True,
    ) -> None:
        layout = observation_layout(as_rules(rules), observation)
        self._set_up(Tables(check_batch_size(games, layout), layout.rules, episode, reward), layout, restart, threads)
        if seed is not None:
            self._seed(seed)
        self._recorder = None if record is None else BatchRecorder(record)

    def _set_up(self, tables: Tables, layout: Layout, restart: bool, threads: int) -> None:
        self.rules, self.layout, self.games, self.restart = (
            tables.rules,
            layout,
            len(tables),
            switch("restart", restart),
        )
        self._tables, self._recorder = tables, None
        self._threads = min(whole_number("threads", threads, 1, MAX_THREADS), math.ceil(self.games / batching.BLOCK))
        self._luck, self._forks = np.zeros(1, np.uint64), 0
        self._seeded = self._started = self._is_fork = False
        self._legal = np.zeros(self.games, np.int64)
        self._scored, self._hand_ends = np.zeros(self.games, bool), np.zeros(self.games, batching.HAND_END)
        # The games whose hands a `step` has just ended, so that `play_out` is still about those hands.
        self._past_the_end = self._scored
        # Truncated games wait here for `final_observations`. A single hand is never truncated.
        self._cut_short = Tables(self.games if tables.episode == "game" else 1, self.rules)
        self._observations = Recycler(self.games, layout.size, dtype=layout.dtype)
        self._outcome = self._no_outcome()

    def _no_outcome(self) -> tuple[np.ndarray, ...]:
        """A step's rewards, `done` and `truncated`."""
        games = self.games
        return np.zeros((games, self.rules.players), _FLOAT), np.zeros(games, _BOOL), np.zeros(games, _BOOL)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name not in ("_kernels", "_observations")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_shares" in state:  # The first release's.
            state["_threads"] = len(state.pop("_shares"))
        if "_step" in state:
            state["_outcome"] = state.pop("_step")[3:]
        self._set_up(state["_tables"], state["layout"], True, 1)  # For all that an earlier release did not keep.
        self.__dict__.update({"_seeded": True} | state)
        self._hand_ends = self._hand_ends.view(batching.HAND_END)

    @classmethod
    def from_view(
        cls,
        view: View,
        games: int,
        belief: Any = None,
        seed: int | None = None,
        *,
        reward: Reward = "margin",
        observation: Observation = "summary",
        restart: bool = False,
        threads: int = 1,
    ) -> Self:
        """The view's position in so many random deals, each of which agrees with all that its seat knows.

        `belief[seat, card]` weighs where each hidden card lies. Without it every possible deal is as likely.
        """
        known = Tables.of_view(view, reward)
        layout = observation_layout(view.rules, observation)
        tables = sampled_tables(known, view, check_batch_size(games, layout), belief, seed)
        return cls._under_way(tables, layout, restart, threads, int(tables.data["luck"][0, 0]))

    def take(
        self,
        games: Any,
        *,
        seed: int | None = None,
        observation: Observation | None = None,
        restart: bool = False,
        threads: int = 1,
    ) -> Self:
        """A new batch of independent copies of these games, given by number or by a mask. A game may be repeated.

        A copy has the same later deals as its original, unless `seed` is given.

        Games may also be a slice. A mask is booleans, or zeros and ones as int8, uint8 or floats; a list of whole
        numbers, or an array of wider ones, is game numbers. The new batch records nothing.
        """
        tables, rows = self._running(), read_games(games, self.games)
        layout = self.layout if observation is None else observation_layout(self.rules, observation)
        check_batch_size(len(rows), layout)
        self._forks += 1  # Or each fork of one position would draw the same random actions.
        luck = hash((int(self._luck[0]), self._forks)) % 2**64
        fork = self._under_way(tables.take(rows), layout, restart, threads, luck)
        if self._is_fork and not restart:  # A search goes on. Any other batch is forked for its present position.
            fork._past_the_end = self._past_the_end[rows]
            fork._hand_ends["scores"] = self._hand_ends["scores"][rows]
        if seed is not None:
            fork._seed(seed)
        return fork

    @classmethod
    def _under_way(cls, tables: Tables, layout: Layout, restart: bool, threads: int, luck: int) -> Self:
        batch = cls.__new__(cls)
        batch._set_up(tables, layout, restart, threads)
        batch._luck[0], batch._seeded, batch._started, batch._is_fork = luck, True, True, True
        outcomes, (_, done, truncated) = tables.data["outcome"].copy(), batch._outcome
        if outcomes.any():
            done[:], truncated[:] = outcomes != RUNNING, outcomes == TRUNCATED
            batch._cut_short = tables.take(tables.rows)
            if restart:
                tables.start(np.flatnonzero(done))
        batch._legal[:] = tables.data["legal"]
        return batch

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
        openings = read_openings(self.rules, self.games, given)
        if seed is not None or not self._seeded:  # Not before, so that copies of a new batch get deals of their own.
            self._seed(seed)
        tables = self._tables
        tables.start(tables.rows, *openings)
        self._legal[:] = tables.data["legal"]
        self._hand_ends["episodes"] += 1
        self._scored[:] = self._past_the_end[:] = False
        self._outcome, self._started, self._is_fork = self._no_outcome(), True, False
        if self._recorder:
            self._recorder.start_again()
        return self.last()

    def last(self) -> Step:
        """The present position, with the rewards of the last step. A batch that was never reset is reset first."""
        if not self._started:
            return self.reset()
        tables, seen = self._tables, (self._observations.empty(), np.empty((self.games, ACTIONS), _BYTE))
        seats = tables.data["turn"].copy()
        tables.observe(self.layout, tables.rows, seats, out=seen)
        return Step(*seen, seats, *(array.copy() for array in self._outcome))

    def step(self, actions: Any) -> Step:
        """Take one action in each game. If any is illegal, no game moves."""
        kernels = self._kernels
        if type(actions) is not np.ndarray or actions.dtype is not _WHOLE or actions.shape != (self.games,):
            actions = read_actions(actions, self.games)
        kernels.actions[...] = actions
        if (game := kernels.first_illegal()) >= 0:
            raise IllegalActionError(f"game {game}: {why_illegal(self.view(game), int(actions[game]))}")
        ending = self._recorder and self._recorder.look_ahead(self._tables, kernels.actions)
        out = self._empty_step()
        kernels.step_games(out)
        self._outcome, self._past_the_end = out[3:], self._scored
        if self._recorder and ending:
            self._recorder.save(*ending)
        return tuple.__new__(Step, out)  # Quicker than `Step(*out)`.

    def sample_actions(self) -> np.ndarray:
        """A uniformly random legal action for each game, and 0 for one that waits."""
        actions = np.empty(len(self._legal), _WHOLE)
        self._kernels.draw_actions(actions)
        return actions

    def action_groups(self) -> np.ndarray:
        """`[games, 54]`: for each legal action the highest that amounts to the same move, and −1 for the others."""
        return self._running().action_groups(self._tables.rows)

    def finished_hands(self) -> ScoredHands:
        """The hands that the last step scored, whether or not they ended their games."""
        games = np.flatnonzero(self._scored)
        ends = self._hand_ends[games]
        return ScoredHands(games, ends["scores"][:, : self.rules.players].astype(np.int64), ends["shooter"].copy())

    def view(self, game: int, seat: int | None = None) -> View:
        """What a seat in that game knows; by default the seat to act."""
        return self._running().view(whole_number("game", game, 0, self.games - 1), seat)

    def state(self) -> np.ndarray:
        """`[games, layout.state_size]`: each observation, then the cards hidden from it."""
        tables = self._running()
        return tables.state(self.layout, tables.rows, tables.data["turn"].copy())

    def final_observations(self) -> np.ndarray:
        """`[truncated games, players, size]`: what each seat would have seen next, had the last step not truncated."""
        rows, players = np.flatnonzero(self._outcome[2]), self.rules.players
        seats = np.tile(np.arange(players), len(rows))
        observations, _ = self._cut_short.observe(self.layout, rows.repeat(players), seats)
        return observations.reshape(len(rows), players, self.layout.size)

    def close(self) -> None:
        """Stop the worker threads. A later step starts them again."""
        if "_kernels" in self.__dict__ and isinstance(pool := self._kernels.step_games, ThreadPool):
            pool.close()

    @functools.cached_property
    def _kernels(self) -> Kernels:
        tables, layout, actions = self._running(), self.layout, np.zeros(self.games, _WHOLE)
        arguments: tuple[Any, ...] = (tables.data, tables.packed, layout.places, tables.reward, self.restart, actions)
        arguments += self._ledger()
        out = self._empty_step()
        staged = LINE_BYTES // out[0].itemsize * (out[0].nbytes > STREAMED_BYTES)
        stages = [on_a_cache_line(staged, layout.size, dtype=layout.dtype) for _ in range(self._threads)]
        if self._threads == 1:
            steps = np.zeros(1, np.int64)
            step_games = bound(batching.step_to_and_fro, self.games, arguments, stages[0], steps, then=(out,))
        else:
            jobs = ((thread, self.games, arguments, stage) for thread, stage in enumerate(stages))
            step_games = ThreadPool([bound(batching.step_blocks, *job, then=(out, actions)) for job in jobs])
        draw_actions = bound(batching.draw_actions, self._legal, self._luck, then=(actions,))
        return Kernels(actions, draw_actions, bound(batching.first_illegal, self._legal, actions), step_games)

    def _empty_step(self) -> tuple[np.ndarray, ...]:
        """Only the observations are large enough to be worth recycling."""
        games, empty = self.games, np.empty
        return (
            self._observations.empty(),
            empty((games, ACTIONS), _BYTE),
            empty(games, _WHOLE),
            empty((games, self.rules.players), _FLOAT),
            empty(games, _BOOL),
            empty(games, _BOOL),
        )

    def _ledger(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """What the kernels keep up beside the tables."""
        return self._legal, self._cut_short.data, self._scored, self._hand_ends

    def _seed(self, seed: int | None) -> None:
        pairs = streams(seed, self.games)
        self._tables.seed(pairs)
        self._luck[:], self._forks, self._seeded = pairs[0, 1:], 0, True

    def _running(self) -> Tables:
        if not self._started:
            raise HeartsError("call reset() first")
        return self._tables


# For this project's agents, which read the tables in compiled code.


def tables_of(batch: BatchEnv) -> Tables:
    if not isinstance(batch, BatchEnv):
        raise HeartsError(f"this needs a BatchEnv, not {type(batch).__name__}")
    return batch._running()


def running_games(batch: BatchEnv) -> np.ndarray:
    rows = tables_of(batch).rows
    return rows if batch._legal.all() else np.flatnonzero(batch._legal)


def hands_just_ended(batch: BatchEnv) -> tuple[np.ndarray, np.ndarray]:
    """A mask of the games whose hands a `step` has just ended, and those hands' scores."""
    ended = batch._past_the_end
    return ended.copy(), batch._hand_ends["scores"][ended, : batch.rules.players]


def episode_numbers(batch: BatchEnv) -> np.ndarray:
    """A game's number changes whenever it starts anew."""
    return batch._hand_ends["episodes"]


@contextlib.contextmanager
def moving_directly(batch: BatchEnv) -> Iterator[Tables]:
    """Lend the tables, to be played no further than the end of each hand. All those moves then count as one step."""
    tables = tables_of(batch)
    tables.rewards.fill(0)
    try:
        yield tables
    finally:
        running = np.flatnonzero(batch._legal)
        played = tables.take(running) if batch._recorder else tables
        rewards, done, truncated = batch._outcome = batch._no_outcome()
        rewards[:], batch._past_the_end = tables.rewards, np.zeros(batch.games, bool)
        batching.settle_games(tables.data, tables.packed, batch.restart, *batch._ledger(), done, truncated)
        if batch._recorder:
            batch._recorder.save(running.tolist(), played)
