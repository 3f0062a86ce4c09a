"""From what the user gave, and what the folder holds, to the run's full config and its starting point."""

import os
import time
from pathlib import Path
from typing import Any, NamedTuple

from torch import Tensor

from hearts_agents.exact.tree import is_small
from hearts_agents.neural.agent import check_fit
from hearts_agents.neural.architecture import Architecture
from hearts_agents.neural.checkpoint import Header, load_checkpoint
from hearts_agents.players.specs import classes_named, with_expert
from hearts_agents.runtime.cores import cores
from hearts_agents.runtime.importing import user_path
from hearts_agents.runtime.ranks import Ranks
from hearts_agents.seating.loading import weights_of
from hearts_agents.training.building import default_options
from hearts_agents.training.run.fine_tuning import config_of_run, fine_tuning_defaults
from hearts_agents.training.run.folder import CONFIG, RunFolder
from hearts_agents.training.settings.code import Code, as_text, same_code
from hearts_agents.training.settings.config import ALGORITHMS, DEFAULT_MINUTES, REWARDS, Config, checked_config
from hearts_agents.training.settings.config_file import BUILT_IN_FOLDER, Given, read_config, rules_as_settings
from hearts_agents.training.state import TrainerState
from hearts_env import HeartsError
from hearts_env.rules import SMALL_PRESETS

MAX_DEFAULT_THREADS = 4  # Beyond this, each worker's part of a minibatch is too small; use torchrun.
# What may change when a run is resumed: how it is run and watched, not what it learns from.
FREE_ON_RESUME = {
    *("out", "threads", "device", "network", "checkpoint_seconds", "keep_checkpoints"),
    *("baselines", "evaluations", "evaluation_deals", "final_deals"),
}


class Plan(NamedTuple):
    config: Config
    state: TrainerState | None = None
    weights: dict[str, Tensor] | None = None
    finished: bool = False  # And saved whole, which leaves nothing to do.
    is_new: bool = False  # Its folder held no run.
    before: Config = checked_config({})  # A resumed run's settings as they were, or else the defaults.


def folder_for(given: dict[str, Any], resume: bool, ranks: Ranks) -> RunFolder:
    if "out" in given:
        return RunFolder(user_path(given["out"]))
    if resume:
        raise HeartsError("--resume needs --out, the folder of the run to go on with")
    config = checked_config(as_text(given))
    label = "exploit" if config.exploit else "tuned" if config.init else config.rules
    if config.algorithm != "ppo":
        label += "-" + config.algorithm.rpartition(":")[2].lower()
    if ranks.launch:  # A restart must find the same folder.
        return RunFolder(Path("runs", f"{label}-{ranks.launch.replace('/', '-')}"))
    name = f"{label}-{time.strftime('%Y%m%d-%H%M%S')}"
    return RunFolder(Path("runs", f"{name}-{os.getpid()}" if Path("runs", name).exists() else name))


def make_plan(given: Given, folder: RunFolder, resume: bool, ranks: Ranks) -> Plan:
    settings, code = as_text(given), Code(given)
    if not folder.begun:
        plan = _starting(settings, _defaults(settings, code, ranks) | given.steps, code)
        more = {key: value for key, value in _exploiters_defaults(plan).items() if key not in settings}
        return plan._replace(config=checked_config(plan.config.model_dump(exclude_none=True) | more), is_new=True)
    began_in_this_launch = folder.launch() == ranks.launch and ranks.attempt > 0
    if not (resume or began_in_this_launch):
        raise HeartsError(f"{folder.path} already holds a run; go on with --resume, or choose another --out")
    stored, state = folder.settings(), folder.load_state()
    written = checked_config(stored)
    if first := folder.first_config():  # An edit to the run's own config counts as a changed flag does.
        free = FREE_ON_RESUME - ({"network"} if (first.network is None) != (written.network is None) else set())
        _refuse_changes(first, written.model_dump(exclude=free), folder, state, f" as its {CONFIG} now says")
    config = _resumed_config(stored, settings, folder, state)
    if state is None:
        return _starting(config.model_dump(exclude_none=True), {}, code)._replace(before=written)
    hands, seconds = state.counters["hands"], state.counters["seconds"]
    finished = config.progress(hands, seconds) == 1 and folder.checkpoint_at(hands).exists()
    if not finished and (reason := state.counters.get("unsaved")):
        raise HeartsError(f"{reason}. To train on from its weights, give --init {folder.path} and a new --out")
    return Plan(config, state, finished=finished, before=written)


def _refuse_changes(
    was: Config, asked: dict[str, Any], folder: RunFolder, state: TrainerState | None, source: str = ""
) -> None:
    """A user's code may be named by another path, and a finished run may be made longer."""
    finished = state is not None and was.progress(state.counters["hands"], state.counters["seconds"]) == 1
    for key, new in asked.items():
        old = getattr(was, key)
        longer = key in ("hands", "minutes") and finished and old and new and new > old
        if not (new == old or longer or (key in ("algorithm", "reward") and same_code(old, new))):
            raise HeartsError(
                f"{folder.path} was begun with {key} = {old!r}, not {new!r}{source}, and a resumed run keeps its "
                f"settings; to train on with others, give --init {folder.path} and a new --out"
            )


def _defaults(settings: dict[str, Any], code: Code, ranks: Ranks) -> dict[str, Any]:
    """Those that depend on the algorithm, the size of the game or the machine."""
    asked = checked_config(settings)
    tuned = read_config(BUILT_IN_FOLDER / f"{asked.algorithm}.toml") if asked.algorithm in ALGORITHMS else {}
    for name in ("network", asked.algorithm) if asked.rules in SMALL_PRESETS and tuned else ():
        if (small := BUILT_IN_FOLDER / "mini" / f"{name}.toml").exists():
            tuned |= read_config(small)
    options = default_options(code.algorithm(asked)) | tuned.get("algorithm_options", {})
    threads = min(max(cores() // ranks.on_this_machine, 1), MAX_DEFAULT_THREADS)
    length = {} if "hands" in settings else {"minutes": DEFAULT_MINUTES}
    return tuned | length | {"threads": threads, "algorithm_options": options}


def _exploiters_defaults(plan: Plan) -> dict[str, Any]:
    if not plan.config.exploit or plan.config.algorithm != "ppo":
        return {}
    small = is_small(plan.config.game_rules())
    return (
        read_config(BUILT_IN_FOLDER / "exploiter" / f"{'small' if small else 'large'}.toml")
        if small or plan.weights
        else {}
    )


def _starting(given: dict[str, Any], defaults: dict[str, Any], code: Code) -> Plan:
    """A starting checkpoint brings its architecture and, unless others are given, its rules and episodes."""
    settings = defaults | given
    settings["algorithm_options"] = defaults.get("algorithm_options", {}) | settings["algorithm_options"]
    config = checked_config(settings)
    source = config.numbered(config.init or config.exploit or "")
    path = source and weights_of(source, lambda: None if config.random_rules else config.game_rules(), config.episode)
    if not source or not path:
        if config.init:
            raise HeartsError(f"init must be a checkpoint, a run folder or a shipped model, and {source!r} is none")
        return Plan(config)
    header, policy = load_checkpoint(path, code.networks)
    settings = {key: value for key, value in settings.items() if key in given or key not in Architecture.model_fields}
    rules = {} if "rules" in settings else rules_as_settings(header.rules)
    settings = rules | settings | {"rule_changes": rules.get("rule_changes", {}) | config.rule_changes}
    if config.init:
        config = checked_config(settings := settings | _task_of(path, header, given))
    played = checked_config(settings).game_rules()
    check_fit(source, policy, header.rules, played)
    if not config.random_rules:
        policy = policy.for_rules(played)
    if misfit := _misfit(config, settings, header, with_expert(source, f"expert-v{config.expert_version}")):
        if config.init:
            raise HeartsError(misfit)
        return Plan(checked_config(settings))  # An exploiter of another shape starts from nothing.
    if config.init and not config.exploit and getattr(code.algorithm(config), "learns", None) != "action_values":
        steps = fine_tuning_defaults(config, path, header)
        settings |= {key: steps[key] for key in steps.keys() - given.keys()}
    return Plan(checked_config(header.architecture.model_dump() | settings), weights=policy.state_dict())


def _task_of(path: Path, header: Header, given: dict[str, Any]) -> dict[str, Any]:
    """The settings that made a run one of whole games or of random rules, but for those that the user has changed."""
    run = config_of_run(path)
    was = run.model_dump() if run else {"random_rules": 1.0, "reward": "margin" if header.value_scale else "win"}
    kept, asked = [], checked_config(given)
    if header.any_rules and not given.keys() & {"rules", "rule_changes", "random_rules"}:
        kept += ["random_rules", "rules", "rule_changes"]
    if header.episode == "game" and ("episode" not in given or asked.episode == "game"):
        kept += ["episode", "endgame_share", *([] if "reward" in given else ["reward", "margin_weight"])]
    task = {key: value for key, value in (was | {"episode": "game"}).items() if key in kept and key not in given}
    if task.get("reward", "win") not in REWARDS:
        raise HeartsError(f"{path} was trained for the reward {task['reward']!r}; name that or another with --reward")
    return task


def _misfit(config: Config, settings: dict[str, Any], header: Header, source: str) -> str | None:
    shape = header.architecture.model_dump(exclude_none=True)
    if config.random_rules and not header.any_rules:
        return f"{source} is built for one size of table, so it cannot start a run on random_rules"
    if config.network and "network" not in shape:
        return f"{source} has the built-in network, so its weights cannot start {config.network}"
    for key in sorted(shape.keys() & settings.keys() - {"network"}):
        if getattr(config, key) != shape[key]:
            return f"{key} is {getattr(config, key)!r}, but {source} was built with {shape[key]!r}; leave it out"
    return None


def _resumed_config(
    stored: dict[str, Any], settings: dict[str, Any], folder: RunFolder, state: TrainerState | None
) -> Config:
    was, asked = checked_config(stored), checked_config(settings)
    fixed = asked.model_dump(include=settings.keys() - FREE_ON_RESUME)
    for key in fixed.keys() & {"rule_changes", "algorithm_options"}:  # Some of them may be given again.
        fixed[key] = getattr(was, key) | fixed[key]
    _refuse_changes(was, fixed, folder, state)
    changed = settings.keys() & {*FREE_ON_RESUME, "hands", "minutes", "algorithm", "reward"}
    config = checked_config(stored | {key: settings[key] for key in changed})
    named = {*asked.named_agents(), asked.network, asked.algorithm, asked.reward, *ALGORITHMS, *REWARDS}
    for spec in (config.network, config.algorithm, config.reward, *filter(classes_named, config.named_agents())):
        if spec and spec not in named:
            raise HeartsError(
                f"{folder.path} was trained with {spec!r}, and code is never imported on a run folder's word; "
                "if you trust it, name it again, by the same flags or config file"
            )
    if was.network is None and config.network is not None:
        raise HeartsError(f"{folder.path} has the built-in network, not {config.network}")
    return config
