import csv
import json
import signal
import subprocess
import sys
import time
from pathlib import Path
from subprocess import PIPE

import pytest

from hearts_agents import evaluate
from hearts_agents.cli import main
from hearts_agents.cli.flags import read_rules
from hearts_agents.report.wording import share_with_interval
from hearts_env import Rules
from hearts_env.records import read_games

AGENTS = Path(__file__).with_name("users_agents.py")
SCRIPT = Path(__file__).parents[2] / "evaluate.py"


@pytest.fixture
def hearts(capsys):
    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run


def test_stdout_is_pure_json_whatever_an_agent_prints_and_torch_stays_out():
    command = [sys.executable, "-X", "importtime", SCRIPT, f"{AGENTS}:Noisy", "--deals", "2", "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    results = json.loads(done.stdout)["results"]
    assert [(result["opponent"], result["hands"]) for result in results] == [
        ("random", 12),
        ("ducker", 12),
        ("heuristic", 12),
    ]
    for words in ("made", "straight to the descriptor", "Played 6 of 6 deals", " numba\n"):
        assert words in done.stderr
    assert " torch\n" not in done.stderr
    assert "\x1b" not in done.stderr


@pytest.mark.parametrize("against", ["--against ducker random", "--against ducker --against random"])
def test_the_command_finds_what_the_function_does(hearts, against):
    _, out, _ = hearts("evaluate", "heuristic", *f"{against} --rules Black-MARIA --deals 20 --seed 7 --json".split())
    expected = evaluate("heuristic", ["ducker", "random"], rules="black_maria", deals=20, seed=7)
    assert json.loads(out)["results"] == expected.to_dict()["results"]
    assert json.loads(out)["preset"] == "black_maria"


def test_the_table_shows_the_figures_and_the_changed_rules(hearts):
    _, out, _ = hearts("evaluate", "shooter", *["--against", "ducker", "--games", "9", "--set", "target_score=30"])
    result = evaluate("shooter", "ducker", rules=Rules(target_score=30), games=9).results[0]
    assert "standard rules with target_score=30, two against two, 9 duplicate games" in out
    assert f"{result.margin:+.2f} ± {result.ci95:.2f}" in out
    assert share_with_interval(result.game_win_rate, result.game_win_ci95) in out


def test_one_deal_is_said_to_give_no_interval(hearts):
    assert "no interval" in hearts("evaluate", "random", "--deals", 1)[1]
    _, out, err = hearts("evaluate", "random", "--deals", 1, "--json")
    assert "no interval" in err
    assert json.loads(out)["results"][0]["ci95"] is None


def test_changes_go_over_the_preset_or_the_trained_rules():
    changes = [["moon=add", "Must-Break-Hearts=False"], ["card_points={KS=5}", "pass_offsets=[1, 0]"]]
    fields = {"moon": "add", "must_break_hearts": False, "card_points": {"KS": 5}, "pass_offsets": [1, 0]}
    assert read_rules("omnibus", changes, Rules) == Rules.preset("omnibus", **fields)
    assert read_rules(None, changes, lambda: Rules.preset("black_maria")) == Rules.preset("black_maria", **fields)
    assert read_rules(None, [["players=3", "removed=2D"]], Rules) == Rules.preset("three_player")
    assert read_rules(None, [], Rules) is None


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("evaluate random --rules omnibuss", "did you mean 'omnibus'"),
        ("evaluate random --set target=50", "did you mean 'target_score'"),
        ("evaluate random --set moon", "FIELD=VALUE"),
        ("evaluate random --deals 5 --games 5", "not both"),
        ("evaluate random --benchmark hearts-v1 --set moon=add", "leave out rules"),
        ("tournament random", "at least two"),
        ("tournament random ducker --html .", "cannot write"),
        ("tournament random ducker --html out --csv ./out", "both name"),
    ],
)
def test_a_mistake_gets_one_line_before_any_play(hearts, arguments, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, out, err = hearts(*arguments.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert words in err


def test_a_cheat_is_named_as_the_user_named_it(hearts):
    status, out, err = hearts("evaluate", f"{AGENTS}:Cheat", "--json")
    assert (status, out) == (2, "")
    assert f"{AGENTS}:Cheat played illegally" in err
    assert "--first-deal" in err


def test_a_tournament_writes_json_csv_and_html_that_agree(hearts, tmp_path):
    table, page = tmp_path / "new" / "t.csv", tmp_path / "t.html"
    _, out, _ = hearts("tournament", "random", "ducker", "--deals", 50, "--json", "--csv", table, "--html", page)
    found = json.loads(out)
    margin = found["margins"][0][1]
    assert found["agents"] == ["ducker", "random"]
    assert [own["rating"] for own in found["standings"]] == pytest.approx([margin / 2, -margin / 2])
    assert [float(row["margin"]) for row in csv.DictReader(table.read_text().splitlines())] == [margin, -margin]
    assert f">{margin:+.2f}<" in page.read_text(encoding="utf-8")


def test_ctrl_c_stops_every_thread_and_reports_what_is_finished(tmp_path):
    games = tmp_path / "games.jsonl"
    command = [
        sys.executable,
        SCRIPT,
        "random",
        "--against",
        "ducker",
        "--deals",
        "1000000",
        "--threads",
        "3",
        "--record",
        games,
        "--json",
    ]

    def heed_ctrl_c():  # A test run that was started in the background would pass on that it is ignored.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(command, stdout=PIPE, stderr=PIPE, text=True, preexec_fn=heed_ctrl_c) as process:
        try:
            while process.poll() is None and not (games.exists() and games.read_bytes().count(b"\n") > 256 * 6):
                time.sleep(0.05)
            process.send_signal(signal.SIGINT)
            out, err = process.communicate(timeout=60)
        finally:
            process.kill()
    assert process.returncode == 130
    assert "Traceback" not in err
    assert next(read_games(games)).done
    found = json.loads(out)
    assert found["partial"]
    assert found["results"] == evaluate("random", "ducker", deals=found["deals"]).to_dict()["results"]
