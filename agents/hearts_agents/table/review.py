"""The games that a replay page may open: those of a file, or the hands finished at the table."""

import functools
import secrets
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from hearts_agents.players.player import Player
from hearts_agents.report.wording import printable
from hearts_agents.runtime import interrupts
from hearts_agents.runtime.importing import Classes, user_path
from hearts_agents.runtime.workers import Workers
from hearts_agents.table.advice import advice_of, load_onlooker
from hearts_agents.table.frames import (
    Json,
    Labels,
    advice_json,
    frame,
    game_facts,
    numbered,
    seat_names,
    sheet_row,
    trick_json,
)
from hearts_agents.table.games import Retry
from hearts_agents.table.hand_list import HandList
from hearts_agents.table.host import Host
from hearts_agents.table.news import hand_summary, result
from hearts_agents.table.tricks import whole_tricks
from hearts_agents.table.variants import OPPONENTS
from hearts_env import Game, HeartsError, View, action_groups
from hearts_env.cards import action_code
from hearts_env.history import FinishedHand
from hearts_env.records import SavedGame, read_games
from hearts_env.records.checking import checked_game
from hearts_env.records.reader import FileReplacedError, GameIndex
from hearts_env.records.saved import Replay

HANDS_CHECKED_FIRST = 1000  # Later games are checked in the background, so that a large file opens at once.


class GameReview:
    """One saved game, opened at any move."""

    def __init__(self, saved: SavedGame, agents: Sequence[str], network: Classes, labels: Labels | None = None) -> None:
        self.saved, self._network = saved, network
        self.agents = list(agents) or ["expert"]
        others = [name for name in reversed(OPPONENTS) if name not in self.agents]
        # The page asks the first at once. These two are slow to answer, or to compile.
        self._built_ins = sorted(others, key=("search", "heuristic-v2").__contains__)
        self._labels = labels or Labels([*saved.players, *agents])
        self.sheet = [sheet_row(saved.rules, hand) for hand in saved.hands]
        self._players: dict[int, dict[int, Player]] = {}  # By agent and seat.
        self._advice: dict[tuple[int, int, int], Json] = {}
        self._unseen: dict[int, Iterator[tuple[int, int, View]]] = {}
        self._turns_of = functools.lru_cache(maxsize=1)(lambda hand: list(self._turns([hand])))

    def hand(self, number: int) -> Json:
        """A frame before each action, and one after the last."""
        saved, names = self.saved, seat_names(self.saved.players, self._labels)
        positions = list(self._positions(number))
        played = saved.all_hands[number - 1]
        return game_facts(saved.rules, saved.episode, names, self.sheet, saved.totals) | {
            "frames": [frame(game, names) for game, _ in positions],
            "actions": [action_code(action) for _, action in positions if action is not None],
            "choices": [
                [[*map(action_code, equals)] for equals in action_groups(game.view(game.turn or 0))]
                for game, _ in positions[:-1]
            ],
            "hand_count": len(saved.all_hands),
            "agents": seat_names(self.agents, self._labels),
            "built_ins": self._built_ins,  # They are numbered on from the agents.
            "tricks": [trick_json(saved.rules, trick) for trick in whole_tricks(saved.rules, played.plays)],
            "summary": hand_summary(saved.rules, names, played) if isinstance(played, FinishedHand) else None,
            "result": result(saved.rules, names, saved.totals, saved.truncated) if saved.done else None,
        }

    def player(self, agent: int, seat: int = 0) -> Player:
        specs = [*self.agents, *self._built_ins]
        spec, by_seat = specs[numbered("agent", agent, len(specs), first=0)], self._players.setdefault(agent, {})
        if seat not in by_seat:
            by_seat[seat] = load_onlooker(spec, self.saved.rules, self._network, seat)
        return by_seat[seat]

    def view(self, hand: int, move: int) -> View:
        """Of the seat that made this move."""
        turns = self._turns_of(hand)
        return turns[numbered("move", move, len(turns), first=0)][2]

    def advice(self, agent: int, hand: int, move: int) -> Json:
        """What an agent would do in the acting seat, knowing only what that seat knew."""
        has_memory, key = self.player(agent).has_memory, (agent, hand, move)
        if key in self._advice:
            return self._advice[key]
        view = self.view(hand, move)
        if has_memory:  # It must have seen every earlier turn, once and in order.
            unseen = self._unseen.setdefault(agent, self._turns(range(1, len(self.saved.all_hands) + 1)))
        else:
            unseen = iter([(hand, move, view)])
        try:
            while key not in self._advice:
                at_hand, at_move, view = next(unseen)
                player = self.player(agent, view.seat if has_memory else 0)
                self._advice[agent, at_hand, at_move] = advice_json(advice_of(player, view))
        except HeartsError:  # Its memory now has a gap, so it starts afresh next time.
            del self._players[agent]
            self._unseen.pop(agent, None)
            raise
        return self._advice[key]

    def _turns(self, hands: Sequence[int]) -> Iterator[tuple[int, int, View]]:
        for hand in hands:
            for move, (game, action) in enumerate(self._positions(hand)):
                if action is not None:
                    yield hand, move, game.view(game.turn or 0)

    def _positions(self, hand: int) -> Iterator[tuple[Game, int | None]]:
        replay = Replay(self.saved.rules, self.saved.episode)
        for action in replay.through(self.saved, numbered("hand", hand, len(self.saved.all_hands))):
            yield replay.game(), action
        yield replay.game(), None


class Review:
    """One file of saved games, which may grow. Games and hands count from 1; moves and agents from 0."""

    def __init__(self, path: str, agents: Sequence[str] = (), network: Classes = None) -> None:
        self.path, self.agents, self.network = path, list(agents), network
        self.id, self._index, self._listed = secrets.token_hex(8), GameIndex(path), 0
        self._named = {*agents, *(name for _, values in self._index.scan() for name in _players(values))}
        if not self._index:
            raise HeartsError(f"{path} holds no whole game")
        checked = 0
        for saved in read_games(path):
            if (checked := checked + len(saved.all_hands)) >= HANDS_CHECKED_FIRST:
                break
        self.hands, self.reading = HandList(Labels(sorted(self._named))), True
        self.faults: list[str] = []  # Of single games.
        self.trouble: str | None = None  # With the file as it now is.
        self.saved = functools.lru_cache(maxsize=4)(self._read)
        self.game = functools.lru_cache(maxsize=2)(self._open)

    def __len__(self) -> int:
        return len(self._index)

    def about(self) -> Json:
        return {"name": printable(Path(self.path).name), "games": len(self), "trouble": self.trouble}

    def hand(self, game: int, hand: int) -> Json:
        return self.game(game).hand(hand)

    def list_hands(self) -> None:
        """Add the games not yet listed to `hands`. One that breaks the rules is left out, and named in `faults`."""
        for line, values in self._index.scan(self._listed):
            interrupts.check()
            self._listed += 1
            if not self._named.issuperset(_players(values)):  # A newcomer may need the others' labels to be longer.
                self._named.update(_players(values))
                self.hands.labels = Labels(sorted(self._named))
                self.game.cache_clear()
            try:
                self.hands.add(self._listed, checked_game(values, line))
            except HeartsError as error:
                self.faults.append(f"Game {self._listed}, on line {line}, is left out: {error}")

    def _read(self, number: int) -> SavedGame:
        return self._index.game(numbered("game", number, len(self)))

    def _open(self, number: int) -> GameReview:
        return GameReview(self.saved(number), self.agents, self.network, self.hands.labels)


class FollowedFile:
    """Games that are appended join the review. Another file at the same path gets a review of its own."""

    def __init__(self, review: Review, workers: Workers) -> None:
        self._review, self._workers = review, workers
        self._stamp: object = None
        self._reading = threading.Lock()
        self.review()

    def review(self) -> Review:
        """The latest. If the file has changed, it is read in the background."""
        try:
            status = user_path(self._review.path).stat()
            stamp: object = status.st_ino, status.st_size, status.st_ctime_ns, status.st_mtime_ns
        except OSError:
            stamp = "missing"
        if stamp != self._stamp and self._reading.acquire(blocking=False):
            self._stamp, self._review.reading = stamp, True
            self._workers.submit(self._catch_up)
        return self._review

    def _catch_up(self) -> None:
        review = self._review
        try:
            try:
                review.list_hands()
            except FileReplacedError:
                self._review = Review(review.path, review.agents, review.network)
                self._review.list_hands()
            self._review.trouble = None
        except HeartsError as error:
            self._review.trouble = f"The file has changed, and these are the hands from before: {error}"
        finally:
            self._review.reading = False
            self._reading.release()


class TableReview:
    """One game at the table, as game 1, and then its retries. It is given no hand until that has ended."""

    reading, faults = False, ()

    def __init__(self, host: Host, game_id: str) -> None:
        self._host, self.id, self._hands = host, game_id, HandList(host.game(game_id).labels)
        self._open = functools.lru_cache(maxsize=2)(self._opened)

    def about(self) -> Json:
        game = self._host.game(self.id)
        tries = {number: game.tries(each.hand).get(each) for number, each in enumerate(game.retries, 2)}
        return {"name": "Your hands", "games": len(tries) + 1, "tries": tries}

    @property
    def hands(self) -> HandList:
        game = self._host.game(self.id)
        self._hands.add(1, game.finished_hands())
        for number, retry in enumerate(game.retries, 2):
            self._hands.add(number, retry.finished_hands(), retry.hand)
        return self._hands

    def hand(self, game: int, hand: int) -> Json:
        shown, retry = self.game(game).hand(hand), self._host.game(self.id).session(game - 1)
        if not isinstance(retry, Retry):
            return shown
        if hand != retry.hand:
            raise HeartsError(f"That is a retry of hand {retry.hand}.")
        return shown | retry.outcome() | {"hand_count": len(retry.game.history)}

    def saved(self, number: int) -> SavedGame:
        session = self._host.game(self.id).session(number - 1)
        if not session.history:
            raise HeartsError("No hand is finished yet.")
        return session.finished_hands()

    def game(self, number: int) -> GameReview:
        return self._open(self.saved(number))

    def _opened(self, saved: SavedGame) -> GameReview:
        company = self._host.company
        return GameReview(saved, [company.hinter] if company.hinter else [], company.network, self._hands.labels)


def _players(values: Any) -> list[str]:
    """Of a line that has not been checked."""
    names = values.get("players") if isinstance(values, dict) else None
    return [name for name in names if isinstance(name, str)] if isinstance(names, list) else []
