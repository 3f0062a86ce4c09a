"""A user's function that watches a run, and may stop it."""

from collections.abc import Callable
from typing import Any, TypeAlias

from hearts_agents.runtime.blame import blamed
from hearts_agents.runtime.importing import code_spec
from hearts_env import HeartsError

CallbackFn: TypeAlias = Callable[[int, dict[str, float]], Any]


class Callback:
    def __init__(self, function: CallbackFn | None) -> None:
        if function is not None and not callable(function):
            raise HeartsError(f"callback must be a function of (hands, metrics), not a {type(function).__name__}")
        self.function = function
        self.failure: BaseException | None = None  # To raise once the run is saved.

    def says_stop(self, hands: int, metrics: dict[str, float]) -> bool:
        if self.function is None:
            return False
        try:
            with blamed(f"the callback {code_spec(self.function)}"):
                return bool(self.function(hands, dict(metrics)))
        except HeartsError as error:
            # Optuna prunes a trial by raising, and must get its own exception back.
            self.failure = error.__cause__ if type(error.__cause__).__name__ == "TrialPruned" else error
            return True
