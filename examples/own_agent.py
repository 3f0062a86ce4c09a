"""An agent is any class with `act(view)`.

python evaluate.py examples/own_agent.py:LowCard --against random ducker
"""

from hearts_env import View

ADD_MOON = 52


def rank(card: int) -> int:
    return card % 13


def suit(card: int) -> int:
    return card // 13


class LowCard:
    """Leads and follows with its lowest card. Passes and discards its costliest."""

    def act(self, view: View) -> int:
        if view.phase == "moon":
            return ADD_MOON
        cards = view.legal_actions
        discarding = bool(view.trick) and suit(cards[0]) != suit(view.trick[0][1])
        if view.phase == "pass" or discarding:
            return max(cards, key=lambda card: (view.rules.points[card], rank(card)))
        return min(cards, key=rank)
