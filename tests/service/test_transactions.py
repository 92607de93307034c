"""What a transaction must survive in the client itself, on a real broker."""

from contextlib import closing

import pytest
from confluent_kafka import KafkaError, KafkaException

from crossfoot.kafka.cluster import Partition
from crossfoot.kafka.stage import Checkpoint, Output
from crossfoot.kafka.transactions import Aborted, Transactions
from crossfoot.local.broker import free_port
from tests.chaos.checker import records
from tests.support.broker import throwaway_broker
from tests.support.gate import Gate
from tests.support.proxy import Proxy


class RefusedOffsets:
    """A producer whose offsets are refused, as in a rebalance, just when an acknowledgement has been lost."""

    def __init__(self, producer, proxy):
        self._producer, self._proxy = producer, proxy

    def __getattr__(self, name):
        return getattr(self._producer, name)

    def produce(self, *arguments):
        self._is_doomed = self._proxy.armed
        self._producer.produce(*arguments)

    def send_offsets_to_transaction(self, *arguments):
        if not self._is_doomed:
            return self._producer.send_offsets_to_transaction(*arguments)
        assert self._proxy.lost.wait(60)
        raise KafkaException(KafkaError(KafkaError.ILLEGAL_GENERATION, "planted", txn_requires_abort=True))


def test_a_record_whose_acknowledgement_was_lost_before_an_abort_is_published_by_the_next_try(
    kafka_classpath, tmp_path
):
    port = free_port()
    with (
        Proxy(port) as proxy,
        throwaway_broker(port=port, properties={"advertised.listeners": f"CLIENT://{proxy.address}"}),
        Gate(proxy.address, "lost", tmp_path) as gate,
        closing(gate.cluster.consumer("check")) as consumer,
    ):
        gate.create_topics(partitions=1)
        consumer.subscribe([gate.topics.extractions])
        gate.wait(lambda: consumer.poll(0.1) or consumer.assignment(), "the group to be joined")
        # The pause keeps the client from sending the record again before the abort.
        settings = {"transactional.id": "lost", "retry.backoff.ms": 1000}
        transactions = Transactions(
            lambda: RefusedOffsets(gate.cluster.producer(required=settings), proxy), consumer, 60, lambda: None
        )
        work = (
            [Output(gate.topics.accept, "4471", b"booked")],
            {Partition(gate.topics.extractions, 0): Checkpoint(1, 1)},
        )

        proxy.lose_the_next_acknowledgement()
        with pytest.raises(Aborted):
            transactions.commit(*work)
        transactions.commit(*work)

        gate.wait(lambda: list(records(gate.brokers, gate.topics.accept)), "the record", 30)
        assert [record.value() for record in records(gate.brokers, gate.topics.accept)] == [b"booked"]
