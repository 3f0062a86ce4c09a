"""Judging agents on duplicate deals."""

from hearts_agents.evaluation.comparing import compare
from hearts_agents.evaluation.evaluating import evaluate
from hearts_agents.evaluation.lineups import LineupResult, play
from hearts_agents.evaluation.results import Comparison, Evaluation, Result, Standing, Tournament
from hearts_agents.evaluation.round_robin import tournament

__all__ = [
    "Comparison",
    "Evaluation",
    "LineupResult",
    "Result",
    "Standing",
    "Tournament",
    "compare",
    "evaluate",
    "play",
    "tournament",
]
