"""The agents that are being judged."""

import dataclasses
from collections.abc import Iterable
from typing import Self

from hearts_agents.agent import Agent, TableAgent
from hearts_agents.importing import Classes
from hearts_agents.players import AgentSpec, spec_name
from hearts_agents.specs import load
from hearts_env import HeartsError, Rules


@dataclasses.dataclass(frozen=True)
class Entrant:
    spec: AgentSpec
    name: str
    agent: Agent

    @classmethod
    def load(cls, spec: AgentSpec, network: Classes = None, name: str | None = None) -> Self:
        return cls(spec, name or spec_name(spec), load(spec, 0, network=network))

    @property
    def shareable(self) -> bool:
        """Whether one instance may play on many threads at once. A user's class is never trusted to."""
        return isinstance(self.agent, TableAgent) and self.agent.thread_safe and not hasattr(self.agent, "reset")

    def check_rules(self, rules: Rules) -> None:
        if isinstance(self.agent, TableAgent):
            self.agent.check_rules(rules)


def listed_specs(specs: AgentSpec | Iterable[AgentSpec]) -> list[AgentSpec]:
    if isinstance(specs, str) or not isinstance(specs, Iterable) or hasattr(specs, "act"):
        return [specs]  # type: ignore[list-item]
    return list(specs)


def load_partner(spec: AgentSpec | None, network: Classes) -> Entrant | None:
    if spec is not None and listed_specs(spec) != [spec]:
        raise HeartsError("partner takes one agent; a tournament with cross_play pairs many")
    return None if spec is None else Entrant.load(spec, network)


def trained_rules(entrants: Iterable[Entrant], partner: Entrant | None = None) -> Rules:
    """The rules that these agents were trained on, or else their partner's, or else the standard ones."""
    known = {rules: each.name for each in entrants if isinstance(rules := getattr(each.agent, "rules", None), Rules)}
    if len(known) > 1:
        first, second, *_ = known.values()
        raise HeartsError(f"{first} and {second} were trained on different rules; say which rules to play")
    return next(iter(known), trained_rules([partner]) if partner else Rules())


def with_distinct_names(entrants: Iterable[Entrant]) -> list[Entrant]:
    named: dict[str, Entrant] = {}
    for entrant in entrants:
        free, copy = entrant.name, 1
        while free in named:
            copy += 1
            free = f"{entrant.name} ({copy})"
        named[free] = dataclasses.replace(entrant, name=free)
    return list(named.values())
