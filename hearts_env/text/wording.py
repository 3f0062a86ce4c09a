"""Numbers and lists, as a sentence has them."""

from collections.abc import Iterable


def signed(number: int) -> str:
    return str(number).replace("-", "−")


def counted(number: int, noun: str) -> str:
    return f"{signed(number)} {noun}{'s' * (abs(number) != 1)}"


def in_a_list(words: Iterable[str], last_joint: str = "and") -> str:
    *others, last = words
    return f"{', '.join(others)} {last_joint} {last}" if others else last
