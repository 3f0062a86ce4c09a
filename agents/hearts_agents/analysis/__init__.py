"""What each choice is worth, and where a player's points were lost."""

from hearts_agents.analysis.choices import Analysis, Choice
from hearts_agents.analysis.losses import Review
from hearts_agents.analysis.moves import MoveReview, review_hand
from hearts_agents.analysis.position import analyse
from hearts_agents.analysis.reviewing import review
from hearts_agents.analysis.values import ActionValues, action_values

__all__ = [
    "ActionValues",
    "Analysis",
    "Choice",
    "MoveReview",
    "Review",
    "action_values",
    "analyse",
    "review",
    "review_hand",
]
