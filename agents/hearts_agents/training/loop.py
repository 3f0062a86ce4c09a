"""A run from start to finish: train, measure, save, and stop when asked."""

import contextlib
import threading
import time
from pathlib import Path
from typing import Any, NamedTuple

from hearts_agents.evaluation import Evaluation, evaluate
from hearts_agents.neural.agent import NeuralAgent
from hearts_agents.neural.checkpoint import set_weights
from hearts_agents.specs import load_for_tables
from hearts_agents.training.config import Config
from hearts_agents.training.curves import Curves
from hearts_agents.training.display import Display
from hearts_agents.training.plan import Plan, folder_for, make_plan
from hearts_agents.training.ranks import Ranks
from hearts_agents.training.run_folder import CURVES, STATE, RunFolder
from hearts_agents.training.signals import Stopped, stop_requests
from hearts_agents.training.trainer import Trainer, open_trainer
from hearts_env import HeartsError

CURVE_POINTS = 1000  # However long the run, so that its folder stays small.
CURVE_SEED = 2**40  # Deals that a user's own evaluation is unlikely to meet again.


class Outcome(NamedTuple):
    folder: Path
    config: Config
    trained_here: bool  # False for a run that had already finished, and on all ranks but the first.


def run(given: dict[str, Any], resume: bool, quiet: bool) -> Outcome:
    ranks = Ranks()
    display = Display(quiet or not ranks.writes)
    folder = folder_for(given, resume, ranks)
    with contextlib.ExitStack() as stack:
        stack.enter_context(ranks.joined())
        stop = stack.enter_context(stop_requests())

        def prepare() -> Plan:
            stack.enter_context(folder.held())
            return make_plan(given, folder, resume, ranks)

        plan = ranks.by_writer(prepare)
        config = plan.config
        if plan.finished:
            display.say(f"{folder.path} has already finished.")
            return Outcome(folder.path, config, False)
        trainer = stack.enter_context(open_trainer(config, given.get("network"), ranks))
        _take_up(trainer, plan, folder)
        session = Session(trainer, folder, display, given.get("network"))
        ranks.by_writer(session.open)
        with display.live():
            session.train(stop)
        if trainer.progress < 1:
            display.say(f"Stopped and saved after {trainer.hands:,} hands. Go on with --out {folder.path} --resume")
            raise Stopped
        display.say(session.summary())
        if stop.is_set():
            raise Stopped
        return Outcome(folder.path, config, ranks.writes)


def judge(agent: Any, config: Config, deals: int, seed: int, network: Any, threads: int | None) -> Evaluation:
    """Against the baselines; or for an exploiter, alone against its target."""
    against, seating = ([config.exploit], "alone") if config.exploit else (config.baselines, None)
    rules = config.game_rules()
    return evaluate(
        agent, against, rules=rules, deals=deals, seed=seed, seating=seating, network=network, threads=threads
    )


def _take_up(trainer: Trainer, plan: Plan, folder: RunFolder) -> None:
    if plan.weights:
        set_weights(trainer.policy, plan.weights)
    if plan.state:
        try:
            trainer.restore(plan.state)
        except (KeyError, TypeError, ValueError, RuntimeError) as error:
            raise HeartsError(f"{folder.path / STATE} does not fit the run's config: {error}") from None


class Session:
    """One process's stretch of a run. Only the first rank measures and writes."""

    def __init__(self, trainer: Trainer, folder: RunFolder, display: Display, network: str | type | None) -> None:
        self.trainer, self.folder, self.display, self.network = trainer, folder, display, network
        self.config, self.ranks = trainer.config, trainer.ranks
        self.curves: Curves | None = None

    def open(self) -> None:
        trainer, config = self.trainer, self.config
        for spec in config.baselines:
            load_for_tables(spec, trainer.rules, network=self.network)
        if not self.folder.begun:
            self.folder.begin(config, self.ranks.launch)
        if trainer.hands:
            self.folder.add_checkpoint(trainer)  # In case a crash fell between the state and its checkpoint.
        if trainer.progress < 1:
            self.curves = Curves(self.folder.path / CURVES, trainer.hands)
            length = f"{config.hands:,} hands" if config.hands else f"{config.minutes:g} minutes"
            start = f"Resuming at {trainer.hands:,} hands" if trainer.hands else "Training"
            self.display.say(
                f"{start}: {config.rules} for {length}, "
                f"on {trainer.policy.device} with {self.ranks.count} × {config.threads} threads, in {self.folder.path}"
            )

    def train(self, stop: threading.Event) -> None:
        trainer, config = self.trainer, self.config
        trainer.warm_up()
        saved_at, marked_at, stopping = trainer.seconds, time.monotonic(), False
        while trainer.progress < 1 and not stopping:
            before, points = trainer.progress, trainer.iterate()
            # The first rank's clock serves all, so that they agree on the schedules and on when to stop.
            elapsed, marked_at = time.monotonic() - marked_at, time.monotonic()
            elapsed, stopping = self.ranks.add_up_numbers([elapsed * self.ranks.writes, stop.is_set()]).tolist()
            trainer.seconds += elapsed
            self.display.show(trainer.progress, trainer.hands, points)
            if self.curves and _passed_a_mark(before, trainer.progress, CURVE_POINTS):
                self.curves.add(trainer.hands, points | self._phase_shares())
            measuring = not stopping and _passed_a_mark(before, trainer.progress, config.evaluations)
            # Before measuring too, which may run a user's code.
            if (
                stopping
                or measuring
                or trainer.progress == 1
                or trainer.seconds - saved_at >= config.checkpoint_seconds
            ):
                saved_at = trainer.seconds
                self._save()
            if measuring:
                self.ranks.by_writer(self._measure)

    def summary(self) -> str:
        trainer = self.trainer
        phases = ", ".join(f"{name.removeprefix('time/')} {share:.0%}" for name, share in self._phase_shares().items())
        return f"Trained on {trainer.hands:,} hands in {trainer.seconds:.0f} s: {phases}\nSaved in {self.folder.path}"

    def _phase_shares(self) -> dict[str, float]:
        seconds = self.trainer.phase_seconds
        return {f"time/{phase}": seconds[phase] / sum(seconds.values()) for phase in seconds}

    def _measure(self) -> None:
        trainer, config = self.trainer, self.config
        if not (config.baselines or config.exploit) or not self.curves:
            return
        with trainer.timing("evaluation"):
            agent = NeuralAgent(trainer.policy, trainer.rules, "learner")
            results = judge(agent, config, config.evaluation_deals, CURVE_SEED, self.network, config.threads).results
        self.curves.add(trainer.hands, {f"margin/{result.opponent}": result.margin for result in results})
        margins = "  ".join(f"{result.opponent} {result.margin:+.1f} ± {result.ci95:.1f}" for result in results)
        self.display.say(f"{trainer.progress:4.0%}  margin against  {margins}")

    def _save(self) -> None:
        with self.trainer.timing("saving"):
            state = self.trainer.state()
            self.ranks.by_writer(lambda: self.folder.save(self.trainer, state))


def _passed_a_mark(before: float, after: float, marks: int) -> bool:
    return int(after * marks) > int(before * marks)
