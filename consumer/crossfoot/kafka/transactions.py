"""One transaction: outputs and offsets are committed together, or not at all."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, wait
from functools import partial

from confluent_kafka import Consumer, KafkaError, KafkaException, Producer, TopicPartition

from crossfoot.errors import CrossfootError
from crossfoot.kafka.cluster import NOT_ALLOWED, Partition
from crossfoot.kafka.stage import Checkpoint, Output, StartOver

_ATTEMPT_SECONDS = 3.0
_PERMANENT = NOT_ALLOWED | {KafkaError.MSG_SIZE_TOO_LARGE, KafkaError.INVALID_TRANSACTION_TIMEOUT}


class Aborted(Exception):
    """Nothing of the transaction was published. The same work may be tried again."""


class Unanswered(StartOver):
    """A call outlasted the transaction's timeout. Kafka may be down, or the client may have lost track of it."""


class Transactions:
    """Commits a stage's work. If the producer fails for good it raises `StartOver`, and the outcome is unknown."""

    def __init__(
        self,
        new_producer: Callable[[], Producer],
        consumer: Consumer,
        timeout_seconds: float,
        while_waiting: Callable[[], None],
    ) -> None:
        self._new_producer, self._consumer, self._while_waiting = new_producer, consumer, while_waiting
        self._timeout_seconds = timeout_seconds
        self._abandoned = False
        self._take_over()

    def pass_on_log(self) -> None:
        self._producer.poll(0)

    def close(self) -> None:
        self._producer.purge()

    def commit(self, outputs: Sequence[Output], checkpoints: Mapping[Partition, Checkpoint]) -> None:
        # The proof, for the broker to check, that these partitions are still ours.
        membership = self._consumer.consumer_group_metadata()
        # A consumer that was put out of its group has no member id, and the broker lets offsets without one through.
        if not self._consumer.memberid():
            raise Aborted("no longer a member of the group")
        positions = [checkpoint.for_kafka(partition) for partition, checkpoint in checkpoints.items()]
        try:
            self._watched(partial(self._commit, outputs, positions, membership))
        except Aborted:
            # librdkafka gives the sequence numbers of unacknowledged records to the next transaction. If the broker
            # did store them, it drops the new ones as repeats and reports success. A new epoch rules that out.
            self._take_over()
            raise

    def _take_over(self) -> None:
        """Fences earlier producers of this transactional id, and ends the transaction that they left open."""
        self._producer = self._new_producer()
        self._watched(partial(self._or_give_up, self._producer.init_transactions))

    def _commit(self, outputs: Sequence[Output], positions: list[TopicPartition], membership: object) -> None:
        producer = self._producer
        try:
            producer.begin_transaction()
            for output in outputs:
                self._produce(output)
            self._until_answered(partial(producer.send_offsets_to_transaction, positions, membership))
            self._until_answered(producer.commit_transaction)
        except KafkaException as failure:
            error = failure.args[0]
            if error.fatal():
                raise _failure_of(error) from None
            self._or_give_up(producer.abort_transaction)
            raise _failure_of(error) if error.code() in _PERMANENT else Aborted(error.str()) from None

    def _produce(self, output: Output) -> None:
        topic, key, value, partition, on_delivery = output
        while not self._abandoned:
            try:
                self._producer.produce(topic, value, key, partition, on_delivery)
                return
            except BufferError:
                self._producer.poll(0.1)
        raise Unanswered

    def _or_give_up(self, call: Callable[[float], object]) -> None:
        """For the calls after whose failure the producer is of no more use."""
        try:
            self._until_answered(call)
        except KafkaException as failure:
            raise _failure_of(failure.args[0]) from None

    def _until_answered(self, call: Callable[[float], object]) -> None:
        """A call that timed out may yet succeed, so it is repeated; aborting it instead would guess at its outcome."""
        while not self._abandoned:
            try:
                call(_ATTEMPT_SECONDS)
                return
            except KafkaException as failure:
                if not failure.args[0].retriable():
                    raise
            self._producer.poll(0.05)
        raise Unanswered

    def _watched(self, work: Callable[[], None]) -> None:
        """Does the work on a thread that can be left behind.

        After a cut connection, librdkafka may never return from a call, whatever its timeout.
        The next producer fences this one and settles its transaction.
        """
        outcome: Future[None] = Future()

        def run() -> None:
            try:
                work()
                outcome.set_result(None)
            except BaseException as failure:
                outcome.set_exception(failure)

        threading.Thread(target=run, name="transaction", daemon=True).start()
        deadline = time.monotonic() + self._timeout_seconds
        try:
            while not wait([outcome], 0.5).done:
                self._while_waiting()
                if time.monotonic() > deadline:
                    raise Unanswered(f"no answer from the transaction coordinator in {self._timeout_seconds:g} s")
        except BaseException:
            self._abandoned = True
            raise
        outcome.result()


def _failure_of(error: KafkaError) -> Exception:
    if error.code() in _PERMANENT:
        return CrossfootError(f"Kafka refuses the transaction: {error.str()}")
    if error.code() == KafkaError._FENCED:
        return StartOver("fenced: a transaction timed out, or another process has the same --instance-id")
    return StartOver(error.str())
