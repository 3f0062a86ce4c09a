"""The list of hands, the analysis behind it, and reviews and retries at the table."""

import dataclasses
import threading

import pytest

from env.playing import VARIANTS, play_on
from hearts_agents import load
from hearts_agents.analysis import analyse, review_hand
from hearts_agents.table import analyst
from hearts_agents.table.advice import advice_of, load_onlooker
from hearts_agents.table.apps import play_app, replay_app
from hearts_agents.table.host import Host
from hearts_agents.table.news import hand_summary
from hearts_agents.table.review import Review
from hearts_agents.table.session import Company, Session
from hearts_agents.table.tricks import cards_taken, queen_takers, worth
from hearts_agents.table.variants import DESCRIPTIONS
from hearts_env import Game, Rules, action_groups, card_name, parse_card
from hearts_env.cards import QUEEN_OF_SPADES
from hearts_env.records import RecordWriter, read_games
from hearts_env.rules import PRESETS
from table.guests import ALL_MOONS, SCRIPTED, guest, play_until, record_match, serving, settled, to_the_moon_choice


@pytest.fixture(scope="module")
def match(tmp_path_factory):
    return record_match(tmp_path_factory.mktemp("reviews") / "match.jsonl", "shooter", "ducker", deals=20)


def listed(client, query=""):
    return settled(lambda: client.review(f"hands?analyse=false&{query}"), lambda answer: not answer["reading"])


@pytest.mark.parametrize("rules", VARIANTS.values(), ids=VARIANTS)
def test_the_tricks_account_for_the_scores(rules):
    rules = dataclasses.replace(rules, moon="off", no_trick_bonus=0)
    for seed in range(20):
        (hand,) = play_on(Game(rules, seed=seed)).history
        taken = [worth(rules, cards) for cards in cards_taken(rules, hand)]
        assert tuple(sum(taken[each] for each in rules.team_of(seat)) for seat in range(rules.players)) == hand.scores
        queens = queen_takers(rules, hand)
        assert len(queens) == rules.decks
        assert all(taken[seat] >= rules.points[QUEEN_OF_SPADES] + min(rules.points) for seat in queens)


def test_the_end_of_a_hand_names_the_moon_and_the_queen(match):
    saved = next(saved for saved in read_games(match) if saved.hands[0].shooter is not None)
    name = "ABCD"[saved.hands[0].shooter]
    summary = hand_summary(saved.rules, "ABCD", saved.hands[0])
    assert summary == f"{name} shot the moon: +26 to the others. {name} took the queen."


def test_taking_the_jack_of_diamonds_is_announced():
    session, frames = Session(VARIANTS["omnibus"], SCRIPTED, seed=3), []
    while session.view.phase != "done":
        frames += session.act(session.hint()["actions"])
    tricks = [frame["last_trick"] for frame in frames if frame["last_trick"] and not frame["trick"]]
    (trick,) = (trick for trick in tricks if "JD" in dict(trick["plays"]).values())
    assert f"the trick, including J♦ (−{-trick['points']} points)" in trick["news"]


def test_an_agents_choice_is_its_likeliest_once_equal_cards_are_grouped():
    onlooker, expert, misleading = load_onlooker("expert-v1", Rules()), load("expert-v1"), 0
    for seed in range(3):
        game = Game(seed=seed)
        while not game.done:
            advice = advice_of(onlooker, view := game.view(game.turn))
            assert advice.choice == expert.act(view)
            assert advice.choice in max(advice.groups, key=advice.groups.get)
            misleading += advice.chances[advice.choice] < max(advice.chances.values())
            game.step(advice.choice)
    assert misleading


def test_the_list_filters_and_sorts_by_seat(match):
    seats = [
        {"game": game, "seat": seat, "name": name, "points": hand.scores[seat], "shooter": hand.shooter}
        | {"queen": seat in queen_takers(saved.rules, hand)}
        for game, saved in enumerate(read_games(match), 1)
        for hand in saved.hands
        for seat, name in enumerate(saved.players)
    ]
    with serving(replay_app(Review(match, ["ducker"]))) as client:
        ducker = listed(client)["players"].index("ducker")
        for query, passes in {
            "": lambda seat: True,
            f"player={ducker}&points=14": lambda seat: seat["name"] == "ducker" and seat["points"] >= 14,
            f"player={ducker}&queen=took": lambda seat: seat["name"] == "ducker" and seat["queen"],
            "queen=avoided&points=9": lambda seat: not seat["queen"] and seat["points"] >= 9,
            "moon=shot": lambda seat: seat["shooter"] == seat["seat"],
            "moon=suffered": lambda seat: seat["shooter"] not in (None, seat["seat"]),
            "moon=none&deal=2": lambda seat: seat["shooter"] is None and 7 <= seat["game"] <= 12,
        }.items():
            worst = {seat["game"]: seat["points"] for seat in sorted(filter(passes, seats), key=lambda s: s["points"])}
            pages = [listed(client, f"sort=points&descending=true&{query}&page={page}") for page in (1, 2, 3)]
            rows = [row for page in pages[: pages[0]["pages"]] for row in page["rows"]]
            shown = [(row["game"], row["scores"][row["seat"]]) for row in rows]
            assert shown == sorted(worst.items(), key=lambda pair: (-pair[1], pair[0])) != []
        moon, queen, last = (listed(client, f"sort={by}&descending=1")["rows"][0] for by in ("moon", "queen", "player"))
        assert moon["shooter"] == moon["seat"]
        assert (queen["queens"][queen["seat"]], last["names"][last["seat"]]) == (1, "shooter")
        assert "sort: " in client.review("hands?sort=luck")["error"]


@pytest.mark.slow
def test_the_analysis_is_that_of_the_library(match):
    saved = next(read_games(match))
    views = enumerate(game.view(game.turn) for game, _ in saved.moves())
    move, view = next((move, view) for move, view in views if view.plays and len(action_groups(view)) > 1)
    with serving(replay_app(Review(match, ["ducker"]))) as client:
        found = settled(
            lambda: client.review(f"games/1/hands/1/analysis?seat=2&move={move}"), lambda answer: answer["position"]
        )
        lost = sum(each.lost for each in review_hand(saved.hands[0], saved.rules, seats=[2]))
        assert found["verdicts"][2]["lost"] == pytest.approx(lost)
        assert listed(client, f"lost={lost - 1e-6}&sort=lost")["rows"][0]["verdict"] == found["verdicts"][2]
        assert not listed(client, "lost=1000")["rows"]
    assert found["position"]["choices"][0]["margin"] == analyse(view).choices[0].margin


def test_no_answer_waits_for_the_analysis_and_a_failure_is_told(match, monkeypatch):
    begun, freed = threading.Event(), threading.Event()

    def stall(*_, **__):
        begun.set()
        freed.wait()
        raise MemoryError("too many deals")

    monkeypatch.setattr(analyst, "review_hand", stall)
    with serving(replay_app(Review(match, ["ducker"]))) as client:
        listed(client)
        assert client.review("hands?deal=1")["analysed"] == 0
        assert begun.wait(60)
        assert client.review("games/3/hands/1/analysis")["verdicts"] == [None] * 4
        assert client.review("games/3/hands/1/moves/0/advice")["groups"]
        freed.set()
        done = settled(lambda: client.review("hands?deal=1"), lambda answer: answer["analysed"] == answer["seats"])
    assert done["fault"] == "The analysis failed: MemoryError: too many deals"


def test_a_bad_game_late_in_a_file_is_named_and_the_rest_are_listed(tmp_path, monkeypatch):
    monkeypatch.setattr("hearts_agents.table.review.HANDS_CHECKED_FIRST", 1)
    writer = RecordWriter(tmp_path / "games.jsonl")
    writer.write("standard", "hand", play_on(Game(seed=0)).history)
    line = writer.path.read_text()
    writer.path.write_text(line + line.replace('"dealer": ', '"dealer": 1') + line)
    with serving(replay_app(Review(str(writer.path), ["ducker"]))) as client:
        answer = listed(client)
    assert [row["game"] for row in answer["rows"]] == [1, 3]
    assert answer["fault"].startswith("Game 2, on line 2, is left out: hand 1: dealer must be")


def test_the_table_reviews_no_hand_before_it_ends():
    host = Host(Rules(), SCRIPTED, seed=0)
    with serving(play_app(host)) as client:
        for finished in (0, 1):
            while host.latest.view.hand[1:]:  # Up to the person's last card.
                host.latest.act(host.latest.hint()["actions"])
            hand = f"games/1/hands/{finished + 1}"
            for path in (hand, f"{hand}/moves/5/advice", f"{hand}/analysis", "games/2/hands/1"):
                assert client.review(path).keys() == {"error"}
            assert client.post("retry", hand=finished + 1, move=0).keys() == {"error"}
            assert listed(client)["hands"] == len(client.review("games/1/sheet").get("sheet", ())) == finished
            play_until(host.latest)
            assert [*map(parse_card, client.review(hand)["actions"])] == [*host.latest.history[-1].actions]
            host.latest.deal()
            # The frames of a finished hand stop short of the next deal.
            assert not any(seat["hand"] for seat in client.review(hand)["frames"][-1]["seats"])


@pytest.mark.parametrize("opponent", ["heuristic", guest("CountsTurns")], ids=["scripted", "with a memory"])
def test_a_retry_starts_at_the_move_and_leaves_the_game_alone(tmp_path, opponent):
    host = Host(Rules(), Company([opponent], "heuristic"), 0, str(tmp_path / "recorded"))
    game = play_until(host.latest)
    game.deal()
    (hand,), waiting = game.history, game.state()
    own = [12 + place for place, (seat, _) in enumerate(hand.plays) if seat == 0]
    with serving(play_app(host)) as client:
        assert "not yours" in client.post("retry", hand=1, move=own[3] + 1 + (own[3] + 1 in own))["error"]
        for number, (move, plays) in enumerate([(1, 0), (own[3], own[3] - 12)], 1):
            state, retry = client.post("retry", hand=1, move=move), game.session(number)
            assert (retry.view.plays, state["frame"]["turn"]) == (hand.plays[:plays], 0)
            assert not any(code for seat in state["frame"]["seats"][1:] for code in seat["hand"])
            assert client.review(f"games/{number + 1}/hands/1").keys() == {"error"}
            assert play_until(retry).history == [hand]  # The same moves meet the same replies.
            assert client.post("deal", retry=number) == {"error": "The game is over"}
        assert [row["seatings"] for row in listed(client)["rows"]] == [3] * 3
    assert game.state() == waiting
    host.leave()
    assert [saved.hands for saved in read_games(tmp_path / "recorded")] == [(hand,)]


def test_the_moon_choice_can_be_retried():
    game = Host(ALL_MOONS, SCRIPTED, to_the_moon_choice()[0]).latest
    while game.view.phase != "moon":
        game.act([card_name(game.view.legal_actions[-1])])
    game.act(["add"])
    retry = game.session(game.retry(0, 1, len(game.history[0].actions) - 1))
    retry.act(["subtract"])
    assert [each["scores"] for each in retry.state()["retry"]["tries"]] == [(0, 1, 1), (-1, 0, 0)]


def test_the_agent_that_a_review_asks_unbidden_is_a_quick_one(match):
    shown = Review(match, ["expert"]).game(1).hand(1)
    assert shown["built_ins"] == ["heuristic", "shooter", "ducker", "random", "search", "heuristic-v2"]


def test_a_page_may_choose_a_built_in_opponent_and_no_other():
    assert DESCRIPTIONS.keys() == PRESETS.keys()
    host, wish = Host(Rules(), SCRIPTED, seed=0), {"variant": "standard", "players": 4, "target_score": 50}
    with serving(play_app(host)) as client:
        assert client.post("new", **wish, opponents="shooter")["names"][1] == "shooter 1"
        assert "opponents: " in client.post("new", **wish, opponents=guest("Breaks"))["error"]
        assert client.post("new", **wish)["names"][1:3] == ["heuristic 1", "random"]
