import dataclasses
import random
from pathlib import Path

import pytest
import torch

import hearts_agents
from hearts_agents.cli import main
from hearts_agents.neural.card_network import CardNetwork
from hearts_agents.neural.checkpoint import read_header
from hearts_agents.runtime.importing import import_class
from hearts_env import BatchEnv, Game, HeartsError
from training_kit import OWN_NETWORK

SMALL = {"width": 8, "depth": 1, "suit_width": 4, "card_width": 8}


@pytest.mark.parametrize("reads_totals", [False, True])
def test_the_moon_choice_is_the_networks_only_if_it_was_trained_on_games(reads_totals, tmp_path):
    suits = [range(13 * suit, 13 * suit + 13) for suit in range(4)]
    game = Game("standard", "game", deal=suits, pass_offset=0, totals=[90, 80, 10, 10])
    while (view := game.view(game.turn)).phase != "moon":
        game.step(random.choice(view.legal_actions))
    path = hearts_agents.save_checkpoint(
        CardNetwork(**SMALL), tmp_path / "a", episode="game" if reads_totals else "hand"
    )
    agent = hearts_agents.load(path)
    assert agent.probabilities(view)[52:].tolist() == pytest.approx([0.5, 0.5] if reads_totals else [0, 1])
    assert reads_totals or agent.act(view) == 53


@pytest.mark.parametrize("spec", ["expert", "heuristic", "search@4"])
@pytest.mark.parametrize(
    "change",
    [
        {"legal_actions": tuple(range(54))},
        {"hand": tuple(range(52))},
        {"phase": "moon"},
        {"dealer": 9},
        {"hand": (99,)},
    ],
)
def test_a_view_that_does_not_add_up_never_reaches_a_kernel(spec, change):
    view = dataclasses.replace(Game(seed=0, pass_offset=1).view(0), **change)
    with pytest.raises(HeartsError, match="the view"):
        hearts_agents.load(spec).act(view)


def midway(rules="standard", games=40, observation="features"):
    batch = BatchEnv(games, rules, observation=observation, seed=0)
    batch.reset()
    for _ in range(21):
        step = batch.step(batch.sample_actions())
    return batch, torch.tensor(step.observation), torch.tensor(step.action_mask)


@pytest.mark.parametrize("rules", ["standard", "cancellation"])
def test_the_plain_module_gives_the_agents_probabilities_and_values(rules):
    (batch, observations, masks), player = midway(rules), hearts_agents.BatchAgent("expert-v1")
    network = hearts_agents.load_network("expert-v1", rules=rules)
    logits, values = network(observations, masks, torch.from_numpy(batch.state()))
    assert logits.softmax(1).detach().numpy() == pytest.approx(player.probabilities(batch), abs=1e-4)
    assert values.detach().numpy() * batch.rules.moon_points / 2 == pytest.approx(player.values(batch), abs=1e-3)
    assert torch.equal(network(observations)[0], logits)  # The policy needs no mask, and never reads the state.
    shaped = network(observations.view(5, 8, -1), masks.view(5, 8, -1).bool())
    assert (shaped[0].shape, shaped[1].shape) == ((5, 8, 54), (5, 8))
    assert network(observations[:0], masks[:0])[0].shape == (0, 54)
    assert torch.isfinite(network(observations, 0 * masks)[0].log_softmax(1)).all()


def test_the_wrong_observation_or_size_is_named():
    with pytest.raises(HeartsError, match=r'from observation="features", not \[2, 481\]'):
        CardNetwork()(torch.zeros(2, 481))
    with pytest.raises(HeartsError, match="width cannot be 0"):
        CardNetwork(width=0)


def test_a_saved_network_is_an_agent_and_an_init(tmp_path):
    (batch, observations, masks), network = midway("five_player"), CardNetwork("five_player", **SMALL)
    path = hearts_agents.save_checkpoint(network, tmp_path / "new" / "mine.safetensors")
    played = hearts_agents.BatchAgent(path).probabilities(batch)
    assert played == pytest.approx(network(observations, masks)[0].softmax(1).detach().numpy(), abs=1e-5)
    run = hearts_agents.train(init=path, hands=8, threads=1, evaluations=0, out=tmp_path / "run", quiet=True)
    assert hearts_agents.BatchAgent(run).probabilities(batch) == pytest.approx(played, abs=0.01)
    assert read_header(path).episode == "hand"
    blind = network(observations, masks)[1].detach().numpy()  # Its critic has never seen a state.
    assert hearts_agents.BatchAgent(path).values(batch) == pytest.approx(13 * blind, abs=1e-4)
    with pytest.raises(HeartsError, match="no critic"):
        hearts_agents.BatchAgent(hearts_agents.save_checkpoint(network, path, value_scale=0)).values(batch)
    network.reader.table.weight.data += 1  # As whole games would move it.
    assert read_header(hearts_agents.save_checkpoint(network, path)).episode == "game"


class Masked(torch.nn.Module):
    def __init__(self, observation_size, bias=True):
        super().__init__()
        self.layer = torch.nn.Linear(observation_size, 55, bias)

    def forward(self, observations, masks):
        out = self.layer(observations)
        return out[:, :54] * masks.sum(1, keepdim=True), out[:, 54]


class Other(Masked):
    pass


@pytest.mark.parametrize("observation", ["summary", "compact", "history", "features"])
def test_a_users_module_is_saved_with_its_observation(observation, tmp_path):
    batch, observations, masks = midway(observation=observation)
    observations = batch.layout.expand(observations)
    network = Masked(observations.shape[1], bias=False)
    path = hearts_agents.save_checkpoint(
        network, tmp_path / "mine", observation=observation, network_options={"bias": False}
    )
    best = network(observations, masks)[0].masked_fill(masks == 0, -torch.inf).argmax(1)
    assert hearts_agents.BatchAgent(path, network=[Other, Masked]).act(batch).tolist() == best.tolist()


def test_what_would_not_load_is_not_saved_and_nothing_else_is_overwritten(tmp_path):
    with pytest.raises(HeartsError, match=r"would not load.*layer.bias"):
        hearts_agents.save_checkpoint(Masked(481, bias=False), tmp_path / "mine")
    with pytest.raises(HeartsError, match="would not load"):
        hearts_agents.save_checkpoint(CardNetwork(**SMALL), tmp_path / "mine", rules="five_player")
    assert not list(tmp_path.iterdir())
    (tmp_path / "notes").write_text("my notes")
    with pytest.raises(HeartsError, match="is no checkpoint, so it is kept"):
        hearts_agents.save_checkpoint(Masked(481), tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "my notes"


def test_each_checkpoint_takes_the_class_whose_name_it_recorded(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    for name, hidden in (("one", 3), ("two", 5)):  # Two classes of one name, whose weights do not fit each other.
        Path(f"{name}.py").write_text(OWN_NETWORK.replace("hidden=8", f"hidden={hidden}"))
        hearts_agents.save_checkpoint(import_class(f"{name}.py:Net")(481), f"{name}.safetensors")
    arguments = "tournament one.safetensors sampled+two.safetensors --deals 2 --network two.py:Net --network one.py:Net"
    assert main(arguments.split()) == 0
    assert "was trained with" not in capfd.readouterr().err

    hearts_agents.save_checkpoint(Masked(481), "masked")
    with pytest.warns(UserWarning, match="masked was trained with .*:Masked, but is loaded as .*:Other"):
        hearts_agents.load("masked", network=Other)
    with pytest.raises(HeartsError, match=r"none of one.py:Net, two.py:Net has its name"):
        hearts_agents.load("masked", network=["one.py:Net", "two.py:Net"])
