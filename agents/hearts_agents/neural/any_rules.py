"""The built-in network, for every variant at once. Given rules, its weights come down to a plain `CardNetwork`'s."""

import copy
import math
from operator import attrgetter
from typing import NamedTuple

import torch
from torch import Tensor, nn

from hearts_agents.neural.card_network import CardNetwork
from hearts_agents.neural.compiled.odds import SEAT_ODDS, TABLE_ODDS
from hearts_agents.neural.frozen import FrozenNetwork
from hearts_agents.neural.network import LogitsFn, upload
from hearts_env import Rules, observation_layout
from hearts_env.cards import HEARTS, QUEEN_OF_SPADES
from hearts_env.kernels.observations.features.choices import CHOICE_SIZE
from hearts_env.kernels.observations.features.hidden import HAND_FACTS

RULES_EFFECT = 0.1  # Each optimiser step sees one variant, so what depends on the rules must learn more slowly.
# The features that count points, and not shares of them, by their places from the end.
TABLE_STAKES, CHOICE_STAKES = [-5, -3], [-18]


class Wiring(NamedTuple):
    """Matrices of `[the network's units, the table's]`, for each side of a layer that depends on the rules."""

    inputs: Tensor | None = None
    outputs: Tensor | None = None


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
        for name, wiring in wirings(rules, self.version).items():
            self.set_submodule(name, RuledLinear(attrgetter(name)(self), rule_facts(rules), wiring))

    def set_rules(self, rules: Rules) -> None:
        self.layout, facts = observation_layout(rules, "features"), rule_facts(rules)
        for name, wiring in wirings(rules, self.version).items():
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


def card_values(rules: Rules) -> Tensor:
    """`[4, 13]`, scaled so that a deck's penalties come to the usual 26. A card that is removed has none."""
    costs = [cost * (card in rules.deck) for card, cost in enumerate(rules.points)]
    return torch.tensor(costs).view(4, 13) / _unit(rules)


def rule_facts(rules: Rules) -> Tensor:
    """What the network is told of the rules: numbers of about one in size, which are zero on `standard`."""
    values = card_values(rules)
    queen, hearts, penalties = values.flatten()[QUEEN_OF_SPADES], values[HEARTS], values.clamp(min=0)
    table = [
        *(rules.players == 3, rules.players == 5, rules.players > 5, math.log2(rules.players / 4), rules.decks - 1),
        *(math.log2(rules.hand_size / 13), len(rules.removed) / 13, min(rules.leftover_count, 4) / 2),
        *(rules.team_size > 1, math.log2(rules.team_size), len(rules.team_seats) == 2, 1 in rules.team_of(0)),
    ]
    play = [
        *(min(rules.pass_count, 6) / 3 - 1, bool(rules.unpassable), rules.points_on_first_trick),
        *(not rules.must_break_hearts, rules.lead_hearts_instead_of_queen),
        *(rules.queen_breaks_hearts == "always", rules.queen_breaks_hearts == "never"),
        *(rules.opening_lead == "any_club", rules.opening_lead == "dealer_left"),
    ]
    scoring = [
        *(2 * (rules.moon == "off"), rules.moon_needs_bonus, rules.sun),
        max(rules.no_trick_bonus / _unit(rules) / 5, -4),
        *(queen / 6.5 - 2, hearts.sum() / 6.5 - 2, hearts.std(), (penalties.sum() - queen - hearts.sum()) / 6.5),
        *(values.clamp(max=0).sum() / 10, 2 * (rules.points[13 * HEARTS + 6] > 1), penalties.max() / 6.5 - 2),
    ]
    game = [
        *(min(max(math.log2(rules.target_score / (100 * _unit(rules))), -3), 3), rules.ties == "play_on"),
        *(rules.moon == "add", rules.moon == "subtract", bool(rules.exact_totals)),
    ]
    return torch.tensor([*table, *play, *scoring, *game], dtype=torch.float32)


def wirings(rules: Rules, version: int) -> dict[str, Wiring]:
    """For the layers of a `CardNetwork` that are named. The sizes follow the "features" observation."""
    roles, eye = _roles(rules.players), torch.eye

    def by_seat(facts: int) -> Tensor:
        return torch.kron(roles, eye(facts))

    def stakes_rescaled(size: int, places: list[int]) -> Tensor:
        scales = torch.ones(size)
        scales[places] = 1 / _unit(rules)
        return scales.diag()

    # The columns that say which suit it is also bring in that suit's card values.
    values = card_values(rules)
    which_suit = torch.cat([eye(4), (values.sign() * values.abs().sqrt()).T / 2, values.sum(1)[None] / 13])
    suit = torch.block_diag(which_suit, eye(52, 26 * rules.decks), eye(18), by_seat(7))
    totals = torch.block_diag(eye(3), by_seat(3), eye(3))
    table = torch.block_diag(totals, eye(9), by_seat(13), stakes_rescaled(33, TABLE_STAKES))
    choice = stakes_rescaled(CHOICE_SIZE, CHOICE_STAKES)
    if version > 1:
        choice = torch.block_diag(choice, eye(TABLE_ODDS), by_seat(SEAT_ODDS))
    return {
        "reader.suit": Wiring(suit),
        "reader.table": Wiring(table),
        "scorer.card": Wiring(choice),
        "scorer.scaled_card": Wiring(choice),
        "critic_hidden": Wiring(torch.block_diag(eye(HAND_FACTS), by_seat(HAND_FACTS))),
        "belief.reader.suit": Wiring(suit),
        "belief.reader.table": Wiring(table),
        "belief.holders": Wiring(outputs=by_seat(13)),
    }


def _roles(players: int) -> Tensor:
    """`[4, players − 1]`: the next seat, the one before, those in between, and how far round each of those sits."""
    roles, between = torch.zeros(4, players - 1), players - 3
    roles[0, 0] = roles[1, -1] = 1
    roles[2, 1:-1] = 1 / max(between, 1) ** 0.5
    roles[3, 1:-1] = torch.linspace(-1, 1, between) * (between > 1) / max(between, 1) ** 0.5
    return roles


def _unit(rules: Rules) -> float:
    bonuses = -sum(min(rules.points[card], 0) for card in rules.deck)
    return max(rules.moon_points, bonuses, 1) / (26 * rules.decks)
