import dataclasses

from evaluation.reports import of_checkpoints, of_five_players, of_methods
from evaluation.test_tournament import Page, printed
from hearts_agents.evaluation import compare, evaluate, tournament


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
