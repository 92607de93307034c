"""Runs the `crossfoot` command with a fault planted at an exact point of a transaction.

PLANTED_FAULT=STAGE:CALL:FAULT strikes once, just before that stage's producer makes that call. The fault is
`freeze`, `kill`, `abort` or `hang`, or `kill_after`, which strikes when the call has returned.
WITHOUT_TRANSACTIONS=1 publishes first and commits the offsets afterwards, as a plain consumer would.
SIGUSR1 cuts every connection that the process has open.
"""

import os
import signal
import socket
import sys
import threading
from contextlib import suppress
from pathlib import Path

from confluent_kafka import KafkaError, KafkaException

from crossfoot.cli import main
from crossfoot.kafka.cluster import Cluster
from crossfoot.kafka.transactions import Transactions


class Plain:
    """A producer that takes the calls of a transaction and has none."""

    consumer = None

    def __init__(self, producer):
        self._producer, self._offsets = producer, []

    def __getattr__(self, name):
        return (lambda *_: None) if "transaction" in name else getattr(self._producer, name)

    def send_offsets_to_transaction(self, offsets, *_):
        self._producer.flush()
        self._offsets = offsets

    def commit_transaction(self, *_):
        self.consumer.commit(offsets=self._offsets, asynchronous=False)


class Trapped:
    armed = True

    def __init__(self, producer, call, fault):
        self._producer, self._call, self._fault = producer, call, fault
        self._has_work = False

    def __getattr__(self, name):
        method = getattr(self._producer, name)
        self._has_work |= name == "produce"  # a transaction may hold nothing but offsets
        return self._strike if name == self._call and self._has_work and Trapped.armed else method

    def _strike(self, *arguments, **options):
        Trapped.armed = False
        method = getattr(self._producer, self._call)
        self._producer.flush()  # so that what must stay unseen has really reached the broker
        print('{"message": "fault struck"}', file=sys.stderr, flush=True)
        if self._fault == "abort":
            raise KafkaException(KafkaError(KafkaError.ILLEGAL_GENERATION, "planted", txn_requires_abort=True))
        if self._fault == "hang":
            threading.Event().wait()
        if self._fault == "kill_after":
            method(*arguments, **options)
        signal.raise_signal(signal.SIGSTOP if self._fault == "freeze" else signal.SIGKILL)
        return method(*arguments, **options)


def cut_connections(*_):
    for descriptor in Path("/dev/fd").iterdir():
        with suppress(OSError):
            copy = os.dup(int(descriptor.name))
            try:
                connection = socket.socket(fileno=copy)
            except OSError:
                os.close(copy)
                continue
            with connection:
                if connection.family == socket.AF_INET and connection.getpeername():
                    connection.shutdown(socket.SHUT_RDWR)


def plant():
    stage, call, fault = os.environ.get("PLANTED_FAULT", "::").split(":")
    make_producer, start = Cluster.producer, Transactions.__init__

    def producer(cluster, preferred=(), required=()):
        if required and os.environ.get("WITHOUT_TRANSACTIONS"):
            made = Plain(make_producer(cluster))
        else:
            made = make_producer(cluster, dict(preferred), dict(required))
        return Trapped(made, call, fault) if f".{stage}." in dict(required).get("transactional.id", "") else made

    def start_knowing_the_consumer(transactions, new_producer, consumer, *rest):
        def introduced():
            made = new_producer()
            plain = made._producer if isinstance(made, Trapped) else made
            if isinstance(plain, Plain):
                plain.consumer = consumer
            return made

        start(transactions, introduced, consumer, *rest)

    Cluster.producer, Transactions.__init__ = producer, start_knowing_the_consumer
    signal.signal(signal.SIGUSR1, cut_connections)


if __name__ == "__main__":
    plant()
    main()
