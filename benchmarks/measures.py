"""The measurements. Each prints its figures as it gets them."""

import os
import resource
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from benchmarks.documents import invoices
from benchmarks.rig import Drain, Rig
from crossfoot.text import jsontext
from tests.support.gate import ROOT, Gate, Instance

PARTITIONS = 6
VERIFY = [sys.executable, "-m", "crossfoot", "verify"]
_AS_SHIPPED = [
    "-X",
    "session.timeout.ms=10000",
    "-X",
    "heartbeat.interval.ms=500",
    "-X",
    "transaction.timeout.ms=30000",
]


def report(what: str, figure: str) -> None:
    print(f"{what:<58}{figure}", flush=True)


def describe(drain: Drain) -> str:
    per_second, cpu, megabytes = drain
    return f"{per_second:,.0f} a second, {cpu:,.0f} µs of CPU each, {megabytes:.0f} MB"


def cpu_microseconds(command: list[str], events: Path) -> float:
    """For each line that a filter reads, less what it spends on its first line and on starting."""

    def seconds(text: bytes) -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run(command, input=text, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])

    lines = events.read_bytes().splitlines(keepends=True)
    return (seconds(b"".join(lines)) - seconds(lines[0])) / (len(lines) - 1) * 1e6


def against_baseline(events: Path, baseline: str, policy: Path | None) -> None:
    """Nine rounds, because the baseline's whole run is so short that its time varies by half."""
    verify = [*VERIFY, *(["--policy", str(policy)] if policy else [])]
    rounds = [(cpu_microseconds(verify, events), cpu_microseconds(shlex.split(baseline), events)) for _ in range(9)]
    ours, theirs = map(median, zip(*rounds, strict=True))
    report("verify against the baseline, CPU", f"{ours:,.0f} µs against {theirs:,.0f} µs: {ours / theirs:.1f} times")


def start(gate: Gate, *arguments: str, name: str = "a") -> Instance:
    gate.create_topics(PARTITIONS)
    return gate.start(*_AS_SHIPPED, *arguments, name=name)


def side_by_side(ours: Gate, theirs: Gate, count: int, quix_python: Path) -> None:
    """Three rounds of each in turn, because a shared machine's speed drifts."""
    events = ours.folder / "events.jsonl"
    events.write_bytes(b"".join(jsontext.render(event) + b"\n" for event in invoices(0, count)))
    service = start(ours).process.pid
    theirs.create_topics(PARTITIONS)
    line = [str(quix_python), "-m", "benchmarks.quix_job", theirs.brokers, theirs.prefix, str(theirs.folder / "quix")]
    quix = subprocess.Popen(line, cwd=ROOT, env=os.environ | {"PYTHONPATH": str(ROOT / "consumer")})
    theirs.callback(quix.kill)
    with Rig(ours) as our_rig, Rig(theirs) as their_rig:
        our_rig.warm_up(service)
        their_rig.warm_up(quix.pid)
        rounds = [
            (cpu_microseconds(VERIFY, events), our_rig.drain(service, count), their_rig.drain(quix.pid, count))
            for _ in range(3)
        ]
        assert our_rig.verdicts == their_rig.verdicts
        verify = median(each[0] for each in rounds)
        crossfoot, on_quix = (Drain(*map(median, zip(*(each[at] for each in rounds), strict=True))) for at in (1, 2))
        report("verify", f"{verify:,.0f} µs of CPU each")
        report("the service", describe(crossfoot))
        report("Quix Streams", describe(on_quix))
        report("the service against verify, CPU", f"{crossfoot.cpu_microseconds / verify:.2f} times")
        report(
            "the service against Quix Streams, events a second",
            f"{crossfoot.per_second / on_quix.per_second:.2f} times",
        )
        quix.kill()
        latencies = our_rig.latencies(crossfoot.per_second / 2, seconds=30)
    middle, slow = (latencies[int(len(latencies) * share)] * 1000 for share in (0.5, 0.99))
    report("input to committed verdict, at half of full load", f"median {middle:.0f} ms, p99 {slow:.0f} ms")


def one_tenant(gate: Gate, count: int) -> None:
    """The register alone, on cases that are already waiting."""
    check = start(gate, "--stage", "check", name="check")
    with Rig(gate, tenants=1) as rig:
        rig.load(count)
        cases = gate.cluster.partitions_of(gate.topics.cases)
        gate.wait(lambda: sum(gate.cluster.ends(cases).values()) >= count, timeout_seconds=count)
        gate.wait(lambda: check.metric("crossfoot_lag") == 0)
        check.stop()
        register = start(gate, "--stage", "register").process.pid
        rig.watch(register, count // 10)
        report("the register alone, for one tenant", describe(rig.watch(register, count)))


def at_scale(gate: Gate, count: int, kafka_folder: Path) -> None:
    service = start(gate)
    with Rig(gate) as rig:
        for _ in range(10):
            drain = rig.drain(service.process.pid, count // 10)
            report(f"the service, up to {rig.sent:,} documents", describe(drain))
    service.stop()
    for role in ("extractions", "cases", "journal", "accept", "review"):
        report(f"bytes stored for each document: {role}", _size(kafka_folder, f"{gate.topics.of(role)}-*/*.log", count))
    report("bytes stored for each document: the cache", _size(service.state_dir, "*.sqlite", count))
    report("start with the cache", f"{_seconds_to_restore(gate, service):.1f} s")
    shutil.rmtree(service.state_dir)
    seconds = _seconds_to_restore(gate, service)
    report("start without it", f"{seconds:.1f} s: {count / seconds:,.0f} entries a second")


def _size(folder: Path, pattern: str, documents: int) -> str:
    return f"{sum(path.stat().st_size for path in folder.rglob(pattern)) / documents:,.0f}"


def _seconds_to_restore(gate: Gate, service: Instance) -> float:
    started, before = time.monotonic(), service.log_path.read_text().count("books restored")
    service.launch()
    gate.wait(lambda: service.log_path.read_text().count("books restored") == before + PARTITIONS, timeout_seconds=3600)
    seconds = time.monotonic() - started
    service.stop()
    return seconds
