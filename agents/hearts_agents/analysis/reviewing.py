"""`review`: the points that each player in a file of saved games lost."""

import functools
import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hearts_agents.analysis.losses import CAUSES, KINDS, PerHand, PlayerReview, Review, WorstMove, replay_command
from hearts_agents.analysis.moves import MoveReview, Reviewer
from hearts_agents.analysis.values import load_policy
from hearts_agents.evaluation.matches.schedule import Progress
from hearts_agents.evaluation.stats.intervals import Bounds, mean_and_ci95
from hearts_agents.players.specs import AgentSpec
from hearts_agents.report.names import short_names
from hearts_agents.report.wording import printable
from hearts_agents.runtime.cores import cores
from hearts_agents.runtime.importing import Classes
from hearts_agents.runtime.workers import Workers, result_of
from hearts_env import HeartsError, Rules
from hearts_env.batch import MAX_THREADS
from hearts_env.errors import suggestion, whole_number
from hearts_env.history import FinishedHand
from hearts_env.records import read_games
from hearts_env.rewards import margins
from hearts_env.view import Episode


class SavedHand(NamedTuple):
    game: int
    number: int
    hand: FinishedHand
    rules: Rules
    episode: Episode
    seats: dict[int, str]  # Those under review, and who sat there.


Reviewed = tuple[SavedHand, list[MoveReview]]


def review(
    path: str | os.PathLike[str],
    players: str | Iterable[str] | None = None,
    *,
    hands: int | None = None,
    worst: int = 5,
    seed: int = 0,
    effort: float = 1.0,
    policy: AgentSpec | None = None,
    network: Classes = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Review:
    """Review every move of these players, or of all, in the file's finished hands or the first `hands` of theirs.

    Time is in proportion to `effort`. Results do not depend on `threads`. `progress(done, total)` counts hands.
    """
    file, worst = os.fspath(path), whole_number("worst", worst, 0, 1000)
    threads = cores() if threads is None else whole_number("threads", threads, 1, MAX_THREADS)
    most = None if hands is None else whole_number("hands", hands, 1, 10**9)
    saved = list(itertools.islice(_saved_hands(file, [players] if isinstance(players, str) else players), most))
    if not saved:
        raise HeartsError(f"{file} holds no finished hand")
    variants = dict.fromkeys(each.rules for each in saved)
    reviewers = {rules: Reviewer(load_policy(policy, rules, network), seed, effort) for rules in variants}
    policies = [reviewer.policy for reviewer in reviewers.values()]

    def reviewed(each: SavedHand) -> Reviewed:
        return each, list(reviewers[each.rules].hand(each.hand, each.rules, each.episode, each.seats))

    with Workers(threads if all(each.thread_safe for each in policies) else 1) as workers:
        done: list[Reviewed] = []
        for job in [workers.submit(functools.partial(reviewed, each)) for each in saved]:
            done.append(result_of(job))
            if progress:
                progress(len(done), len(saved))
    names = dict.fromkeys(name for each in saved for name in each.seats.values())
    found = [_player_review(name, done, _mistakes(name, done, file)[:worst]) for name in names]
    return Review(
        file=file,
        hands=len(saved),
        policies=list(dict.fromkeys(each.name for each in policies)),
        players=sorted(found, key=lambda own: own.lost.mean),
    )


def _saved_hands(file: str, players: Iterable[str] | None) -> Iterator[SavedHand]:
    wanted = None if players is None else _full_names(file, players)
    for game, saved in enumerate(read_games(file), 1):
        if seats := {seat: name for seat, name in enumerate(saved.players) if wanted is None or name in wanted}:
            for number, hand in enumerate(saved.hands, 1):
                yield SavedHand(game, number, hand, saved.rules, saved.episode, seats)


def _full_names(file: str, players: Iterable[str]) -> set[str]:
    """A player goes by its name in the file, or by the short one that a review shows."""
    names = list(dict.fromkeys(name for saved in read_games(file) for name in saved.players))
    known = dict(zip(short_names(names), names, strict=True))
    shown, wanted = [printable(name) for name in known], set()
    known |= {name: name for name in names}
    for player in players:
        if names and player not in known:
            raise HeartsError(f"nobody in {file} is called {player!r}; {suggestion(player, shown)}")
        wanted.add(known.get(player, player))
    return wanted


def _mistakes(name: str, done: Sequence[Reviewed], file: str) -> list[WorstMove]:
    """A player's, worst first. The seatings of a duplicate deal repeat some, which count once."""
    found: dict[object, tuple[float, WorstMove]] = {}
    for each, moves in done:
        for move in (move for move in moves if move.mistake and each.seats[move.seat] == name):
            command = replay_command(file, each.game, each.number, move.move)
            worst = WorstMove(**vars(move), game=each.game, hand=each.number, replay=command)
            # To throw a whole game away counts as the target score.
            loss = move.lost if move.win_chance_lost is None else each.rules.target_score * move.win_chance_lost
            found.setdefault((each.hand.deal[move.seat], move), (loss, worst))
    return [worst for _, worst in sorted(found.values(), key=lambda pair: -pair[0])]


def _player_review(name: str, done: Sequence[Reviewed], worst: list[WorstMove]) -> PlayerReview:
    # The seatings of one deal are not independent, so sums are kept by deal.
    deals: dict[object, int] = {}
    seatings, scored, moves = [], [], []
    for each, reviews in done:
        for seat in (seat for seat, player in each.seats.items() if player == name):
            seatings.append(deals.setdefault(each.hand.deal, len(deals)))
            scored.append(margins(np.array(each.hand.scores), each.rules)[seat])
            moves.append([move for move in reviews if move.seat == seat])

    counts, bounds = np.bincount(seatings), min(Bounds.of_margins(each.rules) for each, _ in done)  # The widest.
    each_deal = float(counts.mean())

    def per_hand(values: Iterable[float], hands: float = each_deal) -> PerHand:
        return PerHand(*mean_and_ci95(np.bincount(seatings, list(values)), bounds._replace(hands=hands), counts))

    def total(field: str, kind: str | None = None) -> np.ndarray:
        return np.array([sum(getattr(move, field) for move in own if kind in (None, move.kind)) for own in moves])

    lost, queen, moons = total("lost"), total("to_queen"), total("to_moons")
    return PlayerReview(
        name=name,
        hands=len(seatings),
        choices=sum(map(len, moves)),
        mistakes=int(total("mistake").sum()),
        margin=per_hand(scored, hands=1),  # One moon can decide every seating of a deal.
        lost=per_hand(lost),
        by_kind={kind: per_hand(total("lost", kind)) for kind in KINDS},
        by_cause=dict(zip(CAUSES, map(per_hand, (queen, moons, lost - queen - moons)), strict=True)),
        worst=worst,
    )
