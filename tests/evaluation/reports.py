"""Results that strain a report."""

import shutil
import warnings
from pathlib import Path

from hearts_agents.evaluation import compare, tournament

RUN = Path(__file__).parents[1] / "training" / "format_1" / "run"


def twin_runs(folder):
    """Two runs whose checkpoints differ only in a folder's name, far from the end."""
    return [shutil.copytree(RUN, folder / sweep / "learning-rate-0.0003" / "seed-0") for sweep in ("first", "second")]


def of_checkpoints(folder):
    return tournament([*twin_runs(folder), "heuristic", "ducker", "random"], deals=20)


def of_five_players():
    return tournament(["heuristic", "shooter", "ducker", "random"], rules="five_player", deals=300)


def of_methods(folder):
    runs = twin_runs(folder)
    last = [str(run / "checkpoints" / "000000000320.safetensors") for run in runs]
    with warnings.catch_warnings(action="ignore"):  # The page shows them.
        return compare({"ppo": str(runs[0]), "mmd": str(runs[1]), "club": "heuristic"}, ["ducker", *last], deals=20)
