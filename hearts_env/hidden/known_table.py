"""From a table's record to what a seat knows, and back."""

import dataclasses
import itertools
import struct
from typing import Any, TypeVar, get_args

import numpy as np

from hearts_env.cards import ACTIONS, from_bitboards, parse_cards
from hearts_env.errors import HeartsError, listed, one_of, whole_number
from hearts_env.history import adjustments_at, plays_at
from hearts_env.inputs.openings import per_seat
from hearts_env.kernels.rules.knowing import CHOOSING_A_CARD, MOST, MOST_ADJUSTED, NONE, REFUSED, write_knowledge
from hearts_env.kernels.rules.table import NOBODY, PASSING, RUNNING, SCORED, TABLE, TABLE_BYTES, TRUNCATED, pack_rules
from hearts_env.knowledge import Knowledge, Phase
from hearts_env.rules import Rules

PHASES: tuple[Phase, ...] = get_args(Phase)
_PILES = ("hand", "passed", "received", "leftovers")
FIELDS = TABLE.names or ()
Known = TypeVar("Known", bound=Knowledge)


def known_at(kind: type[Known], tables: np.ndarray, row: int, rules: Rules, seat: int | None) -> Known:
    """By default for the seat to act."""
    players = rules.players
    # Far quicker than reading a record field by field.
    table: dict[str, Any] = dict(zip(FIELDS, tables.item(row), strict=True))
    phase, turn, offset = table["phase"], table["turn"], table["pass_offset"]
    seat = turn if seat is None else whole_number("seat", seat, 0, players - 1)

    def pile(field: str, owner: int) -> tuple[int, ...]:
        return from_bitboards(table[field].item(owner), table[f"{field}_twice"].item(owner))

    def someone(field: str) -> int | None:
        return None if table[field] == NOBODY else table[field]

    took_leftovers = table["first_taker"] == seat
    return kind(
        rules=rules,
        episode="game" if table["whole_game"] else "hand",
        seat=seat,
        phase=PHASES[phase],
        turn=turn if table["outcome"] == RUNNING and phase != SCORED else None,
        hand=pile("hand", seat),
        legal_actions=from_bitboards(table["legal"]) if seat == turn else (),
        dealer=table["dealer"],
        pass_offset=offset,
        pass_index=table["pass_index"],
        pick_count=table["pick_count"],
        passed=pile("passed", seat),
        received=() if phase == PASSING else pile("passed", (seat - offset) % players),
        leftovers=from_bitboards(table["leftovers"], table["leftovers_twice"]) if took_leftovers else (),
        plays=plays_at(table),
        leader=someone("leader"),
        hearts_broken=bool(table["hearts_broken"]),
        points=tuple((table["penalty"] + table["bonus"]).tolist()[:players]),
        shooter=someone("shooter"),
        scores=tuple(table["scores"].tolist()[:players]),
        totals=tuple(table["totals"].tolist()[:players]),
        hands_played=table["hands_played"],
        truncated=table["outcome"] == TRUNCATED,
        adjustments=adjustments_at(table, rules),
    )


def known_table(view: Knowledge) -> np.ndarray:
    """An array of one table, which holds what the view knows. The hidden piles are empty."""
    table = _blank_table()
    # Checks in Python take longer than an agent's move, so they are left for a view that the kernel turns down.
    if _write(view, table) == REFUSED and _write(_checked(view), table) == REFUSED:
        raise HeartsError("the view's plays must be (seat, card) pairs from one hand, and none out of turn")
    return table


def table_for_choosing(view: Knowledge) -> np.ndarray | None:
    """`known_table`, if the view is plainly of a seat that must choose a card from a hand of the right size."""
    table = _blank_table()
    return table if _write(view, table) == CHOOSING_A_CARD else None


def _blank_table() -> np.ndarray:
    return np.ndarray(1, TABLE, bytearray(TABLE_BYTES))  # `np.zeros` would look at every field.


def _write(view: Knowledge, table: np.ndarray) -> int:
    turn, leader, shooter = view.turn, view.leader, view.shooter
    try:
        numbers = (
            view.seat,
            NONE if turn is None else turn,
            NONE if leader is None else leader,
            NONE if shooter is None else shooter,
            view.dealer,
            view.pass_index,
            view.pass_offset,
            view.pick_count,
            view.hands_played,
            PHASES.index(view.phase),
            view.episode == "game",
            bool(view.truncated),
            *(len(view.totals), *view.totals),
            *(len(view.scores), *view.scores),
            *(len(view.adjustments), *view.adjustments),
            *(len(view.legal_actions), *view.legal_actions),
            *(len(view.hand), *view.hand),
            *(len(view.passed), *view.passed),
            *(len(view.received), *view.received),
            *(len(view.leftovers), *view.leftovers),
            len(view.plays),
            *itertools.chain.from_iterable(view.plays),
        )
        packed = np.frombuffer(struct.pack(f"{len(numbers)}q", *numbers), np.int64)
    except (TypeError, ValueError, struct.error):
        return REFUSED
    return write_knowledge(table, pack_rules(view.rules), packed)


def _checked(view: Knowledge) -> Knowledge:
    """Name what is wrong with the view, or else give it in plain numbers."""
    rules = view.rules
    for field in ("seat", "turn", "leader", "shooter", "dealer"):
        if (seat := getattr(view, field)) is not None or field in ("seat", "dealer"):
            whole_number(f"the view's {field}", seat, 0, rules.players - 1)
    offsets = rules.pass_offsets
    offset = offsets[whole_number("the view's pass_index", view.pass_index, 0, len(offsets) - 1)]
    if offset != view.pass_offset:
        raise HeartsError(f"the view's pass_offset is not at its pass_index in {offsets}")
    whole_number("the view's pick_count", view.pick_count, 0, rules.players * rules.pass_count if offset else 0)
    whole_number("the view's hands_played", view.hands_played, 0, MOST)
    plain = {pile: parse_cards(getattr(view, pile), f"the view's {pile}") for pile in _PILES}
    for field in ("totals", "scores"):
        points = per_seat(rules, getattr(view, field), f"the view's {field}")
        plain[field] = [whole_number(f"each of the view's {field}", each, -MOST, MOST) for each in points]
    moved = listed("the view's adjustments", view.adjustments) and per_seat(rules, view.adjustments, "adjustments")
    plain["adjustments"] = [whole_number("each adjustment", each, -MOST_ADJUSTED, MOST_ADJUSTED) for each in moved]
    legal = listed("the view's legal_actions", view.legal_actions)
    plain["legal_actions"] = [whole_number("each legal action", action, 0, ACTIONS - 1) for action in legal]
    phase = one_of("the view's phase", view.phase, PHASES)
    return dataclasses.replace(view, phase=phase, pass_offset=offset, **plain)  # type: ignore[arg-type]
