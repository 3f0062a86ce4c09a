"""docs/algorithms.md, held to the code."""

import re
import tomllib
from pathlib import Path

import pytest
from torch import nn

import hearts_agents
from hearts_agents.training.building import default_options
from hearts_agents.training.settings.config import ALGORITHMS, checked_config
from training_kit import TINY

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "algorithms.md").read_text(encoding="utf-8")


def rows_under(heading):
    section = PAGE.split(f"# {heading}\n", 1)[1].split("\n#", 1)[0]
    tables = re.findall(r"(?:^\|.*\n)+", section, re.MULTILINE)
    return [[cell.strip() for cell in line.split("|")[1:-1]] for table in tables for line in table.splitlines()[2:]]


PROMISED = {
    "Algorithm": "start_hands act before_updates sample loss after_updates network config progress learns "
    "values_in_play has_critic league_shares",
    "Batch": "observations masks states inputs actions seats draws log_probabilities logits probabilities values "
    "rewards returns terminal next next_rows advantages take mean hands fork stored",
    "Turns": "observations masks states inputs draws values logits seats hands fork store",
    "Rollout": "part played draws context hands workers",
    "ReplayBuffer": "add sample capacity reservoir least_chance contents restore",
}


def test_the_public_attributes_are_exactly_those_promised(tmp_path):
    seen = {"ReplayBuffer": hearts_agents.ReplayBuffer(1)}

    class Spy(hearts_agents.PPO):
        def act(self, turns):
            seen["Turns"] = turns
            return super().act(turns)

        def before_updates(self, rollout):
            seen.update(Rollout=rollout, Batch=rollout.part(0, 1))
            seen["Algorithm"] = hearts_agents.Algorithm(self.network, self.config)

    hearts_agents.train(**TINY, algorithm=Spy, hands=4, out=tmp_path / "run", quiet=True)
    assert len(seen) == 5
    for heading, made in seen.items():
        public = {name for name in dir(made) if not name.startswith("_")} - set(dir(nn.Module()))
        assert public == set(PROMISED[heading].split()), heading


@pytest.mark.parametrize(("column", "name"), list(enumerate(ALGORITHMS, start=1)))
def test_the_settings_and_options_are_those_that_a_run_gets(column, name):
    def listed(heading):
        rows = [row for row in rows_under(heading) if row[column]]
        return tomllib.loads("\n".join(f"{row[0]} = {row[column]}" for row in rows).replace("`", ""))

    tuned = tomllib.loads((ROOT / "configs" / f"{name}.toml").read_text(encoding="utf-8"))
    options = default_options(getattr(hearts_agents, ALGORITHMS[name].partition(":")[2]))
    assert listed("Options") == options | tuned.pop("algorithm_options", {})
    settings = listed("Settings")
    assert settings == checked_config(tuned).model_dump(include=set(settings))
    assert tuned.keys() - settings.keys() == {"algorithm"}


def test_the_example_runs(tmp_path, monkeypatch):
    train = hearts_agents.train
    short = TINY | {"minutes": None, "hands": 64, "out": tmp_path / "run", "quiet": True}
    monkeypatch.setattr(hearts_agents, "train", lambda **settings: train(**settings | short))
    (example,) = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    exec(example, {"__name__": "manual"})
    assert "q" in hearts_agents.read_curves(tmp_path / "run")["name"]
