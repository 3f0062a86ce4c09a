"""How a game is written on its line."""

import dataclasses
import json
from collections.abc import Iterable, Sequence
from typing import Any

from hearts_env.cards import ADD_MOON, SUBTRACT_MOON, card_code
from hearts_env.errors import HeartsError
from hearts_env.history import FinishedHand
from hearts_env.inputs.openings import per_seat
from hearts_env.rules import Rules
from hearts_env.view import Episode

FORMAT, VERSION = "hearts-game", 1
MAX_LINE = 16_000_000  # Characters. A hand takes 600 to 1,100.
MOON_CHOICES = {"add": ADD_MOON, "subtract": SUBTRACT_MOON}


@dataclasses.dataclass(frozen=True, kw_only=True)
class UnfinishedHand:
    """A hand that was broken off. Its fields mean what `FinishedHand`'s do, but `totals` are those before it."""

    deal: tuple[tuple[int, ...], ...]
    dealer: int
    pass_offset: int
    passes: tuple[tuple[int, ...], ...]
    plays: tuple[tuple[int, int], ...]
    totals: tuple[int, ...]

    @property
    def actions(self) -> tuple[int, ...]:
        return (*(card for cards in self.passes for card in cards), *(card for _, card in self.plays))


Hand = FinishedHand | UnfinishedHand


def totals_before(hand: Hand) -> list[int]:
    if isinstance(hand, UnfinishedHand):
        return list(hand.totals)
    return [total - score for total, score in zip(hand.totals, hand.scores, strict=True)]


def game_line(
    rules: Rules, episode: Episode, hands: Sequence[Hand], players: Sequence[str] | None = None, notes: Any = None
) -> str:
    if episode == "hand" and len(hands) != 1:
        raise HeartsError(f"an episode of one hand cannot be saved with {len(hands)} hands")
    game: dict[str, Any] = {"format": FORMAT, "version": VERSION, "episode": episode}
    if players is not None:
        game["players"] = [str(name) for name in per_seat(rules, players, "players")]
    if any(starting_totals := totals_before(hands[0])):
        game["starting_totals"] = starting_totals
    game |= {"hands": [_written_hand(hand, rules.players) for hand in hands], "rules": rules.to_dict()}
    if notes is not None:
        game["notes"] = notes
    line = json.dumps(game, ensure_ascii=False) + "\n"
    if len(line) > MAX_LINE:
        raise HeartsError(f"a game of {len(hands):,} hands is too long to save: a line holds {MAX_LINE:,} characters")
    return line


def _written_hand(hand: Hand, players: int) -> dict[str, Any]:
    written: dict[str, Any] = {"dealer": hand.dealer, "pass_offset": hand.pass_offset}
    written["deal"] = [_written_cards(cards) for cards in hand.deal]
    if any(hand.passes):
        written["passes"] = [_written_cards(cards) for cards in hand.passes]
    tricks = (hand.plays[start : start + players] for start in range(0, len(hand.plays), players))
    written["tricks"] = [[trick[0][0], _written_cards(card for _, card in trick)] for trick in tricks]
    if isinstance(hand, UnfinishedHand):
        return written | {"unfinished": True}
    if hand.moon_action is not None:
        written["moon"] = "add" if hand.moon_action == ADD_MOON else "subtract"
    return written | {"scores": hand.scores}


def _written_cards(cards: Iterable[int]) -> str:
    return " ".join(map(card_code, cards))
