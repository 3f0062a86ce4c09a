"""Real pipes and terminals that vanish under a run."""

import os
import pty
import signal
import subprocess
import time

import pytest

from hearts_agents.neural.checkpoint import run_checkpoints
from terminal_kit import on_terminal
from training_kit import TINY, finish, flags, start, wait_until

ENDLESS = {"hands": 10**8, "checkpoint_seconds": 3600}
CHATTY = """
class Chatty:
    def act(self, view):
        print("my turn", flush=True)
        return view.legal_actions[0]
"""


def saved_hands(run):
    return int(run_checkpoints(run)[-1].stem)


def read_until(words, process):
    while words not in (line := process.stdout.readline()):
        assert line


@pytest.mark.slow
def test_ctrl_c_saves_though_it_has_ended_the_reader_first(tmp_path):
    """As with `| tee`. A user's agent prints into the dead pipe too."""
    (tmp_path / "mine.py").write_text(CHATTY)
    process = start(*flags(**ENDLESS, opponents=f"{tmp_path}/mine.py:Chatty=1", out=tmp_path / "run"))
    read_until("decisions/s", process)
    process.stdout.close()
    time.sleep(0.3)
    assert process.poll() is None
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 0
    assert saved_hands(tmp_path / "run") > TINY["batch_hands"]


@pytest.mark.slow
def test_a_terminal_that_hangs_up_saves_a_run_with_forked_workers(tmp_path):
    window, terminal = pty.openpty()
    arguments = flags(**ENDLESS, threads=2, out=tmp_path / "run")
    process = start(*arguments, **on_terminal(terminal))
    os.close(terminal)
    shown = b""
    while b"decisions/s" not in shown:
        shown += os.read(window, 4096)
    os.close(window)
    for _ in range(300):  # The shell passes it on too, so one may arrive while another is handled.
        os.killpg(process.pid, signal.SIGHUP)
    assert process.wait(60) in (0, -signal.SIGHUP)  # The last may come after the save.
    assert saved_hands(tmp_path / "run") >= TINY["batch_hands"]


@pytest.mark.slow
def test_a_run_under_nohup_and_without_outputs_outlives_a_hang_up(tmp_path):
    def nohup():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        os.close(1)
        os.close(2)

    run = tmp_path / "run"
    arguments = flags(hands=640, threads=2, checkpoint_seconds=0, final_deals=2, baselines="random", out=run)
    process = start(*arguments, stdout=subprocess.DEVNULL, process_group=0, preexec_fn=nohup)
    wait_until(lambda: run_checkpoints(run), process)
    os.killpg(process.pid, signal.SIGHUP)
    assert process.wait(120) == 0
    assert saved_hands(run) == 640


@pytest.mark.slow
def test_ctrl_c_does_not_wait_for_a_long_measurement(tmp_path):
    run = tmp_path / "run"
    process = start(*flags(hands=64, evaluations=2, evaluation_deals=10**6, baselines="expert", out=run))
    read_until("decisions/s", process)
    time.sleep(0.2)
    process.send_signal(signal.SIGINT)
    code, output = finish(process, timeout=5)
    assert (code, saved_hands(run)) == (0, 32)
    assert "Stopped and saved after 32 hands" in output
