"""The lock that lets one of a process's threads compute at a time."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

COMPUTE_LOCK = threading.Lock()
"""Kafka's client and SQLite let go of Python's lock at every call, and two threads that take it from each other at
that rate are slower than one. Stages still overlap in their waits for the broker and the database."""


class Cancelled(Exception):
    pass


@contextmanager
def computing(cancel: threading.Event) -> Iterator[None]:
    """For a thread that opens books. The loop may hold the lock while it waits for that thread to end."""
    while not COMPUTE_LOCK.acquire(timeout=0.05):
        if cancel.is_set():
            raise Cancelled
    try:
        yield
    finally:
        COMPUTE_LOCK.release()
