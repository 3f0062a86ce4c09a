"""Ctrl-C is answered within two seconds, and no thread works on."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from hearts_env.records import read_games

AGENTS = Path(__file__).with_name("users_agents.py")
# It says "busy" on reaching the slow part. It counts processor seconds, which a busy machine does not stretch.
SCRIPT = """
import signal, sys, threading, time
from numba.core import event
from hearts_agents import evaluate

class Compiling(event.Listener):
    def on_start(self, event):
        print("busy", threading.current_thread() is threading.main_thread(), flush=True)
    def on_end(self, event):
        pass

def note(*_):
    global signalled
    signalled = time.process_time()
    raise KeyboardInterrupt

signal.signal(signal.SIGINT, note)
{watch}
try:
    evaluate({arguments})
except KeyboardInterrupt:
    print("answered", flush=True)
for thread in set(threading.enumerate()) - {{threading.main_thread()}}:
    thread.join()
print("worked on for", time.process_time() - signalled, flush=True)
"""
WATCH_COMPILER = 'event.register("numba:compile", Compiling())'
WATCH_SEARCH = """
from hearts_agents.search.agent import Search
act_at = Search.act_at
Search.act_at = lambda *arguments: print("busy", flush=True) or act_at(*arguments)
"""

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs signals")


@contextlib.contextmanager
def running(*arguments, **environment):
    def heed_ctrl_c():  # A test run that was started in the background would pass on that it is ignored.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(
        [sys.executable, *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=os.environ | environment,
        preexec_fn=heed_ctrl_c,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def line_with(process, words):
    return next(line for line in process.stdout if words in line)


def interrupt(process, answer):
    time.sleep(0.5)
    process.send_signal(signal.SIGINT)
    sent = time.monotonic()
    line_with(process, answer)
    assert time.monotonic() - sent < 2


@pytest.mark.slow
@pytest.mark.parametrize("agent", ["heuristic", f"{AGENTS}:Lowest"], ids=["built-in", "own"])
def test_during_compilation(tmp_path, agent):
    script = SCRIPT.format(watch=WATCH_COMPILER, arguments=f"{agent!r}, threads=1")
    with running("-c", script, NUMBA_CACHE_DIR=str(tmp_path)) as process:
        assert line_with(process, "busy") == "busy False\n"  # Inside LLVM, the main thread would be deaf.
        interrupt(process, "answered")
        assert float(line_with(process, "worked on").split()[-1]) < 3


@pytest.mark.slow
@pytest.mark.parametrize(("against", "threads"), [("random", 1), ("random", 2), (f"{AGENTS}:Lowest", 1)])
def test_during_a_long_search(against, threads):
    arguments = f"'search@100000+heuristic', {against!r}, threads={threads}"
    with running("-c", SCRIPT.format(watch=WATCH_SEARCH, arguments=arguments)) as process:
        line_with(process, "busy")
        interrupt(process, "answered")
        assert float(line_with(process, "worked on").split()[-1]) < 5 * threads


@pytest.mark.slow
@pytest.mark.parametrize("command", ["evaluate", "tournament"])
def test_the_command_leaves_during_compilation(tmp_path, command):
    agents = ["random", "ducker"][: 1 + (command == "tournament")]
    with running("-m", "hearts_agents.cli", command, *agents, NUMBA_CACHE_DIR=str(tmp_path)) as process:
        line_with(process, "Compiling")
        interrupt(process, "interrupted")
        assert process.wait(timeout=30) == 130


@pytest.mark.filterwarnings("error")
def test_the_record_is_whole(tmp_path):
    games = tmp_path / "games.jsonl"
    with running("-m", "hearts_agents.cli", "evaluate", "random", "--deals", "1000000", "--record", games) as process:
        while process.poll() is None and not (games.exists() and games.stat().st_size):
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=30) == 130
    assert sum(game.done for game in read_games(games)) == games.read_bytes().count(b"\n") > 0


@pytest.mark.slow
def test_the_mcts_benchmark_stops_its_processes():
    pytest.importorskip("pyspiel")
    script = Path(__file__).parents[2] / "benchmarks" / "mcts.py"
    with running(script, f"{AGENTS}:Noisy", "--processes", "2", "--simulations", "100000") as process:
        for _ in range(4):  # The parent makes one agent and each worker another, so the fourth is for a deal.
            line_with(process, "descriptor")
        process.send_signal(signal.SIGINT)
        output = process.communicate(timeout=20)[0]  # The pipe stays open while any worker lives.
    assert (process.returncode, "Traceback" in output) == (130, False)
