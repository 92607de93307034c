"""Unforeseen errors. One that a record sets off ends that record, and a fault of the environment stops the stage."""

import logging
import sqlite3

from confluent_kafka import KafkaException
from prometheus_client import Counter

from crossfoot.errors import CrossfootError
from crossfoot.kafka.stage import StartOver
from crossfoot.messages.verdict import Source

log = logging.getLogger(__name__)

ENVIRONMENT = (MemoryError, OSError, ImportError, sqlite3.Error, KafkaException, CrossfootError, StartOver)
"""Any record would meet these, so rejecting the one in hand would go on to reject them all."""


def blame_record(error: Exception, source: Source, stage: str) -> str:
    """Logs the error and returns the words for the reject or refusal. Raises it again if it is the environment's."""
    if isinstance(error, ENVIRONMENT):
        raise error
    log.error("a record failed", exc_info=error, extra={"source": str(source), "stage": stage})
    # The error's own text may quote the page.
    return f"Crossfoot failed on it with {type(error).__name__}"


class Failures:
    """The records that failed in a stage's open transaction. They are counted once it commits."""

    def __init__(self, stage: str, counter: Counter) -> None:
        self._stage, self._counter = stage, counter.labels(stage)
        self._uncommitted: set[str] = set()

    def blame(self, error: Exception, source: Source) -> str:
        """As `blame_record`."""
        fault = blame_record(error, source, self._stage)
        self._uncommitted.add(str(source))
        return fault

    def committed(self) -> None:
        self._counter.inc(len(self._uncommitted))
        self._uncommitted.clear()

    def aborted(self) -> None:
        self._uncommitted.clear()
