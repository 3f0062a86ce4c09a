"""A search that knows the policy which it plays against: a local best response (arXiv:1612.07547)."""

import numpy as np
from scipy.special import comb, gammaln

from hearts_agents.players.player import Player
from hearts_agents.scripted import ScriptedAgent
from hearts_agents.search.agent import Search
from hearts_agents.search.play_outs import MOST_FORKS
from hearts_env import BatchEnv, Rules
from hearts_env.cards import ACTIONS
from hearts_env.rewards import margins

BUDGET = 1200
LAST_TRICKS, OVERSAMPLING = 3, 6  # Six times as many draws as there are deals miss one deal in 400.
UNKNOWN = -1


class BestResponse(Search):
    """Where few deals are possible, it weighs each by its true posterior and solves the rest of the hand.

    Elsewhere almost no sampled deal would explain every move, so it searches, with the likelihood tempered.
    """

    knows_policy = True
    few_deals = 2000

    def __init__(self, policy: Player, policy_name: str, budget: int = BUDGET) -> None:
        super().__init__(policy, policy_name, budget, 0)
        self.name = f"best response to {policy_name}"
        self._decided: dict[Rules, dict[int, int]] = {}  # By information state.

    def act_at(self, batch: BatchEnv, rows: np.ndarray) -> np.ndarray:
        keys, possible = batch.information_states(rows), _possible_deals(batch, rows)
        decided, few = self._decided.setdefault(batch.rules, {}), possible <= self.few_deals
        new = {key: place for place, key in enumerate(keys.tolist()) if few[place] and key not in decided}
        places = np.array(list(new.values()), np.int64)
        stages = (batch.transcripts(rows).picks(batch.rules) << 8 | batch.move_counts(rows))[places]
        for alike in (places[stages == stage] for stage in np.unique(stages)):
            draws = OVERSAMPLING * int(possible[alike[0]])
            for part in np.array_split(alike, min(len(alike), 1 + len(alike) * draws // MOST_FORKS)):
                decided.update(zip(keys[part].tolist(), self._exact(batch, rows[part], draws).tolist(), strict=True))
        actions = np.where(few, [decided.get(key, UNKNOWN) for key in keys.tolist()], UNKNOWN).astype(np.int64)
        actions[actions == UNKNOWN] = super().act_at(batch, rows[actions == UNKNOWN])
        return actions

    best_at = act_at

    def probabilities_at(self, batch: BatchEnv, rows: np.ndarray, temperature: float = 1.0) -> np.ndarray:
        return np.eye(ACTIONS)[self.act_at(batch, rows)]

    def _exact(self, batch: BatchEnv, rows: np.ndarray, draws: int) -> np.ndarray:
        """UNKNOWN where no deal explains the others' moves."""
        worlds = batch.determinize(draws, rows, seed=batch.information_states(rows).tolist())
        played, games = worlds.transcripts(), worlds.rows // draws
        cards = np.hstack([played.decks, played.actions])
        distinct = np.lexsort([signs := cards @ np.random.default_rng(0).integers(2**62, size=cards.shape[1]), games])
        distinct = distinct[(np.diff(signs[distinct], prepend=0) != 0) | (np.diff(games[distinct], prepend=-1) != 0)]
        weights = _likelihoods(self.policy, worlds.take(distinct))
        fitting = distinct[weights > 0]
        actions = np.full(len(rows), UNKNOWN)
        if len(fitting):
            worlds = worlds.take(fitting)
            actions[games[fitting]] = _solved(self.policy, worlds, worlds.turns(), weights[weights > 0])[0]
        return actions


def _possible_deals(batch: BatchEnv, rows: np.ndarray) -> np.ndarray:
    """About how many deals and passes the seat cannot tell apart; infinite where they are not to be enumerated."""
    rules, others = batch.rules, batch.rules.players - 1
    picks = batch.transcripts(rows).picks(rules)
    played = np.maximum(batch.move_counts(rows) - picks, 0)
    held = rules.hand_size - played // rules.players
    unseen = len(rules.deck) - played - held
    ways = np.exp(gammaln(unseen + 1) - others * gammaln(unseen / others + 1))
    ways *= np.where(picks, comb(rules.hand_size, rules.pass_count) ** others, 1)
    # Sampled deals have no order of picks, and with two decks they are not all as likely.
    plain = (picks <= rules.players) & (rules.decks == 1) & (batch.episode == "hand")
    return np.where(plain & (held <= LAST_TRICKS), np.ceil(ways), np.inf)


def _likelihoods(policy: Player, worlds: BatchEnv) -> np.ndarray:
    """Of all the other seats' moves, in games that are equally far on."""
    played, seats, weights = worlds.transcripts(), worlds.turns(), np.ones(worlds.games)
    again = BatchEnv.replay(played, worlds.rules, seed=0, moves=0)
    for cards in played.actions.T[: worlds.move_counts()[0]]:
        rows = np.flatnonzero(weights)
        others = rows[again.turns(rows) != seats[rows]]
        weights[others] *= policy.policy_at(again, others)[np.arange(len(others)), cards[others]]
        again.move(cards[rows], rows)
    return weights


def _solved(policy: Player, batch: BatchEnv, seats: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Expectimax over the seats' information states, in games that are equally far on.

    Return each game's best action, where it is the seat's turn, and its margin from there on, times its weight.
    """
    rules, rows, own = batch.rules, batch.rows, batch.turns() == seats
    if batch.move_counts()[0] - batch.transcripts([0]).picks(rules)[0] >= rules.players * (rules.hand_size - 1):
        forced = batch.action_masks().argmax(axis=1)  # The last trick offers no choice.
        ScriptedAgent("random", 0).play_on(batch, rows)
        return forced, weights * margins(batch.scores(), rules)[rows, seats]
    chances = batch.action_masks().astype(float)
    chances[~own] = policy.policy_at(batch, rows[~own])
    games, actions = map(np.ascontiguousarray, chances.nonzero())
    after = batch.take(games)
    after.move(actions)
    values = _solved(policy, after, seats[games], weights[games] * chances[games, actions])[1]
    keys, states = np.unique(batch.information_states() * own, return_inverse=True)
    totals = np.full((len(keys), ACTIONS), -np.inf)
    totals[states[games], actions] = 0
    np.add.at(totals, (states[games], actions), values)
    best = totals.argmax(axis=1)[states]
    return best, np.bincount(games, values * (~own[games] | (actions == best[games])))
