"""Reading the command line: kinds of flag, and `NAME=VALUE`."""

import ast
import contextlib
import reprlib
import tomllib
import warnings
from collections.abc import Callable, Sequence
from typing import Annotated, Any, TypeVar

import tyro

from hearts_env import HeartsError, Rules
from hearts_env.cards import parse_card, parse_cards
from hearts_env.errors import check_size, tidy_name

MAX_RULE_CHARACTERS = 10_000
FLAG_STYLE = (tyro.conf.FlagCreatePairsOff, tyro.conf.DisallowNone)
Flags = TypeVar("Flags")


def shown_as(metavar: str) -> Any:
    """For a flag whose help says in words what its default is."""
    return tyro.conf.arg(metavar=metavar, help_behavior_hint="")


Number = Annotated[int | None, shown_as("N")]
Name = Annotated[str | None, shown_as("NAME")]
File = Annotated[str | None, shown_as("FILE")]
Agent = Annotated[str | None, shown_as("AGENT")]
Networks = Annotated[tuple[str, ...], tyro.conf.UseAppendAction, shown_as("CLASS")]
Words = Annotated[
    tuple[tuple[str, ...], ...], tyro.conf.UseAppendAction
]  # A flag that takes several, and may be repeated.
Agents = Annotated[Words, shown_as("AGENT [AGENT ...]")]
Changes = Annotated[Words, shown_as("FIELD=VALUE [...]")]
Switch = Annotated[bool, tyro.conf.arg(help_behavior_hint="")]


def parse(flags: type[Flags], command: str, arguments: list[str]) -> Flags:
    return tyro.cli(flags, args=arguments, prog=f"hearts {command}", config=FLAG_STYLE)


def joined(groups: Sequence[Sequence[str]]) -> list[str]:
    return [word for group in groups for word in group]


def read_rules(preset: str | None, changes: Sequence[Sequence[str]], trained: Callable[[], Rules]) -> Rules | None:
    """The rules that `--rules` and `--set` ask for, if any. Without a preset, the changes go over `trained()`."""
    fields = dict(map(read_change, joined(changes)))
    if preset is not None:
        return Rules.preset(preset, **fields)
    if not fields:
        return None
    own = trained().changes_from(Rules())
    if isinstance(points := fields.get("card_points"), dict):
        changed = parse_cards(list(points), "card_points")
        kept = {card: value for card, value in own.get("card_points", {}).items() if parse_card(card) not in changed}
        fields["card_points"] = kept | points
    return Rules.preset("standard", **own | fields)


def read_change(change: str) -> tuple[str, Any]:
    """One of `--set`."""
    field, text = _split(change, "--set takes FIELD=VALUE, as in target_score=50")
    field = tidy_name(field)
    if len(change) > MAX_RULE_CHARACTERS:
        raise HeartsError(f"--set {field[:40]} is over {MAX_RULE_CHARACTERS:,} characters long")
    value = _read_value(field, text)
    if field in ("pass_offsets", "teams") and type(value) in (str, int):  # Without brackets, as `removed` may be.
        value = [_read_value(field, word) for word in str(value).replace(",", " ").split()]
    return field, value


def read_option(option: str) -> tuple[str, Any]:
    """One of `--network-options` or `--algorithm-options`. A keyword keeps its case."""
    name, text = _split(option, "an option takes NAME=VALUE, as in hidden=128")
    return name, _read_value(name[:40], text)


def _split(pair: str, usage: str) -> tuple[str, str]:
    name, equals, text = pair.partition("=")
    if not equals:
        raise HeartsError(f"{usage}, not {reprlib.repr(pair)}")
    return name, text


def _read_value(name: str, text: str) -> Any:
    try:
        value = _parse(text)
    except (RecursionError, MemoryError):
        raise HeartsError(f"{name} is nested too deeply") from None
    except ValueError:  # Python's limit on digits.
        raise HeartsError(f"{name} holds a number that is too large") from None
    check_size(name, value)
    return value


def _parse(text: str) -> Any:
    """TOML; or a table or list as Python and JSON write them; or else a bare word."""
    with contextlib.suppress(tomllib.TOMLDecodeError):
        return tomllib.loads(f"value = {text.lower() if text.lower() in ('true', 'false') else text}")["value"]
    if text.lstrip().startswith(("{", "[", "(")):
        with contextlib.suppress(SyntaxError, ValueError, TypeError), warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text.strip())
    return text
