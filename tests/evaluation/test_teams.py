"""Teams, partners and cross-play. Each figure is worked out again from the saved games."""

import csv
import io
import itertools
import json
import pickle

import numpy as np
import pytest

from evaluation.test_evaluate import recorded
from evaluation.test_judging_commands import hearts  # noqa: F401
from evaluation.users_agents import Cheat, Lowest, Remembers, Watched
from hearts_agents import compare, evaluate
from hearts_agents.evaluation import tournament
from hearts_agents.evaluation.matches.reproduce import DealError
from hearts_agents.evaluation.stats.intervals import SHARES, Bounds, mean_and_ci95
from hearts_env import HeartsError, Rules
from hearts_env.cards import QUEEN_OF_SPADES

PARTNERSHIP = Rules.preset("partnership")
SIDE_BY_SIDE = Rules(teams=(1, 1, 0, 0))
THREE_PAIRS = Rules(players=6, leftovers="first_trick", teams=(0, 1, 2, 2, 0, 1))
TWO_TRIOS = Rules(players=6, removed=["2C", "3C", "2D", "2S"], teams=(0, 0, 1, 0, 1, 1))
FIVE_PAIRS = Rules.preset("cancellation", players=10, teams=(0, 1, 2, 3, 4) * 2)
TABLES = [PARTNERSHIP, SIDE_BY_SIDE, THREE_PAIRS, TWO_TRIOS, FIVE_PAIRS]
PLAYERS = ["heuristic", "shooter", "ducker"]


def by_team(game, points):
    return dict(zip(game.rules.teams, points, strict=True))


def lead_and_win(game, points, agent):
    """The margin of the team that the agent is in, and its share of the win."""
    teams = by_team(game, points)
    own = teams.pop(game.rules.teams[game.players.index(agent)])
    others = list(teams.values())
    return np.mean(others) - own, (own <= min(others)) / (1 + others.count(own))


def interval(by_deal, rules=None):
    """Of margins under these rules, or else of shares."""
    return pytest.approx(mean_and_ci95(by_deal, Bounds.of_margins(rules) if rules else SHARES))


@pytest.mark.parametrize("rules", TABLES)
@pytest.mark.parametrize("partner", [None, "ducker"])
def test_each_deal_is_played_by_every_team_and_beside_a_partner_in_every_seat(tmp_path, rules, partner):
    _, games = recorded(tmp_path, "shooter", "random", rules=rules, partner=partner, deals=2)
    teams, seatings = rules.teams, {}
    for game in games:
        seatings.setdefault(game.hands[0].deal, []).append(game.players)

    def seating(own):
        return tuple(
            "random" if team != teams[own] else "shooter" if seat == own else partner or "shooter"
            for seat, team in enumerate(teams)
        )

    assert list(map(sorted, seatings.values())) == 2 * [sorted(set(map(seating, range(rules.players))))]


@pytest.mark.parametrize("rules", TABLES)
@pytest.mark.parametrize("partner", [None, "heuristic"])
def test_the_figures_are_the_teams(tmp_path, rules, partner):
    evaluation, games = recorded(tmp_path, "shooter", "random", rules=rules, partner=partner, deals=30)
    result, rows = evaluation.results[0], []
    for game in games:
        (hand,) = game.hands
        shooter = None if hand.shooter is None else game.players[hand.shooter]
        own = hand.scores[game.players.index("shooter")]
        moons = shooter in ("shooter", "heuristic"), shooter == "random"
        rows.append((*lead_and_win(game, hand.scores, "shooter"), own, *moons))
    fields = ["margin", "win_rate", "points_per_hand", "moons_shot", "moons_conceded"]
    assert [getattr(result, field) for field in fields] == pytest.approx(np.mean(rows, axis=0))
    assert (result.margin, result.ci95) == interval(np.array(rows)[:, 0].reshape(30, -1).mean(axis=1), rules)
    assert result.hands == len(games)


@pytest.mark.parametrize("rules", [PARTNERSHIP, THREE_PAIRS, Rules.preset("five_player_kitty")])
def test_a_queen_counts_for_the_side_that_took_her_even_from_the_kitty(tmp_path, rules):
    rules = Rules(**rules.to_dict() | {"card_points": {"QS": 100}, "moon": "off"})
    evaluation, games = recorded(tmp_path, "random", "ducker", rules=rules, deals=100)
    taken = [game.hands[0].scores[game.players.index("random")] >= 100 for game in games]
    assert evaluation.results[0].queens_taken == pytest.approx(np.mean(taken))
    in_the_kitty = [all(QUEEN_OF_SPADES not in cards for cards in game.hands[0].deal) for game in games]
    assert any(in_the_kitty) == (rules.leftovers == "first_trick")


@pytest.mark.parametrize("rules", [PARTNERSHIP, THREE_PAIRS])
@pytest.mark.parametrize("partner", [None, "random"])
def test_whole_games_are_won_by_teams_and_exact_totals_count(tmp_path, rules, partner):
    rules = Rules(**rules.to_dict() | {"target_score": 50, "exact_totals": {26: 0, 39: 10, 13: 5}, "sun": True})
    evaluation, games = recorded(tmp_path, "shooter", "ducker", rules=rules, partner=partner, games=8)
    result, (leads, wins) = evaluation.results[0], np.transpose([lead_and_win(g, g.totals, "shooter") for g in games])
    assert any(hand.adjustments for game in games for hand in game.hands)
    assert (result.games, result.hands) == (len(games), sum(len(game.hands) for game in games))
    assert result.margin == pytest.approx(leads.sum() / result.hands)
    assert (result.game_win_rate, result.game_win_ci95) == interval(wins.reshape(8, -1).mean(axis=1))


@pytest.mark.parametrize("rules", TABLES)
def test_an_agent_that_is_its_own_partner_scores_as_it_does_alone(rules):
    alone, paired = (evaluate("heuristic", PLAYERS, rules=rules, partner=p, deals=9) for p in (None, "heuristic"))
    assert alone.results[0].margin == alone.results[0].ci95 == 0
    for one, other in zip(alone.results, paired.results, strict=True):
        assert one.deal_margins == pytest.approx(other.deal_margins)
    assert ("partner" in alone.to_dict(), paired.to_dict()["partner"]) == (False, "heuristic")


def test_a_users_partner_has_its_own_seats_and_is_not_on_the_agents_clock():
    found = [evaluate("ducker", "random", rules=TWO_TRIOS, partner=own(), deals=2) for own in (Remembers, Lowest)]
    assert found[0].results == found[1].results
    slow = Watched(pause=0.004)
    assert evaluate(Lowest(), "ducker", rules=PARTNERSHIP, partner=slow, deals=1).seconds_per_move < 0.001
    assert len(slow.threads) == 1


def test_a_partner_that_fails_is_named_and_its_position_is_rebuilt():
    cheat, rules = Cheat(), Rules.preset("partnership", exact_totals={100: 50}, unpassable=["QS"])
    with pytest.raises(DealError, match="Cheat") as caught:
        evaluate("heuristic", "ducker", rules=rules, partner=cheat, deals=500)
    exec(caught.value.snippet, rebuilt := {})
    assert rebuilt["view"] == cheat.first


@pytest.mark.parametrize(("rules", "matches"), [(PARTNERSHIP, 3), (THREE_PAIRS, 6)])
def test_a_tournament_of_teams_agrees_with_evaluate(rules, matches):
    rules, seen = Rules(**rules.to_dict() | {"max_hands": 2}), []
    found = tournament(PLAYERS, rules=rules, games=4, progress=lambda _, total: seen.append(total))
    for own in found.standings:
        expected = evaluate(own.name, [result.opponent for result in own.results], rules=rules, games=4)
        for result, due in zip(own.results, expected.results, strict=True):
            assert result.to_dict() == pytest.approx(due.to_dict())
    assert (seen[-1], found.truncated_games) == (4 * matches, 4 * matches * len(set(rules.teams)))
    assert found.cross_play is None


@pytest.mark.parametrize("rules", [PARTNERSHIP, TWO_TRIOS])
def test_the_cross_play_matrix_holds_each_agent_with_each_partner(rules):
    found = tournament(PLAYERS, rules=rules, deals=25, cross_play=True, against="ducker")
    names, crossed, size = [own.name for own in found.standings], found.cross_play, rules.players // 2
    by_deal = {
        (a, b): evaluate(a, "ducker", partner=b, rules=rules, deals=25).results[0].deal_margins
        for a, b in itertools.product(names, repeat=2)
    }
    for cell, (a, b) in zip(itertools.chain(*crossed.matrix), by_deal, strict=True):
        assert (cell.agent, cell.partner, cell.gap is None) == (a, b, a == b)
        assert cell.result.deal_margins == pytest.approx(by_deal[a, b])
        if a != b:
            gaps = np.mean([by_deal[a, a], *[by_deal[b, b]] * (size - 1)], axis=0) - by_deal[a, b]
            assert (cell.gap.mean, cell.gap.ci95) == interval(gaps, rules)
    own, mixed = (np.mean([by_deal[a, b] for a, b in by_deal if (a == b) == same], axis=0) for same in (True, False))
    for mean, due in ((crossed.self_play, own), (crossed.cross_play, mixed), (crossed.gap, own - mixed)):
        assert (mean.mean, mean.ci95) == interval(due, rules)
    assert found.standings == tournament(PLAYERS, rules=rules, deals=25).standings
    assert pickle.loads(pickle.dumps(found)) == found


def test_copies_of_one_agent_have_no_gap_and_a_run_stands_for_its_newest_checkpoint():
    run = "tests/training/format_1/run"
    found = tournament([run, run], rules="partnership", deals=5, cross_play=True)
    assert [own.name for own in found.standings] == [f"{run}@320", f"{run}@320 (2)"]
    assert found.cross_play.gap.mean == pytest.approx(0)
    assert "Self-play cannot be told apart from cross-play." in found.to_html()


@pytest.mark.parametrize("amount", ["--deals 20", "--games 3", "--deals 1"])
def test_every_output_shows_the_cross_play(hearts, tmp_path, amount):  # noqa: F811
    command = ["tournament", *PLAYERS, "--set", "teams=0,1,0,1", "--cross-play", "--against", "random", *amount.split()]
    _, table, _ = hearts(*command, "--csv", tmp_path / "a.csv", "--html", tmp_path / "a.html")
    found = json.loads(hearts(*command, "--json")[1])
    crossed, rows = found["cross_play"], list(csv.DictReader(io.StringIO((tmp_path / "a.csv").read_text())))
    assert (found["preset"], found["seating"], crossed["opponent"]) == ("partnership", "teams", "random")
    assert [row["kind"] for row in rows[:8]] == [*["head_to_head"] * 6, "self_play", "cross_play"]
    for row, pairing, margin in zip(rows[6:], crossed["pairings"], np.ravel(crossed["margins"]), strict=True):
        assert {key: row[key] for key in pairing} == {k: "" if v is None else str(v) for k, v in pairing.items()}
        assert (float(row["margin"]), float(row["mean_gap"])) == (margin, crossed["gap"]["mean"])
    scale = 100 if "games" in amount else 1
    figures = [figure for cell in crossed["pairings"] for figure in (cell["margin"], 0 - scale * (cell["gap"] or 0))]
    for text in (table, (tmp_path / "a.html").read_text()):
        assert "partnership rules, a team of 2 against another" in text
        assert f"changes the score by {0 - scale * crossed['gap']['mean']:+.2f}" in text
        shown = text[text.index("Cross-play") :]
        assert all(f"{figure:+.2f}" in shown for figure in figures if figure)


def test_a_comparison_takes_a_partner(hearts):  # noqa: F811
    settings = {"rules": "partnership", "partner": "shooter", "games": 4}
    found, due = compare({"a": "ducker"}, "random", **settings), evaluate("ducker", "random", **settings).results[0]
    assert found.score("a").mean == pytest.approx(due.margin)
    assert found.score("a", measure="game_win_rate").mean == pytest.approx(due.game_win_rate)
    flags = [f"--{name}={value}" for name, value in settings.items()]
    assert json.loads(hearts("compare", "a=ducker", "--against", "random", *flags, "--json")[1]) == found.to_dict()
    assert "with shooter in the other." in found.to_html()
    assert "ducker with shooter: partnership rules" in hearts("evaluate", "ducker", *flags)[1]


def test_a_partners_rules_are_played_if_the_agent_has_none():
    class Trained(Lowest):
        rules = SIDE_BY_SIDE

    assert evaluate("ducker", "random", partner=Trained(), deals=1).rules == SIDE_BY_SIDE


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("evaluate ducker --partner random", "a partner needs rules with teams"),
        ("compare a=ducker --partner random", "a partner needs rules with teams"),
        ("evaluate ducker --partner random --set teams=0,1,2,3", "these teams have one seat each"),
        ("evaluate ducker --partner random --benchmark hearts-v1", "leave out partner"),
        ("evaluate ducker --rules partnership --seating alone", "'alone' would split a team"),
        ("tournament ducker random --rules partnership --seating pairs", "'pairs' would split a team"),
        ("evaluate ducker --seating teams", "'teams' needs rules with teams"),
        ("tournament ducker random --cross-play", "cross-play needs rules with teams"),
        ("tournament ducker random --rules partnership --against random", "ask for cross-play too"),
    ],
)
def test_what_makes_no_sense_is_refused_before_play(hearts, tmp_path, command, words):  # noqa: F811
    status, out, err = hearts(*command.split(), "--record", tmp_path / "games.jsonl")
    assert (status, out, words in err, list(tmp_path.iterdir())) == (2, "", True, [])


def test_one_partner_and_one_opponent_are_taken():
    with pytest.raises(HeartsError, match="partner takes one agent"):
        evaluate("ducker", partner=PLAYERS, rules=PARTNERSHIP)
    with pytest.raises(HeartsError, match="against names 3"):
        tournament(PLAYERS, cross_play=True, against=PLAYERS, rules=PARTNERSHIP)
