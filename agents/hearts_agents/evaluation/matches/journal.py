"""A journal: a JSON Lines file with a line for each finished deal of each match.

A header says what the lines after it are of. Any number may follow, so journals that are joined end to end are one.
"""

import contextlib
import json
import os
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import webencodings
from pydantic import BaseModel, ValidationError

import hearts_env
from hearts_agents.evaluation.matches.identity import code_digest, weights_digest
from hearts_agents.evaluation.matches.match import Match
from hearts_agents.evaluation.matches.tally import blank_counts
from hearts_agents.report.names import distinct
from hearts_agents.report.outputs import JOURNAL_FORMAT
from hearts_agents.report.wording import printable
from hearts_agents.runtime.importing import user_path
from hearts_env import HeartsError, Rules
from hearts_env.records.reader import CutShortWarning, RecordError, whole_lines

Journals: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | None
VERSION = 1
TRIAL_DEALS = 2
_OTHER = "give this run a journal of its own"


class Entrant(BaseModel):
    weights: str | None = None
    code: str | None = None


class Header(BaseModel):
    hearts_version: str
    rules: dict[str, Any]
    episode: str
    seating: str
    seed: int
    agents: dict[str, Entrant]
    matches: list[tuple[str, ...]]  # Each is its agents' names. A deal's line gives its place in this list.

    @classmethod
    def of(cls, matches: Sequence[Match]) -> "Header":
        deals, players = matches[0].deals, dict.fromkeys(player for match in matches for player in match.players)
        names = dict(zip(players, distinct(printable(player.name) for player in players), strict=True))
        weights = {own: weights_digest(own, deals.rules, deals.episode) for own in players}
        setting: dict[str, Any] = deals.setting() | {"rules": deals.rules.to_dict()}
        return cls(
            hearts_version=hearts_env.__version__,
            **setting,
            agents={names[own]: Entrant(weights=weights[own], code=code_digest(own)) for own in players},
            matches=[tuple(names[player] for player in match.players) for match in matches],
        )

    def difference(self, ours: "Header") -> str | None:
        """Why its deals would not be ours. One of the two may have more matches than the other."""
        if changes := Rules.preset(**self.rules).changes_from(Rules.preset(**ours.rules)):
            return f"other rules, with {', '.join(f'{field}={value}' for field, value in changes.items())}"
        for field in ("episode", "seating", "seed"):
            if getattr(self, field) != getattr(ours, field):
                return f"{field} {getattr(self, field)}, and not {getattr(ours, field)}"
        if (gone := set(self.matches) - set(ours.matches)) and set(ours.matches) - set(self.matches):
            return f"other agents, such as {' against '.join(min(gone))}"
        reweighted = (name for name, own in ours.agents.items() if self.agents.get(name, own).weights != own.weights)
        return next((f"other weights for {name}" for name in reweighted), None)

    def recoded(self, ours: "Header") -> list[str]:
        return [name for name, own in ours.agents.items() if self.agents.get(name, own).code not in (None, own.code)]


class Journal:
    """It reads all of the files, and adds to the first."""

    def __init__(self, paths: Sequence[Path], matches: Sequence[Match]) -> None:
        self._paths, self._header, self.existed = paths, Header.of(matches), paths[0].exists()
        self._places = {match: place for place, match in enumerate(matches)}
        self._size = -1  # As we left it.

    def read(self, play: Callable[[Match, range], np.ndarray]) -> Iterator[tuple[Match, np.ndarray]]:
        """The deals that it has of each match. An agent whose code has changed must `play` a few of them as before."""
        if self._paths[0].exists() and not self._paths[0].is_file():
            raise HeartsError(f"a journal must be a plain file, and {self._paths[0]} is none")
        found: dict[Match, dict[int, np.ndarray]] = {match: {} for match in self._places}
        trials: dict[tuple[str, str], list[tuple[str, Match, np.ndarray]]] = {}
        played_as_it_is: set[Match] = set()
        for path in self._paths[not self.existed :]:
            for where, recoded, match, counts in self._deals(path):
                if (number := int(counts["deal"][0])) in match.deals.numbers:
                    found[match].setdefault(number, counts)
                    played_as_it_is |= {match} if not recoded else set()
                for name, code in recoded:
                    if len(trial := trials.setdefault((name, code), [])) < TRIAL_DEALS:
                        trial.append((where, match, counts))
        for (name, _), trial in trials.items():
            own = [match for names, match in zip(self._header.matches, found, strict=True) if name in names]
            if all(len(found[match]) == len(match.deals) and match not in played_as_it_is for match in own):
                raise _recoded(trial[0][0], name, "the result would be wholly the old one's")
            _check_plays_alike(name, trial, play)
        self._append("")  # A wrong path should fail now, not after the first deal.
        for match, deals in found.items():
            if deals:
                yield match, np.concatenate([deals[number] for number in sorted(deals)], dtype=deals[min(deals)].dtype)

    def write(self, match: Match, counts: np.ndarray) -> None:
        """A field that is zero is left out."""
        names = [name for name in counts.dtype.names or () if name == "deal" or counts[name].any()]
        rows = zip(*(counts[name].tolist() for name in names), strict=True)
        deals = ({"match": self._places[match]} | dict(zip(names, row, strict=True)) for row in rows)
        self._append("".join(map(_line, deals)))

    def _deals(self, path: Path) -> Iterator[tuple[str, list[tuple[str, str]], Match, np.ndarray]]:
        """Each with the place of its header, and the names and digests of its agents whose code has changed."""
        ours = dict(zip(self._header.matches, self._places, strict=True))
        blanks = {match: blank_counts(match.deals, [0]) for match in self._places}
        header = None
        for number, values in _lines(path):
            if isinstance(values, dict) and values.get("format") == JOURNAL_FORMAT:
                header = _header(where := f"{path}, line {number}", values)
                difference, recoded = header.difference(self._header), header.recoded(self._header)
                continue
            if header is None:
                raise HeartsError(f"{path} is no journal, so it is kept as it is; choose another file")
            if difference:  # Only now, since a header with no deals loses nothing.
                raise HeartsError(f"{path} is a journal of {printable(difference)}; {_OTHER}")
            try:
                names = header.matches[range(len(header.matches)).index(values["match"])]
                if match := ours.get(names):
                    changed = [(name, str(header.agents[name].code)) for name in recoded if name in names]
                    yield where, changed, match, _counts(values, blanks[match])
            except (LookupError, TypeError, ValueError, OverflowError):
                raise _damaged(path, number) from None

    def _append(self, lines: str) -> None:
        """All of the lines or none. Other commands may share the file, so our header follows whatever they wrote."""
        path = self._paths[0]
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("a+b", buffering=0) as file:
                if sys.platform != "win32":
                    import fcntl

                    fcntl.flock(file, fcntl.LOCK_EX)
                if not lines:
                    return
                file.seek(0)
                encoding, size = webencodings.decode(file.read(3), "utf-8")[1].name, file.seek(0, os.SEEK_END)
                if size != self._size:
                    lines = _line({"format": JOURNAL_FORMAT, "version": VERSION, **self._header.model_dump()}) + lines
                    file.seek(max(size - len(newline := "\n".encode(encoding)), 0))
                    lines = lines if file.read() in (b"", newline) else "\n" + lines  # A crash cut the last one short.
                content = memoryview(lines.encode(encoding))
                try:
                    while content:
                        content = content[file.write(content) :]
                    os.fsync(file.fileno())
                except OSError:
                    with contextlib.suppress(OSError):
                        file.truncate(size)
                    raise
                self._size = file.tell()
        except OSError as error:
            raise HeartsError(f"cannot write {path}: {error.strerror}; the deals that it has are intact") from error


def journal_paths(journal: Journals) -> list[Path]:
    given: Any = [] if journal is None else journal if isinstance(journal, list | tuple) else [journal]
    if not all(isinstance(path, str | os.PathLike) and os.fspath(path) for path in given):
        raise HeartsError(f"journal must be the path of a file, or a list of them, not {journal!r}")
    return [user_path(path).absolute() for path in given]


def _line(values: dict[str, Any]) -> str:
    return json.dumps(values, separators=(",", ":"), ensure_ascii=False) + "\n"


def _lines(path: Path) -> Iterator[tuple[int, Any]]:
    """A line that a crash cut short is passed over, and so its deal is played again."""
    lines, started = whole_lines(path), False
    try:
        while True:
            with warnings.catch_warnings(action="ignore", category=CutShortWarning):
                if (line := next(lines, None)) is None:
                    return
            started = True
            yield line
    except RecordError as error:
        if started:
            raise _damaged(path, error.line) from None
        yield error.line, None


def _header(where: str, values: dict[str, Any]) -> Header:
    if (version := values.get("version")) not in range(1, VERSION + 1):
        reads = f"this release reads up to {VERSION}; upgrade hearts-env"
        raise HeartsError(f"{where}: the journal has format {ascii(version)[:40]}, and {reads}")
    try:
        header = Header.model_validate(values)
        Rules.preset(**header.rules)
    except ValidationError as error:
        raise HeartsError(f"{where}: the header's {error.errors()[0]['loc'][0]} is damaged") from None
    except HeartsError as error:
        raise HeartsError(f"{where}: the header's rules are damaged: {error}") from None
    return header


def _counts(values: dict[str, Any], blank: np.ndarray) -> np.ndarray:
    counts = blank.copy()
    for name in values.keys() & (counts.dtype.names or ()):
        counts[name] = given = np.array([values[name]])
        if given.shape != counts[name].shape or not (np.isfinite(given) & (counts[name] == given)).all():
            raise ValueError(name)
    if values["hands"] < 1 or values["deal"] < 0:
        raise ValueError
    return counts


def _damaged(path: Path, line: int) -> HeartsError:
    return HeartsError(f"{path}, line {line} is damaged; if it is one deal's, delete it to have that played again")


def _check_plays_alike(
    name: str, trial: list[tuple[str, Match, np.ndarray]], play: Callable[[Match, range], np.ndarray]
) -> None:
    """So a crash can be mended and the run go on, while a new strategy does not get the old one's results."""
    for where, match, counts in trial:
        number = int(counts["deal"][0])
        again = play(match, range(number, number + 1))
        if not all(np.array_equal(again[field], counts[field]) for field in ("points", "queens", "passed")):
            raise _recoded(where, name, f"it plays {match.deals.unit} {number} otherwise")


def _recoded(where: str, name: str, harm: str) -> HeartsError:
    return HeartsError(
        f"{where}: the code or settings of {name} have changed, and {harm}; "
        f'{_OTHER}, or set its "code" there to null if it is still the same agent'
    )
