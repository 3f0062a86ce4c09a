"""Any number of tables, moved by row. `Game`, the environments and the agents all stand on this internal class."""

import itertools
from typing import Any, Literal, Self, get_args

import numpy as np

from hearts_env.cards import ACTIONS, from_bitboards
from hearts_env.errors import HeartsError, IllegalActionError, one_of, whole_number
from hearts_env.hidden.known_table import PHASES, known_table
from hearts_env.history import FinishedHand, adjustments_at, finished_hand, plays_at
from hearts_env.inputs.actions import why_illegal
from hearts_env.kernels.observations import writing
from hearts_env.kernels.observations.features.hidden import describe_hands
from hearts_env.kernels.rules import moves
from hearts_env.kernels.rules.equal_cards import ILLEGAL, group_actions
from hearts_env.kernels.rules.scoring import REWARDS, TRICK
from hearts_env.kernels.rules.table import NOBODY, PASSING, RUNNING, SCORED, TABLE, TRUNCATED, pack_rules
from hearts_env.layout import Layout, Observation, observation_layout
from hearts_env.rules import Rules, RulesSpec, as_rules
from hearts_env.view import Episode, View

Reward = Literal["margin", "points", "trick", "win"]
EPISODES: tuple[Episode, ...] = get_args(Episode)
MAX_TABLES = 1_000_000
FIELDS = TABLE.names or ()
RAW_TABLE = np.dtype((np.void, TABLE.itemsize))  # NumPy copies a record field by field, and this at once.
NO_OPENINGS = np.zeros(0, moves.OPENING)


def streams(seed: int | None, count: int) -> np.ndarray:
    """A deal stream and a luck stream for each table, `[count, 2]`. A table's pair does not depend on `count`."""
    if seed is not None:
        seed = whole_number("seed", seed, 0, 2**128)
    return np.random.SeedSequence(seed).generate_state(2 * count, np.uint64).reshape(count, 2)


class Tables:
    """Actions, openings and views are checked here. `rows` and `seats` are int64 arrays, and are trusted.

    A finished hand stays on its table until `deal` or `start`. `rewards` adds up until its reader clears it.
    """

    def __init__(
        self, count: int, rules: RulesSpec = "standard", episode: Episode = "hand", reward: Reward = "margin"
    ) -> None:
        count = whole_number("the number of games", count, 1, MAX_TABLES)
        self._hold(np.zeros(count, TABLE), as_rules(rules), episode, reward)
        self.data["whole_game"] = self.episode == "game"

    def _hold(self, data: np.ndarray, rules: Rules, episode: Episode, reward: Reward) -> None:
        self.data, self.rules, self.packed = data, rules, pack_rules(rules)
        self.episode: Episode = one_of("episode", episode, EPISODES)
        self.reward = REWARDS.index(one_of("reward", reward, REWARDS))
        self.rewards = np.zeros((len(data), rules.players), np.float32)
        self.rows = np.arange(len(data))

    def __len__(self) -> int:
        return len(self.data)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, data=_migrated(state["data"]), packed=pack_rules(state["rules"]))

    def take(self, rows: np.ndarray) -> Self:
        """Copies of these tables. A row may repeat."""
        taken = object.__new__(type(self))
        taken.__dict__.update(self.__dict__, rewards=self.rewards.take(rows, axis=0), rows=np.arange(len(rows)))
        taken.data = self.data.view(RAW_TABLE).take(rows).view(TABLE)
        return taken

    def seed(self, pairs: np.ndarray) -> None:
        """Set each table's streams; see `streams`."""
        self.data["deal_stream"], self.data["luck"] = pairs[:, :1], pairs[:, 1:]

    def start(self, rows: np.ndarray, openings: np.ndarray = NO_OPENINGS) -> None:
        """Begin new games, with a record from `read_opening` for each row, or none."""
        moves.start_games(self.data, self.packed, rows, openings)

    def deal(self, rows: np.ndarray) -> None:
        """Deal where a hand is scored and the game has not ended. A truncated game gets its cards, but no turn."""
        moves.deal_next_hands(self.data, self.packed, rows)

    def step(self, rows: np.ndarray, actions: np.ndarray) -> None:
        """Take an int64 action at each row, or none at all if one is illegal."""
        if (place := self.try_step(rows, actions)) >= 0:
            raise IllegalActionError(why_illegal(self.view(int(rows[place])), int(actions[place])))

    def try_step(self, rows: np.ndarray, actions: np.ndarray) -> int:
        """As `step`, but return the place of the first illegal action, or −1."""
        if actions.shape != rows.shape:
            raise HeartsError(f"expected {len(rows)} actions, not an array of shape {actions.shape}")
        return moves.take_actions(self.data, self.packed, rows, actions, self.reward, self.rewards)

    def observe(
        self, layout: Layout, rows: np.ndarray, seats: np.ndarray, out: tuple[np.ndarray, np.ndarray] | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Observations and action masks, in fresh arrays unless `out` is given."""
        out = out or (np.empty((len(rows), layout.size), layout.dtype), np.empty((len(rows), ACTIONS), np.int8))
        writing.observe(self.data, self.packed, layout.places, rows, seats, layout.size, *out)
        return out

    def state(self, layout: Layout, rows: np.ndarray, seats: np.ndarray) -> np.ndarray:
        states = np.empty((len(rows), layout.state_size), layout.dtype)
        self.observe(layout, rows, seats, out=(states, np.empty((len(rows), ACTIONS), np.int8)))
        writing.reveal(self.data, self.packed, rows, seats, layout.size, "hidden_leftovers" in layout.slices, states)
        if "hidden_facts" in layout.slices:
            describe_hands(self.data, self.packed, rows, seats, states)
        return states

    def action_groups(self, rows: np.ndarray) -> np.ndarray:
        """`[rows, 54]`: for each legal action the highest that amounts to the same move, and −1 for the others."""
        groups = np.full((len(rows), ACTIONS), ILLEGAL, np.int8)
        group_actions(self.data, self.packed, rows, groups)
        return groups

    def masks(self, rows: np.ndarray) -> np.ndarray:
        """`[rows, 54]` booleans, for the seat to act."""
        legal = self.data["legal"][rows, None].astype("<i8").view(np.uint8)
        return np.unpackbits(legal, axis=1, count=ACTIONS, bitorder="little").view(bool)

    def finished_hand(self, row: int) -> FinishedHand:
        """The hand that has just been scored at this table."""
        return finished_hand(self.data[row], self.rules)

    def view(self, row: int, seat: int | None = None) -> View:
        """What a seat knows; by default the seat to act."""
        players = self.rules.players
        # Far quicker than reading a record field by field.
        table: dict[str, Any] = dict(zip(FIELDS, self.data.item(row), strict=True))
        phase, turn, offset = table["phase"], table["turn"], table["pass_offset"]
        seat = turn if seat is None else whole_number("seat", seat, 0, players - 1)

        def pile(field: str, owner: int) -> tuple[int, ...]:
            return from_bitboards(table[field].item(owner), table[f"{field}_twice"].item(owner))

        def someone(field: str) -> int | None:
            return None if table[field] == NOBODY else table[field]

        took_leftovers = table["first_taker"] == seat
        return View(
            rules=self.rules,
            episode=self.episode,
            seat=seat,
            phase=PHASES[phase],
            turn=turn if table["outcome"] == RUNNING and phase != SCORED else None,
            hand=pile("hand", seat),
            legal_actions=from_bitboards(table["legal"]) if seat == turn else (),
            dealer=table["dealer"],
            pass_offset=offset,
            pass_index=table["pass_index"],
            pick_count=table["pick_count"],
            passed=pile("passed", seat),
            received=() if phase == PASSING else pile("passed", (seat - offset) % players),
            leftovers=from_bitboards(table["leftovers"], table["leftovers_twice"]) if took_leftovers else (),
            plays=plays_at(table),
            leader=someone("leader"),
            hearts_broken=bool(table["hearts_broken"]),
            points=tuple((table["penalty"] + table["bonus"]).tolist()[:players]),
            shooter=someone("shooter"),
            scores=tuple(table["scores"].tolist()[:players]),
            totals=tuple(table["totals"].tolist()[:players]),
            hands_played=table["hands_played"],
            truncated=table["outcome"] == TRUNCATED,
            adjustments=adjustments_at(table, self.rules),
        )

    @classmethod
    def of_view(cls, view: View, reward: Reward = "margin") -> Self:
        """One table that holds what the view knows. The hidden piles are empty."""
        if not isinstance(view, View):
            raise HeartsError(f"this needs a View, such as game.view(seat), not {type(view).__name__}")
        tables, table = cls.__new__(cls), known_table(view)
        tables._hold(table, view.rules, view.episode, reward)
        if tables.reward == TRICK:
            for team in map(list, view.rules.team_seats):
                table["paid"][0, team] = (table["penalty"] + table["bonus"])[0, team].sum()
        return tables


def encode(view: View, observation: Observation = "summary") -> np.ndarray:
    """The flat observation that an environment gives this seat."""
    tables = Tables.of_view(view)
    seats = np.array([view.seat], np.int64)
    return tables.observe(observation_layout(view.rules, observation), tables.rows, seats)[0][0]


def action_groups(view: View) -> tuple[tuple[int, ...], ...]:
    """The legal actions, sorted, with those together that amount to the same move."""
    tables = Tables.of_view(view)
    highest = tables.action_groups(tables.rows)[0].tolist()
    groups = itertools.groupby(from_bitboards(tables.data["legal"].item()), highest.__getitem__)
    return tuple(tuple(equals) for _, equals in groups)


def _migrated(stored: np.ndarray) -> np.ndarray:
    """Tables from any release. A field that they lack is zero, so a new field must mean the old play by that."""
    if stored.dtype == TABLE:
        # An unpickled dtype is a new object, which Numba would have to look up slowly and keep for ever.
        return stored.view(TABLE)
    tables = np.zeros(len(stored), TABLE)
    for field in set(FIELDS).intersection(stored.dtype.names or ()):
        tables[field] = stored[field]
    return tables
