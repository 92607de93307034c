"""Who has which document open, so that colleagues do not work through the queue in step. A hint, never a lock."""

import threading
import time

from crossfoot.books.listing import DocumentKey

_REMEMBERED_SECONDS = 300


class Presence:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._open: dict[str, tuple[DocumentKey, float]] = {}

    def note(self, reviewer: str, key: DocumentKey | None) -> None:
        now = time.monotonic()
        with self._lock:
            self._open = {who: seen for who, seen in self._open.items() if who != reviewer and seen[1] > now}
            if key:
                self._open[reviewer] = key, now + _REMEMBERED_SECONDS

    def of_colleagues(self, reviewer: str) -> dict[DocumentKey, str]:
        now = time.monotonic()
        with self._lock:
            return {key: who for who, (key, until) in self._open.items() if who != reviewer and until > now}
