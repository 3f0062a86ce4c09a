"""What is raced against what."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from hearts_agents.bench import agents, environments
from hearts_agents.bench.race import race
from hearts_agents.runtime.cores import cores
from hearts_env import observation_layout
from hearts_env.layout import Observation
from hearts_env.rules import PRESETS

OTHERS: tuple[Observation, ...] = ("compact", "features")  # Than the default, "summary".
LARGE = 100_000  # Games, far more than any cache holds.


class Comparison(NamedTuple):
    work: str
    against: str
    unit: str  # Of both rates, per second.
    rate: float
    rival_rate: float

    @property
    def ratio(self) -> float:
        return self.rate / self.rival_rate


def beside_openspiel(seconds: float) -> Iterator[Comparison]:
    from hearts_agents.bench import openspiel

    vector = "Vector env, 1,024 games against heuristic"
    ours = {
        "BatchEnv, 1,024 games": environments.batch_decisions(1024),
        **{f"BatchEnv, 1,024 games, {kind}": environments.batch_decisions(1024, observation=kind) for kind in OTHERS},
        vector: environments.vector_decisions(1024),
        **{f"{vector}, {kind}": environments.vector_decisions(1024, kind) for kind in OTHERS},
        "AEC env": environments.aec_decisions(),
    }
    rates = race(ours | {"theirs": openspiel.python_decisions()}, seconds)
    for work in ours:
        yield Comparison(work, "OpenSpiel from Python", "decisions", rates[work], rates["theirs"])
    rates = race({"ours": environments.compiled_hands(), "theirs": openspiel.compiled_hands()}, seconds)
    yield Comparison("Random hands, compiled", "OpenSpiel's C++ loop", "hands", *rates.values())


def two_threads(seconds: float) -> Iterator[Comparison]:
    rates = race({str(threads): environments.batch_decisions(8192, threads=threads) for threads in (2, 1)}, seconds)
    yield Comparison("BatchEnv, 8,192 games, two threads", "one thread", "decisions", *rates.values())


def training(seconds: float) -> Iterator[Comparison]:
    from hearts_agents.bench.training import MLP, endless_trainer, network_decisions, training_decisions

    with endless_trainer(threads=2) as two, endless_trainer() as one, endless_trainer(keep_fraction=1) as unfiltered:
        # Two make the first call, since their fork would break up the huge pages that one had filled.
        rivals = {"two": two, "one": one, "unfiltered": unfiltered}
        rates = race({name: training_decisions(trainer) for name, trainer in rivals.items()}, seconds)
    yield Comparison("Training, one core", "keep_fraction = 1", "decisions", rates["one"], rates["unfiltered"])
    yield Comparison("Training, two cores", "one core", "decisions", rates["two"], rates["one"])
    with endless_trainer(network=MLP) as trainer, endless_trainer(network=MLP) as ready:
        bare = {
            "its own forward, backward and optimiser steps": network_decisions(ready, acting=True),
            "those without the forward pass that plays": network_decisions(ready, acting=False),
        }
        rates = race({"trainer": training_decisions(trainer)} | bare, seconds)
    for against in bare:
        yield Comparison("Training a user's MLP", against, "decisions", rates["trainer"], rates[against])


def gpu(seconds: float) -> Iterator[Comparison]:
    from hearts_agents.bench.training import endless_trainer, training_decisions
    from hearts_agents.training.settings.config_file import gather_settings

    settings = gather_settings("gpu", {"threads": cores()})
    # A smaller batch of the same minibatches costs the CPUs no speed, and keeps their turns short.
    with endless_trainer(**settings | {"device": "cpu", "batch_hands": 1024}) as on_cpus:
        on_cpus.iterate()  # Its workers must fork before the GPU is used.
        with endless_trainer(**settings) as on_gpu:
            rates = race({"gpu": training_decisions(on_gpu), "cpus": training_decisions(on_cpus)}, seconds)
    yield Comparison("Training a million weights, GPU", f"{cores()} cores", "decisions", *rates.values())


def variants(seconds: float) -> Iterator[Comparison]:
    rates = race({name: environments.batch_decisions(1024, name) for name in PRESETS}, seconds)
    standard = rates.pop("standard")
    for name, rate in rates.items():
        size = observation_layout(name).size / observation_layout().size
        yield Comparison(f"BatchEnv, {name} (observation × {size:.2f})", "standard", "decisions", rate, standard)


def sizes(seconds: float) -> Iterator[Comparison]:
    rates = race({f"{games:,} games": environments.batch_decisions(games) for games in (1000, 10_000, LARGE)}, seconds)
    smallest = rates.pop("1,000 games")
    for name, rate in rates.items():
        yield Comparison(f"BatchEnv, {name}", "1,000 games", "decisions", rate, smallest)


def observations(seconds: float) -> Iterator[Comparison]:
    kinds: tuple[Observation, ...] = ("summary", *OTHERS)
    rates = race({kind: environments.batch_decisions(1024, observation=kind) for kind in kinds}, seconds)
    summary = rates.pop("summary")
    for kind, rate in rates.items():
        yield Comparison(f"BatchEnv, {kind}", "summary", "decisions", rate, summary)
    rates = race({kind: environments.batch_decisions(LARGE, observation=kind) for kind in kinds[:2]}, seconds)
    yield Comparison(f"BatchEnv, {LARGE:,} games, compact", "summary", "decisions", rates["compact"], rates["summary"])


def batch_agents(seconds: float) -> Iterator[Comparison]:
    for spec in ("expert", "heuristic"):
        rates = race({"public": agents.batch_agent_decisions(spec), "bare": agents.internal_decisions(spec)}, seconds)
        yield Comparison(f"BatchAgent.act, {spec}", "the internal path", "decisions", *rates.values())
        rates = race({"public": agents.batch_agent_play_outs(spec), "bare": agents.internal_play_outs(spec)}, seconds)
        yield Comparison(f"take and BatchAgent.play_out, {spec}", "the internal path", "play-outs", *rates.values())


def single_moves(seconds: float) -> Iterator[Comparison]:
    rivals = {spec: agents.view_decisions(spec) for spec in ("expert", "heuristic")}
    rates = race(rivals | {"views": agents.made_views()}, seconds)
    for spec in rivals:
        yield Comparison(f"act(view), {spec}", "making the view", "decisions", rates[spec], rates["views"])


def looking_ahead(seconds: float) -> Iterator[Comparison]:
    rivals = {
        "BatchAgent.act, search": agents.batch_agent_decisions("search", 128),
        "action_values, 64 deals": agents.valued_decisions("play_out"),
        "action_values, 64 deals, critic": agents.valued_decisions("critic"),
    }
    rates = race(rivals | {"act": agents.batch_agent_decisions("expert")}, seconds)
    for work in rivals:
        yield Comparison("BatchAgent.act, expert", work, "decisions", rates["act"], rates[work])


def generating(seconds: float) -> Iterator[Comparison]:
    rivals = {"data": agents.generated_decisions("expert", "compact"), "act": agents.batch_agent_decisions("expert")}
    yield Comparison("generate, expert, compact", "BatchAgent.act alone", "decisions", *race(rivals, seconds).values())


SUITES: dict[str, Callable[[float], Iterator[Comparison]]] = {
    "openspiel": beside_openspiel,
    "threads": two_threads,
    "training": training,
    "variants": variants,
    "sizes": sizes,
    "observations": observations,
    "agents": batch_agents,
    "views": single_moves,
    "search": looking_ahead,
    "generate": generating,
    "gpu": gpu,
}
