"""Whether the GPU is faster than the CPUs for this run, which depends on the network, the batch and the machine."""

import time
from collections.abc import Mapping

import torch

from hearts_agents.runtime.progress import Display
from hearts_agents.runtime.ranks import Ranks
from hearts_agents.training.parallel.workers import can_fork, in_a_fork
from hearts_agents.training.rollout.opponents import SavedOpponent
from hearts_agents.training.settings.code import Code
from hearts_agents.training.settings.config import Config
from hearts_agents.training.trainer import open_trainer

MOST_SECONDS = 600


def faster_device(
    config: Config, code: Code, ranks: Ranks, opponents: Mapping[str, SavedOpponent], display: Display
) -> str:
    """The config's device, unless it is `auto` and the GPU fails or loses a trial.

    Each trial has a fork of its own, since a process that has used the GPU cannot fork the CPUs' workers.
    """
    if config.device != "auto" or ranks.count > 1 or not torch.cuda.device_count():
        return config.device
    if torch.cuda.is_initialized() or not can_fork():
        return config.device

    def seconds_a_batch(device: str) -> float:
        with open_trainer(config, code, ranks, opponents, device) as trainer:
            trainer.iterate()  # The first loads the kernels.
            trainer.hands, began = 0, time.perf_counter()  # A short run has no hands for a second.
            trainer.iterate()
            return time.perf_counter() - began

    display.say("Timing a batch on the GPU and on the CPUs; --device cuda or --device cpu skips this")
    began = time.perf_counter()
    if (on_gpu := in_a_fork(lambda: seconds_a_batch("cuda"), MOST_SECONDS)) is None:
        display.say("The batch failed on the GPU, so the CPUs train; --device cuda shows why")
        return "cpu"
    on_cpus = in_a_fork(lambda: seconds_a_batch("cpu"), 2 * (time.perf_counter() - began))
    return "cpu" if on_cpus is not None and on_cpus < on_gpu else config.device
