"""`hearts train`. Its flags are the config's settings, and only those that are given count."""

import argparse
from typing import Any, get_origin

from hearts_agents.cli.judging import playing, read_change, show
from hearts_agents.training.config import Config, choices_of
from hearts_agents.training.config_file import BUILT_IN_FOLDER, gather_settings
from hearts_agents.training.signals import Stopped
from hearts_env import HeartsError
from hearts_env.errors import suggestion


def main(arguments: list[str]) -> None:
    flags = _read_flags(arguments)
    config, resume = flags.pop("config", None), flags.pop("resume", False)
    given = gather_settings(config, flags)
    from hearts_agents.training.loop import judge, run  # Late, so that a wrong setting is refused before torch loads.

    try:
        folder, config, trained_here = run(given, resume=resume, quiet=False)
    except Stopped:
        return
    if trained_here and config.final_deals and (config.baselines or config.exploit):
        with playing():
            found = judge(folder, config, config.final_deals, 0, given.get("network"), config.threads)
        show(found, as_json=False)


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
        spellings = dict.fromkeys([f"--{key.replace('_', '-')}", *(["--set"] if key == "rule_changes" else [])])
        shape: dict[str, Any] = {"metavar": "|".join(choices_of(key)) or "VALUE"}
        if get_origin(field.annotation) in (dict, list):
            shape = {"nargs": "*", "action": "extend", "metavar": "KEY=VALUE" if _is_table(key) else "AGENT"}
        parser.add_argument(*spellings, help=f"{field.description}{default}", **shape)

    parsed, unknown = parser.parse_known_args([_hyphenated(argument) for argument in arguments])
    if unknown:
        flags = [f"--{key.replace('_', '-')}" for key in ("resume", *Config.model_fields)]
        stray = next((word for word in unknown if word.startswith("-")), None)
        raise HeartsError(
            f"there is no flag {stray}; {suggestion(stray, flags)}" if stray else f"unexpected {unknown[0]!r}"
        )
    return {key: _table(key, value) if _is_table(key) else value for key, value in vars(parsed).items()}


def _is_table(key: str) -> bool:
    return key in Config.model_fields and get_origin(Config.model_fields[key].annotation) is dict


def _table(key: str, pairs: list[str]) -> dict[str, Any]:
    if key == "rule_changes":
        return dict(map(read_change, pairs))
    if key == "network_options":  # A keyword keeps its case.
        return {pair.partition("=")[0]: read_change(pair)[1] for pair in pairs}
    # A spec keeps its case, and with no share it gets a whole one.
    return {spec or share: share if spec else 1 for spec, _, share in (pair.rpartition("=") for pair in pairs)}


def _hyphenated(argument: str) -> str:
    flag, equals, value = argument.partition("=")
    return flag.replace("_", "-") + equals + value if flag.startswith("--") else argument
