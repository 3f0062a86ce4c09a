import json
import subprocess
import sys

import pytest

from hearts_agents.bench import agents, race, suites
from hearts_agents.cli import COMMANDS, main


def test_help_lists_every_command_and_imports_nothing_heavy():
    program = "import sys; from hearts_agents.cli import main; main(['--help']); assert 'numpy' not in sys.modules"
    shown = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert all(command in shown for command in COMMANDS)


def test_an_unknown_command_is_named(capsys):
    assert main(["trian"]) == 2
    assert "no command 'trian'" in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("suite", "rows"),
    [
        ("openspiel", 8),
        ("observations", 3),
        ("agents", 4),
        ("views", 2),
        ("generate", 1),
        ("training", 4),
    ],
)
def test_bench_gives_each_rate_with_its_rival(suite, rows, capsys, monkeypatch):
    monkeypatch.setattr(agents, "GAMES", 64)
    monkeypatch.setattr(agents, "GENERATED", 256)
    monkeypatch.setattr(suites, "LARGE", 256)
    monkeypatch.setattr(race, "LEAST_ROUNDS", 1)
    assert main(["bench", "--only", suite, "--seconds", "0.01", "--json"]) == 0
    results = json.loads(capsys.readouterr().out)["results"]
    assert len(results) == rows
    assert all(row["rate"] > 0 and row["ratio"] == row["rate"] / row["rival_rate"] for row in results)


def test_bench_times_agents_in_every_part_of_a_hand():
    batch = agents.positions()
    views = [batch.view(game) for game in range(batch.games)]
    assert not batch.last().done.any()
    assert {len(view.plays) for view in views} == set(range(52))
    assert {view.phase for view in views} == {"pass", "play"}
