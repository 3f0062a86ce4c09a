"""`hearts play` and `hearts replay`, as people type them."""

import io
import re
import signal
import subprocess
import sys

import pytest

from env.playing import play_on
from hearts_agents.cli import main
from hearts_agents.table.session import Company, Session
from hearts_agents.table.tricks import leftovers_of
from hearts_env import Game, Rules, card_name
from hearts_env.records import RecordWriter, read_games
from table.guests import Client

SCRIPTED = ["--against", "ducker", "random", "--hint", "heuristic", "--seed", "5"]


@pytest.fixture
def hearts(monkeypatch, capsys, tmp_path):
    """Run a command in this process, with these lines typed at it."""

    def run(*arguments, typed=()):
        monkeypatch.setattr(sys, "stdin", io.StringIO("".join(f"{line}\n" for line in typed)))
        return main(arguments), *capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    return run


def test_a_whole_game_in_the_terminal(hearts):
    twin = Session(Rules(target_score=30), Company(["ducker", "random"], "heuristic"), 5)
    typed = ["save", "xx", "♠AK", "hint", "last"]
    while not twin.over:
        actions = [] if twin.view.phase == "done" else twin.hint()["actions"]
        twin.act(actions) if actions else twin.deal()
        typed.append(", ".join(actions).lower().replace("th", "10♥"))
    arguments = ["play", "--terminal", "--set", "target_score=30", "--record", "all.jsonl", *SCRIPTED]
    status, out, _ = hearts(*arguments, typed=[*typed, "last", "scores", "save My game.jsonl", ""])
    assert status == 0
    assert "'xx' is not a card" in out
    assert "Choose 3 cards to pass, not 2" in out
    for words in ("No hand is finished", "heuristic suggests", "You receive", twin.state()["result"]):
        assert words in out
    assert len(re.findall(r"takes? the trick", out)) == 13 * len(twin.history) + 1
    for file in ("all.jsonl", "My game.jsonl"):
        (saved,) = read_games(file)
        assert (saved.hands, saved.done) == (tuple(twin.history), True)
        assert saved.players == ("human", "ducker", "random", "ducker")


def test_the_terminal_offers_the_last_game(hearts):
    twin, typed = Session(Rules(), Company(["ducker", "random"], "heuristic"), 5), []
    while twin.view.phase != "done":
        typed.append(" ".join(actions := twin.hint()["actions"]))
        twin.act(actions)
    assert "resume" not in hearts("play", "--terminal", *SCRIPTED, typed=typed[:5])[1]
    status, out, _ = hearts("play", "--terminal", "--against", "shooter", typed=["resume", *typed[5:], "save"])
    assert "Type resume to go on with your last game. Standard against ducker and random. Hand 1." in out
    assert (status, next(read_games("hearts.jsonl")).hands) == (0, tuple(twin.history))


def test_house_rules_in_the_terminal(hearts):
    changes = ["players=6", "teams=0,1,0,1,0,1", "leftovers=first_trick", "unpassable=AC,AD,AH,AS", "target_score=1"]
    rules = Rules(players=6, teams=[0, 1] * 3, leftovers="first_trick", unpassable="AC AD AH AS", target_score=1)
    twin = Session(rules, Company(["ducker", "random"], "heuristic", partner="shooter"), 5)
    aces = [card_name(card) for card in twin.view.hand if card % 13 == 12]
    typed = ["rules", " ".join([aces[0], *twin.hint()["actions"][1:]])]
    while not twin.over:
        typed.append(" ".join(actions := twin.hint()["actions"]))
        twin.act(actions)
    arguments = ["--terminal", "--set", *changes, "--partner", "shooter", "--record", "teams.jsonl", *SCRIPTED]
    status, out, _ = hearts("play", *arguments, typed=[*typed, ""])
    assert (status, next(read_games("teams.jsonl")).players[1:]) == (
        0,
        ("ducker", "shooter", "random", "shooter", "ducker"),
    )
    kitty = f"The kitty is {' '.join(map(card_name, leftovers_of(rules, twin.history[0])))}"
    for words in (
        "Your partners are shooter 2 and shooter 4.",
        "led with the lowest club that was dealt",
        f"{' '.join(aces)} may not be passed",
        f"You may not pass {aces[0]} while you hold other cards",
        "the trick, and the kitty",
        kitty,
        "Your team (You, shooter 2,",
    ):
        assert words in out
    status, out, _ = hearts("replay", "teams.jsonl", "--terminal", "--agent", "ducker")
    assert (status, kitty in out, "Team A (human, shooter 2, shooter 4) against Team B" in out) == (0, True, True)


def test_the_expert_sits_in_under_any_rules(hearts):
    status, out, _ = hearts(
        "play", "--terminal", "--rules", "cancellation", "--set", "players=9", "card_points={JD=-10}"
    )
    assert status == 0
    assert "Pass 3 to expert 1" in out
    assert "Points: a heart 1, J♦ -10, Q♠ 13." in out


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["play", "--against", "heuristc"], "did you mean 'heuristic'"),
        (["play", "--against", *["random"] * 4], "4 opponents are too many for 4 players"),
        (["play", "--partner", "random"], "--partner needs rules with teams"),
        (["play", "--rules", "partnership", "--partner", "ducker", "--against", *["random"] * 3], "and a partner"),
        (["play", *SCRIPTED, "--port", "70000"], "port must be a whole number"),
        (["analyse", "--plays", "0:2C"], "--hand is needed"),
        (["replay", "absent.jsonl"], "cannot read absent.jsonl"),
        (["replay", "empty.jsonl"], "holds no whole game"),
        (["replay", "one.jsonl", "--game", "2"], "there is no game 2"),
        (["replay", "one.jsonl", "--hand", "2"], "there is no hand 2"),
        (["replay", "one.jsonl", "--move", "0"], "there is no move 0; choose from 1 to"),
        (["replay", "one.jsonl", "--agent", "nobody"], "'nobody' is no built-in"),
        (["replay", "bad.jsonl"], "line 2: hand 1: dealer must be"),
    ],
)
def test_a_mistake_gets_one_line(hearts, tmp_path, arguments, reason):
    RecordWriter("empty.jsonl")
    RecordWriter("one.jsonl").write("standard", "hand", play_on(Game(seed=0)).history)
    line = (tmp_path / "one.jsonl").read_text()
    (tmp_path / "bad.jsonl").write_text(line + line.replace('"dealer": ', '"dealer": 1'))
    status, _, err = hearts(*arguments)
    assert (status, err.count("\n")) == (2, 1)
    assert reason in err


def test_a_replay_in_the_terminal_keeps_names_as_text(hearts):
    game, writer = play_on(Game(seed=0, pass_offset=1)), RecordWriter("games.jsonl")
    writer.write(game.rules, "hand", game.history, ["[/red]", "\x1b[2J", ":smile:", "d"])
    writer.path.write_bytes(writer.path.read_bytes() + b'{"format": "hea')
    status, out, err = hearts("replay", "games.jsonl", "--terminal", "--agent", "ducker")
    assert (status, err) == (0, "hearts replay: games.jsonl, line 2 is cut short, so its game is skipped\n")
    assert out.count("ducker: ") == 64
    assert "\x1b" not in out
    assert all(name in out for name in ("[/red]", "\\x1b[2J", ":smile:"))


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_a_server_that_is_stopped_records_its_game(tmp_path):
    command = [sys.executable, "-m", "hearts_agents.cli", "play", "--no-browser", "--record", "game.jsonl", *SCRIPTED]
    with subprocess.Popen(command, cwd=tmp_path, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            client = Client(int(re.search(r"http://127.0.0.1:(\d+)/", process.stdout.readline())[1]))
            assert "<title>Hearts</title>" in client.request("/")[1]
            client.post("act", actions=client.post("hint")["actions"])
        finally:
            process.send_signal(signal.SIGTERM)
        assert "Traceback" not in process.communicate(timeout=30)[1]
    assert process.returncode == 0
    (saved,) = read_games(tmp_path / "game.jsonl")
    assert [len(cards) for cards in saved.unfinished.passes] == [3] * 4
