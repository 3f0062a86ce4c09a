"""The learner: play a batch of hands, learn from it, and say what it takes to go on from here."""

import contextlib
import itertools
import math
import time
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from hearts_agents.neural.checkpoint import Header, build_policy, set_weights
from hearts_agents.training import ppo
from hearts_agents.training.config import Config
from hearts_agents.training.lanes import Lanes
from hearts_agents.training.league import League
from hearts_agents.training.optimizer import Stepper
from hearts_agents.training.ranks import Ranks
from hearts_agents.training.rollout import Dealer, Rollout, check_games, no_games
from hearts_env import HeartsError

WARM_UP_STEPS = 20
COUNTERS = ("hands", "decisions", "batches", "steps")


class TrainerState(NamedTuple):
    counters: dict[str, Any]
    tensors: dict[str, Tensor]


def shares(total: int, parts: int) -> list[slice]:
    return list(itertools.starmap(slice, itertools.pairwise(total * part // parts for part in range(parts + 1))))


class Trainer:
    """All randomness comes from the seed and the batch's number, so there is no generator to save."""

    def __init__(self, config: Config, network: str | type | None, lanes: Lanes, ranks: Ranks) -> None:
        self.config, self.lanes, self.ranks, self.rules = config, lanes, ranks, config.game_rules()
        self.hands = self.decisions = self.batches = self.steps = 0
        self.seconds = 0.0
        self.phase_seconds: defaultdict[str, float] = defaultdict(float)
        torch.manual_seed(config.seed)
        self.policy = build_policy(self.header(), network).to(ranks.device(config.device))
        self.league = League(config, network)
        self.games = no_games(config.batch_hands, self.rules.players)
        self.dealers = [Dealer(config, self.league, self.policy, lanes.count) for _ in range(lanes.count)]
        self.steppers = {
            name: Stepper(parameter, rotate=config.optimizer == "soap" and not name.startswith("belief"))
            for name, parameter in self.policy.named_parameters()
            if parameter.requires_grad
        }
        self.parameters = [stepper.parameter for stepper in self.steppers.values()]
        self._duties = _balanced([stepper.cost for stepper in self.steppers.values()], lanes.count)

    def header(self) -> Header:
        config = self.config
        return Header(
            rules=self.rules,
            episode=config.episode,
            architecture=config.architecture(),
            hands=self.hands,
            seconds=round(self.seconds, 3),
            seed=config.seed,
        )

    @property
    def progress(self) -> float:
        return self.config.progress(self.hands, self.seconds)

    @contextlib.contextmanager
    def timing(self, phase: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self.phase_seconds[phase] += time.perf_counter() - began

    def warm_up(self) -> None:
        """Compile or load every kernel, which changes nothing and should not count as training time."""
        self.policy.eval()
        rollout = self.dealers[0].play(no_games(1, self.rules.players), self._rng(0))
        if batch := ppo.minibatch(self.policy, rollout, slice(None)):
            ppo.gradient(self.policy, self.parameters, batch, self.config, 0)

    def iterate(self) -> dict[str, float]:
        """Play one batch on every rank and learn from it. Return the points for the curves."""
        config, ranks = self.config, self.ranks
        hands = config.batch_hands * ranks.count
        hands = min(hands, config.hands - self.hands) if config.hands else hands
        mine = shares(hands, ranks.count)[ranks.rank]
        torch.manual_seed(self._rng(self.lanes.count).integers(2**63))  # For a user's network that draws.

        began = time.perf_counter()
        with self.timing("play"):
            rollouts = self.play(mine.stop - mine.start)
        played = [rollout for rollout in rollouts if rollout]
        tallies = (np.r_[len(rollout.places), rollout.moons, rollout.meetings.ravel()] for rollout in played)
        decisions, moons, *meetings = ranks.add_up_numbers(sum(tallies, np.zeros(2 + 2 * len(self.league.snapshots))))

        # A minibatch is made of whole hands, at least one from each lane.
        parts = max(min(round(decisions / ranks.count / config.minibatch), hands // ranks.count // self.lanes.count), 1)
        progress = self.progress
        entropy_bonus = config.entropy + progress * (config.final_entropy - config.entropy)
        learning_rate = config.learning_rate * (1 - progress)
        self.policy.train()
        steps = [
            self.learn(rollouts, part, parts, entropy_bonus, learning_rate)
            for _ in range(config.epochs)
            for part in range(parts)
        ]
        self.policy.eval()

        self.hands, self.decisions, self.batches = self.hands + hands, self.decisions + int(decisions), self.batches + 1
        self.league.update(np.reshape(meetings, (-1, 2)), self.policy, self.hands)
        sums = dict(zip(ppo.MEASURES, np.sum(steps, axis=0).tolist(), strict=True))
        count, elapsed = max(sums["decisions"], 1), time.perf_counter() - began
        return {
            **{f"loss/{name}": sums[name] / count for name in ("policy", "value", "belief")},
            **{f"policy/{name}": sums[name] / count for name in ("entropy", "kl", "clip_fraction")},
            "policy/explained_variance": 1 - sums["value"] / max(sums["return_variance"], 1e-9),
            "play/moon_rate": moons / hands,
            "schedule/learning_rate": learning_rate,
            "schedule/entropy_bonus": entropy_bonus,
            "speed/decisions_per_second": decisions / elapsed,
            "speed/hands_per_second": hands / elapsed,
        }

    def play(self, hands: int) -> list[Rollout | None]:
        """A rollout from each lane that has a table."""
        tables = shares(hands, self.lanes.count)
        self.policy.eval()

        def play_lane(lane: int) -> Rollout | None:
            games = self.games[tables[lane]]
            return self.dealers[lane].play(games, self._rng(lane)) if len(games) else None

        return self.lanes.each(play_lane)

    def learn(
        self, rollouts: list[Rollout | None], part: int, parts: int, entropy_bonus: float, learning_rate: float
    ) -> np.ndarray:
        """One optimiser step. A lane or rank with no decisions adds zeros, so none is ever waited for in vain."""

        def lane_gradient(lane: int) -> Tensor | None:
            rollout = rollouts[lane]
            batch = rollout and ppo.minibatch(self.policy, rollout, shares(len(rollout.rewards), parts)[part])
            return ppo.gradient(self.policy, self.parameters, batch, self.config, entropy_bonus) if batch else None

        with self.timing("gradient"):
            total = self.parameters[0].new_zeros(sum(map(torch.numel, self.parameters)) + len(ppo.MEASURES))
            total = self.ranks.add_up(sum((part for part in self.lanes.each(lane_gradient) if part is not None), total))
        with self.timing("optimiser"):
            return self.step(total, learning_rate)

    def step(self, total: Tensor, learning_rate: float) -> np.ndarray:
        """Apply the sum of `ppo.gradient`s, and return their measures."""
        measures = total[-len(ppo.MEASURES) :].cpu().numpy().astype(float)
        gradient, decisions = total[: -len(ppo.MEASURES)], measures[0]
        if not decisions:
            return measures
        length = gradient.norm().item() / decisions
        if not (math.isfinite(length) and np.isfinite(measures).all()):
            raise HeartsError(
                f"the loss is not finite after {self.hands:,} hands, so training has stopped; "
                "the last checkpoint is untouched. Try a lower learning_rate"
            )
        gradient *= min(self.config.max_grad_norm / (length + 1e-9), 1) / decisions
        parts, steppers = gradient.split([part.numel() for part in self.parameters]), list(self.steppers.values())
        self.steps += 1
        learning_rate *= min(self.steps / WARM_UP_STEPS, 1)

        def step_lane(lane: int) -> None:
            for index in self._duties[lane]:
                shaped = parts[index].view_as(self.parameters[index])
                steppers[index].step(shaped, self.steps, learning_rate, self.config.weight_decay)

        self.lanes.each(step_lane)
        return measures

    def state(self) -> TrainerState:
        """Every rank must call this, since each has its own games in progress."""
        tensors = _prefixed("policy", self.policy.state_dict())
        tensors["games"] = torch.from_numpy(np.stack(self.ranks.gather(self.games)))
        for name, stepper in self.steppers.items():
            tensors |= _prefixed(f"optimizer/{name}", stepper.state)
        for index, snapshot in enumerate(self.league.snapshots):
            tensors |= _prefixed(f"snapshot/{index}", snapshot.policy.state_dict())
        for index, opponent in enumerate(self.league.named_policies()):  # A run folder may train on meanwhile.
            tensors |= _prefixed(f"opponent/{index}", opponent.state_dict())
        counters = {name: getattr(self, name) for name in (*COUNTERS, "seconds")}
        return TrainerState(
            counters | {"snapshots": [[each.hands, each.lead] for each in self.league.snapshots]}, tensors
        )

    def restore(self, state: TrainerState) -> None:
        counters, tensors = state
        self.hands, self.decisions, self.batches, self.steps = (int(counters[name]) for name in COUNTERS)
        self.seconds = float(counters["seconds"])
        set_weights(self.policy, _under("policy", tensors))
        for name, stepper in self.steppers.items():
            stepper.load(_under(f"optimizer/{name}", tensors))
        for index, (hands, lead) in enumerate(counters["snapshots"]):
            snapshot = self.league.add_snapshot(self.policy, int(hands), float(lead))
            set_weights(snapshot.policy, _under(f"snapshot/{index}", tensors))
        for index, opponent in enumerate(self.league.named_policies()):
            set_weights(opponent, _under(f"opponent/{index}", tensors))
        if self.ranks.rank < len(tensors["games"]):  # A rank that is new to the run starts new games.
            self.games[:] = tensors["games"][self.ranks.rank].numpy()
            check_games(self.games, self.league)

    def _rng(self, lane: int) -> np.random.Generator:
        return np.random.default_rng([self.config.seed, self.batches, self.ranks.rank, lane])


def _balanced(costs: list[int], lanes: int) -> list[list[int]]:
    duties: list[list[int]] = [[] for _ in range(lanes)]
    for index in sorted(range(len(costs)), key=lambda index: -costs[index]):
        min(duties, key=lambda duty: sum(costs[each] for each in duty)).append(index)
    return duties


def _prefixed(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {f"{prefix}/{name}": tensor for name, tensor in tensors.items()}


def _under(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {
        name.removeprefix(f"{prefix}/"): tensor for name, tensor in tensors.items() if name.startswith(f"{prefix}/")
    }
