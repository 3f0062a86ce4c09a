import json
import shutil
from pathlib import Path

import pytest
import safetensors.torch
import torch

import hearts_agents
from hearts_agents.cli import main
from hearts_agents.neural import storage
from hearts_agents.neural.checkpoint import read_header, run_checkpoints
from hearts_env import Game, HeartsError
from training_kit import OWN_NETWORK, SHORT, finish, start

FIXTURES = Path(__file__).with_name("format_1")


@pytest.mark.parametrize("name", ["run", "cancellation.safetensors"])
def test_format_1_still_gives_the_same_probabilities(name):
    """These pin every derived feature: stored weights mean nothing if one changes."""
    agent, expected = hearts_agents.load(FIXTURES / name), json.loads((FIXTURES / "expected.json").read_text())[name]
    game = Game(agent.rules, "game", deal=expected["deal"], dealer=0, totals=expected["totals"])
    for action, chance in expected["moves"]:
        assert agent.probabilities(game.view(game.turn))[action] == pytest.approx(chance, abs=1e-4)
        game.step(action)


def test_a_format_1_run_folder_resumes(tmp_path):
    run = shutil.copytree(FIXTURES / "run", tmp_path / "run")
    assert read_header(run_checkpoints(run)[-1]).hands < 400
    hearts_agents.train(out=run, resume=True)
    assert read_header(run_checkpoints(run)[-1]).hands == 400


def rewritten(header=None, tensors=None):
    def write(path, good):
        storage.write_tensors(
            path, storage.read_json_header(good) | (header or {}), storage.read_tensors(good) | (tensors or {})
        )

    return write


def huge(path, good):
    with path.open("wb") as file:
        file.truncate(storage.MAX_FILE_BYTES + 1)


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path, good: path.write_bytes(b""), "empty or cut off"),
        (lambda path, good: path.write_bytes(good.read_bytes()[:100]), "cut off"),
        (lambda path, good: path.write_bytes(good.read_bytes()[:-1]), "cut off"),
        (lambda path, good: path.write_text("rules = 'standard'"), "not a safetensors file"),
        (lambda path, good: torch.save({"weight": torch.zeros(1)}, path), "pickle or zip"),
        (lambda path, good: safetensors.torch.save_file({"weight": torch.zeros(1)}, path), "some other program"),
        (lambda path, good: shutil.copy(FIXTURES / "run/resume.safetensors", path), "calls itself 'training state'"),
        (lambda path, good: shutil.copy(FIXTURES / "cancellation.safetensors", path), "trained for 6 players"),
        (lambda path, good: path.mkdir(), "no run folder"),
        (huge, "the limit for a checkpoint"),
        (rewritten({"format_version": 99}), "format 99"),
        (rewritten({"observation_version": 7}), "observation version 7"),
        (rewritten({"rules": {"players": 40}}), "players must be"),
        (rewritten({"architecture": {"width": 10**9}}), "architecture.width"),
        (rewritten({"architecture": {"width": 9, "card_width": 8}}), "do not fit the network"),
        (rewritten(tensors={"value.bias": torch.tensor([torch.inf])}), "not finite"),
    ],
)
def test_a_bad_checkpoint_gets_one_line_that_names_the_cause(write, message, tmp_path, capfd):
    write(tmp_path / "bad.safetensors", run_checkpoints(FIXTURES / "run")[-1])
    assert main(["evaluate", str(tmp_path / "bad.safetensors"), "--rules", "standard", "--deals", "2"]) == 2
    (line,) = capfd.readouterr().err.splitlines()
    assert message in line


@pytest.mark.slow
def test_a_run_folder_gets_no_code_imported(tmp_path):
    (tmp_path / "mine.py").write_text(
        OWN_NETWORK + "class Bot:\n    def act(self, view): return view.legal_actions[0]\n"
    )
    named = {"network": f"{tmp_path}/mine.py:Net", "opponents": {f"{tmp_path}/mine.py:Bot": 0.5}}
    run = hearts_agents.train(**SHORT, **named, hands=8, out=tmp_path / "run")
    with pytest.raises(HeartsError, match=r"mine.py:Bot', and code is never imported"):
        hearts_agents.train(out=run, resume=True, network=named["network"])
    assert hearts_agents.train(out=run, resume=True, **named) == run

    (tmp_path / "mine.imported").unlink()
    code, output = finish(start("--out", str(run), "--resume"))  # A new process, which has imported nothing yet.
    assert code == 2
    assert "code is never imported" in output
    assert not (tmp_path / "mine.imported").exists()


def test_a_class_behind_search_counts_as_code(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FIXTURES / "run", tmp_path / "run"))
    Path("search+mine.py:Net").touch()
    Path("config.toml").write_text(Path("config.toml").read_text().replace('"ducker"', '"search+mine.py:Net"'))
    with pytest.raises(HeartsError, match="code is never imported"):
        hearts_agents.train(out=".", resume=True)


def test_impossible_games_in_a_run_folder_never_reach_a_kernel(tmp_path):
    state = shutil.copytree(FIXTURES / "run", tmp_path / "run") / "resume.safetensors"
    rewritten(tensors={"games": storage.read_tensors(state)["games"] + 10**9})(state, state)
    with pytest.raises(HeartsError, match="games in progress are impossible"):
        hearts_agents.train(out=state.parent, resume=True)
