"""Any agent spec, playing the games of a `BatchEnv`."""

import numpy as np

from hearts_agents.players.adapter import AgentPlayer
from hearts_agents.players.batch import BatchPlayer
from hearts_agents.players.specs import AgentSpec, spec_name
from hearts_agents.runtime.importing import Classes
from hearts_agents.seating.loading import load_player
from hearts_env import View


class BatchAgent(BatchPlayer):
    """Acts in many games at once. `agent` is what `load` gives for the spec, for single views.

    `games` takes game numbers or a mask, and gives a row for each of those. A finished game's row is zero.
    """

    def __init__(self, agent: AgentSpec, seed: int | None = None, *, network: Classes = None) -> None:
        super().__init__(player := load_player(agent, seed, network), seed)
        self.agent, self.name = player.agent if isinstance(player, AgentPlayer) else player, spec_name(agent)

    def belief(self, view: View) -> np.ndarray | None:
        """`[players, 52]`, for `BatchEnv.from_view`; None if the agent has none. Seen cards' columns mean nothing."""
        return self.agent.belief(view) if hasattr(self.agent, "belief") else None
