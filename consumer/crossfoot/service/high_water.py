"""Notes in the catalog how far a stage has got, for when its offsets or its records have expired."""

import threading
import time
from contextlib import suppress

from crossfoot.errors import CrossfootError
from crossfoot.kafka.catalog import Catalog, Key

REACHED = Key("reached", int)
_BURST, _SECONDS_EACH = 10, 60.0


def reached(catalog: Catalog, name: str) -> int:
    return catalog.read().get(REACHED / name) or 0


class HighWater:
    """Writes each second at first, and once a minute under steady work, since every start reads the whole catalog."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._lock, self._ending = catalog, threading.Lock(), threading.Event()
        self._unwritten: dict[str, int] = {}
        self._thread: threading.Thread | None = None

    def note(self, name: str, count: int) -> None:
        with self._lock:
            self._unwritten[name] = count
        if self._thread is None:
            self._thread = threading.Thread(target=self._run, name="high water", daemon=True)
            self._thread.start()

    def close(self) -> None:
        """Gives the last write a few seconds. It can be used again afterwards."""
        if self._thread:
            self._ending.set()
            self._thread.join(5)
            self._thread, self._ending = None, threading.Event()

    def _run(self) -> None:
        ending, paid_until = self._ending, 0.0
        while not ending.wait(1):
            now = time.monotonic()
            if self._unwritten and paid_until < now + _BURST * _SECONDS_EACH:
                paid_until = max(paid_until, now) + _SECONDS_EACH
                self._write()
        self._write()

    def _write(self) -> None:
        with self._lock:
            counts = dict(self._unwritten)
        with suppress(CrossfootError):  # the next turn tries again
            recorded = self._catalog.read().under(REACHED) if counts else {}
            self._catalog.put_all(
                {REACHED / key: count for key, count in counts.items() if count > recorded.get(key, 0)}
            )
            with self._lock:
                self._unwritten = {key: count for key, count in self._unwritten.items() if counts.get(key) != count}
