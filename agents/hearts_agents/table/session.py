"""Play between a person, in seat 0, and agents."""

import dataclasses
import re
import secrets
from collections.abc import Sequence

import numpy as np

from hearts_agents.players.player import AgentError, Player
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
    """All that it tells is built from the person's `View` and the finished hands.

    `past` has each hand's actions, for play that is taken up again. Its agents are then loaded at the next move.
    """

    def __init__(
        self, rules: Rules, company: Company, seed: int | None = None, past: Sequence[Sequence[int]] = ()
    ) -> None:
        rivals = company.rivals(rules)
        partner = [company.partner] if company.partner and rules.teams else []
        if len(company.opponents) > len(rivals):
            seats = f"{rules.players} players{' and a partner' * len(partner)}"
            raise HeartsError(f"{len(company.opponents)} opponents are too many for {seats}")
        opponents = list(company.opponents) or ["expert"]
        self._seating = [
            rivals.index(seat) % len(opponents) if seat in rivals else len(opponents)
            for seat in range(1, rules.players)
        ]
        self.rules, self.company, self.specs = rules, company, opponents + partner
        self.seed = secrets.randbits(64) if seed is None else seed
        self.players = ["human", *(self.specs[index] for index in self._seating)]
        self.labels = Labels([*self.specs, company.hinter or "expert"])
        self.names = seat_names([YOU, *self.players[1:]], self.labels)
        self.history: list[FinishedHand] = []
        self.hands: list[Hand] = []  # With the one in progress, as it stood when the agents last came to rest.
        self.failure: str | None = None
        self._sheet: list[Json] = []
        self._lineup: Lineup | None = None
        self._hinter: Player | None = None
        self._hint: Json | None = None

        self.batch = self._dealt()
        for actions in past:
            _play_again(self.batch, actions)
            self._note_hand()
        # One that the person named is checked now. The expert waits for the first hint, since torch is slow to load.
        if company.hinter and not past:
            self._hinter = load_onlooker(company.hinter, rules, company.network)
        self.opening_frames = [] if past else self._play_on(self._seated())

    @property
    def view(self) -> View:
        return self.batch.view(0, PERSON)

    @property
    def over(self) -> bool:
        return self.failure is not None or self.batch.done().item()

    @property
    def version(self) -> str:
        """It changes with every move and deal, and no restart changes it."""
        return f"{len(self.hands)}.{len(self.hands[-1].actions)}"

    def state(self) -> Json:
        view = self.view
        ended = self.over and self.failure is None
        return game_facts(self.rules, "game", self.names, list(self._sheet), view.totals) | {
            "frame": frame(view, self.names),
            "summary": hand_summary(self.rules, self.names, self.history[-1]) if view.phase == "done" else None,
            "failure": self.failure,
            "result": result(self.rules, self.names, view.totals, view.truncated) if ended else None,
            "version": self.version,
        }

    def act(self, codes: Sequence[str]) -> list[Json]:
        """Take a card, a whole pass or the moon choice. Return a frame for each move up to the person's next."""
        view = self._on_turn()
        due = self.rules.pass_count if view.phase == "pass" else 1
        if len(codes) != due:
            raise IllegalActionError(f"Choose {due} {'cards to pass' if due > 1 else 'card'}, not {len(codes)}")
        # An unpassable card can be picked only once the others have gone.
        actions = sorted(map(read_action_code, codes), key=self.rules.unpassable.__contains__)
        lineup = self._seated()
        try:
            for batch in (self.batch.take(self.batch.rows), self.batch):  # A trial first: a pass is all or nothing.
                for action in actions:
                    batch.move([action])
        except IllegalActionError as error:
            # In a pass, the engine's list of legal cards would lack the trial's picks, which the person still holds.
            refusal = str(error).partition("; the legal")[0] if view.phase == "pass" else str(error)
            raise IllegalActionError(_to_the_person(refusal)) from None
        self._hint = None
        return self._play_on(lineup)

    def deal(self) -> list[Json]:
        if self.over or self.view.phase != "done":
            raise HeartsError("The game is over" if self.over else "This hand is not finished")
        lineup = self._seated()
        self.batch.deal()
        return self._play_on(lineup)

    def hint(self) -> Json:
        """The hinter's move with its probabilities, or its whole pass."""
        view = self._on_turn()
        if self._hint is None:
            spec = self.company.hinter or "expert"
            self._hinter = self._hinter or load_onlooker(spec, self.rules, self.company.network)
            trial, codes = self.batch.take([0]), []
            for _ in range(self.rules.pass_count if view.phase == "pass" else 1):
                advice = advice_json(advice_of(self._hinter, trial.view(0, PERSON)))
                codes.append(advice["choice"])
                trial.move([read_action_code(advice["choice"])])
            alone = len(codes) == 1  # The probabilities of a pass's last card would mislead.
            self._hint = {
                "agent": self.labels[spec],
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
        """The hand in progress shows every card, so it is saved only once play has stopped."""
        return list(self.hands if self.failure or (leaving and self.hands[-1].actions) else self.history)

    def _dealt(self) -> BatchEnv:
        batch = BatchEnv(1, self.rules, "game", seed=self.seed)
        batch.start()
        return batch

    def _seated(self) -> Lineup:
        """The agents sit down at the first deal, since one with a memory must see each of its turns."""
        if self._lineup is None:
            batch, network = self._dealt(), self.company.network
            lineup = Lineup(
                batch, [load_for_tables(spec, self.rules, network=network) for spec in self.specs], self.seed
            )
            lineup.seat(batch.rows, np.array([[CALLER, *self._seating]]))
            for hand in self.hands:
                _play_again(batch, hand.actions, lineup)
            batch.seed_players(self.batch.player_streams())
            self.batch, self._lineup = batch, lineup
        return self._lineup

    def _note_hand(self) -> None:
        if self.view.phase == "done":
            self.history.append(self.batch.finished_hand(0))
            self._sheet.append(sheet_row(self.rules, self.history[-1]))
        self.hands = [*self.history] if self.view.phase == "done" else [*self.history, _unfinished(self.batch)]

    def _on_turn(self) -> View:
        if self.over or not (view := self.view).legal_actions:
            raise IllegalActionError("The game is over" if self.over else "The hand is over")
        return view

    def _play_on(self, lineup: Lineup) -> list[Json]:
        """A frame of the present position, and one for each move that the agents then make."""
        shadow, frames = self.batch.take(self.batch.rows), [frame(self.view, self.names)]
        try:
            lineup.advance(self.batch.rows)
        except AgentError as error:
            self.failure = str(error)
        except Exception as error:  # A built-in's fault must not cost the person the game either.
            self.failure = f"{self.players[self.batch.view(0).seat]} raised {type(error).__name__}: {error}"
        self._note_hand()
        # The lineup has run ahead; the shadow follows it move by move, for the person to watch.
        for action in _actions(self.batch)[len(_actions(shadow)) :]:
            shadow.move([action])
            if (view := shadow.view(0, PERSON)).phase != "pass":
                frames.append(frame(view, self.names))
        return frames


def _play_again(batch: BatchEnv, actions: Sequence[int], lineup: Lineup | None = None) -> None:
    batch.deal()
    for action in actions:
        if lineup and (index := lineup.seating[0, batch.turns().item()]) != CALLER and lineup.players[index].has_memory:
            lineup.actions(index, batch.rows)
        batch.move([action])


def _unfinished(batch: BatchEnv) -> UnfinishedHand:
    view, deck, rules = batch.view(0, PERSON), batch.transcripts().decks[0].tolist(), batch.rules
    picks, seats = _actions(batch)[: view.pick_count], range(rules.players)
    size, count = rules.hand_size, rules.pass_count
    return UnfinishedHand(
        deal=tuple(tuple(sorted(deck[seat * size : (seat + 1) * size])) for seat in seats),
        dealer=view.dealer,
        pass_offset=view.pass_offset,
        passes=tuple(tuple(picks[seat * count : (seat + 1) * count]) for seat in seats),
        plays=view.plays,
        totals=view.totals,
    )


def _actions(batch: BatchEnv) -> list[int]:
    actions = batch.transcripts().actions
    return actions[actions >= 0].tolist()


def _to_the_person(refusal: str) -> str:
    refusal = refusal.replace(player_name(PERSON), YOU).replace("You does", "You do").replace("You has", "You have")
    refusal = refusal.replace("it holds", "you hold")
    return re.sub(r" \(5[23]\)", "", refusal) + "."
