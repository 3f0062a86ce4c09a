import itertools
import json
import random
from xml.etree import ElementTree

import numpy as np
import pytest

from hearts_agents import analyse, load
from hearts_agents.cli import main
from hearts_env import Game, HeartsError, Rules, View, action_groups, parse_card
from hearts_env.cards import ADD_MOON, SUBTRACT_MOON
from hearts_env.rules import PRESETS

HAND, PLAYS = "KS 7S 4D 9D JD 2H 5H 9H QH 3C 8C TC", "0:2C 1:AC 2:9C 3:KC"
SUITS = [range(13 * suit, 13 * suit + 13) for suit in range(4)]
OWN_RULES = [Rules(card_points={"QS": 5}, pass_count=2), Rules.preset("cancellation", players=10)]


def moon_choice(totals):
    game = Game(episode="game", deal=SUITS, pass_offset=0, totals=totals)
    while (view := game.view(game.turn)).phase != "moon":
        game.step(view.legal_actions[0])
    return view


@pytest.mark.parametrize("rules", [*map(Rules.preset, PRESETS), *OWN_RULES])
def test_every_real_choice_is_valued_in_every_variant(rules):
    game, rng = Game(rules, "game", seed=2), random.Random(2)
    last = rules.players * (rules.pass_count + rules.hand_size) - 1
    for move in range(last + 1):
        if move in (rules.pass_count + 1, last // 2, last):
            view = game.view(game.turn)
            found = analyse(view, deals=4)
            assert sorted(choice.actions for choice in found.choices) == list(action_groups(view))
            worths = [(choice.win_chance, choice.margin) for choice in found.choices]
            assert worths == sorted(worths, reverse=True)
            assert all(0 <= choice.win_chance <= 1 for choice in found.choices)
            assert found.policy == "expert"
        game.step(rng.choice(game.legal_actions()))


def test_the_intervals_cover_the_exact_margins_of_an_ending():
    player, game = load("heuristic"), Game(seed=11, pass_offset=0)
    while len((view := game.view(game.turn)).plays) < 44:
        game.step(player.act(view))
    others = [seat for seat in range(4) if seat != view.seat]
    hidden, margins = [card for seat in others for card in game.view(seat).hand], {}
    for deal in {tuple(frozenset(order[at : at + 2]) for at in (0, 2, 4)) for order in itertools.permutations(hidden)}:
        hands = dict(zip(others, map(sorted, deal), strict=True)) | {view.seat: view.hand}
        for action in view.legal_actions:
            try:
                guess = Game.from_view(view, [hands[seat] for seat in range(4)])
            except HeartsError:
                break
            guess.step(action)
            while not guess.done:
                guess.step(player.act(guess.view(guess.turn)))
            margins.setdefault(action, []).append((sum(guess.totals) - 4 * guess.totals[view.seat]) / 3)
    for deals in (2, 5, 200):
        choices = [own for seed in range(100) for own in analyse(view, seed, deals=deals, policy="heuristic").choices]
        assert min(own.ci95 for own in choices) > 0
        assert np.mean([abs(own.margin - np.mean(margins[own.actions[-1]])) <= own.ci95 for own in choices]) > 0.9
    assert max(own.ci95 for own in choices) < 1.5


def test_the_seed_decides_and_the_king_of_spades_is_no_lead():
    view = View.parse(HAND, 1, PLAYS, 0)
    assert analyse(view, 3, deals=40) == analyse(view, 3, deals=40) != analyse(view, 4, deals=40)
    found = analyse(view, 3, deals=600)
    worst = found.choices[-1]
    assert worst.actions == (parse_card("KS"),)
    assert worst.behind == pytest.approx(found.choices[0].margin - worst.margin)
    assert worst.behind > worst.behind_ci95 + 3
    assert worst.win_chance is None


def test_the_totals_decide_a_moon_choice():
    add, subtract = analyse(moon_choice([10, 80, 20, 20]), deals=50).choices
    assert (add.actions, add.win_chance, add.win_chance_ci95) == ((ADD_MOON,), 1, 0)
    assert add.margin == subtract.margin == 26
    assert 0.8 < subtract.win_chance < 1
    assert subtract.win_chance_ci95 > subtract.ci95 == 0
    subtract, add = analyse(moon_choice([60, 80, 20, 20]), deals=50).choices
    assert (subtract.actions, add.win_chance) == ((SUBTRACT_MOON,), 0)


def test_level_totals_give_each_seat_a_quarter_of_the_games():
    views = [Game(episode="game", seed=seed).view(0) for seed in range(200)]
    analyses = [analyse(view, seed, deals=8, policy="heuristic") for seed, view in enumerate(views)]
    chances = [choice.win_chance for analysis in analyses for choice in analysis.choices]
    assert np.mean(chances) == pytest.approx(0.25, abs=0.03)


def test_it_prints_and_draws_itself_with_names_as_text():
    class Named:
        name = "<b>[red]"

        def act(self, view):
            return view.legal_actions[0]

    found = analyse(View.parse(HAND, 1, PLAYS, totals="1 2 3 4"), deals=2, policy=Named())
    assert all(words in str(found) for words in ("8♣ 10♣", "game won", "<b>[red]", "player_1 to lead"))
    drawn = ElementTree.fromstring(found._repr_html_())
    assert len(drawn.findall(".//tr")) == 1 + len(found.choices)
    assert "<b>[red]" in drawn.find(".//p").text


def test_what_cannot_be_analysed_is_refused():
    class Remembers:
        act = reset = print

    with pytest.raises(HeartsError, match="player_1 has no choice to make: trick 1 of 13, player_2 to play"):
        analyse(View.parse(HAND, 1, "0:2C AC"))
    with pytest.raises(HeartsError, match="needs a View"):
        analyse(Game())
    with pytest.raises(HeartsError, match="it has reset"):
        analyse(moon_choice([0] * 4), policy=Remembers())


def test_the_command_finds_what_the_function_does(capsys):
    flags = ["--hand", *HAND.lower().split(), "--plays", PLAYS, "--totals", "-26", "5", "70", "9", "--deals", "8"]
    assert main(["analyse", *flags, "--json"]) == 0
    expected = analyse(View.parse(HAND, 1, PLAYS, totals=[-26, 5, 70, 9]), deals=8)
    assert json.loads(capsys.readouterr().out) == expected.to_dict()
    assert main(["analyse", "--hand", HAND, "--plays", "0:2C 3C 9C AC"]) == 2
    assert capsys.readouterr().err.startswith("hearts analyse: 3♣ is in the hand and also played by player_1")


def test_in_a_game_that_is_all_but_lost_no_choice_is_clearly_worse():
    hand, totals = "KS 7S 4D 9D JD 2H 5H 9H QH 3C 8C TC", [22, 95, 10, 30]
    found = analyse(View.parse(hand, plays="0:2C AC 9C KC", totals=totals), policy="heuristic", deals=300)
    best, *others = found.choices
    assert all(choice.unclear for choice in others if choice.win_chance != best.win_chance)
    assert "chance of winning that cannot be told" in " ".join(str(found).split())
