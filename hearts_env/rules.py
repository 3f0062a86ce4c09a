"""Every rule of the game as one frozen value, and the presets."""

import dataclasses
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, TypeAlias, get_args

from hearts_env.cards import CLUBS, HEARTS, card_code, parse_cards
from hearts_env.errors import HeartsError, listed, one_of, suggestion, switch, whole_number
from hearts_env.rule_values import (
    MAX_CARD_POINTS,
    MAX_SCORE,
    USUAL_POINTS,
    CardPoints,
    FrozenPoints,
    read_exact_totals,
    read_points,
)

Moon = Literal["choose", "add", "subtract", "off"]
QueenBreaksHearts = Literal["discarded", "always", "never"]
OpeningLead = Literal["lowest_club", "any_club", "dealer_left"]
Ties = Literal["shared", "play_on"]
Leftovers = Literal["refuse", "first_trick"]

MAX_PLAYERS = 10
MAX_CYCLE = 1000
MAX_EXACT_TOTALS = 100
_ALWAYS_WRITTEN = 16  # The first release's fields. Later ones are written only when set, to keep its files the same.

_SMALL = {"pass_offsets": [0], "points_on_first_trick": True, "must_break_hearts": False, "moon": "add"}


def _all_but(deck: str) -> list[int]:
    return sorted(set(range(52)).difference(parse_cards(deck)))


PRESETS: dict[str, dict[str, Any]] = {
    "standard": {},
    "casual": {"points_on_first_trick": True, "queen_breaks_hearts": "never", "moon": "add"},
    "three_player": {"players": 3, "removed": ["2D"]},
    "five_player": {"players": 5, "removed": ["2C", "2D"]},
    "omnibus": {"card_points": {"JD": -10}},
    "black_maria": {
        "players": 3,
        "removed": ["2C"],
        "pass_offsets": [2],
        "opening_lead": "dealer_left",
        "points_on_first_trick": True,
        "must_break_hearts": False,
        "card_points": {"KS": 10, "AS": 7},
    },
    "cancellation": {"players": 6, "decks": 2, "opening_lead": "dealer_left"},
    "openspiel": {"queen_breaks_hearts": "always", "moon": "add"},
    "five_player_kitty": {"players": 5, "removed": ["2C"], "leftovers": "first_trick"},
    "partnership": {"teams": [0, 1, 0, 1]},
    "spot": {"card_points": {13 * HEARTS + rank: rank + 2 for rank in range(13)} | {"QS": 25}, "target_score": 500},
    "mini": _SMALL | {"players": 3, "removed": _all_but("2C 3C 4C 2H 3H 4H JS QS KS"), "opening_lead": "dealer_left"},
    "mini_four": _SMALL | {"removed": _all_but("2C 3C 4C 5C 2H 3H 4H 5H JS QS KS AS")},
}
SMALL_PRESETS = ("mini", "mini_four")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Rules:
    """One variant of Hearts. The defaults are the `standard` preset; docs/rules.md explains each field."""

    players: int = 4
    decks: int = 1
    removed: Sequence[int | str] = ()
    target_score: int = 100
    pass_offsets: Sequence[int] = None  # type: ignore[assignment]  # Becomes the usual cycle for the table's size.
    pass_count: int = 3
    moon: Moon = "choose"
    queen_breaks_hearts: QueenBreaksHearts = "discarded"
    must_break_hearts: bool = True
    points_on_first_trick: bool = False
    opening_lead: OpeningLead = "lowest_club"
    lead_hearts_instead_of_queen: bool = False
    card_points: Mapping[Any, int] = dataclasses.field(default_factory=dict)
    no_trick_bonus: int = 0
    ties: Ties = "shared"
    max_hands: int = 1000
    # A pickle from before a field was added reads it from the class, so each of these has a plain default.
    leftovers: Leftovers = "refuse"
    teams: Sequence[int] = ()
    moon_needs_bonus: bool = False
    sun: bool = False
    exact_totals: Mapping[Any, int] = FrozenPoints({})
    unpassable: Sequence[int | str] = ()

    def __post_init__(self) -> None:
        for field, value in self._tidy_fields().items():
            object.__setattr__(self, field, value)
        self._refuse_contradictions()

    def __hash__(self) -> int:
        return hash(self._spelling)

    def __eq__(self, other: object) -> bool:
        return self._spelling == other._spelling if isinstance(other, Rules) else NotImplemented

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name != "_spelling"}

    @cached_property
    def _spelling(self) -> str:
        """Rules are the key of several caches at every move, and one string compares sooner than the fields."""
        return repr(self)

    @classmethod
    def preset(cls, name: str = "standard", /, **changes: Any) -> "Rules":
        """A named variant, with any fields changed. `card_points` goes over the preset's own."""
        name = one_of("rules", name, PRESETS)
        known = [field.name for field in dataclasses.fields(cls)]
        for field in changes:
            if field not in known:
                raise HeartsError(f"there is no rule {field!r}; {suggestion(field, known)}")
        preset = PRESETS[name]
        points = read_points(preset.get("card_points", {})) | read_points(changes.get("card_points", {}))
        fields: dict[str, Any] = preset | changes | {"card_points": points}
        if name == "black_maria" and "pass_offsets" not in changes:  # To the right, at any table.
            fields["pass_offsets"] = [whole_number("players", fields["players"], 3, MAX_PLAYERS) - 1]
        return cls(**fields)

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON or TOML, which `Rules(**values)` reads back. A house rule that is off is left out."""
        values = self._plain_values()
        for field in dataclasses.fields(self)[_ALWAYS_WRITTEN:]:
            if getattr(self, field.name) == field.default:
                del values[field.name]
        return values

    def changes_from(self, other: "Rules") -> dict[str, Any]:
        """The fields in which these rules differ from the other's, as plain values."""
        theirs = other._plain_values()
        return {field: value for field, value in self._plain_values().items() if value != theirs[field]}

    @cached_property
    def deck(self) -> tuple[int, ...]:
        """Every card in play, sorted; with two decks, each of them twice."""
        return tuple(card for card in range(52) if card not in self.removed for _ in range(self.decks))

    @cached_property
    def hand_size(self) -> int:
        return len(self.deck) // self.players

    @cached_property
    def leftover_count(self) -> int:
        """How many cards are dealt to nobody."""
        return len(self.deck) % self.players

    @cached_property
    def team_seats(self) -> tuple[tuple[int, ...], ...]:
        """The seats of each team, with seat 0's team first. Without `teams`, each seat is a team of its own."""
        teams = self.teams or range(self.players)
        return tuple(tuple(seat for seat, own in enumerate(teams) if own == team) for team in dict.fromkeys(teams))

    @cached_property
    def team_size(self) -> int:
        return len(self.team_seats[0])

    def team_of(self, seat: int) -> tuple[int, ...]:
        """The seat and its partners, in order."""
        seat = whole_number("seat", seat, 0, self.players - 1)
        return next(team for team in self.team_seats if seat in team)

    @cached_property
    def points(self) -> tuple[int, ...]:
        """What each of the 52 cards costs whoever takes it."""
        return tuple(self.card_points.get(card_code(card), USUAL_POINTS[card]) for card in range(52))

    @cached_property
    def moon_points(self) -> int:
        """The sum of all penalty cards."""
        return sum(max(self.points[card], 0) for card in self.deck)

    def _plain_values(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)} | {
            "removed": [card_code(int(card)) for card in self.removed],
            "pass_offsets": list(self.pass_offsets),
            "card_points": dict(self.card_points),
            "teams": list(self.teams),
            "exact_totals": {str(total): value for total, value in self.exact_totals.items()},
            "unpassable": [card_code(int(card)) for card in self.unpassable],
        }

    def _tidy_fields(self) -> dict[str, Any]:
        players = whole_number("players", self.players, 3, MAX_PLAYERS)
        offsets = _usual_offsets(players) if self.pass_offsets is None else listed("pass_offsets", self.pass_offsets)
        switches = [field.name for field in dataclasses.fields(self) if field.type is bool]
        teams, unpassable = (() if given is None else given for given in (self.teams, self.unpassable))
        return {
            "players": players,
            "decks": whole_number("decks", self.decks, 1, 2),
            "removed": tuple(sorted(parse_cards(self.removed, "removed"))),
            "target_score": whole_number("target_score", self.target_score, 1, MAX_SCORE),
            "pass_offsets": tuple(whole_number("each of pass_offsets", offset, 0, players - 1) for offset in offsets),
            "pass_count": whole_number("pass_count", self.pass_count, 0, 52),
            "moon": one_of("moon", self.moon, get_args(Moon)),
            "queen_breaks_hearts": one_of("queen_breaks_hearts", self.queen_breaks_hearts, get_args(QueenBreaksHearts)),
            "opening_lead": one_of("opening_lead", self.opening_lead, get_args(OpeningLead)),
            "card_points": CardPoints(read_points(self.card_points)),
            "no_trick_bonus": whole_number("no_trick_bonus", self.no_trick_bonus, -MAX_CARD_POINTS, 0),
            "ties": one_of("ties", self.ties, get_args(Ties)),
            "max_hands": whole_number("max_hands", self.max_hands, 1, 1_000_000),
            "leftovers": one_of("leftovers", self.leftovers, get_args(Leftovers)),
            "teams": tuple(whole_number("each of teams", team, 0, 99) for team in listed("teams", teams)),
            "exact_totals": read_exact_totals(self.exact_totals),
            "unpassable": tuple(sorted(set(parse_cards(unpassable, "unpassable")))),
        } | {field: switch(field, getattr(self, field)) for field in switches}

    def _refuse_contradictions(self) -> None:
        cards = len(self.deck)
        if len(set(self.removed)) < len(self.removed):
            raise HeartsError("removed names a card twice; naming it once takes it out of every deck")
        if self.hand_size == 0:
            raise HeartsError(f"removed leaves {cards} cards, too few for {self.players} players")
        if self.decks == 1 and self.leftover_count and self.leftovers == "refuse":
            raise HeartsError(
                f"{cards} cards do not divide evenly among {self.players} players; "
                f"put {self.leftover_count} more in removed, or use leftovers='first_trick' or decks=2"
            )
        if self.decks == 2 and self.opening_lead != "dealer_left":
            raise HeartsError("opening_lead must be 'dealer_left' when decks is 2: there are two lowest clubs")
        if self.opening_lead != "dealer_left" and self.deck[0] // 13 != CLUBS:
            raise HeartsError(f"opening_lead {self.opening_lead!r} needs a club, and removed takes them all")
        if self.opening_lead != "dealer_left" and self.deck[self.leftover_count] // 13 != CLUBS:
            raise HeartsError(f"opening_lead {self.opening_lead!r} needs a club, and all could be among the leftovers")
        if not 1 <= len(self.pass_offsets) <= MAX_CYCLE:
            raise HeartsError(f"pass_offsets needs 1 to {MAX_CYCLE:,} offsets; (0,) is no passing")
        if any(self.pass_offsets) and self.pass_count > self.hand_size:
            raise HeartsError(f"pass_count is {self.pass_count}, but a hand holds only {self.hand_size} cards")
        if len(self.exact_totals) > MAX_EXACT_TOTALS:
            raise HeartsError(f"exact_totals takes up to {MAX_EXACT_TOTALS} totals, and has {len(self.exact_totals)}")
        if self.teams and len(self.teams) != self.players:
            raise HeartsError(f"teams needs a number for each of the {self.players} players, and has {len(self.teams)}")
        sizes = [len(team) for team in self.team_seats]
        if len(sizes) < 2 or len(set(sizes)) > 1:
            found = f"teams of {' and '.join(map(str, sizes))}" if len(sizes) > 1 else "one"
            raise HeartsError(f"teams must make two or more teams of equal size, and {list(self.teams)} makes {found}")


RulesSpec: TypeAlias = Rules | str | Mapping[str, Any]


def as_rules(rules: RulesSpec) -> Rules:
    """Take rules, a preset's name, or fields as `Rules.to_dict` gives them. Those left out are `standard`'s."""
    if isinstance(rules, Mapping):
        return Rules.preset(**{str(field): value for field, value in rules.items()})
    return rules if isinstance(rules, Rules) else Rules.preset(rules)


def preset_name(rules: Rules) -> str | None:
    """The preset that equals these rules, if one does."""
    return next((name for name in PRESETS if Rules.preset(name) == rules), None)


def _usual_offsets(players: int) -> list[int]:
    return {3: [1, 2, 0], 5: [1, 4, 2, 3, 0]}.get(players, [1, players - 1, players // 2, 0])
