"""All that an algorithm holds, as JSON and tensors. Reading it runs no code, but fills what the constructor made."""

import copy
import dataclasses
import datetime
import enum
import functools
import inspect
import io
import itertools
import json
import logging
import random
import sys
import weakref
from collections import Counter, OrderedDict, defaultdict, deque
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pydantic
import safetensors.torch
import torch
from torch import Tensor, nn
from torch.utils.hooks import RemovableHandle

from hearts_agents.neural import checks
from hearts_agents.neural.network import Network
from hearts_agents.training.rollout.batch import Rollout
from hearts_agents.training.rollout.positions import Positions
from hearts_agents.training.rollout.replay import ReplayBuffer
from hearts_env import HeartsError, Rules
from hearts_env.layout import Layout

Node: TypeAlias = Any  # A JSON scalar stands for itself. Anything else is [kind, ...].
_CONTAINERS: dict[str, Any] = {
    kind.__name__: kind for kind in (list, tuple, set, frozenset, deque, dict, defaultdict, OrderedDict, Counter)
}
# The constructor makes these again. The first kind is known by its identity, and the second by its value.
_CODE = (type, type(sys), functools.partial, np.ufunc, logging.Logger, weakref.ref, RemovableHandle)
_IMMUTABLE = (pydantic.BaseModel, Rules, Layout, range, slice, bytes, np.dtype, datetime.date, datetime.timedelta)
_TORCHS_OWN = {*vars(nn.Module()), "_compiled_call_impl"}


def is_users(kind: type) -> bool:
    return kind.__module__.partition(".")[0] not in ("torch", "hearts_agents", "builtins", "abc")


def _state_of(thing: Any) -> Any:
    """Of a random generator, or of anything but a module that has a `state_dict`; or else None."""
    if isinstance(bits := getattr(thing, "bit_generator", thing), np.random.BitGenerator):
        return bits.state
    if isinstance(thing, np.random.RandomState | torch.Generator):
        return thing.get_state()
    if isinstance(thing, random.Random):
        return thing.getstate()
    return thing.state_dict() if hasattr(thing, "load_state_dict") and not isinstance(thing, nn.Module) else None


def _set_state(thing: Any, state: Any) -> None:
    if isinstance(bits := getattr(thing, "bit_generator", thing), np.random.BitGenerator):
        bits.state = state
    else:
        next(filter(None, (getattr(thing, name, None) for name in ("load_state_dict", "set_state", "setstate"))))(state)


def _fields(thing: Any) -> dict[str, Any] | None:
    """Of a module, a named tuple, or an object that is nothing but its attributes; or else None."""
    if isinstance(thing, nn.Module):
        plain = {name: each for name, each in vars(thing).items() if name not in _TORCHS_OWN}
        if not is_users(type(thing)):  # Its options may have been changed, and the rest is derived from its tensors.
            options = [name for name, each in plain.items() if name[0] != "_" and np.isscalar(each)]
            plain = {name: each for name, each in plain.items() if name in (*options, "league_shares")}
        tensors = (
            named(recurse=False, remove_duplicate=False) for named in (thing.named_parameters, thing.named_buffers)
        )
        return dict(itertools.chain(*tensors, thing.named_children())) | plain
    if isinstance(thing, tuple) and hasattr(thing, "_asdict"):
        return thing._asdict()
    if isinstance(thing, Positions | Rollout) or not (hasattr(thing, "__dict__") or hasattr(thing, "__slots__")):
        return None
    try:
        reduced: Any = thing.__reduce_ex__(4)  # It refuses files, locks and the like.
    except (TypeError, RuntimeError):
        return None
    fields = next(iter(reduced[2:3]), None) or {}
    if isinstance(fields, tuple) and hasattr(thing, "__slots__"):
        fields = (fields[0] or {}) | fields[1]
    elif isinstance(fields, list) and dataclasses.is_dataclass(thing):  # A frozen one with slots.
        fields = {field.name: getattr(thing, field.name) for field in dataclasses.fields(thing)}
    return fields if isinstance(fields, dict) and not any(reduced[3:]) else None


def _class_named(algorithm: nn.Module, name: str) -> Any:
    """One that is defined beside the algorithm's own, if any."""
    homes = [sys.modules.get(kind.__module__) for kind in type(algorithm).__mro__ if is_users(kind)]
    found = (each for home in homes if isinstance(each := getattr(home, name, None), type))
    return next((each for each in found if sys.modules.get(each.__module__) in homes), None)


def _kind(thing: Any) -> str:
    """A lazy layer changes its class when it is first called."""
    return (getattr(type(thing), "cls_to_become", None) or type(thing)).__name__


def _item(path: str, key: Any, place: int) -> str:
    return f"{path}[{key!r}]" if isinstance(key, str | int) else f"{path}.values()[{place}]"


class _Weights:
    """`state_dict()` and `detach()` give views of them, which must not be taken for copies."""

    def __init__(self, algorithm: nn.Module, network: Network) -> None:
        self._own = {*algorithm.parameters(), *network.buffers()}
        self._storages = {each.untyped_storage() for each in self._own}

    def have_a_view_in(self, tensor: Tensor) -> bool:
        return tensor not in self._own and not tensor.is_sparse and tensor.untyped_storage() in self._storages


class Saver:
    """It is made with a new algorithm, and notes what a resumed run's constructor will have made too."""

    def __init__(self, algorithm: nn.Module, network: Network) -> None:
        self._algorithm, self._network, self._name = algorithm, network, type(algorithm).__name__
        self._made: dict[str, Any] = {}
        self._equal_on_all: dict[int, tuple[Any, str]] = {}  # The trainer saves these parameters once.
        self._noting = True
        self.save()
        self._noting = False
        self._equal_on_all = {id(each): self._seen[id(each)] for each in algorithm.parameters()}
        optimisers = [each for each, _ in self._seen.values() if isinstance(each, torch.optim.Optimizer)]
        optimised = [each for optimiser in optimisers for group in optimiser.param_groups for each in group["params"]]
        checks.refuse_unregistered(algorithm, f"the algorithm {self._name}", optimised)

    def save(self) -> bytes:
        self._tensors: dict[str, Tensor] = {}
        self._weights = _Weights(self._algorithm, self._network)
        self._seen: dict[int, tuple[Any, str]] = {}  # Each thing is held, so that no other takes its id.
        self._remade: list[str] = []  # The paths under which a resumed run needs no help from the constructor.
        text = json.dumps(self._node(self._algorithm, ""))
        tensors, self._tensors = self._tensors, {}
        return safetensors.torch.save(tensors | {"json": as_tensor(text.encode())})

    def _node(self, value: Any, path: str) -> Node:
        if isinstance(value, enum.Enum):
            self._check_made(type(value), path)
            return ["member", value.name]
        if isinstance(value, np.number | np.bool_):
            return ["number", value.dtype.str, value.item()]
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, Path):
            return ["path", str(value)]
        if isinstance(value, torch.device | torch.dtype):
            return ["device" if isinstance(value, torch.device) else "dtype", str(value).removeprefix("torch.")]
        if inspect.ismethod(value) and getattr(value.__self__, value.__name__, None) == value:
            return ["method", self._node(value.__self__, f"{path}.__self__"), value.__name__]
        if inspect.isroutine(value) or isinstance(value, _CODE + _IMMUTABLE):
            self._check_made(value, path)
            return ["constant"]
        if id(value) in self._seen:
            return ["same", self._seen[id(value)][1]]
        self._seen[id(value)] = value, path
        if isinstance(value, Tensor):
            kept = None if self._equal_on_all.get(id(value), (0, 0))[1] == path else self._keep(value)
            learns = value.requires_grad and value.is_leaf
            return ["tensor", kept, isinstance(value, nn.Parameter), learns, self._weights.have_a_view_in(value)]
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            np.save(file := io.BytesIO(), value)
            return ["array", self._keep(as_tensor(file.getvalue()))]
        if type(value) in (*_CONTAINERS.values(), torch.Size):
            keyed = enumerate(value.items() if isinstance(value, dict) else enumerate(value))
            items = [
                [self._node(key, f"{path}.keys()[{at}]"), self._node(each, _item(path, key, at))]
                for at, (key, each) in keyed
            ]
            kind = "tuple" if isinstance(value, tuple) else type(value).__name__
            return ["container", kind, items, getattr(value, "maxlen", None)]
        return self._object(value, path)

    def _object(self, value: Any, path: str) -> Node:
        kind = _kind(value)
        if (state := _state_of(value)) is not None:
            self._check_made(kind, path)
            self._remade.append(inside := f"{path}.state_dict()")
            return ["state", self._node(state, inside)]
        if isinstance(value, ReplayBuffer) and value not in self._algorithm.modules():
            raise HeartsError(f"{self._name}{path} is a replay buffer in a plain container; use nn.ModuleList")
        if (fields := _fields(value)) is None:
            raise HeartsError(
                f"{self._name}{path} is a {kind}, which cannot be saved, so the run cannot be resumed; keep it "
                "in a global variable, or in an object with state_dict() and load_state_dict()"
            )
        if value is self._algorithm:
            fields = {name: each for name, each in fields.items() if name != "progress"}
        if type(value) is type(self._network):  # A resumed run can copy its network again.
            self._remade.append(f"{path}.")
        elif isinstance(value, nn.Module) or _class_named(self._algorithm, kind) is not type(value):
            self._check_made(kind, path)
        return ["object", kind, {name: self._node(each, f"{path}.{name}") for name, each in fields.items()}]

    def _check_made(self, what: Any, path: str) -> None:
        """For something that no file can make: a constant, or the name of a class."""
        if self._noting:
            self._made[path] = what
        elif not path.startswith(tuple(self._remade)) and self._made.get(path) != what:
            raise HeartsError(
                f"{self._name}{path} has become a {what if isinstance(what, str) else type(what).__name__} that the "
                "constructor did not make, so the run cannot be resumed; make it there, and change it in place"
            )

    def _keep(self, tensor: Tensor) -> str:
        self._tensors[name := str(len(self._tensors))] = tensor.detach().to("cpu", copy=True).contiguous()
        return name


def as_tensor(content: bytes) -> Tensor:
    return torch.from_numpy(np.frombuffer(content, np.uint8).copy())


class Loader:
    """It changes things in place where it can, since an optimiser, a scheduler or a closure may hold them too."""

    def __init__(self, algorithm: nn.Module, network: Network, saved: bytes) -> None:
        self._algorithm, self._network, self._tensors = algorithm, network, safetensors.torch.load(saved)
        self._by_path: dict[str, Any] = {}
        self._filled: set[int] = set()
        self._weights = _Weights(algorithm, network)

    def load(self) -> None:
        self._value(json.loads(self._tensors["json"].numpy().tobytes()), self._algorithm, "")

    def _value(self, node: Node, made: Any, path: str) -> Any:
        """`made` is what the constructor put in that place, if anything."""
        made = None if id(made) in self._filled else made  # Two things that began as one have parted.
        value: Any
        match node:
            case ["same", first]:
                return self._by_path[first]
            case ["member", name]:
                return type(made)[name]
            case ["number", dtype, number]:
                return np.dtype(dtype).type(number)
            case ["path", text]:
                return Path(text)
            case ["device", _]:
                return made if made == torch.device("cpu") else self._network.device
            case ["dtype", name]:
                return getattr(torch, name)
            case ["method", owner, name]:
                return getattr(self._value(owner, getattr(made, "__self__", None), f"{path}.__self__"), name)
            case ["constant"]:
                return made
            case ["tensor", *content]:
                value = self._tensor(made, path, *content)
            case ["array", kept]:
                value = np.load(io.BytesIO(self._tensors[kept].numpy().tobytes()), max_header_size=1 << 20)
                if isinstance(made, np.ndarray) and (made.shape, made.dtype) == (value.shape, value.dtype):
                    made[...], value = value, made
            case ["container", kind, items, most]:
                value = self._container(made, path, _CONTAINERS[kind], items, most)
            case ["state", state]:
                _set_state(value := made, self._value(state, _state_of(made), f"{path}.state_dict()"))
            case ["object", kind, nodes]:
                value = self._object(made, path, kind, nodes)
            case _:
                return node
        self._by_path[path] = value
        self._filled.add(id(value))
        return value

    def _tensor(self, made: Any, path: str, kept: str | None, is_parameter: bool, learns: bool, view: bool) -> Tensor:
        if isinstance(made, Tensor) and self._weights.have_a_view_in(made) and not view:
            made = None
        if kept is not None:
            saved = self._tensors[kept]
            if isinstance(made, Tensor) and made.is_leaf and (made.shape, made.dtype) == (saved.shape, saved.dtype):
                made.detach().copy_(saved)
            else:  # `load_state_dict` knows best where its tensors go.
                made = saved.to("cpu" if ".state_dict()" in path else self._network.device, copy=True)
                made = nn.Parameter(made, learns) if is_parameter else made
        return made.requires_grad_(learns)

    def _container(self, made: Any, path: str, kind: Any, items: list[Node], most: int | None) -> Any:
        made = made if isinstance(made, kind) else deque(maxlen=most) if kind is deque else kind()
        before, now = copy.copy(made) if isinstance(made, dict) else dict(enumerate(made)), {}
        for at, (key, node) in enumerate(items):
            key = self._value(key, None, f"{path}.keys()[{at}]")
            had = before[key] if getattr(made, "default_factory", None) else before.get(key)
            now[key] = self._value(node, had, _item(path, key, at))
        if isinstance(made, tuple | frozenset):
            return kind(now.values())
        made.clear()
        if isinstance(made, dict | set):
            made.update(now if isinstance(made, dict) else now.values())
        else:
            made.extend(now.values())
        return made

    def _object(self, made: Any, path: str, kind: str, nodes: dict[str, Node]) -> Any:
        if _kind(made) != kind and made is not self._algorithm:
            if kind == type(self._network).__name__:
                made = copy.deepcopy(self._network)
            elif named := _class_named(self._algorithm, kind):
                made = named._make(nodes) if issubclass(named, tuple) else object.__new__(named)
            else:
                raise HeartsError(f"it holds {path[1:]}, a {kind}, which the algorithm's constructor does not make")
        self._by_path[path], before = made, _fields(made) or {}
        fields = {name: self._value(node, before.get(name), f"{path}.{name}") for name, node in nodes.items()}
        if isinstance(made, tuple):
            return made._make(fields.values())  # type: ignore[attr-defined]
        if hasattr(made, "__setstate__") and not (isinstance(made, nn.Module) or hasattr(made, "__slots__")):
            made.__setstate__(fields)
            return made
        for name, value in fields.items():
            if name not in before or before[name] is not value:
                (setattr if isinstance(made, nn.Module) else object.__setattr__)(made, name, value)
        return made
