"""Loading the players that are to be judged, and the checkpoints that a run folder stands for."""

import copy
import dataclasses
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np

from hearts_agents.players.player import Player
from hearts_agents.players.specs import AgentSpec, spec_name
from hearts_agents.report.names import distinct
from hearts_agents.runtime.importing import Classes, user_path
from hearts_agents.seating.loading import BUILT_IN, load_player
from hearts_env import HeartsError, Rules
from hearts_env.errors import tidy_name, whole_number

MAX_AGENTS = 100


@dataclasses.dataclass(frozen=True)
class Training:
    """How far into its run a checkpoint was saved."""

    run: str
    checkpoint: str
    hands: int
    seconds: float
    seed: int | None = None


Field: TypeAlias = dict[Player, Training | None]  # Only a checkpoint has a record.


def load_named(spec: AgentSpec, network: Classes = None, name: str | None = None) -> Player:
    """A player under the name that its results will have, which a match can make afresh."""
    player = copy.copy(spec) if isinstance(spec, Player) else load_player(spec, 0, network)
    player.name, player.spec, player.classes = name or spec_name(spec), spec, network
    return player


def listed_specs(specs: AgentSpec | Iterable[AgentSpec]) -> list[AgentSpec]:
    """A mixture, an agent or a module is one spec, though it may be iterable."""
    if isinstance(specs, str | Mapping) or not isinstance(specs, Iterable) or {"act", "forward"} & {*dir(specs)}:
        return [specs]  # type: ignore[list-item]
    return list(specs)


def load_opponents(against: AgentSpec | Iterable[AgentSpec], network: Classes) -> list[Player]:
    if not (specs := listed_specs(against)):
        raise HeartsError("against names no opponent")
    return [load_named(spec, network) for spec in specs]


def load_partner(spec: AgentSpec | None, network: Classes) -> Player | None:
    if spec is not None and listed_specs(spec) != [spec]:
        raise HeartsError("partner takes one agent; a tournament with cross_play pairs many")
    return None if spec is None else load_named(spec, network)


def trained_rules(players: Iterable[Player], partner: Player | None = None) -> Rules:
    """The rules that these players were trained on, or else their partner's, or else the standard ones."""
    known = {player.rules: player.name for player in players if player.rules}
    if len(known) > 1:
        first, second, *_ = known.values()
        raise HeartsError(f"{first} and {second} were trained on different rules; say which rules to play")
    return next(iter(known), trained_rules([partner]) if partner else Rules())


def name_apart(players: Sequence[Player]) -> None:
    for player, name in zip(players, distinct(player.name for player in players), strict=True):
        player.name = name


def gather(specs: Sequence[AgentSpec], checkpoints: int | None, network: Classes) -> Field:
    """Load each agent under a name of its own. A run folder stands for its checkpoints, or for so many of them."""
    if checkpoints is not None:
        whole_number("checkpoints", checkpoints, 1, MAX_AGENTS)
    _check_size(sum(len(_entries(spec, checkpoints)) for spec in specs))  # Loading too many would take long.
    field = dict(member for spec in specs for member in load_members(spec, checkpoints, network).items())
    _check_size(len(field))
    name_apart(list(field))
    return field


def _check_size(agents: int) -> None:
    if agents < 2:
        raise HeartsError(f"a tournament needs at least two agents or checkpoints, and has {agents}")
    if agents > MAX_AGENTS:
        raise HeartsError(
            f"a tournament takes at most {MAX_AGENTS} agents, not {agents}; --checkpoints N takes N from each run"
        )


def load_members(spec: AgentSpec, most: int | None, network: Classes, prefix: str = "") -> Field:
    """The agents that a spec stands for. Each checkpoint is played behind `prefix`, such as `sampled+`.

    If training thins a checkpoint away before it is read, choose again from those that are left.
    """
    loaded = {}
    while True:
        entries = _entries(spec, most)
        for member, name, run in entries:
            try:
                if name not in loaded:
                    loaded[name] = _load(member, name, run, network, prefix)
            except Exception:  # Each library that opens the file has its own error for one that has gone.
                if member is spec or os.path.lexists(spec_name(member)):
                    raise
                break
        else:
            return dict(loaded[name] for _, name, _ in entries)


def _entries(spec: AgentSpec, most: int | None) -> list[tuple[AgentSpec, str, str | None]]:
    """The spec, name and run of each agent that a spec stands for."""
    path = saved_at(spec)
    if path is None:
        return [(spec, spec_name(spec), None)]
    if not path.is_dir():
        return [(spec, spec_name(spec), str(path.parent))]
    from hearts_agents.neural.checkpoint import run_checkpoints

    saved = run_checkpoints(path)
    if not saved:
        raise HeartsError(f"{path} holds no checkpoint")
    if most is not None and most < len(saved):  # Evenly spaced, and always with the last.
        saved = [saved[place] for place in np.linspace(len(saved) - 1, 0, most).round().astype(int)[::-1]]
    return [(checkpoint, f"{path}@{int(checkpoint.stem)}", str(path)) for checkpoint in saved]


def saved_at(spec: AgentSpec) -> Path | None:
    """The file or folder that a spec names, if any."""
    if isinstance(spec, str) and (not spec or tidy_name(spec) in map(tidy_name, BUILT_IN)):
        return None
    return path if isinstance(spec, str | os.PathLike) and (path := user_path(spec)).exists() else None


def _load(spec: AgentSpec, name: str, run: str | None, network: Classes, prefix: str) -> tuple[Player, Training | None]:
    if run is None:
        return load_named(spec, network, name), None
    from hearts_agents.neural.checkpoint import read_header

    header = read_header(path := user_path(spec_name(spec)))
    seed = header.seed if header.seconds else None  # `save_checkpoint` records neither.
    player = load_named(f"{prefix}{path}" if prefix else spec, network, prefix + name)
    return player, Training(run, str(path), header.hands, header.seconds, seed)
