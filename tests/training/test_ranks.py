"""Two ranks under torchrun, on loopback."""

import os
import signal
import socket
import subprocess
import sys

import pytest

import hearts_agents
from hearts_agents.neural.checkpoint import run_checkpoints
from hearts_agents.runtime.ranks import Ranks
from hearts_env import HeartsError
from training_kit import OWN_NETWORK, ROOT, finish, flags, same_weights, start, tiny, wait_until

# Each rank notes its process, and a digest of its weights and of the first deal whenever it starts to learn.
WITNESS = """
class Witness(Net):
    def forward(self, observations):
        if torch.is_grad_enabled():
            weights = sum(parameter.sum().item() for parameter in self.parameters())
            with open(f"{Path(__file__).parent}/rank{os.environ['RANK']}.log", "a") as log:
                print(os.getpid(), weights, observations[:, :52].nonzero()[:50, 1].sum().item(), file=log)
        return super().forward(observations)
"""
DIGESTS = """
import hashlib, os, hearts_agents


class Noting(hearts_agents.DQN):
    def __init__(self, network, config):
        super().__init__(network, config, tau=0.3)

    def loss(self, batch):
        weights = b"".join(each.numpy().tobytes() for each in self.state_dict().values())
        with open(f"{os.getpid()}.digests", "a") as log:
            print(hashlib.sha256(weights).hexdigest(), file=log)
        return super().loss(batch)
"""


EVERYTHING = """
import hearts_agents


class Storing(hearts_agents.DQN):
    def act(self, turns):
        turns.store(moves=turns.fork().move_counts())
        return super().act(turns)

    def loss(self, batch):
        assert (batch.stored["moves"].numpy() == batch.fork().move_counts()).all()
        return super().loss(batch)


def switch(hands, metrics, league_shares):
    league_shares["learner,ducker,ducker"] = hands / 32
    return hands == 48 and stopping


settings = {settings} | dict(algorithm=Storing, callback=switch, quiet=True)
for out, stopping, resume in [("straight", False, False), ("parts", True, False), ("parts", False, True)]:
    hearts_agents.train(**settings, out=out, resume=resume)
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def torchrun(folder, *options):
    folder.mkdir()
    (folder / "mine.py").write_text(OWN_NETWORK + WITNESS)
    port = free_port()
    launcher = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"]
    # The last batch has one hand, so one rank has none.
    settings = flags(hands=30 * 64 + 1, network=f"{folder}/mine.py:Witness", checkpoint_seconds=0, out=folder / "run")
    return start(*settings, launcher=[*launcher, "--local-addr=127.0.0.1", *options])


def log(folder, rank):
    return [line.split() for line in (folder / f"rank{rank}.log").read_text().splitlines()]


@pytest.mark.slow
def test_ranks_share_weights_but_not_deals_and_survive_a_kill(tmp_path):
    straight, killed = tmp_path / "straight", tmp_path / "killed"
    code, output = finish(torchrun(straight))
    assert code == 0, output
    assert output.count("Trained on 1,921 hands") == 1
    steps = list(zip(log(straight, 0), log(straight, 1), strict=False))
    assert len(steps) > 60
    assert all(first[1] == second[1] for first, second in steps)
    assert sum(first[2] != second[2] for first, second in steps) > 0.9 * len(steps)

    process = torchrun(killed, "--max-restarts=1")
    wait_until(lambda: len(run_checkpoints(killed / "run")) >= 2, process)
    os.kill(int(log(killed, 1)[0][0]), signal.SIGKILL)
    code, output = finish(process)
    assert code == 0, output
    assert "Resuming at" in output
    assert same_weights(killed / "run", straight / "run", f"{straight}/mine.py:Witness")


@pytest.mark.slow
def test_ranks_resume_memories_stored_targets_and_shares(tmp_path):
    network = f"{ROOT}/examples/lstm.py:LSTM"
    lineups = {"learner,ducker,ducker": 0, "learner,learner,random": 1}
    settings = tiny(network=network, network_options={"width": 4}, rules="mini", episode="game", lineups=lineups)
    short = {"rule_changes": {"target_score": 20}}
    (tmp_path / "mine.py").write_text(EVERYTHING.format(settings=settings | {"hands": 96, "batch_hands": 8} | short))
    command = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    command += [f"--master-port={free_port()}", "--local-addr=127.0.0.1", "mine.py"]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": socket.if_nameindex()[0][1]}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert same_weights(tmp_path / "parts", tmp_path / "straight", network)
    assert "league/learner,ducker,ducker" in hearts_agents.read_curves(tmp_path / "parts")["name"]


@pytest.mark.slow
def test_ranks_on_unlike_cpus_keep_the_same_weights(tmp_path):
    (tmp_path / "mine.py").write_text(DIGESTS)
    shared = os.environ | {"WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free_port())}
    shared["GLOO_SOCKET_IFNAME"] = socket.if_nameindex()[0][1]
    settings = flags(hands=6 * 64, minibatch=128, threads=2, algorithm="mine.py:Noting", out="run")
    options = {"cwd": tmp_path, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    unlike = [{"RANK": "0"}, {"RANK": "1", "ATEN_CPU_CAPABILITY": "default", "MKL_CBWR": "COMPATIBLE"}]
    ranks = [
        subprocess.Popen([sys.executable, ROOT / "train.py", *settings], env=shared | own, **options) for own in unlike
    ]
    for code, output in [finish(rank) for rank in ranks]:
        assert code == 0, output
    logs = [path.read_text().split() for path in tmp_path.glob("*.digests")]
    assert len(set(logs[0])) > 40  # Past a refresh of SOAP's bases.
    assert logs == 4 * logs[:1]


@pytest.mark.slow
def test_every_rank_names_an_interface_that_one_of_them_lacks(tmp_path):
    shared = os.environ | {"WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free_port())}
    ranks = [
        subprocess.Popen(
            [sys.executable, ROOT / "train.py", *flags(hands=64, out=tmp_path / "run")],
            env=shared | {"RANK": str(rank), "GLOO_SOCKET_IFNAME": interface},
            stderr=subprocess.STDOUT,
            stdout=subprocess.PIPE,
            text=True,
        )
        for rank, interface in enumerate([socket.if_nameindex()[0][1], "nowhere0"])
    ]
    for code, output in [finish(rank) for rank in ranks]:
        assert code == 2, output
        assert f"GLOO_SOCKET_IFNAME names nowhere0, but {socket.gethostname()} has only lo" in output
        assert "Traceback" not in output


def test_ranks_with_nowhere_to_meet_are_sent_to_torchrun(monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    monkeypatch.delenv("MASTER_ADDR", raising=False)
    with pytest.raises(HeartsError, match="MASTER_ADDR is not set; start the ranks with torchrun"), Ranks().joined():
        pass


def test_a_rank_does_not_wait_long_for_one_that_never_comes(monkeypatch):
    monkeypatch.setattr("hearts_agents.runtime.ranks.MEETING_SECONDS", 1)
    for name, value in {"WORLD_SIZE": 2, "RANK": 0, "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port()}.items():
        monkeypatch.setenv(name, str(value))
    with pytest.raises(HeartsError, match=r"did not meet at 127\.0\.0\.1 .*1/2 .*--local-addr"), Ranks().joined():
        pass
