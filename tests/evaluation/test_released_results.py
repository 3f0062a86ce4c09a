"""Results that the first release pickled, beside what it showed of them. Neither file is ever made again."""

import gzip
import io
import json
import pickle
import re
import subprocess
import sys
from pathlib import Path

import pytest
from rich.console import Console

from hearts_agents.evaluation import Evaluation, Result, Standing, Tournament, evaluate, tournament

FILES = Path(__file__).with_name("pickled_1")
PICKLED = gzip.decompress((FILES / "results.pickle.gz").read_bytes())
SHOWN = json.loads(gzip.decompress((FILES / "shown.json.gz").read_bytes()))


def as_json(found):
    return json.loads(json.dumps(found.to_dict()))


def without_intervals(shown):
    """Those of a few deals are wider than they were."""
    if isinstance(shown, dict):
        changed = ("ci95", "game_win_ci95", "verdict", "not_told_from", "equal_game_win_rate")
        return {name: without_intervals(value) for name, value in shown.items() if name not in changed}
    return list(map(without_intervals, shown)) if isinstance(shown, list) else shown


def words(text):
    """A win rate's interval may now be given by its ends."""
    return " ".join(re.sub(r"(?<=%) (± [0-9.]+|\(\d+–\d+\))|─", "", text).split())


def cells(page):
    """The text of a page's tables and pictures, whatever their layout."""
    parts = re.findall("<tbody>.*?</tbody>|<title>.*?</title>", page)
    return [text for part in parts for text in re.split("<[^>]*>", part) if re.search(r"\d\.\d|^\d$", text)]


@pytest.mark.parametrize("name", SHOWN)
def test_a_released_result_shows_what_it_did(name):
    found, console = pickle.loads(PICKLED)[name], Console(file=io.StringIO(), width=120)
    console.print(found)
    released = SHOWN[name]["text"].replace(" Intervals are bootstrapped over deals.", "")
    assert words(console.file.getvalue()).endswith(words(released))  # A tournament now opens with its answer.
    assert as_json(found) == SHOWN[name]["dict"]
    assert pickle.loads(pickle.dumps(found)) == found


def test_released_results_load_as_todays_classes():
    loaded = pickle.loads(PICKLED)
    found, games = loaded["tournament"], loaded["games"]
    classes = [type(each) for each in (found, found.standings[0], games, games.results[0])]
    assert classes == [Tournament, Standing, Evaluation, Result]
    assert found.to_csv() == SHOWN["tournament"]["csv"]
    assert cells(found.to_html()) == cells(SHOWN["tournament"]["html"])
    assert (loaded["error"].deal, loaded["error"].snippet) == (7, "view = None")


def test_the_same_calls_find_the_same_today(monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])
    loaded = pickle.loads(PICKLED)
    games = evaluate("heuristic", "ducker", games=3).results[0].to_dict()
    assert without_intervals(games) == pytest.approx(without_intervals(loaded["games"].results[0].to_dict()))
    found = as_json(tournament(["tests/training/format_1/run", "heuristic", "random"], deals=6))
    for added in ("partial", "weights", "hearts_version", "lead_ci95"):
        del found[added]
    assert without_intervals(found) == without_intervals(SHOWN["tournament"]["dict"])
    assert list(found) == list(SHOWN["tournament"]["dict"])


def test_a_standing_loads_in_a_program_that_has_imported_nothing():
    program = "import pickle; print(pickle.loads(b'chearts_agents.evaluation.stats.standings\\nStanding\\n.').__name__)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "Standing\n"
