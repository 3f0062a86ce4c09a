"""Rules, deals and games for the environment's tests."""

import dataclasses
import random

import numpy as np

from env.reference import CODES
from hearts_env import BatchEnv, Game, Rules
from hearts_env.cards import parse_cards
from hearts_env.rules import PRESETS, SMALL_PRESETS

VARIANTS = {name: Rules.preset(name) for name in PRESETS} | {
    f"cancellation_{players}": Rules.preset("cancellation", players=players) for players in (7, 10)
}
RELEASED_VARIANTS = {
    name: rules
    for name, rules in VARIANTS.items()
    if name not in ("five_player_kitty", "partnership", "spot", *SMALL_PRESETS)
}
HOUSE_RULES = {  # Each alone. The lists are long, so that a few hands meet their rare cases.
    "leftovers": Rules(removed=["2D", "3D"], leftovers="first_trick"),
    "teams": Rules(teams=[0, 0, 1, 1]),
    "moon_needs_bonus": Rules(card_points={"JD": -10}, moon_needs_bonus=True),
    "sun": Rules(sun=True),
    "exact_totals": Rules(exact_totals={total: total // 2 for total in range(2, 101, 2)}),
    "unpassable": Rules(unpassable=range(13, 52)),
}


def team_totals(rules, totals):
    """With each seat given the total of the first of its team."""
    return [totals[rules.team_of(seat)[0]] for seat in range(rules.players)]


def random_house_rules(rng):
    """`random_rules`, with each of the house rules about half the time."""
    rules, fields = random_rules(rng), {}
    players, deck = rules.players, sorted(set(rules.deck))
    if rng.random() < 0.6:
        added = rng.sample(rules.removed, min(rng.randrange(players), len(rules.removed)))
        deck = sorted(deck + added)
        fields = {"leftovers": "first_trick", "removed": set(range(52)) - set(deck)}
        if deck[len(deck) % players] >= 13:
            fields["opening_lead"] = "dealer_left"
    if (sizes := [size for size in range(2, players) if players % size == 0]) and rng.random() < 0.7:
        fields["teams"] = rng.sample(list(range(players // (size := rng.choice(sizes)))) * size, players)
    if rng.random() < 0.5:
        fields |= {"moon_needs_bonus": True, "card_points": {**rules.card_points, CODES[rng.choice(deck)]: -10}}
    if rng.random() < 0.5:
        fields["exact_totals"] = {rng.randint(-5, 40): rng.randint(-5, 45) for _ in range(rng.choice([1, 15]))}
    if rng.random() < 0.5:
        fields["unpassable"] = rng.sample(deck, rng.randint(1, len(deck)))
    return dataclasses.replace(rules, sun=rng.random() < 0.5, **fields)


def random_rules(rng):
    """With no house rule. Most decks are short, which makes moons, ties and cancelled tricks common."""
    players, decks = rng.choice([3, 3, 4, 4, 5, 6, 7, 8, 9, 10]), rng.choice([1, 2])
    size = rng.randint(players, rng.choice([12, 20, 52]))
    size -= size % players if decks == 1 else 0
    kept = rng.sample(range(52), size)
    if 49 not in kept and rng.random() < 0.7:
        kept[0] = 49
    leads = ["dealer_left"] + ["lowest_club", "any_club"] * (decks == 1 and min(kept) < 13)
    return Rules(
        players=players,
        decks=decks,
        removed=sorted(set(range(52)) - set(kept)),
        target_score=rng.choice([1, 15, 40]),
        pass_offsets=rng.choice([None, [rng.randrange(players) for _ in range(rng.randint(1, 4))]]),
        pass_count=rng.randint(0, min(4, size * decks // players)),
        moon=rng.choice(["choose", "choose", "add", "subtract", "off"]),
        queen_breaks_hearts=rng.choice(["discarded", "always", "never"]),
        must_break_hearts=rng.random() < 0.7,
        points_on_first_trick=rng.random() < 0.4,
        opening_lead=rng.choice(leads),
        lead_hearts_instead_of_queen=rng.random() < 0.5,
        card_points={card: rng.randint(-10, 10) for card in rng.sample(kept, rng.choice([0, 0, 1, 3]))},
        no_trick_bonus=rng.choice([0, -5]),
        ties=rng.choice(["shared", "play_on"]),
        max_hands=rng.randint(1, 5),
    )


def short_deck(cards, **fields):
    """Rules that keep only these cards and have no pass, for hands that can be written out."""
    return Rules(removed=sorted(set(range(52)) - set(parse_cards(cards))), **{"pass_offsets": [0]} | fields)


def deal_with(*held, rules=VARIANTS["standard"], seed=0):
    """A deal in which the first seats hold these cards, and the rest fall at random."""
    hands, rest = [parse_cards(cards) for cards in held], list(rules.deck)
    hands += [[] for _ in range(rules.players - len(hands))]
    for card in (card for hand in hands for card in hand):
        rest.remove(card)
    random.Random(seed).shuffle(rest)
    return [hand + [rest.pop() for _ in range(rules.hand_size - len(hand))] for hand in hands]


def whole_suit(letter, but=""):
    return " ".join(rank + letter for rank in "23456789TJQKA" if rank not in but)


def one_suit_each():
    """Whatever anybody plays, seat 0 takes every trick."""
    return [whole_suit(letter) for letter in "CDHS"]


def play(game, cards):
    for card in cards.split():
        game.step(card)
    return game


def play_on(game, steps=10**9, seed=0):
    """Random legal actions, until the end, or for so many steps."""
    rng = random.Random(seed)
    for _ in range(steps):
        if game.done:
            break
        game.step(rng.choice(game.legal_actions()))
    return game


def moon_choice(**arguments):
    """A game in which seat 0 has just shot the moon."""
    return play_on(Game(episode="game", deal=one_suit_each(), pass_offset=0, seed=0, **arguments), 52)


def views(game):
    return [game.view(seat) for seat in range(game.rules.players)]


def hands(game):
    return [view.hand for view in views(game)]


def spread(rules, games=12, episode="game", **options):
    """Each game is so far into its first hand."""
    batch = BatchEnv(games, rules, episode, seed=0, restart=False, **options)
    batch.start()
    moves = np.linspace(0, batch.rules.players * (batch.rules.hand_size + batch.rules.pass_count), games)
    for move in range(int(moves.max())):
        rows = batch.playing(moves > move)
        batch.move(batch.sample_actions()[rows], rows)
    return batch
