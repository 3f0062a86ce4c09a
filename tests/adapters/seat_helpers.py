"""Agents and loops for the adapters' tests. The agents are also loaded by this file's path."""

import random

import gymnasium
import numpy as np

import hearts_env  # noqa: F401  Registers the env.

ENV_ID = "hearts_env/Hearts-v0"


class Lowest:
    def act(self, view):
        return view.legal_actions[0]


class Highest:
    def act(self, view):
        return view.legal_actions[-1]


class Seeded:
    def __init__(self, seed=None):
        self.random = random.Random(seed)

    def act(self, view):
        return self.random.choice(view.legal_actions)


class Remembering(Lowest):
    """Fails if it is shared between seats, or not told of a new one-hand episode."""

    def reset(self):
        self.seat, self.cards_left = None, 13

    def act(self, view):
        assert self.seat in (None, view.seat)
        self.seat = view.seat
        self.cards_left -= view.phase == "play"
        assert self.cards_left >= 0
        return super().act(view)


class Batched(Lowest):
    def __init__(self):
        self.batches = []

    def act_batch(self, views):
        self.batches.append(len(views))
        return [self.act(view) for view in views]


class Reneging:
    def act(self, view):
        return view.hand[-1] if view.phase == "pass" else next(card for card in range(52) if card not in view.hand)


def spec_of(agent):
    return f"{__file__}:{agent.__name__}"


def make(**arguments):
    return gymnasium.make(ENV_ID, **arguments).unwrapped


def make_vec(games, **arguments):
    return gymnasium.make_vec(ENV_ID, games, **arguments)


def play_out(env):
    """Take the lowest legal action to the end. Returns every step's results."""
    steps = []
    while not steps or not (steps[-1][2] or steps[-1][3]):
        steps.append(env.step(np.argmax(env.action_masks())))
    return steps


def margin(game, seat):
    others = [total for other, total in enumerate(game.totals) if other not in game.rules.team_of(seat)]
    return sum(others) / len(others) - game.totals[seat]


def styles(hand):
    """For each seat: whether it passed its lowest cards, its highest, or neither."""
    return [
        "low" if passed == dealt[:3] else "high" if passed == dealt[:-4:-1] else "other"
        for dealt, passed in zip(hand.deal, hand.passes, strict=True)
    ]
