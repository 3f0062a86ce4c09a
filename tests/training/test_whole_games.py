import numpy as np
import pytest

import hearts_agents
from hearts_env import HeartsError
from training_kit import TINY, first_batch, same_weights, train

GAMES = {"episode": "game", "reward": "win"}


def test_margin_weight_adds_that_much_of_the_margin_to_the_win_reward(tmp_path):
    settings = [GAMES, GAMES | {"margin_weight": 0.5}, {"episode": "game"}]
    win, both, margin = (first_batch(tmp_path / str(n), **each)[0].rewards for n, each in enumerate(settings))
    assert margin.any()
    np.testing.assert_allclose(both, win + 0.5 * margin, atol=1e-6)


def late_hands(out, **settings):
    """The share of hands that began with a total of 60 or more, once the first games have ended."""
    shares = []

    def watching(played):
        before = played.totals - played.scores
        assert before.max() < 100
        shares.append(np.mean(before.max(axis=1) >= 60))
        return played.margins

    settings |= {"episode": "game", "reward": watching}
    hearts_agents.train(**TINY, **settings, hands=32 * 40, out=out, quiet=True)
    return np.mean(shares[15:])


@pytest.mark.slow
def test_endgame_share_starts_games_from_late_totals(tmp_path):
    assert late_hands(tmp_path / "level") < 0.5 < 0.65 < late_hands(tmp_path / "late", endgame_share=0.9)


@pytest.mark.parametrize(
    ("settings", "message"), [({"margin_weight": 1}, "the reward is 'margin'"), ({"endgame_share": 1}, "needs episode")]
)
def test_they_are_refused_where_they_would_do_nothing(settings, message, tmp_path):
    with pytest.raises(HeartsError, match=message):
        hearts_agents.train(**settings, out=tmp_path / "run")


class Counting:
    """Its play depends on all that it has seen in the game, and on a generator of its own."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def reset(self):
        self.hands, self.turns = set(), 0

    def act(self, view):
        self.hands.add(view.hands_played)
        self.turns += 1
        assert self.hands == set(range(view.hands_played + 1))
        return view.legal_actions[(self.turns + self.rng.integers(3)) % len(view.legal_actions)]


@pytest.mark.slow
@pytest.mark.parametrize("prefix", ["", "sampled+mixture+ducker,"])
def test_an_opponent_remembers_the_whole_game_even_through_a_resume(prefix, tmp_path):
    settings = GAMES | {"opponents": {f"{prefix}{__file__}:Counting": 1}, "rule_changes": {"target_score": 40}}
    settings |= {"hands": 43, "batch_hands": 5, "threads": 2}
    whole = train(tmp_path / "whole", **settings)
    for stop in (15, 30):
        train(tmp_path / "run", **settings, resume=True, callback=lambda hands, _, stop=stop: hands == stop)
    assert same_weights(train(tmp_path / "run", **settings, resume=True), whole)
    train(tmp_path / "run", **settings | {"hands": 55, "threads": 3}, resume=True)
