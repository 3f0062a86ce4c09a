"""What the plays of a hand prove about who holds what, and refusing a position that no deal leads to."""

import contextlib
import itertools
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from hearts_env.cards import HEARTS, SUIT_NAMES, card_name, card_names, from_bitboards, player_name
from hearts_env.errors import HeartsError
from hearts_env.kernels.rules.moves import replay_plays
from hearts_env.kernels.rules.table import TABLE, pack_rules
from hearts_env.knowledge import Knowledge
from hearts_env.rules import Rules

_TIMES = {1: "", 2: " twice", 3: " three times"}
Proofs = dict[int, str]  # For each card that a seat cannot hold, the play that showed it.


class Followed(NamedTuple):
    table: np.ndarray  # Of one, with the public record of the hand.
    plays: tuple[tuple[int, int], ...]
    proofs: list[Proofs]
    faults: list[str]  # The cards played out of turn, or by a seat that had been shown not to hold them.


def follow(rules: Rules, leader: int, cards: list[int], claimed: dict[int, int]) -> Followed:
    """Work out who played each card, and what that shows. `claimed` has the seats that were given, by place."""
    table, seats, faults = np.zeros(1, TABLE), np.zeros(len(cards), np.int64), []
    proofs: list[Proofs] = [{} for _ in range(rules.players)]
    replay_plays(table, pack_rules(rules), leader, seats[:0], seats[:0])
    for place, card in enumerate(cards):
        seat = seats[place] = table["turn"].item()
        player, trick = claimed.get(place, seat), place // rules.players + 1
        if reason := proofs[seat].get(card) if player == seat else f"it was {player_name(seat)}'s turn":
            faults.append(f"{player_name(player)} cannot have played {card_name(card)} in trick {trick}: {reason}")
        replay_plays(table, pack_rules(rules), leader, seats[: place + 1], np.array(cards[: place + 1], np.int64))
        for lacking in from_bitboards(table["lacks"][0, seat].item()):
            if lacking not in proofs[seat]:
                proofs[seat][lacking] = _proof(rules, cards, place, lacking)
    return Followed(table, tuple(zip(seats.tolist(), cards, strict=True)), proofs, faults)


def _proof(rules: Rules, cards: list[int], place: int, lacking: int) -> str:
    """Why whoever played `cards[place]` cannot have held `lacking`."""
    card, (trick, after_lead) = cards[place], divmod(place, rules.players)
    played, led = f"{card_name(card)} in trick {trick + 1}", cards[place - after_lead] // 13
    if after_lead and lacking // 13 == led != card // 13:
        return f"it played {played}, and did not follow {SUIT_NAMES[led]}"
    if not trick and not rules.points_on_first_trick and rules.points[card] > 0:
        return f"it played {played}, where a penalty card is only allowed if there is no other"
    if card // 13 == HEARTS:
        return f"it led {played}, before hearts were broken"
    return f"it led {played}, which must be led with a club"


def check_possible(view: Knowledge, followed: Followed) -> None:
    """Raise unless some deal, played by the rules, leads to this view."""
    rules, me = view.rules, view.seat
    receiver = me if view.phase == "pass" else (me + view.pass_offset) % rules.players
    passed_on = Counter(view.passed) - Counter(card for seat, card in view.plays if seat == receiver)
    unseen = _unseen(view, passed_on.elements(), receiver)
    _check_own_cards(view, bool(followed.faults))
    sure = [(me, card) for card in view.hand] + [(receiver, card) for card in passed_on.elements()]
    first, *others = _opening_cards(view)
    for opening in others:
        with contextlib.suppress(HeartsError):
            return _check_places(view, followed, list(sure), list(unseen), opening)
    return _check_places(view, followed, sure, unseen, first)


def _opening_cards(view: Knowledge) -> list[int]:
    """The clubs that may be the lowest one dealt, as far as the lead and the leftovers show."""
    rules = view.rules
    if view.phase == "pass" or rules.opening_lead == "dealer_left":
        return [rules.deck[0]]
    clubs = [card for card in rules.deck[: 1 + rules.leftover_count] if card not in view.leftovers]
    if view.plays and rules.opening_lead == "lowest_club":
        if (led := view.plays[0][1]) not in clubs:
            due = " or ".join(map(card_name, clubs[:1] if view.leftovers else clubs))
            raise HeartsError(f"the first card played must be {due}, not {card_name(led)}")
        return [led]
    return clubs


def _check_places(
    view: Knowledge, followed: Followed, sure: list[tuple[int, int]], unseen: list[int], opening: int
) -> None:
    """Raise unless the cards can lie so that `opening` is the lowest club dealt."""
    rules, me, proofs = view.rules, view.seat, followed.proofs
    _check_opening_lead(view, opening)
    if followed.faults:
        raise HeartsError(followed.faults[0])
    undealt = [card for card in rules.deck if card < opening and card not in view.leftovers]
    for card in undealt:
        if card not in unseen or view.leftovers:
            raise HeartsError(f"{card_name(opening)} cannot lead first: {card_name(card)} was dealt to a player")
        unseen.remove(card)
    if view.plays and rules.opening_lead != "dealer_left" and opening in unseen:
        sure.append((view.plays[0][0], unseen.pop(unseen.index(opening))))
    for seat, card in sure:
        if card in proofs[seat]:
            held = "" if seat == me else ", which it was passed"
            raise HeartsError(f"{player_name(seat)} cannot hold {card_name(card)}{held}: {proofs[seat][card]}")
    known = Counter(seat for seat, _ in [*view.plays, *sure])
    room = {seat: rules.hand_size - known[seat] for seat in range(rules.players) if seat != me}
    for seat in room:
        if room[seat] < 0:
            held = card_names(card for holder, card in sure if holder == seat)
            raise HeartsError(f"{player_name(seat)} has too few cards left to hold {held}")
    _check_room(unseen, room, proofs)
    _check_forced_passes(view, [*view.plays, *sure], unseen, proofs)


def _unseen(view: Knowledge, passed_on: Iterable[int], receiver: int) -> list[int]:
    """The cards whose places the view does not give. It must not give any card too many."""
    rules, places = view.rules, dict[int, list[str]]()
    plays = enumerate(view.plays)
    for card, place in (
        *((card, "in the hand") for card in view.hand),
        *((card, f"played by {player_name(seat)} in trick {at // rules.players + 1}") for at, (seat, card) in plays),
        *((card, "passed" if receiver == view.seat else f"passed to {player_name(receiver)}") for card in passed_on),
        *((card, "in the leftovers") for card in view.leftovers),
    ):
        places.setdefault(card, []).append(place)
        if card not in rules.deck:
            raise HeartsError(f"{card_name(card)} is {place}, but these rules remove it")
        if len(places[card]) > rules.decks:
            only = "there is only one" if rules.decks == 1 else "there are only two"
            where = " and also ".join(place + _TIMES[count] for place, count in Counter(places[card]).items())
            raise HeartsError(f"{card_name(card)} is {where}, but {only}")
    return [card for card in dict.fromkeys(rules.deck) for _ in range(rules.decks - len(places.get(card, ())))]


def _check_own_cards(view: Knowledge, seats_in_doubt: bool) -> None:
    """People give the cards in sight. What else is wrong with those, such as the first lead, follows from this."""
    rules, me, played = view.rules, player_name(view.seat), [card for seat, card in view.plays if seat == view.seat]
    tricks = -(-len(view.plays) // rules.players) if seats_in_doubt else len(played)
    spent, how = (len(view.passed), "passing") if view.phase == "pass" else (tricks, "playing")
    if (missing := rules.hand_size - spent - len(view.hand)) > 0:
        raise HeartsError(
            f"the hand has {len(view.hand)} of its {rules.hand_size} cards, and the plays leave {missing} unaccounted "
            "for: either the hand lacks a card, or earlier tricks are missing; give all the plays, from the first trick"
        )
    if seats_in_doubt:  # Then the count of its cards would be wrong too.
        return
    if missing:
        after = f" after {how} {card_names(played or view.passed)}" if spent else ""
        raise HeartsError(f"the hand has {len(view.hand)} cards, but {me} holds {rules.hand_size - spent}{after}")
    if lost := Counter(view.received) - Counter([*view.hand, *played]):
        raise HeartsError(f"{me} received {card_names(lost)}, but neither holds it nor has played it")


def _check_opening_lead(view: Knowledge, opening: int) -> None:
    rules, lowest = view.rules, card_name(opening)
    if view.phase == "pass":
        return
    opener = view.plays[0][0] if view.plays else view.seat
    if rules.opening_lead == "dealer_left":
        if opener != (view.dealer + 1) % rules.players:
            raise HeartsError(f"{player_name(opener)} cannot lead first: the seat after the dealer does")
    else:
        holders = [seat for seat, card in view.plays if card == opening]
        holders += [view.seat] * (opening in view.hand)
        holders += [(view.seat + view.pass_offset) % rules.players] * (opening in view.passed)
        if opener not in holders and (holders or opener == view.seat):
            advice = "" if view.plays else "; give the plays before its turn, or a pass_offset if it is to pass"
            raise HeartsError(f"{player_name(opener)} cannot lead first: whoever holds {lowest} does{advice}")


def _check_forced_passes(view: Knowledge, held: list[tuple[int, int]], unseen: list[int], proofs: list[Proofs]) -> None:
    """A seat that passed an unpassable card kept nothing else. Any other card that it has, it was passed."""
    rules, giver = view.rules, (view.seat - view.pass_offset) % view.rules.players
    for seat, passed in ((view.seat, view.passed), (giver, view.received)):
        if not (forced := [card for card in passed if card in rules.unpassable]):
            continue
        cards = Counter(card for holder, card in held if holder == seat)
        received = view.received if seat == view.seat else ()
        kept = list((cards - Counter(received if view.phase != "pass" else view.passed)).elements())
        free = [card for card in kept if card not in rules.unpassable]
        hidden = [card for card in unseen if card in rules.unpassable and card not in proofs[seat]]
        enough = len(kept) - len(free) + len(hidden) * (seat != view.seat) >= rules.hand_size - rules.pass_count
        if not enough or len(free) > rules.pass_count * (view.phase != "pass" and not received):
            raise HeartsError(
                f"{player_name(seat)} cannot have passed {card_names(forced)}: it had other cards to pass"
            )


def _check_room(unseen: list[int], room: dict[int, int], proofs: list[Proofs]) -> None:
    """By Hall's theorem, the cards can be dealt unless some seats lack room for those that only they can hold."""
    seats, leftovers = list(room), len(unseen) - sum(room.values())
    for seat in seats:
        if (possible := sum(card not in proofs[seat] for card in unseen)) < room[seat]:
            reason, _ = Counter(proofs[seat][card] for card in unseen if card in proofs[seat]).most_common(1)[0]
            raise HeartsError(
                f"{player_name(seat)} holds {room[seat]} unknown cards, but only {possible} are left that it could: "
                + reason
            )
    for size in range(len(seats)):
        for holders in itertools.combinations(seats, size):
            others = [seat for seat in seats if seat not in holders]
            theirs = [card for card in unseen if all(card in proofs[seat] for seat in others)]
            if len(theirs) > leftovers + sum(room[seat] for seat in holders):
                reasons = "; ".join(f"not {player_name(seat)}, as {proofs[seat][theirs[0]]}" for seat in others)
                nobody = "no other seat has room for" if holders else "nobody can hold"
                raise HeartsError(f"{nobody} {card_names(theirs)}: {reasons}")
