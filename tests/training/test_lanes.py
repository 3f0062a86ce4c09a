"""Lanes as real processes."""

import multiprocessing
import os
import signal
import threading
import time
from pathlib import Path

import pytest
from numba.core.compiler_lock import global_compiler_lock

import hearts_agents
from hearts_agents.neural.checkpoint import run_checkpoints
from hearts_agents.training.config import checked_config
from hearts_agents.training.forks import ForkedLanes, can_fork
from hearts_agents.training.ranks import Ranks
from hearts_agents.training.trainer import open_trainer
from hearts_env import HeartsError
from training_kit import OWN_NETWORK, TINY, finish, flags, same_weights, start, wait_until

pytestmark = pytest.mark.skipif(not can_fork(), reason="lanes are threads on this machine")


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


def fail_in_lane_one(lane):
    if lane == 1:
        raise HeartsError("no cards left")


def may_compile(lane):
    signal.alarm(20 * lane)  # Ends a fork that would wait for good.
    with global_compiler_lock:
        return True


def test_processes_and_threads_learn_the_same_weights(tmp_path, monkeypatch):
    # The last batch has fewer hands than there are lanes.
    settings = TINY | {"threads": 3, "hands": 162, "episode": "game", "snapshot_share": 0.3, "snapshot_hands": 32}
    settings["opponents"] = {"heuristic": 0.1, "expert": 0.1}
    before = forks_of(os.getpid())
    forked = hearts_agents.train(**settings, out=tmp_path / "forked")
    assert forks_of(os.getpid()) == before
    monkeypatch.setattr("hearts_agents.training.trainer.can_fork", lambda: False)
    assert same_weights(forked, hearts_agents.train(**settings, out=tmp_path / "threaded"))


def test_a_users_own_code_is_never_forked(tmp_path):
    (tmp_path / "mine.py").write_text(OWN_NETWORK + "class Low:\n    def act(self, view): return view.legal_actions[0]")
    network, low = f"{tmp_path}/mine.py:Net", f"{tmp_path}/mine.py:Low"
    ours, theirs = [{}, {"exploit": "expert"}], [{"network": network}, {"opponents": {low: 0.1}}]
    for settings in ours + theirs:
        with open_trainer(
            checked_config(TINY | settings | {"threads": 2}), settings.get("network"), Ranks()
        ) as trainer:
            assert isinstance(trainer.lanes, ForkedLanes) == (settings in ours)


def test_a_forks_error_reaches_the_trainer():
    lanes = ForkedLanes([0, 1, 2])
    try:
        with pytest.raises(HeartsError, match="no cards left"):
            lanes.each(fail_in_lane_one)
        assert lanes.each(pow, 2) == [0, 1, 4]
    finally:
        lanes.close()


def test_a_fork_may_compile_though_another_thread_was_compiling():
    lanes, compiling = ForkedLanes([0, 1]), threading.Event()

    def compile_for_a_while():
        with global_compiler_lock:
            compiling.set()
            time.sleep(0.3)

    threading.Thread(target=compile_for_a_while).start()
    compiling.wait()
    try:
        assert lanes.each(may_compile) == [True, True]
    finally:
        lanes.close()


def test_a_sweep_may_train_in_a_pools_worker(tmp_path):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        run = pool.apply(hearts_agents.train, kwds=TINY | {"threads": 2, "hands": 32, "out": tmp_path / "run"})
    assert run_checkpoints(run)


def test_a_killed_fork_ends_the_run_with_a_reason(tmp_path):
    process, forks = running_with_forks(tmp_path / "run")
    os.kill(forks[0], signal.SIGKILL)
    code, output = finish(process)
    assert code == 2
    assert output.splitlines()[-1].endswith("--resume goes on from the last save")
    assert not any(map(stat, forks))


def test_ctrl_c_reaches_every_process_and_the_run_is_saved(tmp_path):
    process, forks = running_with_forks(tmp_path / "run")
    for pid in (*forks, process.pid):
        os.kill(pid, signal.SIGINT)
    code, output = finish(process)
    assert code == 0
    assert "Stopped and saved" in output


def test_forks_hold_no_lock_and_do_not_outlive_a_killed_trainer(tmp_path):
    process, forks = running_with_forks(tmp_path / "run")
    assert not [file for pid in forks for file in Path(f"/proc/{pid}/fd").iterdir() if file.resolve().name == ".lock"]
    os.kill(forks[0], signal.SIGSTOP)  # As if stuck, so it cannot notice by itself.
    process.kill()
    finish(process)
    deadline = time.monotonic() + 30
    while any(stat(pid)[:1] not in ([], ["Z"]) for pid in forks):
        assert time.monotonic() < deadline
        time.sleep(0.01)
