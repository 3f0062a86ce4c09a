"""Where the hidden cards may lie."""

from collections import Counter

import numpy as np
from scipy.optimize import linear_sum_assignment

from hearts_agents.lineup import CALLER, Lineup
from hearts_agents.search.sampling.kernels import LEFTOVERS, mix, place_cards
from hearts_agents.specs import AgentSpec
from hearts_env import HeartsError, View
from hearts_env.kernels.moves import OPENING
from hearts_env.tables import Tables


def sample_positions(
    view: View, count: int, belief: np.ndarray | None, policy: AgentSpec, rng: np.random.Generator
) -> Tables:
    """Tables that the seat to act cannot tell from its own.

    `belief[seat, card]` weighs where a card lies; without it every possible deal is as likely. During the pass,
    `policy` makes the picks of the seats that went before.
    """
    known = Tables.of_view(view)
    holders, samples = _sample_cards(view, known, count, None if view.phase == "pass" else belief, rng)
    tables = known.take(np.zeros(count, np.int64))
    tables.seed(rng.bit_generator.random_raw((count, 2)))
    if view.phase != "pass":
        place_cards(tables.data, tables.packed, holders, samples)
        return tables

    openings = np.zeros(count, OPENING)
    openings["dealer"], openings["pass_index"] = view.dealer, view.pass_index
    openings["totals"][:, : view.rules.players] = view.totals
    openings["deck"][:, : len(holders)] = samples[:, np.argsort(holders % (view.rules.players + 1), kind="stable")]
    tables.start(tables.rows, openings)
    tables.data["hands_played"], tables.data["scores"] = view.hands_played, known.data["scores"]
    lineup = Lineup(tables, [policy], int(rng.integers(2**31)))
    lineup.seat(tables.rows, np.where(np.arange(view.rules.players) == view.seat, CALLER, 0))
    lineup.advance(tables.rows)
    for card in view.passed:
        tables.step(tables.rows, np.full(count, card))
    return tables


def _sure_cards(view: View) -> list[tuple[int, int]]:
    """The (seat, card) pairs that sampling must place, and has no doubt about."""
    rules = view.rules
    if view.phase == "pass":
        return [(view.seat, card) for card in view.hand + view.passed]
    receiver = (view.seat + view.pass_offset) % rules.players
    unplayed = Counter(view.passed) - Counter(card for seat, card in view.plays if seat == receiver)
    sure = [(receiver, card) for card in unplayed.elements()]
    lowest_club = rules.deck[0]
    accounted = {*view.hand, *unplayed, *(card for _, card in view.plays)}
    if rules.opening_lead == "any_club" and view.plays and lowest_club not in accounted:
        sure.append((view.plays[0][0], lowest_club))
    return sure


def _sample_cards(
    view: View, known: Tables, count: int, belief: np.ndarray | None, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each slot's holder, and `[count, slots]` cards."""
    rules, sure = view.rules, _sure_cards(view)
    placed = [*view.plays, *sure, *((view.seat, card) for card in view.hand if view.phase != "pass")]
    free = Counter(rules.deck) - Counter([card for _, card in placed] + list(view.leftovers))
    cards = np.array(list(free.elements()), np.int64)
    room = Counter(dict.fromkeys(range(rules.players), rules.hand_size)) - Counter(seat for seat, _ in placed)
    holders = np.array(list(room.elements()) + [LEFTOVERS] * (len(cards) - room.total()), np.int64)

    weights = np.ones((rules.players + 1, 52))  # The last row is the leftovers'.
    if belief is not None:
        weights[:-1] = np.maximum(belief, 1e-4)
        weights[-1] = weights[:-1].mean()
    weights[:-1] *= 1 - (known.data["lacks"][0, : rules.players, None] >> np.arange(52) & 1)
    impossible = weights[holders[:, None], cards] == 0
    slots, fitting = linear_sum_assignment(impossible)
    if len(holders) != len(cards) or impossible[slots, fitting].any():
        raise HeartsError("the view contradicts itself: no deal fits it")

    samples = np.empty((count, len(cards)), np.int64)
    mix(cards[fitting], holders, weights, rng.bit_generator.random_raw(1), np.empty(rules.players, np.int64), samples)
    sure_seats, sure_cards = np.array(sure, np.int64).reshape(-1, 2).T
    return np.r_[holders, sure_seats], np.hstack([samples, np.tile(sure_cards, (count, 1))])
