"""Does one kind of work on several cores and gives the results in order, while a thread reads the next items."""

import math
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import AbstractContextManager
from queue import SimpleQueue
from typing import Any, Generic, TypeVar

from crossfoot.errors import CrossfootError
from crossfoot.process import collect_less_often

A = TypeVar("A")
K = TypeVar("K")
R = TypeVar("R")

_DONE_HERE = 100
"""A worker takes about as long to start as this many documents take to judge."""
_AHEAD_PER_WORKER = 16
_MOST_BY_DEFAULT = 4
"""Each takes 100 MB, and a container sees all of its node's cores."""
_work: Callable[[Any], Any]
T = TypeVar("T")


def _default_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_BY_DEFAULT)


class Workers(AbstractContextManager["Workers[A, R]"], Generic[A, R]):
    """The work, its arguments and its results must pickle."""

    def __init__(self, work: Callable[[A], R], count: int | None, *, seconds_here: float = math.inf) -> None:
        """For tasks of many documents, `seconds_here` starts the workers sooner: once the work has taken that long."""
        self._seconds_left = seconds_here
        self._work, self._count, self._submitted = work, count or _default_count(), 0
        self._pool: ProcessPoolExecutor | None = None
        self.ahead = _AHEAD_PER_WORKER * self._count
        """How many to have in hand."""

    def __exit__(self, kind: object, error: object, trace: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
        if isinstance(error, BrokenExecutor):
            raise CrossfootError("a worker was killed, perhaps for lack of memory. Try fewer --workers") from None

    def submit(self, argument: A) -> "Future[R]":
        self._submitted += 1
        if self._count == 1 or (self._submitted <= _DONE_HERE and self._seconds_left > 0):
            done, started = Future[R](), time.thread_time()
            done.set_result(self._work(argument))
            self._seconds_left -= time.thread_time() - started
            return done
        # A forked child would inherit the locks of Kafka's threads.
        spawning = multiprocessing.get_context("spawn")
        self._pool = self._pool or ProcessPoolExecutor(self._count, spawning, _start, (self._work,))
        return self._pool.submit(_do, argument)

    def map(self, tasks: Iterable[tuple[K, A]]) -> Iterator[tuple[K, R]]:
        """Each argument's result, with what came beside it."""
        begun: deque[tuple[K, Future[R]]] = deque()
        for kept, argument in tasks:
            begun.append((kept, self.submit(argument)))
            if len(begun) > self.ahead:
                kept, future = begun.popleft()
                yield kept, future.result()
        yield from ((kept, future.result()) for kept, future in begun)


def _start(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    collect_less_often()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C reaches the parent too, which ends its workers
    threading.Thread(target=_end_with_the_parent, daemon=True).start()


def _end_with_the_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _do(argument: Any) -> Any:
    return _work(argument)


def read_ahead(items: Iterable[T], count: int) -> Iterator[T]:
    """The items, drawn on another thread: a pipe that has no next line yet must not hold back those before it.

    >>> list(read_ahead(range(5), 2))
    [0, 1, 2, 3, 4]
    """
    drawn: SimpleQueue[tuple[T] | Exception | None] = SimpleQueue()
    room, abandoned = threading.Semaphore(count), threading.Event()

    def draw(_held: object) -> None:
        try:
            for item in items:
                drawn.put((item,))
                room.acquire()
                if abandoned.is_set():
                    return
            drawn.put(None)
        except Exception as error:
            drawn.put(error)

    # Python aborts if it frees standard input at exit while a thread is reading it, so the thread holds on to it.
    threading.Thread(target=draw, args=(sys.stdin,), name="read-ahead", daemon=True).start()
    try:
        while (entry := drawn.get()) is not None:
            if isinstance(entry, Exception):
                raise entry
            yield entry[0]
            room.release()
    finally:
        abandoned.set()
        room.release()
