"""Saved games as arrays, for imitation and offline RL."""

import hashlib
import os
import warnings
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hearts_env.errors import HeartsError, suggestion, whole_number
from hearts_env.layout import Observation
from hearts_env.records.reader import RecordError, read_games
from hearts_env.records.saved import Replay, SavedGame
from hearts_env.rewards import Reward
from hearts_env.tables import Tables


class Decisions(NamedTuple):
    """A row for each decision, in the order of play. Observations and masks are those that an environment gives."""

    observation: np.ndarray  # [decisions, layout.size]
    action_mask: np.ndarray  # int8 [decisions, 54]
    action: np.ndarray  # int64
    seat: np.ndarray  # int64
    reward: np.ndarray  # float32: what that seat is paid from this action until its next one.
    last: np.ndarray  # bool: that seat's last decision in its game.
    done: np.ndarray  # bool: `last`, in a game that was neither truncated nor broken off.
    game: np.ndarray  # int64: the game's place in the file, from 0.


class RepeatedGamesWarning(UserWarning):
    """`drop_repeats=False` has kept a seat's rows in one game more than once."""


class _Wanted(NamedTuple):
    saved: SavedGame
    place: int
    seats: list[int]
    decisions: int


def stream_decisions(
    path: str | os.PathLike[str],
    observation: Observation = "summary",
    reward: Reward = "margin",
    *,
    player: str | None = None,
    drop_repeats: bool = True,
) -> Iterator[Decisions]:
    """A game at a time. With `player`, only the decisions of seats with that name.

    A seat's rows in a game that was played before, card for card, are left out, unless `drop_repeats` is false.

    A repeat is the same seat in a game with the same rules, cards and moves, whatever the players were called.
    """
    for game in _wanted_games(path, player, drop_repeats):
        rows = _blank_rows(game.saved, observation, game.decisions)
        _fill(rows, game, observation, reward)
        yield rows


def load_decisions(
    path: str | os.PathLike[str],
    observation: Observation = "summary",
    reward: Reward = "margin",
    *,
    player: str | None = None,
    max_games: int | None = None,
    drop_repeats: bool = True,
) -> Decisions:
    """The whole file, or its first `max_games` games. They must share their rules: an observation omits them."""
    if max_games is not None:
        max_games = whole_number("max_games", max_games, 1, 2**62)
    rows, filled = None, 0
    for count, game in enumerate(_wanted_games(path, player, drop_repeats), 1):
        saved, end = game.saved, filled + game.decisions
        if rows is None:
            rows, rules, first_line = _blank_rows(saved, observation, 0), saved.rules, saved.line
        if saved.rules != rules:
            raise RecordError(
                f"{path}, line {saved.line}: the rules differ from line {first_line}'s; use stream_decisions",
                saved.line,
            )
        if end > len(rows.action):
            _resize(rows, end + filled // 32)
        _fill(Decisions(*(array[filled:end] for array in rows)), game, observation, reward)
        filled = end
        if count == max_games:
            break
    if rows is None:
        raise HeartsError(f"{path} holds no games")
    _resize(rows, filled)
    return rows


def _wanted_games(path: str | os.PathLike[str], player: str | None, drop_repeats: bool) -> Iterator[_Wanted]:
    found = warned = False
    others: tuple[str, ...] = ()
    given: dict[bytes, int] = {}  # For each distinct game, a bit for each seat whose rows have been given.
    for place, saved in enumerate(read_games(path)):
        others, turns = saved.players, _turns_by_seat(saved)
        seats = [seat for seat, name in enumerate(saved.players) if player in (None, name) and turns[seat]]
        if seats and not warned:
            digest = _digest(saved)
            before = given.get(digest, 0)
            given[digest] = before | sum(1 << seat for seat in seats)
            fresh = [seat for seat in seats if not before >> seat & 1]
            if drop_repeats:
                seats = fresh
            elif fresh != seats:
                warned = True
                given.clear()
                warnings.warn(
                    f"{path}, line {saved.line} repeats an earlier game card for card, as when an agent plays itself "
                    "in every seating, so with drop_repeats=False its rows come more than once",
                    RepeatedGamesWarning,
                    stacklevel=3,
                )
        if seats:
            found = True
            yield _Wanted(saved, place, seats, sum(turns[seat] for seat in seats))
    if others and not found and player is not None:
        raise HeartsError(f"{path} has no move by {player!r}; {suggestion(player, dict.fromkeys(others))}")


def _digest(saved: SavedGame) -> bytes:
    """Of all that the rows depend on, which leaves out the players' names."""
    digest = hashlib.blake2b(repr((saved.rules, saved.episode)).encode(), digest_size=16)
    for hand in saved.all_hands:
        digest.update(repr(hand).encode())
    return digest.digest()


def _turns_by_seat(saved: SavedGame) -> list[int]:
    turns = [sum(len(hand.passes[seat]) for hand in saved.all_hands) for seat in range(saved.rules.players)]
    for hand in saved.all_hands:
        for seat, _ in hand.plays:
            turns[seat] += 1
    for hand in saved.hands:
        if hand.shooter is not None and hand.moon_action is not None:
            turns[hand.shooter] += 1
    return turns


def _blank_rows(saved: SavedGame, observation: Observation, count: int) -> Decisions:
    tables, nobody = Tables(1, saved.rules, saved.episode), np.zeros(0, np.int64)
    samples = tables.observe(nobody, None, observation)
    return Decisions(
        *(np.zeros((count, *sample.shape[1:]), sample.dtype) for sample in samples),
        *(np.zeros(count, dtype) for dtype in (np.int64, np.int64, np.float32, bool, bool, np.int64)),
    )


def _resize(rows: Decisions, count: int) -> None:
    """In place, since joining parts would hold every row twice. No view of the arrays may be in use."""
    for array in rows:
        array.resize((count, *array.shape[1:]), refcheck=False)


def _fill(rows: Decisions, game: _Wanted, observation: Observation, reward: Reward) -> None:
    saved = game.saved
    replay = Replay(saved.rules, saved.episode, reward)
    tables, row = replay.tables, 0
    latest: dict[int, int] = {}  # Each seat's row, which is paid until its next.
    for number in range(len(saved.all_hands)):
        for action in replay.through(saved, number):
            if (seat := int(replay.table["turn"])) in game.seats:
                seen, mask = tables.observe(None, None, observation)
                rows.observation[row], rows.action_mask[row] = seen[0], mask[0]
                rows.action[row], rows.seat[row] = action, seat
                if seat in latest:
                    rows.reward[latest[seat]] = tables.rewards[0, seat]
                tables.rewards[0, seat] = 0
                latest[seat], row = row, row + 1
    for seat, row in latest.items():
        rows.reward[row], rows.last[row] = tables.rewards[0, seat], True
        rows.done[row] = saved.done and not saved.truncated
    rows.game[:] = game.place
