"""The table in a terminal."""

import itertools
import time
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from hearts_agents.report.wording import printable
from hearts_agents.table.frames import Json, action_name
from hearts_agents.table.games import TableGame
from hearts_agents.table.host import Host
from hearts_agents.table.news import partners, pass_rule
from hearts_agents.table.review import GameReview
from hearts_agents.table.session import PERSON
from hearts_env import HeartsError
from hearts_env.cards import card_code, parse_cards
from hearts_env.records import RecordWriter
from hearts_env.records.notation import MOON_CHOICES
from hearts_env.text.rule_book import card_values, house_rules

USUAL_FILE = "hearts.jsonl"
HELP = f"Type cards as QS, 10h or 2♣. Also: hint, last, scores, rules, save [FILE, or {USUAL_FILE}], help, quit."
PAUSE_SECONDS = 0.4


def plain_console() -> Console:
    """Names come from files and agents, so nothing in them is read as markup."""
    return Console(markup=False, emoji=False, highlight=False, soft_wrap=True)


def cards(codes: Iterable[str], legal: Iterable[str] | None = None) -> Text:
    def style(code: str) -> str:
        colour = "red" if code[-1] in "DH" else ""
        return colour if legal is None else f"{colour} {'bold' if code in legal else 'dim'}"

    return Text(" ").join(Text(action_name(code), style(code)) for code in codes)


def sides(game: Json) -> list[tuple[str, Sequence[int]]]:
    """The name and seats of each team, or else of each player."""
    names = game["names"]
    teams = [
        (f"{team['name']} ({', '.join(names[s] for s in team['seats'])})", team["seats"]) for team in game["teams"]
    ]
    return teams or [(name, [seat]) for seat, name in enumerate(names)]


def score_sheet(game: Json) -> Table:
    def score(hand: Json, seats: Sequence[int]) -> str:
        shot = ("sun " if hand.get("sun") else "moon ") * (hand["shooter"] in seats)
        landing = hand.get("landings", {}).get(seats[0])
        return f"{shot}{hand['scores'][seats[0]]}" + (f" ({landing[0]} → {landing[1]})" if landing else "")

    table = Table(box=box.SIMPLE, show_footer=True)
    table.add_column("Hand", "Total", justify="right")
    for name, seats in sides(game):
        table.add_column(Text(name), str(game["totals"][seats[0]]), justify="right", overflow="fold")
    for number, hand in enumerate(game["sheet"], 1):
        table.add_row(str(number), *(score(hand, seats) for _, seats in sides(game)))
    return table


def leftovers(game: Json, frame: Json) -> Text:
    return Text.assemble("The kitty is " if game["has_kitty"] else "The leftovers are ", cards(frame["leftovers"]))


class TerminalGame:
    def __init__(self, host: Host) -> None:
        self._host, self._session, self._console = host, host.latest, plain_console()
        self._say, self._names = self._console.print, host.latest.names
        self._shown: Json = {}
        self._unfinished = host.left_unfinished()

    def run(self) -> None:
        """Play until the game is over, or the person quits."""
        self._introduce()
        self._watch(self._session.opening_frames)
        if self._unfinished:
            offer = "Type resume to go on with your last game. {title}. {standing}"
            self._say(offer.format_map(self._unfinished.listing()), style="bold")
        while True:
            try:
                words = self._console.input(self._question(self._session.state()), markup=False).strip()
                if words.lower() in ("quit", "exit", "q") or (self._session.over and not words):
                    return
                self._obey(words)
            except EOFError:
                return self._say()
            except HeartsError as error:
                self._say(printable(str(error)), style="yellow")

    def _introduce(self) -> None:
        rules = self._session.rules
        partner = partners(rules, self._names, PERSON)
        opening = [card_values(rules), *house_rules(rules).values(), partner and f"{partner}.", HELP]
        self._say("\n".join(filter(None, opening)))

    def _resume(self, game: TableGame) -> None:
        if obstacle := self._host.obstacle(game):
            raise HeartsError(obstacle)
        self._session, self._names, self._shown = game, game.names, (state := game.state())["frame"]
        self._introduce()
        self._console.rule(f"Hand {self._shown['hand_number']}, playing to {game.rules.target_score}")
        self._say(score_sheet(state), soft_wrap=False)
        for seat, code in self._shown["trick"]:
            self._show_play(seat, code)

    def _keep_and_watch(self, frames: list[Json]) -> None:
        warning = self._host.keep(self._session)
        self._watch(frames)
        if warning:
            raise HeartsError(warning)

    def _question(self, game: Json) -> str:
        frame = game["frame"]
        if self._session.over:
            self._say(printable(game["failure"] or game["result"]), style="bold")
            return "Type save to keep the game, or press Enter to leave: "
        if frame["phase"] == "done":
            return "Press Enter for the next hand: "
        if frame["phase"] == "moon":
            moon = frame["moon"]
            return f"You shot the {moon['name']}! add {moon['points']} to the others, or subtract it from your total: "
        hand = frame["seats"][0]["hand"]
        legal = set(hand) - set(frame["unpassable"]) if frame["phase"] == "pass" else frame["legal"]
        suits = itertools.groupby(hand, lambda code: code[-1])
        self._say("Your hand:", Text("   ").join(cards(held, legal) for _, held in suits))
        if frame["phase"] == "pass":
            if limit := pass_rule(self._session.view):
                self._say(limit)
            return f"Pass {game['pass_count']} to {self._names[frame['pass_offset']]}: "
        return f"{'Play' if frame['trick'] else 'Lead'} one of {cards(frame['legal']).plain}: "

    def _obey(self, words: str) -> None:
        session, (command, _, rest) = self._session, words.partition(" ")
        if (latest := self._host.game(session.id)) is not session:
            self._resume(latest)
            raise HeartsError("The game has moved on in another window.")
        match command.lower():
            case "resume" if self._unfinished:
                self._resume(self._host.game(self._unfinished.id))
            case "hint":
                hint = session.hint()
                self._say(f"{hint['agent']} suggests", cards(hint["actions"]))
            case "last":
                trick = self._shown["last_trick"] or {"plays": [], "news": "No trick has been played in this hand."}
                for seat, code in trick["plays"]:
                    self._show_play(seat, code)
                self._say(trick["news"])
            case "scores":
                self._say(score_sheet(game := session.state()), soft_wrap=False)
                points = (f"{name} {self._shown['seats'][seats[0]]['points']}" for name, seats in sides(game))
                self._say("In this hand:", ", ".join(points))
            case "rules":
                self._say(*session.state()["rules"], card_values(session.rules), sep="\n")
            case "save":
                if not (hands := session.hands_to_save()):
                    raise HeartsError("No hand is finished yet.")
                writer = RecordWriter(rest.strip() or USUAL_FILE)
                writer.write(session.rules, "game", hands, session.players)
                self._say(f"Saved to {writer.path}")
            case "" if self._shown["phase"] == "done":
                self._keep_and_watch(session.deal())
            case "" | "help" | "?":
                self._say(HELP)
            case _:
                is_choice = words.lower() in MOON_CHOICES
                self._keep_and_watch(session.act([words] if is_choice else [*map(card_code, parse_cards(words))]))

    def _watch(self, frames: list[Json]) -> None:
        for frame in frames:
            before, self._shown = self._shown, frame
            if before.get("hand_number") != frame["hand_number"]:
                self._console.rule(f"Hand {frame['hand_number']}, playing to {self._session.rules.target_score}")
                if frame["phase"] != "pass":
                    self._say("No pass in this hand")
                continue
            if (received := frame["seats"][0]["received"]) and before["phase"] == "pass":
                self._say("You receive", cards(received))
            if frame["plays_made"] > before["plays_made"]:
                if self._console.is_terminal and before["turn"] != 0:
                    time.sleep(PAUSE_SECONDS)
                self._show_play(*(frame["trick"] or frame["last_trick"]["plays"])[-1])
                if not frame["trick"]:
                    self._say(frame["last_trick"]["news"], end="\n\n")
            if frame["leftovers"] and not before["leftovers"]:
                self._say(leftovers(self._session.state(), frame))
            if frame["phase"] == "done":
                game = self._session.state()
                self._say(game["summary"])
                if not frame["leftovers"] and game["sheet"][-1]["leftovers"]:
                    self._say(leftovers(game, game["sheet"][-1]))
                self._say(score_sheet(game), soft_wrap=False)

    def _show_play(self, seat: int, code: str) -> None:
        self._say(f"  {self._names[seat]:<{max(map(len, self._names))}} ", cards([code]))


def print_replay(review: GameReview, only_hand: int | None = None) -> None:
    """Every move of a game or of one hand, each beside what every chosen agent would have done."""
    console = plain_console()
    for rule in house_rules(review.saved.rules).values():
        console.print(rule)
    for number in [only_hand] if only_hand else range(1, len(review.saved.all_hands) + 1):
        hand = review.hand(number)
        names, frames = hand["names"], hand["frames"]
        width = max(map(len, names))
        console.rule(f"Hand {number} of {hand['hand_count']} ({hand['variant']})")
        for name, seat in zip(names, frames[0]["seats"], strict=True):
            console.print(f"{name:<{width}} ", cards(seat["hand"]))
        if frames[0]["leftovers"]:
            console.print(leftovers(hand, frames[0]))
        if hand["teams"]:
            console.print(" against ".join(name for name, _ in sides(hand)))
        for move, (frame, action) in enumerate(zip(frames, hand["actions"], strict=False)):
            if move == 0 or (frame["phase"] != "pass" and not frame["trick"]):
                console.print()
            verb = {"pass": "passes", "moon": "will"}.get(frame["phase"], "plays" if frame["trick"] else "leads")
            shown = cards([action])
            shown.pad_right(3 - len(shown))
            advice = (
                f"{name}: {_likeliest(review.advice(agent, number, move))}" for agent, name in enumerate(hand["agents"])
            )
            console.print(f"{names[frame['turn']]:<{width}} {verb:<6}", shown, Text("   " + "; ".join(advice), "dim"))
        if hand["summary"]:
            console.print(f"\n{hand['summary']}")
    console.print(score_sheet(hand), soft_wrap=False)
    console.print(hand["result"] or "The game was saved before its end.")


def _likeliest(advice: Json) -> str:
    """Equal cards are joined by slashes. The agent's own choice comes first."""
    ranked = sorted(advice["groups"], key=lambda group: (advice["choice"] not in group["actions"], -group["chance"]))
    likely = (group for group in ranked if group["chance"] >= 0.005)
    return ", ".join(f"{'/'.join(map(action_name, group['actions']))} {group['chance']:.0%}" for group in likely)
