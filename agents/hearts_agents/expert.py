"""The shipped networks, as agents that pick among them by the rules in play."""

import functools
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from hearts_agents.agent import TableAgent
from hearts_env import HeartsError, Rules, View
from hearts_env.tables import Tables

if TYPE_CHECKING:
    from hearts_agents.neural.agent import NeuralAgent

NEWEST = 2
EXPERTS = {"expert": NEWEST, "expert_v1": 1}  # A numbered name never changes its play.
MODELS = Path(__file__).with_name("models")
_V1_PRESETS = ("standard", "three_player", "five_player", "omnibus", "black_maria", "cancellation")


def shipped_model(rules: Rules | None, version: int = NEWEST) -> Path:
    """A model for one preset copes with other limits on leads, passes and the target. Without rules, one for any."""
    alike = [name for name in _V1_PRESETS if rules and _essentials(Rules.preset(name)) == _essentials(rules)]
    if alike:
        return MODELS / f"{alike[0]}.safetensors"
    if version == 1:
        raise HeartsError("expert-v1 has no model for these rules; expert plays any")
    return MODELS / "v2" / "any_rules_hands.safetensors"


def _essentials(rules: Rules) -> tuple[object, ...]:
    return rules.players, rules.deck, rules.points, rules.moon == "off", rules.no_trick_bonus, rules.team_size


@functools.lru_cache(maxsize=64)
def _expert_for(rules: Rules, version: int) -> "NeuralAgent":
    return _loaded(shipped_model(rules, version))


@functools.cache
def _loaded(model: Path) -> "NeuralAgent":
    from hearts_agents.neural.agent import NeuralAgent

    return NeuralAgent.from_path(model)


class Expert(TableAgent):
    name = "expert"
    version = 1  # Of one that was pickled before there was another.

    def __init__(self, seed: int | None = None, version: int = NEWEST) -> None:
        super().__init__(seed)
        self.version = version

    def check_rules(self, rules: Rules) -> None:
        _expert_for(rules, self.version)

    def act_at(self, tables: Tables, rows: np.ndarray) -> np.ndarray:
        return _expert_for(tables.rules, self.version).act_at(tables, rows)

    def probabilities_at(self, tables: Tables, rows: np.ndarray, temperature: float = 1.0) -> np.ndarray:
        return _expert_for(tables.rules, self.version).probabilities_at(tables, rows, temperature)

    def values_at(self, tables: Tables, rows: np.ndarray) -> np.ndarray:
        return _expert_for(tables.rules, self.version).values_at(tables, rows)

    def belief(self, view: View) -> np.ndarray | None:
        return _expert_for(view.rules, self.version).belief(view)
