"""A run that goes on from its journal gives what one that never stopped does."""

import functools
import json
import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from evaluation.test_partial_results import AGENTS, JOBS, figures, tiring
from evaluation.users_agents import Tires
from hearts_agents import TextAgent, load_network
from hearts_agents.cli import main
from hearts_agents.evaluation import evaluate, tournament
from hearts_env import HeartsError, Rules

RUN = Path(__file__).parents[1] / "training" / "format_1" / "run"
VERSION_1 = Path(__file__).with_name("journal-1.jsonl")
HEARTS = [sys.executable, "-m", "hearts_agents.cli"]
STRATEGY = "class Mine:\n    def act(self, view):\n        return view.legal_actions[{}]\n"

pytestmark = [
    pytest.mark.filterwarnings("ignore:own has one run"),
    pytest.mark.skipif(sys.platform == "win32", reason="needs signals and limits"),
]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def with_progress(job, *arguments, **settings):
    """The figures, and the number of deals that it had to play."""
    calls = []
    found = job(*arguments, progress=lambda done, total: calls.append(total - done), **settings)
    return figures(found), calls[0]


@pytest.mark.parametrize("job", JOBS)
def test_a_failed_run_goes_on_and_plays_no_deal_twice(job):
    with pytest.raises(HeartsError):
        JOBS[job](tiring(500), deals=9, journal="j", record="games")
    resumed, whole = Tires(), Tires()
    found = JOBS[job](resumed, deals=9, journal="j", record="games")
    assert figures(found) == figures(JOBS[job](whole, deals=9, record="expected"))
    assert resumed.moves <= whole.moves - 250
    assert Path("games").read_bytes() == Path("expected").read_bytes()


@pytest.mark.parametrize("unit", ["deals", "games"])
def test_it_extends_shortens_and_pools(unit):
    def run(count, first=0, journal=None):
        settings = {unit: count, "first_deal": first, "journal": journal, "rules": Rules(target_score=30)}
        return with_progress(tournament, ["random", "shooter", "ducker"], **settings)

    whole = run(30)[0]
    run(7, journal="a")
    assert run(13, journal="a") == (run(13)[0], 3 * 6)
    assert run(5, first=2, journal="a") == (run(5, first=2)[0], 0)
    run(19, first=11, journal="b")
    assert run(30, journal=["a", "b"]) == (whole, 0)
    Path("joined").write_bytes(Path("b").read_bytes() + Path("a").read_bytes())
    assert run(30, journal="joined") == (whole, 0)
    run(3, first=4, journal="b")
    assert run(30, journal="b") == (whole, 3 * 8)


def test_an_opponent_may_be_added_or_left_out():
    evaluate("shooter", "ducker", deals=5, journal="j")
    for against, left in ((["random", "ducker"], 5), (["ducker"], 0)):
        expected = figures(evaluate("shooter", against, deals=5))
        assert with_progress(evaluate, "shooter", against, deals=5, journal="j") == (expected, left)


@pytest.mark.slow
def test_after_kill_9_even_an_agent_with_its_own_draws_gets_the_same_result(capsys):
    arguments = ["evaluate", f"{AGENTS}:Stalls", "--against", "random", "--deals", "9", "--json"]
    command = [*HEARTS, *arguments, "--journal", "j"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ | {"STALL": "1000"}) as process:
        next((line for line in process.stderr if "stalled" in line), None)
        process.kill()
    assert Path("j").read_text().count("\n") == 1 + 4
    main([*arguments, "--journal", "j"])
    resumed = json.loads(capsys.readouterr().out)
    main(arguments)
    assert figures(resumed) == figures(json.loads(capsys.readouterr().out))


@pytest.mark.parametrize(("record", "words"), [(None, "cannot write .*j: File too large"), ("games", "cannot save")])
def test_after_a_full_disk_it_goes_on_and_saves_each_game_once(record, words):
    import resource

    expected = figures(evaluate(Tires(), "random", deals=6, record="expected"))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (Path("expected").stat().st_size // 2 if record else 3000, limits[1]))
    try:
        with pytest.raises(HeartsError, match=words) as caught:
            evaluate(Tires(), "random", deals=6, journal="j", record=record)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert caught.value.partial.deals >= 2
    assert with_progress(evaluate, Tires(), "random", deals=6, journal="j", record=record) == (expected, 4)
    assert record is None or Path(record).read_bytes() == Path("expected").read_bytes()


def test_it_may_be_cut_at_any_byte():
    expected = figures(evaluate("shooter", "random", deals=3, journal="whole"))
    content = Path("whole").read_bytes()
    for size in [*range(0, len(content), 97), content.index(b"\n"), len(content) - 1]:
        Path("j").write_bytes(content[:size])
        assert figures(evaluate("shooter", "random", deals=3, journal="j")) == expected
        assert with_progress(evaluate, "shooter", "random", deals=3, journal="j") == (expected, 0)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_it_may_be_saved_again_on_windows(encoding):
    evaluate("shooter", "random", deals=2, journal="j")
    Path("j").write_text(Path("j").read_text().strip(), encoding, newline="\r\n")
    expected = figures(evaluate("shooter", "random", deals=5))
    for left in (3, 0):
        assert with_progress(evaluate, "shooter", "random", deals=5, journal="j") == (expected, left)


def test_two_commands_that_share_it_never_mix_their_deals():
    def another(done, _):
        if done == 0:
            evaluate("ducker", "random", deals=2, seed=1, journal="j")

    evaluate("ducker", "random", deals=2, journal="j", progress=another)
    for seed in (0, 1):
        with pytest.raises(HeartsError, match="is a journal of seed"):
            evaluate("ducker", "random", deals=2, seed=seed, journal="j")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"agent": "heuristic"}, "other agents, such as shooter against random"),
        ({"against": "ducker"}, "other agents"),
        ({"rules": Rules(moon="add")}, "other rules, with moon=choose"),
        ({"seed": 1}, "seed 0, and not 1"),
        ({"seating": "alone"}, "seating pairs, and not alone"),
        ({"deals": None, "games": 2}, "episode hand, and not game"),
        ({"journal": ["new", "j"], "seed": 1}, "seed 0, and not 1"),
        ({"journal": ["j", "absent"]}, "cannot read .*absent"),
        ({"journal": "."}, "must be a plain file"),
        ({"journal": True}, "must be the path of a file"),
        ({"record": "j"}, "both name"),
        ({"journal": None, "record": "j"}, "something other than saved games"),
    ],
)
def test_another_runs_journal_is_refused_and_kept(change, words):
    settings = {"agent": "shooter", "against": "random", "deals": 2, "journal": "j"}
    evaluate(**settings)
    before = Path("j").read_bytes()
    with pytest.raises(HeartsError, match=words):
        evaluate(**settings | change)
    assert Path("j").read_bytes() == before


def test_other_weights_under_the_same_name_are_refused():
    run = shutil.copytree(RUN, "run")
    evaluate(f"sampled+{run}", "random", deals=1, journal="folder")
    Path("run/checkpoints/000000000320.safetensors").unlink()
    with pytest.raises(HeartsError, match=r"other weights for sampled\+run"):
        evaluate(f"sampled+{run}", "random", deals=1, journal="folder")

    wrapper = Tires()
    wrapper.models = [network := load_network(run)]
    evaluate(wrapper, "random", deals=1, journal="own")
    with torch.no_grad():
        next(network.parameters()).view(-1)[0] += 1
    with pytest.raises(HeartsError, match="other weights for Tires"):
        evaluate(wrapper, "random", deals=1, journal="own")


def test_mended_code_goes_on_and_a_new_strategy_is_refused(monkeypatch):
    def run(number, choice, deals):
        Path(f"{number}.py").write_text(STRATEGY.format(choice))
        monkeypatch.syspath_prepend(Path.cwd())
        return with_progress(evaluate, __import__(str(number)).Mine(), "random", deals=deals, journal="j")

    run(1, "0", 3)
    with pytest.raises(HeartsError, match="wholly the old one's"):  # Two deals would not show this change.
        run(5, "-(view.phase == 'moon')", 3)
    first, left = run(2, "1 - 1", 4)
    assert (left, run(2, "1 - 1", 4)) == (1, (first, 0))
    with pytest.raises(HeartsError, match="line 1: the code or settings of Mine have changed, and it plays deal 0"):
        run(3, "-1", 5)
    Path("j").write_text(re.sub('"code":"[0-9a-f]+"', '"code":null', Path("j").read_text()))
    assert run(4, "-1", 4) == (first, 0)


def naming(prompts, place):
    return [prompt.rpartition("Legal moves:")[2].split("\n")[0].split()[place] for prompt in prompts]


class Model:
    def __init__(self, place):
        self.place = place

    def __call__(self, prompts):
        return naming(prompts, self.place)


@pytest.mark.parametrize(
    "model",
    [
        lambda place: functools.partial(naming, place=place),
        lambda place: lambda prompts: naming(prompts, place),
        lambda place: [lambda prompts: naming(prompts, 0), lambda prompts: naming(prompts, 1)][place],
        lambda place: Model(place).__call__,
        Model,
    ],
)
def test_another_model_behind_a_text_agent_is_refused(model):
    def run(place):
        agent = TextAgent(model(place))
        return evaluate(agent, "random", rules="mini", deals=2, journal="text.jsonl").results[0].margin

    assert run(0) == run(0)
    with pytest.raises(HeartsError, match="TextAgent"):
        run(1)


def test_another_setting_of_one_class_is_refused():
    class Nth:
        def __init__(self, place):
            self.place = place

        def act(self, view):
            return view.legal_actions[self.place]

    evaluate(Nth(0), "random", deals=1, journal="j")
    with pytest.raises(HeartsError, match="settings of Nth have changed"):
        evaluate(Nth(-1), "random", deals=2, journal="j")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"version":1', '"version":2', "format 2, and this release reads up to 1; upgrade"),
        ('"seed":0', '"seed":"x"', "line 1: the header's seed is damaged"),
        ('"players":4', '"players":40', "line 1: the header's rules are damaged"),
        ('"match":0', '"match":-1', "line 2 is damaged"),
        ('"hands":6,', "", "line 2 is damaged"),
        ('"hands":6,', '"hands":6.5,', "line 2 is damaged"),
        ('"points":[', '"points":[1,', "line 2 is damaged"),
        ('"points":[', '"points"[', "line 2 is damaged"),
        ("hearts-journal", "hearts-game", "is no journal"),
        ("{", "a,b\n", "is no journal"),
    ],
)
def test_a_damaged_journal_is_refused_by_its_line(old, new, words):
    evaluate("shooter", "random", deals=2, journal="j")
    Path("j").write_text(damaged := Path("j").read_text().replace(old, new, 1))
    with pytest.raises(HeartsError, match=words):
        evaluate("shooter", "random", deals=3, journal="j")
    assert Path("j").read_text() == damaged


def test_no_report_replaces_a_journal(capsys):
    match = ["tournament", "random", "ducker", "--deals", "2"]
    assert main([*match, "--journal", "j", "--csv", "j"]) == 2
    assert main([*match, "--journal", "j"]) == 0
    assert main([*match, "--html", "j"]) == 2
    assert "j holds a journal" in capsys.readouterr().err


def test_a_journal_of_version_1_opens():
    agents, settings = ["expert-v1", "heuristic", "random"], {"games": 2, "rules": Rules(target_score=30)}
    found, left = with_progress(tournament, agents, journal=shutil.copy(VERSION_1, "j"), **settings)
    assert (left, found["margins"][0]) == (0, pytest.approx([0, 4.09, 8.44], abs=0.005))
    today = evaluate(*agents[1:], **settings).results[0]
    assert found["standings"][1]["results"][1] == today.to_dict()


@pytest.mark.slow
def test_ranks_share_the_deals_and_the_first_writes_them(capsys):
    with socket.create_server(("127.0.0.1", 0)) as free:
        place = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1]), "WORLD_SIZE": "2"}
    arguments = ["tournament", f"{AGENTS}:Seeded", "random", "ducker", "--json", "--deals"]
    main([*arguments, "4", "--journal", "j"])
    command = [*HEARTS, *arguments, "15", "--journal", "j", "--record", "games"]
    ranks = [
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | place | {"RANK": rank})
        for rank in "01"
    ]
    try:
        first, second = (rank.communicate(timeout=120)[0] for rank in ranks)
    finally:
        for rank in ranks:
            rank.kill()
    capsys.readouterr()
    main([*arguments, "15", "--record", "expected"])
    assert (json.loads(first), second) == (json.loads(capsys.readouterr().out), "")
    games, expected = (Path(name).read_text().splitlines() for name in ("games", "expected"))
    assert len(games) == len(set(games) & set(expected)) == 11 * 3 * 6
    assert Path("j").read_text().count('"deal":') == 15 * 3
