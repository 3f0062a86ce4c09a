"""Set deals for the house rules, and what each shows and proves. test_against_reference.py plays them at random."""

import itertools
import json
import random
from collections import Counter

import gymnasium
import numpy as np
import pytest

import hearts_env
from env.playing import (
    deal_with,
    hands,
    moon_choice,
    one_suit_each,
    play,
    play_on,
    random_house_rules,
    short_deck,
    views,
)
from hearts_agents.cli.flags import read_change
from hearts_agents.search.winning import win_probabilities
from hearts_agents.training.settings.config_file import gather_settings, rules_as_settings
from hearts_env import BatchEnv, Game, HeartsError, Rules, View, action_groups, encode, observation_layout, parse_card
from hearts_env.cards import parse_cards
from hearts_env.render.svg import render_svg

KITTY = Rules.preset("five_player_kitty")
HOUSE = Rules(teams=[0, 0, 1, 1], sun=True, exact_totals={100: 50}, unpassable=["QS", "KS", "AS"])
TEAM_DEAL = ["2C AD 2H", "3C 2D 3H", "AC 3D AH", "4C 4D 4H"]


def three_tricks(cards=None, deal=TEAM_DEAL, totals=None, **fields):
    """As dealt by default, seat 2 takes the first trick, seat 0 the second, and seat 2 the hearts."""
    game = Game(short_deck(" ".join(deal), **fields), "game", 0, deal=deal, totals=totals)
    return play(game, "2C 3C AC 4C 3D 4D AD 2D 2H 3H AH 4H" if cards is None else cards)


def test_a_teams_moon_is_chosen_by_whoever_took_its_last_penalty_card():
    deal = ["2C AD 2H", "3C 5H 3H", "AC 3D 2D", "4C 4D 4H"]
    game = three_tricks("2C 3C AC 4C 3D 4D AD 5H 2H 3H 2D 4H", deal, teams=[0, 1, 1, 0])
    assert (game.view(0).points, game.turn, game.legal_actions()) == ((1, 0, 0, 3), 3, (52, 53))
    assert str(game).endswith("player_3 shot the moon for team A, and adds or subtracts 4")
    game.step(53)
    assert game.totals == (-4, 0, 0, -4)


@pytest.mark.parametrize(("teams", "totals"), [([0, 1, 0, 1], (0, 8, 0, 8)), ([0, 0, 1, 1], (4, 4, 0, 0))])
def test_a_sun_needs_every_trick_to_be_the_teams(teams, totals):
    game = three_tricks(teams=teams, sun=True)
    assert ("shot the sun for team A, and adds or subtracts 8" in str(game)) == (8 in totals)
    game.step(52)
    assert game.totals == totals


@pytest.mark.parametrize(("bonus", "totals"), [("AD", (-10, 0, 4, 0)), ("AC", (4, 4, -10, 4))])
def test_a_moon_that_needs_the_bonus(bonus, totals):
    assert three_tricks(card_points={bonus: -10}, moon_needs_bonus=True, moon="add").totals == totals


@pytest.mark.parametrize(("reward", "paid"), [("points", [46, 0, 0, 0]), ("margin", [46, *[-46 / 3] * 3])])
def test_an_exact_total_keeps_the_game_going_and_is_paid(reward, paid):
    deal = ["2C AD AH", "3C 2D 3H", "AC 3D 2H", "4C 4D 4H"]
    rules = short_deck(" ".join(deal), exact_totals={100: 50, 50: 0}, moon="off")
    env = hearts_env.env(rules, "game", reward)
    env.reset(seed=0, options={"deal": deal, "totals": [96, 1, 2, 3]})
    for card in parse_cards("2C 3C AC 4C 3D 4D AD 2D AH 3H 2H 4H"):
        env.step(card)
    (hand,) = env.game.history
    assert (hand.scores[0], hand.adjustments, hand.totals, env.game.done) == (-46, (-50, 0, 0, 0), (50, 1, 2, 3), False)
    assert list(env.rewards.values()) == pytest.approx(paid)
    for drawing in (str(env.game), render_svg(env.game.view(1))):
        assert "player_0 landed on 100 and went to 50" in drawing


def test_partners_start_level_and_are_drawn_with_their_team():
    with pytest.raises(HeartsError, match=r"partners' totals are always equal, but totals gives seats \[1, 3\]"):
        Game("partnership", totals=[5, 7, 5, 8])
    game = Game(Rules(teams=[7, 3, 3, 7]), seed=0, dealer=1)
    for drawing in (str(game), render_svg(game.view(2))):
        assert all(label in drawing for label in ("player_1 (team B, dealer)", "player_3 (team A)"))
    assert str(play_on(Game("partnership", deal=one_suit_each(), pass_offset=0))).endswith("team A wins")


def test_an_unpassable_card_is_refused_by_name_and_equals_no_other():
    game = Game(Rules(unpassable=["KS"]), deal=deal_with("9S TS JS KS AS"), pass_offset=1)
    with pytest.raises(HeartsError, match="player_0 may not pass K♠ while it holds other cards"):
        game.step("KS")
    assert action_groups(game.view(0))[-1] == (parse_card("AS"),)
    with pytest.raises(HeartsError, match="player_0 cannot have passed K♠: it had other cards"):
        View.parse((*game.view(0).hand[:-2], 51), 0, pass_offset=1, passed="KS", rules=game.rules)


def kitty_game(card):
    cards = [each for each in KITTY.deck if each != parse_card(card)]
    random.Random(0).shuffle(cards)
    return Game(KITTY, seed=0, deal=[cards[seat::5] for seat in range(5)], pass_offset=0)


def test_the_lowest_club_dealt_leads_and_shows_everybody_the_kitty():
    game = kitty_game("3C")
    assert game.legal_actions() == (parse_card("4C"),)
    view = play(game, "4C").view(game.turn)
    assert ((BatchEnv.from_view(view, 50, seed=0)).data["leftovers"] == 1 << parse_card("3C")).all()
    assert View.parse(view.hand, plays=view.plays, rules=KITTY).legal_actions == view.legal_actions
    with pytest.raises(HeartsError, match="4♣ cannot lead first: 3♣ was dealt"):
        View.parse(["3C", *view.hand[1:]], plays=view.plays, rules=KITTY)
    with pytest.raises(HeartsError, match="the first card played must be 3♣ or 4♣, not 2♦"):
        View.parse(view.hand, plays=[(view.plays[0][0], "2D")], rules=KITTY)


SMALL = "2C 3C 4C 5C 6C 2D 3D 4D 2H"
TIED = {  # Rules under which a view proves things of several cards at once.
    "lowest club": short_deck(SMALL + " 3H 4H", players=3, leftovers="first_trick"),
    "any club": short_deck(SMALL + " 3H 4H", players=3, leftovers="first_trick", opening_lead="any_club"),
    "forced pass": short_deck(SMALL, players=3, pass_offsets=[1], pass_count=2, unpassable="3C 2D 3D 4D 2H"),
}


def holdings_by_brute_force(view):
    """Deal the other seats every way, pass every way, and keep what the seat could not tell from its view."""
    rules, found = view.rules, set()
    played = [card for seat, card in view.plays if seat == view.seat]
    own = sorted({*view.hand, *played} - {*view.received} | {*view.passed})
    rest = [card for card in rules.deck if card not in own]
    for one in itertools.combinations(rest, 3):
        for other in itertools.combinations([card for card in rest if card not in one], 3):
            deal = [one, other]
            deal.insert(view.seat, own)
            passes = [itertools.permutations(hand, view.picked_by(seat)) for seat, hand in enumerate(deal)]
            for picks in itertools.product(*passes):
                if tuple(sorted(picks[view.seat])) == view.passed and set(picks[view.seat - 1]) == set(view.received):
                    game = Game(rules, deal=deal, dealer=view.dealer, seed=0)
                    try:
                        for card in [*itertools.chain(*picks), *(card for _, card in view.plays)]:
                            game.step(card)
                    except HeartsError:
                        continue
                    if game.view(view.seat) == view:
                        found.add(tuple(hands(game)))
    return found


@pytest.mark.slow
@pytest.mark.parametrize("name", TIED)
def test_sampled_deals_are_the_possible_ones_and_as_likely(name):
    rules, checked = TIED[name], 0
    for seed in range(8):
        game = Game(rules, seed=seed)
        view = play_on(game, 6 * any(rules.pass_offsets) + seed % 2, seed).view(seed % 3)
        possible, worlds = holdings_by_brute_force(view), BatchEnv.from_view(view, 6000, seed=seed)
        held, rows, counts = np.unique(worlds.data["hand"], True, return_counts=True, axis=0)
        assert {tuple(worlds.view(row, seat).hand for seat in range(3)) for row in rows.tolist()} == possible
        assert counts == pytest.approx(6000 / len(held), abs=5 * (6000 / len(held)) ** 0.5)
        checked += len(possible) > 1
    assert checked >= 4


def test_a_forced_pass_shows_all_that_its_giver_kept():
    rules = Rules(unpassable=range(39, 52))
    game = play(
        Game(rules, deal=deal_with("2C 3C " + " ".join(f"{r}S" for r in "23456789TJQ")), pass_offset=1), "2C 3C 2S"
    )
    view, belief = play_on(game, 9).view(1), np.ones((4, 52))
    belief[0, 39:] = 0  # What the seat knows outweighs it.
    worlds = BatchEnv.from_view(view, 20, belief, seed=0)
    for row in range(20):
        giver = worlds.view(row, 0)
        assert all(card >= 39 for card in set(giver.hand) - set(giver.received))
    guess = [list(hand) for hand in hands(game)]
    other = next(card for card in guess[2] if card not in view.passed)
    spade = next(card for card in guess[0] if card >= 39 and card not in game.view(0).received)
    for seat, old, new in ((0, spade, other), (2, other, spade)):
        guess[seat][guess[seat].index(old)] = new
    with pytest.raises(HeartsError, match="player_0 cannot have passed 2♠ and kept"):
        Game.from_view(view, guess)


def test_any_position_typed_in_is_the_games_own_view():
    rng, phases = random.Random(0), Counter()
    for _ in range(150):
        game = Game(random_house_rules(rng), "game", rng.randrange(2**32))
        while not game.history:
            view = game.view(game.turn)
            if view.phase == "moon" or rng.random() < 0.15:
                known = ("hand", "seat", "plays", "pass_offset", "passed", "received", "leftovers", "totals", "dealer")
                typed = View.parse(**{field: getattr(view, field) for field in known}, rules=view.rules)
                assert vars(typed) == vars(view)
                phases[view.phase, view.rules.team_size > 1] += 1
            game.step(rng.choice(game.legal_actions()))
    assert len(phases) == 6


def features(view):
    """The totals, each seat's first nine facts from the observer on, the moon's outlook, and the choices."""
    layout, players = observation_layout(view.rules, "features"), view.rules.players
    seen = {name: encode(view, "features")[part] for name, part in layout.slices.items()}
    seats = np.array([seen["table"][max(13 * step - 4, 0) :][:9] for step in range(players)])
    return seen["totals"], seats, seen["table"][13 * players - 4 :][:9], seen["choices"].reshape(-1, 64)


def test_house_rules_leave_the_sizes_of_the_features_alone():
    rng = random.Random(0)
    for rules in (random_house_rules(rng) for _ in range(50)):
        players = rules.players
        plain = Rules(players=players, decks=rules.decks, removed=range(52 % players), opening_lead="dealer_left")
        assert observation_layout(rules, "features").shapes == observation_layout(plain, "features").shapes


@pytest.mark.parametrize("teams", [(0, 1, 0, 1), (0, 0, 1, 1), (0, 1, 2, 2, 0, 1), (0, 0, 1, 0, 1, 1)])
def test_the_features_mark_each_seats_partners(teams):
    rules = Rules(teams=teams, players=len(teams), leftovers="first_trick")
    for steps in (0, 40):
        for view in views(play_on(Game(rules, seed=0), steps)):
            marked = (np.flatnonzero(features(view)[1][:, 1] == -1) + view.seat) % rules.players
            assert sorted([view.seat, *marked]) == list(rules.team_of(view.seat))


def test_the_features_know_whose_moon_it_may_be():
    deal = ["2C AD 2H 5C", "3C 5H 3H 6C", "AC 3D 2D 7C", "4C 4D 4H AH"]

    def outlook(seat, **fields):
        """Seat 2 has taken the first trick, and seat 0 the second, with a heart."""
        alive, *_, threat, _, _, _ = features(three_tricks("2C 3C AC 4C 3D 4D AD 5H", deal, **fields).view(seat))[2]
        return alive, threat

    assert [outlook(seat) for seat in range(3)] == [(1, 0), (0, 1), (0, 1)]
    assert [outlook(seat, teams=[0, 1, 0, 1]) for seat in range(3)] == [(1, 0), (0, 1), (1, 0)]
    assert [outlook(seat, teams=[0, 1, 0, 1], sun=True) for seat in range(3)] == [(2, 0), (0, 2), (2, 0)]
    assert [outlook(seat, teams=[0, 0, 1, 1], sun=True) for seat in range(3)] == [(1, 0), (1, 0), (0, 1)]
    assert [outlook(seat, card_points={"AC": -5}, moon_needs_bonus=True) for seat in range(3)] == [(0, 0)] * 3


def test_only_the_kittys_taker_and_the_critic_know_that_it_spoils_the_others_moons():
    game = play_on(kitty_game("QS"), 5)
    (taker,) = [view.seat for view in views(game) if view.leftovers]
    assert [features(view)[2][0] for view in views(game)] == [1] * 5
    assert features(game.view(taker))[1][0, :3].tolist() == [1, 1, 1]  # Half of the points, and alone with any.
    batch = BatchEnv.from_view(game.view(taker), 1, observation="features")
    hopes = batch.state()[0, batch.layout.slices["hidden_facts"]].reshape(5, -1)[:, 28]
    assert (hopes > 0).tolist() == [True, False, False, False, False]


def test_a_card_knows_what_it_does_to_a_partner():
    deal = ["2C AD 2H", "5C 2D 3H", "AC 3C AH", "4C 4D 4H"]
    rules = short_deck(" ".join(deal), teams=[0, 1, 1, 0], card_points={"3C": 4, "AC": 1})
    game = play(Game(rules, deal=deal), "2C 5C")
    overtakes, ducks = features(game.view(2))[3][:2, :4]
    assert overtakes.tolist() == [0, 1, 0, 0]
    assert ducks.tolist() == pytest.approx([1, 0, 5 * 4 / 9, 0])


@pytest.mark.parametrize(
    ("fields", "totals", "ending"),  # For adding: whether it leads, ends the game with a win, and ends it with a loss.
    [
        ({}, [50, 74, 10, 74], [0, 0, 1]),
        ({"exact_totals": {100: 50}}, [50, 74, 10, 74], [0, 0, 0]),
        ({"sun": True}, [50, 48, 10, 48], [1, 1, 0]),
        ({"teams": [0, 1, 0, 1]}, [90, 80, 90, 80], [1, 1, 0]),
    ],
)
def test_the_moon_choice_is_judged_by_what_it_really_leaves(fields, totals, ending):
    assert features(moon_choice(rules=Rules(**fields), totals=totals).view(0))[3][1, 1:4].tolist() == ending


def test_a_lead_is_over_the_other_teams():
    totals = features(Game("partnership", "game", 0, totals=[10, 36, 10, 36]).view(2))[0]
    assert totals[-3:].tolist() == [1, 1, 0]


def test_win_probabilities_know_teams_and_exact_totals():
    rules, scores = Rules(teams=[0, 0, 1, 1], exact_totals={100: 0}), np.array([[26, 26, 0, 0]])
    chances = win_probabilities(rules, scores, np.array([[73, 73, 75, 75], [74, 74, 90, 90]]), seeds=1, trials=40_000)
    assert chances[:, [0, 2]].tolist() == chances[:, [1, 3]].tolist()
    assert 2 * chances[:, 0] == pytest.approx([0.75, 1 - 2**-5], abs=0.025)


def test_the_gymnasium_envs_pay_the_teams_change_in_total():
    rules = Rules(teams=[0, 0, 1, 1], exact_totals=dict.fromkeys(range(1, 40, 2), 0), target_score=40)
    envs = gymnasium.make_vec("hearts_env/Hearts-v0", 8, rules=rules, episode="game", reward="trick")
    envs.reset(seed=0)
    earned, running = np.zeros(8), np.ones(8, bool)
    while running.any():
        _, rewards, ended, _, infos = envs.step(envs.sample_actions())
        earned += rewards
        for game in np.flatnonzero(ended & running):
            last = infos["final_info"]
            assert -earned[game] == last["totals"][game, last["seat"][game]]
        running &= ~ended


def test_house_rules_as_people_write_them(tmp_path):
    words = ["teams=0,0,1,1", "sun=true", "exact_totals={100: 50}", "unpassable=QS,KS,AS"]
    changes = dict(map(read_change, words))
    assert Rules(**changes) == Rules(**changes | dict([read_change("exact_totals={100=50}")])) == HOUSE
    assert Rules.preset("partnership", **dict([read_change("teams=")])) == Rules(teams=None) == Rules()
    (tmp_path / "house.toml").write_text(
        '[rule_changes]\nteams = [0, 0, 1, 1]\nsun = true\nexact_totals = { 100 = 50 }\nunpassable = ["QS", "KS", "AS"]'
    )
    for settings in (
        gather_settings(tmp_path / "house.toml", {}),
        gather_settings(None, {"rule_changes": changes}),
        rules_as_settings(HOUSE),
    ):
        written = json.loads(json.dumps(settings["rule_changes"]))
        assert Rules.preset(settings.get("rules", "standard"), **written) == HOUSE
        assert list(settings["rule_changes"]["exact_totals"]) == ["100"]
