"""Beside its cases, a register with a database watches that database and drops old pages from it."""

import logging
import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime

from crossfoot.books.postgres.connection import Database
from crossfoot.books.postgres.retention import drop_old_pages
from crossfoot.errors import CrossfootError
from crossfoot.policy import Policy

log = logging.getLogger(__name__)

_LOOK_SECONDS, _DROP_SECONDS = 2.0, 3600.0


def keep_house(
    database: Database, policy: Policy, partitions: Callable[[], list[int]], ending: threading.Event
) -> None:
    """Runs until `ending` is set. `partitions` gives those whose books are open."""
    drop_at: dict[int, float] = {}
    while not ending.wait(_LOOK_SECONDS):
        try:
            with database.session() as db:
                db.execute("SELECT")
            for number in partitions() if policy.drops_pages else ():
                if time.monotonic() > drop_at.get(number, 0):
                    if count := sum(drop_old_pages(database, number, policy, datetime.now(UTC))):
                        log.info("old pages dropped", extra={"partition": number, "pages": count})
                    drop_at[number] = time.monotonic() + _DROP_SECONDS
        except CrossfootError as trouble:
            log.warning("waiting: %s", trouble, extra={"stage": "register"})
