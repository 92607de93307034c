"""Lets one of a process's threads compute at a time.

Kafka's client and SQLite let go of Python's lock at every call, and two threads that take it from each other at that
rate are slower than one. A thread that waits for a database, a broker or a registry loses its turn to the others.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

# Long and low enough that a process which gets little of a busy machine does not pass for an idle one.
_LOOK_SECONDS, _IDLE_SHARE = 0.1, 0.04
_turn = threading.Condition()
_holder: object | None = None


class Cancelled(Exception):
    """The thread that opens a partition's books was told to stop."""


@contextmanager
def computing() -> Iterator[None]:
    """Waits for as long as another thread is at work. It guards no data: two threads may be inside at once."""
    global _holder
    with _turn:
        while _holder is not None:
            used = time.process_time()
            if not _turn.wait(_LOOK_SECONDS) and time.process_time() - used < _IDLE_SHARE * _LOOK_SECONDS:
                break  # the process is idle, so the holder is waiting for something
        mine = _holder = object()
    try:
        yield
    finally:
        with _turn:
            if _holder is mine:
                _holder = None
                _turn.notify()
