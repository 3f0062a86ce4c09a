"""The settings that decide a network's shape. Importing this needs no torch, so configs are checked at once."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError, model_validator

from hearts_env import HeartsError
from hearts_env.layout import Observation


class Architecture(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    width: int = Field(64, ge=2, le=2048, description="units in each layer of the built-in network's trunk")
    depth: int = Field(2, ge=1, le=12, description="layers in that trunk")
    suit_width: int = Field(48, ge=2, le=1024, description="units in the layer that reads each suit")
    card_width: int = Field(128, ge=2, le=1024, description="units in its card scorer")
    network_version: int = Field(1, ge=1, le=2)  # Files from before there was another do not say.
    network: str | None = Field(
        None, description="your own nn.Module, as module:Class or file.py:Class; any after the first are for opponents"
    )
    network_options: dict[str, JsonValue] = Field({}, description="keyword arguments for your own network")
    observation: Observation = Field("summary", description="what your own network reads")

    @model_validator(mode="after")
    def _say_what_is_read(self) -> Self:
        if self.network is None and (self.network_options or self.observation not in ("summary", "features")):
            raise HeartsError("network_options and observation are for your own network, and no network is named")
        read = "features" if self.network is None else "summary" if self.observation == "compact" else self.observation
        object.__setattr__(self, "observation", read)
        return self


def checked_architecture(**settings: Any) -> Architecture:
    try:
        return Architecture(**settings)
    except ValidationError as error:
        first = error.errors()[0]
        raise HeartsError(f"{first['loc'][0]} cannot be {first['input']!r}: {first['msg'].lower()}") from None
