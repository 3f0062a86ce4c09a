import dataclasses
import re

import pytest

from evaluation.reports import of_checkpoints, of_five_players, of_methods
from evaluation.test_tournament import Page, printed
from hearts_agents.evaluation import compare, evaluate, tournament
from hearts_agents.evaluation.stats.cross_play import Mean
from hearts_agents.report.wording import share_with_interval
from hearts_env import Rules


def texts(found):
    return " ".join(printed(found).split()), " ".join(Page(found.to_html()).texts)


def test_checkpoints_of_twin_runs_get_short_names_of_their_own(tmp_path):
    found = of_checkpoints(tmp_path)
    full = str(tmp_path / "second" / "learning-rate-0.0003" / "seed-0@320")
    for text in texts(found):
        assert "first/seed-0@320 cannot be told apart from second/seed-0@320." in text
        assert f"second/seed-0@320 is {full}" in text
        assert text.count("learning-rate") == 4
    assert full in found.to_dict()["agents"]
    assert full in found.to_csv()


def test_opponents_get_them_in_a_comparison_its_figure_and_an_evaluation(tmp_path):
    found = of_methods(tmp_path)
    titles = [panel.get_title() for panel in found.figure().axes]
    assert titles == ["against ducker", "against first/seed-0/320", "against second/seed-0/320"]
    for text in (*texts(found), printed(evaluate("ducker", found.opponents, deals=2), width=400)):
        assert f"first/seed-0/320 is {found.opponents[1]}" in text


def test_a_pair_that_only_one_test_tells_apart_is_explained():
    found = tournament(["heuristic", "ducker", "random"], deals=50)
    assert not any("do not show it" in text for text in texts(found))
    best, *rest = found.standings
    found = dataclasses.replace(found, standings=[dataclasses.replace(best, not_told_from=["ducker"]), *rest])
    for text in texts(found):
        assert "heuristic cannot be told apart from ducker." in text
        assert f"head to head heuristic beats ducker by {best.results[0].margin:+.2f}" in text
        assert "These are two tests" in text


def test_with_five_players_it_says_who_sat_alone_and_warns_of_the_misfit():
    for text in texts(of_five_players()):
        assert "Each row's agent sat alone, with the column's in the other 4 seats." in text
        assert "The misfit is large" in text
        assert "for random against heuristic" in text
    assert not any("alone" in text or "misfit" in text for text in texts(tournament(["ducker", "random"], deals=50)))
    assert "The agent sat alone" in printed(evaluate("ducker", "random", rules="five_player", deals=2))
    for text in texts(compare({"club": "ducker"}, rules="five_player", deals=2)):
        assert "Each run sat alone, with the opponent in the other 4 seats." in text


def answer(found):
    """The first sentence of the page, which the terminal must open with too."""
    first = re.search("</h1><p[^>]*>(.*?)</p>", found.to_html())[1].replace("&gt;", ">")
    assert " ".join(printed(found).split()).startswith(first)
    return first


def test_a_tournament_opens_with_who_is_best_by_how_much_and_how_surely():
    found, match = tournament(["ducker", "heuristic"], deals=100), evaluate("heuristic", "ducker", deals=100).results[0]
    lead = f"{match.margin:.2f} ± {match.ci95:.2f} points a hand above ducker"
    assert answer(found) == f"heuristic is best, with 95% confidence: it is rated {lead}, the next."
    best, second = found.standings
    upset = dataclasses.replace(best, results=second.results)
    assert "but loses to" in answer(dataclasses.replace(found, standings=[upset, second]))
    assert answer(tournament(["ducker", "heuristic"], deals=3)).startswith("No agent is clearly best")
    assert answer(tournament(["ducker", "heuristic"], games=1)).startswith("One game cannot show who is best")


def test_a_comparison_does_too():
    methods = {"low": "random", "club": "heuristic", "duck": "ducker"}
    found = compare(methods, ["ducker", "shooter"], deals=200)
    closest = min((found.difference("club", "duck", each) for each in found.opponents), key=lambda gap: gap.chance)
    assert answer(found).startswith(
        f"club is best against every opponent: at the closest, against {closest.opponent}, "
        f"club leads duck by {closest.mean:.2f} ± {closest.ci95:.2f} points a hand, with >99.9% confidence"
    )
    assert answer(compare(methods, deals=2)).startswith("No method is clearly best: against heuristic, ")
    alone = compare({"club": "heuristic"}, "ducker", deals=9)
    assert answer(alone).startswith(f"club, the only method, has a margin of {alone.score('club').mean:+.2f} ±")


def test_in_every_matrix_blue_is_above_zero_and_red_below():
    found = tournament(["shooter", "ducker"], rules="partnership", deals=100, cross_play=True)
    for row, gap in ((0, 2.5), (1, -1.5)):
        cells = found.cross_play.matrix[row]
        cells[1 - row] = dataclasses.replace(cells[1 - row], gap=Mean(gap, 0.1))
    cells = re.findall(r'background:#(..)..(..)"[^>]*>([-+][0-9.]+)', found.to_html())
    assert [figure for *_, figure in cells[-2:]] == ["-2.50", "+1.50"]
    assert all((blue > red) == (float(figure) > 0) for red, blue, figure in cells)


def test_no_interval_of_a_win_rate_passes_0_or_100():
    written = [share_with_interval(*each) for each in ((0.5, 0.123), (0.972, 0.447), (0, 0.055), (0.5, 0.6))]
    assert written == ["50.0% ± 12.3", "97.2% (52–100)", "0.0% (0–6)", "50.0% (0–100)"]
    found = compare({"low": "random", "club": "heuristic"}, "ducker", games=3, rules=Rules(target_score=50))
    bars = [bar[:, 0] for lines in found.figure().axes[0].collections for bar in lines.get_segments()]
    assert (bars[0][0], bars[1][1]) == pytest.approx((0, 100))
