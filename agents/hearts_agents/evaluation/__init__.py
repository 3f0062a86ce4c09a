"""Judging agents on duplicate deals."""

from hearts_agents.evaluation.evaluating import evaluate
from hearts_agents.evaluation.results import Evaluation, Result
from hearts_agents.evaluation.round_robin import tournament
from hearts_agents.evaluation.standings import Standing, Tournament

__all__ = ["Evaluation", "Result", "Standing", "Tournament", "evaluate", "tournament"]
