"""Matches, and the result that they give: when all are over, or from what is finished when they stop."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np

import hearts_env
from hearts_agents.evaluation.matches.identity import weights_by_name
from hearts_agents.evaluation.matches.journal import Journals
from hearts_agents.evaluation.matches.ledger import Finished, Ledger
from hearts_agents.evaluation.matches.match import Match
from hearts_agents.evaluation.matches.schedule import Progress, play_matches
from hearts_agents.players.text import TextAgent
from hearts_agents.report.wording import counted

if TYPE_CHECKING:
    from hearts_agents.runtime.ranks import Ranks

Found = TypeVar("Found")


class Contest(Generic[Found]):
    """`conclude` makes the result of the matches and the fields of its `Setting`. It needs `least` deals."""

    def __init__(
        self, matches: Sequence[Match], conclude: Callable[[Finished, dict[str, Any]], Found], least: int = 1
    ) -> None:
        self.deals, self._ledger, self._conclude, self._least = matches[0].deals, Ledger(matches), conclude, least
        players = list(dict.fromkeys(player for match in matches for player in match.players))
        for player in players:
            player.check_rules(self.deals.rules)
        self._weights = weights_by_name(players, self.deals.rules, self.deals.episode)

    def play(
        self,
        threads: int | None = None,
        progress: Progress | None = None,
        record: str | os.PathLike[str] | None = None,
        journal: Journals = None,
        ranks: "Ranks | None" = None,
    ) -> Found:
        try:
            play_matches(self._ledger, threads, progress, record, journal, ranks)
            return self._result(self._ledger.finished(), partial=False)
        except BaseException as error:
            vars(error)["partial"] = found = self.so_far()
            if deals := getattr(found, "deals", 0):
                error.add_note(f"This error's `partial` is the result of the first {counted(deals, self.deals.unit)}.")
            raise

    def so_far(self) -> Found | None:
        """Any thread may ask, at any time."""
        done = self._ledger.finished()
        return self._result(done, partial=True) if len(next(iter(done.values())).deals) >= self._least else None

    def _result(self, done: Finished, partial: bool) -> Found:
        played = next(iter(done.values())).deals
        setting = played.setting() | {"first_deal": played.numbers.start, "deals": len(played), "partial": partial}
        setting |= {"forfeit_rates": _forfeit_rates(done.values()) or None}
        return self._conclude(done, setting | {"weights": self._weights, "hearts_version": hearts_env.__version__})


def _forfeit_rates(matches: Iterable[Match]) -> dict[str, float]:
    """By side, for each that has forfeited or has a language model."""
    forfeits, episodes, shown = Counter[str](), Counter[str](), set()
    for match in matches:
        for side, count in enumerate(match.tally.habits.forfeits.tolist()):
            seated = [match.players[index] for index in np.unique(match.deals.seats[match.deals.sides == side])]
            name = " with ".join(player.name for player in seated)
            forfeits[name] += count
            episodes[name] += len(match.deals) * len(match.deals.sides)
            if count or any(isinstance(getattr(player, "agent", None), TextAgent) for player in seated):
                shown.add(name)
    return {name: forfeits[name] / episodes[name] for name in episodes if name in shown}
