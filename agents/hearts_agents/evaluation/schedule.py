"""Playing matches on several threads, with their results taken in a fixed order."""

import contextlib
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, TypeAlias

from hearts_agents.evaluation.match import Chunk, Match
from hearts_env.errors import whole_number

if TYPE_CHECKING:
    from hearts_env.records import RecordWriter

Progress: TypeAlias = Callable[[int, int], None]  # Deals done, and deals in all, over every match.
MAX_THREADS = 1024


def play_matches(
    matches: Sequence[Match],
    threads: int | None = None,
    progress: Progress | None = None,
    record: str | os.PathLike[str] | None = None,
) -> None:
    """Fill in each match's tally."""
    threads = cores() if threads is None else whole_number("threads", threads, 1, MAX_THREADS)
    for match in matches:
        for entrant in match.entrants:
            entrant.check_rules(match.deals.rules)
    done, total = 0, sum(len(match.deals) for match in matches)
    with contextlib.ExitStack() as stack:
        writer = None
        if record is not None:
            from hearts_env.records import RecordWriter

            writer = stack.enter_context(RecordWriter(record))
        stack.enter_context(_torch_threads(1 if any(match.threaded for match in matches) else threads))
        if progress:
            progress(done, total)
        for match, chunk in stack.enter_context(contextlib.closing(_play(matches, threads, writer is not None))):
            match.tally.include(chunk.tally, chunk.numbers.start - match.deals.numbers.start)
            if writer is not None:
                _write(writer, match, chunk)
            done += len(chunk.numbers)
            if progress:
                progress(done, total)


def _play(matches: Sequence[Match], threads: int, keep_hands: bool) -> Generator[tuple[Match, Chunk], None, None]:
    stop = threading.Event()
    waiting: deque[tuple[Match, Future[Chunk]]] = deque()
    most_waiting = min(2 * threads, 8) if keep_hands else 2 * threads  # Kept hands are large, and slow to write.
    pool = ThreadPoolExecutor(threads, thread_name_prefix="hearts-match")
    try:
        # Users' agents go first: they are the ones that fail.
        for match in sorted(matches, key=lambda match: match.threaded):
            for numbers in match.chunks():
                if threads == 1 or not match.threaded:
                    yield match, match.play(numbers, stop, keep_hands)
                    continue
                waiting.append((match, pool.submit(match.play, numbers, stop, keep_hands)))
                if len(waiting) > most_waiting:
                    oldest, future = waiting.popleft()
                    yield oldest, future.result()
        for oldest, future in waiting:
            yield oldest, future.result()
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def _write(writer: "RecordWriter", match: Match, chunk: Chunk) -> None:
    deals = match.deals
    players = [[match.entrants[side].name for side in sides] for sides in deals.sides]
    for row, hands in chunk.episodes():
        writer.write(deals.rules, deals.episode, hands, players=players[row % len(players)])


@contextlib.contextmanager
def _torch_threads(limit: int) -> Iterator[None]:
    """Our threads already fill the cores, so torch must not start more for each of them."""
    torch = sys.modules.get("torch")
    if torch is None or (before := torch.get_num_threads()) <= limit:
        yield
        return
    torch.set_num_threads(limit)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
