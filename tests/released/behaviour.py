"""What is compared with the first release. Its answers are in `expected_1.json.gz`, which is never regenerated."""

import random

import numpy as np

import hearts_agents
from hearts_env import BatchEnv, Game, Rules


def positions(rules, every):
    """Views of the seat to act, through two hands of random play from uneven totals."""
    game, rng = Game(rules, "game", 3, totals=range(0, 7 * rules.players, 7)), random.Random(3)
    for turn in range(2 * len(rules.deck)):
        if turn % every == 0:
            yield game.view(game.turn)
        game.step(rng.choice(game.legal_actions()))


def expert_play(preset):
    expert = hearts_agents.load("expert-v1")
    return [
        [expert.act(view), *expert.probabilities(view)[list(view.legal_actions)], *expert.belief(view)[:, 49]]
        for view in positions(Rules.preset(preset), 3)
    ]


def agent_play(agent):
    return [[agent.act(view), *agent.probabilities(view)] for view in positions(Rules(), 9)]


def seat_play(env):
    rows = []
    for _ in range(40):
        observation, reward, terminated, *_ = env.step(env.unwrapped.view().legal_actions[0])
        rows.append([reward, observation["observation"] @ np.arange(481)])
        if terminated:
            env.reset()
    return rows


def game_play(game):
    while not game.done:
        game.step(game.legal_actions()[-1])
    return [[*hand.actions, *hand.totals] for hand in game.history]


def batch_play(batch):
    """The first release wrote each step over the last, so all that it stored is the last step's rewards."""
    return [batch.step(batch.sample_actions()).rewards.ravel() for _ in range(70)][-1:] * 70


PICKLES = {
    "network": agent_play,
    "edited_network": agent_play,
    "own_network": agent_play,
    "expert": agent_play,
    "search": lambda agent: [[agent.act(view) in view.legal_actions, agent.budget] for view in positions(Rules(), 30)],
    "seat_env": seat_play,
    "game": game_play,
    "history": lambda hands: [hand.actions for hand in hands],
    "view": lambda view: [list(str(view).encode())],
    "layout": lambda layout: [[part.start for part in layout.slices.values()]],
    "batch": batch_play,
    "saved_game": lambda saved: [[action, game.turn] for game, action in saved.moves()],
}


def batch_agent_play(player):
    batch = BatchEnv(3, seed=0)
    batch.reset()
    return player.play_out(batch).tolist()


def moves_of(agent):
    getattr(agent, "reset", int)()
    return [[agent.act(view)] for view in positions(Rules(), 30)]


# Made by the release after the first, whose answers are stored with them.
LATER_PICKLES = {
    "batch_agent": batch_agent_play,
    "batch_agent_with_memory": batch_agent_play,
    "sampled": moves_of,
    "sampled_with_memory": moves_of,
    "network": moves_of,
    "seat_env_with_memory": seat_play,
}
