"""Resuming after the world has changed: folders have moved, and the run's config has been edited."""

import json
import shutil
import signal
from pathlib import Path

import pytest

import hearts_agents
from hearts_agents.cli import main
from hearts_agents.neural import storage
from hearts_agents.neural.checkpoint import read_header, run_checkpoints
from hearts_agents.training.settings.config import Config
from hearts_env import HeartsError
from training_kit import TINY, same_weights

RELEASED = Path(__file__).with_name("format_1") / "run"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def same_run_today(tmp_path_factory):
    return hearts_agents.train(RELEASED / "config.toml", out=tmp_path_factory.mktemp("today") / "run")


def half_a_run(**settings):
    """Ctrl-C arrives as the first batch begins."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("hearts_agents.runtime.progress.Display.say", lambda *_: signal.raise_signal(signal.SIGINT))
        with pytest.raises(KeyboardInterrupt):
            hearts_agents.train(**TINY | settings, out="run")
    return Path("run")


def as_released(run):
    """Take out what release 0.1 did not write."""
    marker, state = run / "run.json", run / "resume.safetensors"
    marker.write_text(json.dumps(json.loads(marker.read_text()) | {"settings": None}))
    header = storage.read_json_header(state)
    del header["opponents"]
    storage.write_tensors(state, header, storage.read_tensors(state))


def edit(run, old, new):
    text = (run / "config.toml").read_text()
    assert old in text
    (run / "config.toml").write_text(text.replace(old, new))


@pytest.mark.slow
@pytest.mark.parametrize("released", [False, True])
def test_a_run_ends_alike_though_its_opponents_and_init_have_gone(released):
    hearts_agents.train(**TINY | {"width": 6, "depth": 3}, hands=8, network_version=1, out="hands")
    hearts_agents.train(**TINY, hands=96, episode="game", network_version=2 - released, out="games")
    opponents = {"games": 0.5, "ducker": 0.1, "hands": 0.5}
    settings = {"hands": 96, "episode": "game", "init": "games", "opponents": opponents}
    straight, run = hearts_agents.train(**TINY | settings, out="straight"), half_a_run(**settings)
    if released:
        as_released(run)
    shutil.rmtree("games")
    shutil.rmtree("hands")
    hearts_agents.train(**TINY, hands=8, out="hands")  # Another shape under the same name.
    assert same_weights(hearts_agents.train(**settings, out=run, resume=True), straight)


def test_a_search_keeps_its_policy_too():
    hearts_agents.train(**TINY, hands=8, out="older")
    settings = {"hands": 4, "batch_hands": 2, "opponents": {"search@2+older": 1}}
    straight, run = hearts_agents.train(**TINY | settings, out="straight"), half_a_run(**settings)
    shutil.rmtree("older")
    assert same_weights(hearts_agents.train(out=run, resume=True), straight)


@pytest.mark.parametrize("released", [False, True])
def test_an_exploiter_is_still_measured_against_a_target_that_has_gone(released, capfd):
    hearts_agents.train(**TINY, hands=8, network_version=1, out="older")
    run = half_a_run(hands=64, network_version=1, exploit="older", evaluations=1, evaluation_deals=2, final_deals=2)
    if released:
        as_released(run)
    shutil.rmtree("older")
    assert main(["train", "--out", "run", "--resume"]) == 0
    table, progress = capfd.readouterr()
    assert "100%  margin against  older" in progress
    assert "older" in table


def without(run, *keys):
    """As a release wrote it that had no such settings."""
    marker, config = json.loads((run / "run.json").read_text()), (run / "config.toml").read_text().splitlines()
    marker["settings"] = {key: value for key, value in marker["settings"].items() if key not in keys}
    (run / "run.json").write_text(json.dumps(marker))
    (run / "config.toml").write_text("\n".join(line for line in config if not line.startswith(keys)))


@pytest.mark.slow
@pytest.mark.parametrize(("version", "lacks"), [(1, ["keep_fraction"]), (2, [])])
@pytest.mark.parametrize("role", ["exploit", "opponents"])
def test_a_run_from_an_earlier_release_keeps_the_expert_of_its_day(version, lacks, role):
    def settings(expert):
        league = {"init": expert, "opponents": {f"sampled+{expert}": 5}, "baselines": [expert]}
        measuring = {"evaluations": 1, "evaluation_deals": 20, "final_deals": 0}
        short = {"hands": 16, "batch_hands": 8, "threads": 1, "keep_fraction": 1, "optimizer": "adam"}
        return short | measuring | ({"exploit": expert} if role == "exploit" else league)

    def trained(*config, **settings):
        curve = {}
        return hearts_agents.train(*config, **settings, callback=lambda _, points: curve.update(points)), curve

    wanted, curve = trained(**settings(f"expert-v{version}"), out="wanted")
    run = hearts_agents.train(**settings("expert"), expert_version=version, out="run", callback=lambda *_: True)
    without(run, "expert_version", *lacks)
    for again, points in (trained(run / "config.toml", out="again"), trained(out=run, resume=True)):
        assert same_weights(again, wanted)
        assert points["margin/expert"] == curve[f"margin/expert-v{version}"]


@pytest.mark.parametrize(
    ("spec", "meant"),
    [
        ("Expert", "expert-v1"),
        ("search@9", "search@9+expert-v1"),
        ("greedy+search", "greedy+search+expert-v1"),
        ("mixture+expert=3,ducker=1", "mixture+expert-v1=0.75,ducker=0.25"),
        ("Sampled+expert-v2", "Sampled+expert-v2"),
        ("runs/expert", "runs/expert"),
    ],
)
def test_a_runs_expert_is_found_in_any_spec(spec, meant):
    assert Config(expert_version=1).numbered(spec) == meant


def test_a_baseline_that_has_gone_is_left_out_with_a_word(capfd):
    hearts_agents.train(**TINY, hands=8, out="older")
    half_a_run(hands=64, baselines=["older", "ducker"], evaluations=1, evaluation_deals=2, final_deals=2)
    shutil.rmtree("older")
    assert main(["train", "--out", "run", "--resume", "--baselines", "duckr"]) == 2
    assert main(["train", "--out", "run", "--resume", "--baselines", "older", "ducker"]) == 0
    progress = capfd.readouterr().err
    assert "Going on without the baseline older" in progress
    assert "100%  margin against  ducker" in progress


def test_a_baseline_may_move_during_the_run(capfd):
    hearts_agents.train(**TINY, hands=8, out="older")
    Path("mine.py").write_text(
        "import shutil\nclass Mover:\n    def act(self, view):\n"
        "        shutil.rmtree('older', ignore_errors=True)\n        return view.legal_actions[0]\n"
    )
    settings = {"hands": 8, "opponents": {"mine.py:Mover": 1}, "baselines": ["older"], "evaluations": 1}
    hearts_agents.train(**TINY | settings, evaluation_deals=2, out="run")
    assert not Path("older").exists()
    assert "margin against  older" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"standard"', '"omnibus"', "rules = 'standard', not 'omnibus' as its config.toml now says"),
        ("[rule_changes]", "[rule_changes]\nmoon = 'off'", "rule_changes = {}, not {'moon': 'off'}"),
        ('"soap"', '"adam"', "optimizer = 'soap', not 'adam'"),
        ("batch_hands = 32", "batch_hands = 16", "batch_hands = 32, not 16"),
        ('episode = "game"\n', "", "episode = 'game', not 'hand'"),
        ("seed = 0", "seed = 1", "seed = 0, not 1"),
        ("learning_rate = 0.03", "learning_rate = 0.01", "learning_rate"),
        ("hands = 400", "hands = 350", "hands"),
        ("final_entropy = 0.02", "final_entropy = 0.0", "final_entropy"),
        ("heuristic = 0.01", "elsewhere = 0.01", "opponents"),
    ],
)
def test_an_edited_config_is_refused_as_a_changed_flag_is(old, new, message, same_run_today):
    run = shutil.copytree(same_run_today, Path("run"))
    before = (run / "resume.safetensors").read_bytes()
    edit(run, old, new)
    with pytest.raises(HeartsError, match="a resumed run keeps its settings") as refusal:
        hearts_agents.train(out=run, resume=True)
    assert message in str(refusal.value)
    assert (run / "resume.safetensors").read_bytes() == before


def test_free_settings_may_be_edited_and_a_released_run_is_guarded_in_full_once_resumed():
    run = shutil.copytree(RELEASED, Path("run"))
    edit(run, "keep_checkpoints = 2", "keep_checkpoints = 1")
    hearts_agents.train(out=run, resume=True)
    assert [read_header(path).hands for path in run_checkpoints(run)] == [400]
    edit(run, "threads = 1", "threads = 2")
    hearts_agents.train(out=run, resume=True)
    edit(run, "clip = 0.2", "clip = 0.3")
    with pytest.raises(HeartsError, match=r"clip = 0\.2, not 0\.3"):
        hearts_agents.train(out=run, resume=True)
