"""Making a checkpoint of a network that was trained elsewhere."""

import os
from pathlib import Path
from typing import Any, get_args

from torch import nn

from hearts_agents.importing import code_spec, user_path
from hearts_agents.neural import checks
from hearts_agents.neural.any_rules import AnyRulesNetwork
from hearts_agents.neural.architecture import Architecture, checked_architecture
from hearts_agents.neural.card_network import CardNetwork
from hearts_agents.neural.checkpoint import Header, points_per_value, read_header, write_checkpoint
from hearts_agents.neural.network import Learns, Network, uncompiled
from hearts_agents.neural.own_network import OwnNetwork
from hearts_env import HeartsError, observation_layout
from hearts_env.errors import one_of, whole_number
from hearts_env.layout import Observation
from hearts_env.rules import RulesSpec, as_rules
from hearts_env.view import Episode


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
    learns: Learns = "policy",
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
        learns: what its logits stand for. It plays the best choice of a `"policy"` or of `"action_values"`, and draws
            its moves from a `"mixed_policy"`.
    """
    if not isinstance(network, nn.Module):
        raise HeartsError(f"save_checkpoint takes a torch.nn.Module and then a path, not a {type(network).__name__}")
    if isinstance(network := uncompiled(network), OwnNetwork | CardNetwork):
        rules, observation = rules or network.layout.rules, observation or network.layout.observation
    if isinstance(network, OwnNetwork):  # As an algorithm holds it.
        network, episode = network.module, episode or ("game" if network.reads_totals else "hand")
    if isinstance(network, CardNetwork):
        episode = episode or ("game" if _has_learned_totals(network) else "hand")
    rules, episode = as_rules(rules or "standard"), one_of("episode", episode or "hand", get_args(Episode))
    live: Network
    if isinstance(network, AnyRulesNetwork) or type(network) is CardNetwork:
        architecture, live = _shape_of(network, observation, network_options), network
    else:
        own = {"observation": observation or "summary", "network_options": network_options or {}}
        architecture = checked_architecture(network=code_spec(type(network)), **own)
        checks.refuse_unused_lazy_layers(network, f"the network {type(network).__name__}")
        live = OwnNetwork(network, observation_layout(rules, architecture.observation), episode == "game")
    if value_scale is not None and not (isinstance(value_scale, int | float) and 0 <= value_scale < 1e9):
        raise HeartsError(f"value_scale must be a number from 0 up, not {value_scale!r}")
    header = Header(
        rules=rules,
        episode=episode,
        architecture=architecture,
        any_rules=type(network) is AnyRulesNetwork,
        hands=whole_number("hands", hands, 0, 10**15),
        value_scale=points_per_value(rules) if value_scale is None else value_scale or None,
        learns=one_of("learns", learns, get_args(Learns)),
    )
    path = user_path(path)
    try:
        _refuse_to_overwrite(path)
        write_checkpoint(path, header, live)
    except OSError as error:
        raise HeartsError(f"cannot write {path}: {error.strerror}") from None
    return path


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
    )


def _refuse_to_overwrite(path: Path) -> None:
    try:
        if path.is_dir() or (path.exists() and path.stat().st_size):
            read_header(path)
    except HeartsError:
        raise HeartsError(f"{path} is there already and is no checkpoint, so it is kept; choose another path") from None
