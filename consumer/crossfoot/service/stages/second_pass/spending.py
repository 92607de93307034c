"""Shares the day's spending through the catalog, so that the limit holds across replicas and restarts."""

import logging
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from crossfoot.errors import CrossfootError
from crossfoot.kafka.catalog import Catalog, Key
from crossfoot.second_pass.budget import Budget, today

log = logging.getLogger(__name__)

_TOKENS = Key("tokens", int)
SHARE_EVERY_SECONDS = 10.0
_LAST_WRITE_SECONDS = 5.0


@contextmanager
def shared_spending(budget: Budget, catalog: Catalog) -> Iterator[None]:
    """Each process writes a key of its own, `tokens/DAY/NAME`, so none overwrites another's count."""
    name, ending = uuid.uuid4().hex, threading.Event()

    def share() -> None:
        written, last = budget.own, False
        while not last:
            last = ending.wait(SHARE_EVERY_SECONDS)
            try:
                if (own := budget.own) != written:
                    catalog.put(_TOKENS / own[0] / name, own[1])
                    written = own
                if not last:
                    budget.elsewhere = _spent_by_others(catalog, name)
            except CrossfootError as error:
                log.warning("the day's tokens could not be shared: %s", error)

    budget.elsewhere = _spent_by_others(catalog, name)
    thread = threading.Thread(target=share, name="spending", daemon=True)
    thread.start()
    try:
        yield
    finally:
        ending.set()
        thread.join(_LAST_WRITE_SECONDS)


def _spent_by_others(catalog: Catalog, own_name: str) -> tuple[str, int]:
    """Removes the counts of earlier days on the way."""
    day, spent = today(), 0
    for key, tokens in catalog.read().under(_TOKENS).items():
        counted_on, _, name = key.partition("/")
        if counted_on < day:
            catalog.put(_TOKENS / key, None)
        elif counted_on == day and name != own_name:
            spent += tokens
    return day, spent
