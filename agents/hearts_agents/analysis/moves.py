"""The points that each move of a hand lost.

The best of several noisy estimates is too high. So one set of deals chooses the best move, and another values it.
"""

import dataclasses
from collections.abc import Collection, Iterator
from typing import Literal

import numpy as np

from hearts_agents.analysis.play_outs import Policy, estimate, play_out
from hearts_agents.importing import Classes
from hearts_agents.players import AgentSpec
from hearts_agents.search.looking_ahead import LEAST_CHANCE, PRIOR_WEIGHT, candidates
from hearts_env import Rules, View, action_groups
from hearts_env.cards import ADD_MOON, SUBTRACT_MOON
from hearts_env.errors import number, whole_number
from hearts_env.history import FinishedHand
from hearts_env.records.notation import Hand, totals_before
from hearts_env.records.saved import Replay
from hearts_env.view import Episode

Kind = Literal["pass", "lead", "follow", "discard", "moon"]
CHOOSING_DEALS, VALUING_DEALS = 24, 64  # For a network, at an effort of 1.
LEAST_EFFORT, MOST_EFFORT = 0.1, 100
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
    win_chance_lost: float | None = None  # Only for the moon choice, which moves no margin.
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
    return Reviewer(Policy.load(policy, rules, network), seed, effort).hand(hand, rules, episode, seats)


def turns(hand: Hand, rules: Rules, episode: Episode) -> Iterator[tuple[View, int]]:
    """What the seat to act knew at each move, and what it did."""
    replay = Replay(rules, episode)
    replay.deal(hand.deal, hand.dealer, rules.pass_offsets.index(hand.pass_offset), totals_before(hand), (), 0)
    cards = (*(card for cards in hand.passes for card in cards), *(card for _, card in hand.plays))
    for action in hand.actions if isinstance(hand, FinishedHand) else cards:
        yield replay.tables.view(0), action
        replay.step(action)


class Reviewer:
    def __init__(self, policy: Policy, seed: int, effort: float) -> None:
        self.policy, self._seed = policy, whole_number("seed", seed, 0, 2**128)
        self._effort = number("effort", effort, LEAST_EFFORT, MOST_EFFORT) * policy.speed

    def hand(self, hand: Hand, rules: Rules, episode: Episode, seats: Collection[int] | None) -> Iterator[MoveReview]:
        for move, (view, action) in enumerate(turns(hand, rules, episode)):
            if (seats is None or view.seat in seats) and len(choices := action_groups(view)) > 1:
                rng = self._rng(view)
                played = next(equals for equals in choices if action in equals)
                choice = self._choose(view, played[-1], rng)
                found = MoveReview(
                    move=move,
                    seat=view.seat,
                    kind=_kind(view, action),
                    trick=len(view.plays) // rules.players + 1 if view.phase == "play" else None,
                    action=action,
                    best=next(equals for equals in choices if choice in equals),
                    win_chance_lost=0.0 if view.phase == "moon" else None,
                )
                yield found if found.best == played else self._value(view, found, 1, rng)

    def again(self, view: View, found: MoveReview, times: int) -> MoveReview:
        """The same two choices, valued in so many times as many deals, all of them new."""
        return self._value(view, found, times, self._rng(view).spawn(1)[0])

    def _rng(self, view: View) -> np.random.Generator:
        """From the position alone, so that a move's review does not depend on which others are reviewed."""
        return np.random.default_rng([self._seed, view.seat, len(view.plays), *view.hand])

    def _choose(self, view: View, played: int, rng: np.random.Generator) -> int:
        """The best of the policy's likeliest choices and the one that was played."""
        deals = round(CHOOSING_DEALS * self._effort)
        if view.phase == "moon":
            actions = np.array([played, ADD_MOON + SUBTRACT_MOON - played])
            return int(actions[play_out(view, actions, deals, self.policy, rng).win_chances.mean(axis=0).argmax()])
        actions, head_starts = candidates(self.policy.agent, view)
        log_odds = head_starts / PRIOR_WEIGHT
        if played not in actions:
            actions, log_odds = np.append(actions, played), np.append(log_odds, np.log(LEAST_CHANCE))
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
            lost, ci95 = estimate(_gain(both.win_chances))
            return dataclasses.replace(found, win_chance_lost=lost, mistake=lost > max(ci95, MISTAKE_WIN_CHANCE))
        gains, moon_moved = _gain(both.margins), _gain(both.shooters) != 0
        lost, ci95 = estimate(gains)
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
