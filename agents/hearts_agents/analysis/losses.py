"""What `review` found, and the ways to show it."""

import dataclasses
import shlex
from collections.abc import Iterator
from typing import Any

from rich.console import Group, RenderableType
from rich.text import Text

from hearts_agents.analysis.moves import MoveReview
from hearts_agents.report.names import short_names
from hearts_agents.report.terminal import figures_table, plain_text
from hearts_agents.report.wording import counted, printable, with_interval
from hearts_env import __version__
from hearts_env.cards import action_code, action_names

KINDS, CAUSES = ("pass", "lead", "follow", "discard"), ("queen", "moons", "other")


@dataclasses.dataclass(frozen=True)
class PerHand:
    """A mean over hands, with the half-width of its 95% interval: None from one deal."""

    mean: float
    ci95: float | None

    def __str__(self) -> str:
        return with_interval(self.mean, self.ci95).removeprefix("+")


@dataclasses.dataclass(frozen=True, kw_only=True)
class WorstMove(MoveReview):
    """One of a player's mistakes, and where it is in the file."""

    game: int  # These two count from 1, as `hearts replay` does.
    hand: int
    replay: str  # The command that opens there.


@dataclasses.dataclass(frozen=True, kw_only=True)
class PlayerReview:
    """One player's losses. Each figure for a hand has a `mean` and a `ci95`.

    Attributes:
        lost: The margin that its moves gave up against the best ones found.
        by_kind: `lost`, split into `pass`, `lead`, `follow` and `discard`.
        by_cause: `lost`, split into `moons`, where the move changed who shot the moon; `queen`, from who took Q♠; and
            `other`.
    """

    name: str
    hands: int  # One for each seat that it had in each hand.
    choices: int  # Moves that had an alternative.
    mistakes: int
    margin: PerHand  # What it really scored.
    lost: PerHand
    by_kind: dict[str, PerHand]  # Each of these two adds up to `lost`.
    by_cause: dict[str, PerHand]
    worst: list[WorstMove]


@dataclasses.dataclass(frozen=True, kw_only=True, repr=False)
class Review:
    """What `review` found."""

    file: str
    hands: int
    policies: list[str]  # More than one only if the file mixes variants.
    players: list[PlayerReview]  # Whoever lost least is first.
    hearts_version: str = __version__

    def to_dict(self) -> dict[str, Any]:
        """Plain values, as `--json` prints them."""
        plain = dataclasses.asdict(self)
        for move in (move for player in plain["players"] for move in player["worst"]):
            move.update(best=list(move["best"]), card=action_code(move["action"]))
            move.update(best_cards=[*map(action_code, move["best"])])
        return plain

    def __repr__(self) -> str:
        return plain_text(self)

    def __rich__(self) -> Group:
        names = [Text(printable(name)) for name in short_names(player.name for player in self.players)]
        totals = figures_table("player", "hands", "points lost\na hand ± 95%", "mistakes\na hand", "margin\nscored")
        kinds, causes = figures_table("by move", *KINDS), figures_table("by cause", *CAUSES)
        for name, own in zip(names, self.players, strict=True):
            scored = with_interval(own.margin.mean, own.margin.ci95)
            totals.add_row(name, f"{own.hands:,}", str(own.lost), f"{own.mistakes / own.hands:.2f}", scored)
            kinds.add_row(name, *map(str, own.by_kind.values()))
            causes.add_row(name, *map(str, own.by_cause.values()))
        note = (
            "Points lost are the margin given up against the best move found, knowing only what the seat knew. "
            f"{printable(' and '.join(self.policies))} played the moves out. A figure near zero can be negative."
        )
        worst = (part for name, own in zip(names, self.players, strict=True) for part in _worst_moves(name, own))
        title = Text(f"{printable(self.file)}: {counted(self.hands, 'hand')}")
        return Group(title, totals, kinds, causes, Text(note, "dim"), *worst)


def replay_command(file: str, game: int, hand: int, move: int) -> str:
    file = f"./{file}" if file.startswith("-") else file
    return f"hearts replay {shlex.quote(file)} --game {game} --hand {hand} --move {move + 1}"


def _worst_moves(name: Text, own: PlayerReview) -> Iterator[RenderableType]:
    yield Text.assemble("\n", name, "'s worst moves" if own.worst else ": no clear mistake", style="bold")
    for move in own.worst:
        card, best = action_names([move.action]), action_names(move.best)
        verb = {"pass": "passed", "lead": "led", "follow": "followed with", "discard": "discarded"}.get(move.kind)
        where, loss = f" in trick {move.trick}" if move.trick else "", f"{move.lost:.1f} ± {move.ci95:.1f}"
        if move.win_chance_lost is not None:
            loss = f"{move.win_chance_lost:.0%} of the game" + f", and {loss} points" * bool(verb)
        what = f"{verb} {card}{where}; better {best}" if verb else f"chose to {card} the moon; better to {best} it"
        yield Text(f"  {loss}: {what}")
        # Never folded, so that it can be copied.
        yield Text(f"    {printable(move.replay)}", "dim", no_wrap=True, overflow="ignore")
