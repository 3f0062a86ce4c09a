"""What the pages may ask. No request names a path, or any agent but a built-in: those come from the command line."""

import secrets
import threading
from collections.abc import Callable

from fastapi import FastAPI, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, ConfigDict

from hearts_agents.evaluation.matches.workers import Workers
from hearts_agents.report.wording import printable
from hearts_agents.table.frames import Json, Labels
from hearts_agents.table.host import Host
from hearts_agents.table.replay_routes import add_replay_routes
from hearts_agents.table.retry import Retry
from hearts_agents.table.review import Review, TableReview
from hearts_agents.table.server import STATIC, StalePageError, page_app
from hearts_agents.table.session import PERSON
from hearts_agents.table.variants import BuiltIn, Switch, chosen_rules, menu, table_sizes
from hearts_env import HeartsError
from hearts_env.records.notation import game_line

PERSONS_EFFORT = 4  # A person has few hands to review, so each gets more deals than `hearts review` gives it.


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
    add_replay_routes(app, review, app.state.background.enter_context(Workers(1)), {PERSON: PERSONS_EFFORT})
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
        def begin() -> list[Json]:
            rules = chosen_rules(host.first_rules, wish.variant, wish.players, wish.target_score, wish.house_rules)
            host.new_game(rules, wish.opponents, wish.partner)
            return host.session.opening_frames

        return change(wish, begin)

    @app.post("/api/retry")
    def retry(wish: SecondTry) -> Json:
        def begin() -> list[Json]:
            host.retry(wish.game, wish.hand, wish.move)
            return host.session.opening_frames

        return change(wish, begin)

    @app.post("/api/resume")
    def resume(turn: Turn) -> Json:
        def go_back() -> list[Json]:
            host.resume()
            return []

        return change(turn, go_back)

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
    add_replay_routes(app, review, workers, efforts={})

    @app.get("/api/file")
    def file() -> Json:
        start = first_game and {"game": first_game, "hand": hand, "move": move}
        return {"name": printable(review.path.name), "games": len(review), "first": first_game or 1, "start": start}

    return app
