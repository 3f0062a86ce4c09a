"""The built-in network, for every variant at once. Given rules, its weights come down to a plain `CardNetwork`'s."""

import copy
from operator import attrgetter

import torch
from torch import Tensor, nn

from hearts_agents.neural.card_network import CardNetwork
from hearts_agents.neural.frozen import FrozenNetwork
from hearts_agents.neural.network import LogitsFn, upload
from hearts_agents.neural.rule_facts import Wiring, rule_facts, wirings
from hearts_env import Rules, observation_layout

RULES_EFFECT = 0.1  # Each optimiser step sees one variant, so what depends on the rules must learn more slowly.


class RuledLinear(nn.Module):
    """A linear layer that is wired to the table in play. The rules scale each of its inputs, and shift its bias."""

    def __init__(self, plain: nn.Linear, facts: Tensor, wiring: Wiring) -> None:
        super().__init__()
        first = plain.weight.detach()
        live = first.abs().sum(0) if wiring.inputs is None else wiring.inputs.abs() @ first.abs().sum(0)
        self.out_features = plain.out_features if wiring.outputs is None else len(wiring.outputs)
        self.common = nn.Parameter(torch.randn(self.out_features, len(live)) * first.std() * (live > 0))
        self.scales = nn.Parameter(torch.zeros(len(live), len(facts)))
        self.shifts = None if plain.bias is None else nn.Parameter(torch.zeros(self.out_features, 1 + len(facts)))
        self.wire(facts, wiring)

    def wire(self, facts: Tensor, wiring: Wiring) -> None:
        device = self.common.device
        self.facts = upload(torch.cat([torch.ones(1), RULES_EFFECT * facts]), device)
        self.inputs, self.outputs = (None if side is None else upload(side, device) for side in wiring)

    @property
    def weight(self) -> Tensor:
        weight = self._wired(self.common * (1 + self.scales @ self.facts[1:]))
        return weight if self.inputs is None else weight @ self.inputs

    @property
    def bias(self) -> Tensor | None:
        return None if self.shifts is None else self._wired(self.shifts @ self.facts)

    def forward(self, inputs: Tensor) -> Tensor:
        return nn.functional.linear(inputs, self.weight, self.bias)

    def _wired(self, by_output: Tensor) -> Tensor:
        return by_output if self.outputs is None else self.outputs.T @ by_output


class AnyRulesNetwork(CardNetwork):
    """It reads the observations of the rules that it was last given."""

    plays_any_rules = True

    def __init__(self, rules: Rules, *, reads_totals: bool, **sizes: int) -> None:
        super().__init__(rules, reads_totals=reads_totals, **sizes)
        self._sizes = sizes
        for name, wiring in wirings(rules).items():
            self.set_submodule(name, RuledLinear(attrgetter(name)(self), rule_facts(rules), wiring))

    def set_rules(self, rules: Rules) -> None:
        self.layout, facts = observation_layout(rules, "features"), rule_facts(rules)
        for name, wiring in wirings(rules).items():
            attrgetter(name)(self).wire(facts, wiring)

    @torch.no_grad()
    def for_rules(self, rules: Rules) -> CardNetwork:
        """A plain network on the CPU, which plays these rules as this one would."""
        wired = copy.deepcopy(self).cpu()
        wired.set_rules(rules)
        with torch.device("meta"):  # First weights would cost time, and disturb the user's seed.
            plain = CardNetwork(rules, reads_totals=self.reads_totals, **self._sizes)
        plain.load_state_dict({name: attrgetter(name)(wired) for name in plain.state_dict()}, assign=True)
        return plain.eval()

    def frozen(self, with_values: bool = False) -> LogitsFn:
        return FrozenNetwork(self, with_values) if self.device.type == "cpu" else super().frozen(with_values)
