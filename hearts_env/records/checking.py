"""From a line's JSON values to a `SavedGame`, by way of the rules."""

import functools
import json
import reprlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, get_args

from hearts_env.cards import parse_cards, player_name
from hearts_env.errors import HeartsError, listed, one_of, suggestion, whole_number
from hearts_env.history import FinishedHand, plays_at
from hearts_env.inputs.openings import per_seat, read_hands, read_opening
from hearts_env.kernels.rules.table import CHOOSING_MOON, RUNNING, SCORED, TRUNCATED
from hearts_env.records.notation import FORMAT, MOON_CHOICES, VERSION, Hand, UnfinishedHand
from hearts_env.records.saved import Replay, SavedGame, place_in_cycle
from hearts_env.rules import Rules
from hearts_env.view import Episode


def checked_game(values: Any, line: int) -> SavedGame:
    _check_version(values)
    game = _fields(values, ("format", "version", "episode", "rules", "hands"), ("players", "starting_totals"))
    with _during("rules"):
        rules = _rules(json.dumps(game["rules"]))
    episode = one_of("episode", game["episode"], get_args(Episode))
    written = _written_hands(rules, game["hands"])
    cycle = rules.pass_offsets
    start = place_in_cycle(cycle, [hand["pass_offset"] for hand in written])
    with _during("starting_totals"):
        totals = tuple(read_opening(rules, totals=game["starting_totals"])["totals"][0, : rules.players].tolist())

    replay, unfinished = Replay(rules, episode), None
    hands: list[FinishedHand] = []
    for number, fields in enumerate(written):
        pass_index = (start + number) % len(cycle)
        with _during(f"hand {number + 1}"):
            if unfinished or replay.table["outcome"] != RUNNING:
                raise HeartsError(f"the game {'was broken off in' if unfinished else 'ended with'} hand {number}")
            if fields["pass_offset"] != cycle[pass_index]:
                raise HeartsError(f"pass_offset is {fields['pass_offset']}, but the rules call for {cycle[pass_index]}")
            if hands and fields["dealer"] != (dealer := (hands[-1].dealer + 1) % rules.players):
                raise HeartsError(f"dealer is {fields['dealer']}, but the deal moves left, to {dealer}")
            replay.deal(fields["deal"], fields["dealer"], pass_index, totals, hands, number)
            hand = _played(replay, fields)
        if isinstance(hand, FinishedHand):
            hands.append(hand)
        else:
            unfinished = hand
        totals = hand.totals
    outcome = int(replay.table["outcome"])
    return SavedGame(
        rules=rules,
        episode=episode,
        players=_players(rules, game["players"]),
        hands=tuple(hands),
        unfinished=unfinished,
        totals=totals,
        done=outcome != RUNNING,
        truncated=outcome == TRUNCATED,
        line=line,
    )


@contextmanager
def _during(part: str) -> Iterator[None]:
    try:
        yield
    except HeartsError as error:
        raise HeartsError(f"{part}: {error}") from None


def _check_version(values: Any) -> None:
    if not isinstance(values, dict) or values.get("format") != FORMAT:
        raise HeartsError(f'this is not a saved game, which is an object with "format": "{FORMAT}"')
    if (version := whole_number("version", values.get("version"), 1, 1_000_000)) > VERSION:
        raise HeartsError(f"the game is in format version {version}, and this release reads up to {VERSION}; upgrade")


def _fields(values: Any, needed: tuple[str, ...], optional: tuple[str, ...]) -> dict[str, Any]:
    """Absent fields are None. `notes` is the user's own; any other stray key may be a typo that loses data."""
    if not isinstance(values, dict):
        raise HeartsError(f"expected an object, not {reprlib.repr(values)}")
    known = (*needed, *optional, "notes")
    for key in values:
        if key not in known:
            raise HeartsError(f"there is no field {reprlib.repr(key)}; {suggestion(key, known)}")
    for key in needed:
        if values.get(key) is None:
            raise HeartsError(f"the field {key!r} is missing")
    return dict.fromkeys(optional) | values


@functools.lru_cache(maxsize=16)
def _rules(text: str) -> Rules:
    values = json.loads(text)
    if isinstance(values, str):
        return Rules.preset(values)
    if not isinstance(values, dict):
        raise HeartsError(f"expected an object or a preset's name, not {reprlib.repr(values)}")
    return Rules.preset("standard", **values)


def _players(rules: Rules, names: Any) -> tuple[str, ...]:
    if names is None:
        return tuple(map(player_name, range(rules.players)))
    if not all(isinstance(name, str) for name in per_seat(rules, names, "players")):
        raise HeartsError(f"players must be names in quotes, not {reprlib.repr(names)}")
    return tuple(names)


def _written_hands(rules: Rules, hands: Any) -> list[dict[str, Any]]:
    written = []
    for number, values in enumerate(listed("hands", hands), 1):
        with _during(f"hand {number}"):
            hand = _fields(
                values, ("dealer", "pass_offset", "deal", "tricks"), ("passes", "moon", "scores", "unfinished")
            )
            for key in ("dealer", "pass_offset"):
                whole_number(key, hand[key], 0, rules.players - 1)
        written.append(hand)
    if not written:
        raise HeartsError("the game has no hands")
    return written


def _played(replay: Replay, hand: dict[str, Any]) -> Hand:
    rules, table = replay.tables.rules, replay.table
    tricks = listed("tricks", hand["tricks"])
    if len(tricks) > rules.hand_size:
        raise HeartsError(f"a hand has {rules.hand_size} tricks, not {len(tricks)}")
    broken_off = hand["unfinished"] is True
    passes = read_hands(rules, [""] * rules.players if hand["passes"] is None else hand["passes"], "passes")
    _play_passes(replay, passes, may_stop=broken_off and not tricks)
    for number, trick in enumerate(tricks, 1):
        with _during(f"trick {number}"):
            _play_trick(replay, trick, may_stop=broken_off and number == len(tricks))
    if hand["moon"] is not None:
        if table["phase"] != CHOOSING_MOON:
            raise HeartsError("it has a moon choice, but nobody had one to make")
        replay.step(MOON_CHOICES[one_of("moon", hand["moon"], MOON_CHOICES)])

    if table["phase"] == SCORED:
        finished = replay.tables.finished_hand(0)
        if hand["scores"] not in (None, list(finished.scores)):
            raise HeartsError(f"scores are {reprlib.repr(hand['scores'])}, but the play gives {list(finished.scores)}")
        return finished
    if broken_off:
        return UnfinishedHand(
            deal=tuple(tuple(sorted(cards)) for cards in read_hands(rules, hand["deal"], "deal")),
            dealer=hand["dealer"],
            pass_offset=hand["pass_offset"],
            passes=tuple(map(tuple, passes)),
            plays=plays_at(table),
            totals=tuple(table["totals"][: rules.players].tolist()),
        )
    if table["phase"] == CHOOSING_MOON:
        raise HeartsError(f'{player_name(table["shooter"])} shot the moon, so "moon" must be "add" or "subtract"')
    raise HeartsError(f"it stops after {len(tricks)} of {rules.hand_size} tricks")


def _play_passes(replay: Replay, passes: list[list[int]], may_stop: bool) -> None:
    due = replay.tables.rules.pass_count if replay.table["pass_offset"] else 0
    with _during("the pass"):
        for seat, cards in enumerate(passes):
            stops_here = may_stop and len(cards) < due and not any(passes[seat + 1 :])
            if len(cards) != due and not stops_here:
                raise HeartsError(f"{player_name(seat)} passes {len(cards)} cards, not {due}")
            for card in cards:
                replay.step(card)


def _play_trick(replay: Replay, trick: Any, may_stop: bool) -> None:
    players, turn = replay.tables.rules.players, int(replay.table["turn"])
    if not isinstance(trick, list) or len(trick) != 2:
        raise HeartsError(f'expected the leader and the cards, as in [0, "2C 5C KC AC"], not {reprlib.repr(trick)}')
    if (leader := whole_number("the leader", trick[0], 0, players - 1)) != turn:
        raise HeartsError(f"{player_name(turn)} has the lead, not {player_name(leader)}")
    cards = parse_cards(trick[1])
    if len(cards) > players or (len(cards) < players and not may_stop):
        raise HeartsError(f"a trick has {players} cards, not {len(cards)}")
    for card in cards:
        replay.step(card)
