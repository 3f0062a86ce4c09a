"""What the pages are told, and whom the server refuses."""

import dataclasses
import itertools
import json
import re
import time
from pathlib import Path

import pytest

from env.playing import VARIANTS
from hearts_agents import load
from hearts_agents.table.apps import play_app, replay_app
from hearts_agents.table.host import Host
from hearts_agents.table.review import GameReview, Review
from hearts_agents.table.server import listen
from hearts_agents.table.session import Company, Session
from hearts_env import HeartsError, Rules, card_name, parse_card
from hearts_env.records import read_games
from hearts_env.text.rule_book import card_values, rules_in_words
from table.guests import SCRIPTED, guest, play_until, serving, to_the_moon_choice

FIXTURE = str(Path(__file__).parents[1] / "records" / "version-1.jsonl")


def cards_in(text):
    return {parse_card(card) for card in re.findall(r"(?<![\w.])(?:10|[2-9TJQKA])[CDHS♣♦♥♠](?!\w)", text)}


def known_to(view):
    return {*view.hand, *view.passed, *view.received, *view.leftovers, *(card for _, card in view.plays)}


@pytest.mark.parametrize(
    "rules",
    [
        Rules(target_score=30),
        Rules.preset("cancellation", players=9, target_score=53, max_hands=3),
        Rules(players=6, leftovers="first_trick", teams=[0, 1] * 3, unpassable="QS KS AS", target_score=40),
    ],
    ids=["4", "9", "teams and a kitty"],
)
def test_no_response_in_a_whole_game_names_a_hidden_card(rules):
    host = Host(rules, SCRIPTED, seed=1)
    tables, secrets = host.latest.batch, 0

    def checked(answer):
        nonlocal secrets
        view = tables.view(0, 0)
        # The sheet names the leftovers of finished hands, and the rules name some cards.
        assert answer.get("rules") in (None, rules_in_words(rules))
        text = json.dumps(answer | {"sheet": None, "rules": None, "download": None}, ensure_ascii=False).replace(
            card_values(rules), ""
        )
        assert cards_in(text) <= known_to(view)
        if "download" in answer:
            assert (answer["download"] or "").count('"deal"') == view.hands_played
        assert len(answer.get("sheet", host.latest.history)) == view.hands_played
        for frame in [*answer.get("frames", ()), *filter(None, [answer.get("frame")])]:
            assert not any(code for seat in frame["seats"][1:] for code in seat["hand"] + seat["passed"])
            assert frame["turn"] == 0 or not frame["legal"]
        secrets += len(set(rules.deck) - known_to(view))
        return answer

    with serving(play_app(host)) as client:
        while not (game := checked(client.get("game")))["result"]:
            if game["frame"]["phase"] == "done":
                checked(client.post("deal"))
            else:
                assert "error" not in checked(client.post("act", actions=checked(client.post("hint"))["actions"]))
    assert len(game["sheet"]) > 1
    assert secrets > 500


@pytest.mark.parametrize(
    "rules",
    [Rules.preset("cancellation", players=7), Rules(players=6, leftovers="first_trick", teams=[0, 1] * 3)],
    ids=["two decks", "teams and a kitty"],
)
def test_moving_the_hidden_cards_changes_no_response(rules):
    """This would catch a card that leaked as a number, or in an order, too."""
    answers = []
    for moved in (False, True):
        host = Host(rules, Company(["random"], "heuristic"), seed=3)
        session = host.latest
        for count in (3, 1, 1):
            session.act([card_name(card) for card in session.view.legal_actions[:count]])
        table = session.batch.data[0]
        assert table["first_taker"] > 0
        if moved:
            for field in ("hand", "hand_twice", "passed", "passed_twice"):
                table[field][[2, 3]] = table[field][[3, 2]]
            table["leftovers"], table["leftovers_twice"], table["deck"] = 2**rules.leftover_count - 1, 0, 0
        with serving(play_app(host)) as client:
            refusals = [
                client.post("act", actions=[card_name(card)])
                for card in range(0, 52, 3)
                if card not in known_to(session.view)
            ]
            answers.append([client.get("game") | {"place": 0}, client.post("hint"), client.get("games"), refusals])
    assert answers[0] == answers[1]


@pytest.mark.parametrize("rules", VARIANTS.values(), ids=VARIANTS)
def test_each_card_of_a_hand_gets_a_frame(rules):
    session = Session(rules, SCRIPTED, seed=0)
    frames = list(session.opening_frames)
    while session.view.phase != "done":
        frames += session.act(session.hint()["actions"])
    played = [frame for before, frame in itertools.pairwise(frames) if frame["plays_made"] > before["plays_made"]]
    shown = [(frame["trick"] or frame["last_trick"]["plays"])[-1] for frame in played]
    assert [(seat, parse_card(code)) for seat, code in shown] == list(session.history[0].plays)
    assert frames[-1] == session.state()["frame"]
    for frame in played[rules.players - 1 : -1 : rules.players]:
        assert frame["last_trick"]["taker"] in (frame["turn"], None)
        assert (frame["last_trick"]["taker"] is None) == any("wait" in fact for fact in frame["facts"])


def test_the_expert_sits_in_and_gives_the_hints_by_default():
    session, expert = Session(Rules(target_score=50), Company(), seed=0), load("expert")
    assert session.players == ["human", "expert", "expert", "expert"]
    session.act(session.hint()["actions"])
    while session.view.phase == "play":
        hint = session.hint()
        assert parse_card(*hint["actions"]) == expert.act(session.view)
        assert sum(hint["chances"].values()) == pytest.approx(1, abs=0.13)  # Those under 1% are left out.
        session.act(hint["actions"])
    assert (session.failure, len(session.history)) == (None, 1)


def test_the_moon_choice_is_the_persons():
    _, session = to_the_moon_choice()
    assert session.state()["frame"]["legal"] == ["add", "subtract"]
    with pytest.raises(HeartsError, match=r"^You shot the moon and must add it to the others or subtract it\.$"):
        session.act(["2C"])
    session.act(["subtract"])
    assert session.state()["sheet"] == [{"scores": (-1, 0, 0), "shooter": 0, "leftovers": []}]


def test_a_refused_request_changes_nothing():
    with serving(play_app(Host(Rules(), SCRIPTED, seed=0))) as client:
        before = client.get("game")
        first, second, *_ = before["frame"]["seats"][0]["hand"]
        for path, body, reason in [
            ("act", {"actions": [first, second, second]}, "You do not hold"),
            ("act", {"actions": [first]}, "Choose 3 cards to pass, not 1"),
            ("act", {"actions": ["?", "", "add"]}, "is not a card"),
            ("act", {"actions": 3}, "actions: "),
            ("act", {"actions": [first], "version": "old"}, "moved on"),
            ("deal", {}, "not finished"),
            ("new", {"variant": "standard", "players": 5, "target_score": 50}, "do not divide evenly"),
            ("new", {"variant": "standard", "players": 4, "target_score": 0}, "target_score must be"),
            ("new", {"variant": "casual", "players": 4, "target_score": 9, "against": guest("Breaks")}, "against: "),
            ("hint", {"agent": guest("Breaks")}, "agent: "),
        ]:
            assert reason in client.post(path, **body)["error"]
        assert before["download"] is None
        assert client.get("game") == before


def test_only_its_own_pages_are_answered():
    with serving(play_app(host := Host(Rules(), SCRIPTED))) as client:
        own, hint = client.url.rstrip("/"), {"game": host.latest.id, "version": host.latest.version}
        assert client.request("/api/hint", hint, Origin=own, Sec_Fetch_Site="same-origin")[0] == 200
        assert client.request("/api/hint", hint, Host="localhost:9", Origin="http://localhost:9")[0] == 200  # A tunnel.
        for headers in [
            {"Host": "cards.example"},
            {"Host": "localhost.cards.example", "Origin": "http://localhost.cards.example"},
            {"Origin": "http://cards.example"},
            {"Origin": "http://127.0.0.1:1"},
            {"Origin": "null"},
            {"Sec_Fetch_Site": "cross-site"},
        ]:
            for path, body in [("/", None), ("/static/play.js", None), ("/api/game", None), ("/api/hint", hint)]:
                assert client.request(path, body, **headers)[0] == 403
        assert client.request("/api/hint", hint, Content_Type="text/plain")[0] == 415
        assert client.request("/api/act", hint | {"actions": ["2C"] * 1000})[0] == 413
        assert {client.request(path)[0] for path in ("/static/../server.py", "/docs", "/openapi.json")} == {404}
        with pytest.raises(HeartsError, match=f"cannot use port {client.port}"):
            listen(client.port)
    with listen(0) as listener:
        assert listener.getsockname()[0] == "127.0.0.1"


def test_an_agent_that_raises_is_named_and_the_game_is_kept(tmp_path):
    host = Host(Rules(), Company([guest("Breaks")], "ducker"), 0, str(tmp_path / "recorded"))
    with serving(play_app(host)) as client:
        while not (game := client.get("game"))["failure"]:
            client.post("act", actions=client.post("hint")["actions"])
        assert "Breaks raised KeyError" in game["failure"]
        assert client.post("act", actions=["2C"]) == {"error": "The game is over"}
        (tmp_path / "downloaded").write_text(game["download"])
        assert len(client.post("new", variant="cancellation", players=8, target_score=50)["names"]) == 8
    (saved,) = read_games(tmp_path / "downloaded")
    assert len(saved.unfinished.plays) == game["frame"]["plays_made"] > 9
    assert list(read_games(tmp_path / "recorded")) == [saved]


def test_an_opponent_with_a_memory_gets_an_instance_for_each_seat():
    session = play_until(Session(Rules(), Company([guest("CountsTurns")], "ducker"), 0))
    assert (session.failure, len(session.history)) == (None, 1)


def test_a_replayed_hand_costs_the_same_in_a_game_of_any_length():
    def seconds(hands):
        review = GameReview(dataclasses.replace(saved, hands=saved.hands * hands), ["ducker"], None)
        times = []
        for number in range(1, 6):
            began = time.process_time()
            assert len(review.hand(number)["frames"]) == 65
            times.append(time.process_time() - began)
        return min(times)

    saved = dataclasses.replace(next(read_games(FIXTURE)), episode="game", rules=Rules(pass_offsets=[2]))
    assert seconds(3000) < 3 * seconds(5) + 0.01


def test_a_replay_sends_its_score_sheet_apart_from_its_hands():
    saved = list(read_games(FIXTURE))[1]
    with serving(replay_app(Review(FIXTURE, ["ducker"]))) as client:
        assert "sheet" not in client.review("games/2/hands/1")
        sheet = client.review("games/2/sheet")["sheet"]
    assert [(tuple(row["scores"]), row["shooter"]) for row in sheet] == [(h.scores, h.shooter) for h in saved.hands]


def test_a_replay_shows_every_hand_and_any_agents_probabilities():
    agents = [guest("Spreads"), guest("CountsTurns"), guest("Miscounts")]
    with serving(replay_app(Review(FIXTURE, agents))) as client:
        assert client.get("file")["games"] == 5
        hand = client.review("games/1/hands/1")
        assert (len(hand["frames"]), len(hand["actions"]), hand["result"]) == (65, 64, "Zoë wins.")
        assert sorted(parse_card(code) for seat in hand["frames"][0]["seats"] for code in seat["hand"]) == [*range(52)]
        for move in (40, 13, 63, 0):  # Out of order, which an agent with a memory must not notice.
            weights = {code: parse_card(code) + 1 for code in hand["frames"][move]["legal"]}
            chances = client.review(f"games/1/hands/1/moves/{move}/advice")["chances"]
            assert chances == pytest.approx({code: weight / sum(weights.values()) for code, weight in weights.items()})
            remembering = client.review(f"games/1/hands/1/moves/{move}/advice?agent=1")["chances"]
            assert remembering[max(weights, key=weights.get)] == 1
        assert client.review("games/2/hands/1/moves/52/advice")["chances"].keys() == {"add", "subtract"}
        assert len(client.review("games/3/hands/1")["frames"][0]["leftovers"]) == 6
        assert client.review("games/5/hands/1")["result"] is None
        for path, reason in [
            ("games/1/hands/1/moves/0/advice?agent=2", "Miscounts must give 54 probabilities"),
            ("games/1/hands/1/moves/0/advice?agent=-1", "no agent -1"),
            ("games/1/hands/1/moves/0/advice?agent=random", "agent: "),
            ("games/1/hands/1/moves/64/advice", "no move 64"),
            ("games/1/hands/2", "no hand 2"),
            ("games/0/hands/1", "no game 0; choose from 1 to 5"),
        ]:
            assert reason in client.review(path)["error"]
