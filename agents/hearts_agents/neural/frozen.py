"""A copy of the built-in network's weights, laid out for the kernel that plays with them."""

import threading
from typing import Any

import numpy as np

from hearts_agents.neural.compiled.products import TILE
from hearts_agents.neural.compiled.scoring import BLOCK, score
from hearts_env.cards import ACTIONS
from hearts_env.kernels.intrinsics.cpu_cache import on_a_cache_line
from hearts_env.kernels.jit import bound

MOST_CHOICES = 52  # At one decision.


class FrozenNetwork:
    """What `Network.frozen` gives for a `CardNetwork`."""

    chunk = 96  # Decisions to ask about at a time, so that their observations are still in the cache.

    def __init__(self, network: Any, with_values: bool = False) -> None:
        self._columns = ACTIONS + with_values
        reader, scorer, slices = network.reader, network.scorer, network.layout.slices
        self._places = tuple(slices[name].start for name in ("suits", "choice_numbers", "choices"))
        table_layer = _tiled(reader.table)
        if not network.reads_totals:
            table_layer[:, 1:][:, slices["totals"]] = 0
        width = _padded(reader.table.out_features)
        trunk = [_tiled(layer, parts=1) for layer in network.trunk]
        layers = (
            _tiled(reader.suit),
            table_layer,
            _tiled(reader.suits, parts=4),
            np.reshape(trunk, (len(trunk), width // TILE, 1 + width, TILE)),
            _by_turns(_tiled(scorer.table_shift, parts=1), _tiled(scorer.table_scale, parts=1)),
            _by_turns(_tiled(scorer.suit_shift, parts=1), _tiled(scorer.suit_scale, parts=1)),
            _by_turns(_tiled(scorer.card), _tiled(scorer.scaled_card)),
            _tiled(scorer.hidden, parts=1),
            _tiled(scorer.logit, parts=1)[0, :, 0],
            _tiled(network.critic_table, parts=1),
            _ending_a_tile(_tiled(network.critic_hidden)),
            _tiled(network.critic, parts=1),
            _tiled(network.value, parts=1)[0, :, 0],
        )
        self._layers = tuple(map(_aligned, layers))
        widths = 4 * _padded(reader.suit.out_features), width, MOST_CHOICES * 2 * _padded(scorer.card.out_features)
        self._room, self._threads = BLOCK * max(widths), threading.local()

    def __call__(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        logits = np.empty((len(observations), self._columns), np.float32)
        arguments = observations.ravel(), observations.shape[1], masks, logits
        if not hasattr(self._threads, "score"):  # Each thread needs scratch space of its own.
            scratch = on_a_cache_line(5, self._room), np.arange(6 * BLOCK * MOST_CHOICES).reshape(6, -1)
            self._threads.score = bound(score, *self._layers, *scratch, self._places, then=arguments)
        self._threads.score(*arguments)
        return logits


def _padded(size: int) -> int:
    return -(-size // TILE) * TILE


def _tiled(layer: Any, parts: int = 0) -> np.ndarray:
    """`parts` is how many outputs of other layers, each of them padded, make up its input."""
    weights = layer.weight.detach().float().numpy().T
    if parts:
        size = len(weights) // parts
        padded = np.zeros((parts, _padded(size), layer.out_features), np.float32)
        padded[:, :size] = weights.reshape(parts, size, -1)
        weights = padded.reshape(-1, layer.out_features)
    rows = np.zeros((1 + len(weights), _padded(layer.out_features)), np.float32)
    rows[1:, : layer.out_features] = weights
    if layer.bias is not None:
        rows[0, : layer.out_features] = layer.bias.detach().float().numpy()
    return rows.reshape(len(rows), -1, TILE).swapaxes(0, 1)


def _ending_a_tile(layer: np.ndarray) -> np.ndarray:
    """For a layer with no bias whose inputs end their array, past which the kernel must not read."""
    inputs = layer.shape[1] - 1
    return np.pad(layer, ((0, 0), (_padded(inputs) - inputs, 0), (0, 0)))


def _by_turns(shift: np.ndarray, scale: np.ndarray) -> np.ndarray:
    return np.stack([shift, scale], axis=1).reshape(-1, *shift.shape[1:])


def _aligned(weights: np.ndarray) -> np.ndarray:
    aligned = on_a_cache_line(*weights.shape)
    aligned[...] = weights
    return aligned
