"""All that it takes to go on with a run, as a JSON header and tensors."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from hearts_agents.neural.checkpoint import set_weights
from hearts_agents.training.attributes import as_tensor
from hearts_agents.training.rollout.batch import shares
from hearts_agents.training.rollout.hands import Hands, Variant
from hearts_agents.training.trainer import Trainer
from hearts_agents.training.worker import Contents, Worker
from hearts_env import HeartsError

COUNTERS = ("hands", "decisions", "batches", "steps")


class TrainerState(NamedTuple):
    counters: dict[str, Any]
    tensors: dict[str, Tensor]

    def under(self, prefix: str) -> dict[str, Tensor]:
        named = self.tensors.items()
        return {name.removeprefix(f"{prefix}/"): tensor for name, tensor in named if name.startswith(f"{prefix}/")}


def state_of(trainer: Trainer) -> TrainerState:
    """Every rank must call this, since each has its own games in progress and replay buffers."""
    league, ranks, opponents = trainer.league, trainer.ranks, trainer.league.saved_opponents()
    counters = {name: getattr(trainer, name) for name in (*COUNTERS, "seconds")}
    counters["snapshots"] = [[each.hands, each.lead] for each in league.snapshots]
    counters["opponents"] = [[spec, opponent.recipe] for spec, opponent in opponents.items()]
    held = [own for of_rank in ranks.gather(trainer.workers.each(Worker.attributes)) for own in of_rank]
    if reason := next((own for own in held if isinstance(own, str)), None):
        if trainer.batches <= 1:
            raise HeartsError(reason)
        # To stop now would lose more than the way to resume.
        counters["unsaved"] = reason
        warnings.warn(f"{reason}. It trains on, and writes its checkpoints", stacklevel=1)
    groups: dict[str, Any] = {
        "policy": trainer.network.state_dict(),
        "algorithm": _own_parameters(trainer),
        "worker": {str(index): as_tensor(own) for index, own in enumerate(held) if isinstance(own, bytes)},
    }
    groups |= {f"optimizer/{name}": state for name, state in _optimizer_states(trainer).items() if state["step"]}
    groups |= {f"snapshot/{index}": each.agent.network.state_dict() for index, each in enumerate(league.snapshots)}
    groups |= {f"opponent/{index}": opponent.weights for index, opponent in enumerate(opponents.values())}
    for rank, of_rank in enumerate(ranks.gather(trainer.workers.each(Worker.remembered_hands))):
        past, games = zip(*of_rank, strict=True)
        if any(map(len, games)):
            groups[f"remembered/{rank}"] = Hands.joined(past).columns() | {"games": np.concatenate(games)}
    replays = [own for of_rank in ranks.gather(trainer.workers.each(Worker.replay_contents)) for own in of_rank]
    counters["replay"] = [{name: offered for name, (_, offered) in own.items()} for own in replays]
    for index, own in enumerate(replays):
        groups |= {f"replay/{index}/{name}": columns for name, (columns, _) in own.items()}
    tensors = {
        f"{prefix}/{name}": torch.as_tensor(part) for prefix, group in groups.items() for name, part in group.items()
    }
    for name, column in trainer.games._asdict().items():
        tensors[name] = torch.from_numpy(np.stack(ranks.gather(column)))
    return TrainerState(counters, tensors)


def restore(trainer: Trainer, state: TrainerState) -> None:
    """All but the opponents, which the league is made with, and what waits for `restore_workers`."""
    counters, league = state.counters, trainer.league
    trainer.hands, trainer.decisions, trainer.batches, trainer.steps = (int(counters[name]) for name in COUNTERS)
    trainer.seconds = float(counters["seconds"])
    set_weights(trainer.network, state.under("policy"))
    _restore_algorithm(trainer, state)
    for name, moments in _optimizer_states(trainer).items():
        if saved := state.under(f"optimizer/{name}"):  # Or else it has never been stepped.
            for kind, tensor in ({"step": torch.tensor([trainer.steps])} | saved).items():  # Release 0.1 counted once.
                moments[kind].copy_(tensor)
    for index, (hands, lead) in enumerate(counters["snapshots"]):
        header = trainer.header().model_copy(update={"hands": int(hands)})
        snapshot = league.add_snapshot(trainer.network, header, float(lead))
        set_weights(snapshot.agent.network, state.under(f"snapshot/{index}"))
    if trainer.ranks.rank < len(state.tensors["games"]):  # A rank that is new to the run starts new games.
        for name, column in trainer.games._asdict().items():
            if column.size:
                column[:] = state.tensors[name][trainer.ranks.rank].numpy()
        trainer.games.check(league)


def restore_workers(trainer: Trainer, state: TrainerState) -> None:
    """What each has of its own. A worker that is new to the run takes another's attributes."""
    variant, workers = Variant(trainer.rules, trainer.config.episode), trainer.worker.count
    if held := state.under("worker"):
        places = (trainer.ranks.rank * workers + np.arange(workers)) % len(held)
        trainer.workers.each(Worker.restore_attributes, [held[str(place)].numpy().tobytes() for place in places])
    if past := {field: tensor.numpy() for field, tensor in state.under(f"remembered/{trainer.ranks.rank}").items()}:
        trainer.workers.each(Worker.restore_memories, Hands.checked(variant, past), past["games"])
    saved: list[Contents] = [{} for _ in state.counters.get("replay", ())]
    for index, own in enumerate(saved):
        for name, offered in state.counters["replay"][index].items():
            columns = {field: tensor.numpy() for field, tensor in state.under(f"replay/{index}/{name}").items()}
            own[name] = Hands.checked(variant, columns), int(offered)
    if any(saved):
        if len(saved) != workers * trainer.ranks.count:
            saved = _dealt_again(saved, workers * trainer.ranks.count)
        trainer.workers.each(Worker.restore_replay, saved[trainer.ranks.rank * workers :][:workers])


def _dealt_again(saved: list[Contents], workers: int) -> list[Contents]:
    dealt: list[Contents] = [{} for _ in range(workers)]
    for name in {name for own in saved for name in own}:
        parts, offered = zip(*(own[name] for own in saved if name in own), strict=True)
        hands = Hands.joined([part for part in parts if part.size] or parts)
        for own, rows in zip(dealt, shares(hands.size, workers), strict=True):
            own[name] = hands.take(rows), sum(offered) // workers
    return dealt


def _own_parameters(trainer: Trainer) -> dict[str, Tensor]:
    return {name: each for name, each in trainer.replica.parameters.items() if not name.startswith("network.")}


def _optimizer_states(trainer: Trainer) -> dict[str, dict[str, Tensor]]:
    named = {f"algorithm.{name}": each for name, each in trainer.replica.parameters.items()}
    return {name.removeprefix("algorithm.network."): trainer.optimizer.state[each] for name, each in named.items()}


def _restore_algorithm(trainer: Trainer, state: TrainerState) -> None:
    """Its parameters. Files from before each worker's attributes were saved hold the first one's here too."""
    algorithm, saved = trainer.algorithm, state.under("algorithm")
    if lacking := _own_parameters(trainer).keys() - saved.keys():
        raise HeartsError(f"it lacks the algorithm's {min(lacking)!r}")
    for name in algorithm.load_state_dict(saved, strict=False).unexpected_keys:
        if "." in name:
            raise HeartsError(f"it holds {name!r}, which the algorithm's constructor does not make")
        setattr(algorithm, name, saved[name].to(trainer.network.device))
    for name, value in state.counters.get("attributes", {}).items():
        setattr(algorithm, name, tuple(value) if isinstance(getattr(algorithm, name, None), tuple) else value)
    for name, tensor in state.under("attributes").items():
        was_an_array = isinstance(getattr(algorithm, name, None), np.ndarray)
        setattr(algorithm, name, tensor.numpy() if was_an_array else tensor.to(trainer.network.device))
