"""The page's books where they are in a database: the register's own, so there is nothing to follow."""

import time
from contextlib import AbstractContextManager

from crossfoot.books.postgres.store import snapshot
from crossfoot.books.store import ReadModel
from crossfoot.errors import CrossfootError
from crossfoot.review.source import BooksSource
from crossfoot.service.storage.postgres import PostgresBackend

_LOOK_SECONDS = 5.0


class SharedBooks(BooksSource):
    def __init__(self, backend: PostgresBackend) -> None:
        super().__init__(backend.cluster)
        self._backend = backend

    def books(self) -> AbstractContextManager[ReadModel]:
        return snapshot(self._backend.database)

    def _await_change(self, timeout_seconds: float) -> None:
        time.sleep(min(timeout_seconds, 0.03))

    def _keep_up(self) -> None:
        partition = self._partitions()[0]
        deadline = time.monotonic() + self._cluster.wait_seconds
        while not self.ready.is_set():
            try:
                self._backend.refuse_other_database()
                self.ready.set()
            except CrossfootError:  # the service may be moving in at this moment
                if time.monotonic() > deadline:
                    raise
                self._pause(0.5)
        while True:
            self._pause(_LOOK_SECONDS)
            self.connected = self._kafka_answers(partition)
