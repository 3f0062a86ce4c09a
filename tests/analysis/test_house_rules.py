"""Analysis, reviews and play-outs under teams, a kitty, exact totals and the rest."""

import itertools
import random

import numpy as np
import pytest

from analysis.test_review import QUICK, played, save
from hearts_agents import BatchAgent, analyse, evaluate, generate, load
from hearts_agents.analysis import review, review_hand
from hearts_agents.analysis.moves import turns, with_causes
from hearts_env import BatchEnv, Game, HeartsError, Rules, parse_card
from hearts_env.cards import ADD_MOON, QUEEN_OF_SPADES, SUBTRACT_MOON

SUITS = [range(13 * suit, 13 * suit + 13) for suit in range(4)]
PARTNERSHIP, KITTY = Rules.preset("partnership"), Rules.preset("five_player_kitty")
THREE_PAIRS = Rules(players=6, leftovers="first_trick", teams=(0, 1, 2, 2, 0, 1))
EVERYTHING = Rules.preset(
    "omnibus",
    players=6,
    leftovers="first_trick",
    teams=(0, 0, 1, 0, 1, 1),
    moon_needs_bonus=True,
    sun=True,
    exact_totals={13: 0, 100: 50},
    unpassable=[*range(26, 52)],
)
VARIANTS = [PARTNERSHIP, KITTY, Rules.preset("spot"), THREE_PAIRS, EVERYTHING]


def margin(rules, scores, seat):
    teams = rules.teams or range(rules.players)
    return np.mean([score for team, score in zip(teams, scores, strict=True) if team != teams[seat]]) - scores[seat]


def moon_choice(rules, totals):
    """Seat 0 has taken every trick."""
    game = Game(rules, "game", deal=SUITS, pass_offset=0, totals=totals)
    while (view := game.view(game.turn)).phase != "moon":
        game.step(view.legal_actions[0])
    return view


@pytest.mark.parametrize("rules", VARIANTS)
def test_play_outs_and_generated_rewards_are_the_teams_margins(rules):
    batch = BatchEnv(50, rules, seed=0, restart=False)
    batch.reset()
    found = BatchAgent("random", 0).play_out(batch)
    due = [[margin(rules, scores, seat) for seat in range(rules.players)] for scores in batch.finished_hands().scores]
    assert found == pytest.approx(np.array(due), abs=1e-4)
    data = generate("heuristic", 1000, rules=rules, seed=0)
    paid = np.array([data.reward[(data.game == 0) & (data.seat == seat)].sum() for seat in range(rules.players)])
    assert paid.any()
    assert paid.sum() == pytest.approx(0, abs=1e-3)
    assert paid == pytest.approx(paid[[rules.team_of(seat)[0] for seat in range(rules.players)]])


@pytest.mark.parametrize("rules", [PARTNERSHIP, KITTY])
def test_the_margins_of_an_ending_are_the_mean_over_every_possible_deal(rules):
    player, checked = load("heuristic"), 0
    for seed in range(12):
        game = Game(rules, seed=seed, pass_offset=0)
        while len((view := game.view(game.turn)).plays) < rules.players * (rules.hand_size - 2) + 2:
            game.step(player.act(view))
        sizes = [0 if seat == view.seat else len(game.view(seat).hand) for seat in range(rules.players)]
        hidden = set(rules.deck) - {*view.hand, *view.leftovers, *(card for _, card in view.plays)}
        cuts, margins = list(itertools.pairwise(np.cumsum([0, *sizes]))), {}
        for deal in {tuple(frozenset(order[a:b]) for a, b in cuts) for order in itertools.permutations(hidden)}:
            hands = [view.hand if seat == view.seat else sorted(cards) for seat, cards in enumerate(deal)]
            for action in view.legal_actions:
                try:
                    guess = Game.from_view(view, hands)
                except HeartsError:
                    break
                guess.step(action)
                while not guess.done:
                    guess.step(player.act(guess.view(guess.turn)))
                margins.setdefault(action, []).append(margin(rules, guess.totals, view.seat))
        for own in analyse(view, deals=2000, policy="heuristic").choices:
            assert own.margin == pytest.approx(np.mean(margins[own.actions[-1]]), abs=2 * own.ci95 + 1e-6)
            checked += own.ci95 > 0
        if checked >= 3:
            break
    assert checked >= 3


@pytest.mark.parametrize(("rules", "share"), [(PARTNERSHIP, 1 / 2), (THREE_PAIRS, 1 / 3), (KITTY, 1 / 5)])
def test_level_totals_give_each_team_an_equal_chance(rules, share):
    views = [Game(rules, "game", seed=seed).view(0) for seed in range(200)]
    analyses = [analyse(view, seed, deals=8, policy="heuristic") for seed, view in enumerate(views)]
    chances = [choice.win_chance for analysis in analyses for choice in analysis.choices]
    assert np.mean(chances) == pytest.approx(share, abs=0.04)


def test_a_team_that_ends_the_game_ahead_wins_all_of_it_and_a_sun_counts_double():
    rules = Rules.preset("partnership", sun=True)
    add, subtract = analyse(moon_choice(rules, [70, 60, 70, 60]), deals=50).choices
    assert (add.actions, add.win_chance, add.margin, subtract.margin) == ((ADD_MOON,), 1, 52, 52)
    assert 0.7 < subtract.win_chance < 1


def test_a_moon_is_not_added_onto_an_exact_total():
    rules = Rules.preset("partnership", exact_totals={100: 50})
    subtract, add = analyse(moon_choice(rules, [60, 74, 60, 74]), deals=50).choices
    assert (subtract.actions, subtract.margin, add.margin) == ((SUBTRACT_MOON,), 26, -24)
    assert add.win_chance < 0.5 < subtract.win_chance


def test_the_game_decides_a_moon_choice_even_against_the_margin():
    add, subtract = analyse(moon_choice(Rules(exact_totals={14: 0}), [40, 80, 60, 60]), deals=50).choices
    assert (add.actions, add.win_chance, add.margin, subtract.margin) == ((ADD_MOON,), 1, 26, 40)


def test_a_queen_costs_the_whole_team_and_a_moon_is_the_whole_teams():
    batch = BatchEnv(500, Rules.preset("partnership", card_points={"QS": 100}), seed=0)
    batch.start()
    shooters, queens, margins = with_causes(load("random"), batch, batch.turns()).T
    assert set(shooters) == {-1, 0, 1}
    assert (queens == 100 * np.sign(margins) * (shooters == -1)).all()


def test_a_queen_that_is_dumped_on_a_partner_is_a_mistake():
    deal = ["2C 3C 4C 5C 6C 7C 8C 2D 3D 2H 3H 2S 3S", "9C TC JC 4D 5D 6D 4H 5H 6H 7H 4S 5S 6S"]
    deal += ["AC 7D 8D 9D 8H 9H TH JH 7S 8S 9S TS QS", "QC KC TD JD QD KD AD QH KH AH JS KS AS"]
    lost = {}
    for rules in (Rules(), Rules(teams=(0, 0, 1, 1))):
        game, rng = Game(rules, deal=deal, pass_offset=0), random.Random(0)
        for card in ["2C", "9C", "AC", "QC", "7D", "AD", "2D", "4D", "KC", "3C", "TC", "QS"]:
            game.step(card)
        while not game.done:
            game.step(rng.choice(game.legal_actions()))
        moves = review_hand(game.history[0], rules, seats=[2], policy="heuristic")
        lost[bool(rules.teams)] = next(move for move in moves if move.action == QUEEN_OF_SPADES)
    assert (lost[False].mistake, lost[True].mistake) == (False, True)
    assert lost[True].to_queen > 1


def test_a_pass_is_reviewed_among_the_cards_that_may_be_passed():
    rules, policy = Rules(unpassable=[*range(2, 13), parse_card("QS")]), load("heuristic")
    hand = played(["random"] * 4, 0, rules, deal=SUITS, pass_offset=1).history[0]
    for seat in (0, 3):
        game = Game(rules, deal=SUITS, pass_offset=1, dealer=hand.dealer)
        for card in hand.actions[: 3 * seat]:
            game.step(card)
        picks = [turn for turn in turns(hand, rules, "hand", [seat], policy) if turn.view.phase == "pass"]
        assert sorted(turn.action for turn in picks) == sorted(hand.passes[seat])
        for turn in sorted(picks, key=lambda turn: turn.view.pick_count):
            assert turn.view == game.view(seat)
            game.step(turn.action)


@pytest.mark.parametrize("rules", VARIANTS)
def test_a_review_gives_the_teams_margin_and_its_parts_add_up(tmp_path, rules):
    game = played(["random"] * rules.players, 1, rules, pass_offset=1)
    path = save(tmp_path / "games.jsonl", game, ["other", "me", *["other"] * (rules.players - 2)])
    (own,) = review(path, "me", worst=1, **QUICK).players
    assert own.margin.mean == pytest.approx(margin(rules, game.totals, 1))
    assert own.choices > 3
    assert sum(part.mean for part in own.by_kind.values()) == pytest.approx(own.lost.mean)


@pytest.mark.slow
@pytest.mark.parametrize("rules", VARIANTS)
def test_search_beats_its_policy(rules):
    deals = 28 if rules == THREE_PAIRS else 6  # Its edge is least there.
    assert evaluate("search@100+random", "random", rules=rules, deals=deals).results[0].margin > 0


def test_a_pass_that_has_run_out_of_passable_cards_is_searched():
    rules = Rules(unpassable=range(12))
    game, search = Game(rules, deal=SUITS, pass_offset=1), load("search@20+ducker", 0)
    for card in ("AC", "5C"):
        assert analyse(game.view(0), deals=4).choices
        game.step(card)
    assert search.act(game.view(0)) in game.legal_actions()


def test_the_interval_of_a_win_chance_covers_the_luck_of_the_later_hands():
    view = moon_choice(Rules(), [70, 20, 30, 40])
    found = [analyse(view, deals=20, seed=seed, policy="heuristic").choices[0] for seed in range(40)]
    truth = np.mean([choice.win_chance for choice in found])
    assert sum(abs(choice.win_chance - truth) < choice.win_chance_ci95 for choice in found) >= 34
