"""Names and figures in words."""

import math


def printable(name: str) -> str:
    """A name from a file or a user, with control characters spelled out so that they cannot drive a terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in name)


def with_interval(value: float, ci95: float | None) -> str:
    return f"{value:+.2f}" if ci95 is None else f"{value:+.2f} ± {ci95:.2f}"


def share_with_interval(share: float, ci95: float | None) -> str:
    """An interval that would pass 0% or 100% is given by its ends."""
    if ci95 is None:
        return f"{share:.1%}"
    if ci95 <= min(share, 1 - share):
        return f"{share:.1%} ± {100 * ci95:.1f}"
    return f"{share:.1%} ({max(math.floor(100 * (share - ci95)), 0)}–{min(math.ceil(100 * (share + ci95)), 100)})"


def duration(seconds: float) -> str:
    unit, size = next((pair for pair in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)) if seconds >= pair[1]), ("ns", 1e-9))
    return f"{seconds / size:.{1 if seconds < 10 * size else 0}f} {unit}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def short_number(number: float) -> str:
    suffix, size = next((pair for pair in (("B", 1e9), ("M", 1e6), ("k", 1e3)) if number >= pair[1]), ("", 1))
    return f"{number / size:g}{suffix}"
