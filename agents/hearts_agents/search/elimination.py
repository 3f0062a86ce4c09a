"""Comparing choices over rounds of play-outs, and dropping those that fall clearly behind."""

import numpy as np

from hearts_agents.search.winning import in_points

CLEARLY_BEHIND = 1.5  # Standard errors.


class SuccessiveElimination:
    """`actions` are those still in it."""

    def __init__(self, actions: np.ndarray, prior_logits: np.ndarray) -> None:
        self.actions, self.leader = actions, int(actions[prior_logits.argmax()])
        self._prior_logits, self._log_weights = prior_logits, np.empty(0)
        self._outcomes = np.empty((2, 0, len(actions)))

    def add(self, points: np.ndarray, win_chances: np.ndarray, log_weights: np.ndarray) -> None:
        """What came of each action in some more deals, `[deals, actions]`, and how much each deal counts."""
        outcomes = np.concatenate([self._outcomes, [points, win_chances]], axis=1)
        self._log_weights = np.concatenate([self._log_weights, log_weights])
        weights = np.exp(self._log_weights - self._log_weights.max())
        weights /= weights.sum()
        worth = outcomes[0] + in_points(outcomes[1], weights) + self._prior_logits
        best = (weights @ worth).argmax()
        gaps = worth[:, [best]] - worth
        behind, effective_deals = weights @ gaps, 1 / (weights @ weights)
        close = np.ones(len(self.actions), bool)
        if effective_deals >= 2:  # Fewer show nothing of the spread.
            close = behind <= CLEARLY_BEHIND * np.sqrt(weights @ (gaps - behind) ** 2 / (effective_deals - 1))
        self.leader = int(self.actions[best])
        self.actions, self._prior_logits = self.actions[close], self._prior_logits[close]
        self._outcomes = outcomes[:, :, close]
