"""Thinking at play time, on top of any policy."""

from hearts_agents.search.agent import Search

__all__ = ["Search"]
