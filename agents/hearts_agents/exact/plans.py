"""Between players and realization plans."""

from typing import Self

import numpy as np

from hearts_agents.exact.sweeps import realize
from hearts_agents.exact.tree import Tree, positions
from hearts_agents.players.adapter import AgentPlayer
from hearts_agents.players.mixture import members_within
from hearts_agents.players.player import Player
from hearts_agents.players.sampling import Reweighted, Sampled
from hearts_env import BatchEnv, HeartsError, Rules
from hearts_env.cards import ACTIONS


class TabularPolicy(Player):
    """A probability for each action in each information state. Where its own play never leads, it plays at random."""

    stochastic = True

    def __init__(self, rules: Rules, keys: np.ndarray, weights: np.ndarray, name: str) -> None:
        super().__init__(0)
        self.rules, self.name = rules, name
        self._keys, self._weights = keys, weights  # Sorted; each is a state's key plus an action.

    @classmethod
    def of(cls, tree: Tree, plan: np.ndarray, name: str) -> Self:
        """A view does not show in what order a pass was picked, so those sequences are added up."""
        played = np.flatnonzero(plan[1:])
        keys, places = np.unique(
            tree.keys[tree.owners[played]] + tree.actions[played + 1].astype(np.uint64), False, True
        )
        return cls(tree.rules, np.append(keys, ~np.uint64()), np.append(np.bincount(places, plan[played + 1]), 0), name)

    @property
    def table(self) -> tuple[np.ndarray, np.ndarray]:
        return self._keys, self._weights

    def check_rules(self, rules: Rules) -> None:
        if self.rules and (changes := rules.changes_from(self.rules)):
            raise HeartsError(f"{self.name} is a table for other rules: these differ in {', '.join(changes)}")

    def act_at(self, batch: BatchEnv, rows: np.ndarray) -> np.ndarray:
        return batch.draw_actions(self.probabilities_at(batch, rows), rows)

    def probabilities_at(self, batch: BatchEnv, rows: np.ndarray, temperature: float = 1.0) -> np.ndarray:
        masks, weights = batch.action_masks(rows), np.zeros((len(rows), ACTIONS))
        asked, actions = masks.nonzero()
        keys = batch.information_states(rows)[asked] + actions.astype(np.uint64)
        places = self._keys.searchsorted(keys)
        weights[masks] = self._weights[places] * (self._keys[places] == keys)
        most = weights.max(axis=1, keepdims=True)
        weights = np.divide(weights, most, out=masks.astype(float), where=most > 0)
        weights[masks] **= 1 / temperature
        return weights / weights.sum(axis=1, keepdims=True)


def plan_of(tree: Tree, player: Player) -> np.ndarray:
    """As it really plays, in every seat. A mixture's plan is the mean of its members' (Kuhn's theorem)."""
    return np.sum([chance * _plan(tree, member) for member, chance in members_within(player)], axis=0)


def _plan(tree: Tree, player: Player) -> np.ndarray:
    policy = _policy(tree, player, 0)
    if _is_users(player) and not np.array_equal(policy, _policy(tree, player, 1)):
        if not hasattr(getattr(player, "agent", None), "probabilities"):
            raise HeartsError(f"{player.name} moves at random, so an exact result needs its probabilities(view)")
        policy = _policy(tree, Sampled(player, player.name), 0)
    realize(tree.sequences, policy, plan := np.empty(len(policy)))
    return plan


def _is_users(player: Player) -> bool:
    return isinstance(player, AgentPlayer) or (isinstance(player, Reweighted) and _is_users(player.policy))


def _policy(tree: Tree, player: Player, seed: int) -> np.ndarray:
    """For each sequence, the chance of its last action."""
    parts, rng = [np.ones(1)], np.random.default_rng(seed)
    for batch in positions(tree.rules, tree.deals, tree.examples):
        asked = player.fresh(rng)
        if player.has_memory:
            _remind(asked, batch)
        parts.append(asked.policy_at(batch, batch.rows)[batch.action_masks()])
    return np.concatenate(parts)


def _remind(player: Player, batch: BatchEnv) -> None:
    """Show each seat to act its earlier turns."""
    played, seats, moves = batch.transcripts(), batch.turns(), batch.move_counts()
    again = BatchEnv.replay(played, batch.rules, seed=0, moves=0)
    player.start(again, again.rows, seats)
    for move in range(moves.max()):
        rows = np.flatnonzero(moves > move)
        player.act_at(again, rows[again.turns(rows) == seats[rows]])
        again.move(played.actions[rows, move], rows)
