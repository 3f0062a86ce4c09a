"""Who takes part in a tournament."""

import dataclasses
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from hearts_agents.evaluation.entrants import Entrant
from hearts_agents.specs import BUILT_IN, AgentSpec, spec_name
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


def gather(
    specs: Iterable[AgentSpec], checkpoints: int | None, network: str | type | None
) -> list[tuple[Entrant, Training | None]]:
    """Load each agent under a name of its own. A run folder stands for its checkpoints, or for so many of them."""
    if checkpoints is not None:
        whole_number("checkpoints", checkpoints, 1, MAX_AGENTS)
    entries = [entry for spec in specs for entry in _entries(spec, checkpoints)]
    if len(entries) < 2:
        raise HeartsError(f"a tournament needs at least two agents or checkpoints, and has {len(entries)}")
    if len(entries) > MAX_AGENTS:
        raise HeartsError(
            f"a tournament takes at most {MAX_AGENTS} agents, not {len(entries)}; --checkpoints N takes N from each run"
        )
    names = _distinct(name for _, name, _ in entries)
    return [
        (Entrant.load(spec, network, name), _training(spec, run))
        for (spec, _, run), name in zip(entries, names, strict=True)
    ]


def _entries(spec: AgentSpec, most: int | None) -> list[tuple[AgentSpec, str, str | None]]:
    """The spec, name and run of each agent that a spec stands for."""
    path = _path(spec)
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


def _path(spec: AgentSpec) -> Path | None:
    if isinstance(spec, str) and (not spec or tidy_name(spec) in map(tidy_name, BUILT_IN)):
        return None
    if isinstance(spec, str | os.PathLike) and Path(spec).expanduser().exists():
        return Path(spec).expanduser()
    return None


def _training(spec: AgentSpec, run: str | None) -> Training | None:
    path = _path(spec)
    if run is None or path is None:
        return None
    from hearts_agents.neural.checkpoint import read_header

    header = read_header(path)
    return Training(run, str(path), header.hands, header.seconds)


def _distinct(names: Iterable[str]) -> Iterator[str]:
    taken: set[str] = set()
    for name in names:
        free, copy = name, 1
        while free in taken:
            copy += 1
            free = f"{name} ({copy})"
        taken.add(free)
        yield free
