"""Analysis on a thread of its own. A page says what it shows, is given what is ready, and asks again."""

import dataclasses
import itertools
import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator

from hearts_agents.analysis import analyse, review_hand
from hearts_agents.analysis.moves import turns
from hearts_agents.analysis.values import load_policy
from hearts_agents.runtime.workers import Workers
from hearts_agents.table.frames import Json
from hearts_agents.table.hand_list import SeatInHand
from hearts_env import HeartsError, View
from hearts_env.cards import action_code
from hearts_env.records import SavedGame

MoveInHand = tuple[int, int, int]  # Game and hand from 1, and the move from 0.
Steps = Iterator[bool]  # Work that is done as it is iterated. It yields True wherever other work may cut in.
PATIENCE = 90  # Seconds without a question, after which the page is taken to be closed. A hidden tab asks each minute.


class Analyst:
    """The hand that is open comes before the list. What cannot be analysed keeps its reason, and is not tried again."""

    def __init__(self, saved: Callable[[int], SavedGame], workers: Workers) -> None:
        self._saved, self._workers = saved, workers
        self.verdicts: dict[SeatInHand, Json] = {}
        self.positions: dict[MoveInHand, Json] = {}
        self.failures: list[str] = []
        self._begun: dict[SeatInHand, Steps] = {}
        self._for_hand: Steps = iter(())
        self._for_list: Steps = iter(())
        self._lock, self._working, self._asked = threading.Lock(), False, 0.0

    def losses(self) -> dict[SeatInHand, float]:
        """NaN where the analysis failed."""
        return {place: verdict.get("lost", math.nan) for place, verdict in self.verdicts.copy().items()}

    def attend_to_hand(self, game: int, hand: int, seats: Iterable[int], position: tuple[int, View] | None) -> None:
        """The first seat, then the position, which is a move's number and view, then the other seats."""
        work = [self._review((game, hand, seat)) for seat in seats]
        if position:
            work.insert(1, self._analyse((game, hand, position[0]), position[1]))
        self._for_hand = itertools.chain(*work)
        self._wake()

    def attend_to_list(self, seats: Iterable[Iterable[int]]) -> None:
        work = (self._review((int(game), int(hand), int(seat))) for game, hand, seat in seats)
        self._for_list = itertools.chain.from_iterable(work)
        self._wake()

    def _wake(self) -> None:
        with self._lock:
            self._asked = time.monotonic()
            if not self._working:
                self._working = True
                self._workers.submit(self._work)

    def _work(self) -> None:
        """One step at a time, so that whatever shares the workers gets its turn."""
        for_hand, for_list = self._for_hand, self._for_list
        worked = time.monotonic() < self._asked + PATIENCE and (next(for_hand, False) or next(for_list, False))
        with self._lock:
            self._working = worked or (for_hand, for_list) != (self._for_hand, self._for_list)
            if self._working:
                self._workers.submit(self._work)

    def _review(self, place: SeatInHand) -> Steps:
        """It goes on from wherever it was interrupted."""
        if place not in self.verdicts:
            steps = self._begun.setdefault(place, self._reviewing(place))
            while next(steps, False):
                yield True
            self._begun.pop(place, None)
            yield True

    def _reviewing(self, place: SeatInHand) -> Steps:
        game, hand, seat = place
        moves: list[Json] = []
        try:
            saved = self._saved(game)
            for move in review_hand(saved.all_hands[hand - 1], saved.rules, saved.episode, seats=[seat]):
                codes = {"action": action_code(move.action), "best": [*map(action_code, move.best)]}
                moves.append(dataclasses.asdict(move) | codes)
                yield True
        except Exception as error:
            self.verdicts[place] = self._failed(error)
        else:
            lost, ci95 = sum(move["lost"] for move in moves), math.hypot(*(move["ci95"] for move in moves))
            self.verdicts[place] = {"lost": lost, "ci95": ci95, "moves": moves}

    def _analyse(self, place: MoveInHand, view: View) -> Steps:
        if place in self.positions:
            return
        try:
            saved, policy = self._saved(place[0]), load_policy(None, view.rules)
            # As the review saw it, which takes a pass in another order, and no passed card for an alternative.
            own = turns(saved.all_hands[place[1] - 1], saved.rules, saved.episode, [view.seat], policy)
            turn = next(turn for turn in own if turn.move == place[2])
            found = analyse(turn.view)
        except Exception as error:
            self.positions[place] = self._failed(error)
        else:
            choices = [
                dataclasses.asdict(choice) | {"actions": [*map(action_code, choice.actions)]}
                for choice in found.choices
                if turn.action in choice.actions or not set(turn.passed_too) & set(choice.actions)
            ]
            self.positions[place] = {"choices": choices, "policy": found.policy, "deals": found.deals}
        yield True

    def _failed(self, error: Exception) -> Json:
        reason = str(error) if isinstance(error, HeartsError) else f"{type(error).__name__}: {error}"
        self.failures.append(f"The analysis failed: {reason}")
        return {"failure": self.failures[-1]}
