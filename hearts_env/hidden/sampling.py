"""Drawing deals that agree with all that a seat knows."""

import functools
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from hearts_env.cards import parse_cards, player_name, to_bitboards
from hearts_env.errors import HeartsError
from hearts_env.hidden.guesses import fill_in
from hearts_env.inputs.openings import rest_of_deck
from hearts_env.kernels.sampling import LEFTOVERS, mix, mix_without_flaws, place_cards
from hearts_env.tables import Tables, streams
from hearts_env.view import View

LEAST_BELIEF = 1e-9  # What a zero counts as, so that what the seat knows always outweighs what it believes.
SEARCHES = 50  # For a deal without flaws, each from another start.


def sampled_tables(known: Tables, view: View, count: int, belief: Any, seed: int | None) -> Tables:
    """Copies of the view's table, `known`, that its seat cannot tell apart."""
    from scipy.optimize import linear_sum_assignment  # Late, as it is slow to import.

    rules, pairs = view.rules, streams(seed, count + 1)
    weights = _read_belief(belief, rules.players)
    weights[:-1] *= 1 - (known.data["lacks"][0, : rules.players, None] >> np.arange(52) & 1)
    if view.plays and rules.opening_lead == "lowest_club":  # The clubs under it were dealt to nobody.
        weights[:-1, : view.plays[0][1]] = 0
    sure = _sure_cards(view)
    holders, cards = _slots(view, sure)
    fits = weights[holders[:, None], cards]
    slots, order = linear_sum_assignment(-np.log(fits, where=fits > 0, out=np.full_like(fits, -1e9)))
    if not fits[slots, order].all():
        raise HeartsError("the view contradicts itself: no deal fits the suits that its plays show each seat to lack")

    cards, luck, ring = cards[order], pairs[0, :1], np.empty(rules.players, np.int64)
    draw: Callable[..., Any] = mix
    if _ties_cards_together(view):
        draw = functools.partial(mix_without_flaws, _with_sure_cards(known, sure).data, known.packed)
        possible, none = (weights > 0).astype(float), np.empty((0, len(cards)), np.int64)
        for _ in range(SEARCHES):
            if draw(cards, holders, possible, luck, ring, none):
                break
            mix(cards, holders, possible, luck, ring, none)
    placed = [*sure, *zip(holders.tolist(), cards.tolist(), strict=True)]
    hands = [[card for holder, card in placed if holder == seat] for seat in range(rules.players)]
    hands[view.seat] = list(view.hand)
    # All samples obey the same limits, so the checks of a guess need only see one.
    fill_in(known.take(known.rows), view, hands, [[] for _ in hands], np.random.default_rng(0))

    samples = np.empty((count, len(cards)), np.int64)
    draw(cards, holders, weights, luck, ring, samples)
    tables = known.take(np.zeros(count, np.int64))
    tables.seed(pairs[1:])
    sure_seats, sure_cards = np.array(sure, np.int64).reshape(-1, 2).T
    samples = np.hstack([samples, np.tile(sure_cards, (count, 1))])
    place_cards(tables.data, tables.packed, np.concatenate([holders, sure_seats]), samples)
    return tables


def _read_belief(belief: Any, players: int) -> np.ndarray:
    """A weight for each holder and card. The last row is the leftovers', where the belief favours no card."""
    weights = np.ones((players + 1, 52))
    if belief is None:
        return weights
    try:
        belief = np.asarray(belief, float)
    except (TypeError, ValueError, RuntimeError) as error:
        raise HeartsError(f"belief must be an array of numbers, [{players}, 52]: {error}") from None
    if belief.shape != (players, 52):
        raise HeartsError(f"belief must be [players, 52], which is [{players}, 52] here, not {list(belief.shape)}")
    if not (np.isfinite(belief) & (belief >= 0)).all():
        raise HeartsError("belief must hold finite numbers that are not negative, such as probabilities")
    shares = np.maximum(belief / np.maximum(belief.max(axis=0), 1e-300), LEAST_BELIEF)
    weights[:-1] = shares / shares.sum(axis=0)
    return weights


def _sure_cards(view: View) -> list[tuple[int, int]]:
    """The (seat, card) pairs in other hands that the view leaves no doubt about."""
    if view.phase == "pass":
        return []
    rules = view.rules
    receiver = (view.seat + view.pass_offset) % rules.players
    unplayed = Counter(parse_cards(view.passed)) - Counter(card for seat, card in view.plays if seat == receiver)
    sure = [(receiver, card) for card in unplayed.elements()]
    opener = view.plays[0][0] if view.plays else view.leader
    accounted = {*view.hand, *unplayed, *(card for _, card in view.plays)}
    leads_by_club = rules.opening_lead != "dealer_left" and not rules.leftover_count
    if leads_by_club and opener not in (None, view.seat) and rules.deck[0] not in accounted:
        sure.append((opener or 0, rules.deck[0]))
    return sure


def _ties_cards_together(view: View) -> bool:
    """Whether the view proves more than where single cards can lie.

    With a kitty, the opener has the lowest club dealt, whichever that is. And a seat passes an unpassable card only if
    all that it keeps are such cards, which takes a long list of them.
    """
    rules = view.rules
    club_unseen = rules.opening_lead == "any_club" or (rules.opening_lead == "lowest_club" and not view.plays)
    may_be_forced = len(rules.unpassable) * rules.decks > rules.hand_size - rules.pass_count
    if view.phase == "pass" or view.leader is None:
        return False
    return bool((rules.leftover_count and club_unseen) or (view.pick_count and may_be_forced))


def _with_sure_cards(known: Tables, sure: list[tuple[int, int]]) -> Tables:
    tables = known.take(known.rows)
    for seat in {seat for seat, _ in sure}:
        held = to_bitboards(card for holder, card in sure if holder == seat)
        tables.data["hand"][0, seat], tables.data["hand_twice"][0, seat] = held
    return tables


def _slots(view: View, sure: list[tuple[int, int]]) -> tuple[np.ndarray, np.ndarray]:
    """A holder for each place that is still open, and the cards that must fill them."""
    rules, own = view.rules, parse_cards(view.hand + (view.passed if view.phase == "pass" else ()))
    placed = [*view.plays, *sure, *((view.seat, card) for card in own)]
    cards = rest_of_deck(rules, [card for _, card in placed] + parse_cards(view.leftovers), "the view")
    held = Counter(seat for seat, _ in placed)
    for seat in range(rules.players):
        if held[seat] > rules.hand_size or (seat == view.seat and held[seat] < rules.hand_size):
            raise HeartsError(f"the view gives {player_name(seat)} {held[seat]} cards in all, not {rules.hand_size}")
    holders = [seat for seat in range(rules.players) for _ in range(rules.hand_size - held[seat])]
    if len(holders) > len(cards):
        raise HeartsError(f"the view has {len(view.leftovers)} leftovers, more than these rules leave")
    return np.array(holders + [LEFTOVERS] * (len(cards) - len(holders)), np.int64), np.array(cards, np.int64)
