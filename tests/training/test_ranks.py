"""Two ranks under torchrun, on loopback."""

import os
import signal
import socket

from hearts_agents.neural.checkpoint import run_checkpoints
from training_kit import OWN_NETWORK, finish, flags, same_weights, start, wait_until

# Each rank notes its process, and a digest of its weights and of the first deal whenever it starts to learn.
WITNESS = """
class Witness(Net):
    def forward(self, observations):
        if self.training:
            weights = sum(parameter.sum().item() for parameter in self.parameters())
            with open(f"{Path(__file__).parent}/rank{os.environ['RANK']}.log", "a") as log:
                print(os.getpid(), weights, observations[:, :52].nonzero()[:50, 1].sum().item(), file=log)
        return super().forward(observations)
"""


def torchrun(folder, *options):
    folder.mkdir()
    (folder / "mine.py").write_text(OWN_NETWORK + WITNESS)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launcher = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"]
    # The last batch has one hand, so one rank has none.
    settings = flags(hands=30 * 64 + 1, network=f"{folder}/mine.py:Witness", checkpoint_seconds=0, out=folder / "run")
    return start(*settings, launcher=[*launcher, "--local-addr=127.0.0.1", *options])


def log(folder, rank):
    return [line.split() for line in (folder / f"rank{rank}.log").read_text().splitlines()]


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
