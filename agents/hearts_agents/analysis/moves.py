"""The points that each move of a hand lost.

The best of several noisy estimates is too high. So a search chooses the best move, and other deals value it: those that
`analyse` uses, so that the two agree.
"""

import dataclasses
import functools
from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple

import numpy as np

from hearts_agents.analysis.position import position, seed_of, speed_of, usual_deals
from hearts_agents.analysis.values import load_policy, samples
from hearts_agents.evaluation.stats.intervals import SHARES, Bounds, ci95s
from hearts_agents.players.player import Player
from hearts_agents.players.specs import AgentSpec
from hearts_agents.runtime import interrupts
from hearts_agents.runtime.importing import Classes
from hearts_agents.search.elimination import chances_at, rank
from hearts_agents.search.play_outs import beliefs_at, choices_at, played_out
from hearts_env import BatchEnv, Rules, View, action_groups
from hearts_env.cards import ACTIONS, QUEEN_OF_SPADES
from hearts_env.errors import number, whole_number
from hearts_env.records.notation import Hand, totals_before
from hearts_env.records.saved import Replay
from hearts_env.rewards import margins
from hearts_env.view import Episode

Kind = Literal["pass", "lead", "follow", "discard", "moon"]
BUDGET = 400  # Play-outs to choose the best move with, for a network at an effort of 1.
LEAST_EFFORT, MOST_EFFORT = 0.1, 100
REMEMBERED = 10_000  # Moves.
MISTAKE_POINTS, MISTAKE_WIN_CHANCE = 1.0, 0.01  # The least that a mistake loses, in a single hand and in a whole game.


class Turn(NamedTuple):
    move: int
    view: View
    action: int
    passed_too: tuple[int, ...] = ()  # The rest of the pass, which the view has yet to pick.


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
    win_chance_lost: float | None = None  # In a whole game, where it decides what is best and what is a mistake.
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
        self._effort = number("effort", effort, LEAST_EFFORT, MOST_EFFORT)
        self._valued = functools.lru_cache(REMEMBERED)(self._value)  # The seatings of a duplicate deal repeat many.

    def hand(self, hand: Hand, rules: Rules, episode: Episode, seats: Collection[int] | None) -> Iterator[MoveReview]:
        real = [turn for turn in turns(hand, rules, episode, seats, self.policy) if len(action_groups(turn.view)) > 1]
        for turn, best in zip(real, self._best_choices(real) if real else (), strict=True):
            interrupts.check()
            yield self._valued(turn, best)

    def _best_choices(self, real: list[Turn]) -> list[int]:
        batch = BatchEnv.concatenate([position(turn.view) for turn in real])
        wanted, groups = choices_at(batch, batch.rows), batch.action_groups()
        for own, equals, turn in zip(wanted, groups, real, strict=True):
            # A card that was passed too is no alternative.
            own[equals[list(turn.passed_too)]], own[equals[turn.action]] = False, True
        budgets = np.full(len(real), round(BUDGET * self._effort * speed_of(self.policy)))
        seeds, chances = [seed_of(turn.view, self._seed) for turn in real], chances_at(batch, batch.rows, self.policy)
        beliefs = beliefs_at(batch, batch.rows, self.policy)
        found = rank(batch, batch.rows, self.policy, chances, beliefs, wanted, budgets, seeds, infer=False)
        return found.logits.argmax(axis=1).tolist()

    def _value(self, turn: Turn, best: int) -> MoveReview:
        view, batch = turn.view, position(turn.view)
        played, better = (
            next(equals for equals in action_groups(view) if card in equals) for card in (turn.action, best)
        )
        found = MoveReview(
            move=turn.move,
            seat=view.seat,
            kind=_kind(view, turn.action),
            trick=len(view.plays) // view.rules.players + 1 if view.phase == "play" else None,
            action=turn.action,
            best=better,
            win_chance_lost=0.0 if batch.episode == "game" else None,
        )
        if better == played:
            return found
        wanted, deals = np.isin([range(ACTIONS)], [played[-1], best]), usual_deals(view, self.policy, self._effort)
        both = samples(
            batch,
            batch.rows,
            wanted,
            self.policy,
            deals,
            [seed_of(view, self._seed)],
            functools.partial(with_causes, self.policy),
        )[:, :, 0]
        shooters, queens, gains, *wins = (both[:, :, best] - both[:, :, played[-1]]).astype(float)
        lost, ci95 = float(gains.mean()), float(ci95s(gains, Bounds.of_margins(view.rules))) * (view.phase != "moon")
        mistake = lost >= MISTAKE_POINTS and lost > ci95
        if wins:
            found = dataclasses.replace(found, win_chance_lost=float(wins[0].mean()))
            mistake = bool(wins[0].mean() > max(ci95s(wins[0], SHARES.of_gaps), MISTAKE_WIN_CHANCE))
        to_moons, to_queen = float(np.mean(gains * (shooters != 0))), float(np.mean(queens * (shooters == 0)))
        return dataclasses.replace(found, lost=lost, ci95=ci95, to_moons=to_moons, to_queen=to_queen, mistake=mistake)


def with_causes(policy: Player, forks: BatchEnv, seats: np.ndarray) -> np.ndarray:
    """Before a play-out's columns: the team that shot the moon, and without one the part of the margin from Q♠."""
    rules, values = forks.rules, played_out(policy)(forks, seats)
    teams = np.array([rules.team_of(seat) for seat in range(rules.players)])
    queens = forks.taken(QUEEN_OF_SPADES)[:, teams].sum(axis=2) * rules.points[QUEEN_OF_SPADES]
    shooters = np.append(teams[:, 0], -1)[forks.shooters()]
    return np.column_stack([shooters, margins(queens, rules)[forks.rows, seats] * (shooters < 0), values])


def turns(hand: Hand, rules: Rules, episode: Episode, seats: Collection[int] | None, policy: Player) -> Iterator[Turn]:
    """The moves of these seats, or of all, in order."""
    replay = Replay(rules, episode)
    replay.deal(hand.deal, hand.dealer, rules.pass_offsets.index(hand.pass_offset), totals_before(hand), (), 0)
    for move, action in enumerate(hand.actions):
        view = replay.tables.view(0)
        if seats is None or view.seat in seats:
            if view.phase != "pass":
                yield Turn(move, view, action)
            elif not view.passed:
                yield from sorted(_picks(view, dict(enumerate(hand.passes[view.seat], move)), policy))
        replay.step(action)


def _picks(view: View, cards: dict[int, int], policy: Player) -> Iterator[Turn]:
    """The order of a pass means nothing. It is judged in the policy's order, so that the odd cards take the blame."""
    known = BatchEnv.of_view(view)
    while cards:
        liked, groups = chances_at(known, known.rows, policy)[0], known.action_groups()[0]
        # An unpassable card may have to wait until the others are picked.
        _, card, move = max((liked[groups[card]], card, move) for move, card in cards.items() if groups[card] >= 0)
        del cards[move]
        yield Turn(move, known.view(0), card, tuple(sorted(cards.values())))
        if cards:
            known.move([card])


def _kind(view: View, action: int) -> Kind:
    if view.phase != "play":
        return "pass" if view.phase == "pass" else "moon"
    return "lead" if not view.trick else "follow" if view.trick[0][1] // 13 == action // 13 else "discard"
