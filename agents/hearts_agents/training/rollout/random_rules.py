"""Drawing variants to train on: the presets, the house rules that people play, and stranger ones around those."""

import contextlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from hearts_env import HeartsError, Rules
from hearts_env.cards import HEARTS, QUEEN_OF_SPADES, parse_cards
from hearts_env.rules import PRESETS, SMALL_PRESETS

PRESET_SHARE = 0.3
PLAYERS = {3: 0.18, 4: 0.26, 5: 0.17, 6: 0.13, 7: 0.07, 8: 0.08, 9: 0.04, 10: 0.07}
LEAST_AT_STAKE = 8  # Rewards are scaled by the moon, so a tiny one beside a large bonus would swamp the critic.
TRIES = 1000


def draw_rules(rng: np.random.Generator, fixed: Mapping[str, Any], preset_share: float = PRESET_SHARE) -> Rules:
    """With the `fixed` fields as they are given."""
    for _ in range(TRIES):
        if rng.random() < preset_share:
            fields = PRESETS[str(rng.choice([name for name in PRESETS if name not in SMALL_PRESETS]))]
        else:
            table = _table(rng, fixed)
            fields = table | _play(rng, table["players"], table["decks"]) | _scoring(rng)
        with contextlib.suppress(HeartsError):
            rules = Rules(**{**fields, **fixed})
            if rules.moon_points >= LEAST_AT_STAKE or fixed.keys() & {"card_points", "removed"}:
                return rules
    raise HeartsError(f"no random rules could be drawn that keep {', '.join(fixed)} as given")


def _table(rng: np.random.Generator, fixed: Mapping[str, Any]) -> dict[str, Any]:
    players = int(fixed.get("players") or rng.choice(list(PLAYERS), p=list(PLAYERS.values())))
    decks = int(fixed.get("decks") or 1 + (rng.random() < (0.6 if players > 5 else 0.1)))
    ranks_out = int(rng.integers(1, 6)) * (rng.random() < 0.12)
    removed = [13 * suit + rank for suit in range(4) for rank in range(ranks_out)]
    kitty = rng.random() < 0.5
    if decks == 1 and not kitty:
        low = [13 * suit + ranks_out + rank for suit in range(3) for rank in range(3)]
        removed += rng.choice(low, (52 - len(removed)) % players, replace=False).tolist()
    table = {"players": players, "decks": decks, "removed": removed, "leftovers": "first_trick" if kitty else "refuse"}
    counts = [count for count in range(2, players) if players % count == 0]
    if counts and rng.random() < 0.3:
        across = np.arange(players) % rng.choice(counts)
        table["teams"] = (across if rng.random() < 0.8 else rng.permutation(across)).tolist()
    return table


def _play(rng: np.random.Generator, players: int, decks: int) -> dict[str, Any]:
    leads = ["lowest_club", "lowest_club", "any_club", "dealer_left"] if decks == 1 else ["dealer_left"]
    return {
        "pass_offsets": None if rng.random() < 0.7 else rng.integers(players, size=3).tolist(),
        "pass_count": 3 if rng.random() < 0.7 else int(rng.integers(1, 6)),
        "unpassable": ["QS", "KS", "AS"][: rng.integers(1, 4)] if rng.random() < 0.12 else [],
        "opening_lead": str(rng.choice(leads)),
        "points_on_first_trick": rng.random() < 0.35,
        "must_break_hearts": rng.random() < 0.75,
        "queen_breaks_hearts": str(rng.choice(["discarded", "always", "never"])),
        "lead_hearts_instead_of_queen": rng.random() < 0.2,
    }


def _scoring(rng: np.random.Generator) -> dict[str, Any]:
    points = {} if rng.random() < 0.25 else _card_points(rng)
    target = 10 * round(max(Rules(card_points=points).moon_points, 13) * rng.uniform(0.2, 0.7))
    return {
        "card_points": points,
        "target_score": target,
        "ties": "play_on" if rng.random() < 0.2 else "shared",
        "exact_totals": {target: target // 2} if rng.random() < 0.1 else {},
        "moon": str(rng.choice(["choose", "choose", "add", "subtract", "off"])),
        "moon_needs_bonus": rng.random() < 0.25,
        "sun": rng.random() < 0.15,
        "no_trick_bonus": -int(rng.integers(2, 11)) * (rng.random() < 0.15),
    }


def _card_points(rng: np.random.Generator) -> dict[int, int]:
    def costs(cards: Any, least: int, most: int) -> dict[int, int]:
        return {int(card): int(rng.integers(least, most + 1)) for card in cards}

    by_rank = [[1] * 13, [*range(2, 15)], [1] * 9 + [2, 3, 4, 5], [2] * 13, [0] * 13]
    hearts = by_rank[rng.choice(5, p=[0.6, 0.15, 0.1, 0.07, 0.08])]
    points = {13 * HEARTS + rank: cost for rank, cost in enumerate(hearts)}
    other_suit = 13 * int(rng.choice([suit for suit in range(4) if suit != HEARTS]))
    extras = [
        (0.08, dict.fromkeys(range(other_suit, other_suit + 13), int(rng.choice([1, 1, 2, -1])))),
        (0.4, costs([QUEEN_OF_SPADES], 5, 40)),
        (0.1, {QUEEN_OF_SPADES: 0}),
        (0.2, costs(parse_cards("KS AS"), 3, 12)),
        (0.1, costs(parse_cards("QC QD QH"), 4, 13)),
        (0.35, costs(rng.choice(parse_cards("JD JD TD 8D JC"), 1), -15, -4)),
        (0.25, costs(rng.choice(52, rng.integers(1, 6), replace=False), -10, 15)),
    ]
    for chance, extra in extras:
        points |= extra if rng.random() < chance else {}
    return points
