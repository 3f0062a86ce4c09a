"""Comparing choices over rounds of play-outs, and dropping those that fall clearly behind."""

import numpy as np

CLEARLY_BEHIND = 1.5  # Standard errors.


class Race:
    """`actions` are those still in it."""

    def __init__(self, actions: np.ndarray, head_starts: np.ndarray) -> None:
        self.actions, self.leader = actions, int(actions[head_starts.argmax()])
        self._head_starts, self._worth, self._log_weights = head_starts, np.empty((0, len(actions))), np.empty(0)

    def add(self, worth: np.ndarray, log_weights: np.ndarray) -> None:
        """What each action is worth in some more deals, `[deals, actions]`, and how much each deal counts."""
        worth = np.vstack([self._worth, worth + self._head_starts])
        self._log_weights = np.concatenate([self._log_weights, log_weights])
        weights = np.exp(self._log_weights - self._log_weights.max())
        weights /= weights.sum()
        best = (weights @ worth).argmax()
        gaps = worth[:, [best]] - worth
        behind, effective_deals = weights @ gaps, 1 / (weights @ weights)
        close = np.ones(len(self.actions), bool)
        if effective_deals >= 2:  # Fewer show nothing of the spread.
            close = behind <= CLEARLY_BEHIND * np.sqrt(weights @ (gaps - behind) ** 2 / (effective_deals - 1))
        self.leader = int(self.actions[best])
        self.actions, self._head_starts, self._worth = self.actions[close], self._head_starts[close], worth[:, close]
