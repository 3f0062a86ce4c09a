"""The settings that name code. A config holds their text, and Python may give the class or function itself."""

from collections.abc import Callable, Mapping
from typing import Any

from hearts_agents.runtime.importing import as_class, code_spec, import_function, listed_classes
from hearts_agents.training.settings.config import ALGORITHMS, REWARDS, Config

_CARD_NETWORK = ("hearts_agents:CardNetwork", "hearts_agents.neural.card_network:CardNetwork")


class Code:
    """What the user gave. Only a config that `make_plan` has passed may stand in for any of it."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        self._given, self.networks = given, listed_classes(given.get("network"))

    def algorithm(self, config: Config) -> type:
        given = self._given.get("algorithm")
        return as_class(given if isinstance(given, type) else ALGORITHMS.get(config.algorithm, config.algorithm))

    @property
    def agents(self) -> dict[str, Any]:
        """An exploiter's target that was given as an object, under its text in the config."""
        return {_named(target): target} if _is_object(target := self._given.get("exploit")) else {}

    def reward(self, config: Config) -> Any:
        given: Callable[..., Any] | None = self._given.get("reward")
        return (
            given if callable(given) else config.reward if config.reward in REWARDS else import_function(config.reward)
        )


def as_text(given: Mapping[str, Any]) -> dict[str, Any]:
    """The settings as a config holds them. Of several networks the first is trained, and the others are opponents'."""
    settings = dict(given) | {key: code_spec(given[key]) for key in ("algorithm", "reward") if callable(given.get(key))}
    if _is_object(given.get("exploit")):
        settings["exploit"] = _named(given["exploit"])
    if not isinstance(settings.get("network"), bool | int | float | dict):  # Those are for the config to refuse.
        networks = list(map(code_spec, listed_classes(settings.pop("network", None))))
        if networks and networks[0] not in _CARD_NETWORK:
            settings["network"] = networks[0]
    return settings


def _is_object(spec: Any) -> bool:
    return hasattr(spec, "act") or hasattr(spec, "named_modules")


def _named(agent: Any) -> str:
    return f"<{type(agent).__name__}>"


def same_code(one: object, other: object) -> bool:
    """Whether two settings name a user's class or function alike, though maybe by another path."""
    return (
        all(":" in str(each) for each in (one, other)) and len({str(each).split(":")[-1] for each in (one, other)}) == 1
    )
