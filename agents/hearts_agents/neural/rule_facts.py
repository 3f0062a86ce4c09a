"""What a network for every variant is told of the rules, and how each table's features reach its weights."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from hearts_env import Rules
from hearts_env.cards import HEARTS, QUEEN_OF_SPADES
from hearts_env.kernels.observations.features.choices import CHOICE_SIZE
from hearts_env.kernels.observations.features.hidden import HAND_FACTS

# The features that count points, and not shares of them, by their places from the end.
TABLE_STAKES, CHOICE_STAKES = [-5, -3], [-18]


class Wiring(NamedTuple):
    """Matrices of `[the network's units, the table's]`, for each side of a layer that depends on the rules."""

    inputs: Tensor | None = None
    outputs: Tensor | None = None


def card_values(rules: Rules) -> Tensor:
    """`[4, 13]`, scaled so that a deck's penalties come to the usual 26. A card that is removed has none."""
    return torch.tensor([cost * (card in rules.deck) for card, cost in enumerate(rules.points)]).view(4, 13) / _unit(
        rules
    )


def rule_facts(rules: Rules) -> Tensor:
    """Numbers of about one in size, which are zero on `standard`."""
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
        *(
            2 * (rules.moon == "off"),
            rules.moon_needs_bonus,
            rules.sun,
            max(rules.no_trick_bonus / _unit(rules) / 5, -4),
        ),
        *(queen / 6.5 - 2, hearts.sum() / 6.5 - 2, hearts.std(), (penalties.sum() - queen - hearts.sum()) / 6.5),
        *(values.clamp(max=0).sum() / 10, 2 * (rules.points[13 * HEARTS + 6] > 1), penalties.max() / 6.5 - 2),
    ]
    game = [
        *(min(max(math.log2(rules.target_score / (100 * _unit(rules))), -3), 3), rules.ties == "play_on"),
        *(rules.moon == "add", rules.moon == "subtract", bool(rules.exact_totals)),
    ]
    return torch.tensor([*table, *play, *scoring, *game], dtype=torch.float32)


def wirings(rules: Rules) -> dict[str, Wiring]:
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
