"""The package as a user gets it: in an empty environment outside the checkout, which is then made read-only."""

import json
import os
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PIP_INSTALL = ["-m", "pip", "install", "--quiet", "--no-compile", "--constraint", ROOT / "constraints.txt"]
# Root writes to read-only folders, unless it gives up that power.
OBEY_PERMISSIONS = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []
USERS_AGENT = "class Lowest:\n    def act(self, view):\n        return view.legal_actions[0]\n"

pytestmark = pytest.mark.install


def run(*command, **keywords):
    done = subprocess.run(command, capture_output=True, text=True, **keywords)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class User:
    """Works in a folder that has an `agents` package of its own, and can write only there and at home."""

    def __init__(self, folder):
        self.venv, self.home, self.project = folder / "venv", folder / "home", folder / "project"
        self.home.mkdir()
        (self.project / "agents").mkdir(parents=True)
        (self.project / "agents" / "__init__.py").write_text(USERS_AGENT)
        run(sys.executable, "-m", "venv", self.venv)

    def install(self, source):
        python = self.venv / "bin" / "python"
        run("chmod", "-R", "u+w", self.venv)
        run(python, "-m", "pip", "uninstall", "--yes", "hearts-env", cwd=self.project)
        run(python, *PIP_INSTALL, source, cwd=self.project)
        run("chmod", "-R", "a-w", self.venv)

    def run(self, program, *arguments, home=None):
        variables = {"PATH": os.environ["PATH"], "HOME": str(home or self.home), "OMP_NUM_THREADS": "1"}
        variables |= {"PYTHONPATH": str(self.project), "PYTHONPYCACHEPREFIX": str(self.home / "bytecode")}
        return run(*OBEY_PERMISSIONS, self.venv / "bin" / program, *arguments, cwd=self.project, env=variables)

    def train_and_evaluate(self, out, *config):
        self.run("hearts", "train", *config, "--hands", "2000", "--threads", "1", "--out", out)
        printed = self.run("hearts", "evaluate", out, "--against", "random", "agents:Lowest", "--deals", "10", "--json")
        results = [(result["opponent"], result["hands"]) for result in json.loads(printed)["results"]]
        assert results == [("random", 60), ("agents:Lowest", 60)]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built by the oldest backend that is allowed. The install from git takes the newest."""
    folder, backend = tmp_path_factory.mktemp("dist"), tmp_path_factory.mktemp("backend")
    (allowed,) = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["build-system"]["requires"]
    run(sys.executable, *PIP_INSTALL, "--target", backend, allowed.replace(">=", "=="))
    build = ["-m", "pip", "wheel", "--quiet", "--no-deps", "--no-build-isolation", "--wheel-dir", folder, ROOT]
    run(sys.executable, *build, env=os.environ | {"PYTHONPATH": str(backend)})
    (built,) = folder.glob("*.whl")
    return built


@pytest.fixture(scope="module")
def user(tmp_path_factory, wheel):
    user = User(tmp_path_factory.mktemp("user"))
    user.install(wheel)
    yield user
    run("chmod", "-R", "u+w", user.venv)
    run("rm", "-r", user.venv)  # Over a gigabyte, which pytest would keep.


def test_the_wheel_holds_the_two_packages_and_their_data(wheel):
    names = set(zipfile.ZipFile(wheel).namelist())
    assert {name.split("/")[0] for name in names if ".dist-info/" not in name} == {"hearts_env", "hearts_agents"}
    static = [path for path in (ROOT / "agents/hearts_agents/table/static").rglob("*") if path.is_file()]
    configs = list((ROOT / "configs").rglob("*.toml"))
    assert static
    assert configs
    assert names >= {"hearts_env/py.typed", "hearts_agents/py.typed"}
    assert names >= {path.relative_to(ROOT / "agents").as_posix() for path in static}
    assert names >= {f"hearts_agents/{path.relative_to(ROOT).as_posix()}" for path in configs}
    assert not [name for name in names if "__pycache__" in name]


def test_the_install_is_the_one_in_use_and_is_read_only(user):
    script = "import hearts_agents, os; print(folder := hearts_agents.__path__[0], os.access(folder, os.W_OK))"
    folder, writable = user.run("python", "-c", script).rsplit(maxsplit=1)
    assert Path(folder).is_relative_to(user.venv)
    assert writable == "False"


def test_the_default_config_trains_and_evaluates(user):
    user.train_and_evaluate("default")


def test_a_built_in_config_is_found_by_name(user):
    user.train_and_evaluate("named", "self_play")


def test_the_expert_is_included(user):
    script = (
        "import gymnasium, hearts_agents, hearts_env;"
        "env = gymnasium.make('hearts_env/Hearts-v0', opponents='expert'); env.reset(seed=0);"
        "print(env.step(hearts_agents.load('expert').act(env.unwrapped.view()))[4]['illegal'])"
    )
    assert user.run("python", "-c", script).strip() == "False"


def test_it_runs_with_nowhere_to_cache_its_kernels(user):
    script = "import hearts_env; print(len(hearts_env.Game(pass_offset=1).legal_actions()))"
    assert user.run("python", "-c", script, home=user.venv).strip() == "13"


def test_it_installs_from_git(user):
    """Last, as it replaces the wheel. Git gives the last commit, so this misses what is not committed."""
    user.install(f"git+{ROOT.as_uri()}")
    (origin,) = user.venv.glob("lib/*/site-packages/hearts_env-*.dist-info/direct_url.json")
    assert json.loads(origin.read_text())["vcs_info"]["vcs"] == "git"
    user.train_and_evaluate("from_git", "self_play")
