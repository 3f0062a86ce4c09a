"""`hearts bench`."""

import contextlib
import dataclasses
import json
import os
import platform
import re
import sys
from pathlib import Path
from typing import Annotated

import tyro
from rich import box
from rich.console import Console
from rich.table import Column, Table

from hearts_agents.bench.suites import SUITES, Comparison
from hearts_agents.cli.flags import parse
from hearts_agents.cli.process import keep_freed_memory
from hearts_env import HeartsError, __version__
from hearts_env.errors import one_of


@dataclasses.dataclass
class Bench:
    """Measure speed. Each figure is a ratio to a rival that takes turns with it in the same run."""

    only: Annotated[tuple[str, ...], tyro.conf.arg(metavar="SUITE [...]")] = tuple(
        each for each in SUITES if each != "gpu"
    )
    """The suites to run. There is also `gpu`, for a machine that has one."""
    seconds: float = 2.0
    """About how long each rival runs. Longer gives steadier figures."""
    json: bool = False
    """Print one JSON object instead of a table."""


def _processor() -> str:
    with contextlib.suppress(OSError):
        if named := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            return named[1]
    return platform.machine()


def main(arguments: list[str]) -> None:
    flags = parse(Bench, "bench", arguments)
    suites = [one_of("--only", name, SUITES) for name in flags.only]
    if not 0 < flags.seconds <= 600:
        raise HeartsError(f"--seconds must be above 0 and up to 600, not {flags.seconds}")
    keep_freed_memory()
    found: list[Comparison] = []
    for name in suites:
        print(f"Measuring: {name}", file=sys.stderr, flush=True)
        found += SUITES[name](flags.seconds)
    machine = f"{_processor()}, {os.cpu_count()} cores, Python {platform.python_version()}"
    if flags.json:
        results = [row._asdict() | {"ratio": row.ratio} for row in found]
        print(json.dumps({"machine": machine, "hearts_version": __version__, "results": results}, indent=2))
        return
    numbers = (Column(title, justify="right") for title in ("per second", "rival", "ratio"))
    table = Table("work", "against", *numbers, box=box.SIMPLE_HEAD, caption=machine)
    for row in found:
        table.add_row(
            row.work, row.against, f"{row.rate:,.0f} {row.unit}", f"{row.rival_rate:,.0f}", f"{row.ratio:.2f}×"
        )
    Console(width=None if sys.stdout.isatty() else 160).print(table)
