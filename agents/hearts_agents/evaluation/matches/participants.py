"""Who takes part: agents, and the checkpoints that a run folder stands for."""

import dataclasses
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hearts_agents.evaluation.matches.entrants import Entrant, with_distinct_names
from hearts_agents.players.specs import AgentSpec, spec_name
from hearts_agents.runtime.importing import Classes
from hearts_agents.seating.loading import BUILT_IN
from hearts_env import HeartsError
from hearts_env.errors import tidy_name, whole_number

MAX_AGENTS = 100


@dataclasses.dataclass(frozen=True)
class Training:
    """How far into its run a checkpoint was saved."""

    run: str
    checkpoint: str
    hands: int
    seconds: float


@dataclasses.dataclass(frozen=True)
class Participant:
    entrant: Entrant
    training: Training | None = None
    seed: int | None = None  # That of its training, where the checkpoint knows it.


def gather(specs: Sequence[AgentSpec], checkpoints: int | None, network: Classes) -> list[Participant]:
    """Load each agent under a name of its own. A run folder stands for its checkpoints, or for so many of them."""
    if checkpoints is not None:
        whole_number("checkpoints", checkpoints, 1, MAX_AGENTS)
    _check_size(sum(len(_entries(spec, checkpoints)) for spec in specs))  # Loading too many would take long.
    members = [member for spec in specs for member in load_members(spec, checkpoints, network)]
    _check_size(len(members))
    entrants = with_distinct_names([member.entrant for member in members])
    return [dataclasses.replace(member, entrant=entrant) for member, entrant in zip(members, entrants, strict=True)]


def _check_size(agents: int) -> None:
    if agents < 2:
        raise HeartsError(f"a tournament needs at least two agents or checkpoints, and has {agents}")
    if agents > MAX_AGENTS:
        raise HeartsError(
            f"a tournament takes at most {MAX_AGENTS} agents, not {agents}; --checkpoints N takes N from each run"
        )


def load_members(spec: AgentSpec, most: int | None, network: Classes, prefix: str = "") -> list[Participant]:
    """The agents that a spec stands for. Each checkpoint is played behind `prefix`, such as `sampled+`.

    If training thins a checkpoint away before it is read, choose again from those that are left.
    """
    loaded: dict[str, Participant] = {}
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
            return [loaded[name] for _, name, _ in entries]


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
    if isinstance(spec, str | os.PathLike) and Path(spec).expanduser().exists():
        return Path(spec).expanduser()
    return None


def _load(spec: AgentSpec, name: str, run: str | None, network: Classes, prefix: str) -> Participant:
    if run is None:
        return Participant(Entrant.load(spec, network, name))
    from hearts_agents.neural.checkpoint import read_header

    path = Path(spec_name(spec)).expanduser()
    header = read_header(path)
    entrant = Entrant.load(f"{prefix}{path}" if prefix else spec, network, prefix + name)
    seed = header.seed if header.seconds else None  # `save_checkpoint` records neither.
    return Participant(entrant, Training(run, str(path), header.hands, header.seconds), seed)
