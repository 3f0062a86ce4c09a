"""What the replay page may ask."""

import threading
from collections.abc import Mapping
from typing import Annotated

import fastapi

from hearts_agents.evaluation.matches.workers import Workers
from hearts_agents.table.analyst import Analyst
from hearts_agents.table.frames import Json, numbered
from hearts_agents.table.hand_list import Query
from hearts_agents.table.review import Review, TableReview


def add_replay_routes(
    app: fastapi.FastAPI, review: Review | TableReview, workers: Workers, efforts: Mapping[int, float]
) -> None:
    analyst = Analyst(review.saved, workers, efforts)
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
