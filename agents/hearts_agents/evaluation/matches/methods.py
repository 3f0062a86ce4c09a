"""The groups of runs that are being compared, and what a user should be told about them."""

import dataclasses
import glob
import itertools
import os
import reprlib
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from hearts_agents.evaluation.matches.field import MAX_AGENTS, Field, Training, listed_specs, load_members, saved_at
from hearts_agents.players.player import Player
from hearts_agents.players.specs import AgentSpec, innermost, spec_name
from hearts_agents.runtime.importing import Classes, names_a_class, user_path
from hearts_agents.seating.loading import BUILT_IN
from hearts_env import HeartsError
from hearts_env.errors import tidy_name, whole_number

Groups: TypeAlias = Mapping[str, AgentSpec | Iterable[AgentSpec]]
MAX_RUNS = 200
NO_PART_OF_A_METHOD = {  # Settings, of which `init` may well be a run with the same seed.
    *("seed", "init", "out", "threads", "device", "checkpoint_seconds", "keep_checkpoints"),
    *("baselines", "evaluations", "evaluation_deals", "final_deals"),
}


@dataclasses.dataclass(frozen=True)
class Run:
    name: str
    path: Path | None  # Its folder or checkpoint.
    checkpoints: Field  # Oldest first. Any agent but a run folder has one.

    @property
    def final(self) -> Player:
        return next(reversed(self.checkpoints))

    @property
    def training(self) -> Training | None:
        return self.checkpoints[self.final]


@dataclasses.dataclass(frozen=True)
class Group:
    """One method's runs."""

    name: str
    runs: list[Run]
    left_out: list[str]  # Files that a pattern matched, and that are no checkpoints.

    @property
    def covers_seeds(self) -> bool:
        """A built-in player has no training seed to cover."""
        return len(self.runs) > 1 or tidy_name(innermost(self.runs[0].name)) in map(tidy_name, BUILT_IN)


def load_groups(methods: Groups, checkpoints: int, network: Classes) -> list[Group]:
    """Expand the patterns, and load so many checkpoints of each run, evenly spaced up to the last."""
    if not isinstance(methods, Mapping) or not methods or not all(isinstance(name, str) and name for name in methods):
        raise HeartsError(f"give each method a name, as in {{'ppo': 'runs/ppo-*'}}, not {reprlib.repr(methods)}")
    whole_number("checkpoints", checkpoints, 1, MAX_AGENTS)
    found = {name: _expand(name, listed_specs(specs)) for name, specs in methods.items()}
    if (count := sum(len(specs) for specs, _ in found.values())) > MAX_RUNS:
        raise HeartsError(f"a comparison takes at most {MAX_RUNS} runs, not {count}")
    _refuse_repeats((name, spec) for name, (specs, _) in found.items() for spec in specs)
    return [
        Group(name, [_load_run(spec, checkpoints, network) for spec in specs], left_out)
        for name, (specs, left_out) in found.items()
    ]


def cautions(groups: Sequence[Group]) -> list[str]:
    """A sentence for each thing that could mislead."""
    return [*(sentence for group in groups for sentence in _within(group)), *_between(groups)]


def _split(spec: AgentSpec) -> tuple[str, AgentSpec]:
    """A spec's `sampled+` and `search+`, and the rest."""
    if isinstance(spec, str) and spec.endswith(rest := innermost(spec)):
        return spec.removesuffix(rest), rest
    return "", spec


def _expand(name: str, specs: Sequence[AgentSpec]) -> tuple[list[AgentSpec], list[str]]:
    """The runs, and the other files that their patterns match, such as logs."""
    runs: list[AgentSpec] = []
    left_out = []
    for spec in specs:
        prefix, rest = _split(spec)
        if not _is_pattern(rest):
            runs.append(spec)
            continue
        matched = sorted(glob.glob(str(user_path(spec_name(rest)))))  # noqa: PTH207
        kept = [path for path in matched if Path(path).is_dir() or path.endswith(".safetensors")]
        if not kept:
            raise HeartsError(f"{name}: {spec_name(rest)} matches no run folder or checkpoint")
        runs += [prefix + path if prefix or tidy_name(path) not in BUILT_IN else Path(path) for path in kept]
        left_out += [path for path in matched if path not in kept]
    if not runs:
        raise HeartsError(f"{name} names no run")
    return runs, left_out


def _is_pattern(spec: AgentSpec) -> bool:
    if not isinstance(spec, str | os.PathLike):
        return False
    text = os.fspath(spec)
    return any(sign in text for sign in "*?[") and not user_path(text).exists() and not names_a_class(text)


def _refuse_repeats(members: Iterable[tuple[str, AgentSpec]]) -> None:
    seen: dict[object, str] = {}
    for name, spec in members:
        prefix, rest = _split(spec)
        path = saved_at(rest)
        key = (prefix, path.resolve() if path else rest if isinstance(rest, str) else id(rest))
        if key in seen:
            place = f"in {name} twice" if seen[key] == name else f"in both {seen[key]} and {name}"
            raise HeartsError(f"{spec_name(spec)} is {place}; a run may count only once")
        seen[key] = name


def _load_run(spec: AgentSpec, checkpoints: int, network: Classes) -> Run:
    prefix, rest = _split(spec)
    if (path := saved_at(rest)) is None:
        return Run(spec_name(spec), None, load_members(spec, 1, network))
    return Run(spec_name(spec), path, load_members(rest, checkpoints, network, prefix))


def _within(group: Group) -> Iterator[str]:
    if group.left_out:
        yield f"{group.name} leaves out {', '.join(group.left_out)}: no run folder or checkpoint."
    if not group.covers_seeds:
        yield f"{group.name} has one run, so its intervals cover the deals but not the training seed."
    configs = [config for run in group.runs if (config := _config_of(run))]
    for key in sorted({key for config in configs for key in config} - NO_PART_OF_A_METHOD):
        if len({repr(config[key]) for config in configs if key in config}) > 1:
            yield f"The runs of {group.name} differ in {key}, and not in their seed alone."
    by_seed: dict[int, list[str]] = {}
    for run in group.runs:
        if run.training and run.training.seed is not None:
            by_seed.setdefault(run.training.seed, []).append(run.name)
        if (done := _share_done(run)) < 1:
            yield f"{run.name} is still training, or was stopped: it is judged at {int(100 * done)}% of its length."
    for seed, names in by_seed.items():
        if len(names) > 1:
            yield (
                f"{', '.join(names)} were trained with the same seed, {seed}, "
                f"so the intervals of {group.name} may be too narrow."
            )


def _between(groups: Sequence[Group]) -> Iterator[str]:
    for one, other in itertools.combinations(groups, 2):
        if _origins(one) & _origins(other):
            yield f"{one.name} and {other.name} share runs, but their difference treats them as independent."
    runs = [run for group in groups for run in group.runs]
    trained = {rules: run.name for run in runs if (rules := run.final.rules)}
    if len(trained) > 1:
        yield f"{' and '.join(trained.values())} were trained on different rules."


def _origins(group: Group) -> set[Path]:
    """The run folders, or lone files, that its agents come from."""
    paths = (run.path.resolve() for run in group.runs if run.path)
    return {path.parents[1] if path.parent.name == "checkpoints" else path for path in paths}


def _share_done(run: Run) -> float:
    """Of the length in a run folder's config. Trying its lock instead could turn away a run that is resuming."""
    if run.path is None or (training := run.training) is None:
        return 1
    try:
        config = _config_of(run)
        if "hands" in config:
            return training.hands / config["hands"]
        return (training.seconds + 0.001) / (60 * config["minutes"])  # A checkpoint rounds its seconds.
    except (KeyError, TypeError, ZeroDivisionError):
        return 1


def _config_of(run: Run) -> dict[str, Any]:
    try:
        return tomllib.loads((run.path / "config.toml").read_text(encoding="utf-8")) if run.path else {}
    except (OSError, ValueError):  # Checkpoints play without a config.
        return {}
