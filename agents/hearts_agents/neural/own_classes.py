"""Which of the classes that the user has named is a checkpoint's. Code is never imported on a file's word."""

import warnings
from collections.abc import Sequence
from pathlib import PurePath

from hearts_agents.runtime.importing import Classes, as_class, code_spec, listed_classes
from hearts_env import HeartsError


def class_for(recorded: str, named: Classes, checkpoint: str) -> type:
    given = listed_classes(named)
    if not given:
        raise HeartsError(
            f"it was trained with the network {recorded!r}, and code is never imported on a file's word; "
            "if you trust that class, name it with --network or load(..., network=)"
        )
    best = max(_likeness(recorded, each) for each in given)
    closest = {as_class(each): each for each in given if _likeness(recorded, each) == best}
    if len(closest) > 1:
        names = _names(list(closest.values()))
        problem = f"{names} fit it equally" if best else f"none of {names} has its name"
        raise HeartsError(f"it was trained with the network {recorded!r}, and {problem}")
    if not best:
        warnings.warn(f"{checkpoint} was trained with {recorded}, but is loaded as {_names(given)}", stacklevel=2)
    return next(iter(closest))


def _likeness(recorded: str, given: str | type) -> int:
    """How much of the two names agrees, counted from the end: the class, its module or file, and what holds that."""
    pairs = zip(*(reversed(_parts(spec)) for spec in (recorded, code_spec(given))), strict=False)
    return [*(one == other for one, other in pairs), False].index(False)


def _parts(spec: str) -> list[str]:
    home, _, name = spec.rpartition(":")
    return [*(PurePath(home.removesuffix(".py")).parts if home.endswith(".py") else home.split(".")), name]


def _names(given: Sequence[str | type]) -> str:
    return ", ".join(map(code_spec, given))
