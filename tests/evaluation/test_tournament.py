import csv
import io
import itertools
import json
import shutil
from collections import Counter
from html.parser import HTMLParser

import numpy as np
import pytest
from rich.console import Console

from evaluation.users_agents import Fussy, Lowest
from hearts_agents.cli import main
from hearts_agents.evaluation import evaluate, tournament
from hearts_agents.evaluation.matches.reproduce import DealError
from hearts_agents.evaluation.stats.intervals import Bounds
from hearts_agents.evaluation.stats.standings import fit_ratings
from hearts_agents.report.wording import share_with_interval
from hearts_env import HeartsError, Rules
from hearts_env.cards import card_code
from hearts_env.records import read_games

AWKWARD_NAMES = ['<script>alert("x")</script>', "=SUM(A1),[/bold][red]", '"><img src=x>\x1b[2J\n', " @cmd"]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts = Counter(), set(), []
        self.links, self.charts = set(), []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags[tag] += 1
        self.attributes |= {name for name, _ in attributes}
        self.links |= {value for name, value in attributes if name.endswith("href")}
        if ("class", "chart") in attributes:
            self.charts.append(dict(attributes)["aria-label"])

    def handle_data(self, text):
        self.texts.append(text)


def printed(found, width=200):
    console = Console(file=io.StringIO(), width=width)
    console.print(found)
    return console.file.getvalue()


def named(name):
    agent = Lowest()
    agent.name = name
    return agent


@pytest.fixture(scope="module")
def awkward():
    return tournament([*map(named, AWKWARD_NAMES)], deals=2)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    import torch

    from hearts_agents.neural.architecture import Architecture
    from hearts_agents.neural.checkpoint import CHECKPOINTS, Header, build_network, write_checkpoint

    folder = tmp_path_factory.mktemp("run")
    (folder / CHECKPOINTS).mkdir()
    for hands in (0, 900, 2000, 10_000, 30_000):
        torch.manual_seed(hands)
        shape = Architecture(width=8, depth=1, card_width=8)
        header = Header(rules=Rules.preset("three_player"), episode="hand", architecture=shape, hands=hands)
        write_checkpoint(folder / CHECKPOINTS / f"{hands}.safetensors", header, build_network(header))
    return folder


def test_ratings_are_the_least_squares_fit():
    rng, pairs = np.random.default_rng(0), list(itertools.permutations(range(5), 2))
    margins = {pair: rng.normal(rng.normal(), size=30) for pair in pairs}
    design = np.array([np.eye(5)[agent] - np.eye(5)[opponent] for agent, opponent in pairs])
    means = np.array([margins[pair].mean() for pair in pairs])
    expected = np.linalg.lstsq(design, means)[0]
    fit = fit_ratings(margins, Bounds(-13, 13))
    assert fit.ratings == pytest.approx(expected)
    assert fit.misfit == pytest.approx(np.sqrt(np.mean((design @ expected - means) ** 2)))


def test_luck_that_two_agents_share_does_not_hide_their_gap():
    luck = np.random.default_rng(0).normal(0, 4, 1000)
    strengths = [0.06 + luck, luck, 0 * luck]
    leads = {(a, b): strengths[a] - strengths[b] for a, b in itertools.permutations(range(3), 2)}
    fit = fit_ratings(leads, Bounds(-13, 13))
    assert fit.ci95[0] > 0.06
    assert fit.told_apart[0, 1]


@pytest.mark.parametrize("rules", ["black_maria", "standard", "five_player", Rules.preset("cancellation", players=10)])
def test_each_cell_is_what_evaluate_finds(rules):
    found = tournament(["ducker", "shooter", "heuristic"], rules=rules, deals=30, seed=2)
    for own, row in zip(found.standings, found.matrix, strict=True):
        for other, cell in zip(found.standings, row, strict=True):
            if other is own:
                assert cell is None
            else:
                alone = evaluate(own.name, other.name, rules=rules, deals=30, seed=2).results[0]
                assert cell.to_dict() == pytest.approx(alone.to_dict())


def test_it_ranks_and_says_which_cannot_be_told_apart():
    found = tournament(["random", "ducker", "heuristic", "ducker"], deals=400)
    assert {own.name: own.not_told_from for own in found.standings if own.name.startswith("ducker")} == {
        "ducker": ["ducker (2)"],
        "ducker (2)": ["ducker"],
    }
    names = [own.name for own in found.standings]
    assert (names[0], names[-1]) == ("heuristic", "random")
    sentence = f"{names[1]} cannot be told apart from {names[2]}."
    assert found.too_close() == [sentence]
    assert sentence in printed(found)
    assert sentence in Page(found.to_html()).texts


def test_pass_rates_equal_those_in_the_saved_games(tmp_path):
    found = tournament(["heuristic", "random", "ducker"], rules="three_player", deals=10, record=tmp_path / "games")
    held, passed = Counter(), Counter()
    for game in read_games(tmp_path / "games"):
        if game.hands[0].pass_offset and game.players.count("heuristic") == 1:
            seat = game.players.index("heuristic")
            held.update(game.hands[0].deal[seat])
            passed.update(game.hands[0].passes[seat])
    (own,) = (own for own in found.standings if own.name == "heuristic")
    assert own.pass_rates == pytest.approx({card_code(card): passed[card] / held[card] for card in held})


def test_a_narrow_terminal_loses_no_figure():
    found = tournament(["random"] * 9, deals=2)
    text = printed(found, width=72)
    assert text.count("±") == 2 + 9 + 9 * 8
    assert "…" not in text


def test_names_stay_text_in_the_report(awkward):
    page = Page(awkward.to_html())
    assert AWKWARD_NAMES[0] in page.texts
    assert page.tags["svg"] == 2 * len(AWKWARD_NAMES)
    assert not {"script", "img", "link"} & set(page.tags)
    assert not {"src", "href"} & page.attributes


def test_names_stay_text_in_the_terminal(awkward):
    for text in (printed(awkward), printed(evaluate(named(AWKWARD_NAMES[1]), named(AWKWARD_NAMES[2]), deals=1))):
        assert AWKWARD_NAMES[1] in text
        assert r"\x1b[2J\n" in text
        assert "\x1b" not in text


def test_names_stay_text_in_csv_cells(awkward):
    rows = list(csv.DictReader(io.StringIO(awkward.to_csv())))
    assert len(rows) == 12
    expected = {AWKWARD_NAMES[0], f"'{AWKWARD_NAMES[1]}", r'"><img src=x>\x1b[2J\n', "' @cmd"}
    assert {row["agent"] for row in rows} == {row["opponent"] for row in rows} == expected


def test_one_deal_without_a_pass_still_gives_every_output():
    found = tournament(["ducker", "random"], rules=Rules(pass_offsets=[0]), deals=1)
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["ci95"] == [[0, None], [None, 0]]
    assert next(csv.DictReader(io.StringIO(found.to_csv())))["ci95"] == ""
    assert "no interval" in printed(found)
    assert "no interval" in found.to_html()
    assert "passes</h2>" not in found.to_html()


def test_a_run_folder_stands_for_its_checkpoints_under_its_own_rules(run):
    found = tournament([run, "heuristic"], deals=3)
    assert found.rules == Rules.preset("three_player")
    assert sorted(own.training.hands for own in found.standings if own.training) == [0, 900, 2000, 10_000, 30_000]
    page = Page(found.to_html())
    assert "Strength over training" in page.texts
    assert page.charts == ["Rating by hands of training"]
    for own in filter(lambda own: own.training, found.standings):
        assert any(text.endswith(f"@{own.training.hands}: {own.rating:+.2f} ± {own.ci95:.2f}") for text in page.texts)


@pytest.mark.parametrize(("checkpoints", "hands"), [(1, [30_000]), (3, [0, 2000, 30_000])])
def test_fewer_checkpoints_are_spread_up_to_the_last(run, checkpoints, hands):
    found = tournament([run, "random"], deals=1, checkpoints=checkpoints)
    assert sorted(own.training.hands for own in found.standings if own.training) == hands


@pytest.fixture
def live_run(run, tmp_path):
    return shutil.copytree(run, tmp_path / "run")


def just_before(monkeypatch, reader, hands, change):
    """Let training act at the worst moment: as one of the readers is about to open this checkpoint."""
    from hearts_agents.neural import checkpoint

    def read(path, *arguments):
        if int(path.stem) == hands and path.exists():
            change(path)
        return real(path, *arguments)

    real = getattr(checkpoint, reader)
    monkeypatch.setattr(checkpoint, reader, read)


@pytest.mark.parametrize("reader", ["read_json_header", "read_tensors"])
@pytest.mark.parametrize(("checkpoints", "hands"), [(None, [0, 900, 10_000, 30_000]), (3, [0, 10_000, 30_000])])
def test_a_checkpoint_that_is_thinned_away_is_left_out(live_run, monkeypatch, reader, checkpoints, hands):
    just_before(monkeypatch, reader, 2000, lambda path: path.unlink())
    found = tournament([live_run, "random"], deals=1, checkpoints=checkpoints)
    assert sorted(own.training.hands for own in found.standings if own.training) == hands


def test_the_command_needs_no_checkpoint_once_it_has_loaded_it(live_run, tmp_path, capsys):
    (tmp_path / "thins.py").write_text(
        "import shutil\n"
        "class Thins:\n"
        f"    def __init__(self): shutil.rmtree({str(live_run)!r}, ignore_errors=True)\n"
        "    def act(self, view): return view.legal_actions[0]\n"
    )
    agents = [str(live_run), f"{tmp_path / 'thins.py'}:Thins"]
    assert main(["tournament", *agents, "--deals", "1", "--set", "moon=add", "--json"]) == 0
    assert len(json.loads(capsys.readouterr().out)["agents"]) == 6


@pytest.mark.parametrize("prefix", ["", "search@4+"])
def test_evaluating_a_run_takes_the_next_checkpoint_if_the_newest_goes(live_run, monkeypatch, prefix):
    expected = evaluate(f"{prefix}{live_run}", "random", deals=1).results
    just_before(monkeypatch, "read_tensors", 30_000, lambda path: path.rename(path.with_stem("000000040000")))
    assert evaluate(f"{prefix}{live_run}", "random", deals=1).results == expected


def test_a_damaged_checkpoint_is_not_taken_for_a_thinned_one(live_run):
    (live_run / "checkpoints" / "000000050000.safetensors").write_bytes(b"")
    for judge in (tournament, evaluate):
        with pytest.raises(HeartsError, match=r"000000050000\.safetensors is empty"):
            judge(live_run)


def test_networks_play_the_same_on_any_number_of_threads(run):
    one, three = (evaluate(run, ["ducker", run], deals=600, threads=threads).results for threads in (1, 3))
    assert one == three
    assert one[1].margin == 0


def test_a_failing_agent_is_named_with_its_deal():
    with pytest.raises(DealError, match=r"Fussy raised KeyError.*\nThis was in deal \d+ of seed 0"):
        tournament(["random", "ducker", Fussy()])


def test_a_field_that_cannot_play_is_refused(run, tmp_path):
    other = Lowest()
    other.rules = Rules()
    for agents, settings, words in [
        ("random", {}, "at least two"),
        (["random"] * 101, {}, "at most 100"),
        (["random"] * 2, {"deals": 5, "games": 5}, "not both"),
        (["random"] * 100, {"deals": 10_000}, "at most 2,020 deals"),
        ([tmp_path, "random"], {}, "holds no checkpoint"),
        ([run, other], {}, "trained on different rules"),
        ([run], {"rules": "standard"}, "trained for 3 players"),
    ]:
        with pytest.raises(HeartsError, match=words):
            tournament(agents, **settings)


@pytest.mark.parametrize("seating", ["pairs", "alone"])
def test_whole_games_give_each_cell_and_each_agent_a_win_rate(seating):
    settings = {"rules": Rules(target_score=30), "games": 20, "seating": seating}
    found = tournament(["shooter", "ducker", "heuristic"], **settings)
    for own in found.standings:
        for cell in own.results:
            assert cell.to_dict() == pytest.approx(evaluate(own.name, cell.opponent, **settings).results[0].to_dict())
        assert own.game_win_rate == pytest.approx(np.mean([cell.game_win_rate for cell in own.results]))
    won = np.array([[cell.game_win_rate if cell else 0 for cell in row] for row in found.matrix])
    assert [own.rating for own in found.standings] == pytest.approx((won - won.T).mean(axis=1) / 2)


def test_every_output_of_a_tournament_of_games_has_the_win_rates(tmp_path, capsys):
    files = ["--csv", str(tmp_path / "t.csv"), "--html", str(tmp_path / "t.html")]
    assert main(["tournament", "random", "ducker", "--games", "8", "--set", "max_hands=2", "--json", *files]) == 0
    found = tournament(["random", "ducker"], games=8, rules=Rules(max_hands=2))
    shown, best = json.loads(capsys.readouterr().out), found.standings[0]
    assert (shown["episode"], shown["standings"][0]["game_win_rate"]) == ("game", best.game_win_rate)
    rows = csv.DictReader((tmp_path / "t.csv").read_text().splitlines())
    assert [float(row["game_win_rate"]) for row in rows] == pytest.approx([best.game_win_rate, 1 - best.game_win_rate])
    for text in (printed(found), " ".join(Page((tmp_path / "t.html").read_text(encoding="utf-8")).texts)):
        assert text.count(share_with_interval(best.game_win_rate, best.game_win_ci95)) == 2
        assert "8 duplicate games" in text
        assert "48 of the games stopped at max_hands" in text
