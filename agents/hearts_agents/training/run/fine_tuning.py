"""Whether a run from trained weights needs small steps, and what they are."""

from pathlib import Path

from hearts_agents.exact.tree import is_small
from hearts_agents.neural.checkpoint import CHECKPOINTS, Header, checkpoint_file
from hearts_agents.neural.expert import MODELS, essentials
from hearts_agents.training.settings.config import Config, checked_config
from hearts_agents.training.settings.config_file import CONFIG, FINE_TUNING, is_a_runs_own, read_config


def fine_tuning_defaults(config: Config, path: Path, header: Header) -> dict[str, float]:
    """Large steps lose more than a short run wins back, but learn a new task far sooner."""
    if _is_a_new_task(config, header) or not _is_well_trained(config, path, header):
        return {}
    return {key: min(small, getattr(config, key)) for key, small in FINE_TUNING.items()}


def config_of_run(weights: Path) -> Config | None:
    """Of a run folder, or of a checkpoint that is still in one."""
    beside = checkpoint_file(weights).resolve().parent
    config = beside.with_name(CONFIG)
    return checked_config(read_config(config)) if beside.name == CHECKPOINTS and is_a_runs_own(config) else None


def _is_a_new_task(config: Config, header: Header) -> bool:
    rules = config.game_rules()
    other_rules = is_small(rules) or not (header.any_rules or essentials(header.rules) == essentials(rules))
    return other_rules or config.reward not in ("margin", "win") or header.learns == "action_values"


def _is_well_trained(config: Config, path: Path, header: Header) -> bool:
    """A header counts only the last stage, which in an expert or a fine-tuned run was a short one."""
    was = config_of_run(path)
    if MODELS in path.parents or (was and was.init and was.learning_rate < config.learning_rate / 2):
        return True
    return config.progress(header.hands // 2, header.seconds / 2) == 1
