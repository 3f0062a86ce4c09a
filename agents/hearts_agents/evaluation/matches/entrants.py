"""The agents that are being judged."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Self

from hearts_agents.players.player import Player
from hearts_agents.players.specs import AgentSpec, spec_name
from hearts_agents.runtime.importing import Classes
from hearts_agents.seating.loading import load_player
from hearts_env import HeartsError, Rules


@dataclasses.dataclass(frozen=True)
class Entrant:
    spec: AgentSpec
    name: str
    player: Player
    network: Classes = None

    @classmethod
    def load(cls, spec: AgentSpec, network: Classes = None, name: str | None = None) -> Self:
        return cls(spec, name or spec_name(spec), load_player(spec, 0, network), network)


def listed_specs(specs: AgentSpec | Iterable[AgentSpec]) -> list[AgentSpec]:
    """A mixture, an agent or a module is one spec, though it may be iterable."""
    if isinstance(specs, str | Mapping) or not isinstance(specs, Iterable) or {"act", "forward"} & {*dir(specs)}:
        return [specs]  # type: ignore[list-item]
    return list(specs)


def load_partner(spec: AgentSpec | None, network: Classes) -> Entrant | None:
    if spec is not None and listed_specs(spec) != [spec]:
        raise HeartsError("partner takes one agent; a tournament with cross_play pairs many")
    return None if spec is None else Entrant.load(spec, network)


def trained_rules(entrants: Iterable[Entrant], partner: Entrant | None = None) -> Rules:
    """The rules that these agents were trained on, or else their partner's, or else the standard ones."""
    known = {each.player.rules: each.name for each in entrants if each.player.rules}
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
