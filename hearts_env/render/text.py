"""The table as plain text."""

import itertools

from hearts_env.cards import ADD_MOON, RANK_NAMES, SUBTRACT_MOON, SUIT_SYMBOLS, card_name, player_name
from hearts_env.render.position import Cards, Drawable, Position, read_position

_MOON_CHOICES = {ADD_MOON: f"add ({ADD_MOON})", SUBTRACT_MOON: f"subtract ({SUBTRACT_MOON})"}


def render_text(source: Drawable) -> str:
    """A `Game` with every hand open, or a `View` with only what its seat knows. It has no escape codes."""
    position = read_position(source)
    facts = {label: _cards(cards) for label, cards in position.piles.items()}
    facts["last hand"] = ", ".join(map(str, position.last_scores))
    facts["exact"] = position.landings
    facts["last trick"], facts["trick"] = _trick(position.last_trick), _trick(position.trick)
    facts["legal"] = " ".join(
        _MOON_CHOICES.get(action) or card_name(action) for seat in position.seats for action in seat.legal_actions
    )
    lines = [f"{label.capitalize() + ':':<12}{text}" for label, text in facts.items() if text]
    return "\n".join([position.title, "", *_seat_rows(position), "", *lines, position.status])


def _seat_rows(position: Position) -> list[str]:
    passes = position.viewer is None and any(seat.passed for seat in position.seats)
    rows = [("", "points", "total", "hand", "passed" if passes else "")]
    for seat in position.seats:
        name = f"{'>' if seat.has_turn else ' '} {seat.label}"
        rows.append((name, str(seat.points), str(seat.total), _hand(seat.hand), _cards(seat.passed) if passes else ""))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(row, "<>><<", widths, strict=True)).rstrip()
        for row in rows
    ]


def _hand(cards: Cards) -> str:
    shown = [card for card in cards if card is not None]
    if not shown:
        return _cards(cards)
    return "  ".join(
        " ".join([SUIT_SYMBOLS[suit], *(RANK_NAMES[card % 13] for card in held)])
        for suit, held in itertools.groupby(shown, lambda card: card // 13)
    )


def _cards(cards: Cards) -> str:
    shown = [card_name(card) for card in cards if card is not None]
    return " ".join(shown) if len(shown) == len(cards) else f"{len(cards)} face down"


def _trick(plays: tuple[tuple[int, int], ...]) -> str:
    return ", ".join(f"{player_name(seat)} {card_name(card)}" for seat, card in plays)
