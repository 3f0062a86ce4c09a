"""What holds for every scripted player, in every variant."""

import hashlib
import random
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest

from env.playing import HOUSE_RULES, RELEASED_VARIANTS, VARIANTS, random_house_rules, random_rules
from hearts_agents import load
from hearts_agents.scripted import STYLES
from hearts_agents.seating.lineup import Lineup
from hearts_env import Game, HeartsError, Rules
from hearts_env.kernels.rules.table import CHOOSING_MOON, NOBODY, PASSING, PLAYING, RUNNING
from hearts_env.rules import PRESETS, SMALL_PRESETS
from scripted.positions import dealt, turns, with_other_hidden_cards

WITHOUT_TEAMS = [name for name in PRESETS if not Rules.preset(name).teams and name not in SMALL_PRESETS]
ODD_RULES = [
    Rules(card_points=dict.fromkeys([*range(26, 39), 49], 0)),
    Rules(card_points=dict.fromkeys(range(52), 100)),
    Rules(card_points=dict.fromkeys(range(52), -100), pass_count=13),
    Rules.preset("cancellation", players=3, card_points={"JD": -10}, pass_count=34),
    *(random_rules(random.Random(seed)) for seed in range(30)),
    *HOUSE_RULES.values(),
    *(random_house_rules(random.Random(seed)) for seed in range(20)),
]


def one_against_the_rest(player, others, rules, deals):
    """The player's margin on each deal, over all seats or teams, and the share of hands in which it shot the moon."""
    rules = Rules.preset(rules)
    sides = np.array([[seat in team for seat in range(rules.players)] for team in rules.team_seats], int)
    tables, own = dealt(rules, deals, replays=len(sides)), np.tile(sides, (deals, 1))
    lineup = Lineup(tables, [others, player])
    lineup.seat(tables.rows, own)
    lineup.advance(tables.rows)
    margins = tables.rewards[own == 1].reshape(deals, -1).mean(axis=1)
    shooter = tables.data["shooter"]
    return margins, np.mean((shooter != NOBODY) & (own[tables.rows, shooter] == 1))


def beats(better, worse, rules):
    margins, _ = one_against_the_rest(better, worse, rules, 1200)
    return margins.mean() > 3 * margins.std() / np.sqrt(len(margins))


@pytest.mark.parametrize("rules", WITHOUT_TEAMS)
@pytest.mark.parametrize(("better", "worse"), [("heuristic", "ducker"), ("ducker", "random")])
def test_the_pecking_order(better, worse, rules):
    assert beats(better, worse, rules)


def test_the_pecking_order_in_teams():
    """Only `heuristic-v2` knows teams. The others miss a moon that two rivals share, even two that play at random."""
    assert beats("heuristic-v2", "heuristic", "partnership")
    assert beats("heuristic", "ducker", "partnership")
    moons = [one_against_the_rest("random", player, "partnership", 2000)[1] for player in STYLES[1:]]
    assert moons[-1] < 0.1
    assert min(moons[:-1]) > 0.25


# A team often takes every point without trying, and `shooter` gives up when its partner takes one.
@pytest.mark.slow
@pytest.mark.parametrize("rules", [name for name in WITHOUT_TEAMS if name != "cancellation"])
def test_shooter_shoots_more_moons(rules):
    shooter, heuristic = (one_against_the_rest(name, "heuristic", rules, 5000)[1] for name in ("shooter", "heuristic"))
    assert shooter > max(2 * heuristic, 0.008)


@pytest.mark.parametrize("player", STYLES)
def test_it_plays_legally_and_blind_to_hidden_cards_under_any_rules(player):
    agent, rng, phases = load(player), np.random.default_rng(0), Counter()
    for rules in [*VARIANTS.values(), *ODD_RULES]:
        tables = dealt(rules, 24, "game")
        for rows in turns(tables, agent, hands=1):
            if rng.random() < 0.25 or CHOOSING_MOON in tables.data["phase"]:
                blind, twin = with_other_hidden_cards(tables, rng), tables.take(tables.rows)
                assert np.array_equal(agent.act_at(blind, rows), agent.act_at(twin, rows))
                phases.update(tables.data["phase"][rows].tolist())
        assert (tables.data["hands_played"] == 1).all()
    assert min(phases[phase] for phase in (PASSING, PLAYING, CHOOSING_MOON)) >= 20


@pytest.mark.parametrize("player", STYLES[1:])
def test_a_view_gives_the_same_move_as_the_table(player):
    agent, rng, phases = load(player), random.Random(0), Counter()
    for rules in [*VARIANTS.values(), *ODD_RULES]:
        tables = dealt(rules, 4, "game")
        for rows in turns(tables, agent, hands=2):
            for row, action in zip(rows.tolist(), agent.act_at(tables, rows), strict=True):
                if tables.data["phase"][row] == CHOOSING_MOON or rng.random() < 0.05:
                    view = tables.view(row)
                    assert agent.act(view) == action
                    phases[view.phase] += 1
    assert min(phases[phase] for phase in ("pass", "play", "moon")) >= 5


def playthrough_digest(player, variants):
    digest = hashlib.sha256()
    for rules in variants:
        tables = dealt(rules, 30, "game")
        lineup = Lineup(tables, [player, "random"])
        lineup.seat(tables.rows, np.arange(rules.players) % 2 * (tables.rows[:, None] % 2))
        while len(rows := np.flatnonzero(tables.data["outcome"] == RUNNING)):
            lineup.advance(rows)
            for field in ("pick_cards", "play_cards", "moon_action"):
                digest.update(tables.data[field][rows].astype(np.int8).tobytes())
            tables.deal(rows)
    return digest.hexdigest()[:16]


# People publish against these players. If one of these fails, give the new play a new name: do not edit the digest.
RELEASED = {
    "random": "7d6d9b75f1c96437",
    "ducker": "fee95d278964715f",
    "heuristic": "e35950e6f6f0b832",
    "shooter": "16c6b3551b0f0b77",
    "heuristic-v2": "bfd5a64832ff7c79",
}


@pytest.mark.parametrize("player", STYLES)
def test_it_plays_as_released(player):
    assert playthrough_digest(player, RELEASED_VARIANTS.values()) == RELEASED[player]


def test_heuristic_v2_plays_the_house_rules_as_released():
    variants = [
        *map(Rules.preset, ("five_player_kitty", "partnership", "spot")),
        Rules.preset("omnibus", moon_needs_bonus=True, sun=True),
        Rules(exact_totals={50: 0, 100: 50}, unpassable=["QS", "KS", "AS"]),
    ]
    assert playthrough_digest("heuristic-v2", variants) == "3aab207bdc20327d"


def test_random_is_even_and_follows_its_seed():
    view = Game(seed=0, pass_offset=1).view(0)
    one, same, other = ([agent.act(view) for _ in range(260)] for agent in (load("random", s) for s in (1, 1, 2)))
    assert one == same != other
    assert set(one) == set(view.hand)
    assert max(Counter(one).values()) < 40


@pytest.mark.parametrize("player", STYLES)
def test_probabilities(player):
    view, agent = Game(seed=0, pass_offset=1).view(0), load(player)
    choices = list(view.hand) if player == "random" else [agent.act(view)]
    assert agent.probabilities(view)[choices] == pytest.approx(1 / len(choices))
    assert agent.probabilities(view).sum() == pytest.approx(1)


def test_it_refuses_to_act_out_of_turn():
    with pytest.raises(HeartsError, match="not player_1's turn"):
        load("heuristic").act(Game(seed=0, pass_offset=1).view(1))


def test_scripted_players_do_not_import_torch():
    code = "import sys, hearts_agents; hearts_agents.load('heuristic'); sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
