"""Devices are chosen by what works."""

import os
import shutil
import subprocess
import sys

import pytest
import torch

import hearts_agents
from hearts_agents.runtime.cores import cores
from hearts_agents.training.settings.config import checked_config
from hearts_env import HeartsError
from training_kit import ROOT, SHORT, TINY

# Torch's backend for devices written in Python counts as a GPU does: autograd starts a thread for it.
BESIDE_AN_ACCELERATOR = """
import sys, torch, hearts_agents


torch.utils.backend_registration._setup_privateuseone_for_python_backend("pretend")
assert torch.accelerator.is_available()

for run in ("first", "second"):
    hearts_agents.train(**{settings}, out=run, callback=lambda *_: print(run, torch.get_num_threads()))
"""
CHECKS = """
import pathlib, gpu_checks, gpu_stand_in

gpu_stand_in.install()
gpu_checks.the_gpu_holds_what_was_played_and_computes_as_the_cpu_does(pathlib.Path())
gpu_checks.the_baselines_train_and_a_run_moves_between_devices(pathlib.Path())
gpu_checks.whole_games_any_rules_and_double_dqn_train(pathlib.Path())
gpu_checks.a_recurrent_network_learns_from_search_in_whole_games(pathlib.Path())
gpu_checks.a_run_repeats_and_resumes_exactly_with_an_optimiser_of_its_own(pathlib.Path())
gpu_checks.the_networks_gradient_uses_nothing_that_cuda_adds_up_in_any_order()
gpu_checks.a_default_batch_seldom_waits_for_the_gpu(gpu_stand_in.waits_in)
"""
ONE_DEVICE_IS_SLOW = """
import time, torch, hearts_agents, gpu_checks, gpu_stand_in


class Slow(gpu_checks.Plain):
    def forward(self, observations):
        time.sleep(torch.is_grad_enabled() and observations.device.type == {slow!r})
        assert observations.device.type != {broken!r}
        return super().forward(observations)


gpu_stand_in.install()
hearts_agents.train(**{settings}, network=Slow, out="run")
"""
pretends = pytest.mark.skipif(sys.platform != "linux" or torch.accelerator.is_available(), reason="needs Linux, no GPU")


def run_alone(program, folder):
    path = os.pathsep.join([str(ROOT / "tests"), *sys.path])
    command, environment = [sys.executable, "-c", program], os.environ | {"PYTHONPATH": path}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.skipif(torch.cuda.is_available(), reason="this machine's GPU works")
def test_a_gpu_that_is_counted_but_cannot_be_used(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    with pytest.raises(HeartsError, match="device is cuda, but torch cannot use the GPU: "):
        hearts_agents.train(**TINY | {"device": "cuda"}, hands=8, out=tmp_path / "run")
    hearts_agents.train(**TINY | {"device": "auto"}, hands=8, out=tmp_path / "run")
    assert "on cpu" in capsys.readouterr().err


def test_mps_gets_one_core():
    assert [checked_config({"device": device, "threads": 4}).cores for device in ("mps", "cpu")] == [1, 4]


@pytest.mark.slow
@pretends
def test_workers_fork_beside_an_accelerator_until_autograd_has_started_its_threads(tmp_path):
    program = BESIDE_AN_ACCELERATOR.format(settings=TINY | {"threads": 2, "hands": 32})
    assert run_alone(program, tmp_path).stdout == "first 1\nsecond 2\n"


@pytest.mark.slow
@pretends
def test_training_on_a_stand_in_for_a_gpu(tmp_path):
    assert "blocking transfers" in run_alone(CHECKS, tmp_path).stdout


@pytest.mark.slow
@pretends
@pytest.mark.parametrize(
    ("slow", "broken", "chosen"), [("cpu", "", "pretend"), ("pretend", "", "cpu"), ("", "pretend", "cpu")]
)
def test_auto_takes_the_faster_device_that_works(tmp_path, slow, broken, chosen):
    settings = SHORT | {"device": "auto", "hands": 4, "batch_hands": 4, "opponents": {}, "rules": "mini"}
    program = ONE_DEVICE_IS_SLOW.format(slow=slow, broken=broken, settings=settings)
    assert f"on {chosen}" in run_alone(program, tmp_path).stderr


@pytest.mark.slow
def test_a_torch_without_distributed_trains(tmp_path):
    program = f"""
import os, torch, hearts_agents, hearts_env

for name in [name for name in vars(torch.distributed) if name[:2] != "__"]:
    delattr(torch.distributed, name)
torch.distributed.is_available = lambda: False
hearts_agents.train(**{TINY}, hands=8)
os.environ["WORLD_SIZE"] = "2"
try:
    hearts_agents.train(**{TINY}, hands=8)
except hearts_env.HeartsError as error:
    print(error)
"""
    done = run_alone(program, tmp_path)
    assert "Trained on 8 hands" in done.stderr
    assert "built without torch.distributed" in done.stdout


def test_the_count_of_cores_keeps_to_a_containers_quota():
    """A mount namespace stands for the container, with half a core."""
    contained = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    quota = "mount -t tmpfs none /sys/fs/cgroup && echo 50000 100000 > /sys/fs/cgroup/cpu.max"
    if cores() < 2 or not shutil.which("unshare") or subprocess.run([*contained, quota]).returncode:
        pytest.skip("needs two cores and a mount namespace")
    count = f"{sys.executable} -c 'from hearts_agents.runtime.cores import cores; print(cores())'"
    assert subprocess.check_output([*contained, f"{quota} && {count}"], text=True) == "1\n"
