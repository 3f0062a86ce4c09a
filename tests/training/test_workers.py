"""Workers as real processes."""

import multiprocessing
import os
import signal
import threading
import time
from pathlib import Path

import pytest
import torch
from numba.core.compiler_lock import global_compiler_lock

import hearts_agents
from hearts_agents.neural.checkpoint import run_checkpoints
from hearts_agents.neural.storage import read_tensors
from hearts_agents.training.parallel import workers
from hearts_agents.training.parallel.workers import Workers, can_fork
from hearts_env import HeartsError
from training_kit import TINY, finish, flags, start, wait_until

pytestmark = pytest.mark.skipif(not can_fork(), reason="this machine trains in one process")


def stat(pid):
    """The state and the parent, or nothing once it has gone."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[:2]
    except OSError:
        return []


def forks_of(pid):
    return [int(entry.name) for entry in Path("/proc").glob("[0-9]*") if stat(entry.name)[1:] == [str(pid)]]


def running_with_forks(run, **options):
    process = start(*flags(hands=10**6, threads=3, checkpoint_seconds=0, out=run), **options)
    wait_until(lambda: run_checkpoints(run), process)
    forks = forks_of(process.pid)
    assert len(forks) == 2
    return process, forks


class Numbered:
    index = 0

    def take_place(self, index):
        self.index = index


def fail_in_the_second(worker):
    if worker.index == 1:
        raise HeartsError("no cards left")


def may_compile(worker):
    signal.alarm(20 * worker.index)  # Ends a fork that would wait for good.
    with global_compiler_lock:
        return True


def test_a_forks_error_reaches_the_trainer():
    workers = Workers(Numbered(), 3)
    try:
        with pytest.raises(HeartsError, match="no cards left"):
            workers.each(fail_in_the_second)
        assert workers.each(getattr, "index") == [0, 1, 2]
    finally:
        workers.close()


def test_a_fork_may_compile_though_another_thread_was_compiling():
    workers, compiling = Workers(Numbered(), 2), threading.Event()

    def compile_for_a_while():
        with global_compiler_lock:
            compiling.set()
            time.sleep(0.3)

    threading.Thread(target=compile_for_a_while).start()
    compiling.wait()
    try:
        assert workers.each(may_compile) == [True, True]
    finally:
        workers.close()


@pytest.mark.slow
def test_a_sweep_may_train_in_a_pools_worker(tmp_path):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        run = pool.apply(hearts_agents.train, kwds=TINY | {"threads": 2, "hands": 32, "out": tmp_path / "run"})
    assert run_checkpoints(run)


@pytest.mark.slow
def test_a_killed_fork_ends_the_run_with_a_reason(tmp_path):
    process, forks = running_with_forks(tmp_path / "run")
    os.kill(forks[0], signal.SIGKILL)
    code, output = finish(process)
    assert code == 2
    assert output.splitlines()[-1].endswith("--resume goes on from the last save")
    assert not any(map(stat, forks))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["SIGINT", "SIGUSR1", "SIGUSR2"])
def test_ctrl_c_or_a_schedulers_warning_reaches_every_process_and_the_run_is_saved(name, tmp_path):
    process, forks = running_with_forks(tmp_path / "run")
    for pid in (*forks, process.pid):
        os.kill(pid, getattr(signal, name))
    code, output = finish(process)
    assert code == 0
    assert "Stopped and saved" in output


@pytest.mark.slow
def test_forks_do_not_outlive_a_killed_trainer(tmp_path):
    process, forks = running_with_forks(tmp_path / "run")
    os.kill(forks[0], signal.SIGSTOP)  # As if stuck, so it cannot notice by itself.
    process.kill()
    finish(process)
    deadline = time.monotonic() + 30
    while any(stat(pid)[:1] not in ([], ["Z"]) for pid in forks):
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_without_forks_one_worker_has_all_the_cores_and_goes_on_with_the_run(tmp_path, monkeypatch):
    settings = TINY | {"threads": 2, "hands": 65, "algorithm": "dqn", "out": tmp_path / "run"}
    before, threads = forks_of(os.getpid()), []
    hearts_agents.train(**settings, callback=lambda hands, _: hands == 64)
    assert forks_of(os.getpid()) == before
    monkeypatch.setattr("hearts_agents.training.trainer.can_fork", lambda: False)
    hearts_agents.train(**settings, resume=True, callback=lambda *_: threads.append(torch.get_num_threads()))
    assert threads == [2]
    held = read_tensors(tmp_path / "run/resume.safetensors")
    assert (len(held["replay/0/replay/decks"]), "replay/1/replay/decks" in held) == (65, False)


def test_a_users_code_keeps_its_open_files_in_every_worker(tmp_path):
    with (tmp_path / "log").open("a", buffering=1) as log:

        class Logging(hearts_agents.PPO):
            def after_updates(self, metrics):
                print(sum(weights.sum().item() for weights in self.parameters()), file=log)

        # The last batch has fewer hands than there are workers.
        hearts_agents.train(**TINY | {"threads": 3}, algorithm=Logging, hands=34, out=tmp_path / "run")
    lines = (tmp_path / "log").read_text().split()
    assert (len(lines), len(set(lines[:3])), len(set(lines[3:]))) == (6, 1, 1)


def test_a_fork_that_hangs_as_it_starts_is_replaced(tmp_path, monkeypatch):
    detach, hung = workers._detach, tmp_path / "hung"

    def hang_once():
        detach()
        if not hung.exists():
            hung.touch()
            time.sleep(600)

    monkeypatch.setattr(workers, "_detach", hang_once)
    monkeypatch.setattr(workers, "START_SECONDS", 1)
    assert workers.in_a_fork(lambda: 7, 60) == 7
    assert hung.exists()
