"""The manual's examples and commands, and its reference, held to the code. `make docs` checks the site's links."""

import contextlib
import importlib
import inspect
import re
from pathlib import Path

import pytest

import hearts_agents
import hearts_env
from hearts_agents.cli import COMMANDS, main
from training_kit import tiny

ROOT = Path(__file__).parents[2]
PAGES = {path.stem: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
REFERENCE = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("docs/reference/*.md"))
# Their examples run beside the tests of their subjects, which have the files and libraries that they need.
RUN_ELSEWHERE = {
    *("rules", "environment", "observations", "batches", "players", "networks", "expert", "saved-games"),
    *("algorithms", "analysis", "compare", "export", "extending", "integrations"),
}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page], re.DOTALL)


@pytest.mark.parametrize("page", sorted(page for page in PAGES.keys() - RUN_ELSEWHERE if blocks(page, "python")))
def test_the_examples_run(page, tmp_path, monkeypatch):
    """With training and evaluation cut short."""
    train, evaluate = hearts_agents.train, hearts_agents.evaluate
    short = {"hands": 64, "evaluations": 1, "evaluation_deals": 2}
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(hearts_agents, "train", lambda *args, minutes=0, **rest: train(*args, **tiny(**rest | short)))
    monkeypatch.setattr(hearts_agents, "evaluate", lambda *agents, **rest: evaluate(*agents, **rest | {"deals": 2}))
    names = {"__name__": "manual"}
    for example in blocks(page, "python"):
        exec(example, names)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_takes_the_flags_that_it_is_shown_with(command, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "1000")
    with contextlib.suppress(SystemExit):
        main([command, "--help"])
    flags = set(re.findall(r"--[\w-]+", capsys.readouterr().out))
    for page, text in PAGES.items():
        for shown in re.findall(rf"\bhearts {command} [^`\n]*", text.replace("\\\n", "")):
            assert set(re.findall(r"--[\w-]+", shown)) <= flags, (page, shown)


@pytest.mark.parametrize(
    "package",
    ["hearts_env", "hearts_env.records", "hearts_agents", "hearts_agents.analysis", "hearts_agents.evaluation"],
)
def test_the_reference_has_every_exported_name(package):
    shown = set(re.findall(r"^::: [\w.]+\.(\w+)$", REFERENCE, re.MULTILINE))
    assert set(importlib.import_module(package).__all__) - shown == set()


@pytest.mark.parametrize("cls", [hearts_env.BatchEnv, hearts_env.Game, hearts_agents.BatchAgent])
def test_every_method_has_a_docstring(cls):
    """The reference leaves out a method that has none."""
    methods = inspect.getmembers(cls, inspect.isroutine)
    assert [name for name, method in methods if not name.startswith("_") and not inspect.getdoc(method)] == []
