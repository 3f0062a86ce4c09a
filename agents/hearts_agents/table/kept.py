"""The games that outlast the command. Each is a file of one saved game, whose notes say how to play on."""

import dataclasses
import os
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError

from hearts_agents.runtime.files import write_atomically
from hearts_agents.runtime.importing import user_path
from hearts_agents.table.games import Retry, TableGame
from hearts_agents.table.session import Company
from hearts_env import HeartsError
from hearts_env.records.checking import checked_game
from hearts_env.records.notation import game_line
from hearts_env.records.reader import whole_lines


class RetryNotes(BaseModel):
    hand: int
    actions: list[int]
    undone: list[int]
    failure: str | None


class Notes(BaseModel):
    seed: int
    player_stream: Annotated[int, Field(ge=0, lt=2**64)]
    opponents: list[str]
    partner: str | None
    failure: str | None
    played_at: float | None
    recorded: dict[str, int]
    retries: list[RetryNotes]


def kept_folder() -> Path:
    return user_path(os.environ.get("XDG_STATE_HOME") or "~/.local/state") / "hearts" / "games"


def write_game(path: Path, game: TableGame) -> None:
    notes = Notes(
        seed=game.seed,
        player_stream=game.batch.player_streams().item(),
        opponents=list(game.company.opponents),
        partner=game.company.partner,
        failure=game.failure,
        played_at=game.played_at,
        recorded=game.recorded,
        retries=[
            RetryNotes(hand=each.hand, actions=[*each.hands[-1].actions], undone=[*each.undone], failure=each.failure)
            for each in game.retries
        ],
    )
    line = game_line(game.rules, "game", game.hands, game.players, notes.model_dump())
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise HeartsError(f"cannot make {path.parent}: {error.strerror}") from error
    write_atomically(path, line.encode(errors="replace"))


def read_game(path: Path, company: Company) -> TableGame:
    """It loads no agent. Of `company`, it takes the hinter and the networks."""
    values: Any = next((values for _, values in whole_lines(path)), None)
    try:
        saved, notes = checked_game(values, 1), Notes.model_validate(values.get("notes"))
        company = dataclasses.replace(company, opponents=notes.opponents, partner=notes.partner)
        game = TableGame(saved.rules, company, notes.seed, [hand.actions for hand in saved.all_hands])
        for each in notes.retries:
            game.retries.append(Retry(game, each.hand, each.actions, each.undone))
            game.retries[-1].failure = each.failure
    except ValidationError:
        raise HeartsError(f"cannot open {path}: its notes are not those of hearts play") from None
    except HeartsError as error:
        raise HeartsError(f"cannot open {path}: {error}") from None
    game.id, game.failure, game.played_at, game.recorded = path.stem, notes.failure, notes.played_at, notes.recorded
    game.batch.seed_players([notes.player_stream])
    return game
