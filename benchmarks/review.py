"""Check that a review measures what it claims to. docs/analysis.md gives the results.

python benchmarks/review.py ranking --hands 100     # do points lost follow the margins?
python benchmarks/review.py blunders --hands 100    # are planted blunders found, and valued rightly?
python benchmarks/review.py bias --hands 30         # what would choosing and valuing in the same deals give?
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
from hearts_agents.analysis.moves import CHOOSING_DEALS, VALUING_DEALS
from hearts_env import Game, action_groups
from hearts_env.records import RecordWriter

PLAYERS = ["expert", "heuristic", "ducker", "random"]
BLUNDER = 3.0  # The fewest points that a planted move loses.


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
    """Four experts play, but one move of seat 0's is swapped for a random one that a long analysis finds much worse."""
    expert, planted, found, innocent = load("expert"), [], [], []
    for seed in range(hands):
        game, rng, move, place = Game(seed=seed), np.random.default_rng(seed), 0, None
        earliest = rng.integers(45)
        while not game.done:
            view = game.view(game.turn)
            action = expert.act(view)
            if view.seat == 0 and view.phase == "play" and place is None and move >= earliest:
                choices = analyse(view, seed + 1, deals=100).choices
                if bad := [choice for choice in choices if choice.behind - choice.behind_ci95 >= BLUNDER]:
                    action, place = bad[rng.integers(len(bad))].actions[0], move
                    again = analyse(view, seed + hands + 1, deals=400).choices
                    planted.append(next(choice.behind for choice in again if action in choice.actions))
            game.step(action)
            move += 1
        if place is not None:
            reviews = {each.move: each for each in review_hand(game.history[0], game.rules, seats=[0])}
            found.append((reviews[place], max(reviews.values(), key=lambda each: each.lost)))
            innocent += [each.mistake for each in reviews.values() if each.move != place]
    print(f"{len(planted)} blunders, which lose {mean(planted)} points")
    print(f"marked as mistakes: {sum(own.mistake for own, _ in found)}")
    print(f"the worst move of their hand: {sum(own is worst for own, worst in found)}")
    print(f"the review's loss less the analysis's: {mean(np.array([own.lost for own, _ in found]) - planted)}")
    print(f"the expert's own moves marked as mistakes: {sum(innocent)} of {len(innocent)}")


def bias(hands):
    """Seat 0's points lost a hand, among four experts."""
    expert, same, apart = load("expert"), np.zeros(hands), np.zeros(hands)
    for seed in range(hands):
        game = Game(seed=seed)
        while not game.done:
            view = game.view(game.turn)
            action = expert.act(view)
            if view.seat == 0 and len(action_groups(view)) > 1:
                choices = analyse(view, seed, deals=CHOOSING_DEALS + VALUING_DEALS).choices
                same[seed] += next(choice.behind for choice in choices if action in choice.actions)
            game.step(action)
        apart[seed] = sum(each.lost for each in review_hand(game.history[0], game.rules, seats=[0]))
    print(f"chosen and valued in the same deals: {mean(same)}; in different deals: {mean(apart)}")


if __name__ == "__main__":
    checks = {check.__name__: check for check in (ranking, blunders, bias, speed)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("check", choices=checks)
    parser.add_argument("--hands", type=int, default=100)
    arguments = parser.parse_args()
    checks[arguments.check](arguments.hands)
