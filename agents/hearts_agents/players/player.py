"""An agent is what a user writes. A player acts in the games of a batch, and every spec loads as one."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Protocol, Self

import numpy as np

from hearts_agents.runtime import interrupts
from hearts_env import BatchEnv, HeartsError, IllegalActionError, Rules, View
from hearts_env.cards import ACTIONS, ADD_MOON, SUBTRACT_MOON, player_name
from hearts_env.inputs.openings import streams
from hearts_env.moved import renamed


class Agent(Protocol):
    """Anything with `act(view)`. It may also have:

    - `reset()`, called before each episode. Such an agent has a memory, so each seat gets an instance of its own.
    - `act_batch(views)`, which returns an action for each view, and is used where many games run at once.
    - `act_together(instances, views)`, which does the same for an agent with `reset()`, given each view's instance.
    - `probabilities(view)`, which returns 54 numbers that add up to 1. Without it, its move has probability 1.

    `act` is called even when a move is forced, and from one thread only.
    """

    def act(self, view: View) -> int: ...


class Forfeit(IllegalActionError):
    """An agent gives up: `act` raises this, or `act_batch` returns it in an action's place.

    An evaluation scores it as the environments score a forfeit. Anywhere else it stops the run.
    """


class AgentError(HeartsError):
    """A user's agent raised, or chose an illegal action, at the table `row`."""

    def __init__(self, message: str, row: int = -1) -> None:
        super().__init__(message)
        self.row = row


class Player(ABC):
    """It acts in many games at once, which spares the cost of views. It is an agent too.

    `rows` are numbers of games in which a seat is to act. Its random choices come from each game's stream for players,
    so that a deal plays out the same in any batch.
    """

    name: str
    rules: Rules | None = None  # Those that it was trained on.
    spec: Any = None  # With the networks' `classes`, what the evaluator loaded it from, to make a user's agent afresh.
    classes: Any = None
    thread_safe = True
    stochastic = False  # Whether it draws on those streams.
    searches = False  # Whether its probabilities depend on those streams too.
    has_memory = False  # Whether it keeps anything for each seat through an episode, and so needs `fresh` and `start`.
    tables_at_once = 1536  # In a chunk of an evaluation.

    def __init__(self, seed: int | None = None) -> None:
        self._rng = np.random.default_rng(streams(seed, 1)[0])

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(renamed(state))

    @property
    def draws_moves(self) -> bool:
        """Whether it draws each move from its probabilities."""
        return self.stochastic

    @abstractmethod
    def act_at(self, batch: BatchEnv, rows: np.ndarray) -> np.ndarray:
        """An int64 action for the seat to act at each of these running tables."""

    def probabilities_at(self, batch: BatchEnv, rows: np.ndarray, temperature: float = 1.0) -> np.ndarray:
        """`[rows, 54]`."""
        return np.eye(ACTIONS)[self.act_at(batch, rows)]

    def policy_at(self, batch: BatchEnv, rows: np.ndarray) -> np.ndarray:
        """`[rows, 54]`: the chance that it really takes each action, which for a greedy network is 0 or 1."""
        return self.probabilities_at(batch, rows) if self.draws_moves else np.eye(ACTIONS)[self.act_at(batch, rows)]

    def best_at(self, batch: BatchEnv, rows: np.ndarray) -> np.ndarray:
        """The likeliest action."""
        return self.probabilities_at(batch, rows).argmax(axis=1)

    def values_at(self, batch: BatchEnv, rows: np.ndarray) -> np.ndarray:
        """The margin that its critic expects for the seat to act."""
        raise HeartsError(f"{self.name} has no critic; only a network has values")

    def has_critic(self, rules: Rules) -> bool:
        return False

    def beliefs_at(self, batch: BatchEnv, rows: np.ndarray, seats: np.ndarray) -> np.ndarray | None:
        """`[rows, players, 52]`, as `belief` gives them."""
        return None

    def play_on(self, batch: BatchEnv, rows: np.ndarray) -> None:
        """Play every seat at these running tables until its hand is scored."""
        while len(rows):
            interrupts.check()
            batch.move(self.act_at(batch, rows), rows)
            rows = batch.playing(rows)

    def fresh(self, seeds: np.random.Generator) -> Self:
        """Itself, for one set of tables, with no memory of any other."""
        return self

    def start(self, batch: BatchEnv, rows: np.ndarray, seats: np.ndarray) -> None:  # noqa: B027
        """An episode starts for each of these seats, at the table in the same place."""

    def forget(self) -> None:  # noqa: B027
        """An episode starts for the one seat whose views it is shown."""

    def for_play_outs(self) -> Self:
        """Itself, for tables that it joins mid-hand in any seat. If that still has a memory, it cannot."""
        return self

    @property
    def reset(self) -> Callable[[], None]:
        """Only an agent with a memory has this."""
        if not self.has_memory:
            raise AttributeError(f"{self.name} has no memory to reset")
        return self.forget

    def check_rules(self, rules: Rules) -> None:  # noqa: B027
        """Raise `HeartsError` if the agent cannot play this variant."""

    def belief(self, view: View) -> np.ndarray | None:
        """`[players, 52]`: how likely each unseen card is to be with each seat, if the agent has learned that."""
        batch = BatchEnv.of_view(view)
        self.check_rules(view.rules)
        beliefs = self.beliefs_at(batch, batch.rows, np.array([view.seat], np.int64))
        return None if beliefs is None else beliefs[0]

    def act(self, view: View) -> int:
        batch = self.table_for(view)
        return int(self.act_at(batch, batch.rows)[0])

    def probabilities(self, view: View) -> np.ndarray:
        """Cards that amount to the same move share its probability, so `act` need not take the likeliest card."""
        batch = self.table_for(view)
        return self.probabilities_at(batch, batch.rows)[0]

    def table_for(self, view: View) -> BatchEnv:
        if not view.legal_actions or view.turn != view.seat:
            raise HeartsError(f"it is not {player_name(view.seat)}'s turn")
        self.check_rules(view.rules)
        batch = BatchEnv.of_view(view)
        _check_turn(view)
        batch.seed_players(self._rng.bit_generator.random_raw())
        return batch


def _check_turn(view: View) -> None:
    """Kernels size their arrays by the hand, so a view that was made by hand must add up."""
    spent = len(view.passed) if view.phase == "pass" else sum(seat == view.seat for seat, _ in view.plays)
    allowed = {"moon": (ADD_MOON, SUBTRACT_MOON), "done": ()}.get(view.phase, view.hand)
    fits_phase = not view.plays if view.phase == "pass" else view.leader is not None
    if not fits_phase or len(view.hand) + spent != view.rules.hand_size or set(view.legal_actions) - set(allowed):
        raise HeartsError("the view contradicts itself: its hand, plays and legal actions do not add up")


def probabilities(agent: Agent, view: View) -> np.ndarray:
    """The agent's own probabilities, or else certainty of the action that it takes."""
    if hasattr(agent, "probabilities"):
        return np.asarray(agent.probabilities(view), float)
    return np.eye(ACTIONS)[agent.act(view)]
