"""Reading and moving any number of games. `Game` and the environments stand on this, and `BatchEnv` inherits it."""

import itertools
from functools import cached_property
from typing import Any, Self

import numpy as np

from hearts_env.cards import ACTIONS, from_bitboards, parse_card
from hearts_env.errors import HeartsError, IllegalActionError, one_of, whole_number
from hearts_env.hidden.known_table import known_at, known_table
from hearts_env.history import FinishedHand, Transcripts, copies_taken, finished_hand
from hearts_env.inputs.actions import why_illegal
from hearts_env.inputs.batches import MAX_GAMES, read_actions, read_games
from hearts_env.inputs.openings import NO_OPENINGS
from hearts_env.kernels import batching, transcripts
from hearts_env.kernels.observations import writing
from hearts_env.kernels.observations.features.hidden import describe_hands
from hearts_env.kernels.rules import moves
from hearts_env.kernels.rules.equal_cards import ILLEGAL, group_actions
from hearts_env.kernels.rules.scoring import REWARDS, TRICK, WIN
from hearts_env.kernels.rules.table import RUNNING, SCORED, TABLE, TRUNCATED, pack_rules
from hearts_env.knowledge import EPISODES, Episode
from hearts_env.layout import Layout, Observation, hand_swing, observation_layout
from hearts_env.moved import migrated_tables, renamed
from hearts_env.rewards import Reward
from hearts_env.rules import Rules, RulesSpec, as_rules
from hearts_env.view import View

RAW_TABLE = np.dtype((np.void, TABLE.itemsize))  # NumPy copies a record field by field, and this at once.
WHOLE = np.dtype(np.int64)


class Tables:
    """`data` and `packed` are the kernels' records, which only compiled players read. One that moves sets `moved`."""

    moved, _started = False, True

    def __init__(
        self, games: int, rules: RulesSpec = "standard", episode: Episode = "hand", reward: Reward = "margin"
    ) -> None:
        games = whole_number("the number of games", games, 1, MAX_GAMES)
        self._hold(np.zeros(games, TABLE), as_rules(rules), episode, reward)
        self.data["whole_game"] = self.episode == "game"

    def _hold(self, data: np.ndarray, rules: Rules, episode: Episode, reward: str) -> None:
        self.data, self.rules, self.packed = data, rules, pack_rules(rules)
        self.episode: Episode = one_of("episode", episode, EPISODES)
        self.reward = REWARDS.index(one_of("reward", reward, REWARDS))
        self.rewards = np.zeros((len(data), rules.players), np.float32)
        self.rows = np.arange(len(data))

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(renamed(state), data=migrated_tables(state["data"]), packed=pack_rules(state["rules"]))

    @classmethod
    def of_view(cls, view: View, reward: Reward = "margin") -> Self:
        """One game that holds only what the view knows, in which to ask a player for that seat's move."""
        if not isinstance(view, View):
            raise HeartsError(f"this needs a View, such as game.view(seat), not {type(view).__name__}")
        tables, table = cls.__new__(cls), known_table(view)
        tables._hold(table, view.rules, view.episode, reward)
        if tables.reward == TRICK:
            for team in map(list, view.rules.team_seats):
                table["paid"][0, team] = (table["penalty"] + table["bonus"])[0, team].sum()
        return tables

    @property
    def games(self) -> int:
        return len(self.data)

    @cached_property
    def layout(self) -> Layout:
        """Of the observations."""
        return observation_layout(self.rules)

    def take(self, games: Any) -> Self:
        taken = self._holding(self._records(rows := self.numbers(games)))
        taken.rewards = self.rewards.take(rows, axis=0)
        return taken

    def numbers(self, games: Any = None, distinct: bool = False) -> np.ndarray:
        """The int64 numbers of some games, which are given by number, by a mask or by a slice. None is all of them."""
        if not self._started:
            raise HeartsError("call reset() first")
        return self.rows if games is None or games is self.rows else self._checked(games, distinct)

    def seed(self, streams: np.ndarray, games: Any = None) -> None:
        """Set each game's two random streams, `[games, 2]` uint64: that of its deals, and that of its players."""
        rows = slice(None) if games is None else self._checked(games)
        self.data["deal_stream"][rows], self.data["rng"][rows] = streams[:, :1], streams[:, 1:]

    def seed_players(self, streams: Any, games: Any = None) -> None:
        """Set the stream from which players draw their moves in each game. It has no effect on the deals."""
        self.data["rng"][self.numbers(games), 0] = streams

    def start(self, games: Any = None, openings: np.ndarray = NO_OPENINGS) -> None:
        """Start these games anew, and make no observations."""
        rows = self.rows if games is None else self._checked(games)
        if len(openings) not in (0, len(rows)):
            raise HeartsError(f"{len(rows)} games cannot start from {len(openings)} openings")
        moves.start_games(self.data, self.packed, rows, openings)

    def move(self, actions: Any, games: Any = None) -> None:
        """Take an action in each of these games, or none if one is illegal. It is `step` without the observations.

        A finished hand stays on its table until `deal`, `last` or `step`. What the moves pay adds up in `rewards`.
        """
        rows = self.numbers(games, distinct=True)
        if type(actions) is not np.ndarray or actions.dtype is not WHOLE or actions.shape != rows.shape:
            actions = read_actions(actions, len(rows))
        if (place := moves.take_actions(self.data, self.packed, rows, actions, self.reward, self.rewards)) >= 0:
            reason = why_illegal(self.view(int(rows[place])), int(actions[place]))
            raise IllegalActionError(f"game {rows[place]}: {reason}" if self.games > 1 else reason)
        self.moved = True

    def deal(self, games: Any = None) -> None:
        """Deal where a hand is finished and the game has not ended. A truncated game gets its cards, but no turn."""
        moves.deal_next_hands(self.data, self.packed, self.numbers(games))

    def playing(self, games: Any = None) -> np.ndarray:
        """The numbers of those games in which a seat is to act."""
        rows = self.numbers(games)
        count = batching.list_playing(self.data, rows, out := np.empty(len(rows), WHOLE))
        return rows if count == len(rows) else out[:count]

    def turns(self, games: Any = None) -> np.ndarray:
        """The seat to act."""
        return self._field("turn", games)

    def move_counts(self, games: Any = None) -> np.ndarray:
        """How many cards have been picked for the pass or played in this hand."""
        return self._field("pick_count", games) + self._field("play_count", games)

    def hands_played(self, games: Any = None) -> np.ndarray:
        """How many hands of the game are finished."""
        return self._field("hands_played", games)

    def done(self, games: Any = None) -> np.ndarray:
        """Whether the game has ended or been truncated."""
        return self._field("outcome", games) != RUNNING

    def truncated(self, games: Any = None) -> np.ndarray:
        """Whether the game was cut short at `max_hands`."""
        return self._field("outcome", games) == TRUNCATED

    def totals(self, games: Any = None) -> np.ndarray:
        """`[games, players]`, over the finished hands."""
        return self._by_seat("totals", games)

    def scores(self, games: Any = None, *, adjusted: bool = True) -> np.ndarray:
        """`[games, players]`, of the last finished hand. Unless `adjusted`, without the effect of `exact_totals`."""
        scores = self._by_seat("scores", games)
        return scores if adjusted else scores - self._by_seat("adjustments", games)

    def tricks(self, games: Any = None) -> np.ndarray:
        """`[games, players]`: how many each seat has taken in this hand."""
        return self._by_seat("tricks", games)

    def shooters(self, games: Any = None) -> np.ndarray:
        """The seat that has shot the moon in this hand, or −1."""
        return self._field("shooter", games)

    def taken(self, card: int | str, games: Any = None) -> np.ndarray:
        """`[games, players]`: how many of that card each seat took, in the finished hand on the table."""
        return copies_taken(self._finished(games), self.rules, parse_card(card))

    def finished_hand(self, game: int) -> FinishedHand:
        """The finished hand on the table, with every card face up."""
        return finished_hand(self._finished([game])[0], self.rules)

    def transcripts(self, games: Any = None) -> Transcripts:
        """The hand on each table, with every card face up, for `BatchEnv.replay`."""
        rows = self.numbers(games)
        transcripts.transcribe(self.data, self.packed, rows, out := Transcripts.blank(self.rules, len(rows)))
        return out

    def view(self, game: int, seat: int | None = None) -> View:
        """What a seat in that game knows; by default the seat to act."""
        return known_at(View, self.data, whole_number("game", game, 0, len(self.numbers()) - 1), self.rules, seat)

    def observe(
        self, games: Any = None, seats: Any = None, observation: Observation | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Observations and int8 action masks, by default of the seats to act and of the batch's own kind."""
        rows, seats, layout = self._observers(games, seats, observation)
        return self._observe(rows, seats, layout, np.empty((len(rows), layout.size), layout.dtype))

    def state(self, games: Any = None, seats: Any = None, observation: Observation | None = None) -> np.ndarray:
        """`[games, layout.state_size]`: each observation, then the cards hidden from it."""
        rows, seats, layout = self._observers(games, seats, observation)
        states, _ = self._observe(rows, seats, layout, np.empty((len(rows), layout.state_size), layout.dtype))
        writing.reveal(self.data, self.packed, rows, seats, layout.size, "hidden_leftovers" in layout.slices, states)
        if "hidden_facts" in layout.slices:
            describe_hands(self.data, self.packed, rows, seats, states)
        return states

    def information_states(self, games: Any = None) -> np.ndarray:
        """A uint64 hash of all that the seat to act knows of this hand, as a key for tabular methods.

        It is the same wherever the seat sits, and leaves out the totals, and a dealer who makes no difference.
        """
        rows = self.numbers(games)
        transcripts.hash_knowledge(self.data, self.packed, rows, keys := np.empty(len(rows), np.uint64))
        return keys

    def action_masks(self, games: Any = None) -> np.ndarray:
        """`[games, 54]` booleans, for the seat to act."""
        legal = self._field("legal", games)[:, None].astype("<i8").view(np.uint8)
        return np.unpackbits(legal, axis=1, count=ACTIONS, bitorder="little").view(bool)

    def action_groups(self, games: Any = None) -> np.ndarray:
        """`[games, 54]`: for each legal action the highest that amounts to the same move, and −1 for the others."""
        rows = self.numbers(games)
        group_actions(self.data, self.packed, rows, groups := np.full((len(rows), ACTIONS), ILLEGAL, np.int8))
        return groups

    def draw_actions(self, probabilities: Any, games: Any = None) -> np.ndarray:
        """An action for each game, from `[games, 54]` probabilities and its players' stream."""
        rows, probabilities = self.numbers(games), np.ascontiguousarray(probabilities, float)
        if probabilities.ndim != 2 or len(probabilities) != len(rows):
            raise HeartsError(f"probabilities must be [{len(rows)}, {ACTIONS}], not {list(probabilities.shape)}")
        batching.draw_by_chances(self.data, rows, probabilities, actions := np.zeros(len(rows), WHOLE))
        return actions

    def player_streams(self, games: Any = None) -> np.ndarray:
        """The uint64 state of each game's stream for players, from which to seed a player's own random choices."""
        return self._field("rng", games)[:, 0]

    def forfeit_rewards(self, games: Any = None) -> np.ndarray:
        """Less than any legal way of playing on could pay, so that an illegal action is never worth taking."""
        played = self.hands_played(games)
        hands_left = self.rules.max_hands - played if self.episode == "game" else np.ones_like(played)
        return -1.0 - hand_swing(self.rules) * hands_left * (self.reward != WIN)

    def _checked(self, games: Any, distinct: bool = False) -> np.ndarray:
        plain = type(games) is np.ndarray and games.dtype is WHOLE and games.ndim == 1 and games.flags.carray
        inside, rising = batching.within(games, len(self.data)) if plain else (False, False)
        rows = games if inside else read_games(games, len(self.data))
        if distinct and not rising and len(rows) > 1 and (counts := np.bincount(rows)).max() > 1:
            raise HeartsError(f"game {counts.argmax()} is named more than once")
        return rows

    def _holding(self, records: np.ndarray) -> Self:
        """Other games of the same kind."""
        other = object.__new__(type(self))
        other.rules, other.packed, other.episode, other.reward = self.rules, self.packed, self.episode, self.reward
        other.data, other.rows = records, np.arange(len(records))
        other.rewards = np.zeros((len(records), self.rules.players), np.float32)
        return other

    def _records(self, rows: np.ndarray) -> np.ndarray:
        return self.data.view(RAW_TABLE).take(rows).view(TABLE)

    def _field(self, name: str, games: Any) -> np.ndarray:
        rows = self.numbers(games)
        return self.data[name].copy() if rows is self.rows else self.data[name][rows]

    def _by_seat(self, name: str, games: Any) -> np.ndarray:
        rows, players = self.numbers(games), self.rules.players
        return self.data[name][slice(None) if rows is self.rows else rows, :players].astype(WHOLE)

    def _finished(self, games: Any) -> np.ndarray:
        records = self._records(rows := self.numbers(games))
        if (unfinished := records["phase"] != SCORED).any():
            raise HeartsError(f"game {rows[unfinished][0]} has no finished hand on its table; `move` leaves one there")
        return records

    def _observers(
        self, games: Any, seats: Any, observation: Observation | None
    ) -> tuple[np.ndarray, np.ndarray, Layout]:
        rows, layout = (
            self.numbers(games),
            self.layout if observation is None else observation_layout(self.rules, observation),
        )
        if seats is None:
            return rows, self.data["turn"][rows], layout
        seats = np.ascontiguousarray(seats)
        if seats.shape != rows.shape or seats.dtype != WHOLE or not batching.within(seats, self.rules.players)[0]:
            raise HeartsError(f"seats must be {len(rows)} whole numbers from 0 to {self.rules.players - 1}")
        return rows, seats, layout

    def _observe(
        self, rows: np.ndarray, seats: np.ndarray, layout: Layout, out: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        masks = np.empty((len(rows), ACTIONS), np.int8)
        writing.observe(self.data, self.packed, layout.places, rows, seats, layout.size, out, masks)
        return out, masks


def encode(view: View, observation: Observation = "summary") -> np.ndarray:
    """The flat observation that an environment gives this seat."""
    return Tables.of_view(view).observe(None, np.array([view.seat], WHOLE), observation)[0][0]


def action_groups(view: View) -> tuple[tuple[int, ...], ...]:
    """The legal actions, sorted, with those together that amount to the same move."""
    tables = Tables.of_view(view)
    highest = tables.action_groups()[0].tolist()
    groups = itertools.groupby(from_bitboards(tables.data["legal"].item()), highest.__getitem__)
    return tuple(tuple(equals) for _, equals in groups)
