"""`hearts train`. Its flags are the config's settings, and only those that are given count."""

import dataclasses
import difflib
import sys
from typing import Annotated, Any, get_origin

import tyro

from hearts_agents.cli.flags import FLAG_STYLE, Networks, Words, joined, read_change, read_option
from hearts_agents.cli.interrupts import watch
from hearts_agents.cli.process import keep_freed_memory
from hearts_agents.runtime.signals import Stop, Stopped
from hearts_agents.training.settings.config import ALIASES, FALSE_FRIENDS, SETTING_OF, Config, choices_of
from hearts_agents.training.settings.config_file import BUILT_IN_FOLDER, gather_settings
from hearts_env import HeartsError, Rules
from hearts_env.errors import tidy_name


def main(arguments: list[str]) -> None:
    flags = _read_flags(arguments)
    config, resume = flags.pop("config", None), flags.pop("resume")
    given = gather_settings(config, flags)
    # Late, so that a wrong setting is refused before torch loads.
    from hearts_agents.cli.judging import playing, show
    from hearts_agents.training.run.loop import run
    from hearts_agents.training.run.session import games_for, measure

    keep_freed_memory()
    stop = Stop()
    watch.parting = lambda: _parting(stop)
    try:
        folder, config, trained_here, rivals = run(given, resume=resume, quiet=False, stop=stop)
    except Stopped:
        return
    if trained_here and config.final_deals and rivals:
        watch.parting = watch.report
        amount = {"games": games_for(config.final_deals)} if config.episode == "game" else {"deals": config.final_deals}
        with playing(unit=next(iter(amount))):
            found = measure(folder, rivals, config, given.get("network"), seed=0, **amount)
        show(found, as_json=False)


def _parting(stop: Stop) -> int | None:
    if stop.unsaved:
        return None
    if stop.farewell is None:
        return watch.report()
    if stop.farewell:
        print(stop.farewell, file=sys.stderr)
    return 0


def _read_flags(arguments: list[str]) -> dict[str, Any]:
    """Values stay text, so that the config checks them as it does a file's."""
    configs = "a TOML file, or one of: " + ", ".join(sorted(path.stem for path in BUILT_IN_FOLDER.glob("*.toml")))
    fields = [
        _field("config", Annotated[str | None, tyro.conf.Positional], None, configs, "[CONFIG]"),
        _field("resume", bool, False, "go on with the run in --out", ""),
        *map(_setting_field, Config.model_fields),
    ]
    if not {"-h", "--help"} & {*arguments}:  # The help gives one alias beside its setting.
        fields += [_field(alias, str | None, None) for alias in SETTING_OF]
    parsed: Any
    parsed, unknown = tyro.cli(
        dataclasses.make_dataclass("Flags", fields),
        args=arguments,
        prog="hearts train",
        description="Train an agent by self-play. A flag goes over the same setting in CONFIG.",
        config=FLAG_STYLE,
        return_unknown_args=True,
    )
    if unknown:
        stray = next((word.partition("=")[0] for word in unknown if word.startswith("-")), None)
        raise HeartsError(f"there is no flag {stray}; {_advice(stray)}" if stray else f"unexpected {unknown[0]!r}")
    return {name[:-1]: _value(name[:-1], given) for name, given in vars(parsed).items() if given not in (None, ())}


def _field(key: str, kind: Any, default: Any, about: str = "", shown: str = "VALUE") -> tuple[str, Any, Any]:
    """Its name ends in an underscore, since `lambda` is a flag."""
    aliases = ["--set"] * (key == "rule_changes")
    flag = tyro.conf.arg(name=key, aliases=aliases, metavar=shown, help=about, help_behavior_hint="")
    return f"{key}_", Annotated[kind, flag], default


def _setting_field(key: str) -> tuple[str, Any, Any]:
    field = Config.model_fields[key]
    about = f"{field.description}" + ("" if field.default in (None, {}) else f" (default: {field.default})")
    about += f"; also {_flag(ALIASES[key][0])}" if key in ALIASES else ""
    if (container := get_origin(field.annotation)) in (dict, list):
        return _field(key, Words, (), about, "[KEY=VALUE ...]" if container is dict else "[AGENT ...]")
    if key == "network":
        return _field(key, Networks, (), about, "CLASS")
    return _field(key, str | None, None, about, "|".join(choices_of(key)) or "VALUE")


def _value(key: str, given: Any) -> Any:
    if not isinstance(given, tuple):
        return given
    words = list(given) if key == "network" else joined(given)
    if key in ("opponents", "lineups"):  # A spec keeps its case, and with no share it gets a whole one.
        return {spec or share: share if spec else 1 for spec, _, share in (word.rpartition("=") for word in words)}
    if key in ("rule_changes", "network_options", "algorithm_options"):
        return dict(map(read_change if key == "rule_changes" else read_option, words))
    return words


def _flag(key: str) -> str:
    return f"--{key.replace('_', '-')}"


def _advice(flag: str) -> str:
    key = tidy_name(flag.lstrip("-"))[:80]  # With its dashes, any short flag would look like any other.
    if key in Rules.__dataclass_fields__:
        return f"it is a rule, so give --set {key}=..."
    if key in FALSE_FRIENDS:
        return FALSE_FRIENDS[key]
    if close := difflib.get_close_matches(key, ["resume", "set", *Config.model_fields, *SETTING_OF], n=1, cutoff=0.7):
        return f"did you mean {_flag(close[0])!r}?"
    return "`hearts train --help` lists them, and an algorithm's own go after --algorithm-options"
