"""Asking a player what it would do, for hints and replays."""

from typing import NamedTuple

from hearts_agents.players.player import Player
from hearts_agents.runtime.importing import Classes
from hearts_agents.seating.loading import load_player
from hearts_env import HeartsError, Rules, View, action_groups


class Advice(NamedTuple):
    chances: dict[int, float]  # By legal action.
    groups: dict[tuple[int, ...], float]  # The same, with equal cards together.
    choice: int
    draws: bool  # Whether the choice is only the likeliest of those that the player draws from.


def load_onlooker(spec: str, rules: Rules, network: Classes = None, seat: int = 0) -> Player:
    """A player to look over a seat's shoulder for one game. Without a memory, it may look over them all."""
    player = load_player(spec, seat, network)
    player.check_rules(rules)
    try:
        player.forget()
    except Exception as error:
        raise HeartsError(f"{spec} raised {type(error).__name__}: {error}") from error
    return player


def advice_of(player: Player, view: View) -> Advice:
    found = player.probabilities(view)
    chances = {action: float(found[action]) for action in view.legal_actions}
    groups = {group: sum(map(chances.__getitem__, group)) for group in action_groups(view)}
    choice = max(reversed(max(groups, key=groups.__getitem__)), key=chances.__getitem__)
    draws = chances[choice] < 1 and player.draws_moves
    # An agent need not play its likeliest move. One with a memory must be shown each turn only once.
    if chances[choice] < 1 and not draws and not player.has_memory:
        choice = Player.act(player, view)  # The adapter's own `act` would not check a user's answer.
    return Advice(chances, groups, choice, draws)
