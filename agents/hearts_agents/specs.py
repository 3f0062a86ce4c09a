"""From an agent spec to an agent."""

import copy
import os
from collections.abc import Callable
from pathlib import Path

from hearts_agents.agent import Agent, TableAgent
from hearts_agents.expert import EXPERTS, shipped_model
from hearts_agents.importing import Classes, names_a_class, user_path
from hearts_agents.players import BUILT_IN, AgentSpec, load_player, prefix_of, reweighted
from hearts_agents.search.agent import DEFAULT_BUDGET, Search
from hearts_env import Rules
from hearts_env.errors import tidy_name
from hearts_env.view import Episode


def load(spec: AgentSpec, seed: int | None = None, *, network: Classes = None) -> Agent:
    """Make the agent that a spec names: a built-in, a checkpoint, a run folder, `module:Class` or `file.py:Class`.

    `search@BUDGET+POLICY` searches on top of any other spec, `sampled@TEMPERATURE+POLICY` draws from one, and
    `greedy+POLICY` takes its likeliest move.

    `network` names the class of a checkpoint's own network, which is never imported on the checkpoint's word. Of
    several, a checkpoint takes the one whose name it recorded. An object that already is an agent is returned as it is.
    """
    if not isinstance(spec, str):
        return load_player(spec, seed, network)
    return under_prefixes(spec, load_player(innermost(spec), seed, network), seed)


def under_prefixes(spec: str, player: Agent, seed: int | None) -> Agent:
    """The spec's prefixes, on top of this player."""
    if not (prefix := prefix_of(spec)):
        return player
    policy = under_prefixes(prefix.policy, player, seed)
    if prefix.kind != "search":
        return reweighted(policy, prefix, seed)
    return Search(policy, int(prefix.setting or DEFAULT_BUDGET), seed, policy_name=prefix.policy)


def another(spec: AgentSpec, seed: int) -> Agent:
    """An instance with a memory of its own."""
    return load(spec, seed) if isinstance(spec, str | os.PathLike) else copy.deepcopy(spec)


def load_for_tables(spec: AgentSpec, rules: Rules, *, network: Classes = None) -> AgentSpec:
    """Check that a spec loads and plays these rules. Give the agent if all tables can share it, or else the spec."""
    agent = load(spec, 0, network=network)
    if not isinstance(agent, TableAgent):
        return spec
    agent.check_rules(rules)
    return agent if agent.thread_safe else spec


def innermost(spec: str) -> str:
    """A spec without its prefixes."""
    while prefix := prefix_of(spec):
        spec = prefix.policy
    return spec


def imports_code(spec: str) -> bool:
    """Whether `load` would import something for this spec."""
    return names_a_class(innermost(spec))


def weights_of(spec: str, rules: Callable[[], Rules | None], episode: Episode) -> Path | None:
    """The checkpoint or run folder whose policy a spec plays, if any. Only a shipped model depends on the game."""
    if prefix := prefix_of(spec):
        return weights_of(prefix.policy, rules, episode) if prefix.kind != "search" else None
    if tidy_name(spec) in EXPERTS:
        return shipped_model(rules(), episode, EXPERTS[tidy_name(spec)])
    path = user_path(spec)
    return path if tidy_name(spec) not in BUILT_IN and path.exists() else None
