"""How players are spelled. `KIND@SETTING+SPEC` makes one of another, and `mixture+SPEC=WEIGHT,...` one of several."""

import math
import os
import re
import reprlib
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, Union

from hearts_agents.players.player import Agent
from hearts_agents.runtime.importing import names_a_class
from hearts_env import HeartsError
from hearts_env.errors import tidy_name

if TYPE_CHECKING:
    from torch import nn

AgentSpec: TypeAlias = Union[str, os.PathLike[str], Agent, "nn.Module", Mapping[Any, float]]
MIXTURE = "mixture+"
_SEARCH = re.compile(r"(search)(?:@([0-9]{1,12}))?(?:\+(.+))?", re.IGNORECASE)
_REWEIGHTED = re.compile(r"(sampled|greedy(?=\+))(?:@([^+]{1,24}))?\+(.+)", re.IGNORECASE)


class Prefix(NamedTuple):
    kind: str
    setting: str | None
    policy: str


def prefix_of(spec: object) -> Prefix | None:
    found = isinstance(spec, str) and (_SEARCH.fullmatch(spec.strip()) or _REWEIGHTED.fullmatch(spec.strip()))
    return Prefix(found[1].lower(), found[2], found[3] or "expert") if found else None


def innermost(spec: str) -> str:
    """A spec without its prefixes."""
    while prefix := prefix_of(spec):
        spec = prefix.policy
    return spec


def with_expert(spec: str, expert: str) -> str:
    """A spec with this name wherever it says `expert`, or leaves that unsaid."""
    if prefix := prefix_of(spec):
        policy, setting = with_expert(prefix.policy, expert), f"@{prefix.setting}" if prefix.setting else ""
        return spec if policy == prefix.policy else f"{prefix.kind}{setting}+{policy}"
    if members := members_of(spec):
        return MIXTURE + ",".join(f"{with_expert(member, expert)}={chance}" for member, chance in members)
    return expert if tidy_name(spec) == "expert" else spec


def members_of(spec: object) -> list[tuple[Any, float]]:
    """A mixture's specs, with their chances. Any other spec has none."""
    if isinstance(spec, Mapping):
        pairs = list(spec.items())
    elif isinstance(spec, str) and spec.lower().startswith(MIXTURE):
        parts = [part.strip().rpartition("=") for part in spec[len(MIXTURE) :].removesuffix(",").split(",")]
        if len({equals for _, equals, _ in parts}) > 1:
            raise HeartsError(f"give every member of {spec} a weight, or none")
        pairs = [(member, weight) if equals else (weight, 1) for member, equals, weight in parts]
    else:
        return []
    weights = [_weight(member, weight) for member, weight in pairs]
    if not 0 < sum(weights) < math.inf:
        raise HeartsError("a mixture needs a member whose weight is above 0")
    return [(member, weight / sum(weights)) for (member, _), weight in zip(pairs, weights, strict=True)]


def _weight(member: AgentSpec, weight: Any) -> float:
    try:
        if 0 <= float(weight) < math.inf:
            return float(weight)
    except (TypeError, ValueError):
        pass
    raise HeartsError(
        f"in a mixture, the weight of {spec_name(member)} must be a number from 0 up, not {reprlib.repr(weight)}"
    )


def classes_named(spec: object) -> list[str]:
    """The classes that loading this spec would import."""
    spec = innermost(spec) if isinstance(spec, str) else spec
    if members := members_of(spec):
        return [named for member, _ in members for named in classes_named(member)]
    return [spec] if isinstance(spec, str) and names_a_class(spec) else []


def spec_name(spec: AgentSpec) -> str:
    """What to call an agent in tables and errors."""
    if isinstance(spec, Mapping):
        return MIXTURE + ",".join(f"{spec_name(member)}={weight}" for member, weight in spec.items())
    return os.fspath(spec) if isinstance(spec, str | os.PathLike) else getattr(spec, "name", type(spec).__name__)
