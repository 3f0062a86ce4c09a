"""Games that are small enough to enumerate: exact best responses, and CFR+."""

from hearts_agents.exact.solving import solve

__all__ = ["solve"]
