"""Players of Hearts, and the tools that train and judge them."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hearts_agents.agent import Agent
    from hearts_agents.evaluation import evaluate
    from hearts_agents.specs import load
    from hearts_agents.training import train

__all__ = ["Agent", "evaluate", "load", "train"]

# Imported on first use, so that `hearts --help` is instant and scripted players need no torch.
_HOMES = {"Agent": "agent", "evaluate": "evaluation", "load": "specs", "train": "training"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
