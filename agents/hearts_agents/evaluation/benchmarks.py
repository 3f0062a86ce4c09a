"""Named benchmarks. Papers cite them, so a released one never changes: a new one gets a new name."""

import dataclasses
from typing import ClassVar

from hearts_agents.evaluation.matches.deals import Deals, Seating
from hearts_env import HeartsError, Rules
from hearts_env.errors import suggestion, tidy_name, whole_number
from hearts_env.view import Episode


@dataclasses.dataclass(frozen=True)
class Benchmark:
    """Single hands, scored by the margin."""

    episode: ClassVar[Episode] = "hand"

    name: str
    rules: str
    seating: Seating
    seed: int
    deals: int
    opponents: tuple[str, ...]

    def part(self, deals: int | None, games: int | None, first: int) -> Deals:
        """So many of its deals or games from the one numbered `first`, or else all the rest."""
        counts = {"deals": deals, "games": games}
        unit, other = ("games", "deals") if self.episode == "game" else ("deals", "games")
        if counts[other] is not None:
            raise HeartsError(f"{self.name} is played in {unit}; leave out {other}, or give {unit} to cut it short")
        left = self.deals - whole_number(f"first_deal of {self.name}", first, 0, self.deals - 1)
        count = left if counts[unit] is None else whole_number(f"{unit} of {self.name}", counts[unit], 1, left)
        return Deals.checked(Rules.preset(self.rules), self.episode, self.seating, self.seed, count, first)


class GamesBenchmark(Benchmark):
    """Each of its `deals` is a whole game, and it is scored by the share of them won."""

    episode = "game"


BENCHMARKS = (
    Benchmark("hearts-v1", "standard", "pairs", 521_326_104_001, 2000, ("heuristic", "shooter", "expert-v1")),
    GamesBenchmark(
        "hearts-games-v1", "standard", "pairs", 521_326_104_002, 1000, ("heuristic", "heuristic-v2", "expert-v1")
    ),
)


def find_benchmark(name: str) -> Benchmark:
    for benchmark in BENCHMARKS:
        if tidy_name(str(name)) == tidy_name(benchmark.name):
            return benchmark
    raise HeartsError(f"there is no benchmark {name!r}; {suggestion(name, [each.name for each in BENCHMARKS])}")
