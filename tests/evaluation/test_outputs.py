"""No output destroys data."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from hearts_agents.cli import main
from hearts_agents.neural.expert import MODELS

GAMES = Path(__file__).parents[1] / "records" / "version-1.jsonl"
AGENTS = Path(__file__).with_name("users_agents.py")
MATCH = ["tournament", "random", "ducker", "--deals", "2"]
COMMAND = [sys.executable, "-m", "hearts_agents.cli", *MATCH]

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs links, pipes and limits")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def table(capsys):
    """The CSV that the match gives."""
    assert main([*MATCH, "--csv", "expected"]) == 0
    text = Path("expected").read_text()
    Path("expected").unlink()
    capsys.readouterr()
    return text


def refusal(capsys, *arguments):
    status = main(list(arguments))
    out, err = capsys.readouterr()
    assert (status, out, err.count("\n")) == (2, "", 1)
    return err


@pytest.mark.parametrize("flags", [("--record", "--csv"), ("--html", "--record"), ("--csv", "--html")])
@pytest.mark.parametrize("names", [("new", "./sub/../new"), ("new", "~/new"), ("new", "ahead"), ("old", "hard")])
def test_two_outputs_cannot_be_one_file(capsys, monkeypatch, tmp_path, flags, names):
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("old").touch()
    Path("hard").hardlink_to("old")
    Path("ahead").symlink_to("new")
    assert "both name" in refusal(capsys, *MATCH, flags[0], names[0], flags[1], names[1])
    assert not Path("new").exists()


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("games.csv", GAMES.read_bytes(), "saved games"),
        ("wide.jsonl", GAMES.read_text("utf-8").encode("utf-16"), "saved games"),
        ("crashed", b'{"for\n' + bytes(5000) + GAMES.read_bytes(), "saved games"),
        ("best", (MODELS / "omnibus.safetensors").read_bytes(), "a checkpoint"),
        ("helper.py", b"print()", "Python code"),
        ("config.toml", b"seed = 1", "a run's settings"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_report_never_replaces_data(capsys, name, content, words):
    Path("run.json").touch()
    Path(name).write_bytes(content)
    Path("link").symlink_to(name)
    assert f"{name} holds {words}" in refusal(capsys, *MATCH, "--csv", name)
    assert f"link holds {words}" in refusal(capsys, *MATCH, "--html", "link")
    assert Path(name).read_bytes() == content


def test_a_report_never_replaces_the_agents_file_under_another_name(capsys):
    Path("report").hardlink_to(shutil.copy(AGENTS, "mine.py"))
    assert "report holds Python code" in refusal(capsys, "tournament", "mine.py:Lowest", "random", "--csv", "report")


def test_an_old_report_is_replaced_through_its_link_and_keeps_its_permissions(table):
    Path("old.csv").write_text("old")
    Path("old.csv").chmod(0o600)
    Path("old.csv.partial").write_text("mine")
    Path("latest.csv").symlink_to("old.csv")
    assert main([*MATCH, "--csv", "latest.csv"]) == 0
    assert Path("latest.csv").is_symlink()
    assert Path("old.csv").stat().st_mode & 0o777 == 0o600
    files = {path.name: path.read_text() for path in Path().iterdir()}
    assert files == {"old.csv": table, "latest.csv": table, "old.csv.partial": "mine"}


def test_a_full_disk_leaves_the_old_report_and_costs_no_other_output(table):
    import resource

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    Path("old.html").write_text("old")
    command = [*COMMAND, "--html", "old.html", "--csv", "new.csv"]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=fill_the_disk)
    assert done.returncode == 2
    assert "old.html: File too large; what was saved before is intact" in done.stderr
    assert "ducker" in done.stdout
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"old.html": "old", "new.csv": table}


def test_a_report_goes_to_standard_output_after_what_is_there(table):
    Path("log").write_text("earlier\n")
    with Path("log").open("a") as log:
        subprocess.run([*COMMAND, "--csv", "/dev/stdout", "--json"], stdout=log, check=True)
    assert Path("log").read_text().startswith(f"earlier\n{table}{{")


def test_a_report_goes_down_a_named_pipe(table):
    os.mkfifo("pipe")
    with ThreadPoolExecutor(1) as pool:
        status = pool.submit(main, [*MATCH, "--csv", "pipe"])
        assert Path("pipe").read_text() == table
        assert status.result() == 0


def test_results_are_not_printed_into_saved_games():
    command = [sys.executable, "-m", "hearts_agents.cli", "evaluate", "random", "--record", "games"]
    with Path(shutil.copy(GAMES, "games")).open("a") as games:
        done = subprocess.run(command, stdout=games, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, Path("games").read_bytes()) == (2, GAMES.read_bytes())
    assert "--record and standard output both go to games" in done.stderr
