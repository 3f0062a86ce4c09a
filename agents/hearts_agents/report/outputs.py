"""Where a command's results may go, so that no output destroys another, or an input."""

import itertools
import os
import re
import secrets
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

import webencodings

from hearts_agents.report.figures import FIGURE_MARK
from hearts_agents.runtime.files import PARTIAL, write_atomically
from hearts_agents.runtime.importing import user_path
from hearts_env import HeartsError
from hearts_env.records.notation import FORMAT, MAX_LINE

JOURNAL_FORMAT = "hearts-journal"
_FIGURE_STARTS = (b"\x89PNG", b"%PDF-1.4\n%\xac\xdc \xab\xba\n")
_MAX_FIGURE_BYTES = 16 << 20
_STREAMS = {1: "standard output", 2: "standard error"}
_RUN_FILES = ("run.json", "config.toml")  # A run folder's other files are not text.


def check_apart(outputs: Mapping[str, str | os.PathLike[str] | None]) -> None:
    """Refuse two flags that name one file, however it is spelled or linked."""
    paths = {flag: user_path(name) for flag, name in outputs.items() if name and name != os.devnull}
    for (flag, path), (other_flag, other) in itertools.combinations(paths.items(), 2):
        if _real(path) == _real(other) or _same_file(path, other):
            raise HeartsError(f"{flag} and {other_flag} both name {path}; give each a file of its own")
    for flag in ("--record", "--journal"):
        if (kept := paths.get(flag)) and (stream := _stream_to(kept)) and kept.is_file():
            raise HeartsError(f"{flag} and {_STREAMS[stream]} both go to {kept}; give each a file of its own")


def check_report(path: Path, figure: bool = False) -> None:
    """Refuse a place that cannot be written, or that holds something precious. Load the agents first.

    A figure may replace one of our own, though that is binary data.
    """
    try:
        if path.is_file() or path.is_dir():
            path.open("ab").close()
            if (contents := _precious(path)) and not (figure and _our_figure(path)):
                raise HeartsError(f"{path} holds {contents}, which a report must not replace; choose another file")
        if _replaceable(path):
            _real(path).parent.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=_real(path).parent).close()
    except OSError as error:
        raise HeartsError(f"cannot write {path}: {error.strerror}") from None


def write_report(path: Path, report: str | bytes) -> None:
    """Text, or the bytes of a figure."""
    check_report(path, isinstance(report, bytes))  # Games may have been saved there since play began.
    content = report if isinstance(report, bytes) else report.replace("\n", os.linesep).encode(errors="replace")
    if _replaceable(path):
        # A name of its own, which can be no file of the user's and no other command's.
        write_atomically(_real(path), content, _real(path).with_name(f".{secrets.token_hex(8)}{PARTIAL}"))
        return
    stream = _stream_to(path)
    try:
        with open(stream or path, "wb", closefd=not stream) as file:
            file.write(content)
    except BrokenPipeError:
        if stream:  # As with `| head`, which is no fault.
            raise
        raise HeartsError(f"cannot write {path}: its reader has gone") from None
    except OSError as error:
        raise HeartsError(f"cannot write {path}: {error.strerror}") from None


def _precious(path: Path) -> str | None:
    with path.open("rb") as file:
        text, _ = webencodings.decode(file.read(2 * MAX_LINE), "utf-8")
    if found := re.search(rf'"format"\s*:\s*"({FORMAT}|{JOURNAL_FORMAT})"', text):
        return "saved games" if found[1] == FORMAT else "a journal"
    if text.startswith("%PDF-"):
        return "a PDF document"
    if "\0" in text:
        return "a checkpoint or other binary data"
    real = _real(path)
    if real.name in _RUN_FILES and all(real.with_name(name).exists() for name in _RUN_FILES):
        return "a run's settings"
    loaded = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
    if real.suffix == ".py" or any(isinstance(source, str) and _same_file(path, source) for source in loaded):
        return "Python code"
    return None


def _our_figure(path: Path) -> bool:
    with path.open("rb") as file:
        content = file.read(_MAX_FIGURE_BYTES)
    # A paper that includes the figure holds its mark too, but does not start as matplotlib's files do.
    return content.startswith(_FIGURE_STARTS) and FIGURE_MARK.encode() in content


def _replaceable(path: Path) -> bool:
    """A device, a pipe or the command's own output must be written where it is."""
    return not path.exists() or (path.is_file() and _same_file(path, _real(path)) and not _stream_to(path))


def _stream_to(path: Path) -> int | None:
    return next((stream for stream in _STREAMS if _same_file(path, stream)), None)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # `Path.resolve` raises RuntimeError at a loop of links.


def _same_file(path: Path, other: Path | str | int) -> bool:
    try:
        return os.path.samefile(path, other)  # noqa: PTH121
    except OSError:
        return False
