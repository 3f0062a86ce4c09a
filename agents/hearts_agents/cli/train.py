"""`hearts train`. Its flags are the config's settings, and only those that are given count."""

import argparse
import difflib
import sys
from typing import Any, get_origin

from hearts_agents.cli.allocator import keep_freed_memory
from hearts_agents.cli.changes import read_change, read_option
from hearts_agents.cli.interrupts import watch
from hearts_agents.cli.judging import playing, show
from hearts_agents.runtime.signals import Stop, Stopped
from hearts_agents.training.settings.config import ALIASES, FALSE_FRIENDS, SETTING_OF, Config, choices_of
from hearts_agents.training.settings.config_file import BUILT_IN_FOLDER, gather_settings
from hearts_env import HeartsError, Rules
from hearts_env.errors import tidy_name


def main(arguments: list[str]) -> None:
    flags = _read_flags(arguments)
    config, resume = flags.pop("config", None), flags.pop("resume", False)
    given = gather_settings(config, flags)
    # Late, so that a wrong setting is refused before torch loads.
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
    parser = argparse.ArgumentParser(
        "hearts train",
        usage="hearts train [CONFIG] [--rules NAME] [--minutes M | --hands N] [--out DIR] [--resume] [--SETTING VALUE]",
        description="Train an agent by self-play. A flag goes over the same setting in CONFIG.",
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )
    built_in = ", ".join(sorted(path.stem for path in BUILT_IN_FOLDER.glob("*.toml")))
    parser.add_argument("config", nargs="?", metavar="CONFIG", help=f"a TOML file, or one of: {built_in}")
    parser.add_argument("--resume", action="store_true", help="go on with the run in --out")
    for key, field in Config.model_fields.items():
        default = "" if field.default in (None, {}) else f" (default: {field.default})"
        spellings = dict.fromkeys([_flag(key), *(["--set"] if key == "rule_changes" else [])])
        shape: dict[str, Any] = {"metavar": "|".join(choices_of(key)) or "VALUE"}
        if get_origin(field.annotation) in (dict, list):
            shape = {"nargs": "*", "action": "extend", "metavar": "KEY=VALUE" if _is_table(key) else "AGENT"}
        if key == "network":
            shape["action"] = "append"
        also = f"; also {_flag(ALIASES[key][0])}" if key in ALIASES else ""
        parser.add_argument(*spellings, help=f"{field.description}{default}{also}", **shape)
    for alias in SETTING_OF:
        parser.add_argument(_flag(alias), dest=alias, metavar="VALUE", help=argparse.SUPPRESS)

    parsed, unknown = parser.parse_known_args([_hyphenated(argument) for argument in arguments])
    if unknown:
        stray = next((word.partition("=")[0] for word in unknown if word.startswith("-")), None)
        raise HeartsError(f"there is no flag {stray}; {_advice(stray)}" if stray else f"unexpected {unknown[0]!r}")
    return {key: _table(key, value) if _is_table(key) else value for key, value in vars(parsed).items()}


def _flag(key: str) -> str:
    return f"--{key.replace('_', '-')}"


def _advice(flag: str) -> str:
    key = tidy_name(flag.lstrip("-"))[:80]  # With its dashes, any short flag would look like any other.
    if key in Rules.__dataclass_fields__:
        return f"it is a rule, so give --set {key}=..."
    if key in FALSE_FRIENDS:
        return FALSE_FRIENDS[key]
    close = difflib.get_close_matches(key, ["resume", "set", *Config.model_fields, *SETTING_OF], n=1, cutoff=0.7)
    return (
        f"did you mean {_flag(close[0])!r}?"
        if close
        else "`hearts train --help` lists them, and an algorithm's own go after --algorithm-options"
    )


def _is_table(key: str) -> bool:
    return key in Config.model_fields and get_origin(Config.model_fields[key].annotation) is dict


def _table(key: str, pairs: list[str]) -> dict[str, Any]:
    if key == "rule_changes":
        return dict(map(read_change, pairs))
    if key in ("network_options", "algorithm_options"):
        return dict(map(read_option, pairs))
    # A spec keeps its case, and with no share it gets a whole one.
    return {spec or share: share if spec else 1 for spec, _, share in (pair.rpartition("=") for pair in pairs)}


def _hyphenated(argument: str) -> str:
    flag, equals, value = argument.partition("=")
    return flag.replace("_", "-") + equals + value if flag.startswith("--") else argument
