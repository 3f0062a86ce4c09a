"""Each seat's chance of winning a game from given totals.

Hands are independent but for the totals. So a hand of a whole game can be paid the change that it makes in this chance:
in expectation those payments add up to the `win` reward, less a constant, without waiting ten hands for it.
As with that reward, partners share a win: their team's chance is the sum of theirs.
"""

import functools
from typing import Any

import numpy as np

from hearts_agents.neural.expert import Expert
from hearts_agents.scripted import ScriptedAgent
from hearts_env import BatchEnv, Rules
from hearts_env.kernels.jit import kernel
from hearts_env.kernels.rules.chance import draw
from hearts_env.kernels.rules.scoring import exact_total, game_ends, standings
from hearts_env.kernels.rules.table import pack_rules

TRIALS, TRIALS_A_PLAY_OUT = 400, 32
TYPICAL_HANDS = 400  # After a play-out, the rest of the game is drawn from so many.
HORIZON = 40  # Hands. A game that is further from its end goes to whoever leads by then.


def win_probabilities(
    rules: Rules, scores: np.ndarray, totals: np.ndarray, seeds: Any, trials: int = TRIALS
) -> np.ndarray:
    """`[len(totals), players]`, from playing on with hands drawn from `scores`, which are not adjusted.

    `seeds` is one, or one for each row. Rows with the same meet the same hands, so their differences are less noisy.
    """
    chances, teams = np.zeros(totals.shape, np.float32), np.array(rules.team_seats)
    scores, starts = np.ascontiguousarray(scores[:, teams[:, 0]]), np.zeros(len(totals), np.uint64) + np.uint64(seeds)
    scratch = np.empty(1, np.uint64), np.empty(rules.players, np.int64)
    _play_on(pack_rules(rules), np.ascontiguousarray(totals), teams, scores, starts, trials, *scratch, chances)
    return chances


def win_chances(ended: BatchEnv, seats: np.ndarray, seeds: np.ndarray, scripted: bool) -> np.ndarray:
    """For each seat's team, once its hand is played out, if later hands go as between `heuristic`s, or `expert-v2`s."""
    rules, totals, over = ended.rules, ended.totals(), ended.done()
    chances = win_probabilities(rules, _typical_scores(rules, scripted), totals, seeds, TRIALS_A_PLAY_OUT)
    lowest = totals[over] == totals[over].min(axis=1, keepdims=True)
    chances[over] = lowest / lowest.sum(axis=1, keepdims=True)
    return np.minimum(chances[ended.rows, seats] * rules.team_size, 1)


@functools.lru_cache(maxsize=16)
def _typical_scores(rules: Rules, scripted: bool) -> np.ndarray:
    batch = BatchEnv(TYPICAL_HANDS, rules, seed=0)
    batch.start()
    (ScriptedAgent("heuristic") if scripted else Expert(name="expert_v2")).play_on(batch, batch.rows)
    return batch.scores(adjusted=False)


@kernel
def _play_on(
    packed: np.ndarray,
    totals: np.ndarray,
    teams: np.ndarray,
    scores: np.ndarray,
    starts: np.ndarray,
    trials: int,
    stream: np.ndarray,
    running: np.ndarray,
    chances: np.ndarray,
) -> None:
    """`scores` are by team, and each hand that is drawn gives them to the teams in a random turn."""
    rules = packed[0]
    for row in range(len(totals)):
        for trial in range(trials):
            stream[0] = starts[row] + np.uint64(trial << 32)
            for seat in range(rules.players):
                running[seat] = totals[row, seat]
            best = sharing = 0
            for _ in range(HORIZON):
                hand, turned = draw(stream, len(scores)), draw(stream, len(teams))
                for team in range(len(teams)):
                    score = scores[hand, team + turned - len(teams) * (team + turned >= len(teams))]
                    total = exact_total(rules, running[teams[team, 0]] + score)
                    for member in range(rules.team_size):
                        running[teams[team, member]] = total
                best, sharing, worst = standings(running, rules)
                if game_ends(rules, sharing, worst):
                    break
            for seat in range(rules.players):
                chances[row, seat] += (running[seat] == best) / (sharing * trials)
