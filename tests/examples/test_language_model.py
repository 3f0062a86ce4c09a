"""The example, with the real model. It is downloaded the first time."""

import importlib
from pathlib import Path

import pytest

from hearts_agents import evaluate
from hearts_env import Rules
from hearts_env.cards import parse_cards
from hearts_env.records import read_games

pytestmark = pytest.mark.examples


def test_a_real_model_plays_the_cards_that_it_names(monkeypatch, tmp_path):
    """With two cards each, to keep its prompts few."""
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples")
    agent, played = importlib.import_module("language_model").ChatModel(tries=1), []
    agent.on_reply = lambda view, reply: played.append((view.seat, view.parse_action(reply)))
    rules = Rules.preset("mini", removed=set(range(52)).difference(parse_cards("2C 4C 3H JS QS KS")))
    found = evaluate(agent, "ducker", rules=rules, deals=1, seed=1, record=tmp_path / "games.jsonl")
    hands = [game.hands[0] for game in read_games(tmp_path / "games.jsonl")]
    assert found.forfeit_rates == {agent.name: pytest.approx(1 - len(hands) / 3)}
    assert played
    assert set(played) <= {play for hand in hands for play in hand.plays}
