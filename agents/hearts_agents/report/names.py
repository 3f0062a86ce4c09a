"""Agents' names, cut down to what tells them apart."""

import itertools
import re
from collections.abc import Iterable, Sequence

SHORT, LONGEST = 24, 32  # Letters. Names up to the first stay as they are, and one beyond the second loses words.
# Prefixes such as `search+`, then what is shortened, then a checkpoint's hands, in either way of writing them.
_SPEC = re.compile(
    r"((?:(?:search|sampled|greedy)(?:@[^+]*)?\+)*)(.*?)(?:(@\d+)|[/\\]checkpoints[/\\]0*(\w+)\.safetensors|\.safetensors)?",
    re.IGNORECASE | re.DOTALL,
)
_WORD = re.compile(r"[^\W_]{1,12}(?:\.\d+)?[\W_]{0,3}|[\W_]{1,3}")
_NO_PATH = re.compile(r'[<>"|*]')


def short_names(names: Iterable[str]) -> list[str]:
    """`runs/a/checkpoints/000000000320.safetensors` becomes `a/320`. Only equal names come out the same."""
    names = list(names)
    if max(map(len, names), default=0) <= SHORT:
        return names
    specs = {name: found.groups("") for name in names if (found := _SPEC.fullmatch(name))}
    # Runs are told apart by themselves, since their checkpoints' hands may differ by chance.
    runs = list(dict.fromkeys(run for _, run, _, _ in specs.values()))
    ends = _unless_confused(_without_folders(runs), runs)
    shown = dict(zip(runs, _unless_confused(_without_words(ends), ends), strict=True))
    short = [prefix + shown[run] + at + (hands and f"/{hands}") for prefix, run, at, hands in specs.values()]
    return list(map(dict(zip(specs, _unless_confused(short, list(specs)), strict=True)).__getitem__, names))


def distinct(names: Iterable[str]) -> list[str]:
    """A second `a` becomes `a (2)`."""
    taken: list[str] = []
    for name in names:
        numbered = (f"{name} ({number})" for number in itertools.count(2))
        taken.append(next(free for free in itertools.chain([name], numbered) if free not in taken))
    return taken


def _without_folders(names: Sequence[str]) -> list[str]:
    """A path keeps its last part, and any folder that it needs to differ from another."""
    paths = [[name] if _NO_PATH.search(name) else re.findall(r"[^/\\]+", name)[::-1] or [name] for name in names]
    kept = _telling(paths, [{0} for _ in paths])
    return ["/".join(path[place] for place in reversed(places)) for path, places in zip(paths, kept, strict=True)]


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
