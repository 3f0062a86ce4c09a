import dataclasses
import itertools
import json
import re
import shlex
import threading
from pathlib import Path

import numpy as np
import pytest

from hearts_agents import analyse, load
from hearts_agents.analysis import review, review_hand
from hearts_agents.analysis.moves import turns
from hearts_agents.cli import main
from hearts_agents.runtime import interrupts
from hearts_env import Game, HeartsError, Rules, action_groups
from hearts_env.cards import ADD_MOON, QUEEN_OF_SPADES, SUBTRACT_MOON, parse_cards
from hearts_env.records import RecordWriter, read_games

PLAYERS = ["expert", "ducker", "random"]
QUICK = {"policy": "heuristic", "effort": 0.1}


def played(specs, seed, rules="standard", **opening):
    game, players = Game(rules, seed=seed, **opening), [load(spec, seed) for spec in specs]
    while not game.done:
        game.step(players[game.turn].act(game.view(game.turn)))
    return game


def save(path, game, names):
    RecordWriter(path).write(game.rules, game.episode, game.history, names)
    return path


@pytest.fixture
def games(tmp_path):
    names = ["runs/a/checkpoints/000000000320.safetensors", "runs/b/checkpoints/000000000320.safetensors", "[b]", "[b]"]
    for seed in range(2):
        save(tmp_path / "my games.jsonl", played(["heuristic", "random", "ducker", "ducker"], seed), names)
    return tmp_path / "my games.jsonl"


@pytest.mark.slow
def test_players_lose_points_in_the_order_of_their_strength(tmp_path):
    for seed, name in itertools.product(range(80), PLAYERS):
        game = played([name, "expert", "expert", "expert"], seed, pass_offset=0)
        save(tmp_path / "games.jsonl", game, [name, "other", "other", "other"])
    found = review(tmp_path / "games.jsonl", PLAYERS, effort=0.1, worst=0)
    assert [own.name for own in found.players] == PLAYERS
    for own in found.players:
        for split in (own.by_kind, own.by_cause):
            assert sum(part.mean for part in split.values()) == pytest.approx(own.lost.mean)


@pytest.mark.slow
def test_a_planted_queen_is_the_worst_move_and_is_put_down_to_the_queen(tmp_path):
    """In most hands: in a few, the queen was lost anyway, or helps a moon."""
    expert, planted, blamed = load("expert"), [], 0
    for seed in range(120):
        game = Game(seed=seed, pass_offset=0)
        while not game.done:
            view = game.view(game.turn)
            action, spades = expert.act(view), [card for _, card in view.trick if card // 13 == 3]
            last_to_low_spades = len(spades) == 3 and max(spades) < QUEEN_OF_SPADES and len(view.plays) < 24
            if last_to_low_spades and QUEEN_OF_SPADES in view.hand and action < QUEEN_OF_SPADES:
                action = QUEEN_OF_SPADES
                planted.append((game, view))
            game.step(action)
    for number, (game, view) in enumerate(planted[:15]):
        names = ["me" if seat == view.seat else "expert" for seat in range(4)]
        (own,) = review(save(tmp_path / f"{number}.jsonl", game, names), "me", worst=1, effort=0.5).players
        for worst in own.worst:
            found = (worst.move, worst.action, worst.kind) == (len(view.plays), QUEEN_OF_SPADES, "follow")
            blamed += found and worst.to_queen > worst.lost / 2 > 2
    assert blamed >= 8


@pytest.mark.slow
def test_a_loss_is_not_overstated_by_choosing_the_luckiest_move():
    """In so few deals, the best estimate is far above the truth."""
    reviewed, naive, true = [], [], []
    for seed in range(48):
        game = played(["heuristic"] * 4, seed, pass_offset=0)
        again = Game(deal=game.history[0].deal, pass_offset=0)
        moves = {move.move: move for move in review_hand(game.history[0], game.rules, seats=[0], **QUICK)}
        for place, action in enumerate(game.history[0].actions):
            if move := moves.get(place):
                few, many = (analyse(again.view(0), deals=deals, policy="heuristic").choices for deals in (19, 500))
                worth = {card: choice.margin for choice in many for card in choice.actions}
                reviewed.append(move.lost)
                true.append(worth[move.best[0]] - worth[action])
                naive.append(next(choice.behind for choice in few if action in choice.actions))
            again.step(action)
    assert abs(np.mean(reviewed) - np.mean(true)) < 0.12 < np.mean(naive) - np.mean(true)


def test_a_review_sees_no_hidden_card():
    hand, rules = played(["random"] * 4, 1, pass_offset=1).history[0], Rules()
    other = Game(deal=[hand.deal[0], hand.deal[2], hand.deal[3], hand.deal[1]], pass_offset=1, dealer=hand.dealer)
    for card in hand.passes[0]:
        other.step(card)
    while not other.done:
        other.step(other.legal_actions()[0])
    one, two = (list(review_hand(each, rules, seats=[0], **QUICK))[:3] for each in (hand, other.history[0]))
    assert one == two
    assert any(move.lost for move in one)


def test_the_order_of_a_pass_does_not_matter_and_no_passed_card_is_advised():
    game = played(["random"] * 4, 4, pass_offset=1)
    hand = game.history[0]
    backwards = dataclasses.replace(hand, passes=tuple(cards[::-1] for cards in hand.passes))
    reviews = [
        [move for move in review_hand(each, game.rules, **QUICK) if move.kind == "pass"] for each in (hand, backwards)
    ]
    one, two = ({move.action: (move.best, move.lost) for move in moves} for moves in reviews)
    assert one == two
    assert [move.action for move in reviews[0]] == list(hand.actions[:12])
    assert not any(set(move.best) & set(hand.passes[move.seat]) for move in reviews[0] if move.lost)


@pytest.mark.parametrize("rules", ["black_maria", Rules.preset("cancellation", players=7)])
def test_every_real_choice_is_reviewed_in_other_variants(rules):
    game = played(["random"] * Game(rules).rules.players, 0, rules)
    hand, kinds = game.history[0], {}
    again = Game(rules, deal=hand.deal, dealer=hand.dealer, pass_offset=hand.pass_offset)
    for place, action in enumerate(hand.actions):
        view = again.view(again.turn)
        if view.seat == 1 and len(action_groups(view)) > 1:
            in_play = "lead" if not view.trick else "follow" if view.trick[0][1] // 13 == action // 13 else "discard"
            kinds[place] = "pass" if view.phase == "pass" else in_play
        again.step(action)
    assert {move.move: move.kind for move in review_hand(hand, game.rules, seats=[1], effort=0.1)} == kinds


def test_a_moon_that_is_added_and_loses_the_game_is_a_mistake(tmp_path):
    deal = [range(13 * suit, 13 * suit + 13) for suit in range(4)]
    game = Game(episode="game", deal=deal, pass_offset=0, totals=[60, 80, 20, 20])
    while not game.done:
        game.step(game.legal_actions()[0])
    found = review(save(tmp_path / "moon.jsonl", game, None), "player_0", **QUICK)
    (worst,) = found.players[0].worst
    assert (worst.action, worst.best, worst.lost) == (ADD_MOON, (SUBTRACT_MOON,), 0)
    assert worst.win_chance_lost > 0.1
    assert "chose to add the moon; better to subtract it" in str(found)


def test_a_review_on_a_thread_can_be_stopped():
    game, stop = played(["random"] * 4, 0), threading.Event()
    moves, token = review_hand(game.history[0], game.rules, **QUICK), interrupts.STOP.set(stop)
    try:
        next(moves)
        stop.set()
        with pytest.raises(interrupts.Cancelled):
            list(moves)
    finally:
        interrupts.STOP.reset(token)


def test_the_command_says_where_the_worst_moves_are(games, capsys):
    with games.open("a") as file:
        file.write('{"format": "hearts-ga')
    flags = ["review", str(games), "--policy", "heuristic", "--effort", "0.1", "--worst", "2"]
    assert main([*flags, "--player", "b/320", "--threads", "2", "--json"]) == 0
    out, err = capsys.readouterr()
    assert "Reviewed 2 of 2 hands" in err
    assert err.count("line 3 is cut short") == 1
    (own,) = json.loads(out)["players"]
    with pytest.warns(UserWarning, match="cut short"):
        saved, everyone = list(read_games(games)), review(games, worst=2, threads=1, **QUICK)
    assert own in everyone.to_dict()["players"]
    assert [each.hands for each in everyone.players if each.name == "[b]"] == [4]
    assert len(own["worst"]) == 2
    for move in own["worst"]:
        *command, file, _, game, _, hand, _, number = shlex.split(move["replay"])
        assert (command, file) == (["hearts", "replay"], str(games))
        assert saved[int(game) - 1].hands[int(hand) - 1].actions[int(number) - 1] == move["action"]
    assert all(words in str(everyone) for words in ("a/320", "b/320's worst moves", "[b]", own["worst"][0]["replay"]))


def test_mistakes_in_asking_are_named(games, tmp_path):
    (tmp_path / "empty.jsonl").touch()
    for path, options, reason in [
        (games, {"players": "b/32"}, "nobody in .* is called 'b/32'; did you mean 'b/320'"),
        (games, {"effort": 0}, "effort must be"),
        (games, {"hands": 0}, "hands must be"),
        (tmp_path / "empty.jsonl", {"players": "me"}, "holds no finished hand"),
        (tmp_path / "missing.jsonl", {}, "cannot read"),
    ]:
        with pytest.raises(HeartsError, match=reason):
            review(path, **options)


def test_the_manuals_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    save("games.jsonl", played(["heuristic"] * 4, 0, pass_offset=0), ["heuristic", "b", "c", "d"])
    manual = (Path(__file__).parents[2] / "docs" / "analysis.md").read_text(encoding="utf-8")
    exec("".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)).replace("view, seed=0", "view, deals=8"), {})
    assert "game won" in capsys.readouterr().out
    command, refusal = re.findall(r"```console\n\$ hearts (.*)\n(.*\n)", manual)[0]
    assert (main(shlex.split(command)), capsys.readouterr().err) == (2, refusal)


def test_a_move_has_one_value_in_a_review_and_in_an_analysis():
    game = played(["random"] * 4, 2, pass_offset=1)
    hand = game.history[0]
    views = {turn.move: turn.view for turn in turns(hand, game.rules, "hand", [1], load("expert"))}
    losses = [move for move in review_hand(hand, game.rules, seats=[1]) if move.lost]
    assert {"pass"} < {move.kind for move in losses}
    for move in losses:
        worth = {card: choice.margin for choice in analyse(views[move.move]).choices for card in choice.actions}
        assert move.lost == pytest.approx(worth[move.best[0]] - worth[move.action], abs=1e-4)


def test_a_blunder_of_the_policys_own_is_marked():
    game = Game(deal=["JT.T752.985.K653", "A986.KQ.A642.AQJ", "74.J9863.QT7.974", "KQ532.A4.KJ3.T82"], pass_offset=0)
    for card in parse_cards(
        "2C 6C QC 9C AC 7C TC 5C JC 4C 8C KC JS 9S 7S 5S TS 8S 4S 3S 9D 6D 7D KD JD 8D 4D TD "
        "3D 5D AD QD 2D JH AH 3C KH 9H 4H 7H QH 8H QS 5H AS 6H 2S 2H 6S 3H KS TH"
    ):
        game.step(card)
    moves = {move.move: move for move in review_hand(game.history[0], game.rules, seats=[1], policy="expert-v2")}
    assert moves[36].mistake
    assert moves[36].lost > 15


@pytest.mark.parametrize(("reply", "marked"), [("KS", False), ("4S", True)])
def test_in_a_whole_game_the_card_that_keeps_it_alive_is_best(reply, marked):
    deal = ["63.5432.5432.A65", "A875.876.876.872", "QJT9.JT9.JT9.T93", "K42.AKQ.AKQ.KQJ4"]
    game, player = Game("standard", "game", 0, deal=deal, pass_offset=0, totals=[30, 60, 95, 46]), load("expert")
    for card in parse_cards("2C 3C KC AC 3S 5S QS"):
        game.step(card)
    best, *_, worst = analyse(game.view(3)).choices
    assert best.actions == tuple(parse_cards("KS"))
    assert best.margin < worst.margin
    game.step(reply)
    while not game.history:
        game.step(player.act(game.view(game.turn)))
    (move,) = (move for move in review_hand(game.history[0], game.rules, "game", seats=[3]) if move.move == 7)
    assert (move.mistake, move.win_chance_lost > 0) == (marked, marked)
