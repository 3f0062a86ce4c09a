"""Random play on each of the environments."""

import random

import gymnasium

from hearts_agents.bench.race import Work
from hearts_agents.seating.loading import load_player
from hearts_env import BatchEnv, env
from hearts_env.layout import Observation


def batch_decisions(
    games: int, rules: str = "standard", threads: int = 1, observation: Observation = "summary"
) -> Work:
    batch = BatchEnv(games, rules, observation=observation, seed=0, threads=threads)
    batch.reset()
    hand = len(batch.rules.deck) + batch.rules.players * batch.rules.pass_count

    def play_about_a_hand() -> int:  # So that every phase counts, even if there is time for one call only.
        for _ in range(hand):
            step = batch.step(batch.sample_actions())  # Held through the next step, as in any learner's loop.
        return len(step.seat) * hand

    return play_about_a_hand


def compiled_hands(games: int = 256) -> Work:
    batch, player = BatchEnv(games, seed=0), load_player("random")

    def play_hands() -> int:
        batch.start()
        player.play_on(batch, batch.rows)
        return games

    return play_hands


def aec_decisions() -> Work:
    hearts, chance = env(), random.Random(0).random
    hearts.reset(seed=0)

    def play_hand() -> int:
        hearts.reset()
        decisions = 0
        for _ in hearts.agent_iter():
            observation, _, terminated, truncated, _ = hearts.last()
            if terminated or truncated:
                hearts.step(None)
            else:
                legal = observation["action_mask"].nonzero()[0]
                hearts.step(legal[int(chance() * len(legal))])
                decisions += 1
        return decisions

    return play_hand


def vector_decisions(games: int, observation: Observation = "summary") -> Work:
    """The learner's decisions against three `heuristic` players. It plays a random legal card."""
    envs = gymnasium.make_vec("hearts_env/Hearts-v0", games, opponents="heuristic", observation=observation)
    envs.reset(seed=0)

    def play_about_a_hand() -> int:
        for _ in range(16):
            envs.step(envs.sample_actions())  # type: ignore[attr-defined]
        return games * 16

    return play_about_a_hand
