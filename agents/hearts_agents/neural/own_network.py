"""A user's own `nn.Module`, which reads one of the environment's observations."""

import copy
import inspect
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

    def __init__(self, module: nn.Module, layout: Layout, reads_totals: bool) -> None:
        super().__init__()
        self.module, self.layout, self.reads_totals = module, layout, reads_totals
        further = list(inspect.signature(type(module).forward).parameters.values())[2:]  # After the observations.
        self.takes_masks = any(each.name == "masks" or _is_required(each) for each in further[:1])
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
        logits, values = self._call(observations, masks, states)
        return widened(logits).masked_fill(masks == 0, ILLEGAL_LOGIT), widened(values).flatten()

    def auxiliary_loss(self, observations: Tensor, states: Tensor | None) -> Tensor:
        return getattr(self.module, "auxiliary_loss", super().auxiliary_loss)(
            self._as_trained(observations), None if states is None else self._as_trained(states)
        )

    @torch.no_grad()
    def try_out(self) -> None:
        """Call it in every way that it will be called, which also gives lazy layers their shapes."""
        observations, masks, states = (each[:2] for each in checks.fixed_positions(self))
        seen = f"{self.label}, given {self.layout.observation!r} observations of {list(observations.shape)}"
        for hidden in (states, None) if self.reads_states else (None,):
            with blamed(f"{seen}{' and no states, as in play' if self.reads_states and hidden is None else ''},"):
                answer = self._call(observations, masks, hidden)
            parts = [answer] if isinstance(answer, Tensor) or not isinstance(answer, Iterable) else list(answer)
            shapes = [list(part.shape) if isinstance(part, Tensor) else type(part).__name__ for part in parts]
            if (
                len(parts) != 2
                or shapes[0] != [2, ACTIONS]
                or not isinstance(parts[1], Tensor)
                or parts[1].numel() != 2
            ):
                raise HeartsError(
                    f"{self.label} must return logits [batch, {ACTIONS}] and values [batch]; "
                    f"for a batch of 2 it returned {' and '.join(map(str, shapes))}"
                )
        if checks.lazy_names(self):
            with blamed("the network's auxiliary_loss"):
                self.auxiliary_loss(observations, states)
            checks.refuse_unused_lazy_layers(self.module, self.label)

    def _call(self, observations: Tensor, masks: Tensor, states: Tensor | None) -> Any:
        hidden = {self._states_name: self._as_trained(states)} if self.reads_states and states is not None else {}
        return self.module(self._as_trained(observations), *[masks.bool()] * self.takes_masks, **hidden)

    def _as_trained(self, batch: Tensor) -> Tensor:
        totals = self.layout.slices["totals"]
        may_look = batch.is_cpu and not torch.compiler.is_exporting()  # A GPU would wait to look.
        if not self.reads_totals and (not may_look or batch[..., totals].any()):
            batch = batch.clone()
            batch[..., totals] = 0
        dtypes = {weights.dtype for weights in self.parameters() if weights.is_floating_point()}
        return batch.to(dtypes.pop() if len(dtypes) == 1 else batch.dtype).contiguous()


def _is_required(parameter: inspect.Parameter) -> bool:
    return parameter.default is parameter.empty and parameter.kind is parameter.POSITIONAL_OR_KEYWORD
