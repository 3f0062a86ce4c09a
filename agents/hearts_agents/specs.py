"""From an agent spec to an agent."""

import inspect
import os
from pathlib import Path
from typing import TypeAlias

from hearts_agents.agent import Agent
from hearts_agents.importing import import_class, names_a_class
from hearts_agents.scripted import STYLES, ScriptedAgent
from hearts_env import HeartsError
from hearts_env.errors import suggestion, tidy_name

AgentSpec: TypeAlias = str | os.PathLike[str] | Agent
BUILT_IN = (*STYLES,)


def load(spec: AgentSpec, seed: int | None = None, *, network: str | type | None = None) -> Agent:
    """Make the agent that a spec names: a built-in, a checkpoint, a run folder, `module:Class` or `file.py:Class`.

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
    if names_a_class(text):
        return _make_users_agent(text, seed)
    if text and Path(text).expanduser().exists():
        from hearts_agents.neural.agent import NeuralAgent

        return NeuralAgent.from_path(Path(text).expanduser(), seed=seed, network=network)
    raise HeartsError(f"{text!r} is no built-in agent, checkpoint, run folder or class; {suggestion(text, BUILT_IN)}")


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
