"""Any number of tables, moved by row. `Game`, the environments and the agents all stand on this internal class."""

from typing import Any, Literal, Self, get_args

import numpy as np

from hearts_env.cards import ACTIONS, from_bitboards, parse_cards, to_bitboards
from hearts_env.errors import HeartsError, IllegalActionError, one_of, whole_number
from hearts_env.history import FinishedHand, finished_hand, plays_at
from hearts_env.kernels import encoding, moves
from hearts_env.kernels.scoring import REWARDS
from hearts_env.kernels.table import ENDED, NOBODY, PASSING, RUNNING, SCORED, TABLE, TRUNCATED, pack_rules
from hearts_env.layout import Layout, Observation, observation_layout
from hearts_env.opening import per_seat
from hearts_env.refusals import why_illegal
from hearts_env.rules import Rules, as_rules
from hearts_env.view import Episode, Phase, View

Reward = Literal["margin", "points", "trick", "win"]
MAX_TABLES = 1_000_000
PHASES: tuple[Phase, ...] = get_args(Phase)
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
        self, count: int, rules: Rules | str = "standard", episode: Episode = "hand", reward: Reward = "margin"
    ) -> None:
        count = whole_number("the number of games", count, 1, MAX_TABLES)
        self.rules = as_rules(rules)
        self.episode: Episode = one_of("episode", episode, get_args(Episode))
        self.reward = REWARDS.index(one_of("reward", reward, REWARDS))
        self.packed = pack_rules(self.rules)
        self.data = np.zeros(count, TABLE)
        self.data["whole_game"] = self.episode == "game"
        self.rewards = np.zeros((count, self.rules.players), np.float32)
        self.rows = np.arange(count)

    def __len__(self) -> int:
        return len(self.data)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # An unpickled dtype is a new object, which Numba would have to look up slowly and keep for ever.
        self.__dict__.update(state, data=state["data"].view(TABLE), packed=pack_rules(state["rules"]))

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
        out = out or (np.empty((len(rows), layout.size), np.float32), np.empty((len(rows), ACTIONS), np.int8))
        encoding.observe(self.data, self.packed, layout._places, rows, seats, *out)
        return out

    def state(self, layout: Layout, rows: np.ndarray, seats: np.ndarray) -> np.ndarray:
        hidden = np.empty((len(rows), layout.state_size - layout.size), np.float32)
        encoding.reveal(self.data, self.packed, rows, seats, hidden)
        return np.concatenate([self.observe(layout, rows, seats)[0], hidden], axis=1)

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
        )

    @classmethod
    def of_view(cls, view: View) -> Self:
        """One table that holds what the view knows. The hidden piles are empty."""
        tables = cls(1, view.rules, view.episode)
        rules, table = tables.rules, tables.data

        def seat_or_nobody(field: str, seat: int | None) -> int:
            return NOBODY if seat is None else whole_number(f"the view's {field}", seat, 0, rules.players - 1)

        def set_pile(field: str, owner: Any, cards: tuple[int, ...]) -> None:
            once, twice = to_bitboards(parse_cards(cards, f"the view's {field}"))
            table[field][(0, *owner)], table[f"{field}_twice"][(0, *owner)] = once, twice

        seat = whole_number("the view's seat", view.seat, 0, rules.players - 1)
        table["pass_index"] = _pass_index(view)
        seats, cards = _checked_plays(view)
        leader = seats[0] if len(seats) else seat_or_nobody("leader", view.leader)
        if not moves.replay_plays(tables.data, tables.packed, leader, seats, cards):
            raise HeartsError("the view's plays are out of turn")
        table["phase"] = PHASES.index(one_of("the view's phase", view.phase, PHASES))
        table["turn"] = max(table["turn"].item() if view.turn is None else seat_or_nobody("turn", view.turn), 0)
        table["outcome"] = TRUNCATED if view.truncated else ENDED if view.phase == "done" else RUNNING
        table["dealer"] = whole_number("the view's dealer", view.dealer, 0, rules.players - 1)
        table["shooter"] = seat_or_nobody("shooter", view.shooter)
        picks = rules.players * rules.pass_count if view.pass_offset else 0
        table["pick_count"] = whole_number("the view's pick_count", view.pick_count, 0, picks)
        table["hands_played"] = view.hands_played
        table["totals"][0, : rules.players] = per_seat(rules, view.totals, "the view's totals")
        table["scores"][0, : rules.players] = per_seat(rules, view.scores, "the view's scores")
        set_pile("hand", [seat], view.hand)
        set_pile("passed", [(seat - view.pass_offset) % rules.players], view.received)
        set_pile("passed", [seat], view.passed)
        set_pile("leftovers", [], view.leftovers)
        legal = [whole_number("each legal action", action, 0, ACTIONS - 1) for action in view.legal_actions]
        table["legal"] = to_bitboards(legal)[0]
        return tables


def encode(view: View, observation: Observation = "summary") -> np.ndarray:
    """The flat observation that an environment gives this seat."""
    tables = Tables.of_view(view)
    return tables.observe(observation_layout(view.rules, observation), tables.rows, np.array([view.seat]))[0][0]


def _pass_index(view: View) -> int:
    offsets = view.rules.pass_offsets
    index = whole_number("the view's pass_index", view.pass_index, 0, len(offsets) - 1)
    if offsets[index] != view.pass_offset:
        raise HeartsError(f"the view's pass_offset is not at its pass_index in {offsets}")
    return index


def _checked_plays(view: View) -> tuple[np.ndarray, np.ndarray]:
    rules = view.rules
    plays = np.array(view.plays, np.int64).reshape(-1, 2)
    if len(plays) > rules.players * rules.hand_size or ((plays < 0) | (plays >= (rules.players, 52))).any():
        raise HeartsError("the view's plays must be (seat, card) pairs from one hand")
    return plays[:, 0].copy(), plays[:, 1].copy()
