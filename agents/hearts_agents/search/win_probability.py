"""Each seat's chance of winning a game from given totals.

Hands are independent but for the totals. So a hand of a whole game can be paid the change that it makes in this chance:
in expectation those payments add up to the `win` reward, less a constant, without waiting ten hands for it.
As with that reward, partners share a win: their team's chance is the sum of theirs.
"""

import numpy as np

from hearts_env import Rules
from hearts_env.kernels.jit import kernel
from hearts_env.kernels.rules.chance import draw
from hearts_env.kernels.rules.scoring import exact_total, game_ends, standings
from hearts_env.kernels.rules.table import pack_rules

TRIALS = 400
HORIZON = 40  # Hands. A game that is further from its end goes to whoever leads by then.


def win_probabilities(
    rules: Rules, scores: np.ndarray, totals: np.ndarray, luck: int, trials: int = TRIALS, groups: int = 1
) -> np.ndarray:
    """`[len(totals), players]`, from playing on with hands drawn from `scores`, which are not adjusted.

    The totals in each of so many equal `groups` meet the same runs of hands, so their differences are less noisy.
    """
    chances = np.zeros(totals.shape, np.float32)
    teams, totals = np.array(rules.team_seats), np.ascontiguousarray(totals)
    scores = np.ascontiguousarray(scores[:, teams[:, 0]])
    starts = np.random.SeedSequence(luck).generate_state(groups * trials, np.uint64).reshape(groups, trials)
    running = np.empty(totals.shape[1], np.int64)
    _play_on(pack_rules(rules), totals, teams, scores, starts, np.empty(1, np.uint64), running, chances)
    return chances


@kernel
def _play_on(
    packed: np.ndarray,
    totals: np.ndarray,
    teams: np.ndarray,
    scores: np.ndarray,
    starts: np.ndarray,
    luck: np.ndarray,
    running: np.ndarray,
    chances: np.ndarray,
) -> None:
    """`scores` are by team, and each hand that is drawn gives them to the teams in a random turn."""
    rules = packed[0]
    for row in range(len(totals)):
        for start in starts[row * len(starts) // len(totals)]:
            luck[0] = start
            for seat in range(rules.players):
                running[seat] = totals[row, seat]
            best = sharing = 0
            for _ in range(HORIZON):
                hand, turned = draw(luck, len(scores)), draw(luck, len(teams))
                for team in range(len(teams)):
                    score = scores[hand, team + turned - len(teams) * (team + turned >= len(teams))]
                    total = exact_total(rules, running[teams[team, 0]] + score)
                    for member in range(rules.team_size):
                        running[teams[team, member]] = total
                best, sharing, worst = standings(running, rules)
                if game_ends(rules, sharing, worst):
                    break
            for seat in range(rules.players):
                chances[row, seat] += (running[seat] == best) / (sharing * starts.shape[1])
