"""What each choice is worth, and where a player's points were lost."""

from hearts_agents.analysis.moves import MoveReview, review_hand
from hearts_agents.analysis.position import Analysis, Choice, analyse

__all__ = ["Analysis", "Choice", "MoveReview", "analyse", "review_hand"]
