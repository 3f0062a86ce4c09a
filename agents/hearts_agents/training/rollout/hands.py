"""Hands as their deals and their moves. At 1.2 kB a hand this is the one store, for rollouts and for replay.

Any position, and so any observation, is played again from its deal when it is wanted, which takes a microsecond.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from hearts_env import BatchEnv, HeartsError, Rules
from hearts_env.history import Transcripts
from hearts_env.rewards import Reward
from hearts_env.view import Episode

NONE, STORED = -1, "stored."


def record_of(columns: Mapping[str, np.ndarray]) -> np.dtype:
    """With a field for a row of each column."""
    return np.dtype([(name, column.dtype, column.shape[1:]) for name, column in sorted(columns.items())])


def fields_of(record: np.dtype) -> str:
    described = (f"{name} of {record[name].base} {['N', *record[name].shape]}" for name in record.names or ())
    return ", ".join(described).replace("'", "") or "nothing"


class Variant(NamedTuple):
    """What all the hands of a run are hands of."""

    rules: Rules
    episode: Episode

    def new_games(self, count: int, rng: np.random.Generator) -> BatchEnv:
        env = BatchEnv(count, *self, observation="compact", seed=int(rng.integers(2**63)), restart=False)
        env.start()
        return env

    def replay(self, played: Transcripts, reward: Reward = "margin", seed: int = 0, **places: Any) -> BatchEnv:
        return BatchEnv.replay(played, self.rules, self.episode, reward, "compact", seed, **places)


class Hands(NamedTuple):
    decks: np.ndarray  # [hands, cards] int8, seat after seat.
    dealers: np.ndarray
    pass_indices: np.ndarray
    hands_played: np.ndarray
    totals: np.ndarray  # [hands, players], before the hand.
    draws: np.ndarray  # [hands, players] float32.
    memories: np.ndarray  # [hands, players, size] float32, as the hand began; empty unless they last between hands.
    # The rest are [hands, moves]. After `actions`, they hold something only where the learner had a real choice.
    actions: np.ndarray  # int8.
    choices: np.ndarray  # int8: the action that stands for the one played in the network's mask, or NONE.
    next_moves: np.ndarray  # int16: of the same seat's next decision, or NONE.
    log_probabilities: np.ndarray  # float32, as are the next two.
    rewards: np.ndarray
    returns: np.ndarray
    stored: np.ndarray  # Records, with a field for each name that the algorithm gave to `Turns.store`.

    @classmethod
    def blank(cls, variant: Variant, count: int) -> Self:
        *deals, actions = Transcripts.blank(variant.rules, count)
        draws, numbers = np.zeros((count, variant.rules.players), np.float32), np.zeros((3, *actions.shape), np.float32)
        by_move = actions, actions.copy(), actions.astype(np.int16), *numbers, np.zeros(actions.shape, [])
        return cls._make([*deals, draws, np.zeros((*draws.shape, 0), np.float32), *by_move])

    def blank_like(self, count: int) -> Self:
        """With no decisions."""
        hands = type(self)(*(np.zeros((count, *column.shape[1:]), column.dtype) for column in self))
        hands.choices[:] = NONE
        return hands

    def bare(self) -> Self:
        """Without what the learner kept."""
        return self._replace(memories=self.memories[..., :0], stored=np.zeros(self.stored.shape, []))

    def columns(self) -> dict[str, np.ndarray]:
        """For a file. What is stored is given for the decisions alone, which are few among the moves."""
        stored = {STORED + name: self.stored[name][self.choices != NONE] for name in self.stored.dtype.names or ()}
        return {name: column for name, column in self._asdict().items() if name != "stored"} | stored

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))

    @classmethod
    def checked(cls, variant: Variant, columns: Mapping[str, np.ndarray]) -> Self:
        """For hands from a file, on their way to the kernels."""
        blank = cls.blank(variant, len(columns["decks"]))
        stored = {name.removeprefix(STORED): columns[name] for name in sorted(columns) if name.startswith(STORED)}
        optional = {"memories": blank.memories, "stored": np.zeros(blank.stored.shape, record_of(stored))}
        hands = cls._make((optional | dict(columns))[name] for name in cls._fields)
        for name, column in stored.items():
            hands.stored[name][hands.choices != NONE] = column
        pairs = zip(hands.bare(), blank, strict=True)
        if not (
            all((ours.shape, ours.dtype) == (due.shape, due.dtype) for ours, due in pairs)
            and ((hands.choices == NONE) | (hands.actions != NONE)).all()
            and ((hands.choices >= NONE) & (hands.choices < 54)).all()
            and ((hands.next_moves >= NONE) & (hands.next_moves < (hands.actions != NONE).sum(1, keepdims=True))).all()
            and not (hands.size and len(variant.replay(hands.transcripts).playing()))
        ):
            raise HeartsError("its stored hands are impossible")
        return hands

    @property
    def size(self) -> int:
        return len(self.decks)

    def take(self, rows: Any) -> Self:
        return type(self)(*(column[rows] for column in self))

    @property
    def transcripts(self) -> Transcripts:
        """They share their memory."""
        return Transcripts._make(getattr(self, name) for name in Transcripts._fields)

    def played(self, variant: Variant, reward: Reward) -> tuple[BatchEnv, np.ndarray, np.ndarray]:
        """The finished hands, who made each move, and what it paid each seat, `[hands, moves, players]`."""
        env, seats = variant.replay(self.transcripts, reward, moves=0), np.full(self.actions.shape, NONE)
        rewards = np.empty((*seats.shape, variant.rules.players), np.float32)
        for place, actions in enumerate(self.actions.T):
            rows = env.playing()
            seats[rows, place] = env.turns(rows)
            env.move(actions[rows], rows)
            rewards[:, place], env.rewards[:] = env.rewards, 0
        return env, seats, rewards

    def positions(self, variant: Variant, hands: np.ndarray, moves: np.ndarray) -> BatchEnv:
        """A game for each of these hands, just before that move. A batch is never empty, so for none there is one."""
        if not len(hands):
            return variant.new_games(1, np.random.default_rng(0))
        return variant.replay(self.transcripts, hands=hands, moves=moves.astype(np.int64))
