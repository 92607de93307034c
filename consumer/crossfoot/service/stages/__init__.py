"""What the stages of one process share. Each has its own consumer group and transactional id, on the same loop."""

import logging
import sqlite3
from dataclasses import dataclass

from confluent_kafka import KafkaException

from crossfoot.errors import CrossfootError
from crossfoot.kafka.catalog import Catalog
from crossfoot.kafka.cluster import Cluster
from crossfoot.kafka.codec import Codec, Format
from crossfoot.kafka.layout import TopicSizes, partition_of
from crossfoot.kafka.reader import Record
from crossfoot.kafka.stage import Output, Stage, StartOver
from crossfoot.kafka.topics import CARRIERS
from crossfoot.messages.verdict import Source
from crossfoot.policy import Policy
from crossfoot.register.cases import Case
from crossfoot.service.metrics import Metrics

log = logging.getLogger(__name__)

_HEADROOM_BYTES = 1024 * 1024

ENVIRONMENT = (MemoryError, OSError, ImportError, sqlite3.Error, KafkaException, CrossfootError, StartOver)
"""Any record would meet these, so rejecting the one in hand would go on to reject them all."""


@dataclass(frozen=True)
class StageContext:
    cluster: Cluster
    layout: TopicSizes
    catalog: Catalog
    policy: Policy
    output_format: Format
    metrics: Metrics

    def codec(self) -> Codec:
        return Codec(self.output_format, self.cluster.registry)

    @property
    def case_room(self) -> int:
        """The largest new case, leaving room for the answers, findings and facts that later stages add to it."""
        return min(self.layout.room(self.cluster.topics.of(role)) for role in CARRIERS) - _HEADROOM_BYTES

    def to_register(self, case: Case) -> Output:
        partition = partition_of(case.tenant, self.layout.partitions)
        return Output(self.cluster.topics.cases, case.tenant, case.to_json(), partition)


def blame_record(error: Exception, source: Source, stage: str) -> str:
    """Logs the error and returns the words for the reject or refusal. Raises it again if it is the environment's."""
    if isinstance(error, ENVIRONMENT):
        raise error
    log.error("a record failed", exc_info=error, extra={"source": str(source), "stage": stage})
    # The error's own text may quote the page.
    return f"Crossfoot failed on it with {type(error).__name__}"


class ServiceStage(Stage):
    """A stage that blames a record for an unforeseen error, and counts that once the transaction has committed."""

    def __init__(self, shared: StageContext, *roles: str) -> None:
        self.topics = [shared.cluster.topics.of(role) for role in roles]
        self._shared, self._failed = shared, set[str]()

    def blame(self, error: Exception, record: Record) -> str:
        """As `blame_record`."""
        fault = blame_record(error, record.source, self.name)
        self._failed.add(str(record.source))
        return fault

    def committed(self) -> None:
        self._shared.metrics.record_failures.labels(self.name).inc(len(self._failed))
        self._failed.clear()

    def aborted(self) -> None:
        self._failed.clear()
