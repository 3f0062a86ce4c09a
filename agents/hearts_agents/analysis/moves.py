"""The points that each move of a hand lost.

The best of several noisy estimates is too high. So one set of deals chooses the best move, and another values it.
"""

import dataclasses
import functools
from collections.abc import Collection, Iterator
from typing import Literal

import numpy as np

from hearts_agents.analysis.play_outs import estimate, load_policy, play_out, speed_of
from hearts_agents.analysis.turns import Turn, turns
from hearts_agents.evaluation.stats.intervals import SHARES, Bounds
from hearts_agents.players.player import Player
from hearts_agents.players.specs import AgentSpec
from hearts_agents.runtime.importing import Classes
from hearts_agents.search.looking_ahead import LEAST_CHANCE, PRIOR_WEIGHT, candidates
from hearts_env import Rules, View, action_groups
from hearts_env.errors import number, whole_number
from hearts_env.records.notation import Hand
from hearts_env.view import Episode

Kind = Literal["pass", "lead", "follow", "discard", "moon"]
CHOOSING_DEALS, VALUING_DEALS = 24, 64  # For a network, at an effort of 1.
LEAST_EFFORT, MOST_EFFORT = 0.1, 100
REMEMBERED = 10_000  # Moves.
MISTAKE_POINTS, MISTAKE_WIN_CHANCE = 1.0, 0.02  # The least that a mistake loses; the second is for the moon choice.


@dataclasses.dataclass(frozen=True, kw_only=True)
class MoveReview:
    """One move that had an alternative. `lost` is unbiased, so it is negative where the move did better than `best`."""

    move: int  # Its place among the hand's actions, from 0.
    seat: int
    kind: Kind
    trick: int | None  # From 1; None for the pass and the moon choice.
    action: int
    best: tuple[int, ...]  # Equal cards. They include `action` if nothing better was found.
    lost: float = 0.0  # Points of margin.
    ci95: float = 0.0
    to_moons: float = 0.0  # The part of `lost` from deals in which the move changed who shot the moon, if anyone.
    to_queen: float = 0.0  # The part from who took Q♠ in the other deals.
    win_chance_lost: float | None = None  # Only for the moon choice, which is judged by the game.
    mistake: bool = False  # It lost enough to matter, and more than its interval.


def review_hand(
    hand: Hand,
    rules: Rules,
    episode: Episode = "hand",
    *,
    seats: Collection[int] | None = None,
    seed: int = 0,
    effort: float = 1.0,
    policy: AgentSpec | None = None,
    network: Classes = None,
) -> Iterator[MoveReview]:
    """Review the real choices of these seats in order, each as it is asked for, knowing only what its seat knew."""
    return Reviewer(load_policy(policy, rules, network), seed, effort).hand(hand, rules, episode, seats)


class Reviewer:
    def __init__(self, policy: Player, seed: int, effort: float) -> None:
        self.policy, self._seed = policy, whole_number("seed", seed, 0, 2**128)
        self._effort = number("effort", effort, LEAST_EFFORT, MOST_EFFORT) * speed_of(policy)
        self._reviewed = functools.lru_cache(REMEMBERED)(self._move)  # The seatings of a duplicate deal repeat many.

    def hand(self, hand: Hand, rules: Rules, episode: Episode, seats: Collection[int] | None) -> Iterator[MoveReview]:
        for turn in turns(hand, rules, episode, seats, self.policy):
            if found := self._reviewed(turn):
                yield found

    def again(self, turn: Turn, found: MoveReview, times: int) -> MoveReview:
        """The same two choices, valued in so many times as many deals, all of them new."""
        return self._value(turn.view, found, times, self._rng(turn.view).spawn(1)[0])

    def _move(self, turn: Turn) -> MoveReview | None:
        view, choices = turn.view, action_groups(turn.view)
        if len(choices) == 1:
            return None
        played, rng = next(equals for equals in choices if turn.action in equals), self._rng(view)
        # A card that was passed as well is no alternative.
        others = {equals[-1]: equals for equals in choices if not {turn.action, *turn.passed_too} & set(equals)}
        found = MoveReview(
            move=turn.move,
            seat=view.seat,
            kind=_kind(view, turn.action),
            trick=len(view.plays) // view.rules.players + 1 if view.phase == "play" else None,
            action=turn.action,
            best=others.get(self._choose(view, played[-1], others, rng), played),
            win_chance_lost=0.0 if view.phase == "moon" else None,
        )
        return found if found.best == played else self._value(view, found, 1, rng)

    def _rng(self, view: View) -> np.random.Generator:
        """From the position alone, so that a move's review does not depend on which others are reviewed."""
        return np.random.default_rng([self._seed, view.seat, len(view.plays), *view.hand])

    def _choose(self, view: View, played: int, others: Collection[int], rng: np.random.Generator) -> int:
        """The best of the move that was played and the others that the policy finds likely."""
        deals = round(CHOOSING_DEALS * self._effort)
        if view.phase == "moon":
            actions = np.array([played, *others])
            return int(actions[play_out(view, actions, deals, self.policy, rng).win_chances.mean(axis=0).argmax()])
        likely = zip(*candidates(self.policy, view), strict=True)
        odds = {played: np.log(LEAST_CHANCE)} | {
            action: head_start / PRIOR_WEIGHT for action, head_start in likely if action == played or action in others
        }
        actions, log_odds = np.array(list(odds)), np.array(list(odds.values()))
        if len(actions) == 1:
            return played
        margins = play_out(view, actions, deals, self.policy, rng).margins
        gains = margins - margins[:, [log_odds.argmax()]]
        # The noisier the play-outs, the more the policy's own opinion counts. It also breaks ties.
        noise = gains.var(axis=0, ddof=1).sum() / (len(actions) - 1) / deals
        worth = gains.mean(axis=0) + (noise + 1e-6) * log_odds
        return played if np.ptp(margins, axis=1).max() == 0 else int(actions[worth.argmax()])

    def _value(self, view: View, found: MoveReview, times: int, rng: np.random.Generator) -> MoveReview:
        deals = round(VALUING_DEALS * self._effort * times)
        both = play_out(view, np.array([found.action, found.best[-1]]), deals, self.policy, rng)
        if view.phase == "moon":
            lost, ci95 = estimate(_gain(both.win_chances), SHARES.of_gaps)
            return dataclasses.replace(found, win_chance_lost=lost, mistake=lost > max(ci95, MISTAKE_WIN_CHANCE))
        gains, moon_moved = _gain(both.margins), _gain(both.shooters) != 0
        lost, ci95 = estimate(gains, Bounds.of_margins(view.rules))
        return dataclasses.replace(
            found,
            lost=lost,
            ci95=ci95,
            to_moons=float(np.mean(gains * moon_moved)),
            to_queen=float(np.mean(_gain(both.queen_margins) * ~moon_moved)),
            mistake=lost >= MISTAKE_POINTS and lost > ci95,
        )


def _gain(played_and_best: np.ndarray) -> np.ndarray:
    return played_and_best[:, 1] - played_and_best[:, 0]


def _kind(view: View, action: int) -> Kind:
    if view.phase != "play":
        return "pass" if view.phase == "pass" else "moon"
    return "lead" if not view.trick else "follow" if view.trick[0][1] // 13 == action // 13 else "discard"
