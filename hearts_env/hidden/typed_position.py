"""Reading a position as a person types it in from a real game."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from hearts_env.cards import (
    ADD_MOON,
    SUBTRACT_MOON,
    card_name,
    card_names,
    from_bitboards,
    parse_cards,
    player_name,
    to_bitboards,
    words_of,
)
from hearts_env.errors import HeartsError, listed, whole_number
from hearts_env.hidden.deductions import Followed, check_possible, follow
from hearts_env.inputs.openings import read_opening
from hearts_env.kernels.rules.knowing import moon_chooser, totals_end_the_game
from hearts_env.kernels.rules.moves import refresh_legal
from hearts_env.kernels.rules.table import NOBODY, PASSING, PLAYING, pack_rules
from hearts_env.knowledge import Knowledge, Phase
from hearts_env.rules import Rules

Cards: TypeAlias = str | Sequence[int | str]
Plays: TypeAlias = str | Sequence[int | str | tuple[int, int | str]]
_SEAT = re.compile(r"\b(?:player_?)?([0-9]{1,9})\s*:", re.IGNORECASE)


def typed_position(
    rules: Rules,
    hand: Cards,
    seat: int | None,
    plays: Plays,
    pass_offset: int | None,
    passed: Cards,
    received: Cards,
    leftovers: Cards,
    totals: str | Sequence[int] | None,
    dealer: int | None,
) -> Knowledge:
    """The arguments are those of `View.parse`."""
    held, given, got = _cards(hand, "hand"), _cards(passed, "passed"), _cards(received, "received")
    offset = _pass_offset(rules, pass_offset, bool(given or got))
    opening = read_opening(rules, None, offset, dealer, _totals(totals))[0]
    seat = None if seat is None else whole_number("seat", seat, 0, rules.players - 1)
    followed = _follow(rules, plays, seat, None if dealer is None else int(opening["dealer"]))
    table, picks = followed.table[0], rules.pass_count * (offset != 0)
    over = len(followed.plays) == rules.players * rules.hand_size
    chooser = _moon_chooser(rules, followed) if over else NOBODY
    if seat is None:
        seat = int(table["turn"]) if chooser == NOBODY else chooser
    opener = followed.plays[0][0] if followed.plays else seat
    phase: Phase = "pass" if len(given) < picks and not got and not followed.plays else "play"
    if over:
        phase = "moon"
    turn = int(table["turn"]) if followed.plays and phase == "play" else seat
    took = rules.leftover_count * int(table["first_taker"] == seat)
    known = Knowledge(
        rules=rules,
        episode="hand" if totals is None else "game",
        seat=seat,
        phase=phase,
        turn=turn,
        hand=held,
        legal_actions=_legal_actions(rules, followed, phase, held) if turn == seat else (),
        dealer=(opener - 1) % rules.players if dealer is None else int(opening["dealer"]),
        pass_offset=offset,
        pass_index=int(opening["pass_index"]),
        pick_count=seat * picks + len(given) if phase == "pass" else rules.players * picks,
        passed=given if phase == "pass" else _all_or_none(given, picks, "passed", seat),
        received=got if phase == "pass" else _all_or_none(got, picks, "received", seat),
        leftovers=_all_or_none(_cards(leftovers, "leftovers"), took, "leftovers", seat),
        plays=followed.plays,
        leader=None if phase == "pass" else int(table["leader"]) if followed.plays else seat,
        hearts_broken=bool(table["hearts_broken"]),
        points=tuple((table["penalty"] + table["bonus"])[: rules.players].tolist()),
        shooter=seat if phase == "moon" else None,
        scores=(0,) * rules.players,
        totals=tuple(opening["totals"][: rules.players].tolist()),
        hands_played=0,
        truncated=False,
    )
    check_possible(known, followed)
    _check_not_over(known, chooser)
    return known


def _cards(cards: Any, field: str) -> tuple[int, ...]:
    if isinstance(cards, str):  # As in `♠K-10-7`. Were it meant as a range, the count of the cards would show it.
        cards = re.sub(r"(?<=\w)[-–](?=\w)", " ", cards)
    return tuple(sorted(parse_cards(() if cards is None else cards, field)))


def _totals(totals: Any) -> Any:
    if not isinstance(totals, str):
        return totals
    words = words_of(totals.replace("−", "-"))
    return [int(word) if re.fullmatch(r"[-+]?[0-9]{1,12}", word) else word for word in words]


def _pass_offset(rules: Rules, offset: int | None, cards_changed_hands: bool) -> int:
    if offset is not None:
        return whole_number("pass_offset", offset, 0, rules.players - 1)
    offsets = set(rules.pass_offsets)
    if 0 in offsets and not cards_changed_hands:
        return 0
    if len(passes := offsets - {0}) > 1:
        raise HeartsError(f"give pass_offset, the number of seats to the left that the pass went: {sorted(passes)}")
    return max(passes, default=0)


def _read_plays(plays: Any) -> list[Any]:
    """Cards, and `(seat, card)` pairs where a seat is named."""
    read: list[Any] = []
    for part in [plays] if isinstance(plays, str) else listed("plays", () if plays is None else plays):
        if not isinstance(part, str):
            read.append(part)
            continue
        unnamed, *named = _SEAT.split(unicodedata.normalize("NFKC", part))
        read += parse_cards(unnamed, "plays")
        for seat, text in zip(named[::2], named[1::2], strict=True):
            if not (cards := parse_cards(text, "plays")):
                raise HeartsError(f"plays: no card follows {seat}:")
            read += [(int(seat), cards[0]), *cards[1:]]
    return read


def _follow(rules: Rules, plays: Any, seat: int | None, dealer: int | None) -> Followed:
    """The first seat that is named places all the others. If none is, the plays lead up to `seat`'s turn."""
    named: dict[int, int] = {}
    words = _read_plays(plays)
    for place, play in enumerate(words):
        if isinstance(play, tuple | list) and len(play) == 2:
            named[place], words[place] = whole_number("each seat in plays", play[0], 0, rules.players - 1), play[1]
    cards = parse_cards(words, "plays")
    if len(cards) > (most := rules.players * rules.hand_size):
        raise HeartsError(
            f"plays has {len(cards)} cards, but a hand ends after {most}, before {card_name(cards[most])}"
        )

    trial, leader = follow(rules, 0, cards, {}), 0
    if named:
        leader = named[min(named)] - trial.plays[min(named)][0]
    elif dealer is not None and rules.opening_lead == "dealer_left":
        leader = dealer + 1
    elif seat is not None:
        leader = seat - trial.table["turn"].item()
    return follow(rules, leader % rules.players, cards, named)


def _all_or_none(cards: tuple[int, ...], count: int, field: str, seat: int) -> tuple[int, ...]:
    if cards and len(cards) != count:
        needed = f"all {count} cards or none" if count else f"no cards for {player_name(seat)} in this hand"
        raise HeartsError(f"{field} takes {needed}, and has {card_names(cards)}")
    return cards


def _legal_actions(rules: Rules, followed: Followed, phase: Phase, hand: tuple[int, ...]) -> tuple[int, ...]:
    if phase == "moon":
        return ADD_MOON, SUBTRACT_MOON
    table = followed.table.copy()
    table["phase"], table["hand"] = PASSING if phase == "pass" else PLAYING, to_bitboards(hand)[0]
    refresh_legal(table, pack_rules(rules))
    return from_bitboards(table["legal"].item())


def _moon_chooser(rules: Rules, followed: Followed) -> int:
    """After the last trick, the cards that nobody played are the leftovers."""
    table, unplayed = followed.table.copy(), Counter(rules.deck) - Counter(card for _, card in followed.plays)
    table["leftovers"], table["leftovers_twice"] = to_bitboards(unplayed.elements())
    return moon_chooser(table, pack_rules(rules))


def _check_not_over(view: Knowledge, chooser: int) -> None:
    rules, totals = view.rules, view.totals
    if totals_end_the_game(np.array(totals, np.int64), pack_rules(rules)):
        raise HeartsError(f"the game is over: a total of {max(totals)} has reached the target of {rules.target_score}")
    if view.phase == "moon":
        if chooser not in rules.team_of(view.seat):
            raise HeartsError(f"the hand is over, and {player_name(view.seat)} has no moon to add or subtract")
        if chooser != view.seat:
            raise HeartsError(f"{player_name(chooser)} took the last penalty card, and so makes the moon choice")
        if view.episode != "game":
            raise HeartsError("give the totals: they decide whether to add a moon or subtract it")
