"""What `evaluate` and `tournament` share: the flags for rules, progress, and a clean stdout."""

import contextlib
import json
import os
import sys
import time
import tomllib
from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Any

import tyro
from rich import progress as bars
from rich.console import Console

from hearts_env import HeartsError, Rules
from hearts_env.errors import tidy_name

# A flag that takes several values, and may be repeated.
Agents = Annotated[list[list[str]], tyro.conf.UseAppendAction, tyro.conf.arg(metavar="AGENT [AGENT ...]")]
Changes = Annotated[list[list[str]], tyro.conf.UseAppendAction, tyro.conf.arg(metavar="FIELD=VALUE [...]")]
Number = Annotated[int | None, tyro.conf.arg(metavar="N")]
Name = Annotated[str | None, tyro.conf.arg(metavar="NAME")]
File = Annotated[str | None, tyro.conf.arg(metavar="FILE")]
FLAG_STYLE = (tyro.conf.FlagCreatePairsOff, tyro.conf.DisallowNone)
PLAIN_PROGRESS_SECONDS = 10.0


def read_rules(preset: str | None, changes: Sequence[Sequence[str]], trained: Callable[[], Rules]) -> Rules | None:
    """The rules that `--rules` and `--set` ask for, if any. Without a preset, the changes go over `trained()`."""
    fields = dict(_read_change(change) for group in changes for change in group)
    if preset is not None:
        return Rules.preset(preset, **fields)
    if not fields:
        return None
    usual = Rules().to_dict()
    own = {field: value for field, value in trained().to_dict().items() if value != usual[field]}
    if isinstance(fields.get("card_points"), dict):
        fields["card_points"] = own.get("card_points", {}) | fields["card_points"]
    return Rules.preset("standard", **own | fields)


def _read_change(change: str) -> tuple[str, Any]:
    field, equals, text = change.partition("=")
    if not equals:
        raise HeartsError(f"--set takes FIELD=VALUE, as in target_score=50, not {change!r}")
    try:
        value = tomllib.loads(f"value = {text.lower() if text.lower() in ('true', 'false') else text}")["value"]
    except tomllib.TOMLDecodeError:
        value = text  # A bare word.
    return tidy_name(field), value


@contextlib.contextmanager
def playing() -> Iterator[Callable[[int, int], None]]:
    """Show progress on stderr, and send there whatever agents print, even from C or a child process."""
    sys.stdout.flush()
    stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        with contextlib.redirect_stdout(sys.stderr), _bar() if sys.stderr.isatty() else _plain_lines() as progress:
            yield progress
    finally:
        sys.stdout.flush()
        os.dup2(stdout, 1)
        os.close(stdout)


@contextlib.contextmanager
def _bar() -> Iterator[Callable[[int, int], None]]:
    columns = ("Playing", bars.BarColumn(), bars.TaskProgressColumn(), bars.TimeRemainingColumn())
    with bars.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


@contextlib.contextmanager
def _plain_lines() -> Iterator[Callable[[int, int], None]]:
    began = shown = time.monotonic()

    def show(done: int, total: int) -> None:
        nonlocal shown
        if done == total or time.monotonic() - shown >= PLAIN_PROGRESS_SECONDS:
            shown = time.monotonic()
            print(f"Played {done:,} of {total:,} deals in {shown - began:.0f} s", file=sys.stderr, flush=True)

    yield show


def show(found: Any, as_json: bool) -> None:
    if as_json:
        print(json.dumps(found.to_dict(), indent=2, allow_nan=False))
    else:
        Console(width=None if sys.stdout.isatty() else 160).print(found)
