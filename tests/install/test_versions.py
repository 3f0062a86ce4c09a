"""The oldest version that `pyproject.toml` allows of each library is one that CI installs."""

import itertools
import re
import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import Specifier
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]


def test_every_lower_bound_is_a_tested_version():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    pins = "".join((ROOT / name).read_text("utf-8") for name in ("constraints.txt", "Makefile"))
    tested = {
        (canonicalize_name(name), Specifier(f">={version}"))
        for name, version in re.findall(r"([\w-]+)==(\d[\d.]*)", pins)
    }
    extras = map(Requirement, itertools.chain(*project["optional-dependencies"].values()))
    # An extra's tools may have no bound, and so promise nothing.
    for needed in [*map(Requirement, project["dependencies"]), *(each for each in extras if each.specifier)]:
        assert any((canonicalize_name(needed.name), bound) in tested for bound in needed.specifier), str(needed)
