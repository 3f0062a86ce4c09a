"""Saved games as arrays, for imitation and offline RL."""

import os
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hearts_env.errors import HeartsError, suggestion, whole_number
from hearts_env.layout import Observation, observation_layout
from hearts_env.records.reader import RecordError, read_games
from hearts_env.records.saved import Replay, SavedGame
from hearts_env.tables import Reward


class Decisions(NamedTuple):
    """A row for each decision, in the order of play. Observations and masks are those that an environment gives."""

    observation: np.ndarray  # float32 [decisions, layout.size]
    action_mask: np.ndarray  # int8 [decisions, 54]
    action: np.ndarray  # int64
    seat: np.ndarray  # int64
    reward: np.ndarray  # float32: what that seat is paid from this action until its next one.
    last: np.ndarray  # bool: that seat's last decision in its game.
    done: np.ndarray  # bool: `last`, in a game that was neither truncated nor broken off.
    game: np.ndarray  # int64: the game's place in the file, from 0.


def stream_decisions(
    path: str | os.PathLike[str],
    observation: Observation = "summary",
    reward: Reward = "margin",
    *,
    player: str | None = None,
) -> Iterator[Decisions]:
    """A game at a time, in constant memory. With `player`, only the decisions of seats with that name."""
    for _, decisions in _by_game(path, observation, reward, player):
        yield decisions


def load_decisions(
    path: str | os.PathLike[str],
    observation: Observation = "summary",
    reward: Reward = "margin",
    *,
    player: str | None = None,
    max_games: int | None = None,
) -> Decisions:
    """The whole file, or its first `max_games` games. They must share their rules: an observation omits them."""
    if max_games is not None:
        max_games = whole_number("max_games", max_games, 1, 2**62)
    parts, first = [], None
    for saved, decisions in _by_game(path, observation, reward, player):
        first = first or saved
        if saved.rules != first.rules:
            raise RecordError(
                f"{path}, line {saved.line}: the rules differ from line {first.line}'s; use stream_decisions",
                saved.line,
            )
        parts.append(decisions)
        if len(parts) == max_games:
            break
    if not parts:
        raise HeartsError(f"{path} holds no games")
    return Decisions(*map(np.concatenate, zip(*parts, strict=True)))


def _by_game(
    path: str | os.PathLike[str], observation: Observation, reward: Reward, player: str | None
) -> Iterator[tuple[SavedGame, Decisions]]:
    found = False
    others: tuple[str, ...] = ()
    for place, saved in enumerate(read_games(path)):
        seats = [seat for seat, name in enumerate(saved.players) if player in (None, name)]
        others = saved.players
        if seats and (decisions := _decisions(saved, place, seats, observation, reward)):
            found = True
            yield saved, decisions
    if others and not found and player is not None:
        raise HeartsError(f"{path} has no move by {player!r}; {suggestion(player, dict.fromkeys(others))}")


def _decisions(
    saved: SavedGame, place: int, wanted: list[int], observation: Observation, reward: Reward
) -> Decisions | None:
    replay, layout = Replay(saved.rules, saved.episode, reward), observation_layout(saved.rules, observation)
    tables, rows = replay.tables, []
    for number in range(len(saved.all_hands)):
        for action in replay.through(saved, number):
            if (seat := int(replay.table["turn"])) in wanted:
                seen, mask = tables.observe(layout, tables.rows, np.array([seat]))
                rows.append((seen[0], mask[0], action, seat, tables.rewards[0, seat]))
                tables.rewards[0, seat] = 0
    if not rows:
        return None
    observations, masks, actions, seats, paid_before = map(np.array, zip(*rows, strict=True))
    rewards, last = np.zeros(len(rows), np.float32), np.zeros(len(rows), bool)
    for seat in np.unique(seats).tolist():
        turns = np.flatnonzero(seats == seat)
        rewards[turns] = [*paid_before[turns[1:]], tables.rewards[0, seat]]
        last[turns[-1]] = True
    done = last & (saved.done and not saved.truncated)
    return Decisions(observations, masks, actions, seats, rewards, last, done, np.full(len(rows), place))
