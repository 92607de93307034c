"""The commands that judge a file or a history: against a baseline, on two cores, and in a sweep."""

import os
import shlex
import subprocess
import sys
import time
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

from benchmarks.documents import invoices
from benchmarks.history import Judged, write_history
from benchmarks.rig import on_one_core, report
from crossfoot.text import jsontext
from tests.support.gate import Gate

CROSSFOOT = [sys.executable, "-m", "crossfoot"]
_SWEPT = ("0.02", "0.05", "0.10", "0.50", "1.00")
_BASELINE_ROUNDS = 15


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    """Of its largest process."""


def cost_of(command: list[str], text: bytes = b"") -> Cost:
    started = time.monotonic()
    process = psutil.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    process.stdin.write(text)
    process.stdin.close()
    resident = 0
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        with suppress(psutil.NoSuchProcess):
            resident = max(resident, *(each.memory_info().rss for each in (process, *process.children())))
        time.sleep(0.1)
    _, status, usage = ended
    assert status == 0, f"{command} failed"
    return Cost(time.monotonic() - started, usage.ru_utime + usage.ru_stime, resident / 1e6)


def against_baseline(events: Path, baseline: str, policy: Path | None) -> None:
    """The baseline's whole run is so short that its time varies by half, so it runs many times."""
    lines = events.read_bytes().splitlines(keepends=True)

    def microseconds(command: list[str]) -> float:
        whole, first = (cost_of(command, text).cpu_seconds for text in (b"".join(lines), lines[0]))
        return (whole - first) / (len(lines) - 1) * 1e6

    ours = microseconds([*CROSSFOOT, "verify", "--workers", "1", *(["--policy", str(policy)] if policy else [])])
    theirs = median(microseconds(shlex.split(baseline)) for _ in range(_BASELINE_ROUNDS))
    report("verify against the baseline, CPU", f"{ours:,.0f} µs against {theirs:,.0f} µs: {ours / theirs:.0f} times")


def on_two_cores(gate: Gate, sample: list[Judged], count: int) -> None:
    """Whole runs, start-up included."""
    labelled = gate.folder / "labelled.jsonl"
    with labelled.open("wb") as file:
        for event in invoices(0, count):
            subtotal, tax, total = (Decimal(event["extraction"][name]) for name in ("subtotal", "tax", "total"))
            file.write(jsontext.render(event | {"label": {"correct": subtotal + tax == total}}) + b"\n")
    write_history(gate, sample, count)
    commands = {name: [*CROSSFOOT, name, str(labelled)] for name in ("verify", "calibrate")}
    commands["replay"] = [*CROSSFOOT, "replay", *gate.options, "--set", "review.above.EUR=70000", "--full"]
    for name, command in commands.items():
        with on_one_core():
            one = cost_of([*command, "--workers", "1"])
        two = cost_of([*command, "--workers", "2"])
        speeds = f"{count / one.seconds:,.0f} and {count / two.seconds:,.0f} a second"
        report(
            f"{name} on one core and on two", f"{speeds}: {one.seconds / two.seconds:.2f} times, {two.megabytes:.0f} MB"
        )
    swept = cost_of([*commands["replay"], "--workers", "2", "--sweep", f"tolerance.EUR={','.join(_SWEPT)}"])
    report("each value of a sweep", f"{(swept.cpu_seconds / two.cpu_seconds - 1) / len(_SWEPT):.0%} of a run")
