"""Every result says what made it."""

import csv
import json
import tomllib
from pathlib import Path

import pytest
import torch

from evaluation.reports import RUN
from evaluation.test_partial_results import JOBS
from evaluation.users_agents import Lowest
from hearts_agents import TextAgent, analyse, evaluate, exploitability, load_network, save_checkpoint, solve
from hearts_agents.cli import main
from hearts_agents.evaluation import tournament
from hearts_agents.evaluation.matches.field import load_named
from hearts_agents.evaluation.matches.identity import weights_digest
from hearts_agents.neural.storage import read_json_header
from hearts_env import Game, Rules, __version__

ROOT = Path(__file__).parents[2]


def digest(agent, **settings):
    return next(iter(evaluate(agent, "random", **{"deals": 1} | settings).weights.values()))


def test_the_version_is_written_once(capsys):
    main(["--version"])
    assert capsys.readouterr().out == f"{__version__}\n"
    assert f"\nversion: {__version__}\n" in (ROOT / "CITATION.cff").read_text()
    assert "version" in tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dynamic"]


@pytest.mark.filterwarnings("ignore:own has one run")
@pytest.mark.parametrize("job", JOBS)
def test_results_and_pages_give_the_version_and_the_weights(job):
    found = JOBS[job]("expert-v1", deals=2)
    plain = found.to_dict()
    assert plain["hearts_version"] == __version__
    assert plain["weights"] == {"expert-v1": digest("expert-v1"), "random": None, "ducker": None}
    if hasattr(found, "to_html"):
        assert f"hearts-env {__version__}" in found.to_html()
        assert digest("expert-v1") in found.to_html()


def test_so_do_the_other_files_and_results(tmp_path):
    found = tournament(["expert-v1", "random"], deals=2, journal=tmp_path / "j")
    best, _ = csv.DictReader(found.to_csv().splitlines())
    assert best["agent_weights"] == digest("expert-v1")
    game = Game(seed=0)
    written = [
        best,
        json.loads((tmp_path / "j").read_text().splitlines()[0]),
        read_json_header(save_checkpoint(load_network(RUN), tmp_path / "saved.safetensors")),
        analyse(game.view(game.turn), policy="heuristic", deals=2).to_dict(),
        exploitability("random", "mini").to_dict(),
    ]
    assert [each["hearts_version"] for each in written] == [__version__] * 5


def test_a_digest_follows_the_weights_alone(tmp_path):
    network, wrapper = load_network(RUN), Lowest()
    wrapper.model = network
    copy = save_checkpoint(network, tmp_path / "copy.safetensors")
    same = {digest(spec) for spec in (RUN, copy, network, wrapper, f"sampled+{RUN}", {RUN: 1, "ducker": 1})}
    assert len(same) == 1
    model = load_named(TextAgent(lambda prompts: network(prompts)))
    assert {weights_digest(model, Rules(), "hand")} == same
    with torch.no_grad():
        next(network.parameters()).view(-1)[0] += 1e-3
    others = [digest(network), digest("expert"), digest("expert", deals=None, games=1), digest("expert-v1")]
    others += [digest(solve("mini", iterations)) for iterations in (1, 2)]
    assert len({*same, *others} - {None}) == 7
    assert digest(Lowest()) is None


def test_two_networks_of_one_name_each_get_their_digest():
    found = evaluate(load_network(RUN), load_network("expert-v1"), deals=1)
    assert found.weights == {"CardNetwork": digest(RUN), "CardNetwork (2)": digest("expert-v1")}
