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
from hearts_agents.training.rollout.opponents import SavedOpponent, held, network_of, recipe_of, recurrent
from hearts_agents.training.rollout.random_rules import draw_rules
from hearts_agents.training.settings.config import LEARNER, Config, seats_of
from hearts_env import HeartsError, Rules
from hearts_env.errors import number
from hearts_env.rewards import margins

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
            meant = kept.agent(spec, network) if kept else config.numbered(spec)
            agent = load_for_tables(meant, self.rules, network=network)
            if config.random_rules:
                _check_on_random_rules(load_player(agent, 0, network), config)
            self.named.append(agent)
            if recipe := kept.recipe if kept else recipe_of(agent):
                self._recipes[spec] = recipe
        self.memory_size = max((each.network.memory_size for each in map(recurrent, self.named) if each), default=0)
        self._lineups = np.array([self._seats(lineup) for lineup in config.lineups], np.int64)
        self._shares = config.league_shares
        self._members = list(config.lineups or named)  # Those against which the learner's margin is plotted.
        self.reweigh(self._shares)
        if config.mixed_teams and not (self.rules.teams or config.random_rules):
            raise HeartsError("mixed_teams needs rules with teams, such as partnership, and these have none")
        if config.mixed_teams and config.exploit:
            raise HeartsError("an exploiter fills a whole team; leave out mixed_teams")

    @property
    def snapshot_index(self) -> int:
        return len(self.named)

    def _seats(self, lineup: str) -> list[int]:
        specs, indices = seats_of(lineup), {spec: index for index, spec in enumerate(self.config.seated)}
        indices[LEARNER] = CALLER
        if len(specs) != self.rules.players or LEARNER not in specs or set(specs) - indices.keys():
            raise HeartsError(
                f"the line-up {lineup!r} needs {self.rules.players} agents with commas between them, "
                f"one of them {LEARNER} and none a mixture"
            )
        return [indices[spec] for spec in specs]

    def reweigh(self, shares: Mapping[str, float]) -> None:
        """For the games that begin from now on."""
        if odd := self._shares.keys() ^ shares.keys():
            raise HeartsError(
                f"a league keeps the members that it began with, at a share of 0 if need be, so {min(odd, key=str)!r} "
                f"cannot come or go; it has {', '.join(map(repr, self._shares))}"
            )
        given = {name: np.asarray(shares[name]).tolist() for name in self._shares}  # It may be NumPy's or torch's.
        checked = {name: number(f"the league's share of {name}", share, 0, 1e9) for name, share in given.items()}
        if not any(checked.values()):
            raise HeartsError("the league's shares are all zero, which leaves the seats empty")
        self._shares = checked

    def target(self) -> AgentSpec:
        """The agent that an exploiter plays against."""
        spec = self.config.exploit or ""
        if members_of(spec):
            return self.config.numbered(spec)
        is_held = spec in self._recipes or self.config.numbered(spec) != spec
        return held(spec, self.named[0]) if is_held else self.named[0]

    def saved_opponents(self) -> dict[str, SavedOpponent]:
        return {
            spec: SavedOpponent(self._recipes[spec], player.network.state_dict())
            for spec, agent in zip(self.config.seated, self.named, strict=True)
            if spec in self._recipes and (player := network_of(agent))
        }

    def draw_seating(self, rng: np.random.Generator, tables: int, rules: Rules | None = None) -> np.ndarray:
        """One agent fills each team, but at the tables with mixed teams, where each seat is drawn by itself."""
        if self.config.lineups:  # The dealer is drawn at random, so their seats need no turning.
            shares = np.array([*self._shares.values()])
            return self._lineups[rng.choice(len(shares), tables, p=shares / shares.sum())]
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
        shares = np.array([self._shares.get(name, 0.0) for name in ("current_share", *self._members, "snapshot_share")])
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

    def no_results(self) -> np.ndarray:
        return np.zeros((len(self._members) + len(self.snapshots), 2))

    def results(self, drawn: int | None, seating: np.ndarray, scores: np.ndarray, rules: Rules) -> np.ndarray:
        """Sums over hands, and how many they were: the learner's margin with each member, then each snapshot's lead."""
        results = self.no_results()
        if self.config.lineups:
            present = (seating == self._lineups[:, None]).all(axis=2)
        else:
            present = (seating == np.arange(len(self._members))[:, None, None]).any(axis=2)
        own = np.mean(margins(scores, rules), axis=1, where=seating == CALLER)
        results[: len(present)] = np.column_stack([present @ own, present.sum(axis=1)])
        met = (seating == self.snapshot_index).any(axis=1)
        if drawn is not None and met.any():
            learner, snapshot = (
                np.mean(scores[met], axis=1, where=seating[met] == index) for index in (CALLER, self.snapshot_index)
            )
            results[len(present) + drawn] = (learner - snapshot).sum(), met.sum()
        return results

    def margins(self, results: np.ndarray) -> dict[str, float]:
        named = zip(self._members, results.tolist(), strict=False)
        return {f"league/{name}": total / hands for name, (total, hands) in named if hands}

    def update(self, results: np.ndarray, policy: Network, header: Header) -> None:
        for snapshot, (lead, met) in zip(self.snapshots, results[len(self._members) :].tolist(), strict=True):
            snapshot.lead += (lead - met * snapshot.lead) / (met + LEAD_MEMORY)
        last = self.snapshots[-1].hands if self.snapshots else 0
        if self._shares.get("snapshot_share") and header.hands - last >= self.config.snapshot_hands:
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
