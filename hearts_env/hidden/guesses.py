"""Filling a view's hidden cards with a guess, and refusing a guess that the view rules out."""

import dataclasses
import itertools
from collections import Counter
from typing import Any

import numpy as np

from hearts_env.cards import card_name, card_names, parse_cards, player_name, to_bitboards
from hearts_env.errors import HeartsError
from hearts_env.hidden.known_table import known_at
from hearts_env.inputs.openings import read_hands, rest_of_deck
from hearts_env.kernels.rules.moves import refresh_legal
from hearts_env.kernels.rules.table import pack_rules
from hearts_env.knowledge import Knowledge
from hearts_env.rules import Rules

Piles = list[list[int]]


def fill_in(tables: np.ndarray, view: Knowledge, hands: Any, passed: Any, rng: np.random.Generator) -> None:
    """Complete the view's table, which is the first of `tables`, or say why these cards cannot lie so."""
    rules, table, hands = view.rules, tables[0], read_hands(view.rules, hands, "hands")
    passed = [[] for _ in hands] if passed is None else read_hands(rules, passed, "passed")
    played = [[card for player, card in view.plays if player == seat] for seat in range(rules.players)]
    picks = [view.picked_by(seat) for seat in range(rules.players)]
    _set_known_pass(passed, view.seat, view.passed)
    if view.phase == "pass":
        _check_passing_turn(view)
        _take_picks_from_full_hands(view, hands, passed, picks)
    elif view.pass_offset:
        if min(picks) < rules.pass_count:
            raise HeartsError("the view contradicts itself: play has begun before the pass is over")
        _set_known_pass(passed, (view.seat - view.pass_offset) % rules.players, view.received)
    for seat, pile in enumerate(passed):
        if len(pile) > picks[seat]:
            raise HeartsError(f"{player_name(seat)} has passed {picks[seat]} cards, not {len(pile)}")
    _check_hands(view, table, hands, picks if view.phase == "pass" else list(map(len, played)))

    placed = [*hands, *played, *(passed if view.phase == "pass" else [])]
    known_leftovers = parse_cards(view.leftovers)
    rest = rest_of_deck(
        rules, [card for pile in [*placed, known_leftovers] for card in pile], "the guess, with the view,"
    )
    rng.shuffle(rest)
    for seat in sorted(range(rules.players), key=lambda seat: _could_be_forced(rules, hands[seat])):
        pile, receiver = passed[seat], (seat + view.pass_offset) % rules.players
        source = rest if view.phase == "pass" else _unexplained(receiver, hands[receiver] + played[receiver], pile, rng)
        source.sort(key=lambda card: card not in rules.unpassable)
        pile += [source.pop() for _ in range(picks[seat] - len(pile))]
        pile.sort(key=lambda card: card in rules.unpassable)
        table["hand"][seat], table["hand_twice"][seat] = to_bitboards(hands[seat])
        table["passed"][seat], table["passed_twice"][seat] = to_bitboards(pile)
    _check_passes(view, [hand + cards for hand, cards in zip(hands, played, strict=True)], passed)
    table["pick_cards"][: view.pick_count] = [card for pile in passed for card in pile]
    table["leftovers"], table["leftovers_twice"] = to_bitboards(known_leftovers + rest)
    refresh_legal(tables, pack_rules(rules))
    # A position that was typed in may leave these out, and then any guess of them fits.
    forgotten: dict[str, Any] = {pile: () for pile in ("passed", "received", "leftovers") if not getattr(view, pile)}
    if dataclasses.replace(known_at(type(view), tables, 0, rules, view.seat), **forgotten) != view:
        raise HeartsError("the view contradicts itself: no game leads to it")


def _set_known_pass(passed: Piles, seat: int, cards: tuple[int, ...]) -> None:
    if passed[seat] and tuple(sorted(passed[seat])) != cards:
        raise HeartsError(f"the view knows that {player_name(seat)} passed {card_names(cards) or 'nothing'}")
    passed[seat] = list(cards)


def _could_be_forced(rules: Rules, hand: list[int]) -> bool:
    """Such a seat's pass is filled last, since it can take the unpassable cards that the others leave."""
    return bool(rules.unpassable) and all(card in rules.unpassable for card in hand)


def _check_passes(view: Knowledge, held: Piles, passed: Piles) -> None:
    unpassable = view.rules.unpassable
    for seat, pile in enumerate(passed):
        if forced := [card for card in pile if card in unpassable]:
            received = [] if view.phase == "pass" else passed[seat - view.pass_offset]
            if free := [card for card in Counter(held[seat]) - Counter(received) if card not in unpassable]:
                raise HeartsError(
                    f"{player_name(seat)} cannot have passed {card_names(forced)} and kept {card_names(sorted(free))}"
                )


def _check_passing_turn(view: Knowledge) -> None:
    passer = view.pick_count // view.rules.pass_count if view.pass_offset and view.rules.pass_count else -1
    if view.plays or not 0 <= passer < view.rules.players or view.turn not in (passer, None):
        raise HeartsError("the view contradicts itself: its turn does not fit its pass")


def _take_picks_from_full_hands(view: Knowledge, hands: Piles, passed: Piles, picks: list[int]) -> None:
    """During the pass a guess may list a whole dealt hand: its last passable cards then count as the ones picked."""
    for seat, hand in enumerate(hands):
        if picks[seat] and len(hand) == view.rules.hand_size:
            passed[seat] = (
                passed[seat] or sorted(hand, key=lambda card: card not in view.rules.unpassable)[-picks[seat] :]
            )
            hands[seat] = list((Counter(hand) - Counter(passed[seat])).elements())


def _check_hands(view: Knowledge, table: np.void, hands: Piles, spent: list[int]) -> None:
    rules = view.rules
    if tuple(sorted(hands[view.seat])) != view.hand:
        raise HeartsError(f"the view knows that {player_name(view.seat)} holds {card_names(view.hand) or 'nothing'}")
    for seat, hand in enumerate(hands):
        if len(hand) != rules.hand_size - spent[seat]:
            raise HeartsError(f"{player_name(seat)} holds {rules.hand_size - spent[seat]} cards, not {len(hand)}")
        for card in hand:
            if int(table["lacks"][seat]) >> card & 1:
                raise HeartsError(
                    f"{player_name(seat)} cannot hold {card_name(card)}: its plays would then have been illegal"
                )
    if view.phase == "play":
        turn = int(table["turn"])
        if view.leader is None or not hands[turn] or turn != (view.leader + len(view.plays)) % rules.players:
            raise HeartsError("the view contradicts itself: its turn does not fit its plays")
        if rules.opening_lead != "dealer_left":
            _check_opener(view, hands, view.plays[0][0] if view.plays else turn)
    elif view.phase == "moon" and (view.shooter is None or any(hands)):
        raise HeartsError("the view contradicts itself: nobody has shot the moon")


def _check_opener(view: Knowledge, hands: Piles, opener: int) -> None:
    rules, played = view.rules, [card for _, card in view.plays]
    lowest = min(itertools.chain(played, *hands)) if rules.leftover_count else rules.deck[0]
    if lowest not in hands[opener] and (opener, lowest) not in view.plays:
        raise HeartsError(f"{player_name(opener)} has the opening lead, so must hold {card_name(lowest)}")
    if played and rules.opening_lead == "lowest_club" and played[0] != lowest:
        raise HeartsError(f"{card_name(played[0])} led first, so nobody was dealt {card_name(lowest)}")


def _unexplained(receiver: int, held: list[int], passed: list[int], rng: np.random.Generator) -> list[int]:
    """The receiver's cards from which the rest of a pass can have come, shuffled."""
    if missing := Counter(passed) - Counter(held):
        raise HeartsError(f"{player_name(receiver)} was passed {card_names(missing)}, and has not played it")
    rest = list((Counter(held) - Counter(passed)).elements())
    rng.shuffle(rest)
    return rest
