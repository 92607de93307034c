"""Measures a command, or any process that turns a gate's extractions into verdicts, from outside and in one way."""

import os
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, suppress
from tempfile import TemporaryFile
from typing import Any, NamedTuple

import psutil

from benchmarks.documents import invoices
from crossfoot.kafka.reader import Reader
from crossfoot.kafka.sender import Sender
from crossfoot.messages.verdict import STATUSES
from crossfoot.text import jsontext
from tests.support.gate import Gate, Instance

PARTITIONS = 6
_AS_SHIPPED = ("session.timeout.ms=10000", "heartbeat.interval.ms=500", "transaction.timeout.ms=30000")
_WARM_UP_EVENTS = 500
_SILENCE_SECONDS, _LOADING_SECONDS, _MEMORY_EVERY_SECONDS = 90, 7200, 0.25


class Drain(NamedTuple):
    per_second: float
    cpu_microseconds: float
    """For each event, in all of the process's threads."""
    resident_megabytes: float
    """The most that was seen."""

    def __str__(self) -> str:
        per_second, cpu, megabytes = self
        return f"{per_second:,.0f} a second, {cpu:,.0f} µs of CPU each, {megabytes:.0f} MB"


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    """Of the command and its workers, without the servers."""
    megabytes: float
    """The most that it and its workers held together."""
    output: bytes

    def __str__(self) -> str:
        return f"{self.seconds:,.1f} s, {self.cpu_seconds:,.1f} s of CPU, {self.megabytes:.0f} MB"


def cost_of(command: list[str], text: bytes = b"") -> Cost:
    with TemporaryFile() as output, TemporaryFile() as errors, ThreadPoolExecutor() as threads:
        started, resident = time.monotonic(), 0
        process = psutil.Popen(command, stdin=subprocess.PIPE, stdout=output, stderr=errors, env=_env_of(command))
        ending = threads.submit(lambda: (*os.wait4(process.pid, 0)[1:], time.monotonic()))
        with process.stdin:
            process.stdin.write(text)
        while wait([ending], _MEMORY_EVERY_SECONDS).not_done:
            with suppress(psutil.NoSuchProcess):
                resident = max(resident, sum(each.memory_info().rss for each in (process, *process.children())))
        status, usage, ended = ending.result()
        output.seek(0)
        errors.seek(0)
        assert status == 0, errors.read()[-2000:].decode(errors="replace")
        return Cost(ended - started, usage.ru_utime + usage.ru_stime, resident / 1e6, output.read())


def _env_of(command: list[str]) -> dict[str, str]:
    """Another release must not find this one's package."""
    return {name: value for name, value in os.environ.items() if name != "PYTHONPATH" or command[0] == sys.executable}


class Release(Gate):
    """A gate whose service and commands are whole processes, of the Crossfoot that `python` has installed."""

    python = sys.executable

    def popen(self, command: list[str], **options: Any) -> subprocess.Popen[bytes]:
        command = [self.python, *command[1:]]
        return subprocess.Popen(command, **options | {"env": _env_of(command)})

    def cost(self, command: str, *arguments: object) -> Cost:
        return cost_of([self.python, "-m", "crossfoot", command, *self.options, *map(str, arguments)])


def report(what: str, figure: str) -> None:
    print(f"{what:<71} {figure}", flush=True)


def start(gate: Gate, *arguments: str, name: str = "a") -> Instance:
    gate.create_topics(PARTITIONS)
    return gate.start(*(f"--kafka={each}" for each in _AS_SHIPPED), *arguments, name=name)


def start_and_load(gate: Gate, name: str = "a") -> Instance:
    """Returns once the books have all of the journal."""
    service = start(gate, name=name)

    def is_loaded() -> bool:
        time.sleep(0.5)
        return service.log_path.read_text().count("books restored") == PARTITIONS

    gate.wait(is_loaded, "the books", _LOADING_SECONDS)
    return service


@contextmanager
def on_one_core() -> Iterator[None]:
    """The processes that are started meanwhile stay on it."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


class Rig(AbstractContextManager["Rig"]):
    def __init__(self, gate: Gate, tenants: int = 24) -> None:
        self.gate, self._tenants = gate, tenants
        self.sent, self.verdicts = 0, Counter[str]()
        self._reader = Reader.of(gate.cluster, *map(gate.topics.of, STATUSES))

    def __exit__(self, *exception: object) -> None:
        self._reader.__exit__()

    def warm_up(self, pid: int, count: int = _WARM_UP_EVENTS) -> None:
        self.drain(pid, min(count, _WARM_UP_EVENTS))

    def load(self, count: int) -> None:
        """In one transaction, so that the whole backlog appears at once."""
        producer = self.gate.cluster.producer({"transaction.timeout.ms": 900_000}, {"transactional.id": "backlog"})
        producer.init_transactions()
        producer.begin_transaction()
        for number, event in enumerate(self._next(count)):
            producer.produce(self.gate.topics.extractions, jsontext.render(event), event["document_id"])
            if number % 10_000 == 0:
                producer.flush()
        producer.commit_transaction()

    def drain(self, pid: int, count: int) -> Drain:
        self.load(count)
        return self.watch(pid, self.sent)

    def watch(self, pid: int, until: int) -> Drain:
        """From now until that many verdicts are committed."""
        process, before, resident = psutil.Process(pid), self.verdicts.total(), 0
        started, cpu_before = time.monotonic(), sum(process.cpu_times()[:2])
        heard = started
        while self.verdicts.total() < until:
            if self._arrived():
                heard, resident = time.monotonic(), max(resident, process.memory_info().rss)
            assert process.status() != psutil.STATUS_ZOMBIE, "the process has ended"
            assert time.monotonic() - heard < _SILENCE_SECONDS, "no verdicts are coming"
        count, cpu = self.verdicts.total() - before, sum(process.cpu_times()[:2]) - cpu_before
        return Drain(count / (heard - started), cpu / count * 1e6, resident / 1e6)

    def latencies(self, per_second: float, seconds: float) -> list[float]:
        """Sorted. Each runs from when an event was due to be sent, so a stall of the sender counts too."""
        events = [(event["document_id"], jsontext.render(event)) for event in self._next(int(per_second * seconds))]
        start = time.monotonic() + 1
        due = {key.encode(): start + number / per_second for number, (key, _) in enumerate(events)}

        def send() -> None:
            with Sender(self.gate.cluster, self.gate.topics.extractions) as sender:
                for key, value in events:
                    time.sleep(max(0, due[key.encode()] - time.monotonic()))
                    sender.send(key, value, key)

        threading.Thread(target=send, daemon=True).start()
        latencies: list[float] = []
        while len(latencies) < len(events):
            latencies += [time.monotonic() - due[key] for key in self._arrived()]
        return sorted(latencies)

    def _next(self, count: int) -> Iterable[dict[str, Any]]:
        self.sent += count
        return invoices(self.sent - count, count, self._tenants)

    def _arrived(self) -> list[bytes]:
        records = self._reader.poll(0.2)
        self.verdicts.update(record.partition.topic.rpartition(".")[2] for record in records)
        return [record.key or b"" for record in records]
