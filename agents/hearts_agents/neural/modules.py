"""A network that the user holds: loading one, playing it as it now is, and saving it."""

import os
from pathlib import Path
from typing import Any, get_args

from torch import nn
from torch.optim.swa_utils import AveragedModel

from hearts_agents.neural import checks
from hearts_agents.neural.agent import NeuralAgent, check_fit
from hearts_agents.neural.architecture import Architecture, checked_architecture
from hearts_agents.neural.card_network import CardNetwork
from hearts_agents.neural.checkpoint import (
    Header,
    class_of,
    load_checkpoint,
    points_per_value,
    read_header,
    write_checkpoint,
)
from hearts_agents.neural.network import Learns, Network, in_eval_mode, uncompiled
from hearts_agents.neural.own_network import OwnNetwork
from hearts_agents.runtime.importing import Classes, code_spec, user_path
from hearts_env import HeartsError, Rules, observation_layout
from hearts_env.errors import one_of, whole_number
from hearts_env.layout import Layout, Observation
from hearts_env.rules import RulesSpec, as_rules
from hearts_env.view import Episode

_WRAPPERS = (nn.DataParallel, nn.parallel.DistributedDataParallel, AveragedModel)


def save_checkpoint(
    network: nn.Module,
    path: str | os.PathLike[str],
    rules: RulesSpec | None = None,
    *,
    observation: Observation | None = None,
    episode: Episode | None = None,
    network_options: dict[str, Any] | None = None,
    value_scale: float | None = None,
    hands: int = 0,
    learns: Learns | None = None,
) -> Path:
    """Save a `CardNetwork`, or a module of your own, as a file that is an agent spec and an `init`.

    Args:
        rules: what it was trained on. By default a `CardNetwork`'s own, and else `standard`.
        observation: what a module of your own reads; `"summary"` by default.
        episode: with `"hand"` it plays whole games as if the totals were level, and leaves the moon choice to
            `heuristic`. That is the default, but for a `CardNetwork` that has learned from the totals.
        network_options: the keywords that your module's class was made with.
        value_scale: points of margin for each unit of its value; by default half a moon, which is 13 on `standard`.
            Give 0 for a critic that has not learned the margin, and `BatchAgent.values` is refused.
        hands: how many it was trained on, for tournaments' charts.
        learns: what its logits stand for. It plays the best choice of a `"policy"`, the default, or of
            `"action_values"`, and draws its moves from a `"mixed_policy"`.
    """
    if not isinstance(network, nn.Module):
        raise HeartsError(f"save_checkpoint takes a torch.nn.Module and then a path, not a {type(network).__name__}")
    if value_scale is not None and not (isinstance(value_scale, int | float) and 0 <= value_scale < 1e9):
        raise HeartsError(f"value_scale must be a number from 0 up, not {value_scale!r}")
    header, live = _described(network, rules, observation, episode, network_options)
    given: dict[str, Any] = {"hands": whole_number("hands", hands, 0, 10**15)}
    given |= {} if value_scale is None else {"value_scale": value_scale or None}
    given |= {} if learns is None else {"learns": one_of("learns", learns, get_args(Learns))}
    path = user_path(path)
    try:
        _refuse_to_overwrite(path)
        write_checkpoint(path, header.model_copy(update=given), live)
    except OSError as error:
        raise HeartsError(f"cannot write {path}: {error.strerror}") from None
    return path


def module_of(path: Path, rules: Rules | None, classes: Classes) -> nn.Module:
    header, network = load_checkpoint(path, classes)
    if rules:
        check_fit(str(path), network, header.rules, rules)
        if network.plays_any_rules:
            network = network.for_rules(rules)
            header = header.model_copy(update={"value_scale": header.value_scale and points_per_value(rules)})
        header = header.model_copy(update={"rules": rules})
    module = network.module if isinstance(network, OwnNetwork) else network
    vars(module)["checkpoint_header"] = header
    if network.memory_size:
        module.register_forward_pre_hook(_refuse_no_memory)
    return module


def _refuse_no_memory(module: nn.Module, inputs: tuple[Any, ...]) -> None:
    """`module(*batch.inputs)` would pass for that, and torch's cells take it for zeros."""
    if len(inputs) > 2 and inputs[2] is None:
        raise HeartsError(
            f"{type(module).__name__} was given None for its memory; "
            "BatchAgent(network).probabilities(batch.fork()) goes over each seat's turns first"
        )


def live_player(module: nn.Module, seed: int | None) -> NeuralAgent:
    header, network = _described(module)
    if isinstance(network, OwnNetwork) and network is not uncompiled(module):
        with in_eval_mode(network):
            network.try_out()
        checks.examine(network)
    return NeuralAgent(network, header, class_of(network).__name__, seed, live=True)


def _described(
    module: nn.Module,
    rules: RulesSpec | None = None,
    observation: Observation | None = None,
    episode: Episode | None = None,
    options: dict[str, Any] | None = None,
) -> tuple[Header, Any]:
    """Its header, and the module as a `Network`. What is not given is as it was loaded, or as its `layout` says."""
    while isinstance(module := uncompiled(module), _WRAPPERS):
        module = module.module
    loaded: Header | None = getattr(module, "checkpoint_header", None)
    if loaded:
        rules, observation = rules or loaded.rules, observation or loaded.architecture.observation
        options = loaded.architecture.network_options if options is None else options
    if isinstance(layout := getattr(module, "layout", None), Layout):
        rules, observation = rules or layout.rules, observation or layout.observation
    wrapper = module if isinstance(module, OwnNetwork) else None  # As an algorithm holds it.
    if wrapper:
        module, episode = wrapper.module, episode or ("game" if wrapper.reads_totals else "hand")
    if isinstance(module, CardNetwork):
        episode = episode or ("game" if _has_learned_totals(module) else "hand")
    rules = as_rules(rules or "standard")
    episode = one_of("episode", episode or (loaded.episode if loaded else "hand"), get_args(Episode))
    network: Network
    if isinstance(module, CardNetwork) and (module.plays_any_rules or type(module) is CardNetwork):
        architecture, network = _shape_of(module, observation, options), module
    else:
        own = {"observation": observation or "summary", "network_options": options or {}}
        architecture = checked_architecture(network=code_spec(type(module)), **own)
        checks.refuse_unused_lazy_layers(module, f"the network {type(module).__name__}")
        network = wrapper or OwnNetwork(module, observation_layout(rules, architecture.observation), episode == "game")
    learned = {"value_scale": points_per_value(rules)}
    return Header(
        rules=rules,
        episode=episode,
        architecture=architecture,
        any_rules=network.plays_any_rules,
        **(loaded.model_dump(include={"value_scale", "learns", "algorithm"}) if loaded else learned),
    ), network


def _has_learned_totals(network: CardNetwork) -> bool:
    """Those weights start at zero, and level totals never move them."""
    return network.reads_totals and bool(network.reader.table.weight[:, network.layout.slices["totals"]].any())


def _shape_of(network: CardNetwork, observation: Observation | None, options: dict[str, Any] | None) -> Architecture:
    if observation != "features" or options:
        raise HeartsError(
            'a CardNetwork reads "features" and knows its sizes; leave out observation and network_options'
        )
    return checked_architecture(
        width=network.reader.table.out_features,
        depth=len(network.trunk) + 1,
        suit_width=network.reader.suit.out_features,
        card_width=network.scorer.card.out_features,
        network_version=network.version,
    )


def _refuse_to_overwrite(path: Path) -> None:
    try:
        if path.is_dir() or (path.exists() and path.stat().st_size):
            read_header(path)
    except HeartsError:
        raise HeartsError(f"{path} is there already and is no checkpoint, so it is kept; choose another path") from None
