"""From a spec to a player."""

import copy
import functools
import inspect
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from hearts_agents.neural.expert import EXPERTS, Expert, shipped_model
from hearts_agents.players.adapter import AgentPlayer
from hearts_agents.players.mixture import Mixture
from hearts_agents.players.player import Agent, Player
from hearts_agents.players.sampling import Greedy, Sampled
from hearts_agents.players.specs import AgentSpec, Prefix, members_of, prefix_of, spec_name
from hearts_agents.runtime.importing import Classes, import_class, names_a_class, user_path
from hearts_agents.scripted import STYLES, ScriptedAgent
from hearts_agents.search.agent import DEFAULT_BUDGET, Search
from hearts_env import HeartsError, Rules
from hearts_env.errors import one_of, suggestion, tidy_name
from hearts_env.rules import RulesSpec, as_rules
from hearts_env.view import Episode

if TYPE_CHECKING:
    from torch import nn

_SCRIPTED = {tidy_name(name): name for name in STYLES}
BUILT_IN = (*_SCRIPTED, *EXPERTS, "search")
_MISSPELT = {
    "sampled": "sampled needs a policy to draw from, as in sampled+expert or sampled@0.5+runs/mine",
    "greedy": "greedy takes a policy and nothing else, as in greedy+runs/mine",
    "mixture": "mixture needs specs with weights, as in mixture+heuristic=0.7,ducker=0.3",
    "search": "search's budget must be a whole number in plain digits, as in search@2000",
}


def load(spec: AgentSpec, seed: int | None = None, *, network: Classes = None) -> Agent:
    """Make the agent that a spec names. An object that already is an agent is returned as it is.

    Args:
        spec: a built-in name, a checkpoint, a run folder, `module:Class`, `file.py:Class`, an `nn.Module`, or a dict of
            specs and weights. `search@BUDGET+`, `sampled@TEMPERATURE+` and `greedy+` may go before a spec's text. A
            built-in name wins over a file of that name.
        seed: decides its random moves.
        network: the class of a checkpoint's own network, which is never imported on the checkpoint's word. Of several,
            a checkpoint takes the one whose name it recorded.
    """
    player = load_player(spec, seed, network)
    return player.agent if isinstance(player, AgentPlayer) else player


def load_player(
    spec: AgentSpec, seed: int | None = None, network: Classes = None, innermost: Player | None = None
) -> Player:
    """`innermost` stands in for what is left of the spec without its prefixes."""
    if prefix := prefix_of(spec):
        return _made_of(load_player(prefix.policy, seed, network, innermost), prefix, seed)
    if members := members_of(spec):
        players = [load_player(member, seed, network) for member, _ in members]
        return Mixture(players, [chance for _, chance in members], spec_name(spec), seed)
    agent = innermost or _load_agent(spec, seed, network)
    if isinstance(agent, Player):
        return agent
    return AgentPlayer(agent, spec_name(spec), functools.partial(another, spec))


def another(spec: Any, seed: int) -> Agent:
    """An instance with a memory of its own."""
    return load(spec, seed) if isinstance(spec, str | os.PathLike) else copy.deepcopy(spec)


def _made_of(policy: Player, prefix: Prefix, seed: int | None) -> Player:
    if prefix.kind == "search":
        return Search(policy, prefix.policy, int(prefix.setting or DEFAULT_BUDGET), seed)
    if prefix.kind == "greedy":
        return Greedy(policy, prefix.policy, seed)
    assert prefix.kind == "sampled"
    try:
        temperature = float(prefix.setting or 1)
    except ValueError:
        raise HeartsError(
            f"the temperature must be a number, as in sampled@0.5+expert, not {prefix.setting!r}"
        ) from None
    return Sampled(policy, prefix.policy, temperature, seed)


def _load_agent(spec: Any, seed: int | None, network: Classes) -> Agent:
    """Networks are imported late, so that scripted players need no torch."""
    if not isinstance(spec, str | os.PathLike):
        if not isinstance(spec, type) and callable(getattr(spec, "act", None)):
            return spec
        if not isinstance(spec, type) and hasattr(spec, "named_modules"):
            from hearts_agents.neural.modules import live_player

            return live_player(spec, seed)
        raise HeartsError(f"{spec!r} is not an agent: expected a name, a path, a module or an object with act(view)")
    text = os.fspath(spec)
    if isinstance(spec, str) and tidy_name(text) in _SCRIPTED:
        return ScriptedAgent(_SCRIPTED[tidy_name(text)], seed)
    if isinstance(spec, str) and tidy_name(text) in EXPERTS:
        return Expert(seed, tidy_name(text))
    if names_a_class(text):
        return _make_users_agent(text, seed)
    if text and user_path(text).exists():
        from hearts_agents.neural.agent import NeuralAgent

        return NeuralAgent.from_path(user_path(text), seed=seed, network=network)
    if advice := _MISSPELT.get(
        "mixture" if re.search(r"=[0-9.]+$", text) else tidy_name(text).partition("@")[0].rstrip("+")
    ):
        raise HeartsError(f"{advice}, not {text!r}")
    names = [name.replace("_", "-") for name in BUILT_IN]
    raise HeartsError(f"{text!r} is no built-in agent, checkpoint, run folder or class; {suggestion(text, names)}")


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


def load_for_tables(spec: AgentSpec, rules: Rules, *, network: Classes = None) -> AgentSpec:
    """Check that a spec loads and plays these rules. Give the player if all tables can share it, or else the spec."""
    player = load_player(spec, 0, network)
    player.check_rules(rules)
    return player if player.thread_safe else spec


def weights_of(spec: str | os.PathLike[str], rules: Callable[[], Rules | None], episode: Episode) -> Path | None:
    """The checkpoint or run folder whose policy a spec plays, if any. Only a shipped model depends on the game."""
    if prefix := prefix_of(spec):
        return weights_of(prefix.policy, rules, episode) if prefix.kind != "search" else None
    if isinstance(spec, str) and tidy_name(spec) in BUILT_IN:
        return shipped_model(rules(), episode, EXPERTS[tidy_name(spec)]) if tidy_name(spec) in EXPERTS else None
    return path if (path := user_path(spec)).exists() else None


def load_network(
    spec: str | os.PathLike[str], *, rules: RulesSpec | None = None, episode: Episode = "hand", network: Classes = None
) -> "nn.Module":
    """The module of a checkpoint, a run folder or an expert, on the CPU and in `eval` mode. Each call makes a new one.

    It is a `CardNetwork`, or an instance of your own class, which `network` names. As a spec, and in `save_checkpoint`,
    it keeps its checkpoint's rules, observation and way of playing.

    Args:
        rules: which of an expert's networks to give; by default `standard`'s. A network for any rules is given as a
            plain `CardNetwork` for these.
        episode: `"game"` for the expert's network that reads the totals. The expert also rules out cards that lose a
            game for certain, and its network alone does not.
    """
    from hearts_agents.neural.modules import module_of

    chosen = None if rules is None else as_rules(rules)
    episode = one_of("episode", episode, get_args(Episode))
    if not isinstance(spec, str | os.PathLike) or not (path := weights_of(spec, lambda: chosen or Rules(), episode)):
        raise HeartsError(f"{spec!r} is no checkpoint, run folder or expert, so it has no network")
    return module_of(path, chosen, network)
