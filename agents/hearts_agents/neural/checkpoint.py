"""A checkpoint: a network's weights, with all that is needed to rebuild it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import torch
from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator, ValidationError

from hearts_agents.importing import import_class
from hearts_agents.neural.architecture import Architecture
from hearts_agents.neural.card_network import CardNetwork
from hearts_agents.neural.own_network import OwnNetwork
from hearts_agents.neural.policy import Policy
from hearts_agents.neural.storage import check_format, read_json_header, read_tensors, write_tensors
from hearts_env import HeartsError, Rules
from hearts_env.layout import OBSERVATION_VERSION
from hearts_env.view import Episode

FORMAT_VERSION = 1  # Covers the header, the built-in network and every feature that it derives.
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
    observation_version: int = OBSERVATION_VERSION
    hands: int = 0
    seconds: float = 0
    seed: int = 0


def build_policy(header: Header, network: str | type | None = None) -> Policy:
    """A network of the header's shape. `network` must come from the user, never from a file."""
    shape, reads_totals = header.architecture, header.episode == "game"
    if shape.network is None:
        return CardNetwork(header.rules, reads_totals, shape)
    if network is None:
        raise HeartsError(
            f"it was trained with the network {shape.network!r}, and code is never imported on a file's word; "
            "if you trust that class, name it with --network or load(..., network=)"
        )
    made = import_class(network) if isinstance(network, str) else network
    return OwnNetwork(header.rules, reads_totals, made, shape.observation, shape.network_options)


def save_checkpoint(path: Path, header: Header, policy: Policy) -> None:
    stamp = {"kind": "checkpoint", "format_version": FORMAT_VERSION}
    write_tensors(path, stamp | header.model_dump(mode="json"), policy.state_dict())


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
    return header


def load_checkpoint(path: Path, network: str | type | None = None) -> tuple[Header, Policy]:
    """Load a checkpoint file, or a run folder's newest, onto the CPU."""
    path = checkpoint_file(path)
    header = read_header(path)
    try:
        with torch.random.fork_rng(devices=[]):  # Loading an opponent must not disturb the user's seed.
            policy = build_policy(header, network)
        set_weights(policy, read_tensors(path))
    except HeartsError as error:
        raise HeartsError(f"cannot load {path}: {error}") from error.__cause__
    return header, policy.eval()


def set_weights(policy: Policy, weights: Mapping[str, torch.Tensor]) -> None:
    wanted, learned = policy.state_dict(), dict(policy.named_parameters())  # A mask may rightly be infinite.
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
