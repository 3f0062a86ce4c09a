import contextlib
import json
import pickle
import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import torch

from evaluation.test_tournament import AWKWARD_NAMES, Page, printed
from hearts_agents import CardNetwork, compare, evaluate, save_checkpoint, train
from hearts_agents.cli import main
from hearts_agents.cli.compare import read_methods
from hearts_agents.evaluation.stats.across_seeds import estimate_mean
from hearts_agents.evaluation.stats.intervals import Bounds
from hearts_agents.neural.checkpoint import run_checkpoints
from hearts_agents.runtime.importing import import_class
from hearts_env import HeartsError, Rules, observation_layout
from training_kit import OWN_NETWORK, TINY

METHODS = {"a": "runs/a-*", "b": "runs/b-*"}
UNLIKE = "The runs of b differ in batch_hands, and not in their seed alone."
BOTH = ["a=runs/a-*", "b=runs/b-*"]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """Two methods of two seeds. The runs of `b` save at different hands."""
    folder = tmp_path_factory.mktemp("compare")
    for name, seed, batch in [("a", 0, 32), ("a", 1, 32), ("b", 2, 32), ("b", 3, 48)]:
        settings = TINY | {"batch_hands": batch, "checkpoint_seconds": 0}
        train(out=str(folder / "runs" / f"{name}-{seed}"), seed=seed, hands=96, quiet=True, **settings)
    return folder


@pytest.fixture(autouse=True)
def beside_the_runs(trained, tmp_path, monkeypatch):
    shutil.copytree(trained / "runs", tmp_path / "runs")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def found(trained):
    with contextlib.chdir(trained):
        return compare(METHODS, ["ducker", "heuristic"], deals=8, seed=3)


@pytest.fixture
def hearts(capsys):
    def run(*arguments):
        return main(["compare", *arguments]), *capsys.readouterr()

    return run


def result(agent, against="ducker"):
    return evaluate(agent, against, deals=8, seed=3).results[0]


def test_every_run_scores_what_evaluate_finds(found):
    each = [result(run, "heuristic") for run in ("runs/b-2", "runs/b-3")]
    score = found.score("b", "heuristic")
    assert score.by_run == pytest.approx([one.margin for one in each])
    assert score.mean == pytest.approx(np.mean(score.by_run))
    assert score.ci95 == pytest.approx(
        estimate_mean(np.array([one.deal_margins for one in each]), Bounds(-13, 13)).ci95
    )
    assert [(run.seed, run.hands) for run in found.methods[1].runs] == [(2, 96), (3, 96)]
    assert found.warnings == [UNLIKE]


def test_a_difference_is_the_same_from_either_side(found):
    gap, turned = found.difference("a", "b"), found.difference("b", "a")
    assert gap.mean == pytest.approx(found.score("a").mean - found.score("b").mean)
    mirrored = (-turned.mean, turned.ci95, 1 - turned.chance, 1 - turned.pairs_won)
    assert (gap.mean, gap.ci95, gap.chance, gap.pairs_won) == pytest.approx(mirrored)
    with pytest.raises(HeartsError, match="did you mean 'ducker'"):
        found.score("a", "duker")


def test_a_curve_joins_checkpoints_at_different_hands(found):
    curve = found.curves_of("ducker", "margin", "hands")["b"]
    one, other = ([result(path).margin for path in run_checkpoints(Path(run))] for run in ("runs/b-2", "runs/b-3"))
    assert curve.x == [48, 64, 96]
    assert curve.mean[0] == pytest.approx(((one[0] + one[1]) / 2 + other[0]) / 2)
    assert (curve.mean[-1], curve.ci95[-1]) == pytest.approx((found.score("b").mean, found.score("b").ci95))


def test_the_command_finds_what_the_function_does_and_writes_every_output(hearts, found):
    methods = ["a=runs/a-*", "b=", "runs/b-2", "runs/b-3"]
    flags = "--against ducker --against heuristic --deals 8 --seed 3 --json --html c.html --plot new/c.svg"
    status, out, err = hearts(*methods, *flags.split())
    assert (status, json.loads(out)) == (0, json.loads(json.dumps(found.to_dict())))
    assert re.findall(r"warning: (.*)", err) == [UNLIKE]
    assert Path("c.html").read_text(encoding="utf-8") == found.to_html()
    assert ElementTree.parse("new/c.svg").getroot().tag.endswith("svg")
    assert pickle.loads(pickle.dumps(found)) == found


def test_the_table_and_the_page_show_the_figures(found):
    score, page = found.score("b", "heuristic"), Page(found.to_html())
    gap = found.difference(*re.search(r"(\w) − (\w)", printed(found)).groups())
    for words in (f"{score.mean:+.2f} ± {score.ci95:.2f}", f"{gap.mean:+.2f} ± {gap.ci95:.2f}", f"{gap.chance:.1%}"):
        assert words in printed(found)
        assert words in page.texts
    assert page.charts == ["Margin (points a hand) by hands of training"] * 2
    for curve in (curve for curve in found.curves if curve.axis == "hands"):
        assert f"{curve.method} at {curve.x[0]:,.0f} hands: {curve.mean[0]:+.2f} ± {curve.ci95[0]:.2f}" in page.texts
    assert found.to_html() == found.to_html()


def test_the_figure_draws_the_curves_so_that_grey_tells_them_apart(found):
    left, right = found.figure().axes
    curve = found.curves_of("heuristic", "margin", "hands")["b"]
    assert right.lines[1].get_xydata().T.tolist() == [curve.x, curve.mean]
    assert len({line.get_linestyle() for line in left.lines}) == len({line.get_marker() for line in left.lines}) == 2
    with pytest.raises(HeartsError, match="axis cannot be 'steps'"):
        found.figure("steps")


def test_whole_games_compare_win_rates_too():
    settings = {"rules": Rules(target_score=20), "games": 4}
    found = compare({"a": "runs/a-*", "club": "heuristic"}, "ducker", checkpoints=2, **settings)
    each = [evaluate(agent, "ducker", **settings).results[0] for agent in ("runs/a-0", "runs/a-1", "heuristic")]
    assert found.score("a").by_run == pytest.approx([one.margin for one in each[:2]])
    assert found.score("a", measure="game_win_rate").by_run == pytest.approx([one.game_win_rate for one in each[:2]])
    assert found.score("club").ci95 == pytest.approx(each[2].ci95)  # It has no seed, and so no warning.
    assert "Differences in games won" in printed(found)
    assert [len(panel.lines) for panel in found.figure().axes] == [2, 2]


def test_sampled_runs_and_checkpoints_are_runs_too():
    methods = {"drawn": "sampled@2+runs/a-*", "early": "runs/a-*/checkpoints/*32.safetensors"}
    with pytest.warns(UserWarning, match="drawn and early share runs"):
        found = compare(methods, "ducker", deals=8, seed=3)
    assert found.score("drawn").by_run[1] == pytest.approx(result("sampled@2+runs/a-1").margin)
    assert found.score("early").by_run[0] == pytest.approx(result(run_checkpoints(Path("runs/a-0"))[0]).margin)
    assert {curve.method for curve in found.curves} == {"drawn"}
    assert [text.get_text() for text in found.figure().legends[0].texts] == ["drawn", "early (final)"]


def test_saved_networks_of_a_users_class_are_not_taken_for_one_seed(hearts):
    Path("net.py").write_text(OWN_NETWORK)
    for seed in range(2):
        torch.manual_seed(seed)
        save_checkpoint(import_class("net.py:Net")(observation_layout("standard").size), f"own-{seed}.safetensors")
    status, out, err = hearts("own=own-*", "--network", "net.py:Net", "--deals", "2", "--plot", "own.png")
    assert (status, "warning" in err, "1 method, 2 runs" in out) == (0, False, True)


def test_one_run_is_marked_and_gets_the_interval_of_evaluate():
    with pytest.warns(UserWarning, match="a has one run"):
        found = compare({"a": "runs/a-0"}, "ducker", deals=8, seed=3, checkpoints=1)
    assert found.score("a").ci95 == pytest.approx(result("runs/a-0").ci95)
    assert not found.methods[0].covers_seeds
    assert "a*" in printed(found)
    assert found.warnings[0] in Page(found.to_html()).texts


def test_what_could_mislead_is_said_before_play(hearts):
    shutil.copytree("runs/a-0", "runs/a-copy")
    run_checkpoints(Path("runs/b-3"))[-1].unlink()
    Path("runs/a-0.log").touch()
    save_checkpoint(CardNetwork(Rules.preset("omnibus")), "runs/b-omnibus.safetensors")
    assert "different rules; say which" in hearts(*BOTH)[2]
    status, out, err = hearts(*BOTH, "--rules", "standard", "--deals", "2", "--checkpoints", "1", "--json")
    assert (status, json.loads(out)["warnings"]) == (0, re.findall(r"hearts compare: warning: (.*)", err))
    assert json.loads(out)["warnings"] == [
        "a leaves out runs/a-0.log: no run folder or checkpoint.",
        "runs/a-0, runs/a-copy were trained with the same seed, 0, so the intervals of a may be too narrow.",
        UNLIKE,
        "runs/b-3 is still training, or was stopped: it is judged at 50% of its length.",
        "runs/b-3 and runs/b-omnibus.safetensors were trained on different rules.",
    ]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("a=runs/c-*", "a: runs/c-* matches no run folder or checkpoint"),
        ("a=runs/a-* b=./runs/*", "runs/a-0 is in both a and b"),
        ("a=runs/a-* runs/a-1/", "is in a twice"),
        ("runs/a-*", "needs a name"),
        ("=runs/a-0", "no name before"),
        ("a= b=runs/b-*", "a names no run"),
        ("a=runs", "runs holds no checkpoint"),
        ("a=runs/a-7", "is no built-in agent, checkpoint, run folder or class"),
        ("a=runs/a-* --deals 1", "at least two deals"),
        ("a=runs/a-* --deals 2 --games 2", "not both"),
        ("a=runs/a-* --deals 10000000 --json", "at most 3,333,333 deals"),
        ("a=runs/a-* --checkpoints 0", "checkpoints must be"),
        ("a=runs/a-* --plot a.jpg", ".pdf, .svg or .png"),
        ("a=runs/a-* --plot a.svg --html ./a.svg", "both name"),
        ("a=runs/a-* --html runs/a-0/config.toml", "holds a run's settings"),
    ],
)
def test_a_mistake_gets_one_line_before_any_play(hearts, arguments, words):
    status, out, err = hearts(*arguments.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert words in err


@pytest.mark.parametrize("methods", ["runs/a-*", ["runs/a-0"], {}, {1: "runs/a-0"}])
def test_methods_need_names(methods):
    with pytest.raises(HeartsError, match="give each method a name"):
        compare(methods)


def test_the_shell_may_expand_the_runs():
    words = ["a=runs/x", "b=", "runs/lr=0.1", "runs/z", "a=runs/lr=*"]
    assert read_methods(words) == {"a": ["runs/x", "runs/lr=*"], "b": ["runs/lr=0.1", "runs/z"]}


@pytest.mark.parametrize("kind", ["pdf", "png"])
def test_a_figure_replaces_only_a_figure_of_ours(found, kind):
    path = Path(f"figure.{kind}")
    found.save_figure(path)
    first = path.read_bytes()
    found.save_figure(path)
    assert path.read_bytes() == first
    for theirs in (first.replace(b"hearts compare", b"somebody's own"), b"%PDF-1.5\na paper that includes\n" + first):
        path.write_bytes(theirs)
        with pytest.raises(HeartsError, match="must not replace"):
            found.save_figure(path)
        assert path.read_bytes() == theirs


def test_names_stay_text():
    names = [*AWKWARD_NAMES[:3], r"_$\nonsense$"]
    found = compare(dict(zip(names, ["random", "ducker", "shooter", "runs/a-*"], strict=True)), deals=2)
    page = Page(found.to_html())
    assert names[0] in page.texts
    assert not {"script", "img", "link"} & set(page.tags)
    assert page.texts.count(names[0]) > 2  # In the tables, and in the chart's legend.
    assert "src" not in page.attributes
    assert all(link.startswith("#") for link in page.links)
    assert names[1] in printed(found)
    assert "\x1b" not in printed(found)
    assert found.figure().legends[0].texts[-1].get_text() == names[-1]
    found.save_figure("names.svg")
    assert not [part for part in ElementTree.parse("names.svg").iter() if part.tag.endswith("script")]


@pytest.mark.filterwarnings("error")
def test_a_page_takes_letters_that_matplotlibs_font_lacks():
    assert "红心" in Page(compare({"红心": "runs/a-*"}, deals=2).to_html()).texts


def test_the_manuals_example_runs():
    for method, letter in (("ppo", "a"), ("mmd", "b")):
        for run in Path("runs").glob(f"{letter}-*"):
            run.rename(run.with_name(method + run.name[1:]))
    manual = (Path(__file__).parents[2] / "docs" / "compare.md").read_text(encoding="utf-8")
    (example,) = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    exec(example.replace("deals=1000", "deals=2"), {})
    assert Path("curves.pdf").read_bytes().startswith(b"%PDF")


def test_matplotlib_waits_until_there_is_something_to_draw():
    program = "import sys, hearts_agents.cli.compare; assert not {'matplotlib', 'torch'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", program], check=True)
