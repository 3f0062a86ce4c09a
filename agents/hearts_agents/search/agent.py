"""Perfect information Monte Carlo (PIMC) search: try each choice in the same sampled deals, and take the best."""

from typing import Any

import numpy as np

from hearts_agents.players.adapter import AgentPlayer
from hearts_agents.players.player import AgentError, Player
from hearts_agents.scripted.certain_losses import without_certain_losses
from hearts_agents.search.elimination import USUAL_BUDGET, Ranking, chances_at, rank
from hearts_agents.search.play_outs import (
    beliefs_at,
    choices_at,
    for_play_outs,
    in_the_pass,
    share_played,
    shared_out,
)
from hearts_env import BatchEnv, Rules
from hearts_env.cards import ACTIONS
from hearts_env.errors import whole_number

DEFAULT_BUDGET, MAX_BUDGET = USUAL_BUDGET, 100_000
PLAY_OUTS_AT_ONCE = 80_000  # The budgets of the games that are searched together.
# By the share of the cards played, the share of the budget to spend. The middle tricks gain most for their time.
STAGES, SHARES = [0.25, 0.35, 0.65, 0.8], [0.5, 1, 1, 0.5]
PASS_BUDGET, LIKELY = 2000, 0.005  # A network's pass is seldom bettered: only from this budget, and among likely cards.


class Search(Player):
    """What `load("search")` gives. It plays for the margin in a single hand, and to win in a whole game.

    `budget` is the most play-outs for one decision, though each choice that is compared gets at least one. Its
    `probabilities` are the improved policy: that of `policy`, times the exponential of each choice's value over 0.1.
    That divisor falls with the root of a budget above 625.
    """

    stochastic, draws_moves, searches = True, False, True
    knows_policy = False  # Whether the other seats are sure to play it.

    def __init__(self, policy: Player, policy_name: str, budget: int = DEFAULT_BUDGET, seed: int | None = None) -> None:
        super().__init__(seed)
        self.budget = whole_number("the search's budget", budget, 1, MAX_BUDGET)
        policy = for_play_outs(policy, "search", policy_name)
        self.policy, self.thread_safe, self.rules = policy, policy.thread_safe, policy.rules
        self.name = f"search@{self.budget}+{policy_name}"

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if not isinstance(self.policy, Player):  # Earlier releases kept a user's agent as it was.
            self.policy = AgentPlayer(self.policy, self.name)

    def check_rules(self, rules: Rules) -> None:
        self.policy.check_rules(rules)

    @property
    def tables_at_once(self) -> int:  # type: ignore[override]
        return int(np.clip(PLAY_OUTS_AT_ONCE // self.budget, 6, 128))

    def action_values(self, batch: BatchEnv, games: Any = None) -> np.ndarray:
        """`[games, 54]`: the margin that it expects of each action for the seat to act, or NaN if it compared none.

        After a `BatchAgent`'s `probabilities` or `act`, they are those of the same search.
        """
        rows = batch.numbers(games)
        self.check_rules(batch.rules)
        values, playing = np.full((len(rows), ACTIONS), np.nan), np.isin(rows, batch.playing(rows))
        values[playing] = shared_out(self._ranked(batch, rows[playing]).values, batch, rows[playing])
        return values

    def act_at(self, batch: BatchEnv, rows: np.ndarray) -> np.ndarray:
        return self._ranked(batch, rows).logits.argmax(axis=1)

    best_at = act_at

    def probabilities_at(self, batch: BatchEnv, rows: np.ndarray, temperature: float = 1.0) -> np.ndarray:
        groups, weights = batch.action_groups(rows), np.exp(self._ranked(batch, rows).logits / temperature)
        equals = (groups[:, :, None] == groups[:, None]).sum(axis=2)
        return np.nan_to_num(shared_out(weights / weights.sum(axis=1, keepdims=True), batch, rows)) / equals

    def _ranked(self, batch: BatchEnv, rows: np.ndarray) -> Ranking:
        found = Ranking(*np.empty((2, len(rows), ACTIONS)))
        size = max(PLAY_OUTS_AT_ONCE // self.budget, 1) if self.thread_safe else 1  # A user's fault needs its game.
        for part in (slice(first, first + size) for first in range(0, len(rows), size)):
            try:
                found.values[part], found.logits[part] = self._search(batch, rows[part])
            except AgentError as error:
                cause = error.__cause__ or error
                what = f"{self.name} failed in its policy: {type(cause).__name__}: {cause}"
                later = "The policy may have been in a play-out, later in the hand."
                raise AgentError(f"{what}\n{later}", int(rows[part.start])) from cause
        return found

    def _search(self, batch: BatchEnv, rows: np.ndarray) -> Ranking:
        rules, moves, passing = batch.rules, batch.move_counts(rows), in_the_pass(batch, rows)
        chances, wanted = chances_at(batch, rows, self.policy), choices_at(batch, rows)
        if batch.episode == "game":  # A few play-outs may miss the worth of the one card that keeps a lost game going.
            spared, places = without_certain_losses(batch, rows)
            wanted &= spared.action_masks(places)
        budgets = np.full(len(rows), self.budget)
        if self.policy.has_critic(rules):
            least = np.minimum(chances.max(axis=1), LIKELY if self.budget >= PASS_BUDGET else 1)
            wanted &= ~passing[:, None] | (chances >= least[:, None])
            budgets = (budgets * np.interp(share_played(batch, rows), STAGES, SHARES)).astype(np.int64)
        places = batch.hands_played(rows) << 8 | moves
        seeds = [
            stream << 32 | place
            for stream, place in zip(batch.player_streams(rows).tolist(), places.tolist(), strict=True)
        ]
        beliefs = beliefs_at(batch, rows, self.policy)
        infer = self.knows_policy or beliefs is not None
        return rank(batch, rows, self.policy, chances, beliefs, wanted, budgets, seeds, infer)
