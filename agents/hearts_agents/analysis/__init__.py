"""What each choice is worth, and where a player's points were lost."""

from hearts_agents.analysis.choices import Analysis, Choice
from hearts_agents.analysis.losses import Review
from hearts_agents.analysis.moves import MoveReview, review_hand
from hearts_agents.analysis.position import analyse
from hearts_agents.analysis.reviewing import review

__all__ = ["Analysis", "Choice", "MoveReview", "Review", "analyse", "review", "review_hand"]
