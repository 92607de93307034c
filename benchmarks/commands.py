"""The commands: against a baseline, on two cores, and with a short and a long history."""

import shlex
import subprocess
import sys
import time
import urllib.request
from decimal import Decimal
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from urllib.parse import urlencode

import psutil

from benchmarks.documents import invoices
from benchmarks.history import Judged, copied_id, write_history
from benchmarks.rig import Release, cost_of, on_one_core, report, start_and_load
from crossfoot.local.broker import free_port
from crossfoot.text import jsontext
from tests.support.gate import Gate

CROSSFOOT = [sys.executable, "-m", "crossfoot"]
_SWEPT = ("0.02", "0.05", "0.10", "0.50", "1.00")
_BASELINE_ROUNDS, _PAGE_ROUNDS, _PAGE_LOADING_SECONDS = 15, 9, 7200
_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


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


def with_a_history(gate: Release, empty: Release, sample: list[Judged], documents: int, store: str) -> None:
    """The backup is restored into `empty`. The cost of `erase` is the command's, and the service does the work."""

    def measure(what: str, on: Release, *arguments: object) -> None:
        report(f"{what}, {documents:,} documents on {store}", str(on.cost(what.split()[0], *arguments)))

    write_history(gate, sample, documents)
    service = start_and_load(gate) if gate.cluster.database else None
    first, backup = sample[0].entry, gate.folder / "backup"
    measure("explain", gate, copied_id(first["document_id"], 0))
    measure("export", gate, "--output", gate.folder / "bookings.csv")
    measure("backup", gate, backup)
    measure("restore", empty, backup, "--create-topics")
    review_page(gate, sample, f"{documents:,} on {store}")
    if service:
        whose = "--tenant", first["tenant"], "--yes", "--erased-by", "bench"
        measure("erase a document", gate, *whose, "--document", copied_id(first["document_id"], 0))
        measure("erase one tenant of 24", gate, *whose)
    else:
        events = gate.folder / "events.jsonl"
        lines = [jsontext.render(event) + b"\n" for event in invoices(0, min(documents, len(sample)))]
        with events.open("wb") as file:
            file.writelines(islice(cycle(lines), documents))
        measure("send", gate, events)
    gate.close()  # or its service and its page would run beside the next measurement


def review_page(gate: Gate, sample: list[Judged], label: str) -> None:
    port, started = free_port(), time.monotonic()
    line = [*CROSSFOOT, "review", *gate.options, "--port", str(port), "--state-dir", str(gate.folder / "page")]
    page = psutil.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    gate.callback(page.wait)
    gate.callback(page.terminate)

    def milliseconds(path: str) -> float:
        started = time.monotonic()
        with _direct.open(f"http://127.0.0.1:{port}/{path}") as response:
            response.read()
        return (time.monotonic() - started) * 1000

    def is_ready() -> bool:
        time.sleep(0.5)
        try:
            return bool(milliseconds("readyz"))
        except OSError:
            return False

    def cpu_seconds() -> float:
        return sum(page.cpu_times()[:2])

    gate.wait(is_ready, "the review page", _PAGE_LOADING_SECONDS)
    report(f"the review page starts, {label}", f"{time.monotonic() - started:,.1f} s, {cpu_seconds():,.1f} s of CPU")
    invoice = sample[0].entry["verdict"]["document"]
    number = invoice["invoice_number"].replace("INV-", "INV-1000")
    searches = {"a number": number, "a total": invoice["total"], "a supplier": invoice["supplier_name"]}
    paths = {"the queue's first page": "", "the first page of all": "?view=all"}
    paths |= {f"a search of all for {name}": "?" + urlencode({"view": "all", "q": q}) for name, q in searches.items()}
    for name, path in paths.items():
        before, times = cpu_seconds(), [milliseconds(path) for _ in range(_PAGE_ROUNDS)]
        cpu = (cpu_seconds() - before) / _PAGE_ROUNDS * 1000
        report(f"{name}, {label}", f"{median(times):.0f} ms, {cpu:.0f} ms of CPU, and {times[0]:.0f} ms the first time")
