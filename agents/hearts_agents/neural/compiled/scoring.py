"""The network's forward pass. All arrays of numbers are flat, and each layer's output is padded to whole tiles."""

import numpy as np

from hearts_agents.neural.compiled.products import LINE, SPAN, add_rectified, apply, mix, outputs_of, rectified_dot
from hearts_env.cards import ACTIONS
from hearts_env.kernels.jit import helper, kernel
from hearts_env.kernels.observations.features.choices import CHOICE_SIZE
from hearts_env.kernels.rules.bitboards import suit_of

BLOCK = 96  # Decisions that go through each layer together, and so share the wait for its weights.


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
    critic_table_layer: np.ndarray,
    critic_hidden_layer: np.ndarray,
    critic_layer: np.ndarray,
    value_layer: np.ndarray,
    scratch: np.ndarray,
    lists: np.ndarray,
    places: tuple[int, int, int],
    observations: np.ndarray,
    size: int,
    masks: np.ndarray,
    logits: np.ndarray,
) -> None:
    """The layers are as `apply` takes them, but for the trunk's, which are stacked, and those of `read_out`.

    The three effects give lines of the scorer's shift and of its scale by turns. Each of the five rows of `scratch` has
    room for a block's outputs of any layer. `lists[0]` counts up from zero, and its other rows are scratch space too.
    `places` are the starts of an observation's suits, choice numbers and choices. If `logits` has one more column,
    `observations` are states, and the critic's value goes there.
    """
    read, embedding, by_table, by_suit, by_card = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4]
    counting, suit_starts, card_starts, card_suits, actions = lists[0], lists[1], lists[2], lists[3], lists[4]
    live = lists[6]
    # Not constants, for each of which `apply` would be compiled anew.
    no, yes, one = size < 0, size >= 0, min(size, 1)
    width, suit_width = outputs_of(table_layer), outputs_of(suit_layer)
    card_width, effects = hidden_layer.shape[1] - 1, outputs_of(card_effect_layer)
    for first in range(0, len(masks), BLOCK):
        decisions, block = counting[: min(BLOCK, len(masks) - first)], observations[first * size :]
        suits = counting[: 4 * len(decisions)]
        for suit in suits:
            suit_starts[suit] = suit // 4 * size + places[0] + suit % 4 * (suit_layer.shape[1] - 1)
        listed, asked = list_choices(block, size, places, masks[first : first + len(decisions)], lists)
        asked_suits = lists[5][:asked]

        apply(suit_layer, block, suit_starts, one, suits, read, no, no, live)
        apply(table_layer, block, decisions, size, decisions, embedding, no, no, live)
        apply(suits_layer, read, decisions, 4 * suit_width, decisions, embedding, yes, yes, live)
        for depth in range(len(trunk_layer)):
            apply(trunk_layer[depth], embedding, decisions, width, decisions, by_table, yes, no, live)
            for at in range(0, len(decisions) * width, LINE):
                add_rectified(embedding, at, by_table, at)

        if logits.shape[1] > ACTIONS:
            facts = block[size - (critic_hidden_layer.shape[1] - 1) :]
            apply(critic_table_layer, embedding, decisions, width, decisions, by_table, yes, no, live)
            apply(critic_hidden_layer, facts, decisions, size, decisions, by_table, no, yes, live)
            apply(critic_layer, by_table, decisions, width, decisions, by_card, yes, no, live)
            for decision in decisions:
                logits[first + decision, ACTIONS] = read_out(value_layer, by_card, decision * outputs_of(critic_layer))

        apply(table_effect_layer, embedding, decisions, width, decisions, by_table, yes, no, live)
        apply(suit_effect_layer, read, asked_suits, suit_width, asked_suits, by_suit, yes, no, live)
        mixed, hidden = read, embedding  # Both are done with.
        for start in range(0, listed, BLOCK):  # A few at a time, so that their effects stay in the cache.
            choices, suit_of_each = counting[: min(BLOCK, listed - start)], card_suits[start:]
            apply(card_effect_layer, block, card_starts[start:], one, choices, by_card, no, no, live)
            for choice in choices:
                table_at, suit_at = suit_of_each[choice] // 4 * effects, suit_of_each[choice] * effects
                for unit in range(0, card_width, LINE):
                    at, card_at = choice * card_width + unit, choice * effects + 2 * unit
                    mix(mixed, at, by_table, table_at + 2 * unit, by_suit, suit_at + 2 * unit, by_card, card_at)
            apply(hidden_layer, mixed, choices, card_width, choices, hidden, yes, no, live)
            for choice in choices:
                logit = read_out(logit_layer, hidden, choice * outputs_of(hidden_layer))
                logits[first + suit_of_each[choice] // 4, actions[start + choice]] = logit


@helper
def read_out(layer: np.ndarray, inputs: np.ndarray, start: int) -> float:
    """The one output of a layer that is a plain row, with its bias first and zeros to the end of a span."""
    total = layer[0]
    for unit in range(0, len(layer) - 1, SPAN):
        total += rectified_dot(inputs, start + unit, layer, 1 + unit)
    return total


@helper
def list_choices(
    block: np.ndarray, size: int, places: tuple[int, int, int], masks: np.ndarray, lists: np.ndarray
) -> tuple[int, int]:
    """Note where each choice's facts start, its suit among the block's and its action; and the suits that have one."""
    card_starts, card_suits, actions, asked_suits = lists[2], lists[3], lists[4], lists[5]
    listed = asked = 0
    for decision in range(len(masks)):
        first = listed
        for action in range(ACTIONS):  # Without a branch to mispredict.
            actions[listed] = action
            listed += masks[decision, action]
        for choice in range(first, listed):
            number = int(block[decision * size + places[1] + actions[choice]])
            card_starts[choice] = decision * size + places[2] + (number - 1) * CHOICE_SIZE
            card_suits[choice] = 4 * decision + suit_of(actions[choice]) % 4  # A moon choice has none, so any will do.
            if asked == 0 or asked_suits[asked - 1] != card_suits[choice]:
                asked_suits[asked], asked = card_suits[choice], asked + 1
    return listed, asked
