"""`hearts export`."""

import dataclasses
from typing import Annotated

import tyro

from hearts_agents.cli.flags import Changes, Name, Networks, parse, read_rules, shown_as
from hearts_agents.evaluation.matches.field import load_named, trained_rules
from hearts_env.render.position import rules_name
from hearts_env.rules import as_rules
from hearts_env.view import Episode


@dataclasses.dataclass(kw_only=True)
class Flags:
    """Write a policy as a file that runs without this package, for any number of rows."""

    agent: Annotated[tyro.conf.Positional[str], tyro.conf.arg(metavar="AGENT")]
    """A checkpoint, a run folder or an expert."""
    file: Annotated[tyro.conf.Positional[str], tyro.conf.arg(metavar="FILE")]
    """It ends in .onnx, or in .pt2 for torch.export."""
    rules: Name = None
    """A preset; unless given, the rules that the agent was trained on, or standard."""
    set: Changes = ()
    """Change rules, as in pass_offsets=1 pass_count=1."""
    episode: Annotated[Episode | None, shown_as("{hand,game}")] = None
    """Which of an expert's networks to write; hand unless given."""
    network: Networks = ()
    """The class of a checkpoint's own network, as module:Class or file.py:Class."""


def main(arguments: list[str]) -> None:
    flags = parse(Flags, "export", arguments)
    from hearts_agents.exporting import export  # So that --help needs no torch.

    rules = read_rules(flags.rules, flags.set, lambda: trained_rules([load_named(flags.agent, flags.network)]))
    held = export(flags.agent, flags.file, rules=rules, episode=flags.episode, network=flags.network)
    episodes, layout = "whole games" if held["episode"] == "game" else "single hands", held["layout"]
    print(f"Wrote {flags.file}: the policy of {held['agent']} for {episodes} of {rules_name(as_rules(held['rules']))}.")
    print(f"It reads the {layout['observation']!r} observation, of {layout['size']:,} numbers.")
    if held["action_mask"] == "choices":
        print("Its mask must have only the highest of equal cards: batch.action_groups() == numpy.arange(54).")
    if held["initial_memory"]:
        print(
            "It takes a seat's memory too, and gives the next. Start each episode from the metadata's initial_memory."
        )
    print("It leaves out:", *held["left_out"], sep="\n- ")
