"""Each seat's chance of winning a game from given totals.

Hands are independent but for the totals. So a hand of a whole game can be paid the change that it makes in this chance:
in expectation those payments add up to the `win` reward, less a constant, without waiting ten hands for it.
"""

import numpy as np

from hearts_env.kernels.jit import kernel
from hearts_env.kernels.rules.chance import draw
from hearts_env.kernels.rules.scoring import game_ends, standings
from hearts_env.kernels.rules.table import seat_after
from hearts_env.tables import Tables

TRIALS = 400
HORIZON = 40  # Hands. A game that is further from its end goes to whoever leads by then.


def win_probabilities(tables: Tables, totals: np.ndarray, luck: int, trials: int = TRIALS) -> np.ndarray:
    """`[tables, players]`, from playing on with scores drawn from the hands just scored at `tables`."""
    chances = np.zeros(totals.shape, np.float32)
    scores, running = tables.data["scores"].copy(), np.empty(totals.shape[1], np.int64)
    _play_on(tables.packed, np.ascontiguousarray(totals), scores, np.array([luck], np.uint64), trials, running, chances)
    return chances


@kernel
def _play_on(
    packed: np.ndarray,
    totals: np.ndarray,
    scores: np.ndarray,
    luck: np.ndarray,
    trials: int,
    running: np.ndarray,
    chances: np.ndarray,
) -> None:
    rules = packed[0]
    for row in range(len(totals)):
        for _ in range(trials):
            for seat in range(rules.players):
                running[seat] = totals[row, seat]
            best = sharing = 0
            for _ in range(HORIZON):
                hand, turned = draw(luck, len(scores)), draw(luck, rules.players)
                for seat in range(rules.players):
                    running[seat] += scores[hand, seat_after(rules, seat, turned)]
                best, sharing, worst = standings(running, rules)
                if game_ends(rules, sharing, worst):
                    break
            for seat in range(rules.players):
                chances[row, seat] += (running[seat] == best) / (sharing * trials)
