"""With a long history: the time to load it, the speed after it, a hand-over, the review page, and the bytes stored."""

import time
from collections.abc import Callable
from pathlib import Path

import psutil

from benchmarks.commands import review_page
from benchmarks.history import Judged, write_history
from benchmarks.rig import PARTITIONS, Rig, report, start, start_and_load
from tests.support.gate import Gate, Instance
from tests.support.postgres import query

_ONE_FOR_EACH_TENANT = 24


def at_scale(gate: Gate, sample: list[Judged], documents: int, count: int, database: str, kafka_folder: Path) -> None:
    write_history(gate, sample, documents)
    with Rig(gate) as rig:
        service = _loaded(gate, rig, documents, count, "SQLite")
        service.stop()
        report("bytes for each document: SQLite", f"{_bytes_in(service.state_dir, '*.sqlite') / documents:,.0f}")
        report("a clean restart, to verdicts", _seconds_to_verdicts(rig, service, service.launch))
        service.stop()

        gate.use_database(database)
        first = _loaded(gate, rig, documents, count, "PostgreSQL")
        ((size,),) = query(database, "SELECT pg_database_size(current_database())")
        report("bytes for each document: PostgreSQL", f"{size / documents:,.0f}")
        second = _second_replica(gate, "b")
        report("a replica stops, to verdicts", _seconds_to_verdicts(rig, second, first.process.terminate))
        third = _second_replica(gate, "c")
        report("a replica is killed, to verdicts", _seconds_to_verdicts(rig, third, second.kill))
    review_page(gate, sample, "PostgreSQL")
    for roles, among in ((("cases",), documents), (("journal",), documents), (("extractions", "accept", "review"), 0)):
        size = sum(_bytes_in(kafka_folder, f"{gate.topics.of(role)}-*/*.log") for role in roles)
        report(f"bytes for each document: {', '.join(roles)}", f"{size / (among + rig.sent):,.0f}")


def _loaded(gate: Gate, rig: Rig, documents: int, count: int, store: str) -> Instance:
    started, service = time.monotonic(), start_and_load(gate, store)
    seconds, megabytes = time.monotonic() - started, psutil.Process(service.process.pid).memory_info().rss / 1e6
    report(f"loading {store}", f"{seconds:,.0f} s, {documents / seconds:,.0f} a second, {megabytes:.0f} MB")
    rig.warm_up(service.process.pid)
    report(f"the service on {store}, after {documents:,}", str(rig.drain(service.process.pid, count)))
    return service


def _second_replica(gate: Gate, name: str) -> Instance:
    replica = start(gate, name=name)
    gate.wait(lambda: replica.metric("crossfoot_register_partitions", state="ready") == PARTITIONS // 2)
    return replica


def _seconds_to_verdicts(rig: Rig, next_owner: Instance, move: Callable[[], None]) -> str:
    """Until every partition has given one."""
    started = time.monotonic()
    move()
    rig.drain(next_owner.process.pid, _ONE_FOR_EACH_TENANT)
    return f"{time.monotonic() - started:.1f} s"


def _bytes_in(folder: Path, pattern: str) -> int:
    return sum(path.stat().st_size for path in folder.rglob(pattern))
