"""Random numbers for deals and for players."""

import numpy as np

from hearts_env.kernels.intrinsics.bits import count, nth_card
from hearts_env.kernels.jit import helper, inlined

RESOLUTION = 1 << 30


@inlined
def scrambled(bits: np.uint64) -> np.uint64:
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ bits >> np.uint64(31)


@helper
def draw(stream: np.ndarray, limit: int) -> int:
    """A random number below `limit`, from the SplitMix64 generator whose state is `stream[0]`."""
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    return int(np.int64(scrambled(stream[0]) >> np.uint64(32))) * limit >> 32


@helper
def draw_card(stream: np.ndarray, cards: int) -> int:
    """One of the cards, or actions, each as likely as the next."""
    return nth_card(cards, draw(stream, count(cards)))


@helper
def draw_share(stream: np.ndarray) -> float:
    """A random number from 0 up to 1."""
    return draw(stream, RESOLUTION) / RESOLUTION
