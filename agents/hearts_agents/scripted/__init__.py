"""The scripted players. People publish against them, so different play gets a new name."""

from hearts_agents.scripted.agent import ScriptedAgent
from hearts_agents.scripted.play import STYLES

__all__ = ["STYLES", "ScriptedAgent"]
