"""Streaming games from a file."""

import codecs
import io
import os
import warnings
from collections.abc import Iterator
from pathlib import Path

from hearts_env.errors import HeartsError
from hearts_env.records.checking import checked_game
from hearts_env.records.notation import MAX_LINE
from hearts_env.records.saved import SavedGame

# Files joined end to end have a BOM mid-way, and a power cut can leave zeros.
_PADDING = "\ufeff\0\x1a \t\n\u00a0"


class RecordError(HeartsError):
    """A line of a file is no legal game."""

    def __init__(self, message: str, line: int = 0) -> None:
        super().__init__(message)
        self.line = line


class CutShortWarning(UserWarning):
    """A line stops mid-way, as after a crash, and was skipped."""


def read_games(path: str | os.PathLike[str]) -> Iterator[SavedGame]:
    """The file's games, one at a time, each replayed through its rules."""
    for number, line in numbered_lines(path):
        if (game := read_line(path, number, line)) is not None:
            yield game


def numbered_lines(path: str | os.PathLike[str]) -> Iterator[tuple[int, str]]:
    """The lines that are not blank."""
    try:
        with Path(path).expanduser().open("rb") as raw:
            wide = raw.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
            # Bad UTF-8 is kept, so that the error can name its line.
            with io.TextIOWrapper(raw, *(("utf-16", "replace") if wide else ("utf-8", "surrogateescape"))) as text:
                for number, line in enumerate(iter(lambda: text.readline(MAX_LINE + 1), ""), 1):
                    if len(line) > MAX_LINE:
                        raise _error(path, number, f"the line is longer than the limit of {MAX_LINE:,} characters")
                    if line := line.strip(_PADDING):
                        yield number, line
    except OSError as error:
        raise HeartsError(f"cannot read {path}: {error.strerror or error}") from error


def read_line(path: str | os.PathLike[str], number: int, line: str) -> SavedGame | None:
    """None, with a warning, for a line that was cut short."""
    from pydantic_core import from_json  # Unlike `json`, it tells text that ends early from text that is wrong.

    try:
        values = from_json(line.encode(errors="surrogateescape"))
    except ValueError as error:
        if str(error).startswith("EOF while parsing") and line.startswith("{"):
            warnings.warn(f"{path}, line {number} is cut short, so its game is skipped", CutShortWarning, stacklevel=3)
            return None
        reason = str(error).replace("line 1 column", "column")
        raise _error(path, number, f"{reason}; a file of saved games has a JSON object on each line") from None
    try:
        return checked_game(values, number)
    except HeartsError as error:
        raise _error(path, number, str(error)) from None


def _error(path: str | os.PathLike[str], number: int, reason: str) -> RecordError:
    return RecordError(f"{path}, line {number}: {reason}", number)
