"""Agents that come from a checkpoint. A run holds on to them, since their folders may move, or train on."""

import contextlib
from pathlib import Path
from typing import Any, NamedTuple, cast

from torch import Tensor

from hearts_agents.neural.agent import NeuralAgent
from hearts_agents.neural.architecture import Architecture
from hearts_agents.neural.checkpoint import Header, checkpoint_file, read_header, rebuilt_network
from hearts_agents.players.player import Agent, Player
from hearts_agents.players.specs import AgentSpec, classes_named, innermost, prefix_of
from hearts_agents.runtime.importing import Classes, user_path
from hearts_agents.seating.loading import BUILT_IN, load_for_tables, load_player
from hearts_agents.training.settings.config import Config
from hearts_env import HeartsError
from hearts_env.errors import tidy_name


class SavedOpponent(NamedTuple):
    recipe: dict[str, Any]  # Its checkpoint's header.
    weights: dict[str, Tensor]

    def agent(self, spec: str, network: Classes) -> Agent:
        header = Header.model_validate(self.recipe)
        policy = rebuilt_network(header, self.weights, network, name := innermost(spec))
        return load_player(spec, 0, innermost=NeuralAgent(policy, header, name, 0))


def network_of(agent: object) -> NeuralAgent | None:
    """The player that holds a `network`: this one, or the `policy` that it is made of."""
    if not isinstance(agent, Player):
        return None
    return cast(NeuralAgent, agent) if hasattr(agent, "network") else network_of(getattr(agent, "policy", None))


def recurrent(agent: object) -> NeuralAgent | None:
    """The same, if that has a memory."""
    return player if (player := network_of(agent)) and player.has_memory else None


def recipe_of(agent: AgentSpec) -> dict[str, Any] | None:
    """For an agent that has just been loaded from a checkpoint."""
    player = network_of(agent)
    return _recipe(read_header(checkpoint_file(Path(player.name)))) if player else None


def held(spec: str, agent: AgentSpec) -> AgentSpec:
    """An agent to measure against, under the name that the run has for it."""
    if isinstance(agent, Player):
        agent.name = spec
    return agent


def load_baseline(spec: str, config: Config, network: Classes) -> AgentSpec:
    """The agent itself if its spec could give another later, and else the spec."""
    agent = load_for_tables(meant := config.numbered(spec), config.game_rules(), network=network)
    return held(spec, agent) if network_of(agent) or meant != spec else spec


def checkpoint_specs(config: Config) -> list[str]:
    """The opponents that name a checkpoint outright, whether or not it is still there."""

    return [
        spec for spec in config.seated if not (tidy_name(spec) in BUILT_IN or prefix_of(spec) or classes_named(spec))
    ]


def recover_recipe(spec: str, weights: dict[str, Tensor], config: Config, network: Classes) -> dict[str, Any]:
    """Release 0.1 kept an opponent's weights without its header. Take its checkpoint's, if that is there and fits."""
    with contextlib.suppress(HeartsError, OSError):
        recipe = _recipe(read_header(checkpoint_file(user_path(spec))))
        SavedOpponent(recipe, weights).agent(spec, network)
        return recipe
    # Or else the weights show the built-in network's shape. A user's network is taken to be built as the learner is.
    if "reader.table.weight" in weights:
        table = weights["reader.table.weight"]
        sizes = {
            "width": len(table),
            "depth": 1 + sum(name.startswith("trunk.") and name.endswith(".weight") for name in weights),
            "suit_width": len(weights["reader.suit.weight"]),
            "card_width": len(weights["scorer.card.weight"]),
        }
        shape = Architecture.model_validate(sizes)
        whole_games = bool(table[:, 0].any())  # The weights of the standings stay zero on single hands.
    elif config.network:
        shape, whole_games = config.architecture(), config.episode == "game"
    else:
        raise HeartsError(f"only the checkpoint of {spec} says how to build its network; put it back")
    return _recipe(Header(rules=config.game_rules(), episode="game" if whole_games else "hand", architecture=shape))


def _recipe(header: Header) -> dict[str, Any]:
    return header.model_dump(mode="json")
