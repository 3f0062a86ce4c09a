"""Who sits at the learner's tables."""

import copy
import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from hearts_agents.neural.agent import NeuralAgent
from hearts_agents.neural.checkpoint import Header
from hearts_agents.neural.network import Network
from hearts_agents.players.player import Player
from hearts_agents.players.specs import AgentSpec, members_of
from hearts_agents.runtime.importing import Classes
from hearts_agents.seating.lineup import CALLER
from hearts_agents.seating.loading import load_for_tables, load_player
from hearts_agents.training.rollout.opponents import SavedOpponent, held, network_of, recipe_of
from hearts_agents.training.rollout.random_rules import draw_rules
from hearts_agents.training.settings.config import Config
from hearts_env import HeartsError, Rules

LEAD_TEMPERATURE = 1.0  # Points a hand. A snapshot that leads by this much more is met e times as often.
LEAD_MEMORY = 1000  # Hands over which a snapshot's lead is averaged.


@dataclasses.dataclass
class Snapshot:
    agent: NeuralAgent
    hands: int
    lead: float = 0.0  # Points a hand by which it beats the learner.


class League:
    """In a seating, CALLER is the learner, 0 and up are the named opponents, and the index after them is a snapshot."""

    def __init__(
        self,
        config: Config,
        network: Classes,
        saved: Mapping[str, SavedOpponent] | None = None,
        objects: Mapping[str, AgentSpec] | None = None,
    ) -> None:
        self.config, self.rules, named = config, config.game_rules(), config.seated
        self.snapshots: list[Snapshot] = []
        self.named: list[AgentSpec] = []
        self._recipes: dict[str, dict[str, Any]] = {}
        for spec in named:
            if objects and spec in objects:  # It is the caller's to give again, on resuming.
                self.named.append(load_for_tables(objects[spec], self.rules))
                continue
            kept = (saved or {}).get(spec)
            # A user's class may have state, so each batch makes it anew, with a seed: that keeps resuming exact.
            agent = load_for_tables(kept.agent(spec, network) if kept else spec, self.rules, network=network)
            if config.random_rules:
                _check_on_random_rules(load_player(agent, 0, network), config)
            self.named.append(agent)
            if recipe := kept.recipe if kept else recipe_of(agent):
                self._recipes[spec] = recipe
        own = (0.0, 0.0) if config.exploit else (config.current_share, config.snapshot_share)
        shares = np.array([own[0], *named.values(), own[1]])
        self._keeps_snapshots = own[1] > 0
        self._shares = shares
        if config.mixed_teams and not (self.rules.teams or config.random_rules):
            raise HeartsError("mixed_teams needs rules with teams, such as partnership, and these have none")
        if config.mixed_teams and config.exploit:
            raise HeartsError("an exploiter fills a whole team; leave out mixed_teams")

    @property
    def snapshot_index(self) -> int:
        return len(self.named)

    def target(self) -> AgentSpec:
        """The agent that an exploiter plays against."""
        spec = self.config.exploit or ""
        if members_of(spec):
            return spec
        return held(spec, self.named[0]) if spec in self._recipes else self.named[0]

    def saved_opponents(self) -> dict[str, SavedOpponent]:
        return {
            spec: SavedOpponent(self._recipes[spec], player.network.state_dict())
            for spec, agent in zip(self.config.seated, self.named, strict=True)
            if spec in self._recipes and (player := network_of(agent))
        }

    def draw_seating(self, rng: np.random.Generator, tables: int, rules: Rules | None = None) -> np.ndarray:
        """One agent fills each team, but at the tables with mixed teams, where each seat is drawn by itself."""
        rules = rules or self.rules
        teams, team_of = np.unique(rules.teams or range(rules.players), return_inverse=True)
        seating = self._draw_places(rng, tables, len(teams))[:, team_of]
        if self.config.mixed_teams:
            mixed = rng.random(tables) < self.config.mixed_teams
            seating[mixed] = self._draw_places(rng, int(mixed.sum()), rules.players)
        if not self.snapshots:
            seating[seating == self.snapshot_index] = CALLER
        return seating

    def _draw_places(self, rng: np.random.Generator, tables: int, places: int) -> np.ndarray:
        # One place at each table is the learner's, so the draw for the others gives it that much less.
        shares = self._shares.copy()
        shares[0] = max(shares[0] - shares.sum() / places, 0)
        drawn = CALLER + rng.choice(len(shares), (tables, places), p=shares / shares.sum())
        drawn[np.arange(tables), rng.integers(places, size=tables)] = CALLER
        return drawn

    def snapshot_chances(self) -> np.ndarray:
        leads = np.array([snapshot.lead for snapshot in self.snapshots]) / LEAD_TEMPERATURE
        return np.exp(leads - np.logaddexp.reduce(leads))

    def draw_opponents(self, rng: np.random.Generator) -> tuple[list[AgentSpec], int | None]:
        """The agents for one worker's batch, and which snapshot is among them: only one, so that it moves in bulk."""
        if not self.snapshots:
            return self.named, None
        drawn = int(rng.choice(len(self.snapshots), p=self.snapshot_chances()))
        return [*self.named, self.snapshots[drawn].agent], drawn

    def head_to_head(self, drawn: int | None, seating: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """`[snapshots, 2]`: each one's summed lead over the learner in these hands, and how many they were."""
        head_to_head = np.zeros((len(self.snapshots), 2))
        met = (seating == self.snapshot_index).any(axis=1)
        if drawn is not None and met.any():
            learner, snapshot = (
                np.mean(scores[met], axis=1, where=seating[met] == index) for index in (CALLER, self.snapshot_index)
            )
            head_to_head[drawn] = (learner - snapshot).sum(), met.sum()
        return head_to_head

    def update(self, head_to_head: np.ndarray, policy: Network, header: Header) -> None:
        for snapshot, (lead, met) in zip(self.snapshots, head_to_head.tolist(), strict=True):
            snapshot.lead += (lead - met * snapshot.lead) / (met + LEAD_MEMORY)
        last = self.snapshots[-1].hands if self.snapshots else 0
        if self._keeps_snapshots and header.hands - last >= self.config.snapshot_hands:
            while len(self.snapshots) >= self.config.snapshots:
                del self.snapshots[int(self.snapshot_chances().argmin())]
            self.add_snapshot(policy, header)

    def add_snapshot(self, policy: Network, header: Header, lead: float = 0.0) -> Snapshot:
        agent = NeuralAgent(copy.deepcopy(policy).eval(), header, "snapshot", 0)
        self.snapshots.append(Snapshot(agent, header.hands, lead))
        return self.snapshots[-1]


def _check_on_random_rules(player: Player, config: Config) -> None:
    """So that an opponent made for one table is refused before the run, and not in the middle of it."""
    for rng in np.random.default_rng(0).spawn(20):
        rules = draw_rules(rng, config.rule_changes)
        try:
            player.check_rules(rules)
        except HeartsError as error:
            raise HeartsError(f"random_rules needs opponents that play every variant: {error}") from None
