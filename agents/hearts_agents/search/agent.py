"""Flat Monte Carlo search: play each candidate out in the same sampled deals, and take the best."""

import numpy as np

from hearts_agents import cancellation
from hearts_agents.agent import AgentError, TableAgent
from hearts_agents.batch_player import BatchPlayer
from hearts_agents.certain_losses import loses_for_certain
from hearts_agents.importing import Classes
from hearts_agents.players import AgentSpec, load_player, prefix_of, spec_name
from hearts_agents.scripted import ScriptedAgent
from hearts_agents.search.inference import likely_deals
from hearts_agents.search.looking_ahead import candidates, sampled_deals
from hearts_agents.search.winning import in_points, may_end_the_game, win_chances
from hearts_agents.view_agent import at_tables
from hearts_env import BatchEnv, HeartsError, Rules, View
from hearts_env.batch import tables_of
from hearts_env.errors import whole_number
from hearts_env.tables import Tables

DEFAULT_BUDGET = 400
MAX_BUDGET = 100_000
FIRST_ROUND = 1 / 3  # Of the budget. The rest goes to the candidates that are not yet clearly behind.
CLEARLY_BEHIND = 1.2  # Standard errors.
DEALS_WEIGHED = 1.5  # For each that is kept.
MARGIN_SHARE = 0.2  # In a game, so that the margin still counts once it is decided.


class Search(TableAgent):
    """Plays for the margin in a single hand, and to win in a whole game. `budget` is the play-outs for one decision."""

    tables_at_once, draws = 6, True

    def __init__(
        self,
        policy: AgentSpec = "expert",
        budget: int = DEFAULT_BUDGET,
        seed: int | None = None,
        *,
        network: Classes = None,
        policy_name: str | None = None,
    ) -> None:
        super().__init__(seed)
        self.budget = whole_number("the search's budget", budget, 1, MAX_BUDGET)
        policy_name = policy_name or spec_name(policy)
        if (prefix := prefix_of(policy)) and prefix.kind == "search":
            policy = Search(prefix.policy, int(prefix.setting or DEFAULT_BUDGET), seed, network=network)
        self.policy = load_player(policy, seed, network)
        if hasattr(self.policy, "reset"):
            raise HeartsError(f"search cannot use {policy_name}: it has reset(), and play-outs start mid-hand")
        self.thread_safe = isinstance(self.policy, TableAgent) and self.policy.thread_safe
        self.name = f"search@{self.budget}+{policy_name}"
        if hasattr(self.policy, "rules"):
            self.rules = self.policy.rules

    def check_rules(self, rules: Rules) -> None:
        if isinstance(self.policy, TableAgent):
            self.policy.check_rules(rules)

    def act_at(self, tables: Tables, rows: np.ndarray) -> np.ndarray:
        actions = np.empty(len(rows), np.int64)
        for place, row in enumerate(rows.tolist()):
            cancellation.check()
            # Nothing passes from the table to the search but a view and a seed.
            view, luck = tables.view(row), tables.data["luck"][row].item()
            rng = np.random.default_rng([luck, view.hands_played, view.pick_count, len(view.plays)])
            try:
                actions[place] = self._decide(view, int(rng.integers(2**63)))
            except Exception as error:
                if self.thread_safe:  # No user's code is involved.
                    raise
                cause = error.__cause__ or error if isinstance(error, AgentError) else error
                raise AgentError(f"{self.name} failed in its policy: {type(cause).__name__}: {cause}", row) from cause
        return actions

    def _decide(self, view: View, seed: int) -> int:
        policy = at_tables(self.policy)
        if len(view.legal_actions) == 1:
            return view.legal_actions[0]
        # A policy may never think of the card that keeps a lost game going, and a few play-outs may miss its worth.
        late = view.phase != "pass" and may_end_the_game(view)
        actions, priors = candidates(policy, view, unlikely_too=late)
        if late and (spared := ~loses_for_certain(view)[actions]).any():
            actions, priors = actions[spared], priors[spared]
        if len(actions) == 1:
            return int(actions[0])
        first = max(int(self.budget * FIRST_ROUND / len(actions)), 1)
        player = BatchPlayer(policy, seed)
        worlds, order = _deals(view, first + max(self.budget - first * len(actions), 0) // 2, policy, player, seed)
        unit = (view.rules.moon_points or 26) / (26 * view.rules.decks)
        later_players = "expert" if policy.thread_safe and not isinstance(policy, ScriptedAgent) else "heuristic"

        def play_out(games: np.ndarray, actions: np.ndarray) -> np.ndarray:
            """`[games, actions]`: what each is worth in points of `standard`, if all seats then follow the policy."""
            cancellation.check()
            distinct, places = np.unique(order[games], return_inverse=True)
            forks = worlds.take(distinct.repeat(len(actions)))
            forks.step(np.tile(actions, len(distinct)))
            worth = np.zeros(forks.games) if view.phase == "moon" else player.play_out(forks)[:, view.seat] / unit
            if view.episode == "game":
                chances = win_chances(tables_of(forks), len(actions), view.seat, later_players, seed + int(games[0]))
                worth = MARGIN_SHARE * worth + in_points(chances).ravel()
            return worth.reshape(-1, len(actions))[places]

        worth = play_out(np.arange(first), actions) + priors
        behind = worth[:, [worth.mean(axis=0).argmax()]] - worth
        close = behind.mean(axis=0) <= CLEARLY_BEHIND * behind.std(axis=0) / first**0.5
        more = (self.budget - worth.size) // close.sum()
        if close.sum() > 1 and more > 0:
            later = play_out(first + np.arange(more), actions[close]) + priors[close]
            actions, worth = actions[close], np.vstack([worth[:, close], later])
        return int(actions[worth.mean(axis=0).argmax()])


def _deals(view: View, count: int, policy: TableAgent, player: BatchPlayer, seed: int) -> tuple[BatchEnv, np.ndarray]:
    """Sampled deals, and which `count` of them to play out. Only a network can weigh the others' plays."""
    if view.phase != "play" or not view.plays or policy.belief(view) is None:
        return sampled_deals(view, count, policy, player, seed), np.arange(count)
    worlds = sampled_deals(view, round(DEALS_WEIGHED * count), policy, player, seed)
    return worlds, likely_deals(tables_of(worlds), view, policy, count, np.random.default_rng(seed))
