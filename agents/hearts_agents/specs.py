"""From an agent spec to an agent."""

import inspect
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

from hearts_agents.agent import Agent, TableAgent
from hearts_agents.expert import EXPERTS, Expert, shipped_model
from hearts_agents.importing import import_class, names_a_class, user_path
from hearts_agents.scripted import STYLES, ScriptedAgent
from hearts_env import HeartsError, Rules
from hearts_env.errors import suggestion, tidy_name

AgentSpec: TypeAlias = str | os.PathLike[str] | Agent
BUILT_IN = (*STYLES, *EXPERTS, "search")
_SEARCH = re.compile(r"search(?:@(?P<budget>[0-9]{1,12}))?(?:\+(?P<policy>.+))?", re.IGNORECASE)


def load(spec: AgentSpec, seed: int | None = None, *, network: str | type | None = None) -> Agent:
    """Make the agent that a spec names: a built-in, a checkpoint, a run folder, `module:Class` or `file.py:Class`.

    `search@BUDGET+POLICY` searches on top of any other spec; both parts are optional.
    `network` names the class of a checkpoint's own network, which is never imported on the checkpoint's word.
    An object that already is an agent is returned as it is.
    """
    if not isinstance(spec, str | os.PathLike):
        if isinstance(spec, type) or not callable(getattr(spec, "act", None)):
            raise HeartsError(f"{spec!r} is not an agent: expected a name, a path, or an object with act(view)")
        return spec
    text = os.fspath(spec)
    if isinstance(spec, str) and tidy_name(text) in STYLES:
        return ScriptedAgent(tidy_name(text), seed)
    if isinstance(spec, str) and tidy_name(text) in EXPERTS:
        return Expert(seed)
    if isinstance(spec, str) and (search := _SEARCH.fullmatch(text.strip())):
        from hearts_agents.search.agent import DEFAULT_BUDGET, Search

        return Search(search["policy"] or "expert", int(search["budget"] or DEFAULT_BUDGET), seed, network=network)
    if names_a_class(text):
        return _make_users_agent(text, seed)
    if text and user_path(text).exists():
        from hearts_agents.neural.agent import NeuralAgent

        return NeuralAgent.from_path(user_path(text), seed=seed, network=network)
    raise HeartsError(f"{text!r} is no built-in agent, checkpoint, run folder or class; {suggestion(text, BUILT_IN)}")


def load_for_tables(spec: AgentSpec, rules: Rules, *, network: str | type | None = None) -> AgentSpec:
    """Check that a spec loads and plays these rules. Give the agent if all tables can share it, or else the spec."""
    agent = load(spec, 0, network=network)
    if not isinstance(agent, TableAgent):
        return spec
    agent.check_rules(rules)
    return agent


def imports_code(spec: str) -> bool:
    """Whether `load` would import something for this spec."""
    if search := _SEARCH.fullmatch(spec.strip()):
        return imports_code(search["policy"] or "expert")
    return names_a_class(spec)


def weights_of(spec: str, rules: Callable[[], Rules]) -> Path | None:
    """The checkpoint or run folder behind a spec, if it has one. Only a shipped model depends on the rules."""
    if tidy_name(spec) in EXPERTS:
        return shipped_model(rules())
    path = user_path(spec)
    return path if tidy_name(spec) not in BUILT_IN and path.exists() else None


def spec_name(spec: AgentSpec) -> str:
    """What to call an agent in tables and errors."""
    return os.fspath(spec) if isinstance(spec, str | os.PathLike) else getattr(spec, "name", type(spec).__name__)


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
