"""Where the things that stored pickles name have gone."""

import importlib
import importlib.abc
import importlib.machinery
from types import ModuleType
from typing import Any

MODULES = {
    "agent": "players.player",
    "batch_agent": "seating.batch_agent",
    "evaluation.blame": "evaluation.matches.reproduce",
    "evaluation.field": "evaluation.matches.field",
    "evaluation.matches.participants": "evaluation.matches.field",
    "evaluation.standings": "evaluation.results",
    "expert": "neural.expert",
    "lineup": "seating.lineup",
    "neural.belief": "neural.layers",
    "neural.reader": "neural.layers",
    "sampled": "players.sampling",
    "view_agent": "players.adapter",
}
NAMES = {"ViewAgent": "AgentPlayer"}


class Finder(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def find_spec(self, name: str, *_: Any) -> importlib.machinery.ModuleSpec | None:
        package, _, old = name.partition(".")  # type: ignore[assignment]
        return importlib.machinery.ModuleSpec(name, self) if package == __package__ and old in MODULES else None

    def exec_module(self, module: ModuleType) -> None:
        home = importlib.import_module(f"{__package__}.{MODULES[module.__name__.partition('.')[2]]}")
        vars(module)["__getattr__"] = lambda name: getattr(home, NAMES.get(name) or name)
