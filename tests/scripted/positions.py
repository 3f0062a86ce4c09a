"""Set positions and dealt tables, for the scripted players' tests."""

import numpy as np

from env.playing import deal_with, play
from hearts_agents import load
from hearts_env import BatchEnv, Game, Rules
from hearts_env.cards import card_code, parse_cards
from hearts_env.inputs.openings import streams
from hearts_env.kernels.rules.table import PASSING


def passes(player, hand, rules="standard"):
    rules = Rules.preset(rules) if isinstance(rules, str) else rules
    game, agent = Game(rules, deal=deal_with(hand, rules=rules), pass_offset=rules.pass_offsets[0]), load(player)
    for _ in range(rules.pass_count):
        game.step(agent.act(game.view(0)))
    return set(map(card_code, game.view(0).passed))


def plays(player, hand, *tricks, leader=0, preset="standard", totals=None, **changes):
    """The card that seat 0 picks after these tricks, when it was dealt `hand` and any card could open."""
    rules = Rules.preset(preset, opening_lead="dealer_left", pass_offsets=[0], **changes)
    held, voids, seat = [parse_cards(hand), [], [], []], [set(), set(), set(), set()], leader
    for cards in map(parse_cards, tricks):
        led = cards[0] // 13
        for place, card in enumerate(cards, seat):
            held[place % 4] += [card] if place % 4 else []
            voids[place % 4] |= {led} - {card // 13}
        seat += cards.index(max(card for card in cards if card // 13 == led))
    rest = sorted(set(rules.deck).difference(*held))
    for other in sorted(range(1, 4), key=lambda other: -len(voids[other])):
        held[other] += [card for card in rest if card // 13 not in voids[other]][: 13 - len(held[other])]
        rest = [card for card in rest if card not in held[other]]
    game = Game(rules, "game" if totals else "hand", deal=held, dealer=(leader - 1) % 4, totals=totals)
    view = play(game, " ".join(tricks)).view(0)
    assert len(view.legal_actions) > 1
    return card_code(load(player).act(view))


def dealt(rules, count, episode="hand", replays=1):
    tables = BatchEnv(count * replays, rules, episode)
    tables.seed(np.repeat(streams(0, count), replays, axis=0))
    tables.start(tables.rows)
    return tables


def turns(tables, agent, hands):
    """The rows with a decision to make, before each move. `move` refuses an illegal one."""
    for _ in range(hands):
        while len(rows := np.flatnonzero(tables.data["legal"])):
            yield rows
            tables.move(agent.act_at(tables, rows), rows)
        tables.deal(tables.rows)


def with_other_hidden_cards(tables, rng):
    """A copy in which every pile hidden from the seat to act, and the deck, holds noise."""
    other = tables.take(tables.rows)
    data, seats = other.data, np.arange(other.data["hand"].shape[1])
    turn, passing = data["turn"][:, None], data["phase"][:, None] == PASSING
    giver = (turn - data["pass_offset"][:, None]) % tables.rules.players
    for pile, hidden in [
        ("hand", seats != turn),
        ("passed", (seats != turn) & (passing | (seats != giver))),
        ("leftovers", data["first_taker"] != data["turn"]),
    ]:
        for field in (pile, f"{pile}_twice"):
            data[field][hidden] = rng.integers(1 << 52, size=hidden.sum())
    for field in ("deck", "pick_cards"):
        data[field] = rng.integers(52, size=data[field].shape)
    return other
