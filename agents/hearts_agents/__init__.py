"""Players of Hearts, and the tools that train and judge them."""

import importlib
import sys
from typing import TYPE_CHECKING, Any

from hearts_agents import moved

if TYPE_CHECKING:
    from hearts_agents.algorithms.dmc import DMC
    from hearts_agents.algorithms.dqn import DQN
    from hearts_agents.algorithms.expert_iteration import ExpertIteration
    from hearts_agents.algorithms.mmd import MMD
    from hearts_agents.algorithms.nfsp import NFSP
    from hearts_agents.algorithms.ppo import PPO
    from hearts_agents.analysis import action_values, analyse
    from hearts_agents.evaluation import compare, evaluate, play
    from hearts_agents.exact import solve
    from hearts_agents.exploiting import exploitability
    from hearts_agents.exporting import export
    from hearts_agents.neural.card_network import CardNetwork
    from hearts_agents.neural.modules import save_checkpoint
    from hearts_agents.players.player import Agent, Forfeit
    from hearts_agents.players.text import TextAgent
    from hearts_agents.seating.batch_agent import BatchAgent
    from hearts_agents.seating.generating import generate
    from hearts_agents.seating.loading import load, load_network
    from hearts_agents.training import train
    from hearts_agents.training.algorithm import Algorithm
    from hearts_agents.training.rollout.batch import Batch, Rollout
    from hearts_agents.training.rollout.positions import Turns
    from hearts_agents.training.rollout.replay import ReplayBuffer
    from hearts_agents.training.rollout.rewards import PlayedHands
    from hearts_agents.training.run.curves import read_curves

__all__ = [
    "DMC",
    "DQN",
    "MMD",
    "NFSP",
    "PPO",
    "Agent",
    "Algorithm",
    "Batch",
    "BatchAgent",
    "CardNetwork",
    "ExpertIteration",
    "Forfeit",
    "PlayedHands",
    "ReplayBuffer",
    "Rollout",
    "TextAgent",
    "Turns",
    "action_values",
    "analyse",
    "compare",
    "evaluate",
    "exploitability",
    "export",
    "generate",
    "load",
    "load_network",
    "play",
    "read_curves",
    "save_checkpoint",
    "solve",
    "train",
]

# Imported on first use, so that `hearts --help` is instant and scripted players need no torch.
_HOMES = {
    "Agent": "players.player",
    "BatchAgent": "seating.batch_agent",
    "CardNetwork": "neural.card_network",
    "Forfeit": "players.player",
    "TextAgent": "players.text",
    "action_values": "analysis",
    "analyse": "analysis",
    "compare": "evaluation",
    "evaluate": "evaluation",
    "exploitability": "exploiting",
    "export": "exporting",
    "generate": "seating.generating",
    "load": "seating.loading",
    "load_network": "seating.loading",
    "play": "evaluation",
    "save_checkpoint": "neural.modules",
    "solve": "exact",
    "train": "training",
    "Algorithm": "training.algorithm",
    "Batch": "training.rollout.batch",
    "Rollout": "training.rollout.batch",
    "Turns": "training.rollout.positions",
    "PlayedHands": "training.rollout.rewards",
    "ReplayBuffer": "training.rollout.replay",
    "read_curves": "training.run.curves",
    "PPO": "algorithms.ppo",
    "MMD": "algorithms.mmd",
    "DMC": "algorithms.dmc",
    "DQN": "algorithms.dqn",
    "ExpertIteration": "algorithms.expert_iteration",
    "NFSP": "algorithms.nfsp",
}


sys.meta_path.append(moved.Finder())


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
