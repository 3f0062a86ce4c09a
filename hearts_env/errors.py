"""Errors that the caller can mend. Commands print them as one line."""

import difflib
import operator
import reprlib
import sys
from collections.abc import Collection, Mapping
from typing import Any, TypeVar, cast

import numpy as np

Name = TypeVar("Name", bound=str)
MAX_DEPTH = 32


class HeartsError(ValueError):
    """Bad input: rules, a deal, a file or an argument."""


class IllegalActionError(HeartsError):
    """The rules forbid this action here. Nothing has changed."""


def suggestion(word: object, known: Collection[str]) -> str:
    """Say what was probably meant, to follow a semicolon."""
    close = difflib.get_close_matches(str(word)[:80].lower(), list(known), n=1)
    return f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(known)}"


def tidy_name(word: str) -> str:
    return word.strip().lower().replace("-", "_").replace(" ", "_")


def one_of(field: str, value: object, known: Collection[Name]) -> Name:
    """Match a name however it is capitalised or hyphenated."""
    if type(value) is str and value in known:
        return cast(Name, value)
    for name in known:
        if isinstance(value, str) and tidy_name(value) == name:
            return name
    raise HeartsError(f"{field} cannot be {reprlib.repr(value)}; {suggestion(value, known)}")


def whole_number(field: str, value: Any, low: int, high: int) -> int:
    if type(value) is int and low <= value <= high:  # Reading a view comes here for every card.
        return value
    try:
        whole = None if isinstance(value, bool | np.bool_) else operator.index(value)
    except TypeError:
        whole = None
    if whole is None or not low <= whole <= high:
        raise HeartsError(f"{field} must be a whole number from {low:,} to {high:,}, not {reprlib.repr(value)}")
    return whole


def listed(field: str, value: Any) -> list[Any]:
    try:
        if not isinstance(value, (str, bytes, dict)):
            return list(value)
    except TypeError:
        pass
    raise HeartsError(f"{field} must be a list, not {reprlib.repr(value)}")


def switch(field: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise HeartsError(f"{field} must be true or false, not {reprlib.repr(value)}")
    return bool(value)


def number(field: str, value: Any, low: float, high: float) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not low <= value <= high:
        raise HeartsError(f"{field} must be a number from {low:,} to {high:,}, not {reprlib.repr(value)}")
    return value


def check_size(name: str, value: Any, depth: int = 0) -> None:
    """Beyond these, Python itself fails to print a number or to walk a table."""
    if isinstance(value, int) and abs(value) > sys.float_info.max:
        raise HeartsError(f"{name} holds a number that is too large")
    if isinstance(value, Mapping | list | tuple | set):
        if depth == MAX_DEPTH:
            raise HeartsError(f"{name} is nested more than {MAX_DEPTH} deep")
        for item in (*value, *value.values()) if isinstance(value, Mapping) else value:
            check_size(name, item, depth + 1)
