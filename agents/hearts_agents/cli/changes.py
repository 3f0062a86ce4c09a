"""Reading `NAME=VALUE` from the command line."""

import ast
import contextlib
import reprlib
import tomllib
import warnings
from typing import Any

from hearts_env import HeartsError
from hearts_env.errors import check_size, tidy_name

MAX_RULE_CHARACTERS = 10_000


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
