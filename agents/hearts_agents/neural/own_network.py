"""A user's own `nn.Module`, which reads one of the environment's observations."""

import copy
import inspect
import math
import warnings
from collections.abc import Iterable
from pathlib import PurePath
from typing import Any, Self

import torch
from torch import Tensor, nn

from hearts_agents.neural import checks
from hearts_agents.neural.network import ILLEGAL_LOGIT, Network, widened
from hearts_agents.runtime.blame import blamed, check_options
from hearts_agents.runtime.importing import Classes, as_class, code_spec, listed_classes
from hearts_env import HeartsError
from hearts_env.cards import ACTIONS
from hearts_env.layout import Layout


def class_for(recorded: str, named: Classes, checkpoint: str) -> type:
    """Which of the classes that the user has named is a checkpoint's."""
    given = listed_classes(named)
    if not given:
        raise HeartsError(
            f"it was trained with the network {recorded!r}, and code is never imported on a file's word; "
            "if you trust that class, name it with --network or load(..., network=)"
        )
    best = max(_likeness(recorded, each) for each in given)
    closest = {as_class(each): each for each in given if _likeness(recorded, each) == best}
    names = ", ".join(map(code_spec, closest.values()))
    if len(closest) > 1:
        problem = f"{names} fit it equally" if best else f"none of {names} has its name"
        raise HeartsError(f"it was trained with the network {recorded!r}, and {problem}")
    if not best:
        warnings.warn(f"{checkpoint} was trained with {recorded}, but is loaded as {names}", stacklevel=2)
    return next(iter(closest))


def _likeness(recorded: str, given: str | type) -> int:
    """How much of the two names agrees, counted from the end: the class, its module or file, and what holds that."""
    pairs = zip(*(reversed(_parts(spec)) for spec in (recorded, code_spec(given))), strict=False)
    return [*(one == other for one, other in pairs), False].index(False)


def _parts(spec: str) -> list[str]:
    home, _, name = spec.rpartition(":")
    return [*(PurePath(home.removesuffix(".py")).parts if home.endswith(".py") else home.split(".")), name]


def build_own_network(made: type, options: dict[str, Any], layout: Layout, reads_totals: bool) -> "OwnNetwork":
    """Make the module, and check it."""
    name, parameters = f"the network {made.__name__}", inspect.signature(made).parameters
    if not issubclass(made, nn.Module):
        raise HeartsError(f"{name} is not a torch.nn.Module")
    check_options(name, list(parameters.values()), options)
    first = [{"rules": layout.rules, "layout": layout}.get(key, layout.size) for key in list(parameters)[:1]]
    with blamed(f"making {name}"):
        module = made(*([] if next(iter(parameters), None) in options else first), **options)
    checks.refuse_unregistered(module, name)
    if next(module.parameters(), None) is None:
        raise HeartsError(f"{name} has no parameters to learn")
    for key, value in module.state_dict(keep_vars=True).items():
        if not isinstance(value, Tensor):
            raise HeartsError(f"a checkpoint holds only tensors, and in {name}, {key} is a {type(value).__name__}")
    network = OwnNetwork(module, layout, reads_totals).eval()
    network.try_out()
    network.has_value, network.is_stochastic = checks.examine(network)
    return network


class OwnNetwork(Network):
    """Gives the module what its signatures ask for. docs/extending.md says what they may."""

    takes_masks = False
    _memory_shape: tuple[int, ...] = ()

    def __init__(self, module: nn.Module, layout: Layout, reads_totals: bool) -> None:
        super().__init__()
        self.module, self.layout, self.reads_totals = module, layout, reads_totals
        further = list(inspect.signature(type(module).forward).parameters.values())[2:]  # After the observations.
        if hasattr(module, "initial_memory"):
            if len(further) < 2:
                raise HeartsError(f"{self.label} has initial_memory, so give it forward(observations, masks, memory)")
            self._memory_shape = tuple(self._first_memory(2).shape[1:])
            self.memory_size, further = math.prod(self._memory_shape), further[:1] + further[2:]
        self.takes_masks = any(self.memory_size or each.name == "masks" or _is_required(each) for each in further[:1])
        # In second place, a `state` is more likely a recurrent one.
        named = [each for each in further if each.name == "states" or (each.name == "state" and self.takes_masks)]
        self.reads_states, self._states_name = bool(named), named[0].name if named else ""
        if any(map(_is_required, named)):
            raise HeartsError(f"{self.label} gets no states in play, so give it {self._states_name}=None")
        self.merges_equal_cards = bool(getattr(module, "merges_equal_cards", False))
        self.auxiliary_name = "auxiliary" if hasattr(module, "auxiliary_loss") else None

    @property
    def label(self) -> str:
        return f"the network {type(self.module).__name__}"

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """`weight_norm` and its like keep a tensor with a graph behind it, which torch refuses to copy."""
        for kept in (value for module in self.modules() for value in vars(module).values()):
            if isinstance(kept, Tensor) and not kept.is_leaf:
                memo[id(kept)] = kept.detach()
        twin = memo[id(self)] = copy.copy(self)
        vars(twin).update(copy.deepcopy(vars(twin), memo))
        return twin

    def forward(self, observations: Tensor, masks: Tensor, states: Tensor | None = None) -> tuple[Tensor, Tensor]:
        if not self.memory_size:
            logits, values = self.step(observations, masks, states)
        elif past := getattr(observations, "past", None):  # The trainer's observations know what led to them.
            logits, values, _ = past.unrolled(self, observations, masks, states)
        else:
            raise HeartsError(
                f"{self.label} has a memory, so give it the observations of a batch or of turns just as they are; "
                "for some of their rows, use batch.take"
            )
        return logits, values

    def initial_memory(self, rows: int) -> Tensor:
        return self._flat(self._first_memory(rows), rows, "initial_memory").to(self.device)

    def step(self, observations: Tensor, masks: Tensor, states: Tensor | None, *memory: Tensor) -> tuple[Tensor, ...]:
        logits, values, *after = self._call(observations, masks, states, *memory)
        kept = (self._flat(each, masks.shape[0], "forward") for each in after)
        return widened(logits).masked_fill(masks == 0, ILLEGAL_LOGIT), widened(values).flatten(), *kept

    def _first_memory(self, rows: int) -> Tensor:
        with blamed(f"initial_memory of {self.label}"):
            memory = self.module.initial_memory(rows)  # type: ignore[operator]
        floats = isinstance(memory, Tensor) and memory.is_floating_point() and memory.numel()
        if not floats or memory.shape[:1] != (rows,):
            raise HeartsError(
                f"initial_memory of {self.label} must return one tensor of floats, [rows, ...]; for {rows} rows it "
                f"returned {_shape(memory)}. Stack an LSTM's two states along dimension 1"
            )
        return memory

    def _flat(self, memory: Any, rows: int, source: str) -> Tensor:
        if _shape(memory) != (due := [rows, *self._memory_shape]):
            raise HeartsError(f"{source} of {self.label} must return a memory of {due}, not {_shape(memory)}")
        return memory.reshape(rows, self.memory_size).float()

    def auxiliary_loss(self, observations: Tensor, states: Tensor | None) -> Tensor:
        return getattr(self.module, "auxiliary_loss", super().auxiliary_loss)(
            self._as_trained(observations), None if states is None else self._as_trained(states)
        )

    @torch.no_grad()
    def try_out(self) -> None:
        """Call it in every way that it will be called, which also gives lazy layers their shapes."""
        observations, masks, states = (each[:2] for each in checks.fixed_positions(self))
        seen = f"{self.label}, given {self.layout.observation!r} observations of {list(observations.shape)}"
        memory = [self.initial_memory(2)] if self.memory_size else []
        for hidden in (states, None) if self.reads_states else (None,):
            with blamed(f"{seen}{' and no states, as in play' if self.reads_states and hidden is None else ''},"):
                answer = self._call(observations, masks, hidden, *memory)
            parts = [answer] if isinstance(answer, Tensor) or not isinstance(answer, Iterable) else list(answer)
            shapes = list(map(_shape, parts))
            if (
                len(parts) != 2 + len(memory)
                or shapes[0] != [2, ACTIONS]
                or not isinstance(parts[1], Tensor)
                or parts[1].numel() != 2
            ):
                raise HeartsError(
                    f"{self.label} must return logits [batch, {ACTIONS}] and values [batch]"
                    f"{', and the next memory' * len(memory)}; "
                    f"for a batch of 2 it returned {' and '.join(map(str, shapes))}"
                    + ". To keep a memory, it needs initial_memory(rows)"
                    * (len(parts) == 3 and not memory)
                )
            for after in parts[2:]:
                self._flat(after, 2, "forward")
        if checks.lazy_names(self):
            with blamed("the network's auxiliary_loss"):
                self.auxiliary_loss(observations, states)
            checks.refuse_unused_lazy_layers(self.module, self.label)

    def _call(self, observations: Tensor, masks: Tensor, states: Tensor | None, *memory: Tensor) -> Any:
        hidden = {self._states_name: self._as_trained(states)} if self.reads_states and states is not None else {}
        kept = (self._cast(each).clone().view(each.shape[0], *self._memory_shape) for each in memory)
        return self.module(self._as_trained(observations), *[masks.bool()] * self.takes_masks, *kept, **hidden)

    def _as_trained(self, batch: Tensor) -> Tensor:
        totals = self.layout.slices["totals"]
        may_look = batch.is_cpu and not torch.compiler.is_exporting()  # A GPU would wait to look.
        if not self.reads_totals and (not may_look or batch[..., totals].any()):
            batch = batch.clone()
            batch[..., totals] = 0
        return self._cast(batch)

    def _cast(self, batch: Tensor) -> Tensor:
        dtypes = {weights.dtype for weights in self.parameters() if weights.is_floating_point()}
        return batch.to(dtypes.pop() if len(dtypes) == 1 else batch.dtype).contiguous()


def _shape(answer: Any) -> list[int] | str:
    return list(answer.shape) if isinstance(answer, Tensor) else type(answer).__name__


def _is_required(parameter: inspect.Parameter) -> bool:
    return parameter.default is parameter.empty and parameter.kind is parameter.POSITIONAL_OR_KEYWORD
