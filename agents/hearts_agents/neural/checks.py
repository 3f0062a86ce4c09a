"""Checks on a user's network, most of them made by asking it about a few fixed positions."""

import contextlib
import copy
import functools
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from hearts_agents.neural.network import Network, in_eval_mode
from hearts_agents.runtime.blame import blamed
from hearts_env import BatchEnv, HeartsError, Rules
from hearts_env.cards import ACTIONS
from hearts_env.layout import Observation

ROWS = 8
ROW_TOLERANCE = 1e-3  # Of the change that another position makes in a row's own answer.
RELOAD_TOLERANCE = 0.02  # Of the logits' size. It allows for autocast, and for another device.


def fixed_positions(network: Network, rows: Any = slice(ROWS)) -> tuple[Tensor, Tensor, Tensor]:
    """Observations, masks and states. Checkpoints hold logits for the first `ROWS`, so those never change."""
    layout = network.layout
    states, masks = network.tensors(*(each[rows].copy() for each in _positions(layout.rules, layout.observation)))
    return states[:, : layout.size], masks, states


@functools.lru_cache(maxsize=8)
def _positions(rules: Rules, observation: Observation) -> tuple[np.ndarray, np.ndarray]:
    batch = BatchEnv(2 * ROWS, rules, observation=observation, seed=0)
    batch.start()
    depths = 7 * batch.rows % max(rules.players * (rules.hand_size - 1), 1)
    for move in range(depths.max()):
        batch.move(batch.action_masks(depths > move).argmax(axis=1), depths > move)
    return batch.state(), batch.action_masks()


def _answers(network: Network, rows: Any = slice(ROWS), with_states: bool = False, seed: int = 0) -> Tensor:
    """`[rows, 55]` in `eval` mode: the legal actions' logits, zero for the others, and the value."""
    observations, masks, states = fixed_positions(network, rows)
    with torch.no_grad(), in_eval_mode(network), _seeded(seed), blamed(network.label):
        inputs, memory = (observations, masks, states if with_states else None), []
        if network.memory_size:  # A second step shows what the memory took in.
            memory.append(network.step(*inputs, network.initial_memory(len(masks)))[2])
        logits, values, *_ = network.step(*inputs, *memory)
    answers = torch.column_stack([logits, values]).float().cpu()
    return answers.where(answers.abs() < 1e4, 0)  # A network may rule out legal actions too.


def examine(network: Network) -> tuple[bool, bool]:
    """Refuse one that could learn what a seat cannot see. Say whether it has a value in play, and draws at random."""
    values = _answers(network)[:, ACTIONS]
    with _stirred(network):
        first = _answers(network)
        if _differ(_answers(network), first, ROW_TOLERANCE / 10):
            raise HeartsError(
                f"{network.label} answers the same rows differently a second time, so one seat's cards could reach "
                "another; keep state only through initial_memory, and update running statistics only if self.training"
            )
        informed = _answers(network, with_states=network.reads_states)
        if _differ(informed[:, :ACTIONS], first[:, :ACTIONS], ROW_TOLERANCE):
            raise HeartsError(f"the logits of {network.label} depend on the hidden states; only its value may")
        _refuse_rows_as_a_sequence(network)
        for with_states in {False, network.reads_states}:
            _refuse_reading_other_rows(network, with_states)
        has_value = _differ(first[:, ACTIONS], values, 0) and _differ(first[1:, ACTIONS], first[:1, ACTIONS], 1e-5)
        return has_value, _differ(_answers(network, seed=1), first, ROW_TOLERANCE)


def _refuse_reading_other_rows(network: Network, with_states: bool) -> None:
    """Half of the rows are swapped for others, and then all change places. The shape, and so the rounding, is kept."""
    rows, before = np.arange(ROWS), _answers(network, with_states=with_states)
    faults: list[Any] = []
    for kept in (rows % 2 == 0, rows % 2 == 1):
        change = (_answers(network, rows + ROWS * ~kept, with_states) - before).abs()
        for part in (slice(ACTIONS), slice(ACTIONS, None)):
            faults.append(change[kept, part].max() > ROW_TOLERANCE * change[~kept, part].max() + 1e-6)
    if not _differ(_answers(network, with_states=with_states, seed=1), before, 0):  # Noise does depend on the place.
        faults.append(_differ(_answers(network, rows[::-1], with_states).flip(0), before))
    if any(faults):
        raise HeartsError(
            f"in {network.label}, one row's answer depends on the other rows, which hold other seats' cards; "
            + _how_rows_may_mix(network)
        )


def _refuse_rows_as_a_sequence(network: Network) -> None:
    """Without `batch_first`, a layer reads across the rows, which need not show where they all hold padding."""
    lengths: defaultdict[str, list[int]] = defaultdict(list)

    def note(name: str, _: nn.Module, inputs: tuple[Any, ...]) -> None:
        lengths[name] += [len(each) for each in inputs[:1] if isinstance(each, Tensor)]

    with contextlib.ExitStack() as hooks:
        for name, module in network.named_modules():
            if getattr(module, "batch_first", None) is False and not isinstance(module, torch.jit.ScriptModule):
                hooks.enter_context(module.register_forward_pre_hook(functools.partial(note, name)))
        for rows in (ROWS, ROWS - 1) * any(hasattr(each, "batch_first") for each in network.modules()):
            _answers(network, slice(rows), network.reads_states)
    for name, seen in lengths.items():
        if seen[:1] == [ROWS] and seen[-1] == ROWS - 1:
            raise HeartsError(
                f"in {network.label}, {_plain(name)} probably needs batch_first=True: it takes the rows for a "
                "sequence, and they hold other seats' cards"
            )


def _how_rows_may_mix(network: Network) -> str:
    for name, module in network.named_modules():
        if getattr(module, "batch_first", None) is False:
            return f"{_plain(name)} probably needs batch_first=True"
        if getattr(module, "track_running_stats", None) is False and "BatchNorm" in type(module).__name__:
            return f"{_plain(name)} probably needs track_running_stats=True"
    return "look for a mean, softmax, norm, reshape or attention over dimension 0"


def fingerprint(network: Network) -> list[float]:
    """The legal actions' logits at the fixed positions."""
    return _answers(network)[:, :ACTIONS][fixed_positions(network)[1].cpu() != 0].tolist()


def same_logits(one: Sequence[float], other: Sequence[float], network: Network) -> bool:
    """To within the rounding of the network's coarsest weights."""
    rounding = max(torch.finfo(each.dtype).eps for each in network.parameters() if each.is_floating_point())
    tolerance = RELOAD_TOLERANCE + 10 * rounding
    return len(one) == len(other) and not _differ(torch.tensor(one), torch.tensor(other), tolerance)


def check_rebuilt(live: Network, rebuilt: Network) -> None:
    """`rebuilt` is a new network of the same class and options, with the same `state_dict`."""
    rebuilt.set_rules(live.layout.rules)
    repeats = live.device.type == "cpu" or not rebuilt.is_stochastic
    if repeats and not same_logits(fingerprint(live), fingerprint(rebuilt), live):
        raise HeartsError(
            f"{live.label} gives other logits when it is made anew and given its weights, so a checkpoint would not "
            f"play as it does; {_what_is_not_saved(live, rebuilt)}"
        )


def _what_is_not_saved(live: nn.Module, rebuilt: nn.Module) -> str:
    for (prefix, ours), theirs in zip(live.named_modules(), rebuilt.modules(), strict=False):
        for name, value in (vars(ours) | dict(ours.named_buffers(recurse=False))).items():
            other = getattr(theirs, name, None)
            if name not in ("training", "reads_totals") and name[0] != "_" and not _equal(value, other):
                return (
                    f"{_plain(f'{prefix}.{name}')} differs: make it a persistent buffer, with register_buffer, "
                    "or give it in network_options"
                )
    return "it may draw or change something that is not in its state_dict, or have hooks or other network_options"


def _equal(one: Any, other: Any) -> bool:
    """Whatever is no number, text or array counts as equal."""
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return all(map(_equal, one, other))
    if isinstance(one, Tensor) and isinstance(other, Tensor):
        return one.shape == other.shape and torch.equal(one.cpu(), other.cpu().to(one.dtype))
    return not isinstance(one, int | float | str | np.ndarray) or np.array_equal(one, other)


def check_for_training(network: Network, rebuilt: Network) -> None:
    """Whatever its weights come to be, its checkpoints must play as it does, and its copies by their own weights."""
    with blamed(f"copying {network.label}"):
        twin = copy.deepcopy(network)
    before = fingerprint(twin)
    with _stirred(network):
        rebuilt.load_state_dict(network.state_dict())
        check_rebuilt(network, rebuilt)
        if not same_logits(fingerprint(twin), before, twin):
            raise HeartsError(
                f"a copy of {network.label} follows the original's weights, so no snapshot or target would stay "
                "frozen; it probably keeps a lambda or a compiled method, which should be a plain method or a module"
            )


def refuse_unregistered(owner: nn.Module, label: str, optimised: Sequence[Tensor] = ()) -> None:
    """Layers in a plain container are neither trained nor moved. `optimised` have an optimiser of their own."""
    known = {*owner.parameters(), *optimised}
    for prefix, module in owner.named_modules():
        for name, value in vars(module).items():
            if any(each.requires_grad and each not in known for each in _parameters_in(value)):
                raise HeartsError(
                    f"{label} keeps layers in {_plain(f'{prefix}.{name}')}, a plain {type(value).__name__}, where "
                    "they are never trained; use nn.ModuleList, nn.ModuleDict or nn.ParameterList, or freeze them"
                )


def _parameters_in(value: Any) -> Iterator[Tensor]:
    """But for those of a module that has been put in `eval` mode."""
    if isinstance(value, nn.Parameter) or (isinstance(value, nn.Module) and value.training):
        yield from value.parameters() if isinstance(value, nn.Module) else [value]
    elif isinstance(value, Mapping | list | tuple | set | deque):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _parameters_in(item)


def lazy_names(module: nn.Module) -> list[str]:
    """Of the tensors that have no shape yet."""
    return [name for name, each in module.state_dict(keep_vars=True).items() if nn.parameter.is_lazy(each)]


def refuse_unused_lazy_layers(module: nn.Module, label: str) -> None:
    if names := lazy_names(module):
        raise HeartsError(f"a trial of {label} never reached the lazy layer of {names[0]}; give that layer its size")


@contextlib.contextmanager
def _stirred(network: Network) -> Iterator[None]:
    """Noise in every weight, since a layer that starts at zero hides all that comes before it."""
    kept = {each: each.detach().clone() for each in network.parameters() if each.is_floating_point() and each.numel()}
    with _seeded(0):
        for weights in kept:
            weights.data.add_(torch.randn(weights.shape).to(weights), alpha=0.25 / weights.shape[1:].numel() ** 0.5)
    try:
        yield
    finally:
        for weights, own in kept.items():
            weights.data.copy_(own)


@contextlib.contextmanager
def _seeded(seed: int) -> Iterator[None]:
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


def _differ(one: Tensor, other: Tensor, tolerance: float = RELOAD_TOLERANCE) -> bool:
    return bool((one - other).norm() > tolerance * one.norm() + 1e-6)


def _plain(name: str) -> str:
    """As the user knows it."""
    return name.removeprefix("module.").replace("_orig_mod.", "").lstrip(".")
