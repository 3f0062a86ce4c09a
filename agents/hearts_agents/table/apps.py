"""What the pages may ask. No request names a path, or any agent but a built-in: those come from the command line."""

import functools
import threading
from collections.abc import Callable, Sequence
from typing import Annotated

import fastapi
from fastapi import FastAPI
from fastapi.responses import FileResponse
from pydantic import BaseModel, ConfigDict

from hearts_agents.runtime.workers import Workers
from hearts_agents.table.analyst import Analyst
from hearts_agents.table.frames import Json, Labels, numbered
from hearts_agents.table.games import TableGame
from hearts_agents.table.hand_list import Query
from hearts_agents.table.host import Host
from hearts_agents.table.review import FollowedFile, Review, TableReview
from hearts_agents.table.server import STATIC, StalePageError, page_app
from hearts_agents.table.session import Session
from hearts_agents.table.variants import OPPONENTS, BuiltIn, Switch, chosen_rules, menu
from hearts_env import HeartsError

AnyReview = Review | TableReview


class Wish(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Place(Wish):
    """The server has no game on the table: each page says which is its own."""

    game: str
    retry: int = 0


class Turn(Place):
    version: str  # Of the state that the page shows, so that a second tab or a double click cannot play twice.


class Move(Turn):
    actions: list[str]


class Branch(Place):
    hand: int
    move: int


class NewGame(Wish):
    variant: str
    players: int
    target_score: int
    opponents: BuiltIn | None = None
    partner: BuiltIn | None = None
    house_rules: list[Switch] | None = None


def play_app(host: Host) -> FastAPI:
    app, lock = page_app("play.html"), threading.Lock()
    review_of = functools.lru_cache(maxsize=4)(functools.partial(TableReview, host))
    _add_review_routes(app, review_of, app.state.background.enter_context(Workers(1)))
    app.get("/review/{game}")(lambda: FileResponse(STATIC / "replay.html"))
    app.get("/api/file/{game}")(lambda game: review_of(game).about() | {"id": game})

    def state(game: TableGame, retry: int = 0, warning: str | None = None) -> Json:
        return game.session(retry).state() | {
            "place": {"game": game.id, "retry": retry},
            "built_in": _built_in(game.company.opponents, host.company.opponents),
            "built_in_partner": _built_in([game.company.partner], [host.company.partner]),
            "is_kept": game.played_at is not None,
            "download": game.download(),
            "warning": warning or (None if game.session(retry).over else host.obstacle(game)),
        }

    def on_turn(turn: Turn) -> TableGame:
        game = host.game(turn.game)
        if turn.version != game.session(turn.retry).version:
            raise StalePageError("The game has moved on in another tab.")
        return game

    def change(turn: Turn, move: Callable[[Session], list[Json]]) -> Json:
        with lock:
            if obstacle := host.obstacle(game := on_turn(turn)):
                raise HeartsError(obstacle)
            frames = move(game.session(turn.retry))
            return state(game, turn.retry, host.keep(game, turn.retry > 0)) | {"frames": frames}

    @app.get("/api/game")
    def game(game: str | None = None, retry: int = 0) -> Json:
        with lock:
            return state(host.game(game), retry) | {"offer": not game and host.left_unfinished() is not None}

    @app.post("/api/act")
    def act(move: Move) -> Json:
        return change(move, lambda session: session.act(move.actions))

    @app.post("/api/deal")
    def deal(turn: Turn) -> Json:
        return change(turn, lambda session: session.deal())

    @app.post("/api/hint")
    def hint(turn: Turn) -> Json:
        with lock:
            return on_turn(turn).session(turn.retry).hint()

    @app.post("/api/retry")
    def retry(branch: Branch) -> Json:
        with lock:
            if obstacle := host.obstacle(game := host.game(branch.game)):
                raise HeartsError(obstacle)
            number = game.retry(branch.retry, branch.hand, branch.move)
            return state(game, number, host.keep(game, retrying=True))

    @app.post("/api/new")
    def new(wish: NewGame) -> Json:
        rules = chosen_rules(host.first_rules, wish.variant, wish.players, wish.target_score, wish.house_rules)
        with lock:
            game = host.new_game(rules, wish.opponents, wish.partner)
            return state(game, warning=host.keep(game)) | {"frames": game.opening_frames}

    @app.get("/api/games")
    def games() -> Json:
        with lock:
            recent, faults = host.recent()
            return {"games": [game.listing() for game in recent], "faults": faults}

    @app.get("/api/menu")
    def new_games() -> Json:
        opponents, partner = host.company.opponents, [*filter(None, [host.company.partner])]
        labels = Labels([*opponents, *partner])
        named = {"named": dict.fromkeys(opponents), "named_partner": partner}
        return menu(host.first_rules) | {key: [labels[spec] for spec in specs] for key, specs in named.items()}

    return app


def _built_in(seated: Sequence[str | None], named: Sequence[str | None]) -> str | None:
    """The one that the person chose instead of the command line's agents."""
    return seated[0] if len(seated) == 1 and seated[0] in OPPONENTS and [*seated] != [*named] else None


def replay_app(review: Review, first_game: int | None = None, hand: int = 1, move: int = 0) -> FastAPI:
    """The page opens on the list of hands, unless a game is given."""
    app = page_app("replay.html")
    workers = app.state.background.enter_context(Workers(2))
    followed, starts = FollowedFile(review, workers), {review.id: {"game": first_game, "hand": hand, "move": move}}

    def review_of(review_id: str) -> Review:
        if (latest := followed.review()).id != review_id:
            raise StalePageError("The file has been replaced.")
        return latest

    @app.get("/api/file")
    def file() -> Json:
        latest = followed.review()
        return latest.about() | {"id": latest.id, "start": first_game and starts.get(latest.id)}

    _add_review_routes(app, review_of, workers)
    return app


def _add_review_routes(app: FastAPI, review_of: Callable[[str], AnyReview], workers: Workers) -> None:
    """Each names its review, so that a page is never given a hand of another game or file."""
    analyst_of = functools.lru_cache(maxsize=4)(lambda review: Analyst(review.saved, workers))
    advising = threading.Lock()  # Only agents take turns, so a slow one holds up nothing else.
    routes = fastapi.APIRouter(prefix="/api/reviews/{review_id}")

    @routes.get("/hands")
    def hands(review_id: str, query: Annotated[Query, fastapi.Query()]) -> Json:
        review = review_of(review_id)
        analyst, reading = analyst_of(review), review.reading  # Before the list, which may be completed in between.
        listed, waiting = review.hands.find(query, analyst.losses())
        analyst.attend_to_list(waiting if query.analyse else ())
        for row in listed["rows"]:
            row["verdict"] = analyst.verdicts.get((row["game"], row["hand"], row["seat"]))
        faults = [*review.faults, *analyst.failures]
        return listed | {"reading": reading, "fault": next(iter(faults), None), "faults": len(faults)}

    @routes.get("/games/{game}/hands/{hand}")
    def hand(review_id: str, game: int, hand: int) -> Json:
        review = review_of(review_id)
        shown, listed = review.hand(game, hand), review.hands
        del shown["sheet"]  # It is as long as the game, so the page asks for it once.
        return shown | {"seated": [*map(listed.number_of, review.saved(game).players)], "players": listed.players}

    @routes.get("/games/{game}/sheet")
    def sheet(review_id: str, game: int) -> Json:
        return {"sheet": review_of(review_id).game(game).sheet}

    @routes.get("/games/{game}/hands/{hand}/moves/{move}/advice")
    def advice(review_id: str, game: int, hand: int, move: int, agent: int = 0) -> Json:
        with advising:
            return review_of(review_id).game(game).advice(agent, hand, move)

    @routes.get("/games/{game}/hands/{hand}/analysis")
    def analysis(review_id: str, game: int, hand: int, seat: int = 0, move: int | None = None) -> Json:
        """What is ready. `seat` is analysed first, then the position before `move`, then the seat that makes it."""
        review = review_of(review_id)
        saved, reading, analyst = review.saved(game), review.reading, analyst_of(review)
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

    app.include_router(routes)
