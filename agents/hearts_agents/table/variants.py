"""The games that the New dialog offers."""

import dataclasses
from collections.abc import Collection
from typing import Any, Literal, get_args

from hearts_env import Rules
from hearts_env.render.position import rules_name
from hearts_env.rules import MAX_PLAYERS, PRESETS
from hearts_env.text.rule_book import card_values, house_rules

# All that a page may name. Any other agent comes from the command line.
BuiltIn = Literal["random", "ducker", "shooter", "heuristic", "heuristic-v2", "expert", "search"]
OPPONENTS: dict[BuiltIn, tuple[str, str]] = {  # Weakest first.
    "random": ("Beginner", "Plays any legal card."),
    "ducker": ("Easy", "Stays under every trick that it can. It remembers nothing, and lets a moon through."),
    "shooter": ("Medium", "As strong as heuristic, and goes for the moon when its hand allows."),
    "heuristic": ("Medium", "A sound club player: it counts cards, flushes the queen and stops moons."),
    "heuristic-v2": ("Strong", "As heuristic, but it watches the totals, spares a partner and knows the house rules."),
    "expert": ("Hard", "A network trained by self-play."),
    "search": ("Hardest", "The expert, trying each move in sampled deals before it plays."),
}
DESCRIPTIONS = {
    "standard": "Four players. Each heart costs 1 and Q♠ 13, unless one player takes them all: that shoots the moon.",
    "casual": "As standard, but the first trick may hold points, only a heart breaks hearts, and a moon always adds.",
    "three_player": "Three players with 17 cards each: 2♦ is removed.",
    "five_player": "Five players with 10 cards each: 2♣ and 2♦ are removed.",
    "omnibus": "As standard, but J♦ scores −10 for whoever takes it.",
    "black_maria": "Three players. K♠ costs 10 and A♠ 7 too, every pass goes right, and any card may be led.",
    "cancellation": "Six to ten players and two decks. Two identical cards in a trick cancel, and neither can take it.",
    "openspiel": "As standard, but Q♠ breaks hearts whenever it is played, and a moon always adds.",
    "five_player_kitty": "Five players with 10 cards each. 2♣ is removed, and the odd card goes with the first trick.",
    "partnership": "As standard, but you and the player opposite pool your tricks and share one score.",
    "spot": "A heart costs its rank, from 2 to 14 for the ace, and Q♠ costs 25.",
    "mini": "Three players with three cards each, and no pass: small enough to solve.",
    "mini_four": "Four players with three cards each, and no pass.",
}
# The house rules that can be switched on in any variant.
Switch = Literal["sun", "moon_needs_bonus", "unpassable", "exact_totals"]
SWITCHES: tuple[Switch, ...] = get_args(Switch)
_TARGETS = {Rules.preset(name).target_score for name in PRESETS}


def switched_on(rules: Rules) -> list[Switch]:
    return [switch for switch in SWITCHES if getattr(rules, switch)]


def variant_name(rules: Rules) -> str:
    """The preset, whatever score the game is played to and whichever house rules are switched on."""
    plain = dataclasses.replace(rules, **{switch: getattr(Rules(), switch) for switch in SWITCHES})
    names = [rules_name(dataclasses.replace(plain, target_score=target)) for target in _TARGETS]
    return next((name for name in names if name in PRESETS), names[0])


def table_sizes(first: Rules) -> dict[str, list[int]]:
    """By variant. `first` are the command line's rules, which may be no preset."""
    sizes = {name: [Rules.preset(name).players] for name in PRESETS}
    sizes["cancellation"] = list(range(sizes["cancellation"][0], MAX_PLAYERS + 1))
    own = variant_name(first)
    return sizes | {own: sorted({first.players, *sizes.get(own, ())})}


def chosen_rules(
    first: Rules, variant: str, players: int, target_score: int, switches: Collection[Switch] | None = None
) -> Rules:
    """A house rule takes the command line's cards or totals, if it gave any. Without `switches`, none is changed."""
    if (variant, players) == (variant_name(first), first.players):
        rules = dataclasses.replace(first, target_score=target_score)
    else:
        rules = Rules.preset(variant, players=players, target_score=target_score)
    if switches is None:
        return rules
    on: dict[Switch, Any] = {
        "sun": True,
        "moon_needs_bonus": True,
        "unpassable": first.unpassable or ["QS", "KS", "AS"],
        "exact_totals": first.exact_totals or {target_score: target_score // 2},
    }
    fields: dict[str, Any] = {switch: on[switch] if switch in switches else getattr(Rules(), switch) for switch in on}
    return dataclasses.replace(rules, **fields)


def menu(first: Rules) -> dict[str, Any]:
    return {
        "first": variant_name(first),
        "variants": {name: _offer(first, name, sizes) for name, sizes in table_sizes(first).items()},
        "opponents": [{"name": name, "level": level, "description": text} for name, (level, text) in OPPONENTS.items()],
    }


def _offer(first: Rules, variant: str, sizes: list[int]) -> dict[str, Any]:
    rules = chosen_rules(first, variant, sizes[0], first.target_score, SWITCHES)
    words = house_rules(rules)
    if not first.exact_totals:
        words["exact_totals"] = "A total that lands exactly on the target is halved."
    own = ["The rules from the command line.", *(words[field] for field in words if field not in SWITCHES)]
    return {
        "description": DESCRIPTIONS.get(variant, " ".join([*own, card_values(first)])),
        "sizes": sizes,
        "has_teams": bool(rules.teams),
        "target_score": (Rules.preset(variant) if variant in PRESETS else first).target_score,
        "house_rules": {switch: words[switch] for switch in SWITCHES if switch in words},  # Those that would matter.
    }
