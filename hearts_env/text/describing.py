"""All that a seat knows, in words. Every field of a view and of its rules shows, so the text tells views apart."""

import dataclasses
import functools
from collections.abc import Iterable, Mapping

from hearts_env.cards import action_names, card_name, player_name
from hearts_env.knowledge import Episode, Knowledge
from hearts_env.render.position import team_letter
from hearts_env.rules import Rules
from hearts_env.text.rule_book import card_values, rules_in_words
from hearts_env.text.wording import counted, in_a_list


def describe(view: Knowledge) -> str:
    """The rules come first, so that a model can cache them across prompts."""
    facts = "\n".join(f"{label}: {said}" for label, said in _facts(view).items() if said)
    return f"{_rules(view.rules, view.episode)}\n\nYou are {player_name(view.seat)}.\n{facts}\n\n{_turn(view)}"


@functools.lru_cache(maxsize=64)
def _rules(rules: Rules, episode: Episode) -> str:
    always_adds = episode == "hand" and rules.moon == "choose"
    *play, ending = rules_in_words(dataclasses.replace(rules, moon="add") if always_adds else rules)
    changed = rules.changes_from(Rules())
    if len(rules.removed) > 26:
        changed["removed"] = f"all but {action_names(sorted(set(rules.deck)))}"
    changes = (f"{field.replace('_', ' ')}: {_plain(value)}" for field, value in changed.items())
    teams = (f"Team {team_letter(rules, team[0])} is {in_a_list(map(player_name, team))}." for team in rules.team_seats)
    return "\n".join(
        [
            f"This is {'one hand' if episode == 'hand' else 'a whole game'} of Hearts, for {rules.players} players. "
            "Points are bad. Ace is high, there are no trumps, and play goes left, to the next number.",
            card_values(rules),
            *play,
            *(teams if rules.team_size > 1 else ()),
            ending if episode == "game" else "The lowest score wins.",
            f"Rules that differ from the standard ones: {'; '.join(changes) or 'none'}.",
        ]
    )


def _plain(value: object) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{key} is {points}" for key, points in value.items())
    if isinstance(value, list):
        return " ".join(map(str, value))
    return ("yes" if value else "no") if isinstance(value, bool) else str(value).replace("_", " ")


def _facts(view: Knowledge) -> dict[str, object]:
    """By label. What is empty or zero goes unsaid."""
    players, offset = view.rules.players, view.pass_offset
    receiver, giver = (player_name((view.seat + step) % players) for step in (offset, -offset))
    passing = f"to {receiver} and from {giver}" if offset else "none in this hand"
    tricks = [view.plays[first : first + players] for first in range(0, len(view.plays), players)]
    return {
        "Hands finished": view.hands_played,
        "Scores of the last finished hand": (view.hands_played or any(view.scores)) and _by_seat(view.scores),
        "Of those, from landing on an exact total": _by_seat(view.adjustments),
        "Totals": (view.episode == "game" or any(view.totals)) and _by_seat(view.totals),
        "Dealer": player_name(view.dealer),
        "Pass": f"{passing} (number {view.pass_index + 1} in a cycle of {len(view.rules.pass_offsets)})",
        "Cards picked for the pass, by all players": view.pick_count,
        "You have picked for the pass" if view.phase == "pass" else "You passed": action_names(view.passed),
        "You received": action_names(view.received),
        "You took the leftover cards": action_names(view.leftovers),
        **{
            f"Trick {number}{', so far' * (len(trick) < players)}": ", ".join(
                f"{player_name(seat)} {card_name(card)}" for seat, card in trick
            )
            for number, trick in enumerate(tricks, 1)
        },
        "Has the lead": view.leader is not None and player_name(view.leader),
        "Hearts broken": "yes" if view.hearts_broken else "no",
        "Points taken in this hand": _by_seat(view.points),
        "Shot the moon": view.shooter is not None and player_name(view.shooter),
        "Stopped": view.truncated and f"the game has reached its limit of {counted(view.rules.max_hands, 'hand')}",
        "Your hand": action_names(view.hand) or "no cards",
    }


def _by_seat(numbers: Iterable[int]) -> str:
    return ", ".join(f"{player_name(seat)} {number}" for seat, number in enumerate(numbers))


def _turn(view: Knowledge) -> str:
    whose = "nobody's" if view.turn is None else "your" if view.turn == view.seat else f"{player_name(view.turn)}'s"
    task = {
        "pass": " to pick one card for the pass",
        "play": f" to {'play' if view.trick else 'lead'} a card",
        "moon": " to add the moon to the others' totals, or subtract it",
        "done": ": the hand is over",
    }
    legal = f"\nLegal moves: {action_names(view.legal_actions)}" if view.legal_actions else ""
    return f"It is {whose} turn{task[view.phase]}.{legal}"
