"""Games that outlast the command, and files that change under a replay."""

import json
import shutil
from pathlib import Path

import pytest

from env.playing import VARIANTS, play_on
from hearts_agents.table.apps import play_app, replay_app
from hearts_agents.table.host import Host, UnknownGameError
from hearts_agents.table.kept import kept_folder
from hearts_agents.table.review import Review
from hearts_agents.table.session import Company
from hearts_env import Game, Rules, card_name
from hearts_env.records import read_games
from hearts_env.records.notation import game_line
from hearts_env.records.reader import FileReplacedError
from table.guests import SCRIPTED, guest, play_until, serving, settled


def move(host, game, times=1):
    """The lowest cards, or the next deal."""
    for _ in range(times):
        view = game.view
        if view.phase == "done":
            game.deal()
        else:
            game.act([*map(card_name, view.legal_actions[: game.rules.pass_count if view.phase == "pass" else 1])])
        assert host.keep(game) is None


@pytest.mark.parametrize(
    ("rules", "opponents"),
    [
        (Rules(target_score=30), ["random", guest("CountsTurns")]),
        (Rules.preset("cancellation", players=7, max_hands=2), ["random"]),
        (Rules.preset("five_player_kitty", max_hands=2), ["random"]),
    ],
    ids=["a memory", "two decks", "a kitty"],
)
def test_a_game_restarted_after_every_move_is_the_game_played_straight(rules, opponents):
    straight = Host(rules, company := Company(opponents), seed=7)
    while not straight.latest.over:
        move(straight, straight.latest)
    host = Host(rules, company, seed=7)
    game = host.latest
    while not game.over:
        move(host, game)
        host = Host(Rules(), Company(opponents))
        assert host.game(game.id).state() == game.state()
        assert host.left_unfinished() is (None if game.over else host.game(game.id))
        game = host.game(game.id)
    assert (game.failure, len(game.history) > 1) == (None, True)
    assert game.history == straight.latest.history
    assert next(read_games(kept_folder() / f"{game.id}.jsonl")).hands == tuple(game.history)


def test_a_game_kept_by_an_earlier_release_goes_on():
    kept_folder().mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("kept-1.jsonl"), kept_folder())
    host = Host(Rules(), Company(["ducker"]))
    game = host.left_unfinished()
    assert (len(game.history), game.view.phase, [*game.tries(1).values()]) == (1, "play", ["First try", "Try 2"])
    move(host, game, 14)
    assert len(game.history) == 2


def test_games_are_kept_in_the_users_state_folder_from_the_first_move(monkeypatch, tmp_path):
    monkeypatch.delenv("XDG_STATE_HOME")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    host = Host(Rules(), SCRIPTED)
    host.leave()
    assert not any(tmp_path.iterdir())
    move(host, host.latest)
    assert [*tmp_path.rglob("*.*l*")] == [
        tmp_path / ".local",
        tmp_path / f".local/state/hearts/games/{host.latest.id}.jsonl",
    ]


def test_no_finished_hand_is_recorded_twice_or_left_out(tmp_path):
    rules, file = VARIANTS["standard"], str(tmp_path / "games.jsonl")
    first = Host(rules, SCRIPTED, 0, file)
    move(first, first.latest, 20)
    first.leave()
    for record in (file, str(tmp_path / "other.jsonl")):
        host = Host(rules, SCRIPTED, 0, record)
        game = host.left_unfinished()
        move(host, game, 15)
        host.leave()
    before, after = read_games(file)
    assert (before.hands, after.hands) == ((game.history[0],), (game.history[1],))
    assert next(read_games(tmp_path / "other.jsonl")).hands == tuple(game.history)


def test_two_commands_share_a_game_and_neither_undoes_the_others_moves(tmp_path):
    one = Host(Rules(), SCRIPTED, 0, str(tmp_path / "games.jsonl"))
    move(one, one.latest)
    stale, other = one.latest, Host(Rules(), SCRIPTED)
    move(other, ahead := other.game(stale.id), 3)
    with serving(play_app(one)) as client:
        refusal = client.post("act", version=stale.version, actions=[card_name(stale.view.legal_actions[0])])
    assert "moved on" in refusal["error"]
    one.leave()
    assert Host(Rules(), SCRIPTED).game(stale.id).hands == ahead.hands


def test_a_kept_game_loads_no_code_on_its_own_word(tmp_path):
    (code := tmp_path / "mine.py").write_text("class Mine:\n    def act(self, view): return view.legal_actions[0]\n")
    first = Host(Rules(), Company([f"{code}:Mine"], "ducker"), 0)
    first.keep(play_until(first.latest))
    code.unlink()  # Now any try to load it would fail.
    with serving(play_app(Host(Rules(), SCRIPTED))) as client:
        state = client.get(f"game?game={first.latest.id}")
        assert state["warning"].endswith(f"with --against {code}:Mine")
        assert client.post("deal", **state["place"]) == {"error": state["warning"]}
        assert client.post("retry", **state["place"], hand=1, move=0) == {"error": state["warning"]}
        assert state["download"] == first.latest.download()
        assert len(client.get(f"reviews/{first.latest.id}/games/1/hands/1")["actions"]) == 64


def test_a_damaged_file_is_named_and_left_as_it_is():
    first = Host(Rules(), SCRIPTED, 0)
    move(first, first.latest)
    good = json.loads((kept_folder() / f"{first.latest.id}.jsonl").read_text())
    damaged = {"empty": "", "text": "hello", "bare": json.dumps(good | {"notes": None})}
    damaged["seed"] = json.dumps(good | {"notes": good["notes"] | {"seed": 1}})
    for name, text in damaged.items():
        (kept_folder() / f"{name}.jsonl").write_text(text)
    host = Host(Rules(), SCRIPTED)
    games, faults = host.recent()
    assert [game.id for game in games] == [first.latest.id]
    for name, text in damaged.items():
        assert sum(f"{name}.jsonl" in fault for fault in faults) == 1
        assert (kept_folder() / f"{name}.jsonl").read_text() == text
    for name in ("absent", f"../games/{first.latest.id}"):
        with pytest.raises(UnknownGameError):
            host.game(name)


def test_a_folder_that_cannot_be_written_is_told_once_and_costs_no_move(state_home):
    state_home.parent.mkdir(exist_ok=True)
    state_home.touch()
    host = Host(Rules(), SCRIPTED, 0)
    first = host.latest
    with serving(play_app(host)) as client:
        answers = [client.post("act", actions=client.post("hint")["actions"]) for _ in range(2)]
        client.post("new", variant="standard", players=4, target_score=50)
        assert [game["id"] for game in client.get("games")["games"]] == [host.latest.id, first.id]
    assert "will be lost when the command stops" in answers[0]["warning"]
    assert (answers[1]["warning"], len(first.view.hand)) == (None, 12)


def line(seed, name):
    game = play_on(Game(seed=seed))
    return game_line(game.rules, "hand", game.history, [name] * 4)


def followed(client, **expected):
    about = settled(lambda: client.get("file"), lambda about: expected.items() <= about.items())
    return about, settled(lambda: client.review("hands?analyse=false"), lambda listed: not listed.get("reading", True))


@pytest.mark.filterwarnings("ignore::hearts_env.records.CutShortWarning")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_game_is_listed_once_its_line_is_whole(tmp_path, encoding):
    lines, path = (
        [line(seed, f"runs/{run}/one/checkpoints/0320.safetensors") for seed, run in enumerate("ab")],
        tmp_path / "f",
    )
    whole = "".join(lines).replace("\n", "\r\n").encode(encoding)
    path.write_bytes(whole[:-301])
    with serving(replay_app(Review(str(path), ["ducker"]))) as client:
        before, listed = followed(client, games=1)
        assert listed["players"] == ["one/320"]
        with path.open("ab") as file:
            file.write(whole[-301:])
        after, listed = followed(client, games=2, trouble=None)
        assert (after["id"], listed["players"]) == (before["id"], ["a/one/320", "b/one/320"])
        assert client.review("games/1/hands/1")["names"][0] == "a/one/320 0"


@pytest.mark.parametrize("seeds", [[5, 6, 7], [0, 6, 2], [0], [5, 1, 2, 3]], ids=str)
def test_a_replaced_file_is_never_mixed_with_the_old(tmp_path, seeds):
    (path := tmp_path / "games.jsonl").write_text("".join(line(seed, "old") for seed in range(3)))
    review = Review(str(path), ["ducker"])
    with serving(replay_app(review)) as client:
        old, _ = followed(client)
        path.write_text("")
        about = settled(lambda: client.get("file"), lambda about: about["trouble"])
        assert (about["id"], "holds no whole game" in about["trouble"]) == (old["id"], True)
        path.write_text("".join(line(seed, "old") for seed in seeds))
        with pytest.raises(FileReplacedError):
            review.saved(3)
        _, listed = followed(client, trouble=None)
        assert [tuple(row["scores"]) for row in listed["rows"]] == [saved.totals for saved in read_games(path)]
        assert client.get(f"reviews/{old['id']}/games/1/hands/1") == {"error": "The file has been replaced."}
