"""With a belief that is sure and right, a choice's odds are facts about the hidden hands."""

import numpy as np
import pytest
import torch

from hearts_agents import CardNetwork
from hearts_agents.neural.compiled.odds import SEAT_ODDS, TABLE_ODDS
from hearts_agents.neural.odds import choice_odds
from hearts_env import BatchEnv
from hearts_env.kernels.observations.features.choices import CHOICE_SIZE

TAKES, UNBEATEN, NO_EXIT, IF_LED = 0, 1, 7, 11


def in_suit(cards, card):
    return [each for each in cards if each // 13 == card // 13]


def must_overtake(hand, card):
    return min(in_suit(hand, card), default=-1) > card


@pytest.mark.parametrize("rules", ["standard", "three_player", "five_player"])
def test_the_odds_under_the_true_deal_are_what_its_hands_allow(rules):
    batch, seen = BatchEnv(6, rules, observation="features", seed=0), set()
    batch.reset()
    players, slices = batch.rules.players, batch.layout.slices
    for move in range(players * batch.rules.hand_size - 1):
        batch.step(batch.sample_actions())
        for game, state in enumerate(torch.from_numpy(batch.state()) if move % 5 == 0 else ()):
            table, seat = batch.data[game], batch.turns()[game]
            if batch.view(game).phase != "play":
                continue
            own, *others = (batch.view(game, (seat + step) % players).hand for step in range(players))
            card = int(np.flatnonzero(batch.action_groups()[game] == np.arange(54))[-1])
            facts = state[slices["choices"]].view(-1, CHOICE_SIZE)[:1]
            truth, suits = state[slices["hidden_hands"]].view(1, -1, 52), state[slices["suits"]].view(1, 4, -1)
            odds = choice_odds(truth, suits, state[None, slices["table"]], facts, torch.tensor([card // 13]))[0]

            trick = [each for each in table["trick_card"][:players] if each >= 0]
            tops = not trick or (table["led"] >> card & 1 and card > max(in_suit(trick, card)))
            waiting, rest = others[: players - 1 - len(trick)], set(own) - {card}
            expected = {
                TAKES: tops and not any(must_overtake(hand, card) for hand in waiting),
                UNBEATEN: tops and all(max(in_suit(hand, card), default=-1) < card for hand in waiting),
                NO_EXIT: not any(must_overtake(hand, lead) for hand in others for lead in rest),
                IF_LED: not any(must_overtake(hand, card) for hand in others),
                TABLE_ODDS + SEAT_ODDS: not in_suit(others[1], card),
            }
            assert odds[list(expected)].tolist() == pytest.approx(list(map(float, expected.values())), abs=0.01)
            seen |= {(place, bool(fact)) for place, fact in expected.items()}
    assert len(seen) == 2 * len(expected)


def test_the_policy_reads_the_belief_and_does_not_train_it():
    network, batch = CardNetwork(width=8, version=2), BatchEnv(8, observation="features", seed=0)
    batch.reset()
    for _ in range(30):
        observations = torch.tensor(batch.step(batch.sample_actions()).observation)
    logits, values = network(observations)
    (logits.amax(1) + values).sum().backward()
    assert all(each.grad is None for each in network.belief.parameters())
    torch.nn.init.normal_(network.belief.holders.bias, std=5)
    assert not torch.equal(network.logits(observations), logits)
