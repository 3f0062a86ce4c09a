"""Policy-space response oracles (PSRO; Lanctot et al. 2017, arXiv:1711.00832) on nine-card Hearts.

Each round trains a best response to a mixture of the population, adds it, and solves the game between the members for
the next mixture.

python examples/psro.py --seed 0
"""

import itertools
from pathlib import Path

import numpy as np
import tyro
from scipy.special import softmax

import hearts_agents

RULES, PLAYERS = "mini", 3


def add_payoffs(payoffs: np.ndarray, population: list[str], deals: int, seed: int) -> np.ndarray:
    """`payoffs[a, b, c]` is the margin of member a, with b on its left and c on its right."""
    payoffs = np.pad(payoffs, (0, 1), constant_values=np.nan)
    for table in itertools.product(range(len(population)), repeat=PLAYERS):
        if np.isnan(payoffs[table]):
            found = hearts_agents.play([population[member] for member in table], rules=RULES, deals=deals, seed=seed)
            for seat, margin in enumerate(found.margins):
                payoffs[table[seat:] + table[:seat]] = margin
    return payoffs


def meta_strategy(payoffs: np.ndarray, temperature: float) -> np.ndarray:
    """A logit equilibrium, by smooth fictitious play. Responses to an exact equilibrium tend to overfit to it."""
    weights = np.full(len(payoffs), 1 / len(payoffs))
    for step in range(2, 2000):
        weights += (softmax(payoffs @ weights @ weights / temperature) - weights) / step
    return weights


def psro(
    rounds: int = 5,
    hands: int = 60_000,
    deals: int = 3000,
    temperature: float = 0.2,
    seed: int = 0,
    out: Path | None = None,
) -> list[float]:
    """`hands` are for each best response, and `deals` for each table of members. Return each round's NashConv."""
    population, payoffs, nash_convs = ["random"], np.zeros((0,) * PLAYERS), []
    run = None
    for number in range(rounds + 1):
        payoffs = add_payoffs(payoffs, population, deals, seed)
        mixture = dict(zip(population, meta_strategy(payoffs, temperature).tolist(), strict=True))
        nash_convs.append(hearts_agents.exploitability(mixture, RULES).nash_conv)
        print(f"Round {number}: NashConv {nash_convs[-1]:.2f}", flush=True)
        if number < rounds:
            run = hearts_agents.train(
                "exploit",
                exploit=mixture,
                rules=RULES,
                hands=hands,
                batch_hands=256,
                minibatch=512,
                init=run,  # It learns faster from the last response.
                entropy=0.15,
                final_entropy=0.15 * 0.7**number,  # Soft responses come first, and leave less to exploit.
                seed=1000 * seed + number,
                out=Path(out or f"runs/psro-{seed}", str(number)),
                evaluations=0,
                quiet=True,
            )
            population.append(f"sampled+{run}")
    return nash_convs


if __name__ == "__main__":
    tyro.cli(psro)
