"""Determinization: drawing deals that agree with all that a seat knows."""

import functools
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from hearts_env.cards import from_bitboards, parse_cards, player_name
from hearts_env.errors import HeartsError
from hearts_env.hidden.guesses import fill_in
from hearts_env.inputs.openings import rest_of_deck, streams
from hearts_env.kernels import sampling
from hearts_env.kernels.rules.table import MAX_CARDS, TABLE, pack_rules
from hearts_env.knowledge import Knowledge
from hearts_env.rules import Rules

LEAST_BELIEF = 1e-9  # What a zero counts as, so that what the seat knows always outweighs what it believes.
SEARCHES = 50  # For a deal without flaws, each from another start.


def sampled_tables(
    tables: np.ndarray, rules: Rules, seats: np.ndarray, count: int, weights: np.ndarray, seeds: Sequence[int | None]
) -> np.ndarray:
    """For each of the tables in turn, so many that its seat cannot tell apart. The tables lose their hidden cards."""
    from scipy.optimize import linear_sum_assignment  # Late, as it is slow to import.

    packed, sampled = pack_rules(rules), np.empty((len(tables), count), TABLE)
    slots, ring = np.empty((2, MAX_CARDS), np.int64), np.empty(rules.players, np.int64)
    for row, (seat, seed, weight) in enumerate(zip(seats.tolist(), seeds, weights, strict=True)):
        known, pairs = tables[row : row + 1], streams(seed, count + 1)
        hidden, tied = sampling.open_slots(known, packed, seat, weight, slots)
        holders, cards = slots[:, :hidden]
        fits = weight[holders[:, None], cards]
        places, order = linear_sum_assignment(-np.log(fits, where=fits > 0, out=np.full_like(fits, -1e9)))
        if not fits[places, order].all():
            raise HeartsError(
                "the view contradicts itself: no deal fits the suits that its plays show each seat to lack"
            )
        cards, stream, samples = cards[order], pairs[0, :1], np.empty((count, hidden), np.int64)
        draw: Callable[..., Any] = sampling.mix
        if tied:
            draw, possible = functools.partial(sampling.mix_without_flaws, known, packed), (weight > 0).astype(float)
            for _ in range(SEARCHES):
                if draw(cards, holders, possible, stream, ring, samples[:0]):
                    break
                sampling.mix(cards, holders, possible, stream, ring, samples[:0])
        draw(cards, holders, weight, stream, ring, samples)
        sampling.place_cards(known, packed, holders, samples, pairs[1:], sampled[row])
    return sampled.ravel()


def sampled_from_view(view: Knowledge, known: np.ndarray, count: int, belief: Any, seed: int | None) -> np.ndarray:
    """`known` is the view's table. A view may have been made by hand, so it is checked."""
    rules, weights = view.rules, read_belief(belief, (view.rules.players, 52))
    _check_counts(view)
    sampled = sampled_tables(known.copy(), rules, np.array([view.seat]), count, weights, [seed])
    first, passing = sampled[0], view.phase == "pass"
    hands = [
        from_bitboards(int(first["hand"][seat]), int(first["hand_twice"][seat]))
        + from_bitboards(int(first["passed"][seat]), int(first["passed_twice"][seat])) * (passing and seat != view.seat)
        for seat in range(rules.players)
    ]
    # All samples obey the same limits, so the checks of a guess need only see one.
    fill_in(known, view, hands, None, np.random.default_rng(0))
    return sampled


def read_belief(belief: Any, shape: tuple[int, ...]) -> np.ndarray:
    """`[games, players + 1, 52]` weights. The last row is the leftovers', where the belief favours no card."""
    weights = np.ones((*(shape[:-2] or [1]), shape[-2] + 1, 52))
    if belief is None:
        return weights
    axes = ", ".join(("games", "players", "52")[-len(shape) :])
    try:
        belief = np.asarray(belief, float)
    except (TypeError, ValueError, RuntimeError) as error:
        raise HeartsError(f"belief must be an array of numbers, {list(shape)}: {error}") from None
    if belief.shape != shape:
        raise HeartsError(f"belief must be [{axes}], which is {list(shape)} here, not {list(belief.shape)}")
    if not (np.isfinite(belief) & (belief >= 0)).all():
        raise HeartsError("belief must hold finite numbers that are not negative, such as probabilities")
    shares = np.maximum(belief / np.maximum(belief.max(axis=-2, keepdims=True), 1e-300), LEAST_BELIEF)
    weights[:, :-1] = shares / shares.sum(axis=-2, keepdims=True)
    return weights


def _check_counts(view: Knowledge) -> None:
    rules, own = view.rules, parse_cards(view.hand + (view.passed if view.phase == "pass" else ()))
    placed = [*view.plays, *((view.seat, card) for card in own)]
    if view.phase != "pass":
        receiver = (view.seat + view.pass_offset) % rules.players
        unplayed = Counter(parse_cards(view.passed)) - Counter(card for seat, card in view.plays if seat == receiver)
        placed += [(receiver, card) for card in unplayed.elements()]
    rest_of_deck(rules, [card for _, card in placed] + parse_cards(view.leftovers), "the view")
    held = Counter(seat for seat, _ in placed)
    for seat in range(rules.players):
        if held[seat] > rules.hand_size or (seat == view.seat and held[seat] < rules.hand_size):
            raise HeartsError(f"the view gives {player_name(seat)} {held[seat]} cards in all, not {rules.hand_size}")
    if len(view.leftovers) > rules.leftover_count:
        raise HeartsError(f"the view has {len(view.leftovers)} leftovers, more than these rules leave")
