"""Papers cite hearts-v1 and hearts-games-v1. If a pinned value here has to change, the benchmark needs a new name."""

import dataclasses
import hashlib
import io
import json
import pickle

import numpy as np
import pytest
from rich.console import Console

from evaluation.test_judging_commands import hearts  # noqa: F401
from evaluation.test_teams import interval
from hearts_agents import evaluate
from hearts_agents.evaluation import benchmarks
from hearts_agents.evaluation.matches.deals import Deals
from hearts_agents.report.wording import share_with_interval
from hearts_env import BatchEnv, HeartsError, Rules
from hearts_env.cards import card_code
from hearts_env.records import read_games

V1 = benchmarks.find_benchmark("hearts-v1")
GAMES = benchmarks.find_benchmark("hearts-games-v1")


@pytest.fixture
def small(monkeypatch):
    """The same deals, with quick opponents."""
    small = dataclasses.replace(V1, name="small-v1", deals=20, opponents=V1.opponents[:2])
    monkeypatch.setattr(benchmarks, "BENCHMARKS", (small,))
    return small


def test_its_definition_is_pinned():
    opponents = ("heuristic", "shooter", "expert-v1")
    assert dataclasses.astuple(V1) == ("hearts-v1", "standard", "pairs", 521_326_104_001, 2000, opponents)


def test_its_first_deals_are_pinned(small, tmp_path):
    evaluate("random", benchmark=small.name, deals=3, record=tmp_path / "games")
    hands = [game.hands[0] for game in read_games(tmp_path / "games")][:18:6]
    assert [(hand.dealer, hand.pass_offset, " ".join(map(card_code, hand.deal[0]))) for hand in hands] == [
        (2, 2, "2C 6C 8C 9C JC QC 3D AD 4H 7H 8S TS AS"),
        (1, 0, "2C 6C JC AC TD 2H 6H 7H 8H KH AH 5S 7S"),
        (0, 3, "5C 6C QC KC 6D QD 9H JH KH AH 3S KS AS"),
    ]


def test_all_of_its_deals_are_pinned():
    deals = Deals.checked(Rules.preset(V1.rules), "hand", V1.seating, V1.seed, V1.deals)
    tables = BatchEnv(len(deals))
    tables.seed(deals.streams(deals.numbers)[::6])
    tables.start(tables.rows)
    dealt = np.column_stack([tables.data["hand"][:, :4], tables.data["dealer"], tables.data["pass_offset"]])
    assert hashlib.sha256(dealt.astype("<i8").tobytes()).hexdigest()[:16] == "312045a67977ed0b"


@pytest.mark.parametrize(("deals", "partial"), [(None, False), (20, False), (5, True)])
def test_a_run_that_is_cut_short_says_so(small, deals, partial):
    evaluation = evaluate("ducker", benchmark="Small_V1", deals=deals)
    assert evaluation.results == evaluate("ducker", small.opponents, seed=V1.seed, deals=deals or 20).results
    score = evaluation.to_dict()["benchmark"]
    assert (score["name"], score["partial"]) == (small.name, partial)
    assert score["margin"] == pytest.approx(np.mean([result.margin for result in evaluation.results]))
    console = Console(file=io.StringIO())
    console.print(evaluation)
    assert ("partial" in console.file.getvalue()) == partial


def test_the_definition_of_the_games_is_pinned():
    opponents = ("heuristic", "heuristic-v2", "expert-v1")
    assert dataclasses.astuple(GAMES) == ("hearts-games-v1", "standard", "pairs", 521_326_104_002, 1000, opponents)
    assert (V1.episode, GAMES.episode, Rules.preset(GAMES.rules).target_score) == ("hand", "game", 100)


def test_all_of_its_games_are_pinned_by_their_cards_and_by_the_scripted_opponents_play():
    found = evaluate("heuristic-v2", "heuristic", rules=GAMES.rules, seed=GAMES.seed, games=GAMES.deals).results[0]
    played = np.column_stack([found.deal_hands, np.rint(2 * found.deal_margins * found.deal_hands)])
    assert hashlib.sha256(played.astype("<i8").tobytes()).hexdigest()[:16] == "049dbd50acd086af"


def test_its_score_is_the_share_of_games_won_with_an_interval_over_duplicate_games(tmp_path):
    evaluation = evaluate("shooter", benchmark=GAMES.name, games=5, record=tmp_path / "games")
    wins = {}
    for game in read_games(tmp_path / "games"):
        assert (game.rules, game.players.count("shooter"), max(game.totals) >= 100) == (Rules(), 2, True)
        winners = [name for name, total in zip(game.players, game.totals, strict=True) if total == min(game.totals)]
        wins.setdefault(game.hands[0].deal, []).append(winners.count("shooter") / len(winners))
    score = evaluation.benchmark
    assert np.shape(list(wins.values())) == (5, 3 * 6)
    assert (score.game_win_rate, score.game_win_ci95) == interval(np.mean(list(wins.values()), axis=1))
    assert score.margin == pytest.approx(np.mean([result.margin for result in evaluation.results]))
    assert evaluation.results == evaluate("shooter", GAMES.opponents, seed=GAMES.seed, games=5).results
    assert pickle.loads(pickle.dumps(evaluation)) == evaluation


@pytest.mark.parametrize(("flags", "partial"), [("", False), ("--games 3", True), ("--first-deal 4", True)])
def test_the_command_leads_with_the_games_won(hearts, monkeypatch, flags, partial):  # noqa: F811
    monkeypatch.setattr(benchmarks, "BENCHMARKS", (dataclasses.replace(GAMES, deals=8, opponents=("heuristic",)),))
    command = ["evaluate", "shooter", "--benchmark", GAMES.name, *flags.split()]
    table, score = hearts(*command)[1], json.loads(hearts(*command, "--json")[1])["benchmark"]
    won = share_with_interval(score["game_win_rate"], score["game_win_ci95"])
    assert f"hearts-games-v1 games won: {won}" in table
    assert f"heuristic {won} unclear {score['margin']:+.2f} ± {score['ci95']:.2f}" in " ".join(table.split())
    assert (score["partial"], "only some of its games" in table) == (partial, partial)


@pytest.mark.parametrize(
    ("name", "settings", "words"),
    [
        ("hearts-v1", {"games": 5}, "leave out games, or give deals"),
        ("hearts-games-v1", {"deals": 5}, "leave out deals, or give games"),
        ("hearts-games-v1", {"games": 11, "first_deal": 990}, "games of hearts-games-v1 .* from 1 to 10"),
        ("hearts-games-v1", {"rules": "omnibus"}, "leave out rules"),
    ],
)
def test_a_benchmark_takes_only_a_part_of_itself(name, settings, words):
    with pytest.raises(HeartsError, match=words):
        evaluate("random", benchmark=name, **settings)
