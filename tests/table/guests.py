"""A real server on a free port, a client for it, and agents to seat."""

import contextlib
import http.client
import json
import threading
import time
from urllib.parse import urlencode

from env.playing import short_deck
from hearts_agents import evaluate
from hearts_agents.table.server import listen, server_for
from hearts_agents.table.session import Company, Session
from hearts_env import card_name

# With one penalty card, whoever takes it shoots the moon.
ALL_MOONS = short_deck("2C 3C 4C 5C 6C AH", players=3, target_score=1, pass_offsets=[1], pass_count=1)
SCRIPTED = Company(["heuristic", "random"], "heuristic")


def to_the_moon_choice():
    """A seed at which a person who always picks their highest card shoots the first moon, and that session."""
    for seed in range(100):
        session = Session(ALL_MOONS, SCRIPTED, seed)
        while session.view.phase in ("pass", "play"):
            session.act([card_name(session.view.legal_actions[-1])])
        if session.view.phase == "moon":
            return seed, session
    raise AssertionError("no moon in 100 deals")


def play_until(session):
    """The end of the hand, by the hints."""
    while session.view.phase in ("pass", "play") and not session.over:
        session.act(session.hint()["actions"])
    return session


def record_match(file, agent="heuristic", against="ducker", deals=3, **options):
    evaluate(agent, against, deals=deals, seed=0, record=file, threads=1, **options)
    return str(file)


def settled(ask, is_ready):
    """Ask as a page does, until the background work is done."""
    deadline = time.monotonic() + 120
    while not is_ready(answer := ask()):
        assert time.monotonic() < deadline, answer
        time.sleep(0.02)
    return answer


class Breaks:
    def act(self, view):
        if len(view.plays) > 9:
            raise KeyError("<b>oops</b>")
        return view.legal_actions[0]


class CountsTurns:
    """Fails unless it is shown one seat's turns, each once and in order."""

    def reset(self):
        self.seat, self.turns = None, 0

    def act(self, view):
        assert self.seat in (None, view.seat)
        assert view.hands_played or self.turns == len(view.passed) + sum(seat == view.seat for seat, _ in view.plays)
        self.seat, self.turns = view.seat, self.turns + 1
        return view.legal_actions[-1]


class Spreads:
    """Gives the higher of two actions the higher probability."""

    def act(self, view):
        return view.legal_actions[-1]

    def probabilities(self, view):
        weights = [action + 1 if action in view.legal_actions else 0 for action in range(54)]
        return [weight / sum(weights) for weight in weights]


class Miscounts(Spreads):
    def probabilities(self, view):
        return [float("nan")] * 54


def guest(name):
    return f"{__file__}:{name}"


class Client:
    def __init__(self, port):
        self.port, self.url = port, f"http://127.0.0.1:{port}/"

    def request(self, path, body=None, **headers):
        """The status and the text. An underscore in a header's name is a hyphen."""
        headers = {"Content-Type": "application/json"} | {key.replace("_", "-"): text for key, text in headers.items()}
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request("GET" if body is None else "POST", path, body and json.dumps(body), headers)
            response = connection.getresponse()
            return response.status, response.read().decode()

    def get(self, path):
        return json.loads(self.request(f"/api/{path}")[1])

    def post(self, path, **body):
        """For the game last played as it now stands, unless the body says otherwise."""
        state = self.get("game?" + urlencode({key: body[key] for key in ("game", "retry") if key in body}))
        usual = {"new": {}, "retry": state["place"]}.get(path, state["place"] | {"version": state["version"]})
        return json.loads(self.request(f"/api/{path}", usual | body)[1])

    def review(self, path):
        """Of the present file, or of the game last played."""
        review_id = self.get("file").get("id") or self.get("game")["place"]["game"]
        return self.get(f"reviews/{review_id}/{path}")


@contextlib.contextmanager
def serving(app, port=0):
    with listen(port) as listener:
        client, server = Client(listener.getsockname()[1]), server_for(app)
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield client
        finally:
            server.should_exit = True
            thread.join()
