"""What the loop asks of a stage."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

from confluent_kafka import KafkaError, Message

from crossfoot.stream.cluster import Partition
from crossfoot.stream.reader import Record

ANY_PARTITION = -1


class Output(NamedTuple):
    topic: str
    key: str
    value: bytes
    partition: int = ANY_PARTITION
    """By default, the key's."""
    on_delivery: Callable[[KafkaError | None, Message], None] | None = None


class StartOver(Exception):
    """The stage's clients or state can no longer be trusted. It starts again from what Kafka has committed."""


class Stage(ABC):
    """Turns records into outputs, which the loop commits in one transaction with the records' offsets.

    All methods are called from the loop's thread, never within a transaction, and must return promptly:
    the loop polls in between. Only `process` has to be written.
    """

    name: str
    topics: list[str]
    reads_own_topic = False
    """A new group must then start at the beginning, whatever `auto.offset.reset` the user chose for the input."""
    backlog = 1
    """How many records of a partition may wait behind one that is not done, before the partition is paused."""

    def ready(self, partition: Partition, committed: int | None) -> bool:
        """Asked of a new partition, once its last owner's transaction is settled, until it answers yes."""
        return True

    def admit(self, record: Record) -> None:  # noqa: B027
        """Told of each record once, as it arrives, so that slow work on it can start."""

    @abstractmethod
    def process(self, record: Record) -> list[Output] | None:
        """The record's outputs, or None for "not yet": the record is then offered again, before any behind it.

        Raising `Unavailable` or `NoAnswer` means the same, and is logged. After an abort, every record
        since the last commit is offered again.
        """

    def committed(self) -> None:  # noqa: B027
        """All that was processed since the last commit or abort is now published."""

    def aborted(self) -> None:  # noqa: B027
        """All that was processed since the last commit or abort is void."""

    def revoked(self, partition: Partition) -> None:  # noqa: B027
        """The partition is no longer ours, and neither are its admitted records. Comes also before `close`."""

    def close(self) -> None:  # noqa: B027
        """The service is ending."""
