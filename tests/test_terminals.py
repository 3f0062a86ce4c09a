"""Every command under Ctrl-C, a hang-up, a dead output and a narrow encoding."""

import io
import json
import os
import pty
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import hearts_env
from hearts_agents.cli import main
from hearts_agents.cli.flags import read_rules
from hearts_env import Rules
from terminal_kit import on_terminal

EVALUATE = ["evaluate", "random", "--against", "ducker", "--deals", "2"]
PLAY = ["play", "--terminal", "--against", "ducker", "--hint", "ducker", "--seed", "0"]


def start(arguments, environment=(), **options):
    def as_at_a_terminal():
        for number in (signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)

    options = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | {"preexec_fn": as_at_a_terminal} | options
    command = [sys.executable, "-m", "hearts_agents.cli", *arguments]
    return subprocess.Popen(command, env=os.environ | dict(environment), **options)


def read_until(words, stream):
    shown = b""
    while words not in shown:
        shown += (more := stream.read1())
        assert more, shown
    return shown


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments",
    [["train", "--out", "run"], ["tournament", "random", "ducker"], ["bench", "--only", "openspiel"], PLAY],
    ids=lambda arguments: arguments[0],
)
def test_ctrl_c_is_answered_while_the_game_compiles(arguments, tmp_path):
    process = start(arguments, {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}, cwd=tmp_path)
    read_until(b"Compiling", process.stderr)
    time.sleep(0.5)
    process.send_signal(signal.SIGINT)
    said = process.communicate(timeout=2)[1].decode()
    assert process.returncode == 130
    assert said.splitlines()[-1] == f"hearts {arguments[0]}: interrupted"
    assert "Traceback" not in said


def test_ctrl_c_is_answered_though_an_agent_swallows_it(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import time\nclass Deaf:\n    def act(self, view):\n        while True:\n"
        "            try: print('thinking', flush=True); time.sleep(60)\n            except BaseException: pass\n"
    )
    process = start(["evaluate", "mine.py:Deaf"], cwd=tmp_path)
    read_until(b"thinking", process.stderr)
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=2)[1].endswith(b"hearts evaluate: interrupted\n")
    assert process.returncode == 130


@pytest.mark.slow
@pytest.mark.parametrize("arguments", [["--help"], EVALUATE, PLAY], ids=lambda arguments: arguments[0])
def test_an_output_that_nobody_reads_ends_a_command_quietly(arguments):
    process = start(arguments, stdin=subprocess.DEVNULL)
    process.stdout.close()
    with process.stderr:
        assert b"Error" not in process.stderr.read()
    assert process.wait() == 141


def test_a_dead_stderr_costs_no_result():
    process = start([*EVALUATE, "--json"], stdin=subprocess.DEVNULL)
    process.stderr.close()
    with process.stdout:
        assert json.load(process.stdout)["deals"] == 2
    assert process.wait() == 0


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_under_the_output_is_an_error():
    with Path("/dev/full").open("wb") as full:
        process = start(["--version"], stdout=full)
    assert process.communicate()[1] == b"hearts --version: cannot write the output: No space left on device\n"
    assert process.returncode == 2


def test_play_records_its_game_when_the_terminal_vanishes(tmp_path):
    window, terminal = pty.openpty()
    arguments = [*PLAY, "--set", "pass_offsets=0", "--record", str(tmp_path / "games.jsonl")]
    process = start(arguments, {"TTY_COMPATIBLE": "0"}, **on_terminal(terminal))
    os.close(terminal)
    shown = b""
    while b"next hand" not in shown:
        shown += os.read(window, 4096)
        if asked := re.search(rb"one of (\S+?)[ :].*", shown):
            os.write(window, asked[1] + b"\n")
            shown = b""
    os.close(window)
    assert process.wait(30) in (0, 141)
    (line,) = (tmp_path / "games.jsonl").read_text().splitlines()
    assert json.loads(line)["hands"]


def test_play_ignores_a_hang_up_under_nohup():
    process = start(PLAY, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
    read_until(b"Pass 3", process.stdout)
    process.send_signal(signal.SIGHUP)
    time.sleep(0.2)
    assert b"ducker suggests" in process.communicate(b"hint\nquit\n")[0]


@pytest.mark.slow
@pytest.mark.parametrize(("encoding", "interval"), [("cp1252", " ± "), ("ascii", " +/- ")])
def test_symbols_are_spelled_out_where_the_encoding_lacks_them(encoding, interval, tmp_path):
    def shown(arguments, typed=b""):
        process = start(arguments, {"PYTHONIOENCODING": encoding}, cwd=tmp_path)
        output, errors = process.communicate(typed)
        assert process.returncode == 0, errors
        return output.decode(encoding)

    assert interval in shown([*EVALUATE, "--record", "games.jsonl"])
    assert "leads  2C" in shown(["replay", "games.jsonl", "--terminal", "--agent", "ducker"])
    assert "Type cards as QS, 10h or 2C." in shown(PLAY, b"\x81\nquit\n")


def test_human_rendering_keeps_its_columns_in_cp1252(monkeypatch):
    drawn, printed = (hearts_env.env(render_mode=mode) for mode in ("ansi", "human"))
    drawn.reset(seed=0)
    printed.reset(seed=0)
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True))
    printed.render()
    assert sys.stdout.buffer.getvalue().decode("cp1252").strip() == (
        drawn.render().translate(str.maketrans("♣♦♥♠", "CDHS")).strip()
    )


@pytest.mark.parametrize(
    ("change", "fields"),
    [
        ("card_points={'JD': -10}", {"card_points": {"JD": -10}}),
        ('card_points={"JD": -10}', {"card_points": {"JD": -10}}),
        ("card_points={JD=-10}", {"card_points": {"JD": -10}}),
        ("pass_offsets=1,3,2,0", {"pass_offsets": [1, 3, 2, 0]}),
        ("pass_offsets=2, 1", {"pass_offsets": [2, 1]}),
        ("pass_offsets=0", {"pass_offsets": [0]}),
        ("pass_offsets=(0,)", {"pass_offsets": [0]}),
    ],
)
def test_set_reads_values_as_people_type_them(change, fields):
    assert read_rules(None, [[change]], Rules) == Rules(**fields)


def test_set_goes_over_the_trained_points_however_the_card_is_spelled():
    changed = read_rules(None, [["card_points={'j♦': -5}"]], lambda: Rules.preset("omnibus"))
    assert changed == Rules(card_points={"JD": -5})


@pytest.mark.parametrize("command", [EVALUATE, PLAY, ["train"]], ids=lambda command: command[0])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("players=" + "9" * 5000, "players holds a number that is too large"),
        ("players=0x" + "f" * 5000, "players holds a number that is too large"),
        ("pass_offsets=1," + "9" * 5000, "pass_offsets holds a number that is too large"),
        ("removed=" + "[" * 5000, "removed is nested too deeply"),
        ("removed=" + "(" * 100 + "1," + ")," * 100, "removed is nested more than 32 deep"),
        ("removed=(" + "-" * 9000 + "1)", "removed is nested too deeply"),
        ("card_points={" + "a." * 3000 + "a=1}", "card_points is nested more than 32 deep"),
        ("moon=" + "x" * 100_000, "moon is over 10,000 characters long"),
    ],
    ids=lambda text: text[:16],
)
def test_a_huge_or_deep_value_gets_one_line(command, change, message, capfd):
    assert main([*command, "--set", change]) == 2
    (line,) = capfd.readouterr().err.splitlines()
    assert line.endswith(message)
