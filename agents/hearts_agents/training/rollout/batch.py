"""What an algorithm learns from. Each field is made when it is first read, as a tensor on the network's device."""

import itertools
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from hearts_agents.training.rollout.hands import NONE, Hands
from hearts_agents.training.rollout.positions import NO_VALUES, Acted, Context, Positions
from hearts_agents.training.rollout.rewards import PlayedHands
from hearts_env import BatchEnv, HeartsError
from hearts_env.credit import gae


class Batch(Positions):
    """Decisions that the learner made. Forced moves are left out, and so are other agents'.

    Each field is made when it is first read, as a tensor on the network's device. A replay buffer's batch has no
    `logits`, `probabilities`, `values`, `next_rows` or `advantages`, and one from `take` lacks the last two.

    Attributes:
        masks: `[N, 54]` bool. Where the network merges equal cards, the highest stands for them all.
    """

    def __init__(
        self, context: Context, store: Hands, hands: np.ndarray, moves: np.ndarray, acted: Acted | None = None
    ) -> None:
        """Only a rollout's batch has `acted`."""
        self._context, self._rows = context, np.arange(len(hands))
        self._store, self._hands, self._moves, self._acted = store, hands, moves, acted
        self._whole_hands = acted is not None
        self._weights: Tensor | None = None

    def take(self, rows: Tensor | np.ndarray | slice, weights: Tensor | None = None) -> "Batch":
        """A batch of these rows, whose inputs cost only their share. `mean` weighs them by `weights`."""
        picked = rows.cpu().numpy() if isinstance(rows, Tensor) else rows
        hands, moves = (np.ascontiguousarray(each[picked]) for each in (self._hands, self._moves))
        taken = Batch(self._context, self._store, hands, moves, self._acted)
        taken._whole_hands = False
        if weights is not None:
            weights = taken._one_each("take", "weights", weights).detach()
            taken._weights = weights / weights.sum()
        if "states" in vars(self):
            taken.states = self.states[rows]
        return taken

    def mean(self, each: Tensor) -> Tensor:
        """The mean of `[N]` numbers. After `take` with weights, that of the whole batch which they stand for."""
        each = self._one_each("mean", "numbers", each)
        return each.mean() if self._weights is None else (each * self._weights).sum()

    @cached_property
    def masks(self) -> Tensor:
        if self._acted and self._acted.holds_inputs:
            return self._acted.masks((self._hands, self._moves))
        return super().masks

    @cached_property
    def actions(self) -> Tensor:
        """`[N]` int64, each allowed by its mask."""
        return self._column(self._store.choices).long()

    @cached_property
    def stored(self) -> dict[str, Tensor]:
        """`[N, ...]` by name: what `act` gave to `Turns.store`. Floats are float32."""
        return {name: self._column(self._store.stored[name]) for name in self._store.stored.dtype.names or ()}

    @cached_property
    def log_probabilities(self) -> Tensor:
        """`[N]`: of each action, under the policy that acted."""
        return self._column(self._store.log_probabilities)

    @cached_property
    def logits(self) -> Tensor:
        """`[N, 54]`, masked: of the policy that acted."""
        return self._column(self._on_policy("logits and probabilities").logits)

    @cached_property
    def values(self) -> Tensor:
        """`[N]`: what the critic expected when each decision was made."""
        if (values := self._on_policy("values").values) is None:
            raise HeartsError(NO_VALUES)
        return self._column(values)

    @cached_property
    def probabilities(self) -> Tensor:
        """`[N, 54]`: of the policy that acted."""
        return self.logits.softmax(1)

    @cached_property
    def rewards(self) -> Tensor:
        """`[N]`: all that the seat was paid until its next decision, scaled."""
        return self._column(self._store.rewards)

    @cached_property
    def returns(self) -> Tensor:
        """`[N]`: the seat's rewards from here to the end of the hand, discounted by `gamma`."""
        return self._column(self._store.returns)

    @cached_property
    def terminal(self) -> Tensor:
        """`[N]` bool: the seat had no further decision in the hand."""
        return self._column(self._store.next_moves) == NONE

    @cached_property
    def next(self) -> Positions:
        """Each seat's next decision, with `observations`, `masks`, `states` and `inputs`; if terminal, this one."""
        moves = np.maximum(self._store.next_moves[self._hands, self._moves], self._moves)
        env = self._store.positions(self._context.variant, self._hands, moves)
        return Positions(self._context, env, self._rows, self._store, self._hands)

    @cached_property
    def next_rows(self) -> Tensor:
        """`[N]` int64: the later row of this batch that holds the seat's next decision, or −1 where `terminal`."""
        return self._context.tensor(self._following("next_rows"))

    def advantages(self, values: Tensor, rewards: Tensor | None = None) -> Tensor:
        """`[N]`: GAE along each seat's own decisions, from a critic's `values` for them. No gradient flows through."""
        following, config = self._following("advantages"), self._context.config
        given = {"rewards": self.rewards if rewards is None else rewards, "values": values}
        columns = [self._one_each("advantages", name, column).detach().float() for name, column in given.items()]
        paid, expected = torch.stack(columns).cpu().numpy()
        return self._context.tensor(gae(paid, following, expected, config.gamma, config.gae_lambda))

    @cached_property
    def _env(self) -> BatchEnv:  # type: ignore[override]
        return self._store.positions(self._context.variant, self._hands, self._moves)

    def _described(self, states: bool) -> Tensor:
        network = self._context.network
        if self._acted and self._acted.holds_inputs and (network.reads_states or not states):
            return self._acted.inputs((self._hands, self._moves))[:, : None if states else network.layout.size]
        return super()._described(states)

    def _following(self, wanted: str) -> np.ndarray:
        self._on_policy(wanted)
        if not self._whole_hands:
            raise HeartsError(f"{wanted} needs whole hands, so read it before `take`, or set keep_fraction = 1")
        width, next_moves = self._store.actions.shape[1], self._store.next_moves[self._hands, self._moves]
        rows = np.searchsorted(self._hands * width + self._moves, self._hands * width + next_moves)
        return np.where(next_moves == NONE, NONE, rows)

    def _one_each(self, method: str, name: str, column: Tensor) -> Tensor:
        if not isinstance(column, Tensor) or column.shape != (len(self),):
            found = list(column.shape) if isinstance(column, Tensor) else type(column).__name__
            raise HeartsError(f"{method} needs {name} with one for each decision, [{len(self)}], not {found}")
        return column

    def _column(self, column: np.ndarray) -> Tensor:
        return self._context.tensor(column[self._hands, self._moves])

    def _on_policy(self, wanted: str) -> Acted:
        if self._acted is None:
            raise HeartsError(f"a replay buffer's batch has no {wanted}; it has log_probabilities and returns")
        return self._acted


class Rollout:
    """The hands that one worker has just played, with `len(rollout)` decisions.

    `context`, `hands` and `workers` are the trainer's own, and may change between releases.
    """

    def __init__(self, context: Context, hands: Hands, acted: Acted, workers: int) -> None:
        self.context, self.hands, self.workers, self._acted = context, hands, workers, acted

    def __len__(self) -> int:
        """The learner's decisions."""
        return int((self.hands.choices != NONE).sum())

    @property
    def draws(self) -> np.ndarray:
        """`[hands, players]`, as `Turns` had them."""
        return self.hands.draws

    @cached_property
    def played(self) -> PlayedHands:
        """How the hands ended, in the order of `start_hands`."""
        return PlayedHands(self.context.variant, self.hands)

    def part(self, number: int, parts: int) -> Batch:
        """One of so many minibatches, each of whole hands."""
        own = shares(self.hands.size, parts)[number]
        hands, moves = np.nonzero(self.hands.choices[own] != NONE)
        return Batch(self.context, self.hands, hands + own.start, moves.copy(), self._acted)


def shares(total: int, parts: int) -> list[slice]:
    return list(itertools.starmap(slice, itertools.pairwise(total * part // parts for part in range(parts + 1))))
