"""The card game Hearts for reinforcement learning. This package never imports torch."""

import gymnasium
import pettingzoo

from hearts_env.aec import HeartsEnv as env
from hearts_env.batch import BatchEnv, Step
from hearts_env.cards import card_name, parse_card
from hearts_env.credit import seat_credit, seat_transitions
from hearts_env.errors import HeartsError, IllegalActionError
from hearts_env.game import Game
from hearts_env.layout import observation_layout
from hearts_env.parallel import HeartsParallelEnv as parallel_env
from hearts_env.rules import Rules
from hearts_env.tables import action_groups, encode
from hearts_env.text_wrapper import TextWrapper
from hearts_env.view import View

__version__ = "0.2.0"
__all__ = [
    "BatchEnv",
    "Game",
    "HeartsError",
    "IllegalActionError",
    "Rules",
    "Step",
    "TextWrapper",
    "View",
    "action_groups",
    "card_name",
    "encode",
    "env",
    "observation_layout",
    "parallel_env",
    "parse_card",
    "seat_credit",
    "seat_transitions",
]

pettingzoo.register("aec", "hearts_env/hearts-v0", entry_point="hearts_env:env")
pettingzoo.register("parallel", "hearts_env/hearts-v0", entry_point="hearts_env:parallel_env")
gymnasium.register(
    "hearts_env/Hearts-v0",
    entry_point="hearts_agents.adapters.single_seat:HeartsSeatEnv",
    vector_entry_point="hearts_agents.adapters.vector:HeartsVectorEnv",
)
