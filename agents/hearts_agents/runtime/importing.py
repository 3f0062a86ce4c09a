"""Importing a class that the user has named."""

import hashlib
import importlib
import importlib.util
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, TypeAlias

from hearts_env import HeartsError

Classes: TypeAlias = str | type | Sequence[str | type] | None  # Each is a class, `module:Class` or `file.py:Class`.
_FROM_FILE = "_hearts_user_"


def user_path(text: str | os.PathLike[str]) -> Path:
    """With `~` expanded. Unlike `Path.expanduser`, this takes an unknown `~name` as it stands."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def names_a_class(spec: str) -> bool:
    home, _, name = spec.rpartition(":")
    return bool(home) and name.isidentifier() and not Path(spec).exists()


def listed_classes(given: Classes) -> list[str | type]:
    classes: list[Any] = [] if given is None else list(given) if isinstance(given, list | tuple) else [given]
    for each in classes:
        if not isinstance(each, str | type):
            raise HeartsError(f"network must be a class, module:Class or file.py:Class, not a {type(each).__name__}")
    return classes


def code_spec(given: str | Callable[..., Any]) -> str:
    """How a file records a class or a function."""
    if isinstance(given, str):
        return given
    given = given if hasattr(given, "__name__") else type(given)
    from_file = given.__module__.startswith(_FROM_FILE)
    return f"{sys.modules[given.__module__].__file__ if from_file else given.__module__}:{given.__name__}"


def as_class(given: str | type) -> type:
    return given if isinstance(given, type) else import_class(given)


def import_class(spec: str) -> type:
    """Find `module:Class` or `path/file.py:Class`."""
    if not names_a_class(spec):
        raise HeartsError(f"{spec!r} does not name a class; write module:Class or path/file.py:Class")
    if not isinstance(found := _import_name(spec), type):
        raise HeartsError("{} has no class {}".format(*spec.rsplit(":", 1)))
    return found


def import_function(spec: str) -> Callable[..., Any]:
    if not names_a_class(spec):
        raise HeartsError(f"{spec!r} does not name a function; write module:function or path/file.py:function")
    if not callable(found := _import_name(spec)):
        raise HeartsError("{} has no function {}".format(*spec.rsplit(":", 1)))
    return found


def _import_name(spec: str) -> Any:
    home, _, name = spec.rpartition(":")
    if home.endswith(".py") and not user_path(home).is_file():
        raise HeartsError(f"there is no file {home}")
    try:
        module = _import_file(user_path(home).resolve()) if home.endswith(".py") else _import_module(home)
    except Exception as error:
        raise HeartsError(f"cannot import {home}: {type(error).__name__}: {error}") from error
    return getattr(module, name, None)


def _search_also(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def _import_module(name: str) -> ModuleType:
    _search_also(Path.cwd())  # As `python -m` would; a console script does not.
    return importlib.import_module(name)


def _import_file(path: Path) -> ModuleType:
    name = f"{_FROM_FILE}{hashlib.sha256(bytes(path)).hexdigest()[:12]}"  # Two files may share a stem.
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec is not None
        assert spec.loader is not None
        _search_also(path.parent)
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
