"""Decisions as a network reads them. Each field is made when it is first read, as a tensor on the network's device."""

from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from hearts_agents.neural.choices import Choices, rated
from hearts_agents.neural.memory import Past
from hearts_agents.neural.network import LogitsFn, Network, pins_memory, uncompiled, upload
from hearts_agents.training.rollout.hands import Hands, Variant, fields_of, record_of
from hearts_agents.training.settings.config import Config
from hearts_env import BatchEnv, HeartsError
from hearts_env.cards import ACTIONS

THREAD_ROWS = 256  # Decisions that a thread describes at a time, on their way to a GPU.
NO_VALUES = "there are values only if the algorithm sets values_in_play = True"


class Context(NamedTuple):
    """What a worker's batches have in common."""

    variant: Variant
    config: Config
    network: Network
    threads: ThreadPoolExecutor | None = None  # They describe positions for a GPU.

    @classmethod
    def of(cls, config: Config, network: Network) -> Self:
        threads = None if network.device.type == "cpu" else ThreadPoolExecutor(config.cores)
        return cls(Variant(config.game_rules(), config.episode), config, network, threads)

    @property
    def on_a_gpu(self) -> bool:
        return self.network.device.type != "cpu"

    def tensor(self, array: np.ndarray) -> Tensor:
        return upload(torch.from_numpy(array), self.network.device)

    def described(self, env: BatchEnv, rows: np.ndarray, states: bool) -> np.ndarray:
        kind = self.network.layout.observation
        return env.state(rows, None, kind) if states else env.observe(rows, None, kind)[0]

    def on_the_device(self, env: BatchEnv, rows: np.ndarray, states: bool) -> Tensor:
        """The states or the observations at these tables."""
        if not self.threads:
            return self.tensor(self.described(env, rows, states))
        layout, device = self.network.layout, self.network.device
        staged = torch.empty(len(rows), layout.state_size if states else layout.size, pin_memory=pins_memory(device))
        out = staged.numpy()

        def describe(first: int) -> None:
            out[first : first + THREAD_ROWS] = self.described(env, rows[first : first + THREAD_ROWS], states)

        list(self.threads.map(describe, range(0, len(rows), THREAD_ROWS)))
        return upload(staged, device)


class Positions:
    """`N` decisions, each from the acting seat's side."""

    def __init__(self, context: Context, env: BatchEnv, rows: np.ndarray, store: Hands, hands: np.ndarray) -> None:
        self._context, self._env, self._rows, self._store, self._hands = context, env, rows, store, hands

    def __len__(self) -> int:
        return len(self._rows)

    @cached_property
    def observations(self) -> Tensor:
        """`[N, layout.size]` float32. Given this very tensor, a recurrent network goes over the turns before each."""
        network = self._context.network
        seen = self.states[:, : network.layout.size] if "states" in vars(self) else self._described(states=False)
        if network.memory_size:
            seats, memories = self._env.turns(self._rows), self._store.memories
            keys = self._hands * memories.shape[1] + seats
            vars(seen)["past"] = Past(self._env, self._rows, keys, memories[self._hands, seats])
        return seen

    @cached_property
    def masks(self) -> Tensor:
        """`[N, 54]` bool. Where the network merges equal cards, the highest stands for them all."""
        return self._context.tensor(self._masks().view(bool))

    @cached_property
    def states(self) -> Tensor:
        """`[N, layout.state_size]` float32: each observation, then all that is hidden from it."""
        return self._described(states=True)

    @property
    def inputs(self) -> tuple[Tensor, Tensor, Tensor | None]:
        """For `network(*inputs)`. The states are left out unless the network reads them."""
        states = self.states if self._context.network.reads_states else None
        return self.observations, self.masks, states

    @property
    def seats(self) -> Tensor:
        """`[N]` int64."""
        return self._context.tensor(self._env.turns(self._rows))

    @property
    def hands(self) -> Tensor:
        """`[N]` int64: each decision's row in `start_hands` and in `rollout.played`, or in its replay buffer."""
        return self._context.tensor(self._hands.copy())

    @property
    def draws(self) -> Tensor:
        """`[N]`: a random number from 0 up to 1 that the seat keeps for the whole hand."""
        return self._context.tensor(self._store.draws[self._hands, self._env.turns(self._rows)])

    def fork(self) -> BatchEnv:
        """A new batch with a game for each decision, just before it. Its deal is the true one, and none restarts."""
        seed = int(torch.randint(2**62, ()))  # Or a play-out would draw the very moves that the real hand draws.
        return self._env.take(self._rows, seed=seed, observation=self._context.network.layout.observation)

    def _described(self, states: bool) -> Tensor:
        return self._context.on_the_device(self._env, self._rows, states)

    def _masks(self) -> np.ndarray:
        return Choices.at(self._env, self._rows, self._context.network).masks


class Turns(Positions):
    """Decisions that wait for the learner's move."""

    def __init__(
        self, context: Context, choices: Choices, store: Hands, frozen: dict[Network, LogitsFn], with_values: bool
    ) -> None:
        super().__init__(context, choices.batch, choices.rows, store, choices.rows)
        self._choices, self._frozen, self._with_values = choices, frozen, with_values
        self._kept: dict[str, np.ndarray] = {}
        if context.network.memory_size:
            self.logits(context.network)  # Its memory moves on, whether or not the algorithm asks it.

    def store(self, **columns: Tensor | np.ndarray) -> None:
        """Keep a row of each `[N, ...]` tensor with its decision, for `batch.stored`. Give the same names each time."""
        for name, column in columns.items():
            if not isinstance(column, Tensor | np.ndarray) or column.shape[:1] != (len(self),):
                found = list(column.shape) if isinstance(column, Tensor | np.ndarray) else type(column).__name__
                raise HeartsError(f"store needs {name} with a row for each turn, [{len(self)}, ...], not {found}")
            column = torch.as_tensor(column).detach()
            self._kept[name] = (column.float() if column.is_floating_point() else column).cpu().numpy().copy()

    @property
    def values(self) -> Tensor:
        """`[N]`: the critic's."""
        if not self._with_values:
            raise HeartsError(NO_VALUES)
        return self._logits_and_values[:, ACTIONS]

    def logits(self, network: Network) -> Tensor:
        """`[N, 54]`, masked: the quickest way to the logits of the algorithm's network, or of a copy of it."""
        ours, theirs = self._context.network, uncompiled(network)
        if not isinstance(theirs, Network) or (theirs.layout.size, theirs.memory_size) != (
            ours.layout.size,
            ours.memory_size,
        ):
            raise HeartsError(
                "turns.logits takes the algorithm's network or a copy of it; "
                "for any other, use BatchAgent(network).probabilities(turns.fork())"
            )
        if (self._with_values or network.memory_size) and theirs is ours:
            return self._logits_and_values[:, :ACTIONS]
        if self._context.on_a_gpu or network.memory_size:
            return network.logits(self.observations, self.masks)
        return torch.from_numpy(self._choices.logits(self._quickest(network, with_values=False)))

    @cached_property
    def _logits_and_values(self) -> Tensor:
        context, network = self._context, self._context.network
        if context.on_a_gpu and not network.memory_size:
            return network.logits_and_values(self.states if network.reads_states else self.observations, self.masks)
        out = rated(
            self._quickest(network, with_values=True), self._env, self._rows, self._choices.masks, network, True
        )
        out[:, :ACTIONS] = self._choices.masked(np.ascontiguousarray(out[:, :ACTIONS]))
        return context.tensor(out)

    def _quickest(self, network: Network, with_values: bool) -> LogitsFn:
        if network not in self._frozen:
            self._frozen[network] = network.frozen(with_values)
        return self._frozen[network]

    def _masks(self) -> np.ndarray:
        return self._choices.masks


Places = tuple[np.ndarray, np.ndarray]  # Hands, and moves in them.


class Acted:
    """The acting policy's logits, by hand and move, and perhaps its critic's values.

    A GPU also holds on to the inputs that it was sent in play. On a CPU it is quicker to make them again.
    """

    def __init__(self, context: Context, shape: tuple[int, ...], with_values: bool) -> None:
        self._context, network = context, context.network
        self.stored: np.ndarray | None = None
        self.logits = np.empty((*shape, ACTIONS), np.float32)
        self.values = np.empty(shape, np.float32) if with_values else None
        self.holds_inputs, self._held, self._held_at = context.on_a_gpu, 0, np.empty(shape, np.int64)
        room = self._held_at.size * self.holds_inputs
        size = network.layout.state_size if network.reads_states else network.layout.size
        self._inputs = torch.empty(room, size, device=network.device)
        self._masks = torch.empty(room, ACTIONS, dtype=torch.bool, device=network.device)

    def hold_inputs(self, turns: Turns, at: Places) -> None:
        if self.holds_inputs:
            observations, masks, states = turns.inputs
            rows = slice(self._held, self._held + len(turns))
            self._inputs[rows], self._masks[rows] = observations if states is None else states, masks
            self._held_at[at], self._held = np.arange(rows.start, rows.stop), rows.stop

    def keep_stored(self, turns: Turns, at: Places) -> None:
        record = record_of(turns._kept)
        if self.stored is None:
            self.stored = np.zeros(self.logits.shape[:2], record)
        if record != self.stored.dtype:
            raise HeartsError(
                f"act must store the same at every turn, and it stored {fields_of(self.stored.dtype)}, "
                f"then {fields_of(record)}"
            )
        for name, column in turns._kept.items():
            self.stored[name][at] = column

    def note(self, at: Places, logits: np.ndarray, values: np.ndarray) -> None:
        self.logits[at] = logits
        if self.values is not None:
            self.values[at] = values[:, 0]

    def inputs(self, at: Places) -> Tensor:
        """States if the network reads them, and else observations."""
        return self._inputs[self._context.tensor(self._held_at[at])]

    def masks(self, at: Places) -> Tensor:
        return self._masks[self._context.tensor(self._held_at[at])]
