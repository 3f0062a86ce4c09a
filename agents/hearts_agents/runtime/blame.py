"""Naming the user's code that failed."""

import contextlib
import inspect
import traceback
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import torch

import hearts_env
from hearts_env import HeartsError
from hearts_env.errors import suggestion

_NOT_THE_USERS = [Path(__file__).parents[1], *(Path(each.__file__ or "").parent for each in (hearts_env, np, torch))]


@contextlib.contextmanager
def blamed(culprit: str) -> Iterator[None]:
    """A command prints no traceback, and a worker process keeps its own, so the message says where it went wrong."""
    try:
        yield
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)[2:]
        own = [frame for frame in frames if not any(map(Path(frame.filename).is_relative_to, _NOT_THE_USERS))]
        place = f" ({own[-1].filename}, line {own[-1].lineno})" if own else ""
        raise HeartsError(f"{culprit} raised {type(error).__name__}: {error}{place}") from error


def check_options(owner: str, parameters: Sequence[inspect.Parameter], options: Iterable[str]) -> None:
    known = [each.name for each in parameters]
    for name in options:
        if name not in known and not any(each.kind is each.VAR_KEYWORD for each in parameters):
            raise HeartsError(
                f"{owner} has no option {name!r}; {suggestion(name, known) if known else 'it takes none'}"
            )
