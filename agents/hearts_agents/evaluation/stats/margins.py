"""What an evaluation found."""

import dataclasses
from typing import Any, Self

import numpy as np

from hearts_agents.evaluation.matches.deals import Deals, equal_share
from hearts_agents.evaluation.matches.tally import Tally
from hearts_agents.evaluation.stats.intervals import SHARES, mean_and_ci95, stands_out
from hearts_agents.evaluation.stats.measures import Measure, bounds_of, by_deal, margin_sums, points_a_seat
from hearts_env import Rules
from hearts_env.cards import QUEEN_OF_SPADES
from hearts_env.rules import preset_name


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False)
class Setting:
    """What was played."""

    rules: Rules
    episode: str = "hand"
    seating: str
    seed: int
    first_deal: int
    deals: int
    # An older pickle has none of these.
    partial: bool = False  # It stopped early, and `deals` are the first so many, which every match had finished.
    weights: dict[str, str | None] | None = None  # By agent, the SHA-256 of its weights, if it has any.
    hearts_version: str | None = None  # The release that made it.
    forfeit_rates: dict[str, float] | None = None  # The share of its episodes, for a `TextAgent` or any that forfeited.

    def to_dict(self) -> dict[str, Any]:
        """Plain values, as `--json` prints them."""
        shown = {name: value for name, value in vars(self).items() if name != "forfeit_rates" or value}
        return shown | {"preset": preset_name(self.rules), "rules": self.rules.to_dict()}


class ByDeal:
    """Arrays with an entry for each deal, or whole game. They are no fields, so `==` and `asdict` pass over them.

    They are None in a result that the first release pickled.
    """

    deal_margins: np.ndarray | None = None  # In points a hand, over all seatings.
    deal_hands: np.ndarray | None = None  # Games differ in length, and `margin` weighs each by this.


@dataclasses.dataclass(frozen=True, kw_only=True)
class Result(ByDeal):
    """The agent against one opponent. Each `ci95` is a half-width, and None where one deal was played.

    Attributes:
        margin: The opponents' mean points a hand, minus the agent's.
        verdict: `"beats"`, `"loses"`, or `"unclear"` when the interval includes what an equal would get.
        points_per_hand: The mean score of one of the agent's seats. With teams, it is the team's.
        win_rate: The share of hands in which the agent's side had the lowest score. A tie is shared.
        queens_taken: Its side's share of the queens of spades.
        moons_shot: The share of hands in which its side shot the moon.
        moons_conceded: The share in which an opponent did.
        game_win_rate: The share of whole games that its side won.
        deal_margins: An array of each deal's margin, for paired tests. It is not in the JSON.
    """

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
    equal_game_win_rate: float | None = None  # What an equal would win. Older pickles lack it, and go by the margin.

    @classmethod
    def of(cls, opponent: str, tally: Tally, deals: Deals, against_itself: bool) -> Self:
        hands, habits, seatings = int(tally.hands.sum()), tally.habits, len(deals.sides)
        sums, equal = margin_sums(tally, deals), equal_share(deals.rules, deals.seating)
        # An agent is its own equal, so that tie is known, and no estimate.
        exact = against_itself and len(deals) > 1 and not sums.any()
        margin, ci95 = (0.0, 0.0) if exact else mean_and_ci95(sums, bounds_of("margin", [tally], deals), tally.hands)
        own, others = (points_a_seat(tally.points.sum(axis=0), deals) / hands).tolist()
        games: dict[str, Any] = {}
        if deals.episode == "game":
            won, won_ci95 = (equal, 0.0) if exact else mean_and_ci95(by_deal("game_win_rate", tally, deals), SHARES)
            games = {"game_win_rate": won, "game_win_ci95": won_ci95, "equal_game_win_rate": equal}
            games |= {"games": len(deals) * seatings, "truncated_games": tally.truncated}
        result = cls(
            opponent=opponent,
            margin=margin,
            ci95=ci95,
            hands=hands,
            points_per_hand=own,
            opponent_points_per_hand=others,
            win_rate=float(habits.hand_wins[0] / hands),
            queens_taken=float(habits.queens[0] / hands / max(deals.rules.deck.count(QUEEN_OF_SPADES), 1)),
            moons_shot=float(habits.moons[0] / hands),
            moons_conceded=float(habits.moons[1] / hands),
            **games,
        )
        vars(result).update(deal_margins=sums / tally.hands, deal_hands=tally.hands)
        return result

    @property
    def measure(self) -> Measure:
        """What the verdict goes by."""
        return "margin" if self.equal_game_win_rate is None else "game_win_rate"

    @property
    def lead(self) -> tuple[float, float | None]:
        """How far the agent is ahead of an equal by that measure, and its `ci95`."""
        if self.game_win_rate is None or self.equal_game_win_rate is None:
            return self.margin, self.ci95
        return self.game_win_rate - self.equal_game_win_rate, self.game_win_ci95

    @property
    def verdict(self) -> str:
        """`beats` or `loses` if the lead's interval leaves out zero, and otherwise `unclear`."""
        lead, ci95 = self.lead
        return ("beats" if lead > 0 else "loses") if stands_out(lead, ci95) else "unclear"

    def to_dict(self) -> dict[str, Any]:
        shown = {name: value for name, value in dataclasses.asdict(self).items() if self.games or "game" not in name}
        if self.equal_game_win_rate is None:
            shown.pop("equal_game_win_rate", None)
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
class EvaluationData(Setting):
    """The figures of an `Evaluation`."""

    agent: str
    seconds_per_move: float
    benchmark: BenchmarkScore | None
    results: list[Result]
    partner: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """Plain values, as `--json` prints them."""
        shown = {name: value for name, value in super().to_dict().items() if name != "partner" or value is not None}
        return {
            "agent": self.agent,
            **shown,
            "benchmark": dataclasses.asdict(self.benchmark) if self.benchmark else None,
            "results": [result.to_dict() for result in self.results],
        }
