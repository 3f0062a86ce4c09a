import dataclasses
import itertools
import json
import threading
import tracemalloc
from collections import Counter

import numpy as np
import pytest
import scipy.stats

from evaluation.users_agents import Cheat, Fussy, FussyInBatches, Lowest, LowestInBatches, Remembers, Watched
from hearts_agents import evaluate
from hearts_agents.evaluation.matches.reproduce import DealError
from hearts_agents.evaluation.stats.intervals import Bounds, mean_and_ci95
from hearts_agents.seating.lineup import Lineup
from hearts_env import BatchEnv, HeartsError, Rules
from hearts_env.inputs.openings import streams
from hearts_env.records import read_games
from hearts_env.rules import PRESETS


def recorded(tmp_path, *arguments, **settings):
    """An evaluation, and its saved games, which have been replayed through the rules."""
    path = tmp_path / f"{len(list(tmp_path.iterdir()))}.jsonl"
    return evaluate(*arguments, record=path, **settings), list(read_games(path))


def seats_of(game, name):
    return np.array([player == name for player in game.players])


def share_of_win(scores, own):
    lowest = np.array(scores) == min(scores)
    return lowest[own].sum() / lowest.sum()


@pytest.mark.parametrize(
    ("rules", "seating", "own_seats"),
    [
        ("standard", None, 2),
        ("standard", "alone", 1),
        ("three_player", None, 1),
        (Rules.preset("cancellation", players=10), None, 1),
    ],
)
def test_each_deal_is_played_once_in_every_seating(tmp_path, rules, seating, own_seats):
    evaluation, games = recorded(tmp_path, "ducker", "random", rules=rules, seating=seating, deals=3)
    seatings = {}
    for game in games:
        (hand,) = game.hands
        own = tuple(np.flatnonzero(seats_of(game, "ducker")))
        seatings.setdefault((hand.deal, hand.dealer, hand.pass_offset), []).append(own)
    assert list(seatings.values()) == 3 * [list(itertools.combinations(range(evaluation.rules.players), own_seats))]
    assert evaluation.results[0].hands == len(games)


@pytest.mark.parametrize(("rules", "seatings"), [("omnibus", 6), ("black_maria", 3)])
def test_figures_equal_those_worked_out_from_the_saved_games(tmp_path, rules, seatings):
    evaluation, games = recorded(tmp_path, "shooter", "random", rules=rules, deals=160, seed=3)
    rows = []
    for game in games:
        (hand,), own = game.hands, seats_of(game, "shooter")
        scores, shooter = np.array(hand.scores), np.arange(len(own)) == hand.shooter
        tricks = [hand.plays[start : start + len(own)] for start in range(0, len(hand.plays), len(own))]
        trick = next(trick for trick in tricks if any(card == 49 for _, card in trick))
        taker = max((card, seat) for seat, card in trick if card // 13 == trick[0][1] // 13)[1]
        points = (scores[own].mean(), scores[~own].mean())
        rows.append((*points, share_of_win(scores, own), own[taker], shooter[own].any(), shooter[~own].any()))
    rows, result = np.array(rows), evaluation.results[0]
    fields = ["points_per_hand", "opponent_points_per_hand", "win_rate", "queens_taken", "moons_shot", "moons_conceded"]
    assert [getattr(result, field) for field in fields] == pytest.approx(rows.mean(axis=0))
    assert result.moons_shot + result.moons_conceded > 0
    by_deal = (rows[:, 1] - rows[:, 0]).reshape(-1, seatings).mean(axis=1)
    most = {"omnibus": (26 + 10) / 2, "black_maria": 43}[rules]
    assert (result.margin, result.ci95) == pytest.approx(mean_and_ci95(by_deal, Bounds(-most, most)))


def test_whole_games_share_their_deals_and_are_counted_rightly(tmp_path):
    rules = Rules(target_score=40)
    evaluation, games = recorded(tmp_path, "shooter", "ducker", rules=rules, games=5)
    result = evaluation.results[0]
    assert result.games == len(games) == 30
    assert all(game.done and max(game.totals) >= 40 for game in games)
    for start in range(0, 30, 6):
        for hands in zip(*(game.hands for game in games[start : start + 6]), strict=False):
            assert len({hand.deal for hand in hands}) == 1
    own = [seats_of(game, "shooter") for game in games]
    totals = [np.array(game.totals) for game in games]
    assert result.hands == sum(len(game.hands) for game in games)
    lead = sum(total[~seats].mean() - total[seats].mean() for total, seats in zip(totals, own, strict=True))
    assert result.margin == pytest.approx(lead / result.hands)
    assert result.game_win_rate == pytest.approx(np.mean(list(map(share_of_win, totals, own))))


def test_truncated_games_are_counted():
    result = evaluate("ducker", "random", rules=Rules(max_hands=2), games=4).results[0]
    assert (result.truncated_games, result.hands) == (24, 48)


def test_a_clean_sweep_is_not_taken_for_certainty():
    result = evaluate("heuristic", "random", rules=Rules(target_score=500), games=3).results[0]
    assert result.game_win_rate == 1
    assert 1 - result.game_win_ci95 == pytest.approx(scipy.stats.binomtest(3, 3).proportion_ci().low)


@pytest.mark.parametrize("players", [6, 7, 10])
def test_queens_are_followed_through_cancelled_tricks_and_leftovers(players):
    tables = BatchEnv(500, Rules.preset("cancellation", players=players, card_points={"QS": 100}, moon="off"))
    tables.seed(streams(1, 500))
    tables.start(tables.rows)
    lineup = Lineup(tables, ["random"])
    lineup.seat(tables.rows, np.zeros(players, int))
    lineup.advance(tables.rows)
    assert (tables.taken("QS") == tables.data["scores"][:, :players] // 100).all()


@pytest.mark.parametrize("rules", PRESETS)
@pytest.mark.parametrize("amount", [{"deals": 20}, {"games": 2}])
def test_a_deterministic_agent_ties_with_itself_exactly(rules, amount):
    result = evaluate("ducker", "ducker", rules=rules, **amount).results[0]
    assert (result.margin, result.ci95, result.verdict) == (0, 0, "unclear")


@pytest.mark.parametrize("amount", [{"deals": 3}, {"games": 3}])
def test_a_tie_between_two_agents_is_only_an_estimate(amount):
    result = evaluate(Lowest(), LowestInBatches(), **amount).results[0]
    assert (result.margin, result.verdict) == (0, "unclear")
    assert result.ci95 > 1
    assert result.lead[1] > 0.3


def test_exchanging_the_agents_changes_the_sign():
    one, other = (evaluate(*pair, deals=300).results[0] for pair in itertools.permutations(["heuristic", "ducker"]))
    assert (one.margin, one.ci95) == pytest.approx((-other.margin, other.ci95))
    assert (one.verdict, other.verdict) == ("beats", "loses")


@pytest.mark.parametrize("amount", [{"deals": 50}, {"games": 7}])
def test_results_do_not_depend_on_chunks_or_threads(monkeypatch, amount):
    whole = evaluate("random", ["heuristic", "random"], threads=1, **amount).results
    monkeypatch.setattr("hearts_agents.players.player.Player.tables_at_once", 20)
    parts = evaluate("random", ["heuristic", "random"], threads=3, **amount).results
    for one, other in zip(whole, parts, strict=True):
        assert (one.margin, one.ci95) == (other.margin, other.ci95)
        assert one.to_dict() == pytest.approx(other.to_dict())


def test_a_deal_depends_on_the_seed_and_its_number_alone(tmp_path):
    def deals(*agents, **settings):
        return list(Counter(game.hands[0].deal for game in recorded(tmp_path, *agents, **settings)[1]))

    six = deals("random", "ducker", deals=6, seed=5)
    assert deals(Lowest(), "random", deals=2, first_deal=3, seed=5, seating="alone") == six[3:5]
    assert not set(six) & set(deals("random", "ducker", deals=6, seed=6))


def test_every_kind_of_users_agent_plays_the_same():
    plain, *others = (evaluate(made(), "random", deals=9).results for made in (Lowest, LowestInBatches, Remembers))
    assert others == [plain, plain]


def test_a_seeded_users_agent_repeats_whoever_else_it_meets():
    spec = "evaluation.users_agents:Seeded"
    assert evaluate(spec, "ducker", deals=3).results == evaluate(spec, ["random", "ducker"], deals=3).results[1:]


def test_hands_that_wait_on_disk_are_recorded_as_those_in_memory_are(tmp_path, monkeypatch):
    settings = {"rules": Rules.preset("cancellation", target_score=150), "games": 3}
    evaluate("shooter", "random", record=tmp_path / "memory", **settings)
    monkeypatch.setattr("hearts_agents.evaluation.matches.pending_hands.IN_MEMORY", 30_000)
    evaluate("shooter", "random", record=tmp_path / "disk", **settings)
    assert (tmp_path / "disk").read_bytes() == (tmp_path / "memory").read_bytes()
    assert len({len(game.hands) for game in read_games(tmp_path / "disk")}) > 2
    assert sorted(path.name for path in tmp_path.iterdir()) == ["disk", "memory"]


def test_recording_longer_games_takes_no_more_memory(tmp_path, monkeypatch):
    def peak(hands):
        rules = Rules(target_score=10_000, max_hands=hands)
        tracemalloc.start()
        try:
            with pytest.raises(HeartsError, match="cannot save games"):  # The folder stops it at the first line.
                evaluate("random", "random", rules=rules, games=64, record=path, threads=1, progress=block)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
            path.rmdir()

    def block(done, total):
        path.unlink()
        path.mkdir()

    path = tmp_path / "games.jsonl"
    monkeypatch.setattr("hearts_agents.evaluation.matches.pending_hands.IN_MEMORY", 100_000)
    peak(1)  # Loads the kernels.
    assert peak(60) < 1.5 * peak(5)


def test_a_users_agent_stays_on_the_calling_thread():
    agent = Watched()
    evaluate("random", ["ducker", agent], deals=9, threads=4)
    assert agent.threads == {threading.get_ident()}


def test_time_per_move_is_the_agents_own():
    assert evaluate(Watched(0.002), "random", deals=1).seconds_per_move >= 0.002
    assert 0 < evaluate("ducker", Watched(0.002), deals=1).seconds_per_move < 0.001


def test_the_default_rules_are_the_agents_own():
    agent = Lowest()
    agent.rules = Rules.preset("five_player")
    assert evaluate(agent, "random", deals=1).rules == agent.rules
    assert evaluate(agent, "random", deals=1, rules="Black-Maria").rules == Rules.preset("black_maria")
    assert evaluate("random", agent, deals=1).rules == Rules()


def test_one_deal_gives_no_interval():
    evaluation = evaluate("heuristic", "random", games=1)
    (result,) = json.loads(json.dumps(evaluation.to_dict(), allow_nan=False))["results"]
    assert (result["ci95"], result["game_win_ci95"], result["verdict"]) == (None, None, "unclear")


def test_memory_does_not_grow_with_the_hands():
    def peak(deals):
        tracemalloc.start()
        evaluate("random", "random", deals=deals, threads=1)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(1)
    assert peak(6000) - peak(1000) < 5000 * 100  # The six tables of a deal take several kilobytes.


def test_progress_counts_up_to_every_deal_of_every_match():
    calls = []
    evaluate("random", ["random", "ducker"], deals=600, progress=lambda *call: calls.append(call))
    assert calls == sorted(set(calls))
    assert (calls[0], calls[-1]) == ((0, 1200), (1200, 1200))
    assert len(calls) > 3


@pytest.mark.parametrize(
    ("made", "settings", "words"),
    [
        (Fussy, {"deals": 500}, "Fussy raised KeyError"),
        (FussyInBatches, {"deals": 500}, "FussyInBatches raised KeyError"),
        (Cheat, {"deals": 500, "rules": Rules.preset("cancellation", players=7)}, "Cheat played illegally"),
        (Fussy, {"games": 50, "rules": Rules(target_score=60)}, "Fussy raised KeyError"),
    ],
)
def test_a_failing_agent_is_named_with_two_ways_to_reproduce_it(made, settings, words):
    agent = made()
    with pytest.raises(DealError, match=words) as caught:
        evaluate("random", agent, seed=4, first_deal=100, **settings)
    error, scope = caught.value, {}
    assert f"--seed 4 --first-deal {error.deal}" in str(error)
    assert error.snippet in str(error)
    exec(error.snippet, scope)
    assert (
        dataclasses.replace(scope["view"], hands_played=agent.first.hands_played, scores=agent.first.scores)
        == agent.first
    )

    alone = {name: 1 if name in ("deals", "games") else value for name, value in settings.items()}
    with pytest.raises(DealError) as again:
        evaluate("random", made(), seed=4, first_deal=error.deal, **alone)
    assert again.value.snippet == error.snippet


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"deals": 0}, "deals must be a whole number"),
        ({"games": 2.5}, "games must be a whole number"),
        ({"deals": 10**12}, "from 1 to 10,000,000"),
        ({"deals": 2, "games": 2}, "not both"),
        ({"seed": -1}, "seed must be"),
        ({"threads": 0}, "threads must be"),
        ({"against": []}, "no opponent"),
        ({"against": "heurstic"}, "did you mean 'heuristic'"),
        ({"seating": "pairs", "rules": "five_player"}, "needs four players"),
        ({"seating": "pair"}, "did you mean 'pairs'"),
        ({"benchmark": "hearts-v0"}, "did you mean 'hearts-v1'"),
        ({"benchmark": "hearts-v1", "seed": 0, "against": "random"}, "leave out against, seed"),
        ({"benchmark": "hearts-v1", "deals": 2001}, "from 1 to 2,000"),
    ],
)
def test_bad_settings_are_refused_by_name(settings, words):
    with pytest.raises(HeartsError, match=words):
        evaluate("random", **settings)


@pytest.mark.parametrize("unit", ["deals", "games"])
def test_each_deals_margin_is_what_that_deal_alone_gives(unit):
    def result(count, first=0):
        return evaluate("heuristic", "ducker", first_deal=first, **{unit: count}).results[0]

    whole, each = result(5), [result(1, first) for first in range(5)]
    assert whole.deal_margins.tolist() == pytest.approx([one.margin for one in each])
    assert whole.deal_hands.tolist() == [one.hands for one in each]
    assert whole.deal_margins @ whole.deal_hands / whole.hands == pytest.approx(whole.margin)
    assert "deal_margins" not in whole.to_dict()
