"""What an evaluation found."""

import dataclasses
from typing import Any, Self

import numpy as np

from hearts_agents.evaluation.matches.deals import Deals, Seating
from hearts_agents.evaluation.matches.tally import Tally
from hearts_agents.evaluation.stats.intervals import mean_and_ci95, share_and_ci95, stands_out
from hearts_env import Rules
from hearts_env.cards import QUEEN_OF_SPADES
from hearts_env.rules import preset_name


class ByDeal:
    """Arrays with an entry for each deal, or whole game. They are no fields, so `==` and `asdict` pass over them.

    They are None in a result that the first release pickled.
    """

    deal_margins: np.ndarray | None = None  # In points a hand, over all seatings.
    deal_hands: np.ndarray | None = None  # Games differ in length, and `margin` weighs each by this.


@dataclasses.dataclass(frozen=True, kw_only=True)
class Result(ByDeal):
    """The agent against one opponent. Each `ci95` is a half-width, and None where one deal was played."""

    opponent: str
    margin: float
    ci95: float | None
    hands: int
    points_per_hand: float
    opponent_points_per_hand: float
    win_rate: float  # This and the next three are shares, for all the seats of the agent's side together.
    queens_taken: float
    moons_shot: float
    moons_conceded: float
    game_win_rate: float | None = None  # This and the rest are for whole games.
    game_win_ci95: float | None = None
    games: int | None = None  # Every seating counts.
    truncated_games: int | None = None

    @classmethod
    def of(cls, opponent: str, tally: Tally, deals: Deals) -> Self:
        hands, habits, seatings = int(tally.hands.sum()), tally.habits, len(deals.sides)
        margin, ci95 = mean_and_ci95(margin_sums(tally, deals), tally.hands)
        own, others = (tally.points.sum(axis=0) / _seats(deals) / hands).tolist()
        games: dict[str, Any] = {}
        if deals.episode == "game":
            games["game_win_rate"], games["game_win_ci95"] = share_and_ci95(tally.game_wins, seatings)
            games |= {"games": len(deals) * seatings, "truncated_games": tally.truncated}
        result = cls(
            opponent=opponent,
            margin=margin,
            ci95=ci95,
            hands=hands,
            points_per_hand=own,
            opponent_points_per_hand=others,
            win_rate=float(habits.wins[0] / hands),
            queens_taken=float(habits.queens[0] / hands / max(deals.rules.deck.count(QUEEN_OF_SPADES), 1)),
            moons_shot=float(habits.moons[0] / hands),
            moons_conceded=float(habits.moons[1] / hands),
            **games,
        )
        vars(result).update(deal_margins=margin_sums(tally, deals) / tally.hands, deal_hands=tally.hands)
        return result

    @property
    def verdict(self) -> str:
        """`beats` or `loses` if the margin's interval leaves out zero, and otherwise `unclear`."""
        return ("beats" if self.margin > 0 else "loses") if stands_out(self.margin, self.ci95) else "unclear"

    def to_dict(self) -> dict[str, Any]:
        shown = {name: value for name, value in dataclasses.asdict(self).items() if self.games or "game" not in name}
        return shown | {"verdict": self.verdict}


@dataclasses.dataclass(frozen=True, kw_only=True)
class BenchmarkScore:
    """The mean of the margins against a benchmark's opponents."""

    name: str
    margin: float
    ci95: float | None
    partial: bool  # Whether only some of its deals were played.


@dataclasses.dataclass(frozen=True, kw_only=True)
class GamesScore(BenchmarkScore):
    """A benchmark of whole games is scored by the share of them won, over all of its opponents."""

    game_win_rate: float
    game_win_ci95: float | None


@dataclasses.dataclass(frozen=True, kw_only=True)
class EvaluationData:
    """The figures of an `Evaluation`."""

    agent: str
    rules: Rules
    episode: str
    seating: Seating
    seed: int
    first_deal: int
    deals: int
    seconds_per_move: float
    benchmark: BenchmarkScore | None
    results: list[Result]
    partner: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """Plain values, as `--json` prints them."""
        return {
            **{name: value for name, value in vars(self).items() if name != "partner" or value is not None},
            **rules_fields(self.rules),
            "benchmark": dataclasses.asdict(self.benchmark) if self.benchmark else None,
            "results": [result.to_dict() for result in self.results],
        }


def margin_sums(tally: Tally, deals: Deals) -> np.ndarray:
    """For each deal, the margins of its hands, added up."""
    own, others = (tally.points / _seats(deals)).T
    return others - own


def margin_terms(tally: Tally, deals: Deals) -> np.ndarray:
    """A term for each deal, whose plain mean is the margin. For games of unequal length it is the delta method's."""
    sums = margin_sums(tally, deals)
    if deals.episode == "hand":
        return sums / tally.hands
    margin = sums.sum() / tally.hands.sum()
    return margin + (sums - margin * tally.hands) / tally.hands.mean()


def rules_fields(rules: Rules) -> dict[str, Any]:
    return {"preset": preset_name(rules), "rules": rules.to_dict()}


def _seats(deals: Deals) -> np.ndarray:
    return np.array([deals.own_seats, deals.rules.players - deals.own_seats])
