"""Many games stepped at once."""

import itertools
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from hearts_env.cards import ACTIONS
from hearts_env.errors import HeartsError, IllegalActionError, listed, whole_number
from hearts_env.kernels import batching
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
HEAD_START = 768  # Games that the calling thread can step while the others wake up.


class Step(NamedTuple):
    """The batch's own arrays, which hold until its next `step`."""

    observation: np.ndarray  # [games, size] float32, of the seat to act.
    action_mask: np.ndarray  # [games, 54] int8.
    seat: np.ndarray  # [games] int64.
    rewards: np.ndarray  # [games, players] float32, for the action just taken.
    done: np.ndarray  # [games] bool: that action ended or truncated the game, and a new one has begun.
    truncated: np.ndarray  # [games] bool.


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
        threads = min(whole_number("threads", threads, 1, MAX_THREADS), self.games)
        ahead = min(HEAD_START, (self.games - threads) // 2)
        ends = (ahead + (self.games - ahead) * share // threads for share in range(1, threads + 1))
        self._shares = list(itertools.pairwise([0, *ends]))
        self._pool: tuple[int, ThreadPoolExecutor] | None = None
        self._seed(seed)
        self._started = False
        self._legal = np.zeros(self.games, np.int64)
        self._recorder = None if record is None else BatchRecorder(record)
        # Truncated games wait here for `final_observations`. A single hand is never truncated.
        self._cut_short = Tables(self.games if self._tables.episode == "game" else 1, self.rules)
        self._step = Step(
            observation=np.zeros((self.games, self.layout.size), np.float32),
            action_mask=np.zeros((self.games, ACTIONS), np.int8),
            seat=np.zeros(self.games, np.int64),
            rewards=np.zeros((self.games, self.rules.players), np.float32),
            done=np.zeros(self.games, bool),
            truncated=np.zeros(self.games, bool),
        )

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_pool": None}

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
        tables, actions = self._running(), read_actions(actions, self.games)
        if (game := batching.first_illegal(self._legal, actions)) >= 0:
            raise IllegalActionError(f"game {game}: {why_illegal(tables.view(game), int(actions[game]))}")
        if self._recorder is None:
            self._move(actions)
        else:
            ending = self._recorder.look_ahead(tables, actions)
            self._move(actions)
            self._recorder.save(*ending)
        return self._step

    def sample_actions(self) -> np.ndarray:
        """A uniformly random legal action for each game."""
        self._running()
        actions = np.empty(self.games, np.int64)
        batching.draw_actions(self._legal, self._luck, actions)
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
        if self._pool is not None and self._pool[0] == os.getpid():
            self._pool[1].shutdown()
        self._pool = None

    def _move(self, actions: np.ndarray) -> None:
        tables = self._tables
        arguments: tuple[Any, ...] = (tables.data, tables.packed, self.layout._places, tables.reward, actions)
        arguments += (self._legal, self._cut_short.data, *self._step)
        others = [self._workers().submit(batching.step_games, *share, *arguments) for share in self._shares[1:]]
        batching.step_games(*self._shares[0], *arguments)
        for other in others:
            other.result()

    def _seed(self, seed: int | None) -> None:
        pairs = streams(seed, self.games)
        self._tables.seed(pairs)
        self._luck = pairs[0, 1:].copy()

    def _running(self) -> Tables:
        if not self._started:
            raise HeartsError("call reset() first")
        return self._tables

    def _workers(self) -> ThreadPoolExecutor:
        if self._pool is None or self._pool[0] != os.getpid():  # Threads do not survive a fork.
            self._pool = os.getpid(), ThreadPoolExecutor(len(self._shares) - 1)
        return self._pool[1]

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
    return np.array(actions, np.int64)  # A copy: the caller's array could be one that the step writes to.
