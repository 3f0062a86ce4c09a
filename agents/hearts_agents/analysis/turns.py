"""A played hand as its players met it."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from hearts_agents.players.player import Player
from hearts_env import BatchEnv, Rules, View, action_groups
from hearts_env.history import FinishedHand
from hearts_env.records.notation import Hand, totals_before
from hearts_env.records.saved import Replay
from hearts_env.view import Episode


class Turn(NamedTuple):
    move: int
    view: View
    action: int
    passed_too: tuple[int, ...] = ()  # The rest of the pass, which the view has yet to pick.


def turns(hand: Hand, rules: Rules, episode: Episode, seats: Collection[int] | None, policy: Player) -> Iterator[Turn]:
    """The moves of these seats, or of all, in order."""
    replay = Replay(rules, episode)
    replay.deal(hand.deal, hand.dealer, rules.pass_offsets.index(hand.pass_offset), totals_before(hand), (), 0)
    cards = (*(card for cards in hand.passes for card in cards), *(card for _, card in hand.plays))
    for move, action in enumerate(hand.actions if isinstance(hand, FinishedHand) else cards):
        view = replay.tables.view(0)
        if seats is None or view.seat in seats:
            if view.phase != "pass":
                yield Turn(move, view, action)
            elif not view.passed:
                yield from sorted(_picks(view, dict(enumerate(hand.passes[view.seat], move)), policy))
        replay.step(action)


def _picks(view: View, cards: dict[int, int], policy: Player) -> Iterator[Turn]:
    """The order of a pass means nothing. It is judged in the policy's order, so that the odd cards take the blame."""
    while cards:
        known = BatchEnv.of_view(view)
        chances = policy.probabilities_at(known, known.rows)[0]
        liked = {card: chances[list(equals)].sum() for equals in action_groups(view) for card in equals}
        # An unpassable card may have to wait until the others are picked.
        _, card, move = max((liked[card], card, move) for move, card in cards.items() if card in liked)
        del cards[move]
        yield Turn(move, view, card, tuple(sorted(cards.values())))
        if cards:
            known.move([card])
            view = known.view(0)
