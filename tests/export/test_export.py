"""`hearts export`, as far as torch alone goes. tests/examples/test_onnx.py has ONNX."""

import json
import sys

import pytest
import torch

import hearts_env
from export.exported import Branching, Merging, Perceptron, Recurrent, assert_plays_as
from hearts_agents import CardNetwork, export, save_checkpoint
from hearts_agents.cli import main
from hearts_env import BatchEnv, HeartsError, Rules, observation_layout


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    torch.manual_seed(0)
    return tmp_path


def loaded(path):
    files = {"metadata.json": ""}
    module = torch.export.load(path, extra_files=files).module()
    run = torch.no_grad()(lambda *arrays: module(*map(torch.tensor, arrays)))
    return run, json.loads(files["metadata.json"])


@pytest.mark.slow
def test_the_built_in_network_goes_through_torch_export():
    network = CardNetwork(width=8, depth=1, version=2).eval()
    few, *others = (
        torch.tensor(BatchEnv(rows, observation="features", seed=0).reset().observation) for rows in (4, 1, 9)
    )
    module = torch.export.export(network, (few,), dynamic_shapes=({0: torch.export.Dim("rows")},)).module()
    for observations in others:
        torch.testing.assert_close(module(observations), network(observations))


@pytest.mark.slow
def test_an_expert_for_any_rules_plays_the_same_from_its_file(folder, capsys):
    assert main(["export", "expert", "new/policy.pt2", "--rules", "cancellation", "--set", "pass_count=2"]) == 0
    run, metadata = loaded("new/policy.pt2")
    layout = observation_layout(rules := Rules.preset("cancellation", pass_count=2), "features")
    assert (Rules(**metadata["rules"]), metadata["agent"]) == (rules, "expert-v3")
    assert (metadata["format_version"], metadata["version"]) == (1, hearts_env.__version__)
    assert slice(*metadata["layout"]["slices"]["choices"]) == layout.slices["choices"]
    assert "networks for other rules" in capsys.readouterr().out
    assert b"card_network.py" not in (folder / "new/policy.pt2").read_bytes()
    for games in (1, 8):
        assert_plays_as(run, metadata, "expert", games)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("made", "learns", "expected"),
    [
        (Perceptron, "action_values", ("legal", "greedy")),
        (Merging, "mixed_policy", ("choices", "sampled")),
        (Recurrent, "policy", ("legal", "greedy")),
    ],
)
def test_a_users_network_plays_the_same_from_its_file(folder, made, learns, expected):
    path = save_checkpoint(made(481), folder / "own.safetensors", learns=learns)
    (folder / "own.pt2").write_text("An older hearts-exported-policy")
    returned, (run, metadata) = export(path, "own.pt2", network=made), loaded("own.pt2")
    assert returned == metadata
    assert (metadata["action_mask"], metadata["plays"], metadata["agent"]) == (*expected, path.name)
    assert_plays_as(run, metadata, path, 8, made)


@pytest.mark.slow
def test_a_network_that_torch_cannot_trace_is_refused_in_one_line(folder, capfd):
    save_checkpoint(Branching(481), "own.safetensors")
    assert main(["export", "own.safetensors", "own.pt2", "--network", "export.exported:Branching"]) == 2
    (line,) = capfd.readouterr().err.splitlines()
    assert "torch cannot export the network Branching" in line
    assert not list(folder.glob("*.pt2*"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("expert policy.bin", "must end in .onnx or .pt2"),
        ("expert theirs.pt2", "is no exported policy, so it is kept"),
        ("expert policy.onnx", "pip install onnxscript"),
        ("heuristic policy.pt2", "'heuristic' is no checkpoint, run folder or expert"),
        ("search+expert policy.pt2", "export expert alone"),
        ("expert-v1 policy.pt2 --episode game", "has one network, trained with episode='hand'"),
        ("mine.safetensors policy.pt2 --rules three_player", "was trained for 4 players"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(folder, capsys, monkeypatch, arguments, message):
    monkeypatch.setitem(sys.modules, "onnxscript", None)
    save_checkpoint(CardNetwork(width=8), "mine.safetensors")
    (folder / "theirs.pt2").write_text("Another model")
    assert main(["export", *arguments.split()]) == 2
    assert message in capsys.readouterr().err
    assert sorted(path.name for path in folder.iterdir()) == ["mine.safetensors", "theirs.pt2"]
    assert (folder / "theirs.pt2").read_text() == "Another model"


def test_a_module_must_be_saved_first():
    with pytest.raises(HeartsError, match="use save_checkpoint first"):
        export(CardNetwork(width=8), "policy.pt2")
