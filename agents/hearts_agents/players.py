"""From a spec to an agent, for every spec that does not search. Search builds on these."""

import inspect
import os
import re
from typing import NamedTuple, TypeAlias

from hearts_agents.agent import Agent, agent_name
from hearts_agents.expert import EXPERTS, Expert
from hearts_agents.importing import Classes, import_class, names_a_class, user_path
from hearts_agents.sampled import Greedy, Reweighted, Sampled
from hearts_agents.scripted import STYLES, ScriptedAgent
from hearts_env import HeartsError
from hearts_env.errors import suggestion, tidy_name

AgentSpec: TypeAlias = str | os.PathLike[str] | Agent
_SCRIPTED = {tidy_name(name): name for name in STYLES}
BUILT_IN = (*_SCRIPTED, *EXPERTS, "search")
_SEARCH = re.compile(r"(search)(?:@([0-9]{1,12}))?(?:\+(.+))?", re.IGNORECASE)
_REWEIGHTED = re.compile(r"(sampled|greedy(?=\+))(?:@([^+]{1,24}))?\+(.+)", re.IGNORECASE)


class Prefix(NamedTuple):
    """`KIND@SETTING+POLICY`."""

    kind: str
    setting: str | None
    policy: str


def prefix_of(spec: object) -> Prefix | None:
    found = isinstance(spec, str) and (_SEARCH.fullmatch(spec.strip()) or _REWEIGHTED.fullmatch(spec.strip()))
    return Prefix(found[1].lower(), found[2], found[3] or "expert") if found else None


def load_player(spec: AgentSpec, seed: int | None = None, network: Classes = None) -> Agent:
    if not isinstance(spec, str | os.PathLike):
        if isinstance(spec, type) or not callable(getattr(spec, "act", None)):
            raise HeartsError(f"{spec!r} is not an agent: expected a name, a path, or an object with act(view)")
        return spec
    text = os.fspath(spec)
    if isinstance(spec, str) and tidy_name(text) in _SCRIPTED:
        return ScriptedAgent(_SCRIPTED[tidy_name(text)], seed)
    if isinstance(spec, str) and tidy_name(text) in EXPERTS:
        return Expert(seed, tidy_name(text))
    if (prefix := prefix_of(spec)) and prefix.kind != "search":
        return reweighted(load_player(prefix.policy, seed, network), prefix, seed)
    if names_a_class(text):
        return _make_users_agent(text, seed)
    if text and user_path(text).exists():
        from hearts_agents.neural.agent import NeuralAgent  # Late, so that scripted players need no torch.

        return NeuralAgent.from_path(user_path(text), seed=seed, network=network)
    if tidy_name(text).partition("@")[0].rstrip("+") == "sampled":
        raise HeartsError("sampled needs a policy to draw from, as in sampled+expert or sampled@0.5+runs/mine")
    if tidy_name(text).partition("@")[0].rstrip("+") == "greedy":
        raise HeartsError("greedy takes a policy and nothing else, as in greedy+runs/mine")
    if tidy_name(text).startswith("search@"):
        raise HeartsError(f"search's budget must be a whole number in plain digits, as in search@2000, not {text!r}")
    names = [name.replace("_", "-") for name in BUILT_IN]
    raise HeartsError(f"{text!r} is no built-in agent, checkpoint, run folder or class; {suggestion(text, names)}")


def reweighted(policy: Agent, prefix: Prefix, seed: int | None) -> Reweighted:
    if prefix.kind == "greedy":
        return Greedy(policy, prefix.policy, seed)
    try:
        temperature = float(prefix.setting or 1)
    except ValueError:
        raise HeartsError(
            f"the temperature must be a number, as in sampled@0.5+expert, not {prefix.setting!r}"
        ) from None
    return Sampled(policy, prefix.policy, temperature, seed)


def spec_name(spec: AgentSpec) -> str:
    """What to call an agent in tables and errors."""
    return os.fspath(spec) if isinstance(spec, str | os.PathLike) else agent_name(spec)


def _make_users_agent(spec: str, seed: int | None) -> Agent:
    made = import_class(spec)
    if not callable(getattr(made, "act", None)):
        raise HeartsError(f"{spec} has no method act(view)")
    try:
        return made(seed=seed) if "seed" in inspect.signature(made).parameters else made()
    except HeartsError:
        raise
    except Exception as error:
        raise HeartsError(f"cannot make {spec}: {type(error).__name__}: {error}") from error
