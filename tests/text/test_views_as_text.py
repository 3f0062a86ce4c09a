"""`View.to_text`, and the PettingZoo wrapper."""

import dataclasses
import pickle
import random

import pytest
from pettingzoo.test import seed_test

import hearts_env
from env.playing import VARIANTS, random_house_rules
from hearts_env import Game, HeartsError, IllegalActionError, Rules, TextWrapper, card_name
from hearts_env.cards import action_names


def midway():
    game = Game(episode="game", seed=0)
    for _ in range(64 + 12 + 6):
        game.step(game.legal_actions()[0])
    return game.view(game.turn)


def test_every_field_of_a_view_and_of_its_rules_changes_the_text():
    view = midway()
    facts = {"episode": "hand", "phase": "moon", "shooter": 0, "adjustments": (0, 1, 0, 0), "leftovers": (3,)}
    facts |= {name: not getattr(view, name) for name in ("hearts_broken", "truncated")}
    numbers = ("seat", "turn", "dealer", "pass_offset", "pass_index", "pick_count", "leader", "hands_played")
    facts |= {name: (getattr(view, name) + 1) % 4 for name in numbers}
    facts |= {name: getattr(view, name)[1:] for name in ("hand", "legal_actions", "passed", "received", "plays")}
    facts |= dict.fromkeys(("points", "scores", "totals"), (99, 0, 0, 0))
    assert {*facts, "rules"} == {field.name for field in dataclasses.fields(view)}
    rules = {
        **{"players": 3, "decks": 2, "removed": ["2D"], "target_score": 50, "pass_offsets": [1, 3, 0, 2]},
        **{"pass_count": 2, "moon": "add", "queen_breaks_hearts": "never", "opening_lead": "any_club"},
        **{"card_points": {"JD": -10}, "no_trick_bonus": -5, "ties": "play_on", "max_hands": 9},
        **{"leftovers": "refuse", "teams": [0, 1, 2, 3], "exact_totals": {100: 50}, "unpassable": ["QS"]},
        **{field.name: not field.default for field in dataclasses.fields(Rules) if field.type is bool},
    }
    assert set(rules) == {field.name for field in dataclasses.fields(Rules)}
    lenient = Rules(leftovers="first_trick", opening_lead="dealer_left", pass_offsets=[1, 2, 0])
    variants = [lenient, *(dataclasses.replace(lenient, **{name: value}) for name, value in rules.items())]
    changes = [{}, *({name: value} for name, value in facts.items()), *({"rules": each} for each in variants)]
    assert len({dataclasses.replace(view, **change).to_text() for change in changes}) == len(changes)


def test_views_with_the_same_text_are_equal_and_each_legal_move_is_read_back():
    rng, seen, space = random.Random(0), {}, TextWrapper(hearts_env.env()).observation_space("player_0")
    for seed, rules in enumerate([*VARIANTS.values(), *(random_house_rules(rng) for _ in range(10))]):
        game = Game(dataclasses.replace(rules, max_hands=2), rng.choice(["hand", "game"]), seed)
        while not game.done:
            view = game.view(game.turn)
            move = rng.choice(view.to_text().rpartition("Legal moves: ")[2].split())
            game.step(action := view.parse_action(move))
            assert action_names([action]) == move
            for each in (view, game.view(0)):
                assert seen.setdefault(each.to_text(), each) == each
        assert game.view(0).to_text() in space


def test_the_text_shows_the_history_and_no_hidden_card():
    view = midway()
    facts = view.to_text().partition("You are")[2]
    known = {*view.hand, *view.passed, *view.received, *(card for _, card in view.plays)}
    assert {card for card in range(52) if f" {card_name(card)}" in facts} == known
    assert f"Trick 2, so far: player_{view.trick[0][0]} {card_name(view.trick[0][1])}, " in facts
    assert "the standard ones: card points: JD is -10." in Game("omnibus").view(0).to_text()


def test_the_wrapper_plays_and_pays_as_the_env_does():
    worded, plain = TextWrapper(hearts_env.env()), hearts_env.env()
    worded.reset(seed=3), plain.reset(seed=3)
    for agent in plain.agent_iter():
        (text, *outcome), view = worded.last(), plain.game.view(int(agent[-1]))
        assert (text, *outcome) == (view.to_text(), *plain.last()[1:])
        action = max(view.legal_actions, default=None)
        plain.step(action)
        worded.step(None if action is None else f"Let me think.\n\nI play the **{card_name(action)}**.")
    assert not worded.agents


def test_a_bad_reply_raises_and_changes_nothing():
    env = TextWrapper(hearts_env.env())
    with pytest.raises(HeartsError, match=r"call reset\(\) first"):
        env.step("QS")
    env.reset(seed=0)
    before = env.last()
    with pytest.raises(IllegalActionError, match="names no move"):
        env.step("Hmm.")
    assert env.last() == before
    with pytest.raises(HeartsError, match=r"wraps hearts_env\.env\(\), not HeartsParallelEnv"):
        TextWrapper(hearts_env.parallel_env())


@pytest.mark.filterwarnings("error")
def test_a_bad_reply_can_forfeit():
    env = TextWrapper(hearts_env.env(on_illegal="forfeit"))
    env.reset(seed=0)
    with pytest.raises(HeartsError, match="must be text"):  # A fault of the program, and not of the model.
        env.step(3)
    env.step("Hmm.")
    _, reward, terminated, _, info = env.last()
    assert (reward, terminated, info["illegal"], sum(env.rewards.values())) == (-27, True, True, -27)
    assert "names no move" in info["reason"]


def test_the_wrapper_pickles_and_passes_pettingzoos_seed_test():
    env = TextWrapper(hearts_env.env(on_illegal="forfeit"))
    env.reset(seed=0)
    assert pickle.loads(pickle.dumps(env)).last() == env.last()
    seed_test(lambda: TextWrapper(hearts_env.env(on_illegal="forfeit")), 5)
