"""Real processes on a copy of the package, with one small kernel; and what every kernel is keyed on."""

import ast
import functools
import os
import re
import resource
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import numba
import pytest

import hearts_env
from hearts_env.kernels.compile_cache import _cache_folder, keyed_sources

PROGRAM = """
import numpy as np
from hearts_env.kernels.batching import first_illegal
assert first_illegal(np.array([1, 2]), np.array([0, 0])) == 1
print("loaded" if first_illegal.stats.cache_hits else "compiled")
"""


@pytest.fixture
def run(tmp_path):
    shutil.copytree(Path(hearts_env.__file__).parent, tmp_path / "hearts_env")

    def run(limit=None, **variables):
        def limit_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

        variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")} | variables
        options = {"cwd": tmp_path, "env": variables, "preexec_fn": limit and limit_files}
        done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True, **options)
        return (done.stdout + done.stderr).splitlines()[-1]

    return run


@pytest.mark.slow
def test_a_damaged_entry_is_compiled_again_and_replaced(run, tmp_path):
    assert run() == "compiled"
    (entry,) = tmp_path.glob("cache/**/*.nbc")
    whole = entry.read_bytes()
    for damaged in (b"", whole[:2000] + bytes(50) + whole[2050:]):  # The second would still unpickle.
        entry.write_bytes(damaged)
        assert run() == "compiled"
    assert run() == "loaded"


def test_a_full_disk_leaves_it_uncached(run, tmp_path):
    assert run(limit=1000) == "compiled"
    assert not [path for path in tmp_path.glob("cache/**/*") if path.is_file()]


@pytest.mark.slow
def test_each_cpu_and_each_edit_has_entries_of_its_own(run, tmp_path):
    assert [run(NUMBA_CPU_NAME="generic"), run(), run(NUMBA_CPU_NAME="generic")] == ["compiled", "compiled", "loaded"]
    assert len(list(tmp_path.glob("cache/**/*.nbc"))) == 2
    with (tmp_path / "hearts_env/kernels/rules/legal.py").open("a") as source:
        source.write("# An edit.\n")
    assert run() == "compiled"


def test_an_edit_beneath_a_subpackage_gives_its_kernels_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    top, players = tmp_path / "top", tmp_path / "top/players"
    (players / "tactics").mkdir(parents=True)
    (top / "__init__.py").touch()
    before = [_cache_folder.__wrapped__(folder) for folder in (top, players)]
    (players / "tactics/leading.py").write_text("FLUSH = 1\n")
    assert _cache_folder.__wrapped__(top) == before[0]
    assert _cache_folder.__wrapped__(players) != before[1]


def test_without_the_compiler_the_import_says_what_to_unset(run):
    assert "unset NUMBA_DISABLE_JIT" in run(NUMBA_DISABLE_JIT="1")
    command = [sys.executable, "-m", "hearts_agents.cli", "evaluate", "random"]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"NUMBA_DISABLE_JIT": "1"})
    (line,) = done.stderr.splitlines()
    assert (done.returncode, "unset NUMBA_DISABLE_JIT" in line) == (2, True)


ROOT = Path(__file__).parents[2]
SOURCES = {
    ".".join(path.relative_to(top).with_suffix("").parts).removesuffix(".__init__"): path
    for top, package in ((ROOT, "hearts_env"), (ROOT / "agents", "hearts_agents"))
    for path in (top / package).rglob("*.py")
}


@functools.cache
def definitions(module):
    """For each name at the top of a module, the `(module, name)` pairs that it is made of. Annotations do not count."""
    made_of = defaultdict(set)
    for node in ast.parse(SOURCES[module].read_text(encoding="utf-8")).body:
        if isinstance(node, ast.ImportFrom) and node.module in SOURCES:
            for alias in node.names:
                whole = f"{node.module}.{alias.name}"
                made_of[alias.asname or alias.name] = {(whole, "") if whole in SOURCES else (node.module, alias.name)}
            continue
        for part in ast.walk(node):
            vars(part).update(annotation=None, returns=None)
        names = [part for part in ast.walk(node) if isinstance(part, ast.Name)]
        stored = [name.id for name in names if isinstance(name.ctx, ast.Store)]
        for defined in [node.name] if hasattr(node, "name") else stored:
            made_of[defined] |= {(module, name.id) for name in names if name.id not in stored}
    return made_of


def compiled_into(module, name):
    reached, new = set(), {(module, name)}
    while new:
        reached |= new
        new = {part for home, each in new for part in definitions(home).get(each, ())} - reached
    return {SOURCES[home] for home, _ in reached}


def test_every_kernel_is_keyed_on_all_the_helpers_and_constants_compiled_into_it():
    kernels = [
        (module, name)
        for module, path in SOURCES.items()
        for name in re.findall(r"^@kernel\ndef (\w+)", path.read_text(encoding="utf-8"), re.MULTILINE)
    ]
    assert len(kernels) > 30
    assert SOURCES["hearts_agents.scripted.v2.odds"] in compiled_into("hearts_agents.scripted.play", "_move")
    for module, name in kernels:
        assert not compiled_into(module, name) - set(keyed_sources(SOURCES[module].parent)), name
