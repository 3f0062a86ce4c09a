"""A checkpoint: a network's weights, with all that is needed to rebuild it."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import torch
from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator, PositiveFloat, ValidationError

from hearts_agents.neural import checks
from hearts_agents.neural.any_rules import AnyRulesNetwork
from hearts_agents.neural.architecture import Architecture
from hearts_agents.neural.card_network import CardNetwork
from hearts_agents.neural.network import Learns, Network
from hearts_agents.neural.own_network import OwnNetwork, build_own_network, class_for
from hearts_agents.neural.storage import check_format, read_json_header, read_tensors, write_tensors
from hearts_agents.runtime.importing import Classes
from hearts_env import HeartsError, Rules, __version__, observation_layout
from hearts_env.layout import OBSERVATION_VERSION
from hearts_env.view import Episode

FORMAT_VERSION = 1  # Covers the header and the built-in network's layers.
CHECKPOINTS = "checkpoints"


def _as_rules(value: Any) -> Rules:
    if not isinstance(value, Rules | dict):
        raise ValueError("must be a table of rules")
    return value if isinstance(value, Rules) else Rules.preset(**value)


class Header(BaseModel):
    model_config = ConfigDict(frozen=True)

    rules: Annotated[Rules, PlainValidator(_as_rules), PlainSerializer(Rules.to_dict)]
    episode: Episode
    architecture: Architecture
    any_rules: bool = False  # It was trained on random rules, and plays them all.
    observation_version: int = OBSERVATION_VERSION
    hands: int = 0
    seconds: float = 0
    seed: int = 0
    value_scale: PositiveFloat | None = None  # Points of margin for each unit of the critic's value, if it rates that.
    algorithm: str | None = None
    learns: Learns = "policy"
    logits: list[float] | None = None  # Of a user's network at fixed positions, to check it by when it is loaded.


def points_per_value(rules: Rules) -> float:
    """Half a moon: the unit in which margins have a spread of about one."""
    return max(rules.moon_points, 2) / 2


def build_network(header: Header, network: Classes = None, checkpoint: str = "the run") -> Network:
    """A network of the header's shape. `network` must come from the user, never from a file."""
    shape, reads_totals = header.architecture, header.episode == "game"
    if shape.network is None:
        sizes = shape.model_dump(include={"width", "depth", "suit_width", "card_width"})
        return (AnyRulesNetwork if header.any_rules else CardNetwork)(
            header.rules, version=shape.network_version, reads_totals=reads_totals, **sizes
        )
    made = class_for(shape.network, network, checkpoint)
    layout = observation_layout(header.rules, shape.observation)
    return build_own_network(made, shape.network_options, layout, reads_totals)


def rebuilt_network(header: Header, weights: Mapping[str, torch.Tensor], network: Classes, checkpoint: str) -> Network:
    """As a checkpoint gives it. Each time its first weights are others, and the user's seed is not disturbed."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.seed()
        policy = build_network(header, network, checkpoint)
    set_weights(policy, weights)
    return policy.eval()


def class_of(network: Network) -> type:
    return type(network.module if isinstance(network, OwnNetwork) else network)


def reloaded(header: Header, network: Network, checkpoint: str) -> Network:
    """What would not load as the same player is refused now, while its owner still has it."""
    try:
        rebuilt = rebuilt_network(header, network.state_dict(), class_of(network), checkpoint)
        checks.check_rebuilt(network, rebuilt)
    except HeartsError as error:
        raise HeartsError(f"{checkpoint} would not load again: {error}") from error.__cause__
    return rebuilt


def write_checkpoint(path: Path, header: Header, network: Network) -> None:
    rebuilt = reloaded(header, network, str(path))
    if header.architecture.network and not rebuilt.is_stochastic:
        header = header.model_copy(update={"logits": checks.fingerprint(rebuilt)})
    path.parent.mkdir(parents=True, exist_ok=True)
    stamp = {"kind": "checkpoint", "format_version": FORMAT_VERSION, "hearts_version": __version__}
    write_tensors(path, stamp | header.model_dump(mode="json"), rebuilt.state_dict())


def read_header(path: Path) -> Header:
    values = read_json_header(path)
    check_format(path, values, "checkpoint", FORMAT_VERSION)
    try:
        header = Header.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        raise HeartsError(f"{path} has a damaged header: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    if header.observation_version != OBSERVATION_VERSION:
        raise HeartsError(
            f"{path} reads observation version {header.observation_version}, and this release has {OBSERVATION_VERSION}"
        )
    if "value_scale" not in values and header.episode == "hand":  # The first release kept no note of the reward.
        return header.model_copy(update={"value_scale": points_per_value(header.rules)})
    return header


def load_checkpoint(path: Path, network: Classes = None) -> tuple[Header, Network]:
    """Load a checkpoint file, or a run folder's newest, onto the CPU."""
    while True:
        newest = checkpoint_file(path)
        try:
            return _load_file(newest, network)
        except Exception:  # Each library that opens the file has its own error for one that has gone.
            if newest == path or os.path.lexists(newest):  # Or else the run has trained on, and thinned it away.
                raise


def _load_file(path: Path, network: Classes) -> tuple[Header, Network]:
    header = read_header(path)
    try:
        policy = rebuilt_network(header, read_tensors(path), network, str(path))
        if header.logits and not checks.same_logits(header.logits, checks.fingerprint(policy), policy):
            raise HeartsError(f"{policy.label} gives other logits than when it was saved; has its code changed?")
        if header.architecture.network and not header.logits:
            checks.check_rebuilt(policy, rebuilt_network(header, policy.state_dict(), class_of(policy), str(path)))
    except HeartsError as error:
        raise HeartsError(f"cannot load {path}: {error}") from error.__cause__
    return header, policy


def set_weights(policy: Network, weights: Mapping[str, torch.Tensor]) -> None:
    wanted, learned = policy.state_dict(), dict(policy.named_parameters())  # A mask may rightly be infinite.
    own_names = {name.replace("_orig_mod.", ""): name for name in wanted}  # `torch.compile` adds that.
    weights = {own_names.get(name.replace("_orig_mod.", ""), name): each for name, each in weights.items()}
    for name in sorted(wanted.keys() | weights.keys()):
        if name not in weights or name not in wanted:
            lacker = "the file" if name in wanted else "the network"
            raise HeartsError(f"the weights do not fit the network: {lacker} has no {name!r}")
        if weights[name].shape != wanted[name].shape:
            shapes = f"{list(weights[name].shape)} in the file and {list(wanted[name].shape)} in the network"
            raise HeartsError(f"the weights do not fit the network: {name!r} is {shapes}")
        if weights[name].float().isnan().any() or (name in learned and not weights[name].isfinite().all()):
            raise HeartsError(f"the weights are damaged: {name!r} is not finite")
    policy.load_state_dict(weights)


def run_checkpoints(folder: Path) -> list[Path]:
    """A run folder's checkpoints, oldest first."""
    found = (path for path in Path(folder, CHECKPOINTS).glob("*.safetensors") if path.stem.isdecimal())
    return sorted(found, key=lambda path: int(path.stem))


def checkpoint_file(path: Path) -> Path:
    if not path.is_dir():
        return path
    if not (checkpoints := run_checkpoints(path)):
        raise HeartsError(f"{path} is no run folder, or has no checkpoint yet")
    return checkpoints[-1]
