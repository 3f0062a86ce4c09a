"""A run that stops gives what a shorter run would have."""

import csv
import itertools
import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from evaluation.test_tournament import Page
from evaluation.users_agents import Tires, TiresInBatches
from hearts_agents.cli import main
from hearts_agents.evaluation import compare, evaluate, play, tournament
from hearts_env import HeartsError, Rules
from hearts_env.records import read_games

AGENTS = Path(__file__).with_name("users_agents.py")
JOBS = {
    "evaluate": lambda agent, **settings: evaluate(agent, ["random", "ducker"], **settings),
    "play": lambda agent, **settings: play([agent, "random", "ducker", "ducker"], **settings),
    "tournament": lambda agent, **settings: tournament([agent, "random", "ducker"], **settings),
    "compare": lambda agent, **settings: compare({"own": agent, "club": "ducker"}, "random", **settings),
}

pytestmark = pytest.mark.filterwarnings("ignore:own has one run")


def figures(found):
    plain = found if isinstance(found, dict) else json.loads(json.dumps(found.to_dict()))
    return {name: value for name, value in plain.items() if name not in ("partial", "seconds_per_move")}


def tiring(most, made=Tires, error=RuntimeError):
    agent = made()
    agent.most, agent.error = most, error
    return agent


@pytest.mark.parametrize(("job", "moves"), [("evaluate", 1900), ("play", 400), ("tournament", 1900), ("compare", 950)])
@pytest.mark.parametrize("error", [RuntimeError, KeyboardInterrupt])
def test_the_error_carries_the_result_of_the_first_deals(job, moves, error):
    with pytest.raises((HeartsError, KeyboardInterrupt), match="tired") as caught:
        JOBS[job](tiring(moves, error=error), deals=300, first_deal=7)
    found = caught.value.partial
    assert (found.partial, found.first_deal) == (True, 7)
    assert 4 <= found.deals <= 6
    shorter = JOBS[job](Tires(), deals=found.deals, first_deal=7)
    assert not shorter.partial
    assert figures(found) == figures(shorter)


def test_short_games_do_not_get_ahead_and_the_record_has_all_that_count(tmp_path):
    settings = {"rules": Rules.preset("mini", target_score=40), "first_deal": 3}
    whole = Tires()
    lengths = evaluate(whole, "random", games=12, **settings).results[0].deal_hands
    with pytest.raises(HeartsError) as caught:  # With the last move of the longest game still to make.
        evaluate(tiring(whole.moves - 1), "random", games=12, record=tmp_path / "games", **settings)
    assert len(set(lengths[10:])) == 2
    assert caught.value.partial.results[0].deal_hands.tolist() == lengths[:10].tolist()
    assert sum(len(game.hands) for game in read_games(tmp_path / "games")) == lengths[:10].sum()


@pytest.mark.parametrize("made", [Tires, TiresInBatches])
def test_slow_agents_finish_deals_steadily_against_every_opponent(made):
    agent, seen = made(), []
    evaluate(agent, ["random", "ducker"], rules="mini", deals=50, progress=lambda done, _: seen.append(agent.moves))
    assert max(after - before for before, after in itertools.pairwise(seen)) <= agent.moves / 20
    with pytest.raises(HeartsError) as caught:
        evaluate(tiring(0.99 * agent.moves, made), ["random", "ducker"], rules="mini", deals=50)
    assert caught.value.partial.deals == 45


def test_with_too_little_finished_there_is_no_result():
    with pytest.raises(HeartsError) as caught:
        evaluate(tiring(10), "random")
    assert caught.value.partial is None
    with pytest.raises(HeartsError) as caught:  # One deal gives a comparison no interval.
        JOBS["compare"](tiring(250))
    assert caught.value.partial is None


def test_a_failed_command_marks_every_output_as_partial(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Tires, "most", 1000)
    spec = "evaluation.users_agents:Tires"
    assert main(["tournament", spec, "random", "--csv", "t.csv", "--html", "t.html"]) == 2
    out, err = capsys.readouterr()
    assert "raised RuntimeError: tired" in err
    for text in (out, " ".join(Page(Path("t.html").read_text("utf-8")).texts)):
        assert "This result is partial: the run stopped after 4 deals of each match." in text
    assert {row["partial"] for row in csv.DictReader(Path("t.csv").read_text().splitlines())} == {"True"}
    assert main(["compare", f"own={spec}", "--plot", "c.svg", "--json"]) == 2
    assert json.loads(capsys.readouterr().out)["partial"]
    assert "partial: stopped after 4 deals" in Path("c.svg").read_text()


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_a_command_that_is_told_to_end_reports_even_if_its_agent_is_deaf(monkeypatch):
    monkeypatch.setenv("STALL", "1000")
    agent = f"{AGENTS}:Stalls"
    command = [sys.executable, "-m", "hearts_agents.cli", "evaluate", agent, "--against", "random", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            next(line for line in process.stderr if "stalled" in line)
            process.send_signal(signal.SIGTERM)
            found = json.loads(process.communicate(timeout=30)[0])
        finally:
            process.kill()
    monkeypatch.delenv("STALL")
    assert (process.returncode, found["partial"]) == (130, True)
    assert figures(found) == figures(evaluate(agent, "random", deals=4))
