"""Why an action is illegal, in the game's words."""

import operator
import reprlib
from typing import Any

from hearts_env.cards import ACTIONS, ADD_MOON, SUIT_NAMES, card_name, card_names, parse_card, player_name
from hearts_env.errors import HeartsError, IllegalActionError
from hearts_env.knowledge import Knowledge

_MOST_BOXES = 8  # A list can hold itself.


def read_action(action: Any) -> int:
    """Take a whole number or a card's name, bare or as the one element of an array, tensor or list."""
    try:
        value = action if type(action) is int else _unboxed(action)
        if isinstance(value, str):
            return parse_card(value)
        if not isinstance(value, bool) and 0 <= (number := operator.index(value)) < ACTIONS:
            return number
    except (TypeError, HeartsError):
        pass
    raise IllegalActionError(not_an_action(action))


def _unboxed(value: Any) -> Any:
    """A policy that is asked about a batch of one answers in that shape."""
    for _ in range(_MOST_BOXES):
        if hasattr(value, "tolist"):
            value = value.tolist()
        if not isinstance(value, list | tuple) or len(value) != 1:
            break
        value = value[0]
    return value


def not_an_action(action: object) -> str:
    return f"{reprlib.repr(action)} is not an action: 0 to 51 are the cards, 52 adds a moon and 53 subtracts it"


def why_illegal(view: Knowledge, action: int) -> str:
    """Explain to the seat whose turn it is. The reason reveals nothing that the seat does not know."""
    player, rules, choices = player_name(view.seat), view.rules, view.legal_actions
    if not choices:
        return "the game is over"
    if not 0 <= action < ACTIONS:
        return not_an_action(action)
    if view.phase == "moon":
        return f"{player} shot the moon and must add it to the others (52) or subtract it (53)"
    legal = f"the legal {'cards are' if len(choices) > 1 else 'card is'} {card_names(choices)}"
    if action >= ADD_MOON:
        return f"{player} has no moon to score, and must {view.phase} a card; {legal}"
    if action not in view.hand:
        return f"{player} does not hold {card_name(action)}, and may {view.phase} {card_names(choices)}"
    if view.phase == "pass":
        return f"{player} may not pass {card_name(action)} while it holds other cards; {legal}"
    if view.trick and (led := view.trick[0][1] // 13) != action // 13 and choices[0] // 13 == led:
        return f"{player} must follow {SUIT_NAMES[led]}; {legal}"
    if not view.plays and rules.opening_lead == "lowest_club":
        return f"{player} must lead {card_names(choices)} to the first trick"
    if not view.plays and rules.opening_lead == "any_club" and action // 13 != choices[0] // 13:
        return f"{player} must lead a club to the first trick; {legal}"
    banned = len(view.plays) < rules.players and not rules.points_on_first_trick and rules.points[action] > 0
    if banned and rules.points[choices[0]] <= 0:
        return f"{player} may not play {card_name(action)}, a penalty card, on the first trick; {legal}"
    return f"{player} may not lead a heart before hearts are broken; {legal}"
