"""Making a run's algorithm. What it needs and reads is found by rehearsing a batch on another, which is thrown away."""

import copy
import difflib
import inspect
import warnings
from collections.abc import Collection, Iterator
from types import CodeType
from typing import Any

import numpy as np
import torch
from torch import nn

from hearts_agents.neural import checks
from hearts_agents.neural.network import Network, uncompiled
from hearts_agents.runtime.blame import blamed, check_options
from hearts_agents.training.algorithm import Algorithm
from hearts_agents.training.attributes import is_users
from hearts_agents.training.guarded import Guarded
from hearts_agents.training.rollout.collector import RolloutCollector
from hearts_agents.training.rollout.games import Games
from hearts_agents.training.rollout.league import League
from hearts_agents.training.rollout.positions import Context
from hearts_agents.training.settings.config import Config
from hearts_env import HeartsError

REHEARSED_HANDS = 8


def default_options(made: type) -> dict[str, Any]:
    """Those of an algorithm's class that a config can hold."""
    if not (isinstance(made, type) and issubclass(made, Algorithm)):
        raise HeartsError(f"the algorithm {made.__name__} must be a subclass of hearts_agents.Algorithm, or of PPO")
    options = list(inspect.signature(made).parameters.values())[2:]
    return {each.name: each.default for each in options if type(each.default) in (bool, int, float, str)}


def build_algorithm(made: type, network: Network, config: Config) -> Algorithm:
    _warn_of_misspelt_hooks(made)
    algorithm = _construct(made, network, config)
    if lazy := checks.lazy_names(algorithm):
        rehearsed = _rehearsed(made, network, config)
        checks.refuse_unused_lazy_layers(rehearsed, f"the algorithm {made.__name__}")
        first = rehearsed.state_dict()
        algorithm.load_state_dict({name: first[name] for name in lazy}, strict=False)
    return algorithm


def unread_settings(made: type, network: Network, config: Config, settings: Collection[str]) -> set[str]:
    """Those that the algorithm's code never names, and that nothing reads during a batch."""
    named, waiting = set[str](), [name for name in vars(Algorithm) if callable(getattr(Algorithm, name))]
    while waiting:  # From the hooks to the methods that they name, and to an overridden one only if its heir does.
        method = waiting.pop()
        for member in (vars(kind)[method] for kind in made.__mro__ if method in vars(kind)):
            names = set(_names_in(member))
            waiting += names - named
            named |= names
            if method not in names:
                break
    unread = set(settings) - named - ({"gae_lambda"} if "advantages" in named else set())

    class Watched(Config):
        def __getattribute__(self, name: str) -> Any:
            unread.difference_update(settings if name in ("model_dump", "__iter__") else [name])
            return super().__getattribute__(name)

    if unread and is_users(made):
        _rehearsed(made, network, Watched.model_construct(**dict(config)))
    return unread


def _names_in(member: Any) -> Iterator[str]:
    code = getattr(inspect.unwrap(getattr(member, "fget", member)), "__code__", member)
    if isinstance(code, CodeType):
        yield from code.co_names
        yield from (name for constant in code.co_consts for name in _names_in(constant))


def _construct(made: type, network: Network, config: Config) -> Algorithm:
    name = f"the algorithm {made.__name__}"
    check_options(name, list(inspect.signature(made).parameters.values())[2:], config.algorithm_options)
    with blamed(name):
        algorithm = made(network.train(), config, **config.algorithm_options)
    if not isinstance(held := getattr(algorithm, "network", None), nn.Module) or uncompiled(held) is not network:
        raise HeartsError(f"{name} must call super().__init__(network, config), and keep that network")
    buffers = dict(algorithm.named_buffers())
    for path, moved in algorithm.to(network.device).named_buffers():
        if moved is not buffers[path]:  # Torch moves a buffer by replacing it, and an optimiser may hold the first.
            torch.utils.swap_tensors(buffers[path], moved.detach().requires_grad_(moved.requires_grad))
            owner, _, attribute = path.rpartition(".")
            setattr(algorithm.get_submodule(owner), attribute, buffers[path])
    return algorithm


def _rehearsed(made: type, network: Network, config: Config) -> Algorithm:
    """Another algorithm, after each of its hooks has been called on a few hands of self-play. No step is taken."""
    network = copy.deepcopy(network)
    guarded = Guarded(algorithm := _construct(made, network, config))
    alone: dict[str, Any] = {"opponents": {}, "exploit": None, "lineups": {}, "current_share": 1}
    league = League(config.model_copy(update=alone), None)
    collector = RolloutCollector(Context.of(config, network), league, "margin", guarded.act, guarded.start_hands)
    games = Games.new(REHEARSED_HANDS, league.rules.players)
    rollout = collector.collect(games, np.random.default_rng(0), algorithm.values_in_play).rollout
    guarded.call("before_updates", rollout)
    guarded.train()
    if len(batch := guarded.sample(rollout, 0, 1)):
        metrics = guarded.loss(batch)[1]
        algorithm.eval()
        guarded.after_updates(metrics)
    return algorithm


def _warn_of_misspelt_hooks(made: type) -> None:
    hooks = [name for name in (*vars(Algorithm), "regulariser") if name[0] != "_" and hasattr(made, name)]
    for name in set(dir(made)) - {*dir(Algorithm), *hooks}:
        if name[0] != "_" and (meant := difflib.get_close_matches(name, hooks, n=1, cutoff=0.9)):
            warnings.warn(f"the trainer never calls {made.__name__}.{name}; did you mean {meant[0]}?", stacklevel=1)
