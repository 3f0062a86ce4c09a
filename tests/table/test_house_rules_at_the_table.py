"""What the table says about teams, a kitty and the other house rules."""

import dataclasses
import random
import re

import pytest

from env.playing import VARIANTS, moon_choice, one_suit_each, play, play_on, random_house_rules, short_deck
from hearts_agents.table.apps import play_app, replay_app
from hearts_agents.table.frames import frame, game_facts, sheet_row
from hearts_agents.table.games import TableGame
from hearts_agents.table.host import Host
from hearts_agents.table.news import hand_summary, result
from hearts_agents.table.review import GameReview, Review
from hearts_agents.table.session import Company, Session
from hearts_agents.table.terminal import plain_console, score_sheet
from hearts_agents.table.variants import DESCRIPTIONS, menu, variant_name
from hearts_env import Game, HeartsError, Rules, card_name
from hearts_env.cards import card_code
from hearts_env.records import RecordWriter, read_games
from hearts_env.rules import PRESETS
from hearts_env.text.rule_book import card_values, rules_in_words
from table.guests import SCRIPTED, play_until, serving, settled

NAMES = ["You", "Ann", "Bo", "Cy"]
SMALL = {"players": 3, "opening_lead": "dealer_left", "points_on_first_trick": True, "must_break_hearts": False}


def finish(session):
    while session.view.phase != "done":
        session.act(session.hint()["actions"])
    return session


def test_a_team_shoots_the_sun():
    rules = Rules.preset("partnership", sun=True)
    game = moon_choice(rules=rules)
    assert frame(game.view(0), NAMES)["moon"] == {"name": "sun", "points": 52}
    game.step(53)
    (hand,) = game.history
    assert hand_summary(rules, NAMES, hand) == "You shot the sun for your team: −52. You took the queen."
    assert hand_summary(rules, "WXYZ", hand).startswith("W shot the sun for team A: −52.")
    assert (sheet_row(rules, hand)["sun"], hand.scores) == (True, (-52, 0, -52, 0))
    assert result(rules, NAMES, hand.totals, False) == "Your team wins!"
    assert result(rules, NAMES, (9, 1, 9, 1), False) == "Team B wins."


@pytest.mark.parametrize(
    ("needs_bonus", "news"),
    [(True, "You took every penalty card, but a moon needs J♦ too."), (False, "You shot the moon: +1 to the others.")],
)
def test_a_moon_without_the_jack(needs_bonus, news):
    rules = short_deck("2D 3D JD 2C AC 2H", card_points={"JD": -10}, moon_needs_bonus=needs_bonus, sun=True, **SMALL)
    game = play(Game(rules, deal=["AC 2D", "2H JD", "2C 3D"], dealer=2), "AC 2H 2C 2D JD 3D")
    assert hand_summary(rules, NAMES, game.history[0]) == f"{news} Ann took J♦ (−10)."


def test_a_total_that_lands_exactly():
    rules = Rules(moon="off", exact_totals={100: 50})
    (hand,) = play_on(Game(rules, "game", deal=one_suit_each(), pass_offset=0, totals=[74, 0, 0, 0]), 52).history
    assert hand_summary(rules, NAMES, hand) == "You took the queen. You landed exactly on 100, which becomes 50."
    assert sheet_row(rules, hand) == {
        "scores": (-24, 0, 0, 0),
        "shooter": None,
        "leftovers": [],
        "landings": {0: (100, 50)},
    }


def test_the_terminals_sheet_shows_a_sun_and_an_exact_total(capsys):
    rules = Rules.preset("partnership", sun=True, moon="add", exact_totals={100: 50})
    (hand,) = play_on(Game(rules, "game", deal=one_suit_each(), pass_offset=0, totals=[0, 48, 0, 48]), 52).history
    plain_console().print(score_sheet(game_facts(rules, "game", NAMES, [sheet_row(rules, hand)], hand.totals)))
    said = " ".join(capsys.readouterr().out.replace("─", "").split())
    assert said == "Hand Your team (You, Bo) Team B (Ann, Cy) 1 sun 0 2 (100 → 50) Total 0 50"


def test_spot_gives_its_values_and_lists_no_heart():
    rules = VARIANTS["spot"]
    assert card_values(rules) == "Points: a heart its rank (2 to 10, jack 11, queen 12, king 13, ace 14), Q♠ 25."
    game = play_on(Game(rules, deal=one_suit_each(), pass_offset=0))
    assert frame(game, NAMES)["facts"] == ["Hearts cost their rank, 2 to 14", "You took Q♠ (25)"]


def test_help_has_a_sentence_for_each_house_rule():
    fields = {
        "teams": [0, 1] * 3,
        "sun": True,
        "moon_needs_bonus": True,
        "exact_totals": {100: 50},
        "unpassable": "QS AS",
    }
    rules = Rules(players=6, leftovers="first_trick", card_points={"JD": -10}, **fields)
    said, usual = " ".join(rules_in_words(rules)), " ".join(rules_in_words(VARIANTS["omnibus"]))
    for words in ("2 teams of 3", "kitty of 4 cards", "a sun", "also needs J♦", "100 becomes 50", "not pass Q♠ or A♠"):
        assert words in said
        assert words not in usual
    assert "led with the lowest club that was dealt" in said
    assert "led with 3♣" in " ".join(rules_in_words(VARIANTS["five_player"]))


@pytest.mark.parametrize("name", PRESETS)
def test_each_preset_keeps_its_name_and_is_described(name):
    rules = Rules.preset(name)
    assert variant_name(rules) == variant_name(dataclasses.replace(rules, target_score=7, sun=True)) == name
    offers = menu(rules)["variants"]
    assert list(offers) == list(PRESETS)
    assert (offers[name]["description"], offers[name]["target_score"]) == (DESCRIPTIONS[name], rules.target_score)


@pytest.mark.parametrize("taker", range(5))
def test_only_its_taker_is_sent_the_kitty_before_the_hand_ends(taker):
    """Nor do the points give it away, though it is the queen."""
    rules = VARIANTS["five_player_kitty"]
    clubs = ["3C", "4C", "5C", "6C"]
    clubs.insert(taker, "AC")
    rest = [card_name(card) for card in rules.deck if card_code(card) not in [*clubs, "QS"]]
    game = Game(rules, deal=[" ".join([club, *rest[seat::5]]) for seat, club in enumerate(clubs)], pass_offset=0)
    names = [*NAMES, "Di"]
    while len(game.view(0).plays) < 5:
        assert "QS" not in str(frame(game.view(0), names))
        play(game, clubs[game.turn])
    shown = frame(game.view(0), names)
    assert f"{names[taker]} took the kitty" in shown["facts"]
    assert shown["leftovers"] == ["QS"] * (taker == 0)
    if taker:
        assert not any(seat["points"] for seat in shown["seats"])
        assert not re.search("QS|Q♠", str(shown))
    assert frame(game, names)["leftovers"] == ["QS"]  # A replay shows it.
    summary = hand_summary(rules, names, play_on(game).history[0])
    assert f"{names[taker]} took the queen. {names[taker]} took the kitty, worth 13 points." in summary


def test_too_few_other_cards_may_be_passed_in_any_order():
    hand = Session(Rules(), SCRIPTED, seed=0).view.hand
    session = Session(Rules(unpassable=hand[2:]), SCRIPTED, seed=0)
    shown, names = session.state()["frame"], [*map(card_name, hand)]
    assert (shown["unpassable"], shown["facts"]) == (
        [],
        [f"Pass all the other cards, and only 1 of {' '.join(names[2:])}"],
    )
    with pytest.raises(HeartsError, match=r"while you hold other cards\.$"):
        session.act([names[0], *names[-2:]])
    session.act([names[-1], *names[:2]])
    assert session.view.passed == (*hand[:2], hand[-1])


@pytest.mark.parametrize("seed", range(25))
def test_any_house_rules_can_be_played_and_replayed(seed):
    rules = random_house_rules(random.Random(seed))
    session = Session(rules, Company(["random"], "random"), seed)
    state, (hand,) = finish(session).state(), session.history
    replayed = GameReview(session.finished_hands(), ["random"], None).hand(1)
    assert (state["failure"], replayed["summary"]) == (None, state["summary"])
    assert tuple(seat["points"] for seat in replayed["frames"][-1]["seats"]) == hand.scores
    assert ("landed exactly" in state["summary"]) == bool(hand.adjustments)
    assert ("shot the" in state["summary"]) == (hand.shooter is not None)


@pytest.mark.parametrize("seed", range(10))
def test_a_retry_under_any_house_rules_scores_alike_and_can_be_saved(tmp_path, seed):
    session = TableGame(random_house_rules(random.Random(seed)), Company(["heuristic"], "heuristic"), seed)
    if not finish(session).over:
        session.deal()
        finish(session)
    hand = session.history[-1]
    first_play = sum(map(len, hand.passes)) + [seat for seat, _ in hand.plays].index(0)
    retry = finish(session.session(session.retry(0, len(session.history), first_play)))
    assert (retry.history, retry.state()["summary"]) == (session.history, session.state()["summary"])
    RecordWriter(file := tmp_path / "retry.jsonl").write(retry.rules, "game", [hand], retry.players)
    assert next(read_games(file)).hands == (hand,)


def test_a_new_game_takes_a_partner_and_house_rules():
    first = Rules(unpassable="QS", sun=True)
    host, wish = Host(first, SCRIPTED, seed=0), {"players": 4, "target_score": 60}
    with serving(play_app(host)) as client:
        offers = client.get("menu")["variants"]
        assert offers["standard"]["house_rules"]["unpassable"].startswith("Do not pass Q♠,")
        assert [name for name in offers if "moon_needs_bonus" in offers[name]["house_rules"]] == ["omnibus"]
        client.post("new", variant="standard", **wish)
        assert host.latest.rules == dataclasses.replace(first, target_score=60)
        state = client.post("new", variant="partnership", partner="ducker", house_rules=["exact_totals"], **wish)
        assert host.latest.rules == Rules.preset("partnership", target_score=60, exact_totals={60: 30})
        assert (state["variant"], state["names"]) == ("partnership", ["You", "heuristic", "ducker", "random"])
        assert "partner: " in client.post("new", variant="partnership", partner="runs/mine", **wish)["error"]
        play_until(host.latest)
        assert client.post("retry", hand=1, move=0)["names"][2] == "ducker"


def test_the_list_credits_a_moon_to_the_whole_team(tmp_path):
    game = play_on(Game(Rules.preset("partnership", sun=True), deal=one_suit_each(), pass_offset=0))
    RecordWriter(file := tmp_path / "games.jsonl").write(game.rules, "hand", game.history, NAMES)
    with serving(replay_app(Review(str(file), ["ducker"]))) as client:
        (row,) = settled(lambda: client.review("hands?analyse=false"), lambda answer: not answer["reading"])["rows"]
        assert (row["shot"], row["sun"]) == ([True, False, True, False], True)
        for moon, players in [("shot", [0, 2]), ("suffered", [1, 3])]:
            assert [
                p for p in range(4) if client.review(f"hands?analyse=false&moon={moon}&player={p}")["rows"]
            ] == players
