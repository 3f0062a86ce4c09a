"""What to tell a person about a hand, as it is played and when it is over."""

from collections import Counter
from collections.abc import Iterable, Sequence

from hearts_agents.table.tricks import (
    Plays,
    Trick,
    big_cards,
    first_taker,
    is_a_sun,
    landings,
    leftovers_of,
    pass_limits,
    queen_takers,
    spoiled_moon,
    whole_tricks,
    worth,
)
from hearts_env import Rules, View, card_name
from hearts_env.cards import ADD_MOON, QUEEN_OF_SPADES
from hearts_env.history import FinishedHand
from hearts_env.render.position import team_letter
from hearts_env.text.rule_book import hearts_cost_their_rank
from hearts_env.text.wording import counted, in_a_list, signed

YOU = "You"


def side(rules: Rules, names: Sequence[str], seat: int) -> str:
    """Whoever a seat's points count for: its team, or else its player."""
    if not rules.teams:
        return names[seat]
    return (
        "Your team" if any(names[each] == YOU for each in rules.team_of(seat)) else f"Team {team_letter(rules, seat)}"
    )


def partners(rules: Rules, names: Sequence[str], seat: int) -> str | None:
    others = [names[each] for each in rules.team_of(seat) if each != seat]
    return f"Your {'partners are' if others[1:] else 'partner is'} {in_a_list(others)}" if others else None


def the_leftovers(rules: Rules) -> str:
    return "the kitty" if rules.decks == 1 else f"the {counted(rules.leftover_count, 'leftover')}"


def moon_shot(rules: Rules, plays: Plays, shooter: int) -> tuple[str, int]:
    """Its name and its worth."""
    return ("sun", 2 * rules.moon_points) if is_a_sun(rules, plays, shooter) else ("moon", rules.moon_points)


def pass_rule(view: View) -> str | None:
    """Why the seat may not pass just any cards."""
    held, needed = pass_limits(view)
    if needed:
        return None if len(held) == len(view.hand) else f"Pass all the other cards, and only {needed} of {_names(held)}"
    return f"{_names(held)} may not be passed" if held else None


def facts(view: View, names: Sequence[str], waiting: Sequence[int]) -> list[str]:
    """What everybody at the table knows, and may have forgotten."""
    rules, tricks, said = view.rules, whole_tricks(view.rules, view.plays), []
    if hearts_cost_their_rank(rules):
        said.append("Hearts cost their rank, 2 to 14")
    if not tricks and not (view.pass_offset and rules.pass_count):
        said.append("No pass in this hand")
    if rules.must_break_hearts and view.phase == "play":
        said.append("Hearts are broken" if view.hearts_broken else "Hearts are not broken")
    if rules.leftover_count and (taker := first_taker(tricks)) is not None:
        said.append(f"{names[taker]} took {the_leftovers(rules)}")
    elif rules.leftover_count:
        pile = counted(rules.leftover_count, "leftover" if rules.decks == 2 else "card")
        said.append(f"{'A kitty of ' * (rules.decks == 1)}{pile} for the first taker")
    said += [_took(rules, names[seat], cards) for seat, cards in big_cards(rules, tricks).items()]
    if waiting:
        said.append(f"{len(waiting)} cards, worth {worth(rules, waiting)}, wait for the next taker")
    return said


def trick_news(rules: Rules, names: Sequence[str], tricks: Sequence[Trick]) -> str:
    """Who takes the last of these tricks, and what comes with it."""
    *earlier, trick = tricks
    if trick.taker is None:
        return "All cancelled: the cards wait for the next trick"
    news = f"{names[trick.taker]} take{'s' * (names[trick.taker] != YOU)} the trick"
    if big := big_cards(rules, [trick]).get(trick.taker):
        news += f", including {' and '.join(map(card_name, big))}"
    if big or worth(rules, trick.won):
        news += f" ({counted(worth(rules, trick.won), 'point')})"
    if rules.leftover_count and first_taker(earlier) is None:
        news += f", and {the_leftovers(rules)}"
    return news


def hand_summary(rules: Rules, names: Sequence[str], hand: FinishedHand) -> str:
    """Where the points went, other than heart by heart."""
    tricks, said = whole_tricks(rules, hand.plays), []
    if hand.shooter is not None:
        shot, points = moon_shot(rules, hand.plays, hand.shooter)
        added = hand.moon_action == ADD_MOON if hand.moon_action else rules.moon != "subtract"
        shooters = side(rules, names, hand.shooter)
        whose = f" for {shooters[0].lower()}{shooters[1:]}" if rules.teams else ""
        outcome = f"+{points} to the others" if added else signed(-points)
        said.append(f"{names[hand.shooter]} shot the {shot}{whose}: {outcome}.")
    elif spoiled := spoiled_moon(rules, hand):
        lacked = in_a_list(map(card_name, spoiled[1]))
        said.append(f"{side(rules, names, spoiled[0])} took every penalty card, but a moon needs {lacked} too.")
    for seat, queens in Counter(queen_takers(rules, hand)).items():
        said.append(
            f"{names[seat]} took {'the queen' if rules.decks == 1 else ('a queen', 'both queens')[queens - 1]}."
        )
    for seat, cards in big_cards(rules, tricks).items():
        if others := [card for card in cards if card != QUEEN_OF_SPADES]:
            said.append(f"{_took(rules, names[seat], others)}.")
    if leftovers := leftovers_of(rules, hand):
        pile = f"{the_leftovers(rules)}, worth {counted(worth(rules, leftovers), 'point')}"
        said.append(f"{names[first_taker(tricks) or 0]} took {pile}.")
    takers, landed = {trick.taker for trick in tricks}, landings(hand)
    for team in rules.team_seats:
        if rules.no_trick_bonus and hand.shooter is None and takers.isdisjoint(team):
            said.append(f"{side(rules, names, team[0])} took no trick ({signed(rules.no_trick_bonus)}).")
        if team[0] in landed:
            exact, total = map(signed, landed[team[0]])
            said.append(f"{side(rules, names, team[0])} landed exactly on {exact}, which becomes {total}.")
    return " ".join(said)


def result(rules: Rules, names: Sequence[str], totals: Sequence[int], truncated: bool) -> str:
    """How a game that is over came out."""
    winners = [side(rules, names, team[0]) for team in rules.team_seats if totals[team[0]] == min(totals)]
    if truncated:
        return "The game is stopped: it has reached max_hands."
    if len(winners) > 1:
        return f"{' and '.join(winners)} share the win."
    return {YOU: "You win!", "Your team": "Your team wins!"}.get(winners[0], f"{winners[0]} wins.")


def _names(cards: Iterable[int]) -> str:
    return " ".join(map(card_name, cards))


def _took(rules: Rules, name: str, cards: Sequence[int]) -> str:
    return f"{name} took {_names(cards)} ({signed(worth(rules, cards))})"
