"""Beginning or resuming a run, and seeing it to its end."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from hearts_agents.players.specs import AgentSpec
from hearts_agents.runtime.importing import Classes
from hearts_agents.runtime.progress import Display
from hearts_agents.runtime.ranks import Ranks
from hearts_agents.runtime.signals import Stop, Stopped, stop_requests
from hearts_agents.runtime.streams import failed_prints_dropped
from hearts_agents.training.building import unread_settings
from hearts_agents.training.rollout.opponents import SavedOpponent, checkpoint_specs, recover_recipe
from hearts_agents.training.run.device_trial import faster_device
from hearts_agents.training.run.folder import STATE, RunFolder
from hearts_agents.training.run.plan import Plan, folder_for, make_plan
from hearts_agents.training.run.session import Callback, Session
from hearts_agents.training.settings.code import Code
from hearts_agents.training.settings.config import ALGORITHMS_OWN, Config
from hearts_agents.training.settings.config_file import Given
from hearts_agents.training.state import restore, restore_workers
from hearts_agents.training.trainer import open_trainer
from hearts_env import HeartsError


class Outcome(NamedTuple):
    folder: Path
    config: Config
    trained_here: bool  # False for a run that had already finished, and on all ranks but the first.
    rivals: Sequence[AgentSpec] = ()  # What it was measured against.


def run(given: Given, resume: bool, quiet: bool, stop: Stop | None = None, callback: Callback | None = None) -> Outcome:
    if callback is not None and not callable(callback):
        raise HeartsError(f"callback must be a function of (hands, metrics), not a {type(callback).__name__}")
    ranks, stop, code = Ranks(), stop or Stop(), Code(given)
    display = Display(quiet or not ranks.writes)
    folder = folder_for(given, resume, ranks)
    with contextlib.ExitStack() as stack:
        stack.enter_context(failed_prints_dropped())
        stack.enter_context(ranks.joined())

        def prepare() -> Plan:
            stack.enter_context(folder.held())
            return make_plan(given, folder, resume, ranks)

        plan = ranks.by_writer(prepare)
        config = plan.config
        if plan.finished:
            display.say(f"{folder.path} has already finished. To train on, resume it with more hands or minutes.")
            return Outcome(folder.path, config, False)
        changed = {key for key in given.chosen if getattr(config, key) != getattr(plan.before, key)}
        _refuse_idle(config, changed, {name: why for names, why in config.idle_settings() for name in names.split()})
        with _reading_state(folder):
            opponents = _saved_opponents(plan, code.networks)
        device = faster_device(config, code, ranks, opponents, display)
        trainer = stack.enter_context(open_trainer(config, code, ranks, opponents, device, plan.weights))
        unread = unread_settings(type(trainer.algorithm), trainer.network, config, changed & {*ALGORITHMS_OWN})
        _refuse_idle(config, changed, dict.fromkeys(unread, f"{type(trainer.algorithm).__name__} never reads it"))
        if plan.state:
            with _reading_state(folder):
                restore(trainer, plan.state)
        session = Session(trainer, folder, display, code.networks, stop)
        ranks.by_writer(lambda: session.load_rivals(() if plan.is_new else plan.before.baselines))
        trainer.worker.warm_up()  # Before the workers fork, and before the clock starts.
        if plan.state:
            with _reading_state(folder):
                restore_workers(trainer, plan.state)
        # Until here there was nothing to save, so a signal took effect at once.
        stack.enter_context(stop_requests(stop))
        stop.unsaved = True
        ranks.by_writer(session.open)
        if config.exploit and not (plan.weights or plan.state):
            display.say("It starts from random weights, since its target has no network of the same shape.")
        try:
            with display.live():
                called_off = session.train(callback)
        except HeartsError:
            if plan.is_new and ranks.writes and not folder.saved:  # So that mended code can use the same `out`.
                folder.withdraw()
            raise
        display.say(session.summary())
        stop.farewell, stop.unsaved = "", False
        if session.failure:
            raise session.failure
        if (trainer.progress < 1 and not called_off) or stop.requested:
            raise Stopped
        return Outcome(folder.path, config, ranks.writes, session.rivals)


def _refuse_idle(config: Config, changed: set[str], reasons: Mapping[str, str]) -> None:
    if idle := sorted(changed & reasons.keys()):
        raise HeartsError(
            "; ".join(f"{key} = {getattr(config, key)!r} can have no effect, since {reasons[key]}" for key in idle)
        )


@contextlib.contextmanager
def _reading_state(folder: RunFolder) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise HeartsError(f"{folder.path / STATE} does not fit the run's config: {error}") from None


def _saved_opponents(plan: Plan, network: Classes) -> dict[str, SavedOpponent]:
    if not (state := plan.state):
        return {}
    recipes = state.counters.get("opponents")
    if recipes is None:
        recipes = [
            (spec, recover_recipe(spec, state.under(f"opponent/{index}"), plan.config, network))
            for index, spec in enumerate(checkpoint_specs(plan.config))
        ]
    saved = {
        spec: SavedOpponent(recipe, state.under(f"opponent/{index}")) for index, (spec, recipe) in enumerate(recipes)
    }
    for spec, opponent in saved.items():
        opponent.agent(spec, network)  # Damage shows here, where the file is named.
    return saved
