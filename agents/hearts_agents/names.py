"""Agents' names, cut down to what tells them apart."""

import itertools
import re
from collections.abc import Iterable, Sequence

SHORT, LONGEST = 24, 32  # Letters: a path up to the first stays as it is, and any name beyond the second loses words.
_SPEC = re.compile(r"((?:(?:search|sampled)(?:@[^+]*)?\+)*)(.*)", re.IGNORECASE | re.DOTALL)
_WORD = re.compile(r"[^\W_]{1,12}(?:\.\d+)?[\W_]{0,3}|[\W_]{1,3}")


def short_names(names: Iterable[str]) -> list[str]:
    """`runs/a/checkpoints/000000000320.safetensors` becomes `a/320`. Only equal names come out the same."""
    names = list(names)
    full = list(dict.fromkeys(names))
    short = _unless_confused(_without_folders(full), full)
    short = _unless_confused(_without_words(short), short)
    return list(map(dict(zip(full, short, strict=True)).__getitem__, names))


def _without_folders(names: Sequence[str]) -> list[str]:
    """A path keeps its last two parts, and any folder that it needs to differ from another."""
    specs = []  # Each is its `search+` or `sampled+`, and then its path from the end.
    for name in names:
        prefix, path = _SPEC.findall(name)[0]
        specs.append([prefix, *(_parts(path)[::-1] if len(path) > SHORT else [path])])
    kept = _telling(specs, [{0, 1, 2} for _ in specs])
    return [
        spec[0] + "/".join(spec[place] for place in places[:0:-1]) for spec, places in zip(specs, kept, strict=True)
    ]


def _parts(path: str) -> list[str]:
    """Without what every run folder has."""
    path = re.sub(r"(?<=.)[/\\]checkpoints[/\\]0*(?=[^/\\.][^/\\]*$)", "/", path)
    return [part for part in re.split(r"[/\\]", path.replace(".safetensors", "")) if part] or [path]


def _without_words(names: Sequence[str]) -> list[str]:
    """A long name keeps its first word and its last, and any that it needs to differ from another."""
    worded = [_WORD.findall(name) if len(name) > LONGEST else [name] for name in names]
    shortened = []
    for words, places in zip(worded, _telling(worded, [{0, len(words) - 1} for words in worded]), strict=True):
        kept = set(places)
        for place in reversed(range(len(words))):  # Whatever room is left goes to the end, which says the most.
            if sum(len(words[each]) for each in kept | {place}) >= LONGEST:
                break
            kept.add(place)
        runs = itertools.groupby(range(len(words)), kept.__contains__)
        shortened.append("".join("".join(words[place] for place in run) if keep else "…" for keep, run in runs))
    return shortened


def _telling(names: Sequence[list[str]], kept: list[set[int]]) -> list[list[int]]:
    """The places of the parts to keep: those given, and the first that differs wherever two names would look alike."""
    while True:
        alike: dict[tuple[str, ...], list[int]] = {}
        places = [sorted(place for place in own if place < len(parts)) for parts, own in zip(names, kept, strict=True)]
        for number, (parts, own) in enumerate(zip(names, places, strict=True)):
            alike.setdefault(tuple(parts[place] for place in own), []).append(number)
        before = sum(map(len, kept))
        for group in alike.values():
            columns = enumerate(itertools.zip_longest(*(names[number] for number in group)))
            if (place := next((place for place, parts in columns if len(set(parts)) > 1), None)) is not None:
                for number in group:
                    kept[number].add(place)
        if sum(map(len, kept)) == before:
            return places


def _unless_confused(short: list[str], longer: Sequence[str]) -> list[str]:
    while confused := {name for name in short if short.count(name) > 1}:
        short = [own if name in confused else name for name, own in zip(short, longer, strict=True)]
    return short
