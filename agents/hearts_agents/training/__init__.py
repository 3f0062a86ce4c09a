"""Self-play training."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any


def train(
    config: str | os.PathLike[str] | None = None,
    *,
    resume: bool = False,
    quiet: bool = False,
    callback: Callable[..., Any] | None = None,
    **settings: Any,
) -> Path:
    """Train an agent, and return its run folder. `settings` go over those of `config`, a TOML file or built-in name.

    `network`, `algorithm` and `reward` may be the class or function itself. `callback(hands, metrics)` is called after
    each batch, on the first rank, and a true result saves and stops the run. After a batch that is evaluated, `metrics`
    also has `margin/BASELINE`, and in a small game `nash_conv`. If it takes an argument `league_shares`, it may change
    that dict's numbers. Ctrl-C saves the run, then raises `KeyboardInterrupt`. A non-finite loss stops it without a
    save.
    """
    # Late, as every command imports this package.
    from hearts_agents.training.settings.config_file import gather_settings

    given = gather_settings(config, settings)
    from hearts_agents.training.run.loop import run  # Late, so that a wrong setting is refused before torch loads.

    return run(given, resume=resume, quiet=quiet, callback=callback).folder
