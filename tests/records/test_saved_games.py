"""Writing games and reading them back, from clean files and from those that people and crashes leave."""

import copy
import dataclasses
import itertools
import json
import multiprocessing
import pickle
import random
import re
import subprocess
import sys
import time
import tracemalloc

import pytest

from env.playing import VARIANTS, play_on, random_house_rules, random_rules, team_totals, views
from hearts_env import Game, HeartsError, Rules, card_name, parse_card
from hearts_env.records import (
    CutShortWarning,
    RecordError,
    RecordWriter,
    notation,
    read_games,
)
from records.saving import FIXTURE, read, save

LINES = FIXTURE.read_text("utf-8").splitlines()
LONG_NOTE = "♠\u2028\x85" * 30_000  # Longer than a block that is read, with what `splitlines` would break at.


def test_version_1_still_reads():
    games = list(read_games(FIXTURE))
    assert [(game.totals, game.done, game.truncated, len(list(game.moves()))) for game in games] == [
        ((0, 4, 14, 8), True, False, 64),
        ((107, 49, 26, 26), True, False, 245),
        ((14, 18, 0, 8, 2, 10, 0), True, False, 119),
        ((5, 19, 17, -9), True, True, 128),
        ((0, 0, 0), False, False, 15),
    ]
    assert games[0].players == ("Zoë", "random", "random", "random")
    assert games[1].hands[0].moon_action == 53
    assert games[2].rules == Rules.preset("cancellation", players=7)


def test_a_replay_passes_through_the_very_positions_of_the_game(path):
    rng, played = random.Random(0), []
    for rules in [
        *VARIANTS.values(),
        *(random_rules(rng) for _ in range(50)),
        *(random_house_rules(rng) for _ in range(40)),
    ]:
        whole = rules.max_hands < 10
        totals = team_totals(rules, [rng.randint(-5, 9) for _ in range(rules.players)])
        offset = rng.choice(rules.pass_offsets)
        game, seen = Game(rules, "game" if whole else "hand", len(played), totals=totals, pass_offset=offset), []
        while not game.done:
            seen.append((game.view(game.turn), rng.choice(game.legal_actions())))
            game.step(seen[-1][1])
        played.append((save(path, game), seen))
    for saved, (game, seen) in zip(read_games(path), played, strict=True):
        assert (saved.hands, saved.totals, saved.truncated) == (game.history, game.totals, game.truncated)
        assert [(position.view(position.turn), action) for position, action in saved.moves()] == seen
    assert any(game.truncated for game, _ in played)
    assert {hand.moon_action for game, _ in played for hand in game.history} == {None, 52, 53}


def test_a_game_that_starts_at_an_offsets_second_place_in_the_cycle(path):
    game = play_on(Game(Rules(pass_offsets=[1, 2, 1, 3], target_score=1000), "game", 0), 64 * 5)
    RecordWriter(path).write(game.rules, "game", game.history[2:])
    (saved,) = read_games(path)
    assert (saved.hands, saved.done) == (game.history[2:], False)
    assert next(saved.moves())[0].view(0).pass_index == 2


def test_a_thousand_hands_fit_on_a_line(path):
    rules = Rules.preset("cancellation", players=10)
    hand = play_on(Game(rules, seed=0, pass_offset=1)).history
    assert len(notation.game_line(rules, "game", hand * 1000)) < notation.MAX_LINE / 10
    with pytest.raises(HeartsError, match="too long to save"):
        RecordWriter(path).write(rules, "game", hand, ["x" * (notation.MAX_LINE // 10)] * 10)
    assert path.read_bytes() == b""


def respelled(spell):
    return lambda text: re.sub(r"\b[2-9TJQKA][CDHS]\b", lambda code: spell(code[0]), text).encode()


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode("utf-16-be"),
        lambda text: text.replace('"episode"', '"notes": "\ud800", "episode"').encode("utf-16", "surrogatepass"),
        lambda text: text.replace('"episode"', f'"notes": "{LONG_NOTE}", "episode"').encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: ("\n" + text.replace("\n", "\n \t\n\ufeff")).encode(),
        lambda text: text.rstrip().encode(),
        lambda text: text.encode() + bytes(500),
        lambda text: text.replace('"subtract"', '"Subtract"').replace('"episode"', '"notes": [1], "episode"').encode(),
        respelled(str.lower),
        respelled(lambda code: card_name(parse_card(code))),
        respelled(lambda code: code.replace("T", "10")),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(path, rewrite):
    path.write_bytes(rewrite(FIXTURE.read_text("utf-8")))
    assert read(path) == read(FIXTURE)


@pytest.mark.parametrize(
    ("line", "old", "new", "reason"),
    [
        (0, "2C 8C 6C 4C", "2C 7D 6C 4C", "hand 1: trick 1: player_3 must follow clubs"),
        (0, "2C 8C 6C 4C", "2C 8C 6C", "trick 1: a trick has 4 cards, not 3"),
        (0, '[3, "7D', '[1, "7D', "trick 2: player_3 has the lead, not player_1"),
        (0, '[3, "7D AD 9D KD"]', '"7D AD 9D KD"', "trick 2: expected the leader and the cards"),
        (0, ', [3, "JD KH KC 3S"]', "", "stops after 12 of 13 tricks"),
        (0, "KD 3H 2C", "KD 3H AS", "the pass: player_0 does not hold A♠"),
        (0, "KD 3H 2C", "KD 3H", "player_0 passes 2 cards, not 3"),
        (0, "2C 6C QC", "2C 2C QC", "the deal has 2♣ twice"),
        (0, "2C 6C QC", "2C 1X QC", "'1X' is not a card"),
        (0, "[0, 4, 14, 8]", "[0, 4, 8, 14]", "the play gives [0, 4, 14, 8]"),
        (0, '"scores"', '"moon": "add", "scores"', "nobody had one to make"),
        (0, '"scores"', '"score"', "did you mean 'scores'?"),
        (0, '"version": 1', '"version": 2', "format version 2"),
        (0, '"hearts-game"', '"chess"', "not a saved game"),
        (0, '"ties"', '"tie"', "rules: there is no rule 'tie'"),
        (0, '"Zoë"', "7", "players must be names"),
        (0, '"hands": [', '"hands" [', "a JSON object on each line"),
        (0, '"Zoë"', "[" * 100_000, "recursion limit"),
        (1, '"moon": "subtract", ', "", "player_0 shot the moon"),
        (1, '"pass_offset": 3', '"pass_offset": 2', "hand 3: pass_offset is 2, but the rules call for 3"),
        (1, '"episode": "game"', '"episode": "game", "notes": 0}, {', "trailing characters"),
        (3, '"max_hands": 2', '"max_hands": 1', "hand 2: the game ended with hand 1"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_fault_is_reported_with_its_line_and_reason(path, line, old, new, reason):
    assert old in LINES[line]
    path.write_text(f"{LINES[0]}\n\n{LINES[line].replace(old, new, 1)}\n", "utf-8")
    games = read_games(path)
    assert next(games).line == 1
    with pytest.raises(RecordError, match=f"games.jsonl, line 3: .*{re.escape(reason)}") as caught:
        next(games)
    assert pickle.loads(pickle.dumps(caught.value)).line == 3


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_lines_are_counted_across_the_blocks_that_are_read(path, encoding):
    path.write_bytes((" \r\n" * 70_000 + LINES[0] + "\r\n[]").encode(encoding))
    games = read_games(path)
    assert next(games).line == 70_001
    with pytest.raises(RecordError, match="line 70002: this is not a saved game"):
        next(games)


def test_the_deal_must_move_left(path):
    values = json.loads(LINES[3])
    values["hands"][1]["dealer"] = values["hands"][0]["dealer"]
    path.write_text(json.dumps(values))
    with pytest.raises(RecordError, match=r"hand 2: dealer is \d, but the deal moves left"):
        read(path)


def test_any_value_anywhere_gives_a_game_or_a_record_error(path):
    def places(values):
        for key in values if isinstance(values, dict) else range(min(len(values), 2)):
            yield values, key
            if isinstance(values[key], dict | list):
                yield from places(values[key])

    refused = 0
    for game in map(json.loads, (LINES[0], LINES[4])):
        for holder, key in list(places(game)):
            kept = holder[key]
            for holder[key] in (None, True, -1, 10**30, 1.5, "", "x", [], [[]], {}, {"a": 1}):
                path.write_text(json.dumps(game))
                try:
                    assert len(read(path)) == 1
                except RecordError:
                    refused += 1
            holder[key] = kept
    assert refused > 500


def test_a_cut_at_any_byte_loses_only_its_own_game(path):
    whole, line = LINES[4].encode(), LINES[0].encode()
    path.write_bytes(b"\n".join([whole, *(line[:cut] for cut in range(1, len(line)))]))
    with pytest.warns(CutShortWarning, match=r"line \d+ is cut short") as caught:
        assert read(path) == read(FIXTURE)[4:]
    assert len(caught) == len(line) - 1


def test_appending_after_a_crash_loses_nothing(path):
    writer, game = RecordWriter(path), play_on(Game(seed=0))
    path.write_text(f"{LINES[0]}\n{LINES[1][:500]}", "utf-8")  # Another process died while this one was running.
    writer.write(game.rules, "hand", game.history)
    with pytest.warns(CutShortWarning, match="line 2"):
        assert [saved.hands for saved in read(path)] == [read(FIXTURE)[0].hands, game.history]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_full_disk_leaves_the_earlier_games_as_they_were(path):
    path.write_bytes(before := FIXTURE.read_bytes())
    script = f"""
import resource
from hearts_env.records import RecordWriter, read_games
saved = next(read_games({str(path)!r}))
resource.setrlimit(resource.RLIMIT_FSIZE, ({len(before) + 100},) * 2)
RecordWriter({str(path)!r}).write(saved.rules, "hand", saved.hands)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert f"HeartsError: cannot save games to {path}: File too large" in done.stderr
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "content",
    [b'{"kind": "run folder"}', b'{\n  "results": []\n}\n', (0x0A20).to_bytes(8, "little") + b'{"w": {"shape": []}}'],
)
def test_games_are_not_added_to_other_json_or_to_a_checkpoint_that_looks_like_it(path, content):
    path.write_bytes(content)
    with pytest.raises(HeartsError, match="something other than saved games"):
        RecordWriter(path)


@pytest.mark.parametrize("first", ['{"form', json.dumps({"notes": [{}] * 2000} | json.loads(LINES[0]))], ids=len)
def test_games_are_added_after_a_first_game_that_is_cut_short_or_reordered(path, first):
    path.write_text(first)
    game = save(path, play_on(Game(seed=0)))
    assert path.read_text() == first + "\n" + notation.game_line(game.rules, "hand", game.history)


def append_many(writer, game, name):
    for _ in range(25):
        writer.write(game.rules, "game", game.history, [name * 20_000] * 4)  # Far longer than a write buffer.


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_processes_share_a_file(path):
    writer, game = RecordWriter(path), play_on(Game(episode="game", seed=0), 64)
    copies = {"a": writer, "b": copy.deepcopy(writer), "c": pickle.loads(pickle.dumps(writer))}
    context = multiprocessing.get_context("fork")
    workers = [context.Process(target=append_many, args=(each, game, name)) for name, each in copies.items()]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert sorted(saved.players[0][0] for saved in read_games(path)) == sorted("abc" * 25)


def test_wrong_files_are_named_and_left_alone(path, tmp_path):
    path.write_text("my thesis")
    with pytest.raises(HeartsError, match="something other than saved games"):
        RecordWriter(path)
    assert path.read_text() == "my thesis"
    with pytest.raises(HeartsError, match="cannot save games to"):
        RecordWriter(tmp_path)
    with pytest.raises(HeartsError, match=r"cannot read .*absent"):
        read(tmp_path / "absent")
    path.write_bytes(LINES[0].encode("cp1252"))
    with pytest.raises(RecordError, match="line 1: invalid unicode"):
        read(path)


def test_a_line_over_the_limit_is_refused(path):
    path.write_text('{"notes": "' + "x" * notation.MAX_LINE)
    with pytest.raises(RecordError, match="line 1: the line is longer than the limit of 16,000,000"):
        read(path)


def test_memory_does_not_grow_with_the_file(path):
    def peak(games):
        path.write_text((LINES[4].replace("human", "x" * 50_000) + "\n") * games, "utf-8")
        tracemalloc.start()
        try:
            assert sum(1 for _ in read_games(path)) == games
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)  # Fills the caches.
    assert peak(50) < 2 * peak(5)


def test_a_hand_of_a_long_game_starts_as_quickly_as_one_of_a_short_game():
    def seconds(hands):
        moves = dataclasses.replace(saved, hands=saved.hands * hands, unfinished=broken_off).moves()
        times = []
        for _ in range(5):
            began = time.process_time()
            assert len(list(itertools.islice(moves, 64))) == 64
            times.append(time.process_time() - began)
        return min(times)

    saved = dataclasses.replace(read(FIXTURE)[0], episode="game", rules=Rules(pass_offsets=[2]))
    broken_off = read(FIXTURE)[4].unfinished
    assert seconds(1_000_000) < 3 * seconds(5) + 0.002


def test_a_position_is_a_game_of_its_own():
    positions = [game for game, _ in next(read_games(FIXTURE)).moves()]
    before = views(positions[21])
    assert play_on(positions[20]).done
    assert views(positions[21]) == before
