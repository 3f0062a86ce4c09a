"""The network's forward pass. All arrays of numbers are flat, and each layer's output is padded to whole tiles."""

from typing import TypeAlias

import numpy as np

from hearts_agents.neural.compiled.odds import TRICK_SIZES, odds_size, write_odds
from hearts_agents.neural.compiled.products import LINE, SPAN, add_rectified, apply, mix, outputs_of, rectified_dot
from hearts_env.cards import ACTIONS
from hearts_env.kernels.intrinsics.indexing import index
from hearts_env.kernels.jit import helper, kernel
from hearts_env.kernels.observations.features.choices import CHOICE_SIZE
from hearts_env.kernels.rules.bitboards import suit_of

BLOCK = 96  # Decisions that go through each layer together, and so share the wait for its weights.
Layers: TypeAlias = tuple[np.ndarray, ...]
Places: TypeAlias = tuple[int, ...]  # The starts of the table, suits, choice numbers and choices; the other players.


@kernel
def score(
    policy: Layers,
    critic: Layers,
    belief: Layers,
    scratch: np.ndarray,
    lists: np.ndarray,
    places: Places,
    observations: np.ndarray,
    size: int,
    masks: np.ndarray,
    logits: np.ndarray,
) -> None:
    """The layers are as `apply` takes them, but for the trunk's, which are stacked, and those of `read_out`.

    The effects give lines of the scorer's shift and of its scale by turns. Each row of `scratch` has room for a block's
    outputs of any layer. `lists[0]` counts up from zero, and its other rows are scratch space too. If `logits` has one
    more column, `observations` are states, and the critic's value goes there.
    """
    trunk_layer, table_effect, suit_effect, card_effect, odds_effect, hidden_layer, logit_layer = policy[3:]
    critic_table_layer, critic_hidden_layer, critic_layer, value_layer, choice_value_layer = critic
    read, embedding, by_table, by_suit, by_card = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4]
    counting, card_starts, card_suits, actions, live = lists[0], lists[2], lists[3], lists[4], lists[6]
    # Not constants, for each of which `apply` would be compiled anew.
    no, yes, one = size < 0, size >= 0, min(size, 1)
    width, suit_width, odds = outputs_of(policy[1]), outputs_of(policy[0]), odds_effect.shape[1] - 1
    card_width, effects = hidden_layer.shape[1] - 1, outputs_of(card_effect)
    for first in range(0, len(masks), BLOCK):
        decisions, block = counting[: min(BLOCK, len(masks) - first)], observations[first * size :]
        listed, asked = list_choices(block, size, places, masks[first : first + len(decisions)], lists)
        asked_suits = lists[5][:asked]
        if odds and listed:
            find_odds(belief, block, size, places, decisions, listed, scratch, lists)

        read_table(policy[:3], block, size, places, decisions, scratch, lists)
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

        apply(table_effect, embedding, decisions, width, decisions, by_table, yes, no, live)
        apply(suit_effect, read, asked_suits, suit_width, asked_suits, by_suit, yes, no, live)
        mixed, hidden = read, embedding  # Both are done with.
        for start in range(0, listed, BLOCK):  # A few at a time, so that their effects stay in the cache.
            choices, suit_of_each = counting[: min(BLOCK, listed - start)], card_suits[start:]
            apply(card_effect, block, card_starts[start:], one, choices, by_card, no, no, live)
            apply(odds_effect, scratch[5][start * odds :], choices, odds, choices, by_card, no, yes, live)
            for choice in choices:
                table_at, suit_at = suit_of_each[choice] // 4 * effects, suit_of_each[choice] * effects
                for unit in range(0, card_width, LINE):
                    at, card_at = choice * card_width + unit, choice * effects + 2 * unit
                    mix(mixed, at, by_table, table_at + 2 * unit, by_suit, suit_at + 2 * unit, by_card, card_at)
            apply(hidden_layer, mixed, choices, card_width, choices, hidden, yes, no, live)
            for choice in choices:
                logit = read_out(logit_layer, hidden, choice * outputs_of(hidden_layer))
                logits[first + suit_of_each[choice] // 4, actions[start + choice]] = logit
                if odds and logits.shape[1] > ACTIONS:
                    scratch[6, start + choice] = read_out(choice_value_layer, hidden, choice * outputs_of(hidden_layer))
        if odds and logits.shape[1] > ACTIONS:
            add_choice_values(scratch[6], card_suits[:listed], actions, logits[first:])


@helper
def add_choice_values(values: np.ndarray, card_suits: np.ndarray, actions: np.ndarray, logits: np.ndarray) -> None:
    """To each decision's value, their mean under the policy."""
    first = 0
    while first < len(card_suits):
        row, last = logits[card_suits[first] // 4], end_of_decision(card_suits, first)
        peak, total, mean = -np.inf, 0.0, 0.0
        for choice in range(first, last):
            peak = max(peak, row[actions[choice]])
        for choice in range(first, last):
            weight = np.exp(row[actions[choice]] - peak)
            total, mean = total + weight, mean + weight * values[choice]
        row[ACTIONS], first = row[ACTIONS] + mean / total, last


@helper
def end_of_decision(card_suits: np.ndarray, first: int) -> int:
    last = first + 1
    while last < len(card_suits) and card_suits[last] // 4 == card_suits[first] // 4:
        last += 1
    return last


@helper
def read_table(
    reader: Layers,
    block: np.ndarray,
    size: int,
    places: Places,
    decisions: np.ndarray,
    scratch: np.ndarray,
    lists: np.ndarray,
) -> None:
    """A `TableReader`'s suits and embedding, not yet rectified, go to the first two rows of `scratch`."""
    suit_layer, table_layer, suits_layer = reader
    suits, suit_starts, live = lists[0][: 4 * len(decisions)], lists[1], lists[6]
    no, yes, one = size < 0, size >= 0, min(size, 1)
    for suit in suits:
        suit_starts[suit] = suit // 4 * size + places[1] + suit % 4 * (suit_layer.shape[1] - 1)
    apply(suit_layer, block, suit_starts, one, suits, scratch[0], no, no, live)
    apply(table_layer, block, decisions, size, decisions, scratch[1], no, no, live)
    apply(suits_layer, scratch[0], decisions, 4 * outputs_of(suit_layer), decisions, scratch[1], yes, yes, live)


@helper
def find_odds(
    belief: Layers,
    block: np.ndarray,
    size: int,
    places: Places,
    decisions: np.ndarray,
    listed: int,
    scratch: np.ndarray,
    lists: np.ndarray,
) -> None:
    """Those of the listed choices go to `scratch[5]`."""
    context_layer, suit_layer, holders_layer = belief[3:]
    context, mixed, holders = scratch[2], scratch[3], scratch[4]
    suits, card_starts, card_suits, live = lists[0][: 4 * len(decisions)], lists[2], lists[3], lists[6]
    no, yes, width, spacing = size < 0, size >= 0, outputs_of(context_layer), outputs_of(holders_layer)
    read_table(belief[:3], block, size, places, decisions, scratch, lists)
    apply(context_layer, scratch[1], decisions, width, decisions, context, yes, no, live)
    for suit in suits:
        for unit in range(width):
            mixed[index(suit * width + unit)] = context[index(suit // 4 * width + unit)]
    apply(suit_layer, scratch[0], suits, outputs_of(belief[0]), suits, mixed, yes, yes, live)
    apply(holders_layer, mixed, suits, width, suits, holders, yes, no, live)
    others, first = places[4], 0
    while first < listed:
        decision, last = card_suits[first] // 4, end_of_decision(card_suits[:listed], first)
        row, to_play = block[decision * size :], others
        for step in range(1, others + 1):
            to_play -= step * int(row[places[0] + 13 * step + TRICK_SIZES])
        shape = spacing, belief[0].shape[1] - 1, others, to_play
        logits, out = holders[4 * decision * spacing :], scratch[5][first * odds_size(others) :]
        write_odds(logits, row[places[1] :], block, card_starts[first:last], card_suits[first:], shape, out)
        first = last


@helper
def read_out(layer: np.ndarray, inputs: np.ndarray, start: int) -> float:
    """The one output of a layer that is a plain row, with its bias first and zeros to the end of a span."""
    total = layer[0]
    for unit in range(0, len(layer) - 1, SPAN):
        total += rectified_dot(inputs, start + unit, layer, 1 + unit)
    return total


@helper
def list_choices(block: np.ndarray, size: int, places: Places, masks: np.ndarray, lists: np.ndarray) -> tuple[int, int]:
    """Note where each choice's facts start, its suit among the block's and its action; and the suits that have one."""
    card_starts, card_suits, actions, asked_suits = lists[2], lists[3], lists[4], lists[5]
    listed = asked = 0
    for decision in range(len(masks)):
        first = listed
        for action in range(ACTIONS):  # Without a branch to mispredict.
            actions[listed] = action
            listed += masks[decision, action]
        for choice in range(first, listed):
            number = int(block[decision * size + places[2] + actions[choice]])
            card_starts[choice] = decision * size + places[3] + (number - 1) * CHOICE_SIZE
            card_suits[choice] = 4 * decision + suit_of(actions[choice]) % 4  # A moon choice has none, so any will do.
            if asked == 0 or asked_suits[asked - 1] != card_suits[choice]:
                asked_suits[asked], asked = card_suits[choice], asked + 1
    return listed, asked
