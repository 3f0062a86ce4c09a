"""Playing matches on several threads, with their results taken in a fixed order."""

import contextlib
import functools
import os
import sys
import tempfile
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from hearts_agents.evaluation.matches.match import Chunk, Match, load_kernels
from hearts_agents.runtime.cores import cores
from hearts_agents.runtime.workers import Workers, result_of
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
        for player in match.players:
            player.check_rules(match.deals.rules)
    done, total = 0, sum(len(match.deals) for match in matches)
    with contextlib.ExitStack() as stack:
        writer = keep_in = None
        if record is not None:
            from hearts_env.records import RecordWriter

            writer = stack.enter_context(RecordWriter(record))
            keep_in = _scratch_folder(writer.path)
        stack.enter_context(_torch_threads(1 if any(match.threaded for match in matches) else threads))
        if progress:
            progress(done, total)
        workers = stack.enter_context(Workers(threads))
        for match, chunk in _play(matches, workers, threads, keep_in):
            match.tally.include(chunk.tally, chunk.numbers.start - match.deals.numbers.start)
            if writer is not None:
                _write(writer, match, chunk)
            done += len(chunk.numbers)
            if progress:
                progress(done, total)


def _play(
    matches: Sequence[Match], workers: Workers, threads: int, keep_in: Path | None
) -> Iterator[tuple[Match, Chunk]]:
    waiting: deque[tuple[Match, Future[Chunk]]] = deque()
    most_waiting = min(2 * threads, 8) if keep_in else 2 * threads  # Kept hands are large, and slow to write.
    # Users' agents go first: they are the ones that fail.
    for match in sorted(matches, key=lambda match: match.threaded):
        if not match.threaded:
            workers.call(functools.partial(load_kernels, match.deals.rules))
        for numbers in match.chunks():
            play = functools.partial(match.play, numbers, workers, keep_in)
            if not match.threaded:
                yield match, play()
            elif threads == 1:
                yield match, workers.call(play)
            else:
                waiting.append((match, workers.submit(play)))
                if len(waiting) > most_waiting:
                    oldest, future = waiting.popleft()
                    yield oldest, result_of(future)
    for oldest, future in waiting:
        yield oldest, result_of(future)


def _scratch_folder(record: Path) -> Path:
    """The disk that is to hold the games has room for them, whereas the usual temporary folder may be in memory."""
    folder = record.resolve().parent
    return folder if record.is_file() and os.access(folder, os.W_OK) else Path(tempfile.gettempdir())


def _write(writer: "RecordWriter", match: Match, chunk: Chunk) -> None:
    deals = match.deals
    players = [[match.players[index].name for index in seats] for seats in deals.seats]
    for row, hands in enumerate(chunk.pending.games() if chunk.pending else ()):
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
