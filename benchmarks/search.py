"""What search gains over `expert-v2`, alone against three, and in what time. It draws docs/search.png.

python benchmarks/search.py
"""

from pathlib import Path

import numpy as np

from hearts_agents import evaluate
from hearts_agents.report.figures import figure_bytes, line_style, new_figure

DEALS = {100: 2000, 700: 2000, 6000: 1000}  # By budget.


def alone(spec, deals, seed):
    return evaluate(spec, "expert-v2", seating="alone", deals=deals, seed=seed, threads=1)


def times_as_long(budget):
    """The two take turns, since a machine's speed drifts. The first turns load the kernels."""
    turns = {"expert-v2": 1000, f"search@{budget}+expert-v2": max(20_000 // budget, 4)}
    seconds = [[alone(*turn, seed).seconds_per_move for turn in turns.items()] for seed in range(9)]
    network, search = np.mean(seconds[1:], axis=0)
    print(f"search@{budget}: {1000 * search:.1f} ms a move, or {search / network:,.0f} times as long", flush=True)
    return search / network


def gain(budget):
    (found,) = alone(f"search@{budget}+expert-v2", DEALS[budget], 100).results
    print(f"search@{budget}: {found.margin:+.2f} ± {found.ci95:.2f}", flush=True)
    return found.margin, found.ci95


if __name__ == "__main__":
    times, gains = list(map(times_as_long, DEALS)), list(map(gain, DEALS))
    with new_figure(4.5, 2.6) as figure:
        (panel := figure.subplots()).errorbar(times, *np.transpose(gains), capsize=2, **line_style(0))
        for budget, time, (margin, _) in zip(DEALS, times, gains, strict=True):
            panel.annotate(f"@{budget}", (time, margin), (5, -10), textcoords="offset points")
        panel.set(xscale="log", xlabel="time for a move, in moves of expert-v2", ylabel="gain (points a hand)")
        panel.set(xlim=(times[0] / 1.5, times[-1] * 2), ylim=(0, None))
        panel.xaxis.set_major_formatter("{x:,.0f}")
        panel.grid(axis="y")
        Path(__file__).parents[1].joinpath("docs", "search.png").write_bytes(figure_bytes(figure, "png"))
