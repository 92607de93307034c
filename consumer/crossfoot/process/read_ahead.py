"""Prefetches the next items of a file, so that the work on them overlaps."""

import sys
import threading
from collections.abc import Iterable, Iterator
from queue import SimpleQueue
from typing import TypeVar

T = TypeVar("T")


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
