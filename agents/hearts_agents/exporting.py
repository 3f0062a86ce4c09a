"""A policy as a file that runs without this package: ONNX, or a `torch.export` program."""

import contextlib
import importlib.util
import io
import json
import logging
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

import torch
from torch import Tensor, nn

from hearts_agents.neural.agent import check_fit
from hearts_agents.neural.checkpoint import Header, load_checkpoint
from hearts_agents.neural.checks import fixed_positions
from hearts_agents.neural.expert import EXPERTS
from hearts_agents.neural.network import ILLEGAL_LOGIT, Network
from hearts_agents.players.specs import prefix_of
from hearts_agents.runtime.files import write_atomically
from hearts_agents.runtime.importing import Classes, user_path
from hearts_agents.seating.loading import weights_of
from hearts_env import HeartsError, Rules, __version__
from hearts_env.cards import ACTIONS
from hearts_env.errors import one_of, tidy_name
from hearts_env.rules import RulesSpec, as_rules
from hearts_env.view import Episode

FORMAT, FORMAT_VERSION = "hearts-exported-policy", 1  # Covers the metadata, the inputs and the outputs.
METADATA = "metadata.json"


class Policy(nn.Module):
    """A network as its agent plays it. Of equal cards, only the highest has a logit, and they share the probability."""

    def __init__(self, network: Network, greedy: bool) -> None:
        super().__init__()
        self.network, self.greedy = network, greedy
        self.numbers = network.layout.slices.get("choice_numbers") if network.merges_equal_cards else None

    def forward(self, observations: Tensor, action_mask: Tensor, memory: Tensor | None = None) -> tuple[Tensor, ...]:
        actions, legal = torch.arange(ACTIONS), action_mask != 0
        if self.numbers is None:
            highest, equals = actions.expand_as(legal), legal.float().clamp(min=1)
        else:
            numbers = observations[:, self.numbers]
            same = (numbers[:, :, None] == numbers[:, None]) & legal[:, None]
            highest, equals = (same * actions).amax(2), same.sum(2).clamp(min=1)
        choices = legal & (highest == actions)
        if memory is None:
            logits, kept = self.network.logits(observations, choices.to(torch.int8)), []
        else:
            logits, _, after = self.network.step(observations, choices.to(torch.int8), None, memory)
            kept = [after.where(choices.sum(1, keepdim=True) > 1, memory)]  # It sees no forced move.
        logits = logits.float().clamp(min=ILLEGAL_LOGIT / 2).masked_fill(~choices, ILLEGAL_LOGIT)
        if self.greedy:
            best = ((logits == logits.amax(1, keepdim=True)) * actions).amax(1, keepdim=True)
            return logits, (legal & (actions == best)).float(), *kept
        return logits, logits.softmax(1).gather(1, highest) / equals * legal, *kept


def export(
    agent: str | os.PathLike[str],
    path: str | os.PathLike[str],
    *,
    rules: RulesSpec | None = None,
    episode: Episode | None = None,
    network: Classes = None,
) -> dict[str, Any]:
    """Write the policy of a checkpoint, a run folder or an expert as `.onnx` or `.pt2`, and return its metadata.

    Args:
        rules: by default those that it was trained on, or `standard` for an expert.
        episode: `"game"` for an expert's network that reads the totals.
        network: the class of a checkpoint's own network.
    """
    path = user_path(path)
    _check_destination(path)
    header, loaded, rules = _chosen(agent, rules, episode, network)
    policy = Policy(loaded, greedy=header.learns == "action_values").eval()
    metadata = _metadata(os.fspath(agent), header, rules, policy)
    try:
        with _quietly():
            content = _WRITERS[path.suffix.lower()](_program(policy), metadata)
    except Exception as error:  # A user's network may do what torch cannot trace, or ONNX cannot say.
        cause = error.__cause__ if isinstance(error, torch.onnx.OnnxExporterError) and error.__cause__ else error
        reason = str(cause).strip().partition("\n")[0]
        raise HeartsError(f"torch cannot export {loaded.label}: {type(cause).__name__}: {reason}") from error
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise HeartsError(f"cannot make the folder {path.parent}: {error.strerror}") from None
    write_atomically(path, content)
    return metadata


def _check_destination(path: Path) -> None:
    if path.suffix.lower() not in _WRITERS:
        raise HeartsError(f"the file must end in .onnx or .pt2, and {path} does not")
    if path.suffix.lower() == ".onnx" and not importlib.util.find_spec("onnxscript"):
        raise HeartsError("ONNX needs the onnx extra: pip install onnxscript, or write a .pt2 file")
    if path.exists() and not (path.is_file() and (not path.stat().st_size or FORMAT.encode() in path.read_bytes())):
        raise HeartsError(f"{path} is there already and is no exported policy, so it is kept; choose another path")


def _chosen(
    agent: Any, rules: RulesSpec | None, episode: Episode | None, classes: Classes
) -> tuple[Header, Network, Rules]:
    chosen = None if rules is None else as_rules(rules)
    kind = one_of("episode", episode or "hand", get_args(Episode))
    if prefix := prefix_of(agent):
        raise HeartsError(f"a file holds a network and not how it is played, so export {prefix.policy} alone")
    if not isinstance(agent, str | os.PathLike):
        raise HeartsError(f"export takes a name or a path, not a {type(agent).__name__}; use save_checkpoint first")
    if not (weights := weights_of(agent, lambda: chosen or Rules(), kind)):
        raise HeartsError(f"{os.fspath(agent)!r} is no checkpoint, run folder or expert, so it has no network")
    header, network = load_checkpoint(weights, classes)
    if episode and header.episode != kind:
        raise HeartsError(f"{agent} has one network, trained with episode={header.episode!r}; leave out the episode")
    chosen = chosen or header.rules
    check_fit(os.fspath(agent), network, header.rules, chosen)
    return header, network.for_rules(chosen), chosen


def _metadata(agent: str, header: Header, rules: Rules, policy: Policy) -> dict[str, Any]:
    layout, expert = policy.network.layout, EXPERTS.get(tidy_name(agent))
    slices = {name: part for name, part in layout.slices.items() if part.stop <= layout.size}
    needs_choices = policy.network.merges_equal_cards and policy.numbers is None
    left_out = {
        "the critic": True,
        "the expert's networks for other rules and episodes": expert,
        "the totals, and a whole game's moon choice, which the agent leaves to heuristic": header.episode == "hand",
        "the expert's mask of the cards that lose a game for certain": expert and header.episode == "game",
        "the shift of the totals by which the expert plays to another target than 100": expert
        and header.episode == "game"
        and not header.any_rules
        and rules.target_score != header.rules.target_score,
    }
    return {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "version": __version__,
        "agent": f"expert-v{expert}" if expert else Path(agent).name,  # A whole path could name its owner.
        "rules": rules.to_dict(),
        "episode": header.episode,
        "layout": {
            "observation": layout.observation,
            "version": layout.version,
            "size": layout.size,
            "slices": {name: [part.start, part.stop] for name, part in slices.items()},
            "shapes": {name: list(layout.shapes[name]) for name in slices},
        },
        "action_mask": "choices" if needs_choices else "legal",
        "plays": "sampled" if header.learns == "mixed_policy" else "greedy",
        "initial_memory": policy.network.initial_memory(1)[0].tolist() if policy.network.memory_size else None,
        "left_out": [part for part, applies in left_out.items() if applies],
    }


def _program(policy: Policy) -> torch.export.ExportedProgram:
    observations, masks, _ = fixed_positions(policy.network)
    memory = [policy.network.initial_memory(len(masks)).detach().clone()] if policy.network.memory_size else []
    inputs, rows = (observations.clone(), masks.to(torch.int8), *memory), torch.export.Dim("rows")
    program = torch.export.export(policy, inputs, dynamic_shapes=[{0: rows}] * len(inputs))
    for node in program.graph.nodes:
        node.meta.pop("stack_trace", None)  # It has paths on this machine, and lines of the user's code.
    return program


def _as_pt2(program: torch.export.ExportedProgram, metadata: dict[str, Any]) -> bytes:
    torch.export.save(program, out := io.BytesIO(), extra_files={METADATA: json.dumps(metadata)})
    return out.getvalue()


def _as_onnx(program: torch.export.ExportedProgram, metadata: dict[str, Any]) -> bytes:
    names = ["logits", "probabilities"] + ["next_memory"] * bool(metadata["initial_memory"])
    rows = [{0: "rows"}] * len(program.graph_signature.user_inputs)
    converted = torch.onnx.export(program, output_names=names, dynamic_shapes=rows, verbose=False)
    assert converted is not None
    converted.model.metadata_props.update({key: json.dumps(value) for key, value in metadata.items()})
    return converted.model_proto.SerializeToString()


_WRITERS = {".onnx": _as_onnx, ".pt2": _as_pt2}


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """Torch's exporters warn of their own workings, and print the whole graph when they fail."""
    level = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stderr(io.StringIO()):
            yield
    finally:
        logging.disable(level)
