"""Many games stepped at once."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from hearts_env.batch.recycling import Recycler
from hearts_env.batch.thread_pool import ThreadPool
from hearts_env.cards import ACTIONS
from hearts_env.errors import HeartsError, IllegalActionError, listed, switch, whole_number
from hearts_env.hidden.sampling import read_belief, sampled_from_view, sampled_tables
from hearts_env.history import Transcripts
from hearts_env.inputs.actions import why_illegal
from hearts_env.inputs.batches import MAX_GAMES, check_batch_size, read_actions, read_games, read_openings
from hearts_env.inputs.openings import NO_OPENINGS, OPTIONS, Deal, streams
from hearts_env.kernels import batching
from hearts_env.kernels.intrinsics.cpu_cache import LINE_BYTES, on_a_cache_line
from hearts_env.kernels.jit import bound
from hearts_env.kernels.transcripts import replay
from hearts_env.layout import Layout, Observation, observation_layout
from hearts_env.recording import BatchRecorder, RecordPath
from hearts_env.rewards import Reward, margins
from hearts_env.rules import RulesSpec, as_rules
from hearts_env.tables import RAW_TABLE, WHOLE, Tables
from hearts_env.view import Episode, View

MAX_THREADS = 256
STREAMED_BYTES = 12 * 2**20  # Observations beyond this would not stay in the cache, so they are written past it.
_BYTE, _FLOAT, _BOOL = map(np.dtype, (np.int8, np.float32, bool))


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


class BatchEnv(Tables):
    """`games` tables of one variant. Results do not depend on `threads`.

    A finished game restarts at once. With `restart=False` it waits instead: `done` stays true, its mask is empty, its
    action is ignored and it is paid nothing more.

    Wherever a method takes `games`, they are numbers, a slice or a mask, and by default all. A mask is booleans, or
    zeros and ones as int8, uint8 or floats. A list of whole numbers, or an array of wider ones, is game numbers.
    """

    restart, _threads, _forks, _seeded, _is_fork = False, 1, 0, True, True
    _recorder: BatchRecorder | None = None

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
        super().__init__(check_batch_size(games, layout), layout.rules, episode, reward)
        self._set_up(layout, restart, threads)
        self._seeded = self._started = self._is_fork = False
        if seed is not None:
            self.seed(streams(seed, self.games))
        self._recorder = None if record is None else BatchRecorder(record)

    def _set_up(self, layout: Layout, restart: bool, threads: int, stream: int = 0) -> None:
        self.layout, self.restart = layout, switch("restart", restart)
        self._threads = min(whole_number("threads", threads, 1, MAX_THREADS), math.ceil(self.games / batching.BLOCK))
        self._legal, self._rng = self.data["legal"].copy(), np.array([stream], np.uint64)

    # The rest of what stepping needs is made when it is first used, since most forks only `move`.
    _legal = cached_property(lambda self: self.data["legal"].copy())  # As of the last step.
    _rng = cached_property(lambda self: np.zeros(1, np.uint64))  # For `sample_actions`.
    _scored = cached_property(lambda self: np.zeros(self.games, _BOOL))
    _hand_ends = cached_property(lambda self: np.zeros(self.games, batching.HAND_END))
    # The games whose hands a `step` has just ended, so that `play_out` is still about those hands.
    _past_the_end = cached_property(lambda self: np.zeros(self.games, _BOOL))
    # Truncated games wait here for `final_observations`. A single hand is never truncated.
    _cut_short = cached_property(lambda self: Tables(self.games if self.episode == "game" else 1, self.rules))
    _observations = cached_property(lambda self: Recycler(self.games, self.layout.size, dtype=self.layout.dtype))
    _outcome: tuple[np.ndarray, ...] = ()  # The last step's rewards, `done` and `truncated`.

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name not in ("_kernels", "_observations")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_tables" in state:  # As earlier releases kept it.
            state = {"restart": True, "_is_fork": False} | state | vars(state["_tables"])
            state["_threads"] = len(state["_shares"]) if "_shares" in state else state["_threads"]
            state |= {"_outcome": tuple(state["_step"][3:]), "rewards": np.zeros_like(state["rewards"])}
            state = {
                name: value for name, value in state.items() if name not in ("_tables", "_shares", "_step", "games")
            }
        super().__setstate__(state)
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
        known = cls.of_view(view, reward)
        layout = observation_layout(view.rules, observation)
        sampled = sampled_from_view(view, known.data, check_batch_size(games, layout), belief, seed)
        return known._with(sampled, layout, restart, threads)

    def determinize(self, deals: int, games: Any = None, belief: Any = None, seed: Any = None) -> Self:
        """A new batch with so many random deals for each game in turn, as its seat to act sees it. None restarts.

        Nothing that the seat does not know has any effect, so a game's deals are those of `from_view`. `belief` is
        `[games, players, 52]`. `seed` may also be a list with one for each game.
        """
        rows, deals = self.numbers(games), whole_number("deals", deals, 1, MAX_GAMES)
        check_batch_size(deals * len(rows), self.layout)
        seeds = listed("seed", seed) if np.ndim(seed) else streams(seed, len(rows))[:, 0].tolist()
        if len(seeds) != len(rows):
            raise HeartsError(f"a list as seed needs an entry for each of {len(rows)} games, not {len(seeds)}")
        weights = read_belief(belief, (len(rows), self.rules.players, 52))
        sampled = sampled_tables(self._records(rows), self.rules, self.turns(rows), deals, weights, seeds)
        return self._with(sampled, self.layout, False, 1)

    @classmethod
    def replay(
        cls,
        transcripts: Transcripts,
        rules: RulesSpec,
        episode: Episode = "hand",
        reward: Reward = "margin",
        observation: Observation = "summary",
        seed: int | None = None,
        *,
        hands: Any = None,
        moves: Any = None,
    ) -> Self:
        """A game for each of `hands`, which are rows of the transcripts, after so many `moves`; by default all of both.

        A hand may be repeated, and `moves` may be one number. Nothing is paid for the moves, and no game restarts.
        Transcripts hold no settings, so give the batch's again. Nor do they hold the scores of the hand before.
        """
        if not isinstance(transcripts, Transcripts):
            raise HeartsError(
                f"replay needs what transcripts() gives, not {type(transcripts).__name__}; hands= picks some"
            )
        written = transcripts.checked(rules := as_rules(rules))
        hands = read_games(slice(None) if hands is None else hands, len(written.decks))
        most = written.actions.shape[1]
        if np.shape(moves) not in ((), hands.shape):
            raise HeartsError(f"moves must be one number, or one for each of {len(hands)} hands")
        moves = np.array(np.broadcast_to(most if moves is None else moves, hands.shape))
        if moves.dtype != WHOLE or not batching.within(moves, most + 1)[0]:
            raise HeartsError(f"moves must be whole numbers from 0 to {most}")
        batch = cls(len(hands), rules, episode, reward, observation, restart=False)
        if (hand := replay(batch.data, batch.packed, written, hands, moves)) >= 0:
            raise HeartsError(f"transcript {hand} has an impossible deal or an illegal move")
        batch.seed(np.random.PCG64(streams(seed, 1)[0]).random_raw((len(hands), 2)))
        batch._legal[:], batch._started = batch.data["legal"], True
        return batch

    def take(
        self,
        games: Any,
        *,
        seed: int | None = None,
        observation: Observation | None = None,
        restart: bool = False,
        threads: int = 1,
    ) -> Self:
        """A new batch of independent copies of these games, which records nothing. A game may be repeated.

        A copy has the same later deals as its original, unless `seed` is given.
        """
        rows, layout = (
            self.numbers(games),
            self.layout if observation is None else observation_layout(self.rules, observation),
        )
        check_batch_size(len(rows), layout)
        fork, self._forks = super().take(rows), self._forks + 1  # Or each fork would draw the same random actions.
        fork._set_up(layout, restart, threads, hash((int(self._rng[0]), self._forks)) % 2**64)
        # A search goes on. Any other batch is forked for its present position.
        if self._is_fork and "_past_the_end" in vars(self) and not (restart or self.moved):
            fork._past_the_end = self._past_the_end[rows]
            fork._hand_ends["scores"] = self._hand_ends["scores"][rows]
        fork.moved = self.moved
        if restart:
            fork._settle()
        if seed is not None:
            fork.seed(streams(seed, len(rows)))
        return fork

    @classmethod
    def concatenate(cls, batches: Sequence[Self]) -> Self:
        """A new batch with copies of all their games, none of which restarts. They must be of one kind."""
        if len({(each.rules, each.episode, each.reward, each.layout.observation) for each in batches}) != 1:
            raise HeartsError("concatenate needs batches with the same rules, episode, reward and observation")
        first, records = batches[0], np.concatenate([each.data.view(RAW_TABLE)[each.numbers()] for each in batches])
        return first._with(records.view(first.data.dtype), first.layout, False, 1)

    def _with(self, tables: np.ndarray, layout: Layout, restart: bool, threads: int) -> Self:
        batch = self._holding(tables)
        batch._set_up(layout, restart, threads, int(tables["rng"][0, 0]))
        if restart:
            batch._settle()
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
        if seed is not None:
            self.seed(streams(seed, self.games))
        self.start(None, openings)
        self._is_fork = False
        return self.last()

    def seed(self, streams: np.ndarray, games: Any = None) -> None:
        """Set each game's two random streams, `[games, 2]` uint64: that of its deals, and that of its players."""
        if games is not None and not self._seeded:  # Or the first start would seed them all over again.
            self._seed_at_random()
        super().seed(streams, games)
        if games is None:
            self._rng[:], self._forks, self._seeded = streams[0, 1:], 0, True

    def _seed_at_random(self) -> None:
        self.seed(streams(None, self.games))

    def start(self, games: Any = None, openings: np.ndarray = NO_OPENINGS) -> None:
        """Start these games anew, and make no observations. The first start is of them all."""
        rows = self.numbers(games) if self._started else self.rows
        if self._recorder and self.moved:
            self._record(rows[self._legal[rows] != 0])
        if not self._seeded:  # Not before, so that copies of a new batch get deals of their own.
            self._seed_at_random()
        super().start(rows, openings)
        self._legal[rows], self.rewards[rows], self.moved, self._started = -1, 0, True, True
        self._hand_ends["episodes"][rows] += 1
        if self._recorder:
            self._recorder.start_again(rows.tolist())

    def last(self) -> Step:
        """The present position, with the rewards of the last step. A batch that was never reset is reset first.

        Whatever `move` has done since counts as that step.
        """
        if not self._started:
            return self.reset()
        self._catch_up()
        seen = self._observe(self.rows, seats := self.turns(), self.layout, self._observations.empty())
        return Step(*seen, seats, *(array.copy() for array in self._outcome))

    def step(self, actions: Any, games: Any = None) -> Step:
        """Take one action in each game, or in each of `games` while the others wait. If any is illegal, none moves."""
        if games is not None or self.moved:
            return self._step_some(actions, self.numbers(games, distinct=True))
        kernels = self._kernels
        if type(actions) is not np.ndarray or actions.dtype is not WHOLE or actions.shape != kernels.actions.shape:
            actions = read_actions(actions, self.games)
        kernels.actions[...] = actions
        if (game := kernels.first_illegal()) >= 0:
            raise IllegalActionError(f"game {game}: {why_illegal(self.view(game), int(actions[game]))}")
        ending = self._recorder and self._recorder.look_ahead(self, kernels.actions)
        out = self._empty_step()
        kernels.step_games(out)
        self._outcome, self._past_the_end = out[3:], self._scored
        if self._recorder and ending:
            self._recorder.save(*ending)
        return tuple.__new__(Step, out)  # Quicker than `Step(*out)`.

    def _step_some(self, actions: Any, rows: np.ndarray) -> Step:
        running = self.data["legal"][rows] != 0
        self.move(read_actions(actions, len(rows))[running], rows[running])
        self._settle()
        self._past_the_end = self._scored
        return self.last()

    def deal(self, games: Any = None) -> None:
        """Deal where a hand is finished and the game has not ended. A truncated game gets its cards, but no turn."""
        rows, self.moved = self.numbers(games), True
        if self._recorder:
            self._record(rows[self.truncated(rows) | ~self.done(rows)])
        super().deal(rows)

    def play_out(self, play_on: Callable[[Self, np.ndarray], None]) -> np.ndarray:
        """Have `play_on(batch, games)` move to the end of each hand, as one step. Return `[games, players]` margins.

        A game that had finished, or whose hand the last `step` ended, gives that hand's and does not move.
        """
        ended = np.flatnonzero(() if self.moved else self._past_the_end)
        earlier = self._hand_ends["scores"][ended, : self.rules.players]
        play_on(self, np.setdiff1d(self.playing(), ended, True) if len(ended) else self.playing())
        scores = self.data["scores"][:, : self.rules.players].astype(_FLOAT)
        scores[ended], self.moved = earlier, True
        self._settle()
        return margins(scores, self.rules)

    def sample_actions(self, stream: np.ndarray | None = None) -> np.ndarray:
        """A uniformly random legal action for each game, and 0 for one that waits.

        `stream` is a uint64 array of one number, which is the state of a generator to use in place of the batch's own.
        """
        actions = np.empty(len(self.data), WHOLE)
        if stream is None and not self.moved:
            self._kernels.draw_actions(actions)
        else:
            state = self._rng if stream is None else stream.view(np.uint64).reshape(1)
            batching.draw_actions(self._field("legal", None), state, actions)
        return actions

    def episodes(self) -> np.ndarray:
        """A number for each game, which changes whenever it starts anew."""
        return self._hand_ends["episodes"].copy()

    def finished_hands(self) -> ScoredHands:
        """The hands that the last step scored, whether or not they ended their games."""
        if self.moved:
            self._settle()
        games = np.flatnonzero(self._scored)
        ends = self._hand_ends[games]
        return ScoredHands(games, ends["scores"][:, : self.rules.players].astype(np.int64), ends["shooter"].copy())

    def final_observations(self) -> np.ndarray:
        """`[truncated games, players, size]`: what each seat would have seen next, had the last step not truncated."""
        self._catch_up()
        rows, players = np.flatnonzero(self._outcome[2]), self.rules.players
        seats = np.tile(np.arange(players), len(rows))
        observations, _ = (self._cut_short if self.restart else self).observe(
            rows.repeat(players), seats, self.layout.observation
        )
        return observations.reshape(len(rows), players, self.layout.size)

    def close(self) -> None:
        """Stop the worker threads. A later step starts them again."""
        if "_kernels" in self.__dict__ and isinstance(pool := self._kernels.step_games, ThreadPool):
            pool.close()

    def _catch_up(self) -> None:
        if self.moved or not self._outcome:
            self._settle()

    def _settle(self) -> None:
        """Count the moves since the last step as one."""
        ending = self._recorder and self._recorder.look_at(self, self.rows[self._legal != 0])
        self._outcome = self.rewards.copy(), np.empty_like(self.numbers(), _BOOL), np.empty(self.games, _BOOL)
        if self.moved:
            self.rewards[:], self._past_the_end, self.moved = 0, np.zeros(self.games, _BOOL), False
        batching.settle_games(self.data, self.packed, self.restart, *self._ledger(), *self._outcome[1:])
        if self._recorder and ending:
            self._recorder.save(*ending)

    def _record(self, rows: np.ndarray) -> None:
        if self._recorder:
            self._recorder.save(*self._recorder.look_at(self, rows))

    @cached_property
    def _kernels(self) -> Kernels:
        layout, actions = self.layout, np.zeros_like(self.numbers())
        arguments: tuple[Any, ...] = (self.data, self.packed, layout.places, self.reward, self.restart, actions)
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
        draw_actions = bound(batching.draw_actions, self._legal, self._rng, then=(actions,))
        return Kernels(actions, draw_actions, bound(batching.first_illegal, self._legal, actions), step_games)

    def _empty_step(self) -> tuple[np.ndarray, ...]:
        """Only the observations are large enough to be worth recycling."""
        games, empty = len(self.data), np.empty
        return (
            self._observations.empty(),
            empty((games, ACTIONS), _BYTE),
            empty(games, WHOLE),
            empty((games, self.rules.players), _FLOAT),
            empty(games, _BOOL),
            empty(games, _BOOL),
        )

    def _ledger(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """What the kernels keep up beside the tables."""
        return self._legal, self._cut_short.data, self._scored, self._hand_ends
