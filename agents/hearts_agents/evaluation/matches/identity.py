"""Digests that tell one agent from another of the same name."""

import contextlib
import dis
import functools
import hashlib
import inspect
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from hearts_agents.exact.plans import TabularPolicy
from hearts_agents.neural.expert import Expert
from hearts_agents.players.adapter import AgentPlayer
from hearts_agents.players.player import Player
from hearts_agents.report.names import distinct
from hearts_env import Rules
from hearts_env.view import Episode

DEPTH = 3  # How far into a user's agent to look for modules, as in `agent.model.policy`.


def weights_by_name(players: Sequence[Player], rules: Rules, episode: Episode) -> dict[str, str | None]:
    """Two agents of one name are numbered, if their weights differ."""
    found = dict.fromkeys((player.name, weights_digest(player, rules, episode)) for player in players)
    return dict(zip(distinct(name for name, _ in found), (digest for _, digest in found), strict=True))


def weights_digest(player: Player, rules: Rules, episode: Episode) -> str | None:
    """Of the numbers alone, so it is the same for a module and for any checkpoint of it."""
    return _digest(array for part in _parts(player) for array in _weights(part, rules, episode))


def code_digest(player: Player) -> str | None:
    """Of a user's classes, their constructors' settings and their arrays. Whatever else they keep may be a counter."""
    agents = [part.agent for part in _parts(player) if isinstance(part, AgentPlayer)]
    return _digest(text.encode(errors="replace") for agent in agents for text in _code(agent))


def _digest(contents: Iterable[Any]) -> str | None:
    digest, empty = hashlib.sha256(), True
    for content in contents:
        digest.update(content)
        empty = False
    return None if empty else digest.hexdigest()


def _parts(player: Player) -> Iterator[Player]:
    yield player
    for inner in [player.policy] if hasattr(player, "policy") else getattr(player, "members", ()):
        if isinstance(inner, Player):
            yield from _parts(inner)


def _weights(player: Player, rules: Rules, episode: Episode) -> Iterator[np.ndarray]:
    if isinstance(player, Expert):
        yield from _weights(player.network_player(rules, episode), rules, episode)
    elif isinstance(player, TabularPolicy):
        yield from player.table
    elif isinstance(player, AgentPlayer):
        yield from _weights_within(player.agent, rules, episode, DEPTH, set())
    elif hasattr(player, "network"):
        yield from _tensors(player.network)


def _weights_within(owner: object, rules: Rules, episode: Episode, depth: int, seen: set[int]) -> Iterator[np.ndarray]:
    if id(owner) in seen or inspect.ismodule(owner) or inspect.isclass(owner):
        return
    seen.add(id(owner))
    if isinstance(owner, Player):
        yield from (array for part in _parts(owner) for array in _weights(part, rules, episode))
    elif "torch" in sys.modules and isinstance(owner, sys.modules["torch"].nn.Module):
        yield from _tensors(owner)
    elif depth:
        for each in _held_by(owner):
            yield from _weights_within(each, rules, episode, depth - 1, seen)


def _held_by(owner: object) -> list[object]:
    if inspect.isfunction(owner):  # As a `TextAgent`'s is, with its model in a variable.
        with contextlib.suppress(ValueError):  # One may have no value yet.
            variables = inspect.getclosurevars(owner)
            return [value for _, value in sorted({**variables.globals, **variables.nonlocals}.items())]
    if isinstance(owner, functools.partial):
        return [owner.func, *owner.args, *owner.keywords.values()]
    owner = owner.__self__ if inspect.ismethod(owner) else owner
    return list(owner if isinstance(owner, list | tuple) else _attributes(owner).values())


def _tensors(module: Any) -> Iterator[np.ndarray]:
    import torch

    for _, tensor in sorted(module.state_dict(keep_vars=True).items()):
        if isinstance(tensor, torch.Tensor) and not (torch.nn.parameter.is_lazy(tensor) or tensor.is_meta):
            plain = (tensor.dequantize() if tensor.is_quantized else tensor).detach().cpu().to_dense()
            yield plain.flatten().contiguous().view(torch.uint8).numpy()


def _attributes(owner: object) -> dict[str, Any]:
    return getattr(owner, "__dict__", {})


def _code(agent: object, depth: int = DEPTH) -> Iterator[str]:
    yield from (_source(made) for made in type(agent).__mro__ if not made.__module__.startswith("hearts_agents."))
    settings = inspect.signature(type(agent).__init__).parameters
    for name, value in _attributes(agent).items():
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            yield f"{name}={_digest([value.tobytes()])}"
        elif name.lstrip("_") in settings:
            yield from _setting(name, value, depth)


def _setting(name: str, value: Any, depth: int) -> Iterator[str]:
    """A function brings the settings that are bound to it, such as the name of a model."""
    bound: dict[Any, Any] = {}
    if isinstance(value, int | float | str | os.PathLike):
        yield f"{name}={value}"
    elif isinstance(value, functools.partial):
        bound = dict(enumerate((value.func, *value.args))) | value.keywords
    elif inspect.isfunction(value):
        yield f"{name}={_source(value)}"
        steps = list(dis.get_instructions(value))
        if value.__name__ == "<lambda>":  # Its source is its whole line, which others may share.
            yield repr([(step.opname, step.argval) for step in steps if not inspect.iscode(step.argval)])
        counters = {step.argval for step in steps if step.opname == "STORE_DEREF"}
        bound = dict(enumerate(value.__defaults__ or ())) | (value.__kwdefaults__ or {})
        with contextlib.suppress(ValueError):  # A variable may have no value yet.
            bound |= {key: each for key, each in inspect.getclosurevars(value).nonlocals.items() if key not in counters}
    elif inspect.isroutine(value):
        yield f"{name}={_source(value)}"
        yield from _code(value.__self__, depth - 1) if depth and inspect.ismethod(value) else ()
    elif depth and callable(value) and not inspect.isclass(value) and not hasattr(value, "named_modules"):
        yield from _code(value, depth - 1)
    for key, each in bound.items() if depth else ():
        yield from _setting(f"{name}.{key}", each, depth - 1)


def _source(code: Any) -> str:
    with contextlib.suppress(OSError, TypeError):  # What is built in, or typed at a prompt, has none.
        return inspect.getsource(code)
    return code.__name__
