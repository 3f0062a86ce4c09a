"""Flat Monte Carlo search: play each candidate out in the same sampled deals, and take the best."""

from typing import Any

import numpy as np

from hearts_agents.players.adapter import AgentPlayer
from hearts_agents.players.player import AgentError, Player
from hearts_agents.runtime import interrupts
from hearts_agents.scripted import ScriptedAgent
from hearts_agents.scripted.certain_losses import loses_for_certain
from hearts_agents.search.elimination import SuccessiveElimination
from hearts_agents.search.inference import likely_deals
from hearts_agents.search.looking_ahead import candidates, sampled_deals
from hearts_agents.search.winning import may_end_the_game, win_chances
from hearts_env import BatchEnv, HeartsError, Rules, View
from hearts_env.errors import whole_number
from hearts_env.rewards import margins

DEFAULT_BUDGET = 400
MAX_BUDGET = 100_000
FIRST_ROUND = 200  # Play-outs, or a third of the budget if that is less. Each later round has twice the last one's.
DEALS_WEIGHED = 1.5  # For each that is kept.
MARGIN_SHARE = 0.2  # In a game, so that the margin still counts once it is decided.


class Search(Player):
    """Plays for the margin in a single hand, and to win in a whole game.

    `budget` is the most play-outs for one decision, though each choice that is compared gets at least one.
    """

    tables_at_once, stochastic = 6, True

    def __init__(self, policy: Player, policy_name: str, budget: int = DEFAULT_BUDGET, seed: int | None = None) -> None:
        super().__init__(seed)
        self.budget = whole_number("the search's budget", budget, 1, MAX_BUDGET)
        if policy.has_memory:
            raise HeartsError(f"search cannot use {policy_name}: it has reset(), and play-outs start mid-hand")
        self.policy, self.thread_safe, self.rules = policy, policy.thread_safe, policy.rules
        self.name = f"search@{self.budget}+{policy_name}"

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if not isinstance(self.policy, Player):  # Earlier releases kept a user's agent as it was.
            self.policy = AgentPlayer(self.policy, self.name)

    def check_rules(self, rules: Rules) -> None:
        self.policy.check_rules(rules)

    def act_at(self, batch: BatchEnv, rows: np.ndarray) -> np.ndarray:
        actions = np.empty(len(rows), np.int64)
        for place, row in enumerate(rows.tolist()):
            interrupts.check()
            # Nothing passes from the table to the search but a view and a seed.
            view, luck = batch.view(row), batch.player_streams([row]).item()
            rng = np.random.default_rng([luck, view.hands_played, view.pick_count, len(view.plays)])
            try:
                actions[place] = self._decide(view, int(rng.integers(2**63)))
            except Exception as error:
                if self.thread_safe:  # No user's code is involved.
                    raise
                cause = error.__cause__ or error if isinstance(error, AgentError) else error
                what = f"{self.name} failed in its policy: {type(cause).__name__}: {cause}"
                raise AgentError(f"{what}\nThe policy may have been in a play-out, later in the hand.", row) from cause
        return actions

    def _decide(self, view: View, seed: int) -> int:
        policy = self.policy
        if len(view.legal_actions) == 1:
            return view.legal_actions[0]
        # A policy may never think of the card that keeps a lost game going, and a few play-outs may miss its worth.
        late = view.phase != "pass" and may_end_the_game(view)
        actions, prior_logits = candidates(policy, view, "all" if late else "first")
        if late and (spared := ~loses_for_certain(view)[actions]).any():
            actions, prior_logits = actions[spared], prior_logits[spared]
        if len(actions) == 1:
            return int(actions[0])

        infers, rng = policy.belief(view) is not None, np.random.default_rng(seed)
        # Play-outs of a pass are the longest, and seldom improve on a network's.
        left = self.budget // view.rules.pass_count if infers and view.phase == "pass" else self.budget
        race, size = SuccessiveElimination(actions, prior_logits), min(self.budget // 3, FIRST_ROUND)
        while True:
            count = max((size if left >= 2 * size else left) // len(race.actions), 1)
            left, size = left - count * len(race.actions), 2 * size
            luck = int(rng.integers(2**62))
            if infers and view.phase == "play" and view.plays:
                deals = sampled_deals(view, round(DEALS_WEIGHED * count), policy, luck)
                kept, log_weights = likely_deals(deals, view, policy, count, rng)
            else:
                deals = sampled_deals(view, count, policy, luck)
                kept, log_weights = np.arange(count), np.zeros(count)
            forks = deals.take(kept.repeat(len(race.actions)))
            forks.move(np.tile(race.actions, len(kept)))
            race.add(*_outcomes(forks, len(race.actions), view, policy, luck), log_weights)
            if len(race.actions) == 1 or left < len(race.actions):
                return race.leader


def _outcomes(forks: BatchEnv, actions: int, view: View, policy: Player, luck: int) -> tuple[np.ndarray, np.ndarray]:
    """Points of `standard` and chances of winning, each `[deals, actions]`, if all seats follow the policy."""
    interrupts.check()
    unit = (view.rules.moon_points or 26) / (26 * view.rules.decks)
    policy.play_on(forks, forks.playing())
    gains = margins(forks.scores(), view.rules)[:, view.seat] / unit
    if view.episode == "hand":
        return gains.reshape(-1, actions), np.zeros((forks.games // actions, actions))
    later_players = "expert" if policy.thread_safe and not isinstance(policy, ScriptedAgent) else "heuristic"
    chances = win_chances(forks, actions, view.seat, later_players, luck)
    return MARGIN_SHARE * gains.reshape(-1, actions), chances
