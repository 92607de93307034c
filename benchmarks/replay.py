"""Replay's speed against verify's, and how its time and memory grow: `python -m benchmarks.replay EVENTS`.

The service judges a sample of generated invoices, and every review among them is decided. Its cases and journal
are then copied under new document ids until history is long enough, which takes minutes less than judging them all.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import count, islice
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import psutil

from benchmarks.documents import invoices
from benchmarks.measures import VERIFY, report
from crossfoot.checks.catalog import all_checks
from crossfoot.stream.layout import partition_of
from crossfoot.stream.reader import Reader
from crossfoot.text import jsontext
from tests.support.broker import throwaway_broker
from tests.support.events import decision
from tests.support.gate import Gate

SAMPLE = 2000
PARTITIONS = 6
POLICY = '[review]\nabove = { EUR = "70000" }'  # changes about one verdict in ten
_PAGE_CHECKS = [name for name, each in all_checks().items() if ".on_page." in each.run.__module__]
WITHOUT_PAGE_CHECKS = "[checks]\n" + "".join(f'{name} = "off"\n' for name in _PAGE_CHECKS)


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def cost_of(command: list[str], output: Path) -> Cost:
    started, resident = time.monotonic(), 0
    with output.open("wb") as file:
        process = psutil.Popen(command, stdout=file, stderr=subprocess.DEVNULL)
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        resident = max(resident, process.memory_info().rss)
        time.sleep(0.02)
    assert ended[1] == 0, f"{command} failed"
    return Cost(time.monotonic() - started, ended[2].ru_utime + ended[2].ru_stime, resident / 1e6)


def judged_sample(gate: Gate) -> list[tuple[bytes, dict[str, Any]]]:
    """Each case as it is stored, with its entry."""
    gate.create_topics(partitions=1)
    service = gate.start()
    gate.send(invoices(0, SAMPLE))
    reviews = [entry.verdict for entry in gate.wait_for_entries(SAMPLE, 600) if entry.verdict.status == "review"]
    gate.send([decision(each, "confirm", override="checked") for each in reviews], to="decisions")
    entries = gate.wait_for_entries(SAMPLE + len(reviews), 600)
    service.stop()
    with Reader.of(gate.cluster, gate.topics.cases) as cases:
        return [(case.value, json.loads(entry.to_json())) for case, entry in zip(cases, entries, strict=True)]


def copies(sample: list[tuple[bytes, dict[str, Any]]]) -> Iterator[tuple[bytes, dict[str, Any]]]:
    for copy in count():
        for case, entry in sample:
            old, new = entry["document_id"].encode(), jsontext.digest(copy, entry["document_id"])[:24].encode()
            yield case.replace(old, new), json.loads(jsontext.render(entry).replace(old, new))


def write_history(gate: Gate, sample: list[tuple[bytes, dict[str, Any]]], events: int) -> None:
    gate.create_topics(PARTITIONS)
    producer, offsets, readings = gate.cluster.producer(), [0] * PARTITIONS, 0
    for case, entry in copies(sample):
        readings += entry["kind"] == "reading"
        if readings > events:
            break
        partition = partition_of(entry["tenant"], PARTITIONS)
        producer.produce(gate.topics.cases, case, partition=partition)
        producer.produce(
            gate.topics.journal, jsontext.render(entry | {"case": offsets[partition]}), partition=partition
        )
        offsets[partition] += 1
        if sum(offsets) % 5000 == 0:
            producer.flush()
    producer.flush()


def measure(brokers: str, folder: Path, events: int, rounds: int, checks: str, stack: ExitStack) -> None:
    name, policy, output = f"replay-{uuid.uuid4().hex[:8]}", folder / "policy.toml", folder / "output"
    policy.write_text(f"{POLICY}\n{checks}")
    sample = judged_sample(stack.enter_context(Gate(brokers, name, folder)))
    sizes, replay, verify = (1, events // 10, events), {}, {}
    for size in sizes:
        gate = stack.enter_context(Gate(brokers, f"{name}-{size}", folder))
        write_history(gate, sample, size)
        replay[size] = [sys.executable, "-m", "crossfoot", "replay", *gate.options, "--policy", str(policy)]
    compared = min(events, 20_000)
    for size in (1, compared):
        messages = (json.loads(case)["message"] for case, entry in copies(sample) if entry["kind"] == "reading")
        file = folder / f"{size}.jsonl"
        file.write_bytes(b"".join(jsontext.render(each) + b"\n" for each in islice(messages, size)))
        verify[size] = [*VERIFY, str(file), "--policy", str(policy)]

    commands = [*verify.values(), *replay.values()]
    costs = [[cost_of(command, output) for command in commands] for _ in range(rounds)]
    found = json.loads(output.read_bytes())
    assert found["replayed"] == events
    started, verified, idle, tenth, whole = (
        Cost(*map(median, zip(*each, strict=True))) for each in zip(*costs, strict=True)
    )

    for size, cost in ((sizes[1], tenth), (events, whole)):
        report(
            f"replay of {size:,}", f"{cost.seconds:,.1f} s, {cost.cpu_seconds:,.1f} s of CPU, {cost.megabytes:.0f} MB"
        )
    report("verdicts changed", f"{found['changed']:,}")
    for at, clock in enumerate(("elapsed", "CPU")):
        ours, theirs = (whole[at] - idle[at]) / (events - 1), (verified[at] - started[at]) / (compared - 1)
        growth = (whole[at] - idle[at]) / (tenth[at] - idle[at])
        speed = f"{ours * 1e6:,.0f} µs against verify's {theirs * 1e6:,.0f}: {theirs / ours:.0%} of its speed"
        report(f"{clock} for each event, less start-up", speed)
        report(f"{clock} for ten times the events, less start-up", f"{growth:.1f} times")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("events", type=int, help="the length of history; a tenth of it is replayed too")
    parser.add_argument("--rounds", type=int, default=1, metavar="N", help="report the median of this many")
    parser.add_argument("--without-page-checks", action="store_true", help="quicker, and leaves replay's own cost bare")
    arguments = parser.parse_args()
    if arguments.events < 1000:
        parser.error("below 1000 events, start-up is all that would be measured")
    for name in [name for name in os.environ if name.startswith("ANTHROPIC_")]:
        del os.environ[name]
    with ExitStack() as stack:
        brokers = stack.enter_context(throwaway_broker()).address
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="crossfoot-bench-")))
        checks = WITHOUT_PAGE_CHECKS if arguments.without_page_checks else ""
        measure(brokers, folder, arguments.events, arguments.rounds, checks, stack)


if __name__ == "__main__":
    main()
