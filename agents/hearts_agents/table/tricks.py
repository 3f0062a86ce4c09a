"""A hand's tricks, and what to tell a person about them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hearts_env import Rules, card_name
from hearts_env.cards import ADD_MOON, QUEEN_OF_SPADES
from hearts_env.history import FinishedHand

YOU = "You"
Plays = Sequence[tuple[int, int]]


class Trick(NamedTuple):
    plays: Plays
    taker: int | None  # None where the whole suit led is cancelled.
    won: tuple[int, ...]  # With the cards that were waiting.


def whole_tricks(rules: Rules, plays: Plays) -> list[Trick]:
    tricks, pile = [], []
    for end in range(rules.players, len(plays) + 1, rules.players):
        trick = plays[end - rules.players : end]
        cards, (leader, led) = [card for _, card in trick], trick[0]
        pile += cards
        standing = [(card, seat) for seat, card in trick if card // 13 == led // 13 and cards.count(card) == 1]
        if standing or end == rules.players * rules.hand_size:
            tricks.append(Trick(trick, max(standing)[1] if standing else leader, tuple(pile)))
            pile = []
        else:
            tricks.append(Trick(trick, None, ()))
    return tricks


def first_taker(tricks: Iterable[Trick]) -> int | None:
    """The leftovers go to this seat."""
    return next((trick.taker for trick in tricks if trick.taker is not None), None)


def worth(rules: Rules, cards: Iterable[int]) -> int:
    return sum(rules.points[card] for card in cards)


def big_cards(rules: Rules, tricks: Iterable[Trick]) -> dict[int, list[int]]:
    """By taker, the cards that count for more than a heart, or for less than nothing."""
    taken: dict[int, list[int]] = {}
    for trick in tricks:
        for card in trick.won:
            if trick.taker is not None and rules.points[card] not in (0, 1):
                taken.setdefault(trick.taker, []).append(card)
    return taken


def leftovers_of(rules: Rules, hand: FinishedHand) -> list[int]:
    return list((Counter(rules.deck) - Counter(card for _, card in hand.plays)).elements())


def queen_takers(rules: Rules, hand: FinishedHand) -> list[int]:
    """A seat for each queen of spades."""
    tricks = whole_tricks(rules, hand.plays)
    takers = [trick.taker for trick in tricks for card in trick.won if card == QUEEN_OF_SPADES]
    takers += [first_taker(tricks)] * (rules.deck.count(QUEEN_OF_SPADES) - len(takers))
    return [seat for seat in takers if seat is not None]


def signed(number: int) -> str:
    return str(number).replace("-", "−")


def counted(number: int, noun: str) -> str:
    return f"{signed(number)} {noun}{'s' * (abs(number) != 1)}"


def took(rules: Rules, name: str, cards: Sequence[int]) -> str:
    return f"{name} took {' '.join(map(card_name, cards))} ({signed(worth(rules, cards))})"


def trick_news(rules: Rules, names: Sequence[str], tricks: Sequence[Trick]) -> str:
    """Who takes the last of these tricks, and what comes with it."""
    *earlier, trick = tricks
    if trick.taker is None:
        return "All cancelled: the cards wait for the next trick"
    news = f"{names[trick.taker]} take{'s' * (names[trick.taker] != YOU)} the trick"
    if big := big_cards(rules, [trick]).get(trick.taker):
        news += f" with {' and '.join(map(card_name, big))}"
    if big or worth(rules, trick.won):
        news += f" ({counted(worth(rules, trick.won), 'point')})"
    if (count := len(rules.deck) % rules.players) and first_taker(earlier) is None:
        news += f", and the {counted(count, 'leftover')}"
    return news


def hand_summary(rules: Rules, names: Sequence[str], hand: FinishedHand) -> str:
    """Where the points went, other than heart by heart."""
    tricks, said = whole_tricks(rules, hand.plays), []
    if hand.shooter is not None:
        added = hand.moon_action == ADD_MOON if hand.moon_action else rules.moon != "subtract"
        outcome = f"+{rules.moon_points} to the others" if added else signed(-rules.moon_points)
        said.append(f"{names[hand.shooter]} shot the moon: {outcome}.")
    for seat, queens in Counter(queen_takers(rules, hand)).items():
        said.append(
            f"{names[seat]} took {'the queen' if rules.decks == 1 else ('a queen', 'both queens')[queens - 1]}."
        )
    for seat, cards in big_cards(rules, tricks).items():
        if others := [card for card in cards if card != QUEEN_OF_SPADES]:
            said.append(f"{took(rules, names[seat], others)}.")
    if leftovers := leftovers_of(rules, hand):
        pile = f"{counted(len(leftovers), 'leftover')}, worth {counted(worth(rules, leftovers), 'point')}"
        said.append(f"{names[first_taker(tricks) or 0]} took the {pile}.")
    if rules.no_trick_bonus and hand.shooter is None:
        idle = sorted(set(range(rules.players)) - {trick.taker for trick in tricks})
        said += [f"{names[seat]} took no trick ({signed(rules.no_trick_bonus)})." for seat in idle]
    return " ".join(said)
