"""Agents as users write them, well and badly."""

import os
import random
import signal
import threading
import time


class Lowest:
    def act(self, view):
        return view.legal_actions[0]


class LowestInBatches(Lowest):
    def act_batch(self, views):
        return [view.legal_actions[0] for view in views]


class Seeded:
    def __init__(self, seed):
        self.rng = random.Random(seed)

    def act(self, view):
        return self.rng.choice(view.legal_actions)


class Remembers(Lowest):
    """Fails if it is shown two seats, or two hands, without a reset between them."""

    def reset(self):
        self.seat, self.plays = None, ()

    def act(self, view):
        assert self.seat in (None, view.seat)
        assert view.plays[: len(self.plays)] == self.plays
        self.seat, self.plays = view.seat, view.plays
        return super().act(view)


class Watched(Lowest):
    def __init__(self, pause=0.0):
        self.threads, self.pause = set(), pause

    def act(self, view):
        self.threads.add(threading.get_ident())
        time.sleep(self.pause)
        return super().act(view)


class Noisy(Lowest):
    def __init__(self):
        print("made")
        os.write(1, b"straight to the descriptor\n")


class Fussy(Lowest):
    """Fails late in a hand, and only in a few."""

    def act(self, view):
        if len(view.hand) == 2 and {49, 50} <= set(view.hand) and view.hands_played >= (view.episode == "game"):
            self.first = getattr(self, "first", view)
            return self.fail(view)
        return super().act(view)

    def fail(self, view):
        raise KeyError("two high spades")


class FussyInBatches(Fussy):
    def act_batch(self, views):
        return [self.act(view) for view in views]


class Cheat(Fussy):
    def fail(self, view):
        return 0


class Tires(Lowest):
    """Counts its moves, and raises once it has made `most`."""

    moves, most, error = 0, float("inf"), RuntimeError

    def act(self, view):
        if self.moves >= self.most:
            raise self.error("tired")
        self.moves += 1
        return super().act(view)


class TiresInBatches(Tires):
    def act_batch(self, views):
        return [self.act(view) for view in views]


class Stalls(Seeded):
    """After the number of moves in `STALL`, it says so, and is deaf to signals."""

    moves = 0

    def act(self, view):
        Stalls.moves += 1
        if str(Stalls.moves) == os.environ.get("STALL"):
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
            print("stalled", flush=True)
            threading.Event().wait()
        return super().act(view)
