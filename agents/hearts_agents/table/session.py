"""One game between a person, in seat 0, and agents."""

import dataclasses
import re
from collections.abc import Sequence

import numpy as np

from hearts_agents.players.player import AgentError
from hearts_agents.runtime.importing import Classes
from hearts_agents.seating.lineup import CALLER, Lineup
from hearts_agents.seating.loading import load_for_tables
from hearts_agents.table.advice import advice_of, load_onlooker
from hearts_agents.table.frames import (
    Json,
    Labels,
    advice_json,
    frame,
    game_facts,
    read_action_code,
    seat_names,
    sheet_row,
)
from hearts_agents.table.news import YOU, hand_summary, result
from hearts_env import BatchEnv, HeartsError, IllegalActionError, Rules, View
from hearts_env.cards import player_name
from hearts_env.history import FinishedHand
from hearts_env.records import SavedGame
from hearts_env.records.notation import Hand, UnfinishedHand

PERSON = 0


@dataclasses.dataclass(frozen=True)
class Company:
    """The agents that the command line names. Where it names none, the best built-in for the rules sits in."""

    opponents: Sequence[str] = ()  # Dealt round the table from the person's left, and repeated to fill it.
    hinter: str | None = None
    network: Classes = None
    partner: str | None = None  # Fills the person's team, if there is one. The opponents then skip those seats.

    def rivals(self, rules: Rules) -> list[int]:
        """The seats that the opponents fill."""
        own = rules.team_of(PERSON) if self.partner else (PERSON,)
        return [seat for seat in range(rules.players) if seat not in own]


class Session:
    """All that it tells is built from the person's `View` and the finished hands."""

    def __init__(self, rules: Rules, company: Company, seed: int | None = None) -> None:
        rivals = company.rivals(rules)
        partner = [company.partner] if company.partner and rules.teams else []
        if len(company.opponents) > len(rivals):
            seats = f"{rules.players} players{' and a partner' * len(partner)}"
            raise HeartsError(f"{len(company.opponents)} opponents are too many for {seats}")
        specs = list(company.opponents) or ["expert"]
        seating = [
            rivals.index(seat) % len(specs) if seat in rivals else len(specs) for seat in range(1, rules.players)
        ]
        specs += partner
        self.rules, self.company = rules, company
        self.players = ["human", *(specs[index] for index in seating)]
        self._labels = Labels([*specs, company.hinter or "expert"])
        self.names = seat_names([YOU, *self.players[1:]], self._labels)
        self.history: list[FinishedHand] = []
        self._sheet: list[Json] = []
        self.failure: str | None = None

        self.batch = batch = self._dealt(seed)
        self.starts = [batch.take([0])]  # Each hand as it was dealt.
        # One that the person named is checked now. The expert waits for the first hint, since torch is slow to load.
        self._hinter = load_onlooker(company.hinter, rules, company.network) if company.hinter else None
        self._hint: Json | None = None
        self._lineup = Lineup(batch, [load_for_tables(spec, rules, network=company.network) for spec in specs], seed)
        self._lineup.seat(batch.rows, np.array([[CALLER, *seating]]))
        self.opening_frames = self._open()

    def _dealt(self, seed: int | None) -> BatchEnv:
        batch = BatchEnv(1, self.rules, "game", seed=seed)
        batch.start()
        return batch

    def _open(self) -> list[Json]:
        return self._play_on()

    @property
    def view(self) -> View:
        return self.batch.view(0, PERSON)

    @property
    def over(self) -> bool:
        return self.failure is not None or self.batch.done().item()

    def state(self) -> Json:
        view = self.view
        ended = self.over and self.failure is None
        return game_facts(self.rules, "game", self.names, list(self._sheet), view.totals) | {
            "frame": frame(view, self.names),
            "summary": hand_summary(self.rules, self.names, self.history[-1]) if view.phase == "done" else None,
            "failure": self.failure,
            "result": result(self.rules, self.names, view.totals, view.truncated) if ended else None,
            "can_save": bool(self.history or self.failure),
        }

    def act(self, codes: Sequence[str]) -> list[Json]:
        """Take a card, a whole pass or the moon choice. Return a frame for each move up to the person's next."""
        view = self._on_turn()
        due = self.rules.pass_count if view.phase == "pass" else 1
        if len(codes) != due:
            raise IllegalActionError(f"Choose {due} {'cards to pass' if due > 1 else 'card'}, not {len(codes)}")
        # An unpassable card can be picked only once the others have gone.
        actions = sorted(map(read_action_code, codes), key=self.rules.unpassable.__contains__)
        try:
            for batch in (self.batch.take(self.batch.rows), self.batch):  # A trial first: a pass is all or nothing.
                for action in actions:
                    batch.move([action])
        except IllegalActionError as error:
            # In a pass, the engine's list of legal cards would lack the trial's picks, which the person still holds.
            refusal = str(error).partition("; the legal")[0] if view.phase == "pass" else str(error)
            raise IllegalActionError(_to_the_person(refusal)) from None
        self._hint = None
        return self._play_on()

    def deal(self) -> list[Json]:
        if self.over or self.view.phase != "done":
            raise HeartsError("The game is over" if self.over else "This hand is not finished")
        self.batch.deal()
        self.starts.append(self.batch.take([0]))
        return self._play_on()

    def hint(self) -> Json:
        """The hinter's move with its probabilities, or its whole pass."""
        view = self._on_turn()
        if self._hint is None:
            self._hinter = self._hinter or load_onlooker("expert", self.rules)
            trial, codes = self.batch.take([0]), []
            for _ in range(self.rules.pass_count if view.phase == "pass" else 1):
                advice = advice_json(advice_of(self._hinter, trial.view(0, PERSON)))
                codes.append(advice["choice"])
                trial.move([read_action_code(advice["choice"])])
            alone = len(codes) == 1  # The probabilities of a pass's last card would mislead.
            self._hint = {
                "agent": self._labels[self.company.hinter or "expert"],
                "actions": codes,
                "chances": {code: chance for code, chance in advice["chances"].items() if alone and chance >= 0.01},
                "groups": [group for group in advice["groups"] if alone and group["chance"] >= 0.01],
            }
        return self._hint

    def finished_hands(self) -> SavedGame:
        """For a review, which shows every card."""
        hands = tuple(self.history)
        return SavedGame(
            rules=self.rules,
            episode="game",
            players=(YOU, *self.players[1:]),
            hands=hands,
            unfinished=None,
            totals=hands[-1].totals if hands else (0,) * self.rules.players,
            done=self.batch.done().item(),
            truncated=self.batch.truncated().item(),
            line=0,
        )

    def hands_to_save(self, leaving: bool = False) -> list[Hand]:
        """The hand in progress shows every card, so it is saved only once it cannot be played on."""
        view, seats, count = self.view, range(self.rules.players), self.rules.pass_count
        if view.phase == "done" or not (self.failure or (leaving and (view.pick_count or view.plays))):
            return list(self.history)
        picks = _actions(self.batch)[: view.pick_count]
        unfinished = UnfinishedHand(
            deal=tuple(self.starts[-1].view(0, seat).hand for seat in seats),
            dealer=view.dealer,
            pass_offset=view.pass_offset,
            passes=tuple(tuple(picks[seat * count : (seat + 1) * count]) for seat in seats),
            plays=view.plays,
            totals=view.totals,
        )
        return [*self.history, unfinished]

    def _on_turn(self) -> View:
        if self.over or not (view := self.view).legal_actions:
            raise IllegalActionError("The game is over" if self.over else "The hand is over")
        return view

    def _play_on(self) -> list[Json]:
        """A frame of the present position, and one for each move that the agents then make."""
        shadow, frames = self.batch.take(self.batch.rows), [frame(self.view, self.names)]
        try:
            self._lineup.advance(self.batch.rows)
        except AgentError as error:
            self.failure = str(error)
        except Exception as error:  # A built-in's fault must not cost the person the game either.
            self.failure = f"{self.players[self.batch.view(0).seat]} raised {type(error).__name__}: {error}"
        if self.view.phase == "done":
            self.history.append(self.batch.finished_hand(0))
            self._sheet.append(sheet_row(self.rules, self.history[-1]))
        # The lineup has run ahead; the shadow follows it move by move, for the person to watch.
        for action in _actions(self.batch)[len(_actions(shadow)) :]:
            shadow.move([action])
            if (view := shadow.view(0, PERSON)).phase != "pass":
                frames.append(frame(view, self.names))
        return frames


def _actions(batch: BatchEnv) -> list[int]:
    actions = batch.transcripts().actions
    return actions[actions >= 0].tolist()


def _to_the_person(refusal: str) -> str:
    refusal = refusal.replace(player_name(PERSON), YOU).replace("You does", "You do").replace("You has", "You have")
    refusal = refusal.replace("it holds", "you hold")
    return re.sub(r" \(5[23]\)", "", refusal) + "."
