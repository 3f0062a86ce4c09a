"""Every kernel, compiled with bounds checks: `make test-bounds`. Reading past an array then raises `IndexError`."""

import dataclasses
import importlib
import pkgutil
import random
from typing import get_args

import numpy as np
import pytest
from numba.core.dispatcher import Dispatcher

import hearts_agents
import hearts_env
from adapters.seat_helpers import make_vec
from env.playing import HOUSE_RULES, VARIANTS, moon_choice, random_house_rules, team_totals
from exploitability.small_games import TINY as TINY_GAMES
from hearts_agents import BatchAgent
from hearts_agents.scripted import STYLES
from hearts_env import BatchEnv, View, action_groups, encode, observation_layout, seat_credit
from hearts_env.batch import STREAMED_BYTES
from hearts_env.kernels import batching
from hearts_env.kernels.intrinsics.indexing import put
from hearts_env.kernels.jit import kernel
from hearts_env.layout import Observation
from training_kit import TINY

pytestmark = pytest.mark.bounds
NAMED = VARIANTS | HOUSE_RULES
RULES = NAMED | {f"random_{seed}": random_house_rules(random.Random(seed)) for seed in range(8)}
GAMES = 64


def test_a_planted_fault_is_caught():
    @kernel
    def put_past_the_end(out):
        put(out, len(out), 0)

    with pytest.raises(IndexError):
        batching.list_playing(BatchEnv(1).data, np.array([1]), np.empty(1, np.int64))
    with pytest.raises(IndexError):
        put_past_the_end(np.zeros(4, np.int64)[:3])


def near_the_end(rules):
    """Whole games in their last two hands. In half of them seat 0 has the highest cards, and so may shoot the moon."""
    batch = BatchEnv(GAMES, dataclasses.replace(rules, max_hands=2), "game", "trick", seed=0, restart=False)
    cards = sorted(rules.deck, key=lambda card: -(card % 13))[: rules.players * rules.hand_size]
    deals = [np.reshape(cards, (rules.players, -1)), None] * (GAMES // 2)
    totals = team_totals(rules, [rules.target_score - 1 - 9 * seat for seat in range(rules.players)])
    batch.reset(
        deals=deals,
        totals=[totals] * GAMES,
        pass_offsets=[min(rules.pass_offsets), max(rules.pass_offsets)] * (GAMES // 2),
    )
    return batch


@pytest.mark.parametrize("name", RULES)
def test_every_player_and_observation_in_every_phase(name, tmp_path):
    newest = hearts_agents.save_checkpoint(hearts_agents.CardNetwork(RULES[name], width=8, version=2), tmp_path / "a")
    batch, specs = near_the_end(RULES[name]), [*STYLES, "expert", f"sampled+{newest}"]
    players = [BatchAgent(spec, seed=0) for spec in specs + ["expert-v1"] * (name in ("standard", "cancellation"))]
    forks = [batch.take(slice(None), observation=kind, restart=kind == "summary") for kind in get_args(Observation)]
    views, step = {}, batch.last()
    while not step.done.all():
        some = [0, 1, 2, 3, *np.flatnonzero(step.action_mask[:, 52])]
        for game in some[3:]:
            view = batch.view(game)
            views[view.phase, len(view.plays) > batch.rules.players and len(view.legal_actions) > 1] = view
        for player in players:
            player.act(batch, None if player.name in STYLES else some)  # A network is slow, unoptimised.
        for fork in forks:
            fork.step(fork.sample_actions()), fork.state(), fork.action_groups(), fork.final_observations()
        step = batch.step(batch.sample_actions())
    views["done", False] = batch.view(0)
    if name in NAMED:
        phases = {"play", *["pass"] * any(batch.rules.pass_offsets), *["moon"] * (batch.rules.moon == "choose")}
        assert phases <= {phase for phase, _ in views}

    for view in views.values():
        worlds = BatchEnv.from_view(view, 2, seed=0)
        action_groups(view), [encode(view, kind) for kind in get_args(Observation)]
        for player in players:
            player.probabilities(worlds), player.play_out(worlds.take([0, 1]))
        if view.legal_actions:
            BatchAgent("expert").values(worlds), BatchAgent(newest).values(worlds)
            for spec in (*specs, "search@12+expert", "search@12+heuristic-v2"):
                assert hearts_agents.load(spec, 0).act(view) in view.legal_actions


def test_the_other_environments_and_a_batch_too_large_for_the_cache():
    aec, envs = hearts_env.env(episode="game"), make_vec(8, episode="game")
    aec.reset(seed=0), envs.reset(seed=0)
    large = BatchEnv(STREAMED_BYTES // (4 * observation_layout().size) + 21, seed=0, threads=2)
    steps = [large.reset()[2:]]
    for _ in range(70):
        aec.step(aec.last()[0]["action_mask"].argmax()), envs.step(envs.sample_actions())
        steps.append(large.step(large.sample_actions())[2:])
    seats, rewards, done, _ = map(np.stack, zip(*steps, strict=True))
    assert seat_credit(seats[:-1], rewards[1:], done[1:], np.zeros(done[1:].shape)).valid.any()
    assert hearts_agents.generate("heuristic", 100, seed=0).done.any()
    assert View.parse("", plays=moon_choice().view(0).plays, totals=[0] * 4).phase == "moon"


def test_training_on_any_rules(tmp_path):
    settings = TINY | {"hands": 256, "random_rules": 1, "episode": "game", "reward": "win"}
    hearts_agents.train(**settings, out=tmp_path, quiet=True)
    batch = near_the_end(VARIANTS["standard"])
    assert BatchAgent(tmp_path).play_out(batch).any()


@pytest.mark.parametrize("rules", TINY_GAMES.values())
def test_solving_a_small_game(rules):
    assert hearts_agents.exploitability(hearts_agents.solve(rules, 2)).nash_conv >= 0


def test_those_have_run_every_kernel():
    modules = [
        importlib.import_module(found.name)
        for package in (hearts_env, hearts_agents)
        for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
        if not found.name.endswith("__main__")
    ]
    kernels = {each for module in modules for each in vars(module).values() if isinstance(each, Dispatcher)}
    assert len(kernels) > 30
    assert not [each.__name__ for each in kernels if not each.signatures]
