"""Reading configs as people write them."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w
import webencodings

from hearts_agents.players.specs import spec_name
from hearts_agents.runtime.importing import user_path
from hearts_agents.training.settings.code import as_text
from hearts_agents.training.settings.config import ALIASES, SETTING_OF, Config, checked_config
from hearts_env import HeartsError, Rules
from hearts_env.cards import card_name
from hearts_env.errors import check_size, suggestion, tidy_name
from hearts_env.rules import PRESETS, as_rules

MAX_CONFIG_BYTES = 1 << 20
CONFIG, MARKER = "config.toml", "run.json"  # In a run folder.
_PACKAGE = Path(__file__).parents[2]
# A wheel carries the configs inside the package, and a checkout has them at its top.
BUILT_IN_FOLDER = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parents[1] / "configs"
FINE_TUNING = {"learning_rate": 3e-4, "entropy": 0.01, "final_entropy": 0.008}


class Given(dict[str, Any]):
    """What the user has asked for. Defaults are left out, since a resumed run has its own."""

    chosen: set[str]  # Those that the user wrote, and that did not just come with a built-in config or a run's own.
    steps: dict[str, float]  # A built-in config's for random weights. Beside `init` they are only defaults.


def gather_settings(config: str | os.PathLike[str] | None, overrides: Mapping[str, Any]) -> Given:
    path = None if config is None else find_config(config)
    settings = (read_runs_config if is_a_runs_own(path) else read_config)(path) if path else {}
    built_in = path is not None and path.resolve().parent == BUILT_IN_FOLDER.resolve()
    ours = path is None or built_in or is_a_runs_own(path)
    _check_sizes(overrides)
    overrides = _under_own_names({key: _plain(value) for key, value in overrides.items() if value is not None})
    if isinstance(overrides.get("exploit"), Mapping):  # A config holds a mixture as its text.
        overrides["exploit"] = spec_name(overrides["exploit"])
    if isinstance(lineups := overrides.get("lineups"), Mapping):
        overrides["lineups"] = {_lineup_text(lineup): share for lineup, share in lineups.items()}
    if isinstance(baselines := overrides.get("baselines"), list):
        overrides["baselines"] = [spec_name(each) if isinstance(each, Mapping) else each for each in baselines]
    if isinstance(rules := overrides.get("rules"), Rules | Mapping):
        settings.pop("rule_changes", None)
        settings |= rules_as_settings(as_rules(rules))
        del overrides["rules"]
    if overrides.keys() & {"minutes", "hands"}:
        settings = {key: value for key, value in settings.items() if key not in ("minutes", "hands")}
    if isinstance(changes := overrides.get("rule_changes"), Mapping):
        overrides["rule_changes"] = settings.get("rule_changes", {}) | _with_text_keys(changes)
    if isinstance(options := overrides.get("algorithm_options"), Mapping):
        overrides["algorithm_options"] = settings.get("algorithm_options", {}) | dict(options)
    yielding = built_in and "init" in overrides.keys() - settings.keys()
    steps = {key: settings.pop(key) for key in FINE_TUNING.keys() & settings.keys() if yielding}
    settings |= overrides
    checked = checked_config(as_text(settings))
    if "rules" in settings or not (checked.init or checked.exploit):  # Or else the checkpoint will bring them.
        checked.game_rules()
    given = Given(settings)
    given.chosen, given.steps = set(overrides if ours else settings), steps
    return given


def _lineup_text(lineup: Any) -> Any:
    if not isinstance(lineup, tuple):
        return lineup
    if not all(isinstance(spec, str | os.PathLike) for spec in lineup):
        raise HeartsError("a config holds a line-up as text, so give names and paths, and not agents that are loaded")
    return ", ".join(map(os.fspath, lineup))


def is_a_runs_own(config: Path) -> bool:
    return config.name == CONFIG and config.with_name(MARKER).is_file()


def read_runs_config(path: Path) -> dict[str, Any]:
    stored = read_config(path)
    return unstated(stored) | stored


def unstated(stored: Mapping[str, Any]) -> dict[str, Any]:
    """What a run had that was begun before there was such a setting. `keep_fraction` came with `expert-v2`."""
    expert_version = 2 if "keep_fraction" in stored else 1
    return {"keep_fraction": 1.0, "network_version": 1, "precision": "float32", "expert_version": expert_version}


def rules_as_settings(rules: Rules) -> dict[str, Any]:
    """The nearest preset, and the fields that differ from it."""
    options = []
    for name in PRESETS:
        preset = Rules.preset(name)
        changes = rules.changes_from(preset)
        if "players" in changes:
            changes["pass_offsets"] = list(rules.pass_offsets)
        if preset.card_points.keys() <= rules.card_points.keys():  # Changes can only go over the preset's points.
            options.append({"rules": name, "rule_changes": changes})
    return min(options, key=lambda option: len(option["rule_changes"]))


def find_config(config: str | os.PathLike[str]) -> Path:
    path = user_path(config)
    if path.exists() and not path.is_dir():
        return path
    built_in = {found.stem: found for found in sorted(BUILT_IN_FOLDER.glob("*.toml"))}
    name = tidy_name(path.name).removesuffix(".toml")
    if name in built_in and path.parent in (Path(), Path("configs")):
        return built_in[name]
    if path.is_dir():
        raise HeartsError(f"{config} is a folder, not a config; to go on with a run, give --out {config} --resume")
    raise HeartsError(f"there is no config file {config}, nor a built-in one; {suggestion(name, built_in)}")


def read_config(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        content = file.read(MAX_CONFIG_BYTES + 1)
    try:
        if len(content) > MAX_CONFIG_BYTES:
            raise HeartsError(f"it is over the limit for a config, {MAX_CONFIG_BYTES:,} bytes")
        settings = _tidy_keys(_parsed(content))
        _check_sizes(settings)
        settings = _under_own_names(settings)
        if isinstance(settings.get("rule_changes"), dict):
            settings["rule_changes"] = _tidy_keys(settings["rule_changes"])
        checked_config(as_text(settings))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise HeartsError(f"{path} is not valid TOML: {error}") from None
    except ValueError as error:
        raise HeartsError(f"{path}: {error}") from None
    return settings


def config_bytes(config: Config) -> bytes:
    """A file from which `read_config` gets the same settings."""
    try:
        text = tomli_w.dumps(config.model_dump(exclude={"out"}, exclude_none=True))
        content = text.replace("\u00a0", "\\u00a0").encode()  # Or it would be read as a space.
    except (TypeError, UnicodeEncodeError) as error:
        raise HeartsError(f"the settings cannot be written as TOML: {error}") from None
    if len(content) > MAX_CONFIG_BYTES:
        raise HeartsError(f"the settings are over the limit for a config, {MAX_CONFIG_BYTES:,} bytes")
    return content


def _under_own_names(settings: Mapping[str, Any]) -> dict[str, Any]:
    renamed: dict[str, Any] = {}
    spelled: dict[str, str] = {}
    for key, value in settings.items():
        name = SETTING_OF.get(key, key)
        if name in renamed and renamed[name] != value:
            raise HeartsError(f"{spelled[name]} and {key} are the same setting, and their values differ; give one")
        renamed[name], spelled[name] = value, key
    if settings.keys() & ALIASES["entropy"]:  # Those libraries hold the bonus constant.
        renamed.setdefault("final_entropy", renamed["entropy"])
    return renamed


def _check_sizes(settings: Mapping[str, Any]) -> None:
    for key, value in settings.items():
        check_size(key[:40], value)


def _parsed(content: bytes) -> dict[str, Any]:
    try:
        text, _ = webencodings.decode(content, "utf-8", errors="strict")
        # Web pages paste no-break spaces.
        return tomllib.loads(text.replace("\r\n", "\n").replace("\r", "\n").replace("\u00a0", " "))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise HeartsError(f"line {line} is not UTF-8 text; save the file as UTF-8") from None
    except tomllib.TOMLDecodeError:
        raise
    except ValueError:  # Python's limit on digits.
        raise HeartsError("it holds a number that is too large") from None


def _tidy_keys(table: Mapping[str, Any]) -> dict[str, Any]:
    tidied: dict[str, Any] = {}
    for key, value in table.items():
        if tidy_name(key) in tidied:
            raise HeartsError(f"{tidy_name(key)} is set twice")
        tidied[tidy_name(key)] = value
    return tidied


def _with_text_keys(changes: Mapping[str, Any]) -> dict[str, Any]:
    """TOML's keys are text, and these fields may have numbers for keys."""
    changes = dict(changes)
    for field, spelled in (("card_points", card_name), ("exact_totals", str)):
        if isinstance(table := changes.get(field), Mapping):
            changes[field] = {spelled(key) if isinstance(key, int) else key: value for key, value in table.items()}
    return changes


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {os.fspath(key) if isinstance(key, os.PathLike) else key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return os.fspath(value) if isinstance(value, os.PathLike) else value
