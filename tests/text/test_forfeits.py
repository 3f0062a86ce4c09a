"""How evaluations score an agent that gives up."""

import csv
import io
import re

import pytest
from rich.console import Console

from hearts_agents import Forfeit, TextAgent, evaluate, play
from hearts_agents.evaluation import tournament
from hearts_env import Rules
from hearts_env.records import read_games
from text.test_text_agent import Lowest, Model


def mute(name="mute"):
    return TextAgent(Model(lambda prompt: True), tries=1, name=name)


class Quitter(Lowest):
    """In seat 0, it gives up in the hand of that number."""

    def __init__(self, hand=0):
        self.hand = hand

    def act(self, view):
        if (view.seat, view.hands_played) == (0, self.hand):
            raise Forfeit("enough")
        return super().act(view)


def shown(found):
    (console := Console(file=io.StringIO(), width=200)).print(found)
    return console.file.getvalue()


@pytest.mark.parametrize(
    ("rules", "pay"), [("standard", -27), ("omnibus", -37), ("partnership", -27), ("black_maria", -44)]
)
def test_a_forfeit_is_paid_as_the_envs_pay_it(rules, pay):
    found = evaluate(mute(), "ducker", rules=rules, deals=2)
    assert (found.results[0].margin, found.results[0].win_rate, found.results[0].moons_conceded) == (pay, 0, 0)
    assert found.forfeit_rates == found.to_dict()["forfeit_rates"] == {"mute": 1}
    assert "mute forfeited 100.0% of its hands" in shown(found)
    assert evaluate("ducker", mute(), rules=rules, deals=2).results[0].margin > 0


def test_a_model_that_never_forfeits_has_a_rate_of_zero_and_a_script_has_none():
    assert evaluate(TextAgent(Model()), "ducker", deals=1).forfeit_rates == {"TextAgent": 0}
    assert "forfeit_rates" not in evaluate("random", "ducker", deals=1).to_dict()


def test_to_give_up_once_the_queen_has_fallen_is_worse_than_to_play_on():
    sore = TextAgent(Model(lambda prompt: re.search(r"in this hand: .* (1[3-9]|2\d)\b", prompt)), tries=1)
    quitting, playing = (evaluate(agent, "ducker", deals=6).results[0].deal_margins for agent in (sore, Lowest()))
    assert (quitting <= playing).all()
    assert (quitting < playing).any()


@pytest.mark.parametrize(("hand", "amount"), [(0, {"deals": 3}), (1, {"games": 3})])
def test_only_finished_games_are_recorded_and_a_journal_keeps_the_forfeits(tmp_path, hand, amount):
    files = {"record": tmp_path / "games.jsonl", "journal": tmp_path / "journal.jsonl"}
    found = evaluate(Quitter(hand), "ducker", rules=Rules(target_score=40), **amount, **files)
    assert found.forfeit_rates == {"Quitter": 0.5}
    evaluate(Lowest(), "ducker", rules=found.rules, **amount, record=tmp_path / "all.jsonl")
    finished = [game.hands for game in read_games(tmp_path / "all.jsonl") if game.players[0] == "ducker"]
    assert [(game.players[0], game.hands) for game in read_games(files["record"])] == [
        ("ducker", each) for each in finished
    ]
    assert evaluate(Quitter(hand), "ducker", rules=found.rules, **amount, **files).to_dict() == found.to_dict()


def test_a_forfeit_loses_a_whole_game_whatever_the_totals(tmp_path):
    late = TextAgent(Model(lambda prompt: "Hands finished: 1" in prompt), tries=1)
    (result,) = evaluate(late, "random", games=2).results
    assert result.game_win_rate == 0
    assert result.margin < -26  # So to stop after a good hand keeps no lead.
    assert evaluate("random", mute(), games=2, record=tmp_path / "games.jsonl").results[0].game_win_rate == 1
    assert not list(read_games(tmp_path / "games.jsonl"))


def test_a_forfeit_counts_in_a_team_a_mixture_and_a_line_up():
    assert evaluate("ducker", "ducker", rules="partnership", partner=mute(), deals=2).forfeit_rates == {
        "ducker with mute": 1
    }
    (rate,) = evaluate({mute(): 1, "ducker": 1}, "ducker", deals=20).forfeit_rates.values()
    assert 0.55 < rate < 0.95
    found = play([mute(), "ducker", "random", "ducker"], rules="partnership", deals=2)
    assert (found.margins.tolist(), found.forfeit_rates) == ([-27, 27, -27, 27], {"mute": 1})


def test_a_tournaments_reports_give_the_rate():
    found = tournament([mute("<b>[red]"), "ducker", "random"], deals=2)
    assert "<b>[red] forfeited 100.0%" in shown(found)
    assert "&lt;b&gt;[red] forfeited 100.0%" in found.to_html()
    rates = {row["agent"]: row["agent_forfeit_rate"] for row in csv.DictReader(io.StringIO(found.to_csv()))}
    assert rates == {"<b>[red]": "1.0", "ducker": "0", "random": "0"}
