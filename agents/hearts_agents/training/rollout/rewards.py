"""What each move of a batch's hands pays each seat."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from hearts_agents.neural.checkpoint import points_per_value
from hearts_agents.runtime.blame import blamed
from hearts_agents.runtime.importing import code_spec
from hearts_agents.search.winning import win_probabilities
from hearts_agents.training.rollout.hands import NONE, Hands, Variant
from hearts_env import HeartsError
from hearts_env.history import FinishedHand
from hearts_env.rewards import Reward

WIN_SCALE = 4.0  # Brings a hand's effect on the chance of winning near the size of a scaled margin.


class PlayedHands:
    """What a reward function is given, and what `rollout.played` holds. Seats are the table's own.

    Attributes:
        rules: The rules that were played.
        margins: `[hands, players]`: each seat's margin in this hand.
        scores: `[hands, players]`: its score.
        tricks: `[hands, players]`: how many tricks it took.
        totals: `[hands, players]`: its total after the hand.
        actions: `[hands, moves]`: every move by any seat, the pass first; −1 after the hand's end.
    """

    def __init__(self, variant: Variant, hands: Hands) -> None:
        self._variant, self._hands, self.rules = variant, hands, variant.rules
        self._env, seats, margins = hands.played(variant, "margin")
        self.margins: np.ndarray = margins.sum(axis=1)  # [hands, players], as are the next three.
        self.scores: np.ndarray = self._env.scores()
        self.totals: np.ndarray = self._env.totals()  # After the hand.
        self.tricks: np.ndarray = self._env.tricks()
        self.shooter: np.ndarray = self._env.shooters()  # [hands]; −1 for nobody.
        self.done: np.ndarray = self._env.done()  # [hands]: it ended or truncated its game.
        self.seats: np.ndarray = seats  # [hands, moves]; −1 after the hand's end, as in `actions`.
        self.actions: np.ndarray = hands.actions.astype(np.int64)

    def __len__(self) -> int:
        return len(self.scores)

    @cached_property
    def trick_rewards(self) -> np.ndarray:
        """`[hands, moves, players]`: what the `"trick"` reward pays."""
        return self._hands.played(self._variant, "trick")[2]

    def hand(self, number: int) -> FinishedHand:
        """One hand, as in `Game.history`."""
        return self._env.finished_hand(number)


RewardFn: TypeAlias = Callable[[PlayedHands], Any]


def rewards_of(variant: Variant, hands: Hands, reward: Reward | RewardFn, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Who made each move, and `[hands, moves, players]` rewards, scaled to a spread of about one."""
    if callable(reward):
        played = PlayedHands(variant, hands)
        seats = played.seats.copy()
        return seats, _users_rewards(reward, played, seats) / points_per_value(variant.rules)
    env, seats, rewards = hands.played(variant, reward)
    if reward != "win":
        return seats, rewards / points_per_value(variant.rules)
    if variant.episode == "hand":
        return seats, rewards
    totals, running = env.totals(), ~env.done()
    was, now = (win_probabilities(env.rules, env.scores(adjusted=False), each, seed) for each in (hands.totals, totals))
    return seats, _at_the_end(seats, (np.where(running[:, None], now, rewards.sum(axis=1)) - was) * WIN_SCALE)


def _users_rewards(reward: RewardFn, played: PlayedHands, seats: np.ndarray) -> np.ndarray:
    name, by_move = f"the reward {code_spec(reward)}", (*seats.shape, played.rules.players)
    with blamed(name):
        rewards = np.asarray(reward(played), np.float32)
    if rewards.shape not in (by_move, by_move[::2]):
        raise HeartsError(
            f"{name} must return [hands, players] or [hands, moves, players], "
            f"which is {list(by_move[::2])} or {list(by_move)} here, not {list(rewards.shape)}"
        )
    if not np.isfinite(rewards).all():
        raise HeartsError(f"{name} returned a number that is not finite")
    return rewards if rewards.ndim == 3 else _at_the_end(seats, rewards)


def _at_the_end(seats: np.ndarray, rewards: np.ndarray) -> np.ndarray:
    by_move = np.zeros((*seats.shape, rewards.shape[1]), np.float32)
    by_move[np.arange(len(seats)), (seats != NONE).sum(axis=1) - 1] = rewards
    return by_move
