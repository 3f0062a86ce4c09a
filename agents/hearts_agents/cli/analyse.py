"""`hearts analyse`."""

import dataclasses
from typing import Annotated

from hearts_agents.analysis import analyse
from hearts_agents.cli.flags import Changes, Name, Number, parse, read_rules, shown_as
from hearts_agents.cli.judging import PlayOutFlags, playing, show
from hearts_env import HeartsError, Rules, View

Cards = Annotated[tuple[str, ...], shown_as("CARDS")]  # With quotes or without.


@dataclasses.dataclass(kw_only=True)
class Flags(PlayOutFlags):
    """Value each choice in a position from a real game, without seeing the other hands."""

    hand: Cards = ()
    """What the seat holds now, as in "KS 7S 10H"."""
    plays: Cards = ()
    """This hand's cards in order, as in "0:2C AC 9C KC". Only the first needs its seat."""
    seat: Number = None
    """Whose hand it is, from 0; the seat to act unless given."""
    pass_offset: Number = None
    """How many seats to the left the pass goes; no pass unless given. Without plays, the pass is analysed."""
    passed: Cards = ()
    """The cards that the seat passed, or has picked so far."""
    received: Cards = ()
    """The cards that it received."""
    leftovers: Cards = ()
    """The undealt cards, if it took them."""
    totals: Annotated[tuple[str, ...], shown_as("TOTALS")] = ()
    """The scores before this hand, by seat, as in "62 88 40 70". They add the chance of winning the game."""
    dealer: Number = None
    """Matters only where the seat after the dealer leads."""
    rules: Name = None
    """A preset; standard unless given."""
    set: Changes = ()
    """Change rules, as in target_score=50 moon=add."""
    deals: Number = None
    """Deals to play each choice out in; as many as take under a second unless given."""


def main(arguments: list[str]) -> None:
    flags = parse(Flags, "analyse", arguments)
    if not flags.hand:
        raise HeartsError('--hand is needed: the cards that the seat holds now, as in --hand "KS 7S 10H"')
    view = View.parse(
        seat=flags.seat,
        pass_offset=flags.pass_offset,
        totals=" ".join(flags.totals) or None,
        dealer=flags.dealer,
        rules=read_rules(flags.rules, flags.set, Rules) or Rules(),
        **{name: " ".join(getattr(flags, name)) for name in ("hand", "plays", "passed", "received", "leftovers")},
    )
    with playing():  # A policy may print.
        found = analyse(view, flags.seed, deals=flags.deals, policy=flags.policy, network=flags.network)
    show(found, flags.json)
