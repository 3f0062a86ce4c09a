"""A copy of the built-in network's weights, laid out for the kernel that plays with them."""

import threading
from typing import Any

import numpy as np

from hearts_agents.neural.compiled.products import LINE, SPAN, WIDEST_TILE, outputs_of
from hearts_agents.neural.compiled.scoring import BLOCK, score
from hearts_env.cards import ACTIONS
from hearts_env.kernels.intrinsics.cpu_cache import on_a_cache_line
from hearts_env.kernels.jit import bound
from hearts_env.kernels.observations.features.choices import CHOICE_SIZE

MOST_CHOICES = 52  # At one decision.
_NO_LAYER = np.zeros((0, 0, 0))


class FrozenNetwork:
    """What `Network.frozen` gives for a `CardNetwork`."""

    chunk = BLOCK  # Decisions to ask about at a time, so that their observations are still in the cache.

    def __init__(self, network: Any, with_values: bool = False) -> None:
        self._columns, self.values_need_choices = ACTIONS + with_values, network.version > 1
        scorer, belief, slices = network.scorer, network.belief, network.layout.slices
        starts = (slices[name].start for name in ("table", "suits", "choice_numbers", "choices"))
        self._places = *starts, network.layout.rules.players - 1
        trunk = [_tiled(_rows(layer)) for layer in network.trunk]
        by_card, facts = _by_turns(scorer.card, scorer.scaled_card), _rows(network.critic_hidden)
        policy = (
            *_reader(network, network.reader),
            np.stack(trunk) if trunk else _NO_LAYER[None][:0],
            _tiled(_by_turns(scorer.table_shift, scorer.table_scale)),
            _tiled(_by_turns(scorer.suit_shift, scorer.suit_scale)),
            _tiled(by_card[: 1 + CHOICE_SIZE]),
            _tiled(by_card[[0, *range(1 + CHOICE_SIZE, len(by_card))]]),
            _tiled(_rows(scorer.hidden, LINE)),
            _rows(scorer.logit, SPAN)[:, 0],
        )
        critic = (
            _tiled(_rows(network.critic_table)),
            _tiled(np.pad(facts, ((-(len(facts) - 1) % SPAN, 0), (0, 0)))),  # Their last span must end with the array.
            _tiled(_rows(network.critic)),
            _rows(network.value, SPAN)[:, 0],
            _rows(network.choice_value, SPAN)[:, 0] if network.version > 1 else np.zeros(0),
        )
        beliefs: tuple[np.ndarray, ...] = (_NO_LAYER,) * 6
        if network.version > 1:
            beliefs = (
                *_reader(network, belief.reader),
                *(_tiled(_rows(each)) for each in (belief.context, belief.suit, belief.holders)),
            )
        self._layers = tuple(tuple(map(_aligned, layers)) for layers in (policy, critic, beliefs))
        widest = max(outputs_of(layer) for layer in (*policy, *beliefs) if layer.ndim == 3)
        odds = MOST_CHOICES * (len(by_card) - CHOICE_SIZE)
        self._room, self._threads = BLOCK * max(4 * widest, odds) + SPAN, threading.local()

    def __call__(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        logits = np.empty((len(observations), self._columns), np.float32)
        arguments = observations.ravel(), observations.shape[1], masks, logits
        if not hasattr(self._threads, "score"):  # Each thread needs scratch space of its own.
            scratch = on_a_cache_line(7, self._room), np.arange(7 * BLOCK * MOST_CHOICES).reshape(7, -1)
            self._threads.score = bound(score, *self._layers, *scratch, self._places, then=arguments)
        self._threads.score(*arguments)
        return logits


def _reader(network: Any, reader: Any) -> tuple[np.ndarray, ...]:
    suit_layer, table_layer, suits = _tiled(_rows(reader.suit)), _tiled(_rows(reader.table)), _rows(reader.suits)
    if not network.reads_totals:
        table_layer[:, 1:][:, network.layout.slices["totals"]] = 0
    by_suit = _padded(suits[1:].reshape(4, -1, suits.shape[1]), outputs_of(suit_layer), axis=1)
    return suit_layer, table_layer, _tiled(np.vstack([suits[0], *by_suit]))


def _padded(numbers: np.ndarray, multiple: int, axis: int) -> np.ndarray:
    """`np.pad` would take most of the time of a copy, and search in the loop makes one for every move."""
    more = [-side % multiple if place == axis else side for place, side in enumerate(numbers.shape)]
    return np.concatenate([numbers, np.zeros(more, numbers.dtype)], axis)


def _rows(layer: Any, multiple: int = 1) -> np.ndarray:
    """The bias, then each input's weights, then zeros up to a `multiple` of inputs."""
    bias = np.zeros(layer.out_features, np.float32) if layer.bias is None else layer.bias.detach().float().numpy()
    return np.vstack([bias, _padded(layer.weight.detach().float().numpy().T, multiple, axis=0)])


def _tiled(rows: np.ndarray) -> np.ndarray:
    """As few tiles as will do, all of one width."""
    tiles = -(-rows.shape[1] // WIDEST_TILE)
    return _padded(rows, tiles * LINE, axis=1).reshape(len(rows), tiles, -1).swapaxes(0, 1)


def _by_turns(shift: Any, scale: Any) -> np.ndarray:
    """The rows of two layers as one, with a line of outputs from each in turn."""
    both = [_padded(rows, LINE, axis=1).reshape(len(rows), -1, LINE) for rows in map(_rows, (shift, scale))]
    return np.stack(both, axis=2).reshape(len(both[0]), -1)


def _aligned(weights: np.ndarray) -> np.ndarray:
    aligned = on_a_cache_line(*weights.shape)
    aligned[...] = weights
    return aligned
