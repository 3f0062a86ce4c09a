"""Set positions in which the totals change the right card."""

import pytest

import hearts_agents
from hearts_env import Game, Rules, View, card_name
from hearts_env.cards import ADD_MOON, SUBTRACT_MOON, parse_cards

LOST_BY_DUCKING = [
    "AC 5C 6C 3S 6S 2D 3D 4D 5D 2H 3H 4H 5H",
    "2C 7C 8C 5S 7S 8S AS 6D 7D 8D 6H 7H 8H",
    "3C 9C TC QS 9S TS JS 9D TD JD 9H TH JH",
    "4C JC QC KC KS 4S 2S QD KD AD QH KH AH",
]


def takes_the_queen(spec, rules, totals, seed=0):
    game = Game(rules, "game", seed=seed, deal=LOST_BY_DUCKING, pass_offset=0, totals=totals)
    for card in parse_cards("2C 3C KC AC 3S 5S QS"):
        game.step(card)
    return card_name(hearts_agents.load(spec, seed=seed).act(game.view(3))) == "K♠"


@pytest.mark.parametrize("spec", ["expert", "expert-v2", "search", "search+expert-v1", "search+heuristic"])
@pytest.mark.parametrize(("totals", "takes"), [([30, 60, 95, 46], True), ([46, 60, 95, 20], False), ([0] * 4, False)])
def test_it_takes_the_queen_only_if_ducking_would_lose_the_game(spec, totals, takes):
    assert {takes_the_queen(spec, "standard", totals, seed) for seed in range(12)} == {takes}


@pytest.mark.parametrize(
    ("target", "totals", "takes"),
    [(50, [10, 30, 45, 26], True), (200, [130, 160, 195, 146], True), (200, [30, 60, 95, 46], False)],
)
def test_the_expert_knows_the_target(target, totals, takes):
    assert takes_the_queen("expert", Rules(target_score=target), totals) == takes


@pytest.mark.parametrize(
    ("experts", "hand", "plays", "totals", "behind", "level"),
    [
        (
            ["expert-v2", "expert-v3"],
            "QC KC AC 2D KD 5H 2S 3S QS",
            "0:2C TC JC 7C JS 4S 7S TS 9S AS 6S 8S 6D 5D 9D JD 5S KS",
            [46, 85, 33, 67],
            "3S",
            "QS",
        ),
        (
            ["expert-v2"],
            "3C 8C 4D 9D TD 7H KH TS QS AS",
            "3:2C JC AC TC JS 7S 8S KS 9S KD 5S 3S 7C 6C QC",
            [52, 34, 93, 58],
            "3C",
            "8C",
        ),
    ],
)
def test_the_network_has_learned_cards_that_win_more_games(experts, hand, plays, totals, behind, level):
    """Here no card loses at once, so none is masked. Another policy's play-outs say which is right."""
    late, early = (View.parse(hand=hand, plays=plays, totals=each) for each in (totals, [0] * 4))
    cards = parse_cards(f"{behind} {level}")
    for expert in map(hearts_agents.load, experts):
        assert [expert.act(late), expert.act(early)] == list(cards)
    choices = hearts_agents.analyse(late, seed=0, deals=4000, policy="expert-v1").choices
    chances = {action: choice.win_chance for choice in choices for action in choice.actions}
    assert chances[cards[0]] > chances[cards[1]] + 0.01


@pytest.mark.parametrize("spec", ["expert", "search+random"])
@pytest.mark.parametrize("target", [100, 250])
@pytest.mark.parametrize(("totals", "choice"), [([10, 80, 50, 50], ADD_MOON), ([70, 80, 20, 50], SUBTRACT_MOON)])
def test_it_adds_a_moon_only_if_that_wins(spec, target, totals, choice):
    suits, later = [range(start, start + 13) for start in range(0, 52, 13)], target - 100
    game = Game(Rules(target_score=target), "game", deal=suits, pass_offset=0, totals=[each + later for each in totals])
    while game.view(0).phase != "moon":
        game.step(game.legal_actions()[0])
    assert hearts_agents.load(spec, seed=0).act(game.view(0)) == choice
