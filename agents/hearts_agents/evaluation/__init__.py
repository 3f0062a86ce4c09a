"""Judging agents on duplicate deals."""

from hearts_agents.evaluation.evaluating import evaluate
from hearts_agents.evaluation.results import Evaluation, Result

__all__ = ["Evaluation", "Result", "evaluate"]
