"""What the pages may ask. No request names a path, or any agent but a built-in: those come from the command line."""

import secrets
import threading
from collections.abc import Callable
from typing import Annotated

import fastapi
from fastapi import FastAPI, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, ConfigDict

from hearts_agents.report.wording import printable
from hearts_agents.runtime.workers import Workers
from hearts_agents.table.analyst import Analyst
from hearts_agents.table.frames import Json, Labels, numbered
from hearts_agents.table.hand_list import Query
from hearts_agents.table.host import Host
from hearts_agents.table.retry import Retry
from hearts_agents.table.review import Review, TableReview
from hearts_agents.table.server import STATIC, StalePageError, page_app
from hearts_agents.table.variants import BuiltIn, Switch, chosen_rules, menu, table_sizes
from hearts_env import HeartsError
from hearts_env.records.notation import game_line


class Turn(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)
    version: str  # Of the state that the page shows, so that a second tab or a double click cannot play twice.


class Move(Turn):
    actions: list[str]


class NewGame(Turn):
    variant: str
    players: int
    target_score: int
    opponents: BuiltIn | None = None
    partner: BuiltIn | None = None
    house_rules: list[Switch] | None = None


class SecondTry(Turn):
    game: int
    hand: int
    move: int


def play_app(host: Host) -> FastAPI:
    app, lock, table, changes = page_app("play.html"), threading.Lock(), secrets.token_hex(8), 0
    variants, review = table_sizes(host.first_rules), TableReview(host)
    _add_replay_routes(app, review, app.state.background.enter_context(Workers(1)))
    app.get("/review")(lambda: FileResponse(STATIC / "replay.html"))

    def version() -> str:
        return f"{table}.{host.number}.{changes}"

    def state() -> Json:
        chosen = {"built_in": host.built_in, "built_in_partner": host.built_in_partner}
        return host.session.state() | chosen | {"version": version(), "number": host.number, "variants": variants}

    def check(seen: str) -> None:
        if "." in seen and not seen.startswith(table):
            raise StalePageError("The table was restarted, so the game that you were playing is gone.")
        if seen != version():
            raise StalePageError("The game has moved on in another tab.")

    def change(turn: Turn, move: Callable[[], list[Json]]) -> Json:
        nonlocal changes
        with lock:
            check(turn.version)
            frames = move()
            changes += 1
            try:
                host.record()
            except HeartsError as error:  # The move stands, and Save still works.
                return state() | {"frames": frames, "warning": str(error)}
            return state() | {"frames": frames}

    @app.get("/api/game")
    def game() -> Json:
        with lock:
            return state()

    @app.post("/api/act")
    def act(move: Move) -> Json:
        return change(move, lambda: host.session.act(move.actions))

    @app.post("/api/deal")
    def deal(turn: Turn) -> Json:
        return change(turn, lambda: host.session.deal())

    @app.post("/api/new")
    def new(wish: NewGame) -> Json:
        asked = (host.first_rules, wish.variant, wish.players, wish.target_score, wish.house_rules)
        return change(wish, lambda: host.new_game(chosen_rules(*asked), wish.opponents, wish.partner))

    @app.post("/api/retry")
    def retry(wish: SecondTry) -> Json:
        return change(wish, lambda: host.retry(wish.game, wish.hand, wish.move))

    @app.post("/api/resume")
    def resume(turn: Turn) -> Json:
        return change(turn, host.resume)

    @app.get("/api/menu")
    def new_games() -> Json:
        opponents, partner = host.company.opponents, [*filter(None, [host.company.partner])]
        labels = Labels([*opponents, *partner])
        named = {"named": dict.fromkeys(opponents), "named_partner": partner}
        return menu(host.first_rules) | {key: [labels[spec] for spec in specs] for key, specs in named.items()}

    @app.get("/api/file")
    def file() -> Json:
        with lock:
            retries = [number for number, session in enumerate(host.sessions, 1) if isinstance(session, Retry)]
            return {"name": "Your hands", "games": len(review), "retries": retries, "version": version()}

    @app.post("/api/hint")
    def hint(turn: Turn) -> Json:
        with lock:
            check(turn.version)
            return host.session.hint()

    @app.get("/api/saved")
    def saved(version: str | None = None) -> Response:
        with lock:
            if version is not None:
                check(version)
            session = host.session
            if not (hands := session.hands_to_save()):
                raise HeartsError("No hand is finished yet.")
            line = game_line(session.rules, "game", hands, session.players)
        download = {"Content-Disposition": 'attachment; filename="hearts.jsonl"'}
        return Response(line.encode(errors="replace"), media_type="application/jsonl", headers=download)

    return app


def replay_app(review: Review, first_game: int | None = None, hand: int = 1, move: int = 0) -> FastAPI:
    """The page opens on the list of hands, unless a game is given."""
    app = page_app("replay.html")
    workers = app.state.background.enter_context(Workers(2))
    workers.submit(review.list_hands)
    _add_replay_routes(app, review, workers)

    @app.get("/api/file")
    def file() -> Json:
        start = first_game and {"game": first_game, "hand": hand, "move": move}
        return {"name": printable(review.path.name), "games": len(review), "first": first_game or 1, "start": start}

    return app


def _add_replay_routes(app: FastAPI, review: Review | TableReview, workers: Workers) -> None:
    analyst = Analyst(review.saved, workers)
    advising = threading.Lock()  # Only agents take turns, so a slow one holds up nothing else.

    @app.get("/api/hands")
    def hands(query: Annotated[Query, fastapi.Query()]) -> Json:
        reading = review.reading  # Before the list, which may be completed in between.
        listed, waiting = review.hands.find(query, analyst.losses())
        analyst.attend_to_list(waiting if query.analyse else ())
        for row in listed["rows"]:
            row["verdict"] = analyst.verdicts.get((row["game"], row["hand"], row["seat"]))
        faults = [*review.faults, *analyst.failures]
        return listed | {"reading": reading, "fault": next(iter(faults), None), "faults": len(faults)}

    @app.get("/api/games/{game}/hands/{hand}")
    def hand(game: int, hand: int) -> Json:
        shown = review.game(game).hand(hand)
        del shown["sheet"]  # It is as long as the game, so the page asks for it once.
        return shown

    @app.get("/api/games/{game}/sheet")
    def sheet(game: int) -> Json:
        return {"sheet": review.game(game).sheet}

    @app.get("/api/games/{game}/hands/{hand}/moves/{move}")
    def chances(game: int, hand: int, move: int, agent: int = 0) -> Json:
        return advice(game, hand, move, agent)["chances"]

    @app.get("/api/games/{game}/hands/{hand}/moves/{move}/advice")
    def advice(game: int, hand: int, move: int, agent: int = 0) -> Json:
        with advising:
            return review.game(game).advice(agent, hand, move)

    @app.get("/api/games/{game}/hands/{hand}/analysis")
    def analysis(game: int, hand: int, seat: int = 0, move: int | None = None) -> Json:
        """What is ready. `seat` is analysed first, then the position before `move`, then the seat that makes it."""
        saved, reading = review.saved(game), review.reading
        numbered("hand", hand, len(saved.all_hands))
        seats = range(saved.rules.players)
        first, position = [numbered("seat", seat, len(seats), first=0)], None
        if move is not None:
            position = move, review.game(game).view(hand, move)
            first.append(position[1].seat)
        analyst.attend_to_hand(game, hand, dict.fromkeys([*first, *seats]), position)
        return {
            "verdicts": [analyst.verdicts.get((game, hand, each)) for each in seats],
            "position": None if move is None else analyst.positions.get((game, hand, move)),
            "seatings": review.hands.seatings(game, hand),
            "reading": reading,
        }
