"""The learner: play a batch of hands, and learn from it. It knows neither which algorithm nor which network it runs."""

import contextlib
import math
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

import numpy as np
import torch

from hearts_agents.neural.checkpoint import Header, build_network, points_per_value
from hearts_agents.training.guarded import make_algorithm
from hearts_agents.training.parallel.ranks import Ranks
from hearts_agents.training.parallel.workers import Workers, can_fork, share
from hearts_agents.training.rollout.batch import shares
from hearts_agents.training.rollout.collector import no_games
from hearts_agents.training.rollout.league import League
from hearts_agents.training.rollout.opponents import SavedOpponent
from hearts_agents.training.settings.code import Code
from hearts_agents.training.settings.config import Config
from hearts_agents.training.soap import SOAP
from hearts_agents.training.worker import Shared, Worker
from hearts_env import HeartsError

WARM_UP_STEPS = 20


@contextlib.contextmanager
def open_trainer(
    config: Config, code: Code, ranks: Ranks, opponents: Mapping[str, SavedOpponent] | None = None, device: str = ""
) -> Iterator["Trainer"]:
    """`device` goes over the config's."""
    torch_threads = torch.get_num_threads()
    torch.set_num_threads(1)  # Torch's threads do not survive a fork, and for a small network workers gain more.
    try:
        trainer = Trainer(config, code, ranks, opponents or {}, ranks.device(device or config.device))
        with contextlib.closing(trainer.workers), trainer.worker.threads or contextlib.nullcontext():
            torch.set_num_threads(1 if trainer.worker.threads else config.cores // trainer.worker.count)
            yield trainer
    finally:
        torch.set_num_threads(torch_threads)


class Trainer:
    """All randomness comes from the seed and the batch's number, so there is no generator to save."""

    def __init__(
        self, config: Config, code: Code, ranks: Ranks, opponents: Mapping[str, SavedOpponent], device: torch.device
    ) -> None:
        self.config, self.ranks, self.rules = config, ranks, config.game_rules()
        self.hands = self.decisions = self.batches = self.steps = 0
        self.seconds = 0.0
        self.phase_seconds: defaultdict[str, float] = defaultdict(float)
        torch.manual_seed(config.seed)
        self._shape = Header(
            rules=self.rules,
            episode=config.episode,
            architecture=config.architecture(),
            any_rules=config.random_rules > 0,
            seed=config.seed,
        )
        self.network = build_network(self._shape, code.networks).to(device)
        self.algorithm = make_algorithm(code.algorithm(config), self.network, config).to(device).eval()
        self.first_modules = set(dict(self.algorithm.named_modules(remove_duplicate=False)))  # Which a resumed run has.
        self.league = League(config, code.networks, opponents)
        self.games = torch.from_numpy(no_games(config.batch_hands, self.rules.players))
        self.optimizer = self._new_optimizer()
        self.shared = self._share(config.cores if config.cores > 1 and device.type == "cpu" and can_fork() else 1)
        self.worker = Worker(self.algorithm, self.optimizer, self.league, code.reward(config), self.shared)
        self.workers = Workers(self.worker, self.worker.count)

    def _new_optimizer(self) -> SOAP:
        trained = [parameter for parameter in self.algorithm.parameters() if parameter.requires_grad]
        if not trained:
            raise HeartsError(f"the algorithm {type(self.algorithm).__name__} has no parameter that needs a gradient")
        plain = [module for module in self.algorithm.modules() if getattr(module, "plain_adam", False)]
        unrotated = {parameter for module in plain for parameter in module.parameters()}
        groups = [
            {"params": [each for each in trained if each not in unrotated], "rotate": self.config.optimizer == "soap"},
            {"params": [each for each in trained if each in unrotated], "rotate": False},
        ]
        return SOAP(groups, self.config.learning_rate, self.config.weight_decay)

    def _share(self, workers: int) -> Shared:
        parameters = [each for group in self.optimizer.param_groups for each in group["params"]]
        gradients = parameters[0].new_zeros(workers, sum(map(torch.numel, parameters)) + 2)
        weights = [parameter.detach().clone() for parameter in parameters if workers > 1]
        buffers = {name: own.clone() for name, own in self.algorithm.named_buffers() if workers * self.ranks.count > 1}
        moments = [tensor for state in self.optimizer.state.values() for tensor in state.values()]
        for tensor in (self.games, gradients, *weights, *buffers.values(), *moments) if workers > 1 else ():
            share(tensor)
        return Shared(self.games, gradients, weights, buffers)

    def header(self) -> Header:
        config = self.config
        rates_margin = self.algorithm.has_critic and config.reward == "margin" and config.gamma == 1
        scale = points_per_value(self.rules) if rates_margin else None
        learned = {"hands": self.hands, "seconds": round(self.seconds, 3), "value_scale": scale}
        return self._shape.model_copy(update=learned)

    @property
    def progress(self) -> float:
        return self.config.progress(self.hands, self.seconds)

    @contextlib.contextmanager
    def timing(self, phase: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self.phase_seconds[phase] += time.perf_counter() - began

    def iterate(self) -> dict[str, float]:
        """Play one batch on every rank and learn from it. Return the points for the curves."""
        config, ranks, began = self.config, self.ranks, time.perf_counter()
        hands = config.batch_hands * ranks.count
        hands = min(hands, config.hands - self.hands) if config.hands else hands
        mine, seed = shares(hands, ranks.count)[ranks.rank], [config.seed, self.batches]
        with self.timing("play"):
            tallies = self.workers.each(Worker.play, mine.stop - mine.start, [*seed, ranks.rank], self.progress)
        decisions, moons, *meetings = ranks.add_up_numbers(np.sum(tallies, axis=0)).tolist()

        # A minibatch is made of whole hands, at least one from each worker.
        parts = max(
            min(round(decisions / ranks.count / config.minibatch), hands // ranks.count // self.worker.count), 1
        )
        learning_rate, measured = config.learning_rate * (1 - self.progress), []
        for _ in range(config.epochs):
            for part in range(parts):
                with self.timing("gradient"):
                    measured += self.workers.each(Worker.find_gradient, part, parts)
                with self.timing("optimiser"):
                    self.step(learning_rate)

        self.hands, self.decisions, self.batches = self.hands + hands, self.decisions + int(decisions), self.batches + 1
        metrics = _means([each for of_rank in ranks.gather(measured) for each in of_rank])
        self._align_buffers()
        metrics |= self.workers.each(Worker.finish_batch, metrics, np.reshape(meetings, (-1, 2)), self.hands, seed)[0]
        elapsed = time.perf_counter() - began
        return metrics | {
            "play/moon_rate": moons / hands,
            "schedule/learning_rate": learning_rate,
            "speed/decisions_per_second": decisions / elapsed,
            "speed/hands_per_second": hands / elapsed,
        }

    def step(self, learning_rate: float) -> None:
        """Add up all workers' and ranks' gradients, and apply their mean."""
        total, *others = self.shared.gradients
        for other in others:
            total += other
        total.copy_(self.ranks.add_up(total))
        gradient = total[:-2]
        decisions, loss, length = torch.cat([total[-2:], gradient.norm()[None]]).cpu().tolist()
        if not decisions:
            return
        length /= decisions
        if not math.isfinite(length + loss):
            raise HeartsError(
                f"the loss is not finite after {self.hands:,} hands of {type(self.algorithm).__name__}, "
                "so training has stopped; the last checkpoint is untouched. Try a lower learning_rate"
            )
        gradient *= min(self.config.max_grad_norm / (length + 1e-9), 1) / decisions
        self.steps += 1
        self.workers.each(Worker.step, learning_rate * min(self.steps / WARM_UP_STEPS, 1))

    def _align_buffers(self) -> None:
        """Running statistics differ by worker, and only the first's are saved. So all go on from those."""
        if self.shared.buffers:
            own = self.worker.lasting_buffers()
            for name, first in self.ranks.by_writer(lambda: {key: own[key].detach().cpu() for key in own}).items():
                self.shared.buffers[name].copy_(first)


def _means(measured: list[tuple[int, dict[str, float]]]) -> dict[str, float]:
    sums: defaultdict[str, float] = defaultdict(float)
    counts: Counter[str] = Counter()
    for decisions, metrics in measured:
        for name, value in metrics.items():
            sums[name] += decisions * value
            counts[name] += decisions
    return {name: sums[name] / counts[name] for name in sums}
