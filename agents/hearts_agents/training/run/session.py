"""One process's stretch of a run: train, measure, save, and stop when asked."""

import contextlib
import inspect
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

from hearts_agents.evaluation import Evaluation, evaluate
from hearts_agents.exact.solving import nash_conv
from hearts_agents.exact.tree import is_small
from hearts_agents.neural.agent import NeuralAgent
from hearts_agents.neural.checkpoint import reloaded
from hearts_agents.players.specs import AgentSpec
from hearts_agents.report.wording import share_with_interval
from hearts_agents.runtime.blame import blamed
from hearts_agents.runtime.importing import Classes, code_spec
from hearts_agents.runtime.progress import Display
from hearts_agents.runtime.signals import Stop
from hearts_agents.training.rollout.opponents import load_baseline
from hearts_agents.training.run.curves import CURVES, Curves
from hearts_agents.training.run.folder import RunFolder
from hearts_agents.training.settings.config import Config
from hearts_agents.training.state import state_of
from hearts_agents.training.trainer import Trainer
from hearts_agents.training.worker import Worker
from hearts_env import HeartsError

CURVE_POINTS = 1000  # However long the run, so that its folder stays small.
DEALS_FOR_A_GAME = 4  # A game has about ten hands, so the win rate takes two or three times as long as the margin.
CURVE_SEED = 2**40  # Deals that a user's own evaluation is unlikely to meet again.
Callback: TypeAlias = Callable[..., Any]


class Session:
    """Only the first rank measures and writes."""

    def __init__(self, trainer: Trainer, folder: RunFolder, display: Display, network: Classes, stop: Stop) -> None:
        self.trainer, self.folder, self.display, self.network, self.stop = trainer, folder, display, network, stop
        self.config, self.ranks = trainer.config, trainer.ranks
        self.curves: Curves | None = None
        self.rivals: list[AgentSpec] = []
        self.failure: BaseException | None = None  # The callback's, to raise once the run is saved.

    def load_rivals(self, dispensable: Sequence[str]) -> None:
        """The baselines, or an exploiter's target."""
        for spec in self.config.baselines:
            try:
                self.rivals.append(load_baseline(spec, self.config, self.network))
            except HeartsError as error:
                if spec not in dispensable:
                    raise
                self.display.say(f"Going on without the baseline {spec}: {error}")
        if self.config.exploit:
            self.rivals = [self.trainer.league.target()]

    def open(self) -> None:
        trainer, config = self.trainer, self.config
        self.folder.write_settings(config, self.ranks.launch)
        if trainer.hands:
            self.folder.add_checkpoint(trainer)  # In case a crash fell between the state and its checkpoint.
        if trainer.progress < 1:
            self.curves = Curves(self.folder.path / CURVES, trainer.hands)
            length = f"{config.hands:,} hands" if config.hands else f"{config.minutes:g} minutes"
            start = f"Resuming at {trainer.hands:,} hands" if trainer.hands else "Training"
            rules = "random rules" if config.random_rules else config.rules
            self.display.say(
                f"{start}: {config.algorithm} on {rules} for {length}, "
                f"on {trainer.network.device} with {self.ranks.count} × {config.cores} threads, in {self.folder.path}"
            )

    def train(self, callback: Callback | None) -> bool:
        """Return whether the callback stopped it."""
        trainer, config, stop = self.trainer, self.config, self.stop
        saved_at, marked_at, stopping = trainer.seconds, time.monotonic(), False
        while trainer.progress < 1 and not stopping:
            before, points = trainer.progress, trainer.iterate()
            # The first rank's clock serves all, so that they agree on the schedules and on when to stop.
            elapsed, marked_at = time.monotonic() - marked_at, time.monotonic()
            elapsed, stopping = self.ranks.add_up_numbers([elapsed * self.ranks.writes, stop.requested]).tolist()
            trainer.seconds += elapsed
            if self.curves and _passed_a_mark(before, trainer.progress, CURVE_POINTS):
                self.curves.add(trainer.hands, points | self._phase_shares())
            measuring = not stopping and _passed_a_mark(before, trainer.progress, config.evaluations)
            due = trainer.progress == 1 or trainer.seconds - saved_at >= config.checkpoint_seconds
            if due or stopping or measuring:  # Measuring may run a user's code.
                saved_at = trainer.seconds
                self._save()
            elif trainer.batches == 1:  # What the hooks have done must be fit to save too.
                state_of(trainer)
                reloaded(trainer.header(), trainer.network, "its checkpoint")
            self._show(points)  # After the save, since an output may block.
            if measuring:
                stopping, margins = self.ranks.by_writer(self._measure)
                points |= margins
            if callback is not None:
                called_off, shares = self.ranks.by_writer(partial(self._call, callback, points))
                if shares:
                    trainer.workers.each(Worker.set_shares, shares)
                if called_off or (shares and saved_at == trainer.seconds):  # Or the save would lack them.
                    self._save()
                if called_off:
                    return True
        return False

    def _call(self, callback: Callback, points: dict[str, float]) -> tuple[bool, dict[str, float] | None]:
        """Whether to stop, and the league's shares if it has changed them."""
        shares, wanted = dict(before := self.trainer.algorithm.league_shares), {}
        with contextlib.suppress(ValueError):  # Built-in functions may have no signature.
            wanted = {"league_shares": shares} if "league_shares" in inspect.signature(callback).parameters else {}
        try:
            with blamed(f"the callback {code_spec(callback)}"):
                answer = callback(self.trainer.hands, dict(points), **wanted)
                if wanted and isinstance(answer, dict):  # They are new shares, and no call to stop.
                    answer = shares.update(answer)
                called_off = bool(answer)
            self.trainer.league.reweigh(shares)
            return called_off, None if shares == before else shares
        except HeartsError as error:
            # Optuna prunes a trial by raising, and must get its own exception back.
            self.failure = error.__cause__ if type(error.__cause__).__name__ == "TrialPruned" else error
            return True, None

    def _show(self, points: dict[str, float]) -> None:
        entropy = f"entropy {points['policy/entropy']:.2f}  " if "policy/entropy" in points else ""
        speed, moons = points["speed/decisions_per_second"], points["play/moon_rate"]
        text = f"{self.trainer.hands:,} hands  {speed:,.0f} decisions/s  {entropy}moons {moons:.1%}"
        self.display.show(self.trainer.progress, text, now=self.trainer.batches == 1)

    def summary(self) -> str:
        trainer = self.trainer
        if trainer.progress < 1:
            named = {"network": self.config.network, "algorithm": self.config.algorithm, "reward": self.config.reward}
            code = "".join(f" --{flag} {spec}" for flag, spec in named.items() if ":" in (spec or ""))
            return (
                f"Stopped and saved after {trainer.hands:,} hands. Go on with --out {self.folder.path} --resume{code}"
            )
        phases = ", ".join(f"{name.removeprefix('time/')} {share:.0%}" for name, share in self._phase_shares().items())
        return f"Trained on {trainer.hands:,} hands in {trainer.seconds:.0f} s: {phases}\nSaved in {self.folder.path}"

    def _phase_shares(self) -> dict[str, float]:
        seconds = self.trainer.phase_seconds
        return {f"time/{phase}": seconds[phase] / sum(seconds.values()) for phase in seconds}

    def _measure(self) -> tuple[bool, dict[str, float]]:
        """The run is just saved, so a lone process need not finish this. Return whether to stop, and the points."""
        self.stop.farewell, self.stop.unsaved = self.summary(), self.ranks.count > 1
        try:
            points = self._play_rivals()
        finally:
            self.stop.unsaved = True
        return self.stop.requested, points

    def _play_rivals(self) -> dict[str, float]:
        trainer, config = self.trainer, self.config
        if not self.rivals or not self.curves:
            return {}
        learner = NeuralAgent(trainer.network, trainer.header(), "learner")
        play = partial(measure, learner, self.rivals, config, self.network)
        with trainer.timing("evaluation"):
            results = play(deals=config.evaluation_deals, seed=CURVE_SEED).results
            points = {f"margin/{result.opponent}": result.margin for result in results}
            title, figures = "margin", [f"{own.opponent} {own.margin:+.1f} ± {own.ci95:.1f}" for own in results]
            if config.episode == "game":
                games = play(games=games_for(config.evaluation_deals), seed=CURVE_SEED).results
                points |= {f"game_win_rate/{result.opponent}": result.game_win_rate or 0.0 for result in games}
                won = (share_with_interval(own.game_win_rate or 0, own.game_win_ci95) for own in games)
                title, figures = "games won", [f"{own.opponent} {share}" for own, share in zip(games, won, strict=True)]
            elif is_small(trainer.rules) and not config.exploit:
                points["nash_conv"] = nash_conv(learner, trainer.rules)
                title = f"NashConv {points['nash_conv']:.3f}, {title}"
        self.curves.add(trainer.hands, points)
        self.display.say(f"{trainer.progress:4.0%}  {title} against  {'  '.join(figures)}")
        return points

    def _save(self) -> None:
        with self.trainer.timing("saving"):
            state = state_of(self.trainer)
            self.ranks.by_writer(lambda: self.folder.save(self.trainer, state))


def measure(
    agent: AgentSpec, against: Sequence[AgentSpec], config: Config, network: Classes, **play: Any
) -> Evaluation:
    """An exploiter sits alone against its target, or fills a team."""
    rules = config.game_rules()
    seating = "alone" if config.exploit and not rules.teams else None
    return evaluate(agent, against, rules=rules, seating=seating, network=network, threads=config.cores, **play)


def games_for(deals: int) -> int:
    return max(deals // DEALS_FOR_A_GAME, 2)


def _passed_a_mark(before: float, after: float, marks: int) -> bool:
    return int(after * marks) > int(before * marks)
