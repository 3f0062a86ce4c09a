"""The policy's forward pass. All arrays of numbers are flat, and each layer's output is padded to whole tiles."""

import numpy as np

from hearts_agents.neural.compiled.products import TILE, add_rectified, apply, mix, rectified_dot
from hearts_env.kernels.jit import kernel

BLOCK = 32  # Decisions that go through each layer together.


@kernel
def score(
    suit_layer: np.ndarray,
    table_layer: np.ndarray,
    suits_layer: np.ndarray,
    trunk_layer: np.ndarray,
    table_effect_layer: np.ndarray,
    suit_effect_layer: np.ndarray,
    card_effect_layer: np.ndarray,
    hidden_layer: np.ndarray,
    logit_layer: np.ndarray,
    scratch: np.ndarray,
    rows: np.ndarray,
    suits: np.ndarray,
    situations: np.ndarray,
    cards: np.ndarray,
    card_suits: np.ndarray,
    starts: np.ndarray,
    logits: np.ndarray,
) -> None:
    """The layers are as `apply` takes them, but for the trunk's, which are stacked, and the logit's, a plain row.

    The three effects give tiles of the scorer's shift and of its scale by turns. Each of the five rows of `scratch` has
    room for a block's outputs of any layer. `rows[0]` counts up from zero, and `rows[1]` is scratch space too.
    """
    read, grasp, by_table, by_suit, by_card = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4]
    no, yes = len(logits) < 0, len(logits) >= 0  # Not constants, for each of which `apply` would be compiled anew.
    card_width, hidden_width = hidden_layer.shape[1] - 1, len(logit_layer)
    for first in range(0, len(starts) - 1, BLOCK):
        stop = min(first + BLOCK, len(starts) - 1)
        opening = starts[first]
        decisions, choices = rows[0, : stop - first], rows[0, : starts[stop] - opening]
        asked = 0  # The suits that have a choice in them. A suit's choices lie together.
        for choice in choices:
            suit = card_suits[opening + choice] - 4 * first
            if asked == 0 or rows[1, asked - 1] != suit:
                rows[1, asked], asked = suit, asked + 1

        apply(suit_layer, suits[4 * first * (suit_layer.shape[1] - 1) :], rows[0, : 4 * len(decisions)], read, no, no)
        apply(table_layer, situations[first * (table_layer.shape[1] - 1) :], decisions, grasp, no, no)
        apply(suits_layer, read, decisions, grasp, yes, yes)
        for depth in range(len(trunk_layer)):
            apply(trunk_layer[depth], grasp, decisions, by_table, yes, no)
            for at in range(0, len(decisions) * len(table_layer) * TILE, TILE):
                add_rectified(grasp, at, by_table, at)

        apply(table_effect_layer, grasp, decisions, by_table, yes, no)
        apply(suit_effect_layer, read, rows[1, :asked], by_suit, yes, no)
        apply(card_effect_layer, cards[opening * (card_effect_layer.shape[1] - 1) :], choices, by_card, no, no)
        mixed, hidden = read, grasp  # Both are done with.
        for choice in choices:
            suit = card_suits[opening + choice] - 4 * first
            for unit in range(0, card_width, TILE):
                at, table_at, suit_at = (
                    choice * card_width + unit,
                    suit // 4 * card_width + unit,
                    suit * card_width + unit,
                )
                mix(mixed, at, by_table, 2 * table_at, by_suit, 2 * suit_at, by_card, 2 * at)
        apply(hidden_layer, mixed, choices, hidden, yes, no)
        for choice in choices:
            logit = np.float32(0)
            for unit in range(0, hidden_width, TILE):
                logit += rectified_dot(hidden, choice * hidden_width + unit, logit_layer, unit)
            logits[opening + choice] = logit
