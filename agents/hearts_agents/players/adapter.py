"""A user's agent at many tables. It is shown views, and whatever it gets wrong is put down to it by name."""

import contextlib
import copy
from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np

from hearts_agents.players.player import Agent, AgentError, Forfeit, Player
from hearts_agents.players.text import TextAgent
from hearts_env import BatchEnv, IllegalActionError, Rules, View
from hearts_env.cards import ACTIONS
from hearts_env.inputs.actions import read_action, why_illegal

NOBODY = -1
TEXT_TABLES = 384  # Fewer than a quick player's, so that a line-up gathers a model's tables before it asks.


class RefereedBatch(BatchEnv):
    """Games in which an agent may forfeit. In a fork of them, as in any other batch, that is an error."""

    forfeiters: np.ndarray | None = None  # In each game, the seat that has forfeited it, or NOBODY.


def forfeiters_in(batch: BatchEnv) -> np.ndarray | None:
    return batch.forfeiters if isinstance(batch, RefereedBatch) else None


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
        if isinstance(agent, TextAgent):
            self._another = None  # Making it anew would load its model for each seat.
            self.tables_at_once = TEXT_TABLES

    @property
    def asks_many(self) -> bool:
        """Whether one call answers for many tables."""
        return hasattr(self.agent, "act_together" if self.has_memory else "act_batch")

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
        asked = [(row, batch.view(row)) for row in rows.tolist()]
        answers = self._ask_many(asked) if asked and self.asks_many else [self._ask("act", *each) for each in asked]
        return np.array(
            [self._checked(batch, *each, answer) for each, answer in zip(asked, answers, strict=True)], np.int64
        )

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

    def _seated(self, row: int, view: View) -> Agent:
        return self.agent if self.instances is None else self.instances[row, view.seat]

    def _ask(self, method: str, row: int, view: View) -> object:
        try:
            return getattr(self._seated(row, view), method)(view)
        except Forfeit as forfeit:
            return forfeit
        except (Exception, SystemExit) as error:
            raise self._failure(row, error) from error

    def _ask_many(self, asked: list[tuple[int, View]]) -> list[object]:
        agent: Any = self.agent
        views = [view for _, view in asked]
        try:
            instances = [self._seated(*each) for each in asked]
            answers = agent.act_together(instances, views) if self.has_memory else agent.act_batch(views)
            return [answer for _, answer in zip(views, answers, strict=True)]
        except (Exception, SystemExit) as error:
            # To ask again for each table would spoil a memory, or cost a model's time.
            may_ask_again = not self.has_memory and not isinstance(agent, TextAgent)
            raise self._failure(_first_to_raise(agent, dict(asked)) if may_ask_again else asked[0][0], error) from error

    def _checked(self, batch: BatchEnv, row: int, view: View, answer: object) -> int:
        if isinstance(answer, Forfeit):
            if (forfeiters := forfeiters_in(batch)) is None:
                raise AgentError(f"{self.name} forfeits, which only an evaluation can score: {answer}", row)
            forfeiters[row] = view.seat
            return view.legal_actions[0]  # It counts for nothing.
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
