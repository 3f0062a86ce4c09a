import dataclasses
import random

import numpy as np
import pytest
import torch

import hearts_agents
from hearts_agents.neural.agent import NeuralAgent
from hearts_agents.neural.architecture import Architecture
from hearts_agents.neural.card_network import CardNetwork
from hearts_agents.neural.choices import Choices
from hearts_env import BatchEnv, Game, HeartsError, Rules
from hearts_env.cards import card_code, from_bitboards
from hearts_env.rules import PRESETS
from hearts_env.tables import Tables

SMALL = Architecture(width=8, depth=1, suit_width=4, card_width=8)


@pytest.mark.parametrize("rules", [*map(Rules.preset, PRESETS), Rules.preset("cancellation", players=10)])
def test_a_policy_reads_nothing_that_is_not_in_the_view(rules):
    network, batch = CardNetwork(rules, True, SMALL), BatchEnv(2, rules, "game", seed=0)
    batch.reset()
    for _ in range(130):
        for row in range(2):
            blind = Tables.of_view(batch.view(row))
            seen = network.read(network.choices(batch._tables, np.array([row])))
            assert all(map(torch.equal, seen, network.read(network.choices(blind, blind.rows))))
            assert all(tensor.abs().max() < 15 for tensor in seen)
        batch.step(batch.sample_actions())


def test_cards_with_no_live_card_between_them_are_one_choice():
    mine = ["2C", "3C", "4C", "6C", "5H", "6H", "JS", "QS", "KS", "AS", "2D", "3D", "9D"]
    rest = [card for card in range(52) if card_code(card) not in mine]
    tables = Tables.of_view(Game(deal=[mine, rest[:13], rest[13:26], rest[26:]], pass_offset=1).view(0))
    choices = {
        " ".join(map(card_code, from_bitboards(equals)))
        for equals in Choices.at(tables, tables.rows, True).equals.tolist()
    }
    assert choices == {"2C", "3C 4C", "6C", "5H 6H", "JS", "QS", "KS AS", "2D 3D", "9D"}


def test_exploring_draws_each_choice_by_its_probability():
    tables = Tables.of_view(Game(seed=0, pass_offset=1).view(0)).take(np.zeros(4000, np.int64))
    tables.data["luck"][:, 0] = np.random.default_rng(0).bit_generator.random_raw(4000)
    chances = np.arange(1, 14) / 91
    picks = Choices.at(tables, tables.rows, False).pick(
        np.log(np.tile(chances, 4000), dtype=np.float32) + 3, explore=True
    )
    assert np.bincount(picks.places) / 4000 == pytest.approx(chances, abs=0.02)
    assert picks.log_probabilities == pytest.approx(np.log(chances[picks.places]), abs=1e-5)


@pytest.mark.parametrize("reads_totals", [False, True])
def test_the_moon_choice_is_the_networks_only_if_it_was_trained_on_games(reads_totals):
    suits = [range(13 * suit, 13 * suit + 13) for suit in range(4)]
    game = Game("standard", "game", deal=suits, pass_offset=0, totals=[90, 80, 10, 10])
    while (view := game.view(game.turn)).phase != "moon":
        game.step(random.choice(view.legal_actions))
    agent = NeuralAgent(CardNetwork(game.rules, reads_totals, SMALL), game.rules, "untrained")
    assert agent.probabilities(view)[52:].tolist() == pytest.approx([0.5, 0.5] if reads_totals else [0, 1])
    assert reads_totals or agent.act(view) == 53


@pytest.mark.parametrize("spec", ["expert", "heuristic", "search@4"])
@pytest.mark.parametrize(
    "change",
    [
        {"legal_actions": tuple(range(54))},
        {"hand": tuple(range(52))},
        {"phase": "moon"},
        {"dealer": 9},
        {"hand": (99,)},
    ],
)
def test_a_view_that_does_not_add_up_never_reaches_a_kernel(spec, change):
    view = dataclasses.replace(Game(seed=0, pass_offset=1).view(0), **change)
    with pytest.raises(HeartsError, match="the view"):
        hearts_agents.load(spec).act(view)
