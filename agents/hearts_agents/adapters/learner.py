"""One learner's seat at each of many tables. Both Gymnasium environments are faces of this."""

import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, get_args

import numpy as np

from hearts_agents.adapters.opponents import Opponents, OpponentSpecs
from hearts_env import BatchEnv, Game, HeartsError, IllegalActionError, View
from hearts_env.cards import ACTIONS
from hearts_env.errors import one_of, whole_number
from hearts_env.game import game_at
from hearts_env.inputs.actions import not_an_action, why_illegal
from hearts_env.inputs.openings import read_options, streams
from hearts_env.recording import RecordPath, open_record
from hearts_env.rewards import OnIllegal

DRAWN = -1
_NO_SEATS = np.zeros(0, np.int64)


class Outcome(NamedTuple):
    """Of one action at each table, and of all that the opponents did in reply."""

    rewards: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray


class Starts(NamedTuple):
    """What a reset's options ask for, with an entry for each table."""

    openings: np.ndarray
    seats: np.ndarray


class LearnerSeats:
    """Between calls, each table waits for the learner or is over. Nothing restarts by itself."""

    def __init__(
        self,
        batch: BatchEnv,
        opponents: OpponentSpecs,
        seat: int | None,
        on_illegal: OnIllegal,
        record: RecordPath | None,
        *,
        keep_history: bool,
    ) -> None:
        self.batch, self.rules = batch, batch.rules
        self.layout = batch.layout
        self.on_illegal = one_of("on_illegal", on_illegal, get_args(OnIllegal))
        self.seats = np.zeros(batch.games, np.int64)
        self.ready = False
        self._usual_seat = self._read_seat(seat, DRAWN)
        self._forfeited, self._explained_forfeit = np.zeros(batch.games, bool), False
        self.seeded = False
        self._seed_shared(streams(0, 1)[0])  # A stand-in, to load the opponents by. Nothing is played before `seed`.
        # Opponents that have been replaced stay here until their last episode ends.
        self._opponents: dict[int, Opponents] = {}
        self._opponents_at, self._newest = np.zeros(batch.games, np.int64), 0
        self.set_opponents(opponents)
        self._keeps_history = keep_history or record is not None
        self._history: defaultdict[int, list[BatchEnv]] = defaultdict(list)
        self._writer = None if record is None else open_record(record)

    def __setstate__(self, state: dict[str, Any]) -> None:
        not_in_the_first_release = {"seeded": state["ready"], "_own_rngs": {}, "_seats_ahead": _NO_SEATS}
        self.__dict__.update(not_in_the_first_release | state)
        if "tables" in state:  # Earlier releases kept the bare tables, which their opponents share.
            self.batch = vars(self).pop("tables")
            self.batch.__class__, self.batch.layout, self.batch.moved = BatchEnv, self.layout, True

    def set_opponents(self, opponents: OpponentSpecs) -> None:
        self._opponents[self._newest + 1] = Opponents(self.batch, opponents, self._draw_seed())
        self._newest += 1
        self._dismiss_idle_opponents()

    def read_starts(self, options: Sequence[Mapping[str, Any] | None]) -> Starts:
        """`options` has one entry for all tables, or one for each. Nothing changes."""
        openings, seats = zip(*map(self._read_options, options), strict=True)
        count = self.batch.games
        return Starts(np.concatenate(openings).repeat(count // len(options)), np.resize(seats, count))

    def seed(self, pairs: np.ndarray) -> None:
        """Give every table new `streams`, and seed all that the tables share. A `reset` of them all must follow."""
        self.ready = False
        self.batch.seed(pairs)
        self._seed_shared(pairs[0])
        self._opponents[self._newest].reseed(self._draw_seed())
        self.seeded = True

    def seed_some(self, rows: np.ndarray, pairs: np.ndarray) -> None:
        """Leave the other tables' streams alone. From now on these draw their seats as a single env does."""
        self.batch.seed(pairs, rows)
        self._own_rngs |= {row: _generators(pair)[0] for row, pair in zip(rows.tolist(), pairs, strict=True)}

    def reset(self, rows: np.ndarray, starts: Starts) -> None:
        self.batch.start(rows, starts.openings[rows])
        self._begin(rows, starts.seats[rows])

    def restart(self, rows: np.ndarray) -> None:
        self.batch.start(rows)
        self._begin(rows, self._usual_seat)

    def step(self, rows: np.ndarray, actions: np.ndarray) -> Outcome:
        """Take an int64 action at each of these tables, none of which may be over. The outcome is of every table."""
        batch = self.started()
        try:
            batch.move(actions, rows)
            all_legal = True
        except IllegalActionError:
            all_legal = False
        self._play_on(rows if all_legal else self._step_with_forfeits(rows, actions))
        rewards = batch.rewards.take(self.rules.players * batch.rows + self.seats)
        batch.rewards.fill(0)
        truncated = batch.truncated()
        return Outcome(rewards, (batch.done() > truncated) | self._forfeited, truncated)

    def observe(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
        """Features, masks and infos, in fresh arrays."""
        seats, forfeited = self.seats[rows], self._forfeited[rows]
        (features, masks), totals = self.batch.observe(rows, seats), self.batch.totals(rows)
        if self._explained_forfeit:
            masks[forfeited] = 0
        return features, masks, {"action_mask": masks, "illegal": forfeited, "seat": seats, "totals": totals}

    def state(self) -> np.ndarray:
        return self.started().state(None, self.seats)

    def masks(self) -> np.ndarray:
        return self.started().action_masks() > self._forfeited[:, None]

    def sample_actions(self) -> np.ndarray:
        return self.started().sample_actions(self._sampling)

    def view(self, row: int) -> View:
        return self.started().view(row, self.seats[row])

    def game(self, row: int) -> Game:
        """A copy, so that nobody can move the opponents' cards through it."""
        return game_at(self.started().take(np.array([row])), self._history.get(row, ()))

    def started(self) -> BatchEnv:
        if not self.ready:
            raise HeartsError("call reset() first")
        return self.batch

    def _begin(self, rows: np.ndarray, seats: np.ndarray | int) -> None:
        self.ready = False
        self.seats[rows] = seats = np.where(seats == DRAWN, self._draw_seats(rows), seats)
        self._forfeited[rows], self._opponents_at[rows] = False, self._newest
        for row in rows.tolist() if self._history else ():
            self._history.pop(row, None)
        self._dismiss_idle_opponents()
        self._opponents[self._newest].sit(rows, seats)
        self._play_on(rows)

    def _draw_seats(self, rows: np.ndarray) -> np.ndarray:
        if len(self._seats_ahead) < len(rows):  # A call costs as much as a thousand draws, which come out the same.
            self._seats_ahead: np.ndarray = np.append(
                self._seats_ahead, self._rng.integers(self.rules.players, size=len(self.seats))
            )
        seats, self._seats_ahead = self._seats_ahead[: len(rows)], self._seats_ahead[len(rows) :]
        for place, row in enumerate(rows.tolist()) if self._own_rngs else ():
            if row in self._own_rngs:
                seats[place] = self._own_rngs[row].integers(self.rules.players)
        return seats

    def _play_on(self, rows: np.ndarray) -> None:
        batch = self.batch
        self.ready = False  # An opponent that raises leaves the turn its own, which the learner must not take.
        while len(rows):
            for number, opponents in self._opponents.items():
                opponents.play(rows[self._opponents_at[rows] == number] if len(self._opponents) > 1 else rows)
            if batch.episode == "hand" and not self._keeps_history:
                break
            rows = np.setdiff1d(rows, batch.playing(rows), assume_unique=True)
            for row in rows.tolist() if self._keeps_history else ():
                self._keep_hand(row)
            batch.deal(rows)
            rows = batch.playing(rows)
        self.ready = True

    def _keep_hand(self, row: int) -> None:
        self._history[row].append(self.batch.take(np.array([row])))
        if self._writer is not None and self.batch.done([row])[0]:
            players = self._opponents[int(self._opponents_at[row])].names(int(self.seats[row]))
            hands = [kept.finished_hand(0) for kept in self._history[row]]
            self._writer.write(self.rules, self.batch.episode, hands, players)

    def _step_with_forfeits(self, rows: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """Return the rows whose action was legal."""
        if (outside := (actions < 0) | (actions >= ACTIONS)).any():
            raise IllegalActionError(self._at(rows[outside][0], not_an_action(int(actions[outside][0]))))
        illegal = ~self.batch.action_masks(rows)[np.arange(len(rows)), actions]
        self._forfeit(rows[illegal], actions[illegal])
        self.batch.move(actions[~illegal], rows[~illegal])
        return rows[~illegal]

    def _forfeit(self, rows: np.ndarray, actions: np.ndarray) -> None:
        reason = self._at(rows[0], why_illegal(self.view(int(rows[0])), int(actions[0])))
        if self.on_illegal == "raise":
            raise IllegalActionError(reason)
        # Python shows each wording once, so naming the cards every time would flood an unmasked run.
        detail = "" if self._explained_forfeit else f" ({reason})"
        warnings.warn(f"an illegal action forfeits the episode{detail}; is the action mask in use?", stacklevel=5)
        self._explained_forfeit = self._forfeited[rows] = True
        self.batch.rewards[rows, self.seats[rows]] = self.batch.forfeit_rewards(rows)

    def _dismiss_idle_opponents(self) -> None:
        for number in list(self._opponents):
            if number != self._newest and number not in self._opponents_at:
                del self._opponents[number]

    def _read_options(self, options: Mapping[str, Any] | None) -> tuple[np.ndarray, int]:
        seat = None
        if isinstance(options, Mapping):
            options = dict(options)
            seat = options.pop("seat", None)
        return read_options(self.rules, options), self._read_seat(seat, self._usual_seat)

    def _read_seat(self, seat: int | None, default: int) -> int:
        return default if seat is None else whole_number("seat", seat, 0, self.rules.players - 1)

    def _seed_shared(self, pair: np.ndarray) -> None:
        self._rng, self._sampling = _generators(pair)
        self._seats_ahead = _NO_SEATS
        self._own_rngs: dict[int, np.random.Generator] = {}

    def _draw_seed(self) -> int:
        return int(self._rng.spawn(1)[0].integers(2**31))  # Spawning leaves the draws of seats as they were.

    def _at(self, row: Any, reason: str) -> str:
        return f"game {row}: {reason}" if self.batch.games > 1 else reason


def _generators(pair: np.ndarray) -> tuple[np.random.Generator, np.ndarray]:
    """One for the learner's seats, and a kernel's stream for sampled actions."""
    rng = np.random.default_rng(pair)
    return rng, rng.bit_generator.random_raw(1)
