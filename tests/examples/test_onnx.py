"""Exported policies in onnxruntime."""

import re
from pathlib import Path

import pytest
import torch

from export.exported import Recurrent, assert_plays_as
from hearts_agents import export, save_checkpoint
from hearts_agents.cli import main

pytestmark = pytest.mark.examples


def test_the_manuals_code_runs_and_makes_the_experts_moves(tmp_path, monkeypatch):
    page, names = (Path(__file__).parents[2] / "docs/export.md").read_text(encoding="utf-8"), {}
    monkeypatch.chdir(tmp_path)
    assert main(["export", "expert", "policy.onnx"]) == main(["export", "expert", "policy.pt2"]) == 0
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    session = names["session"]
    assert [each.shape[0] for each in session.get_inputs()] == ["rows", "rows"]
    assert b"card_network.py" not in Path("policy.onnx").read_bytes()

    def run(observations, masks):
        return session.run(None, {"observations": observations, "action_mask": masks})

    for games in (1, 100):
        assert_plays_as(run, names["metadata"], "expert", games)


def test_a_recurrent_network_plays_the_same_in_onnx(tmp_path):
    import onnxruntime

    torch.manual_seed(0)
    path = save_checkpoint(Recurrent(481), tmp_path / "own.safetensors")
    metadata = export(path, tmp_path / "own.onnx", network=Recurrent)
    session = onnxruntime.InferenceSession(tmp_path / "own.onnx")

    def run(*arrays):
        inputs = dict(zip(("observations", "action_mask", "memory"), arrays, strict=True))
        return session.run(["logits", "probabilities", "next_memory"], inputs)

    assert_plays_as(run, metadata, path, 5, Recurrent)
