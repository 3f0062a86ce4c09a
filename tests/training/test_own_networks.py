"""Modules as people write them: the sound ones work, and the others are refused with the likely cause."""

import copy
from pathlib import Path

import pytest
import torch
from torch import nn

import hearts_agents
from hearts_agents.neural import storage
from hearts_agents.neural.checkpoint import load_checkpoint, read_header
from hearts_env import BatchEnv, HeartsError
from training_kit import same_weights, train


def net(body, call=lambda self, seen: self.body(seen), zero_head=False):
    """A class whose `body(self, size)` gives 16 numbers a row."""

    class Net(nn.Module):
        def __init__(self, size):
            super().__init__()
            self.body, self.head = body(self, size), nn.Linear(16, 55)
            if zero_head:
                nn.init.zeros_(self.head.weight)

        def forward(self, observations):
            out = self.head(call(self, observations))
            return out[:, :54], out[:, 54]

    return Net


def layers(*more):
    return lambda self, size: nn.Sequential(nn.Linear(size, 16), *copy.deepcopy(more))


def keeping(**made):
    def body(self, size):
        for name, make in made.items():
            setattr(self, name, make(self))
        return nn.Linear(size, 16)

    return body


def in_precision(dtype):
    class Net(net(layers(nn.ReLU()))):
        def __init__(self, size):
            super().__init__(size)
            self.to(dtype)

    return Net


def attention(**options):
    return layers(nn.Unflatten(1, (4, 4)), nn.TransformerEncoderLayer(4, 2, 8, **options), nn.Flatten())


def remembering(self, seen):
    self.last = self.body(seen) + self.last.mean(0)
    return self.last


def curve(run, name):
    curves = hearts_agents.read_curves(run)
    return curves["value"][curves["name"] == name]


SOUND = {
    "dropout": net(layers(nn.LayerNorm(16), nn.Dropout(0.5))),
    "functional dropout": net(layers(), lambda self, seen: nn.functional.dropout(self.body(seen), 0.5, self.training)),
    "batch norm": net(layers(nn.BatchNorm1d(16))),
    "attention": net(attention(batch_first=True)),
    "sequence first": net(
        layers(nn.Unflatten(1, (8, 2)), nn.GRU(2, 16)),
        lambda self, seen: self.body[2](self.body[:2](seen).transpose(0, 1))[0][-1],
    ),
    "scripted": net(lambda self, size: torch.jit.script(nn.Linear(size, 16))),
    "hooked": net(keeping(hook=lambda self: self.register_forward_hook(lambda *_: None))),
    "lazy": net(lambda self, size: nn.Sequential(nn.LazyLinear(16), nn.LazyBatchNorm1d())),
    "weight_norm": net(lambda self, size: nn.utils.weight_norm(nn.Linear(size, 16))),
    "parametrised": net(lambda self, size: nn.utils.parametrizations.spectral_norm(nn.Linear(size, 16))),
    "compiled": net(lambda self, size: torch.compile(nn.Linear(size, 16), backend="eager")),
    **{str(dtype): in_precision(dtype) for dtype in (torch.float16, torch.bfloat16, torch.float64)},
}


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning")
@pytest.mark.parametrize("name", SOUND)
def test_a_sound_network_starts_each_batch_at_a_ratio_of_one_and_resumes_exactly(name, tmp_path):
    settings = {"network": SOUND[name], "hands": 48, "batch_hands": 16, "minibatch": 4096, "threads": 2}
    settings |= {"snapshot_hands": 16, "snapshot_share": 0.3, "checkpoint_seconds": 0}
    whole = train(tmp_path / "whole", **settings)
    assert curve(whole, "policy/kl").max() < (1e-5 if "16" in name else 1e-8)
    train(tmp_path / "parts", **settings, callback=lambda hands, _: hands == 32)
    assert not same_weights(tmp_path / "parts", whole, SOUND[name])
    assert same_weights(train(tmp_path / "parts", **settings, resume=True), whole, SOUND[name])


def test_ppo_keeps_batch_norms_statistics_up_to_date(tmp_path):
    run = train(tmp_path / "run", network=SOUND["batch norm"], hands=96)
    norm = load_checkpoint(run, SOUND["batch norm"])[1].module.body[1]
    assert norm.num_batches_tracked == 3
    assert norm.running_var.max() < 0.8


def test_frozen_copies_stay_in_eval_mode_while_the_network_learns(tmp_path):
    modes = set()

    class Watching(hearts_agents.DQN):
        def __init__(self, network, config):
            super().__init__(network, config)
            self.teacher = copy.deepcopy(network).eval()

        def loss(self, batch):
            modes.add(tuple(each.module.body[1].training for each in (self.network, self.target, self.teacher)))
            return super().loss(batch)

    train(tmp_path / "run", algorithm=Watching, network=SOUND["batch norm"], hands=32)
    assert modes == {(True, False, False)}


@pytest.mark.parametrize("threads", [1, 2])
def test_a_layer_moves_only_while_it_has_a_gradient_and_stays_thawed_when_resumed(threads, tmp_path):
    seen = []

    class Thawing(hearts_agents.PPO):
        def __init__(self, network, config):
            super().__init__(network, config)
            self.trunk, self.unused = network.module.body.requires_grad_(False), nn.Linear(2, 2)

        def after_updates(self, metrics):
            seen.append([each.weight.sum().item() for each in (self.trunk[0], self.unused)])
            if self.progress == 0.25:
                self.trunk.requires_grad_(True)

    settings = {"algorithm": Thawing, "network": net(layers()), "hands": 128, "threads": threads}
    train(tmp_path / "run", **settings, callback=lambda hands, _: hands == 96)
    train(tmp_path / "run", **settings, resume=True)
    trunk, unused = zip(*seen, strict=True)
    assert trunk[0] == trunk[1] != trunk[2] != trunk[3]
    assert len(set(unused)) == 1


FAULTY = {
    "body.2.self_attn probably needs batch_first=True": net(attention(), zero_head=True),
    "body.1 probably needs track_running_stats": net(layers(nn.BatchNorm1d(16, track_running_stats=False))),
    "body.2 probably needs batch_first=True": net(  # Its last step is the same in every row.
        layers(nn.Unflatten(1, (1, 16)), nn.LSTM(16, 16)),
        lambda self, seen: self.body[0](seen) + self.body[2](torch.zeros(len(seen), 3, 16))[0][:, -1],
    ),
    "look for a mean": net(layers(), lambda self, seen: self.body(seen) + torch.arange(len(seen))[:, None]),
    "over dimension 0": net(layers(), lambda self, seen: self.body(seen).cumsum(0)),
    "differently a second time": net(keeping(last=lambda _: torch.zeros(1, 16)), remembering),
    "keeps layers in hidden, a plain dict": net(keeping(hidden=lambda _: {"a": [nn.Linear(2, 2)]})),
    "mixer differs: make it a persistent buffer": net(
        keeping(mixer=lambda _: torch.randn(16, 16)), lambda self, seen: self.body(seen) @ self.mixer
    ),
}


@pytest.mark.parametrize("message", FAULTY)
def test_a_faulty_network_is_refused_when_it_is_trained_saved_or_loaded(message, tmp_path):
    made, path = FAULTY[message], tmp_path / "mine.safetensors"
    with pytest.raises(HeartsError, match=message):
        train(tmp_path / "run", network=made, hands=8)
    with pytest.raises(HeartsError, match=message):
        hearts_agents.save_checkpoint(made(481), path)
    assert not list(tmp_path.iterdir())
    header = storage.read_json_header(hearts_agents.save_checkpoint(net(layers())(481), path))
    weights = {f"module.{name}": each for name, each in made(481).state_dict().items()}
    storage.write_tensors(path, header | {"logits": None}, weights)  # As a release without these checks wrote it.
    with pytest.raises(HeartsError, match=message):
        hearts_agents.load(path, network=made)


class Peeking(nn.Module):
    def __init__(self, layout):
        super().__init__()
        self.size, self.layer = layout.state_size, nn.Linear(layout.state_size, 55)

    def forward(self, observations, states=None):
        padded = nn.functional.pad(observations, (0, self.size - observations.shape[1]))
        return self.layer(padded if states is None else states).split([54, 1], dim=1)


@pytest.mark.parametrize(
    ("made", "message"),
    [
        (Peeking, "logits of the network Peeking depend on the hidden states"),
        (net(layers(), lambda self, seen: nn.functional.dropout(self.body(seen))), "training=self.training"),
        (net(keeping(read=lambda self: lambda seen: self.body(seen)), lambda self, seen: self.read(seen)), "a copy of"),
        (net(keeping(spare=lambda _: nn.LazyLinear(1))), "never reached the lazy layer of spare.weight"),
    ],
)
def test_what_would_train_wrongly_is_refused(made, message, tmp_path):
    with pytest.raises(HeartsError, match=message):
        train(tmp_path / "run", network=made, hands=8)


def test_a_checkpoint_gives_the_logits_that_the_network_gave(tmp_path):
    made = net(keeping(gain=lambda _: 1.0), lambda self, seen: self.gain * self.body(seen))
    live, path = made(481), tmp_path / "mine.safetensors"
    hearts_agents.save_checkpoint(live.train(), path)
    assert live.training
    with pytest.raises(HeartsError, match="other logits than when it was saved; has its code changed"):
        hearts_agents.load(path, network=net(keeping(), lambda self, seen: self.body(seen).relu()))
    live.gain = 2.0
    with pytest.raises(HeartsError, match="gain differs"):
        hearts_agents.save_checkpoint(live, path)


def test_a_stored_checkpoints_logits_still_fit():
    """They are for fixed positions, which therefore never change."""
    path = Path(__file__).with_name("format_1") / "own_network.safetensors"
    assert len(read_header(path).logits) > 20
    assert hearts_agents.load(path, network=net(lambda self, size: nn.AdaptiveAvgPool1d(16))).rules.players == 4


@pytest.mark.parametrize("part", ["whole", "layer", "averaged"])
def test_a_compiled_or_wrapped_module_is_saved_as_the_plain_one(part, tmp_path):
    live, batch = net(layers())(481), BatchEnv(16, seed=0)
    step = batch.reset()
    logits = live(torch.tensor(step.observation))[0].masked_fill(torch.tensor(step.action_mask) == 0, -torch.inf)
    if part == "layer":
        live.body = torch.compile(live.body, backend="eager")
    wrapped = {"whole": torch.compile(live, backend="eager"), "averaged": torch.optim.swa_utils.AveragedModel(live)}
    path = hearts_agents.save_checkpoint(wrapped.get(part, live), tmp_path / "a")
    played = hearts_agents.BatchAgent(path, network=type(live)).probabilities(batch)
    assert played == pytest.approx(logits.softmax(1).detach().numpy(), abs=1e-5)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_the_built_in_network_works_in_half_precision(dtype, tmp_path):
    torch.manual_seed(0)
    network, observations = (
        hearts_agents.CardNetwork(),
        torch.tensor(BatchEnv(8, observation="features", seed=0).reset()[0]),
    )
    exact, half = (each(observations)[0].log_softmax(1) for each in (network, copy.deepcopy(network).to(dtype)))
    torch.testing.assert_close(half, exact, atol=0.02, rtol=0)
    expert = hearts_agents.load_network("expert-v2").to(dtype)
    saved = hearts_agents.load_network(hearts_agents.save_checkpoint(expert, tmp_path / "half"))
    assert torch.equal(saved.value.weight, expert.value.weight.float())


@pytest.mark.parametrize("learned", [0, 1])
def test_a_network_with_a_constant_value_in_play_still_learns_action_values(learned, tmp_path):
    class Blind(nn.Linear):
        def __init__(self, size):
            super().__init__(size, 54)

        def forward(self, observations):
            return super().forward(observations), learned * self.bias[:1].expand(len(observations))

    def every_move_pays(hands):
        return 13.0 * (hands.seats[:, :, None] == torch.arange(4).numpy())

    settings = {"algorithm": "dmc", "gamma": 0, "reward": every_move_pays, "minibatch": 128}
    losses = curve(train(tmp_path / "run", network=Blind, **settings, hands=320), "loss/value")
    assert losses[-1] < 0.5 * losses[0]
    assert not load_checkpoint(tmp_path / "run", Blind)[1].has_value


@pytest.mark.parametrize(
    ("settings", "read"), [({}, "features"), ({"network": net(layers()), "observation": "compact"}, "summary")]
)
def test_a_checkpoint_records_its_algorithm_and_what_it_reads(settings, read, tmp_path):
    (path,) = train(tmp_path / "run", **settings, algorithm="dmc", hands=8).glob("checkpoints/*")
    header = storage.read_json_header(path)
    assert (header["algorithm"], header["architecture"]["observation"]) == ("dmc", read)
