"""The shipped networks, as agents that pick among them by the game in play."""

import dataclasses
import functools
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from hearts_agents.players.player import Player
from hearts_agents.scripted.certain_losses import without_certain_losses
from hearts_env import BatchEnv, HeartsError, Rules
from hearts_env.kernels.rules.table import pack_rules
from hearts_env.view import Episode

if TYPE_CHECKING:
    from hearts_agents.neural.agent import NeuralAgent

NEWEST = 3
EXPERTS = {"expert": NEWEST, "expert_v1": 1, "expert_v2": 2, "expert_v3": 3}  # A numbered one never changes its play.
MODELS = Path(__file__).parent.with_name("models")
_V1_PRESETS = ("standard", "three_player", "five_player", "omnibus", "black_maria", "cancellation")
_STANDARD = Rules()
EARLY = 60  # While the highest total is under this, a game to 100 is played much as a longer one is.


@functools.lru_cache(maxsize=64)
def shipped_model(rules: Rules | None, episode: Episode = "hand", version: int = NEWEST) -> Path:
    """A model for one preset copes with other limits on leads, passes and the target. Without rules, one for any."""
    alike = [name for name in _V1_PRESETS if rules and essentials(Rules.preset(name)) == essentials(rules)]
    if version > 1:
        return MODELS / f"v{version}" / f"{'standard' if 'standard' in alike else 'any_rules'}_{episode}s.safetensors"
    if not alike:
        raise HeartsError(f"expert-v1 has no model for {'these' if rules else 'random'} rules; expert plays any")
    return MODELS / f"{alike[0]}.safetensors"


def essentials(rules: Rules) -> tuple[object, ...]:
    return rules.players, rules.deck, rules.points, rules.moon == "off", rules.no_trick_bonus, rules.team_size


@functools.cache
def _loaded(model: Path) -> "NeuralAgent":
    from hearts_agents.neural.agent import NeuralAgent

    return NeuralAgent.from_path(model)


class Expert(Player):
    name = "expert"
    version = 1  # Of one that was pickled before there was another.

    def __init__(self, seed: int | None = None, name: str = "expert") -> None:
        super().__init__(seed)
        self.version, self.name = EXPERTS[name], name.replace("_", "-")

    def check_rules(self, rules: Rules) -> None:
        self.network_player(rules)

    def act_at(self, batch: BatchEnv, rows: np.ndarray) -> np.ndarray:
        player, batch, rows = self._seated(batch, rows)
        return player.act_at(batch, rows)

    best_at = act_at

    def probabilities_at(self, batch: BatchEnv, rows: np.ndarray, temperature: float = 1.0) -> np.ndarray:
        player, batch, rows = self._seated(batch, rows)
        return player.probabilities_at(batch, rows, temperature)

    def values_at(self, batch: BatchEnv, rows: np.ndarray) -> np.ndarray:
        return self.network_player(batch.rules).values_at(batch, rows)

    def has_critic(self, rules: Rules) -> bool:
        return self.network_player(rules).has_critic(rules)

    def beliefs_at(self, batch: BatchEnv, rows: np.ndarray, seats: np.ndarray) -> np.ndarray | None:
        return self.network_player(batch.rules).beliefs_at(batch, rows, seats)

    def network_player(self, rules: Rules, episode: Episode = "hand") -> "NeuralAgent":
        return _loaded(shipped_model(rules, episode, self.version))

    def _seated(self, batch: BatchEnv, rows: np.ndarray) -> tuple["NeuralAgent", BatchEnv, np.ndarray]:
        model = shipped_model(batch.rules, batch.episode, self.version)
        if self.version > 1 and batch.episode == "game":
            batch, rows = without_certain_losses(batch, rows)
        if model.stem == "standard_games" and len(rows) and batch.rules.target_score != _STANDARD.target_score:
            batch = _as_games_to_100(batch, rows)
            rows = batch.rows
        return _loaded(model), batch, rows


def _as_games_to_100(batch: BatchEnv, rows: np.ndarray) -> BatchEnv:
    """Copies with the same gaps between the totals and, near the end, the same way left to go."""
    games = batch.take(rows)
    games.rules = _to_100(batch.rules)
    games.packed = pack_rules(games.rules)
    totals = games.data["totals"][:, : games.rules.players]
    highest, spread = totals.max(axis=1), np.ptp(totals, axis=1)
    totals += np.maximum(_STANDARD.target_score - batch.rules.target_score, spread.clip(max=EARLY) - highest)[:, None]
    return games


@functools.lru_cache(maxsize=16)
def _to_100(rules: Rules) -> Rules:
    return dataclasses.replace(rules, target_score=_STANDARD.target_score, exact_totals={})
