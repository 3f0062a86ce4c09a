import dataclasses

import numpy as np
import pytest

from hearts_agents import load
from hearts_agents.scripted.certain_losses import without_certain_losses
from hearts_agents.training.rollout.random_rules import draw_rules
from hearts_env import BatchEnv, Game
from hearts_env.cards import parse_cards
from hearts_env.kernels.rules.table import ENDED, NOBODY


def ruled_out(batch):
    tables = batch
    spared, _ = without_certain_losses(tables, tables.rows)
    assert (spared.data["legal"] != 0).all()
    return tables.action_masks(tables.rows) > spared.action_masks(spared.rows)


def late_positions(variants):
    """Random play in games that are near their end: the batch, and the games and cards that are ruled out."""
    rng = np.random.default_rng(0)
    for seed in range(variants):
        rules = draw_rules(rng, {})
        by_team = rules.target_score - rng.integers(1, 1 + rules.moon_points, (48, rules.players))
        batch = BatchEnv(48, rules, "game", seed=seed)
        batch.reset(totals=by_team[:, [min(rules.team_of(seat)) for seat in range(rules.players)]])
        for _ in range(rules.players * (rules.hand_size - 1)):
            if len((found := ruled_out(batch).nonzero())[0]):
                yield batch, *found
            batch.step(batch.sample_actions())


def test_a_card_that_is_ruled_out_loses_the_game_unless_there_is_a_moon():
    checked = 0
    for batch, games, cards in late_positions(40):
        forks, seats = batch.take(games.repeat(8)), batch.last().seat[games].repeat(8)
        tables, actions, rng = forks, cards.repeat(8), np.random.default_rng(0)
        rows = tables.rows
        while len(rows):
            tables.move(actions, rows)
            rows = np.flatnonzero(tables.data["legal"])
            actions = (tables.action_masks(rows) * rng.uniform(1, 2, (len(rows), 54))).argmax(axis=1)
        totals, plain = tables.data["totals"][:, : batch.rules.players], tables.data["shooter"] == NOBODY
        assert (totals[tables.rows, seats] > totals.min(axis=1))[plain].all()
        assert batch.rules.ties == "play_on" or (tables.data["outcome"] == ENDED)[plain].all()
        checked += plain.sum()
    assert checked > 2000


@pytest.mark.parametrize(("totals", "ruled"), [([93, 93, 92, 95], "JH"), ([93, 94, 92, 95], "")])
def test_a_card_loses_if_the_points_left_could_catch_any_rival_but_not_all(totals, ruled):
    game, expert = Game("standard", "game", 45, totals=[86, 88, 91, 95], pass_offset=0), load("expert-v2")
    for _ in range(39):
        game.step(expert.act(game.view(game.turn)))
    view = dataclasses.replace(game.view(3), totals=tuple(totals))
    assert np.flatnonzero(ruled_out(BatchEnv.of_view(view))).tolist() == list(parse_cards(ruled))


def test_the_hidden_cards_have_no_say_in_what_is_ruled_out():
    alike = [
        (ruled_out(BatchEnv.from_view(batch.view(games[0]), 4, seed=0)) == ruled_out(batch)[games[0]]).all()
        for batch, games, _ in late_positions(10)
    ]
    assert len(alike) > 10
    assert all(alike)
