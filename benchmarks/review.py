"""Check that a review measures what it claims to. docs/analysis.md gives the results.

python benchmarks/review.py ranking --hands 100     # do points lost follow the margins?
python benchmarks/review.py blunders --hands 100    # are the moves that a deep analysis condemns marked, and no others?
python benchmarks/review.py speed --hands 100
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy import stats

from hearts_agents import analyse, evaluate, load
from hearts_agents.analysis import review, review_hand
from hearts_env import Game, action_groups
from hearts_env.records import RecordWriter

PLAYERS = ["expert", "heuristic", "ducker", "random"]
BLUNDER = 3.0  # The fewest points that a blunder loses.
DEEP = 600  # Deals.


def mean(values):
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    return f"{(low + high) / 2:.2f} ± {(high - low) / 2:.2f}"


def saved(path, tables):
    """A hand for each list of players, each from a deal of its own."""
    for seed, names in enumerate(tables):
        game, players = Game(seed=seed), [load(name.removesuffix(" alone"), seed) for name in names]
        while not game.done:
            game.step(players[game.turn].act(game.view(game.turn)))
        RecordWriter(path).write(game.rules, game.episode, game.history, names)
    return path


def ranking(hands):
    """Each player sits alone among three experts. Its margin comes from many more deals."""
    with tempfile.TemporaryDirectory() as folder:
        for name in PLAYERS:
            tables = [np.roll([f"{name} alone", *["expert"] * 3], hand).tolist() for hand in range(hands)]
            (own,) = review(saved(Path(folder, name), tables), f"{name} alone", worst=0, threads=1).players
            (result,) = evaluate(name, "expert", deals=2000, seating="alone", threads=1).results
            print(f"{name}: margin {result.margin:+.2f} ± {result.ci95:.2f}, points lost {own.lost}")
            print(*(f"  {part} {lost}" for part, lost in (own.by_kind | own.by_cause).items()), flush=True)


def speed(hands):
    """The four players share a table, and every seat is reviewed."""
    with tempfile.TemporaryDirectory() as folder:
        path = saved(Path(folder, "games"), [np.roll(PLAYERS, hand).tolist() for hand in range(hands)])
        began = time.process_time()
        print(review(path, threads=1), f"{time.process_time() - began:.0f} s of CPU", sep="\n")
    game, expert, seconds = Game(episode="game", seed=0), load("expert"), []
    analyse(game.view(0), deals=2)  # The first call loads what the others use.
    while not game.history:
        began, view = time.process_time(), game.view(game.turn)
        analyse(view)
        seconds.append(time.process_time() - began)
        game.step(expert.act(view))
    print(f"analyse, at each move of a hand: {np.median(seconds):.2f} s at the median, {max(seconds):.2f} s at most")


def blunders(hands):
    """Three experts and a `heuristic` play. Each choice from trick 6 on is also analysed deeply, in other deals."""
    names, found = ["expert-v2"] * 3 + ["heuristic"], {"expert-v2": [], "heuristic": []}
    for seed in range(hands):
        game, players, losses = Game(seed=seed), [load(name) for name in names], {}
        while not game.done:
            view = game.view(game.turn)
            action = players[view.seat].act(view)
            if len(view.plays) >= 20 and len(action_groups(view)) > 1:
                choices = analyse(view, seed + 1, deals=DEEP).choices
                losses[view.pick_count + len(view.plays)] = next(own.behind for own in choices if action in own.actions)
            game.step(action)
        for move in review_hand(game.history[0], game.rules):
            if move.move in losses:
                found[names[move.seat]].append((losses[move.move], move.mistake))
    for name, moves in found.items():
        lost, marked = np.array(moves).T
        for kind, among in {"blunders": lost >= BLUNDER, "moves that lose under half a point": lost < 0.5}.items():
            print(f"{name}: {marked[among].sum():.0f} of {among.sum()} {kind} are marked")


if __name__ == "__main__":
    checks = {check.__name__: check for check in (ranking, blunders, speed)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("check", choices=checks)
    parser.add_argument("--hands", type=int, default=100)
    arguments = parser.parse_args()
    checks[arguments.check](arguments.hands)
