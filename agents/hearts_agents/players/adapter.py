"""A user's agent at many tables. It is shown views, and whatever it gets wrong is put down to it by name."""

import contextlib
import copy
from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np

from hearts_agents.players.player import Agent, AgentError, Player
from hearts_env import BatchEnv, IllegalActionError, Rules, View
from hearts_env.cards import ACTIONS
from hearts_env.inputs.actions import read_action, why_illegal


class AgentPlayer(Player):
    """An agent with `reset()` gets an instance for each seat at each table, from `another(seed)`, or else as a copy."""

    thread_safe = False
    _another: Callable[[int], Agent] | None = None
    _seeds: np.random.Generator
    instances: dict[tuple[int, int], Agent] | None = None  # By table and seat.

    def __init__(self, agent: Agent, name: str, another: Callable[[int], Agent] | None = None) -> None:
        super().__init__(0)
        self.agent, self.name, self._another = agent, name, another
        self.rules = rules if isinstance(rules := getattr(agent, "rules", None), Rules) else None

    @property
    def has_memory(self) -> bool:  # type: ignore[override]
        return hasattr(self.agent, "reset")

    def fresh(self, seeds: np.random.Generator) -> Self:
        twin = copy.copy(self)
        twin.instances, twin._seeds = {} if self.has_memory else None, seeds
        return twin

    def start(self, batch: BatchEnv, rows: np.ndarray, seats: np.ndarray) -> None:
        if self.instances is None:
            return
        for row, seat in zip(rows.tolist(), seats.tolist(), strict=True):
            with self.answering(row):
                if (row, seat) not in self.instances:
                    seed = int(self._seeds.integers(2**31))
                    self.instances[row, seat] = self._another(seed) if self._another else copy.deepcopy(self.agent)
                self.instances[row, seat].reset()  # type: ignore[attr-defined]

    def forget(self) -> None:
        if self.has_memory:
            self.agent.reset()  # type: ignore[attr-defined]

    def act(self, view: View) -> int:
        return self.agent.act(view)

    def act_at(self, batch: BatchEnv, rows: np.ndarray) -> np.ndarray:
        views = [(row, batch.view(row)) for row in rows.tolist()]
        if views and hasattr(self.agent, "act_batch") and not self.has_memory:
            try:
                answers = list(zip(views, self.agent.act_batch([view for _, view in views]), strict=True))
            except (Exception, SystemExit) as error:
                raise self._failure(_first_to_raise(self.agent, dict(views)), error) from error
        else:
            answers = [(asked, self._ask("act", *asked)) for asked in views]
        return np.array([self._checked(*asked, answer) for asked, answer in answers], np.int64)

    def probabilities_at(self, batch: BatchEnv, rows: np.ndarray, temperature: float = 1.0) -> np.ndarray:
        if not hasattr(self.agent, "probabilities"):
            return super().probabilities_at(batch, rows)
        weights = np.zeros((len(rows), ACTIONS))
        for out, row, mask in zip(weights, rows.tolist(), batch.action_masks(rows), strict=True):
            answer = self._ask("probabilities", row, batch.view(row))
            with self.answering(row):
                given = np.asarray(answer, float)
            if given.shape != (ACTIONS,) or not (given >= 0).all() or not 0 < given[mask].sum() < np.inf:
                raise AgentError(f"{self.name} must give {ACTIONS} probabilities, with some on a legal action", row)
            out[mask] = (given[mask] / given[mask].max()) ** (1 / temperature)
        return weights / weights.sum(axis=1, keepdims=True)

    @contextlib.contextmanager
    def answering(self, row: int) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            raise self._failure(row, error) from error

    def _ask(self, method: str, row: int, view: View) -> object:
        try:
            return getattr(self.agent if self.instances is None else self.instances[row, view.seat], method)(view)
        except (Exception, SystemExit) as error:
            raise self._failure(row, error) from error

    def _checked(self, row: int, view: View, answer: object) -> int:
        try:
            action = read_action(answer)
            if action not in view.legal_actions:
                raise IllegalActionError(why_illegal(view, action))
        except IllegalActionError as error:
            raise AgentError(f"{self.name} played illegally: {error}", row) from None
        return action

    def _failure(self, row: int, error: BaseException) -> AgentError:
        return AgentError(f"{self.name} raised {type(error).__name__}: {error}", row)


def _first_to_raise(agent: Any, views: dict[int, View]) -> int:
    for row, view in views.items():
        try:
            agent.act_batch([view])
        except (Exception, SystemExit):
            return row
    return next(iter(views))
