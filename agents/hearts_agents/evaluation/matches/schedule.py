"""Playing matches on several threads and ranks, with their results taken in a fixed order.

The matches take turns, so that whenever they stop they have played nearly the same deals.
"""

import contextlib
import functools
import heapq
import itertools
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from hearts_agents.evaluation.matches.journal import Header, Journal, Journals, journal_paths
from hearts_agents.evaluation.matches.ledger import Ledger
from hearts_agents.evaluation.matches.match import Chunk, Match, load_kernels
from hearts_agents.evaluation.matches.recording import Recorder, scratch_folder
from hearts_agents.report.outputs import check_apart
from hearts_agents.runtime.cores import cores
from hearts_agents.runtime.workers import Workers, result_of
from hearts_env import HeartsError
from hearts_env.errors import whole_number

if TYPE_CHECKING:
    from hearts_agents.runtime.ranks import Ranks

Progress: TypeAlias = Callable[[int, int], None]  # Deals done, and deals in all, over every match.
Job: TypeAlias = tuple[Match, range]
Played: TypeAlias = Iterator[tuple[Match, Chunk]]
MAX_THREADS = 1024


def play_matches(
    ledger: Ledger,
    threads: int | None = None,
    progress: Progress | None = None,
    record: str | os.PathLike[str] | None = None,
    journal: Journals = None,
    ranks: "Ranks | None" = None,
) -> None:
    """Play the deals that neither the ledger nor the journal has. Of several ranks, the first writes the files."""
    matches, paths, writes = ledger.matches, journal_paths(journal), ranks is None or ranks.writes
    usual = max(cores() // (ranks.on_this_machine if ranks else 1), 1)
    threads = usual if threads is None else whole_number("threads", threads, 1, MAX_THREADS)
    check_apart({"--record": record, "--journal": paths[0] if paths else None})
    kept, recorder = Journal(paths, matches) if paths and writes else None, None
    with _torch_threads(1 if any(match.threaded for match in matches) else threads), Workers(threads) as workers:

        def open_files() -> list[tuple[int, np.ndarray]]:
            nonlocal recorder
            recorder = None if record is None else Recorder(record, bool(kept and kept.existed))
            found = dict(kept.read(lambda *job: next(_play([job], workers, 1, None))[1].counts) if kept else ())
            return [(place, found[match]) for place, match in enumerate(matches) if match in found]

        for place, counts in ranks.by_writer(open_files) if ranks else open_files():
            ledger.add(matches[place], counts)
        if progress:
            progress(ledger.done, ledger.total)
        keep_in = None if record is None else scratch_folder(record)
        play = functools.partial(_play, workers=workers, threads=threads, keep_in=keep_in)
        played = _spread(ledger, play, threads, ranks) if ranks else play(job for own in _rounds(ledger) for job in own)
        for match, chunk in played:
            if recorder:
                recorder.write(match, chunk)
            ledger.add(match, chunk.counts)
            if kept:
                kept.write(match, chunk.counts)
            if progress:
                progress(ledger.done, ledger.total)


def _rounds(ledger: Ledger, ranks: int = 1, threads: int = 1) -> Iterator[list[Job]]:
    """Each has a chunk of one match for every thread of every rank, so that they take about as long."""

    def rounds_of(match: Match) -> Iterator[list[Job]]:
        chunks, size = match.chunks(ledger.missing[match]), ranks * (threads if match.threaded else 1)
        while jobs := [(match, numbers) for numbers in itertools.islice(chunks, size)]:
            yield jobs

    # Users' agents go first: they are the ones that fail.
    matches = sorted(ledger.matches, key=lambda match: match.threaded)
    return heapq.merge(*map(rounds_of, matches), key=lambda jobs: jobs[0][1].start)


def _play(jobs: Iterable[Job], workers: Workers, threads: int, keep_in: Path | None) -> Played:
    waiting: deque[tuple[Match, Future[Chunk]]] = deque()
    most_waiting = min(2 * threads, 8) if keep_in else 2 * threads  # Kept hands are large, and slow to write.

    def oldest(leaving: int) -> Played:
        while len(waiting) > leaving:
            match, future = waiting.popleft()
            yield match, result_of(future)

    for match, numbers in jobs:
        play = functools.partial(match.play, numbers, workers, keep_in)
        if match.threaded:
            waiting.append((match, workers.submit(play)))
            yield from oldest(most_waiting if threads > 1 else 0)
        else:
            yield from oldest(0)
            workers.call(functools.partial(load_kernels, match.deals.rules))
            yield match, play()
    yield from oldest(0)


def _spread(ledger: Ledger, play: Callable[[Sequence[Job]], Played], threads: int, ranks: "Ranks") -> Played:
    """Each rank plays its share of each round, and gets all of it."""
    everyone = ranks.gather((Header.of(ledger.matches), ledger.matches[0].deals.numbers, threads))
    first, numbers, _ = everyone[0]
    for rank, (header, its_numbers, _) in enumerate(everyone):
        if (header, its_numbers) != (first, numbers):
            what = header.difference(first) or "other agents, deals, code or releases"
            raise HeartsError(f"rank {rank} was given {what}; run the same command on the same files everywhere")
    for jobs in _rounds(ledger, ranks.count, min(its_threads for *_, its_threads in everyone)):
        chunks, failure = [], None
        try:
            for _, chunk in play(jobs[ranks.rank :: ranks.count]):
                chunks.append(chunk)
        except HeartsError as error:
            failure = str(error)
        shares, failures = zip(*ranks.gather((chunks, failure)), strict=True)
        yield from ((jobs[0][0], chunk) for row in itertools.zip_longest(*shares) for chunk in row if chunk)
        if failure := next(filter(None, failures), None):
            raise HeartsError(failure)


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
