"""Experience replay."""

import numpy as np
import torch
from torch import nn

from hearts_agents.training.rollout.batch import Batch, Rollout
from hearts_agents.training.rollout.hands import NONE, Hands, fields_of
from hearts_agents.training.rollout.positions import Context
from hearts_env import HeartsError
from hearts_env.errors import number, switch, whole_number

MAX_HANDS = 1_000_000


class ReplayBuffer(nn.Module):
    """The decisions of at most so many hands: the newest or, with `reservoir`, a uniform sample of all so far.

    A reservoir takes each new hand with at least `least_chance`, which makes it forget old ones exponentially.

    An algorithm that holds one has it saved and resumed. Each worker fills, and draws from, its own share.

    `hands`, up to 1,000,000, becomes its `capacity`. A hand is stored as its deal and its moves, which take 1.2 kB on
    `standard` whatever the observation, and what `Turns.store` keeps takes room for each of its 65 moves.
    `contents` and `restore` are the trainer's own, and may change.
    """

    least_chance = 0.0  # Of one that was pickled without.

    def __init__(self, hands: int, *, reservoir: bool = False, least_chance: float = 0.0) -> None:
        super().__init__()
        self.capacity = whole_number("a replay buffer's hands", hands, 1, MAX_HANDS)
        self.reservoir = switch("reservoir", reservoir)
        self.least_chance = number("least_chance", least_chance, 0, 1)
        self._context: Context | None = None
        self._store: Hands | None = None
        self._offered = 0  # Hands, kept or not.
        self._decisions = 0

    def __len__(self) -> int:
        """The decisions in this worker's share."""
        return self._decisions

    def add(self, rollout: Rollout, seats: np.ndarray | None = None) -> None:
        """Keep the rollout's decisions, or only those of the seats that are true in `seats`, `[hands, players]`."""
        if rollout.context.config.random_rules:
            raise HeartsError("a replay buffer holds the hands of one variant, so it cannot learn from random_rules")
        hands = rollout.hands
        if seats is not None:
            if np.shape(seats) != hands.draws.shape:
                raise HeartsError(
                    f"seats must be [hands, players], {list(hands.draws.shape)}, not {list(np.shape(seats))}"
                )
            if hands.size:
                movers = hands.played(rollout.context.variant, "margin")[1]
                wanted = np.take_along_axis(np.asarray(seats, bool), movers, axis=1)
                hands = hands._replace(choices=np.where(wanted, hands.choices, np.int8(NONE)))
        hands = hands.take((hands.choices != NONE).any(axis=1))
        if self._store is None or not self._offered:  # Until now it could not know what is stored with a decision.
            self.restore(rollout.context, rollout.workers, hands.take(slice(0)), 0)
        elif hands.size and (held := self._store.stored.dtype) != hands.stored.dtype:
            raise HeartsError(
                f"the replay buffer holds {fields_of(held)}, and act now stored {fields_of(hands.stored.dtype)}"
            )
        if hands.size:
            self._put(hands)

    def sample(self, decisions: int) -> Batch:
        """So many, drawn uniformly with replacement; or none, while it is empty."""
        if self._context is None or self._store is None:
            raise HeartsError("add a rollout to the replay buffer before you sample it, as in before_updates")
        choices, drawn = self._store.choices[: self._offered].ravel(), np.zeros(0, np.int64)
        while len(self) and len(drawn) < decisions:  # Moves that are no decisions are rejected, which needs no index.
            tries = torch.randint(len(choices), (decisions * (1 + len(choices) // len(self)),)).numpy()
            drawn = np.r_[drawn, tries[choices[tries] != NONE]][:decisions]
        return Batch(self._context, self._store, *np.divmod(drawn, self._store.actions.shape[1]))

    def contents(self) -> tuple[Hands, int] | None:
        """The hands that it holds, and how many it was ever offered."""
        return None if self._store is None else (self._store.take(slice(self._offered)), self._offered)

    def restore(self, context: Context, workers: int, hands: Hands, offered: int) -> None:
        self._context, self._store = context, hands.blank_like(max(self.capacity // workers, 1))
        self._offered = self._decisions = 0
        self._put(hands.take(slice(self._store.size)))
        if hands.size >= self._store.size:
            self._offered = max(offered, hands.size)

    def _put(self, hands: Hands) -> None:
        assert self._store is not None
        room, numbers = self._store.size, self._offered + np.arange(hands.size)
        places = numbers % room
        if self.reservoir and (late := numbers >= room).any():
            among = np.minimum(numbers[late] + 1, room / self.least_chance if self.least_chance else np.inf)
            places[late] = torch.rand(int(late.sum()), dtype=torch.float64).numpy() * among
        changed = np.unique(places[places < room])
        self._decisions -= int((self._store.choices[changed] != NONE).sum())
        for column, new in zip(self._store, hands, strict=True):
            column[places[places < room]] = new[places < room]
        self._offered += hands.size
        self._decisions += int((self._store.choices[changed] != NONE).sum())
