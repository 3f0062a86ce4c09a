"""The rules in words, for people and for language models."""

from hearts_env.cards import HEARTS, card_name
from hearts_env.rules import Rules
from hearts_env.text.wording import counted, in_a_list, signed

ALL_HEARTS = range(13 * HEARTS, 13 * HEARTS + 13)


def hearts_cost_their_rank(rules: Rules) -> bool:
    return all(rules.points[card] == card % 13 + 2 for card in ALL_HEARTS)


def card_values(rules: Rules) -> str:
    by_rank = hearts_cost_their_rank(rules)
    usual = {card: (card % 13 + 2 if by_rank else 1) * (card in ALL_HEARTS) for card in sorted(set(rules.deck))}
    others = (f"{card_name(card)} {rules.points[card]}" for card in usual if rules.points[card] != usual[card])
    hearts = "a heart its rank (2 to 10, jack 11, queen 12, king 13, ace 14)" if by_rank else "a heart 1"
    return f"Points: {', '.join([hearts, *others])}."


def house_rules(rules: Rules) -> dict[str, str]:
    """By field, those that are in play."""
    said = {}
    if rules.teams:
        said["teams"] = (
            f"There are {len(rules.team_seats)} teams of {rules.team_size}. Partners pool their tricks and share "
            "one score, but do not see each other's cards."
        )
    if rules.leftover_count and rules.decks == 1:
        said["leftovers"] = (
            f"The deal leaves a kitty of {counted(rules.leftover_count, 'card')}, face down. Whoever takes the first "
            "trick sees it, and scores its points."
        )
    if rules.unpassable and rules.pass_count and any(rules.pass_offsets):
        cards = in_a_list((card_name(int(card)) for card in rules.unpassable), "or")
        said["unpassable"] = f"Do not pass {cards}, unless you have too few other cards."
    bonus_cards = [card_name(card) for card in sorted(set(rules.deck)) if rules.points[card] < 0]
    if rules.moon != "off" and rules.moon_needs_bonus and bonus_cards:
        said["moon_needs_bonus"] = f"A moon also needs {in_a_list(bonus_cards)}."
    if rules.moon != "off" and rules.sun:
        said["sun"] = "A moon with every trick taken is a sun, and worth double."
    if rules.exact_totals:
        changes = (f"{signed(exact)} becomes {signed(total)}" for exact, total in rules.exact_totals.items())
        said["exact_totals"] = f"After a hand, a total of exactly {in_a_list(changes)}."
    return said


def rules_in_words(rules: Rules) -> list[str]:
    """To go beside `card_values`."""
    top = "highest card" if rules.decks == 1 else "highest uncancelled card"
    club = "the lowest club that was dealt" if rules.leftover_count else card_name(min(rules.deck))
    openings = {
        "lowest_club": f"The first trick is led with {club}.",
        "any_club": f"Whoever has {club} leads any club to the first trick.",
        "dealer_left": "The player on the dealer's left leads the first trick.",
    }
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
    house = house_rules(rules)
    said = [house.pop("teams", "")]
    if rules.pass_count and any(rules.pass_offsets):
        some = "" if all(rules.pass_offsets) else " Some hands have no pass."
        said.append(f"First pass {counted(rules.pass_count, 'card')}, before you see those that you get.{some}")
    said += [house.pop("unpassable", ""), openings[rules.opening_lead]]
    said.append(f"Follow suit if you can. The {top} of the suit led takes the trick and its points.")
    if rules.decks == 2:
        said.append(
            "Two identical cards in a trick cancel, but their points count. If the whole suit led is cancelled, the "
            "same player leads again, and the cards wait for the next taker. The last trick then goes to its leader."
        )
    if rules.decks == 2 and rules.leftover_count:
        pile = counted(rules.leftover_count, "leftover")
        said.append(f"The deal has {pile}, face down. The first to take a trick gets them too.")
    said.append(house.pop("leftovers", ""))
    if not rules.points_on_first_trick:
        said.append("Play no penalty card to the first trick, unless you must.")
    if rules.must_break_hearts:
        said.append(f"Lead no heart until {breakers[rules.queen_breaks_hearts]}, unless you must.")
    if rules.moon != "off":
        together = " as a team" * bool(rules.teams)
        chooser = " Whoever took the last of them chooses." * (bool(rules.teams) and rules.moon == "choose")
        said.append(f"Take every penalty card{together} to shoot the moon: {moons[rules.moon]}.{chooser}")
    said += house.values()
    if rules.no_trick_bonus:
        said.append(f"Taking no trick scores {signed(rules.no_trick_bonus)}.")
    return [*filter(None, said), f"When a total reaches {rules.target_score}, the lowest wins."]
