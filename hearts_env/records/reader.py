"""Streaming games from a file."""

import array
import io
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import webencodings

from hearts_env.errors import HeartsError
from hearts_env.records.checking import checked_game
from hearts_env.records.notation import MAX_LINE
from hearts_env.records.saved import SavedGame

# Files joined end to end have a BOM mid-way, a power cut can leave zeros, and UTF-16 can stop in mid-character.
_PADDING = "\ufeff\0\x1a \t\n\u00a0\ufffd"
_CUT_SHORT = object()


class RecordError(HeartsError):
    """A line of a file is no legal game, or has over 16,000,000 characters. `line` is its number."""

    def __init__(self, message: str, line: int = 0) -> None:
        super().__init__(message)
        self.line = line


class FileReplacedError(HeartsError):
    """A file no longer begins with the games that were read from it."""


class CutShortWarning(UserWarning):
    """A line stops mid-way, as after a crash, and was skipped."""


def read_games(path: str | os.PathLike[str]) -> Iterator[SavedGame]:
    """The file's games, one at a time, each replayed through its rules."""
    for number, values in whole_lines(path):
        yield _checked(path, number, values)


class GameIndex:
    """The games of one file, which may grow. If another file takes its place, that one's are never given."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path, self._hashes = path, array.array("q")

    def __len__(self) -> int:
        return len(self._hashes)

    def scan(self, start: int = 0) -> Iterator[tuple[int, Any]]:
        """As `whole_lines`, from the game at `start`. Only one thread may go past the games that are known."""
        count = 0
        for number, line in _numbered_lines(self.path):
            if count == len(self):
                if (values := _whole(self.path, number, line)) is _CUT_SHORT:
                    continue
                self._hashes.append(hash(line))
            elif hash(line) == self._hashes[count]:
                values = None if count < start else _parsed(self.path, number, line)
            elif _parsed(self.path, number, line) is _CUT_SHORT:
                continue
            else:
                break
            if (count := count + 1) > start:
                yield number, values
        if count < len(self):
            raise FileReplacedError(f"{self.path} has been replaced by another file")

    def game(self, place: int) -> SavedGame:
        """One of those known, without the cost of checking the others."""
        return _checked(self.path, *next(self.scan(place)))


def whole_lines(path: str | os.PathLike[str]) -> Iterator[tuple[int, Any]]:
    """The number and the JSON values of each line that is neither blank nor cut short."""
    for number, line in _numbered_lines(path):
        if (values := _whole(path, number, line)) is not _CUT_SHORT:
            yield number, values


def _whole(path: str | os.PathLike[str], number: int, line: str) -> Any:
    if (values := _parsed(path, number, line)) is _CUT_SHORT:
        warnings.warn(f"{path}, line {number} is cut short, so its game is skipped", CutShortWarning, stacklevel=4)
    return values


def _numbered_lines(path: str | os.PathLike[str]) -> Iterator[tuple[int, str]]:
    try:
        with Path(os.path.expanduser(path)).open("rb") as file:  # noqa: PTH111
            encoding = webencodings.decode(file.peek()[:3], "utf-8")[1].name  # By the BOM, if there is one.
            # Bad UTF-8 is kept, so that the parser's error can name its line. Python can keep no other encoding's.
            with io.TextIOWrapper(file, encoding, "surrogateescape" if encoding == "utf-8" else "replace") as text:
                for number, line in enumerate(iter(lambda: text.readline(MAX_LINE + 1), ""), 1):
                    if len(line) > MAX_LINE:
                        raise _error(path, number, f"the line is longer than the limit of {MAX_LINE:,} characters")
                    if whole := line.strip(_PADDING):
                        yield number, whole
    except OSError as error:
        raise HeartsError(f"cannot read {path}: {error.strerror or error}") from error


def _parsed(path: str | os.PathLike[str], number: int, line: str) -> Any:
    from pydantic_core import from_json  # Unlike `json`, it tells text that ends early from text that is wrong.

    try:
        return from_json(line.encode(errors="surrogateescape"))
    except ValueError as error:
        if str(error).startswith("EOF while parsing") and line.startswith("{"):
            return _CUT_SHORT
        reason = str(error).replace("line 1 column", "column")
        raise _error(path, number, f"{reason}; a file of saved games has a JSON object on each line") from None


def _checked(path: str | os.PathLike[str], number: int, values: Any) -> SavedGame:
    try:
        return checked_game(values, number)
    except HeartsError as error:
        raise _error(path, number, str(error)) from None


def _error(path: str | os.PathLike[str], number: int, reason: str) -> RecordError:
    return RecordError(f"{path}, line {number}: {reason}", number)
