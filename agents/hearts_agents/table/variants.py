"""The rules in words, and the games that the New dialog offers."""

import dataclasses
from typing import Any, Literal

from hearts_agents.table.advice import usual_agent
from hearts_agents.table.tricks import counted, signed
from hearts_env import Rules, card_name
from hearts_env.cards import HEARTS
from hearts_env.render.position import rules_name
from hearts_env.rules import MAX_PLAYERS, PRESETS

# All that a page may name. Any other agent comes from the command line.
BuiltIn = Literal["random", "ducker", "shooter", "heuristic", "expert", "search"]
OPPONENTS: dict[BuiltIn, tuple[str, str]] = {  # Weakest first.
    "random": ("Beginner", "Plays any legal card."),
    "ducker": ("Easy", "Stays under every trick that it can. It remembers nothing, and lets a moon through."),
    "shooter": ("Medium", "As strong as heuristic, and goes for the moon when its hand allows."),
    "heuristic": ("Medium", "A sound club player: it counts cards, flushes the queen and stops moons."),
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
}


def variant_name(rules: Rules) -> str:
    """The preset, whatever score the game is played to."""
    return rules_name(dataclasses.replace(rules, target_score=Rules().target_score))


def table_sizes(first: Rules) -> dict[str, list[int]]:
    """By variant. `first` are the command line's rules, which may be no preset."""
    sizes = {name: [Rules.preset(name).players] for name in PRESETS}
    sizes["cancellation"] = list(range(sizes["cancellation"][0], MAX_PLAYERS + 1))
    own = variant_name(first)
    return sizes | {own: sorted({first.players, *sizes.get(own, ())})}


def chosen_rules(first: Rules, variant: str, players: int, target_score: int) -> Rules:
    if (variant, players) == (variant_name(first), first.players):
        return dataclasses.replace(first, target_score=target_score)
    return Rules.preset(variant, players=players, target_score=target_score)


def built_ins(rules: Rules) -> list[BuiltIn]:
    """Those that can play these rules."""
    has_expert = usual_agent(rules)[0] == "expert"
    return [name for name in OPPONENTS if has_expert or name not in ("expert", "search")]


def menu(first: Rules) -> dict[str, Any]:
    return {
        "variants": {
            name: {
                "description": DESCRIPTIONS.get(name, f"The rules from the command line. {card_values(first)}"),
                "opponents": {size: built_ins(chosen_rules(first, name, size, first.target_score)) for size in sizes},
            }
            for name, sizes in table_sizes(first).items()
        },
        "opponents": [{"name": name, "level": level, "description": text} for name, (level, text) in OPPONENTS.items()],
    }


def card_values(rules: Rules) -> str:
    usual = {card: int(card // 13 == HEARTS) for card in sorted(set(rules.deck))}
    others = (f"{card_name(card)} {rules.points[card]}" for card in usual if rules.points[card] != usual[card])
    return f"Points: {', '.join(['a heart 1', *others])}."


def rules_in_words(rules: Rules) -> list[str]:
    """For Help, beside `card_values`."""
    top = "highest card" if rules.decks == 1 else "highest uncancelled card"
    breakers = {
        "discarded": "a heart is played or the queen of spades is discarded",
        "always": "a heart or the queen of spades is played",
        "never": "one is played",
    }
    moons = {
        "choose": f"add {rules.moon_points} to the others or subtract it from your total",
        "add": f"the others get {rules.moon_points} each",
        "subtract": f"you score {signed(-rules.moon_points)}",
    }
    said = [f"Follow suit if you can. The {top} of the suit led takes the trick and its points."]
    if rules.decks == 2:
        said.append(
            "Two identical cards in a trick cancel, but their points count. If the whole suit led is cancelled, the "
            "same player leads again, and the cards wait for the next taker. The last trick then goes to its leader."
        )
    if count := len(rules.deck) % rules.players:
        said.append(f"The deal has {counted(count, 'leftover')}, face down. The first to take a trick gets them too.")
    if rules.pass_count and any(rules.pass_offsets):
        some = "" if all(rules.pass_offsets) else " Some hands have no pass."
        said.insert(0, f"First pass {counted(rules.pass_count, 'card')}, before you see those that you get.{some}")
    if not rules.points_on_first_trick:
        said.append("Play no penalty card to the first trick, unless you must.")
    if rules.must_break_hearts:
        said.append(f"Lead no heart until {breakers[rules.queen_breaks_hearts]}, unless you must.")
    if rules.moon != "off":
        said.append(f"Take every penalty card to shoot the moon: {moons[rules.moon]}.")
    if rules.no_trick_bonus:
        said.append(f"Taking no trick scores {signed(rules.no_trick_bonus)}.")
    return [*said, f"When a total reaches {rules.target_score}, the lowest wins."]
