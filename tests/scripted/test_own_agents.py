"""Agent specs, and a user's own class seated in a lineup."""

import sys

import numpy as np
import pytest

from hearts_agents import load
from hearts_agents.players.player import AgentError, probabilities
from hearts_agents.seating.lineup import CALLER, Lineup
from hearts_env import BatchEnv, Game, HeartsError
from hearts_env.inputs.openings import streams

SOURCE = """
class Lowest:
    def act(self, view):
        return view.legal_actions[0]

class Seeded(Lowest):
    def __init__(self, seed=None):
        self.seed = seed

class Fussy(Lowest):
    def __init__(self, depth):
        pass

class Idle:
    pass
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "own_agents.py").write_text(SOURCE)
    (tmp_path / "broken.py").write_text("1 / 0")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield tmp_path
    sys.modules.pop("own_agents", None)


class Lowest:
    def act(self, view):
        return view.legal_actions[0]


def seated(specs, seating, count=3):
    tables = BatchEnv(count)
    tables.seed(streams(0, count))
    tables.start(tables.rows)
    lineup = Lineup(tables, specs, seed=0)
    lineup.seat(tables.rows, np.array(seating))
    return lineup


def played_out(specs, seating=(0, 1, 0, 1)):
    lineup = seated(specs, seating)
    lineup.advance(lineup.batch.rows)
    assert not lineup.batch.data["legal"].any()
    return [lineup.batch.finished_hand(row) for row in lineup.batch.rows]


@pytest.mark.parametrize("home", ["own_agents", "own_agents.py", "{}/own_agents.py"])
def test_a_class_loads_from_a_module_or_a_file(folder, home):
    view = Game(seed=0, pass_offset=1).view(0)
    assert load(f"{home.format(folder)}:Lowest", seed=3).act(view) == view.hand[0]
    assert load(f"{home.format(folder)}:Seeded", seed=3).seed == 3


def test_files_with_one_name_are_kept_apart(folder):
    (folder / "other").mkdir()
    (folder / "other/own_agents.py").write_text("class Lowest:\n    def act(self, view): return 'other'")
    assert type(load("own_agents.py:Lowest")) is not type(load("other/own_agents.py:Lowest"))
    assert load("other/own_agents.py:Lowest").act(None) == "other"


def test_an_agent_object_is_its_own_spec_and_names_ignore_case():
    agent = Lowest()
    assert load(agent) is agent
    assert load("Heuristic").name == "heuristic"


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("heuristik", "no built-in agent.*heuristic"),
        ("", "no built-in agent"),
        ("missing.py:Lowest", "there is no file missing.py"),
        ("no_such_module:Lowest", "cannot import no_such_module"),
        ("broken.py:Lowest", "cannot import broken.py: ZeroDivisionError"),
        ("own_agents.py:Highest", "has no class Highest"),
        ("own_agents.py:Idle", r"has no method act\(view\)"),
        ("own_agents.py:Fussy", "cannot make own_agents.py:Fussy: TypeError.*depth"),
        (Lowest, "is not an agent"),
        (7, "is not an agent"),
    ],
)
def test_a_bad_spec_names_its_cause(folder, spec, message):
    with pytest.raises(HeartsError, match=message):
        load(spec)


def test_an_agent_with_reset_has_an_instance_for_each_seat():
    log = []

    class Remembers(Lowest):
        def reset(self):
            self.seats = []
            log.append(self.seats)

        def act(self, view):
            self.seats.append(view.seat)
            return super().act(view)

    assert played_out([Remembers(), "heuristic"]) == played_out([Lowest(), "heuristic"])
    assert [set(seats) for seats in log] == [{0}, {2}] * 3
    assert min(map(len, log)) >= 13


def test_act_batch_is_given_many_views_at_once():
    sizes = []

    class Batched:
        def act(self, view):
            raise AssertionError

        def act_batch(self, views):
            sizes.append(len(views))
            return np.array([view.legal_actions[0] for view in views])

    assert played_out([Batched(), "heuristic"]) == played_out([Lowest(), "heuristic"])
    assert max(sizes) == 3


def test_a_wrapped_scripted_player_plays_as_it_does_in_the_kernel():
    class Wrapper:
        act = load("shooter").act

    assert played_out([Wrapper(), "ducker"]) == played_out(["shooter", "ducker"])


def test_the_lineup_stops_at_the_callers_turn():
    lineup = seated(["heuristic"], [0, 0, CALLER, 0])
    lineup.advance(lineup.batch.rows)
    assert lineup.batch.data["turn"].tolist() == [2, 2, 2]


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        ({"act": lambda self, view: 1 / 0}, "Faulty raised ZeroDivisionError"),
        ({"reset": lambda self: 1 / 0}, "Faulty raised ZeroDivisionError"),
        ({"act": lambda self, view: 53}, "Faulty played illegally"),
        ({"act": lambda self, view: None}, "Faulty played illegally"),
        ({"act_batch": lambda self, views: []}, "Faulty raised ValueError"),
    ],
)
def test_a_faulty_agent_is_named_with_its_table(methods, message):
    with pytest.raises(AgentError, match=message) as caught:
        played_out([type("Faulty", (Lowest,), methods)(), "ducker"])
    assert caught.value.row in range(3)


def test_an_agent_without_probabilities_is_certain_of_its_move():
    view = Game(seed=0, pass_offset=1).view(0)
    assert np.flatnonzero(probabilities(Lowest(), view)).tolist() == [view.hand[0]]
