"""A user's own `nn.Module`, which reads one of the environment's observations."""

import inspect
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from hearts_agents.blame import blamed, check_options
from hearts_agents.neural.network import ILLEGAL_LOGIT, Network
from hearts_env import HeartsError, Rules, observation_layout
from hearts_env.cards import ACTIONS
from hearts_env.layout import Observation
from hearts_env.tables import Tables, streams


class OwnNetwork(Network):
    """Gives the module what its signatures ask for. docs/extending.md says what they may."""

    takes_masks = False

    def __init__(
        self, rules: Rules, reads_totals: bool, made: type, observation: Observation, options: dict[str, Any]
    ) -> None:
        super().__init__()
        self.reads_totals = reads_totals
        self.layout = observation_layout(rules, "summary" if observation == "compact" else observation)
        if not issubclass(made, nn.Module):
            raise HeartsError(f"the network {made.__name__} is not a torch.nn.Module")
        further = list(inspect.signature(made.forward).parameters.values())[2:]  # After `self` and the observations.
        self.takes_masks = any(each.name == "masks" or _is_required(each) for each in further[:1])
        # In second place, a `state` is more likely a recurrent one.
        named = [each for each in further if each.name == "states" or (each.name == "state" and self.takes_masks)]
        self.reads_states, self._states_name = bool(named), named[0].name if named else ""
        if any(map(_is_required, named)):
            raise HeartsError(
                f"the network {made.__name__} gets no states in play, so give it {self._states_name}=None"
            )
        check_options(f"the network {made.__name__}", list(inspect.signature(made).parameters.values()), options)
        with blamed(f"making the network {made.__name__}"):
            self.module = made(*self._first_argument(made, options), **options).eval()
        self._try_out(f"the network {made.__name__}")
        if not any(parameter.requires_grad for parameter in self.parameters()):
            raise HeartsError(f"the network {made.__name__} has no parameters to learn")
        self.merges_equal_cards = bool(getattr(self.module, "merges_equal_cards", False))
        self.auxiliary_name = "auxiliary" if hasattr(self.module, "auxiliary_loss") else None

    def forward(self, observations: Tensor, masks: Tensor, states: Tensor | None = None) -> tuple[Tensor, Tensor]:
        logits, values = self._call(observations, masks, states)
        return logits.masked_fill(masks == 0, ILLEGAL_LOGIT), values.flatten()

    def auxiliary_loss(self, observations: Tensor, states: Tensor | None) -> Tensor:
        return getattr(self.module, "auxiliary_loss", super().auxiliary_loss)(
            self._as_trained(observations), None if states is None else self._as_trained(states)
        )

    def _call(self, observations: Tensor, masks: Tensor, states: Tensor | None) -> Any:
        hidden = {self._states_name: self._as_trained(states)} if self.reads_states and states is not None else {}
        return self.module(self._as_trained(observations), *[masks.bool()] * self.takes_masks, **hidden)

    def _as_trained(self, batch: Tensor) -> Tensor:
        totals = self.layout.slices["totals"]
        if not self.reads_totals and (not batch.is_cpu or batch[..., totals].any()):  # A GPU would wait to look.
            batch = batch.clone()
            batch[..., totals] = 0
        return batch.contiguous()

    def _first_argument(self, made: type, options: dict[str, Any]) -> list[Any]:
        first = next(iter(inspect.signature(made).parameters), None)
        if first is None or first in options:
            return []
        return [{"rules": self.layout.rules, "layout": self.layout}.get(first, self.layout.size)]

    @torch.no_grad()
    def _try_out(self, name: str) -> None:
        tables = Tables(2, self.layout.rules)
        tables.seed(streams(0, 2))
        tables.start(tables.rows)
        states = torch.from_numpy(tables.state(self.layout, tables.rows, tables.data["turn"].copy()))
        observations, masks = states[:, : self.layout.size], torch.from_numpy(tables.masks(tables.rows))
        seen = f"{name}, given {self.layout.observation!r} observations of {list(observations.shape)}"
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
                    f"{name} must return logits [batch, {ACTIONS}] and values [batch]; "
                    f"for a batch of 2 it returned {' and '.join(map(str, shapes))}"
                )


def _is_required(parameter: inspect.Parameter) -> bool:
    return parameter.default is parameter.empty and parameter.kind is parameter.POSITIONAL_OR_KEYWORD
