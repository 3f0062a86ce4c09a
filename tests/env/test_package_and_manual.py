"""What importing costs, the compile cache, and the manual held to the code."""

import dataclasses
import importlib.util
import inspect
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest

import hearts_env
from env.playing import VARIANTS
from hearts_env import Rules, View, observation_layout
from hearts_env.rules import PRESETS

DOCS = Path(__file__).parents[2] / "docs"


def test_playing_imports_no_heavy_library():
    program = (
        "import sys, gymnasium, hearts_env\n"
        "game = hearts_env.Game(); game.step(game.legal_actions()[0]); str(game); game._repr_svg_()\n"
        "assert gymnasium.spec('hearts_env/Hearts-v0').vector_entry_point\n"
        "print(sorted({'torch', 'hearts_agents', 'PIL', 'rich', 'pydantic'} & sys.modules.keys()))"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout == "[]\n"


@pytest.fixture
def cache_folder(tmp_path, monkeypatch):
    """Where a copy of the package, as it then stands on disk, would cache a kernel."""
    shutil.copytree(Path(hearts_env.__file__).parent, tmp_path / "copy", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))

    def load(name):
        spec = importlib.util.spec_from_file_location(name, tmp_path / "copy" / "kernels" / f"{name}.py")
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    return lambda: Path(load("jit").kernel(load("credit").walk_back.py_func).stats.cache_path)


def test_an_edit_to_any_kernels_source_gives_a_new_cache(cache_folder, tmp_path):
    first = cache_folder()
    assert first == cache_folder()
    assert first.is_relative_to(tmp_path / "cache")
    with (tmp_path / "copy" / "kernels" / "legal.py").open("a") as source:
        source.write("# An edit.\n")
    assert cache_folder() != first


def table_under(page, heading):
    """The rows of the first table below a heading, as lists of cells without their code marks."""
    section = (DOCS / page).read_text(encoding="utf-8").split(f"# {heading}\n", 1)[1]
    table = re.search(r"(^\|.*\n)+", section, re.MULTILINE).group()
    return [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in table.splitlines()[2:]]


def test_the_manuals_layout_is_the_codes():
    rows = table_under("environment.md", "Observations") + table_under("environment.md", "State")
    for rules in VARIANTS.values():
        for observation in ("summary", "history"):
            sizes = {"P": rules.players, "(P − 1)": rules.players - 1, "(P + 17)": rules.players + 17}
            sizes["N"] = rules.players * rules.hand_size
            applies = {"two decks": rules.decks == 2, "history": observation == "history"}
            described = [
                (name, tuple(sizes.get(size) or int(size) for size in shape.split(" × ")))
                for name, shape, where, _ in rows
                if applies.get(where, True)
            ]
            assert described == list(observation_layout(rules, observation).shapes.items())
    places = {name: slice(*map(int, where.split(":"))) for name, _, where, _ in rows if ":" in where}
    assert places == observation_layout("standard").slices


def test_the_manuals_sizes_and_forfeits_are_the_codes():
    rows = table_under("environment.md", "Sizes")
    assert [row[0] for row in rows] == list(PRESETS)
    for name, *figures in rows:
        summary, history = observation_layout(name), observation_layout(name, "history")
        aec = hearts_env.env(name, on_illegal="forfeit")
        aec.reset(seed=0)
        with pytest.warns(UserWarning, match="forfeits"):
            aec.step(53)
        actual = [summary.size, history.size, summary.state_size - summary.size, aec.last()[1]]
        assert [int(figure.replace(",", "").replace("−", "-")) for figure in figures] == actual


def test_the_manual_covers_every_preset_field_and_argument():
    def named(page, heading):
        return {name.strip("`") for row in table_under(page, heading) for name in row[0].split(", ")}

    assert named("rules.md", "Presets") == set(PRESETS)
    assert named("rules.md", "Fields") == {field.name for field in dataclasses.fields(Rules)}
    assert named("environment.md", "Arguments") == set(inspect.signature(hearts_env.env).parameters)
    assert named("environment.md", "View") == {field.name for field in dataclasses.fields(View)} | {"trick"}


@pytest.mark.parametrize("page", ["rules.md", "environment.md"])
def test_the_manuals_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples, names = re.findall(r"```python\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL), {}
    assert examples
    for example in examples:
        exec(example, names)
