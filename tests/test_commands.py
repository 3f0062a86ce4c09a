import json
import subprocess
import sys

from hearts_agents.cli import COMMANDS, main


def test_help_lists_every_command_and_imports_nothing_heavy():
    program = "import sys; from hearts_agents.cli import main; main(['--help']); assert 'numpy' not in sys.modules"
    shown = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert all(command in shown for command in COMMANDS)


def test_an_unknown_command_is_named(capsys):
    assert main(["trian"]) == 2
    assert "no command 'trian'" in capsys.readouterr().err


def test_bench_gives_each_rate_with_its_rival(capsys):
    assert main(["bench", "--only", "openspiel", "--seconds", "0.01", "--json"]) == 0
    results = json.loads(capsys.readouterr().out)["results"]
    assert len(results) == 4
    assert all(row["rate"] > 0 and row["ratio"] == row["rate"] / row["rival_rate"] for row in results)
