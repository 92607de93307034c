"""A replay under another tolerance: beside another release, on one core and on two, and of a long history."""

import json
from contextlib import nullcontext

from benchmarks.history import Judged, under_new_tenants, write_history
from benchmarks.rig import Cost, Release, on_one_core, report, start_and_load


def prepare(gate: Release, sample: list[Judged], readings: int) -> Release:
    write_history(gate, sample, readings, under_new_tenants)
    if gate.cluster.database:
        start_and_load(gate).stop()
    return gate


def measure(gate: Release, name: str, workers: int, setting: str) -> Cost:
    """A whole run, start-up included. One worker is held to one core."""
    with on_one_core() if workers == 1 else nullcontext():
        cost = gate.cost("replay", "--set", setting, "--workers", workers)
    found = json.loads(cost.output)
    counts = f"{found['replayed']:,} readings, {found.get('reused', 0):,} reused, {found['changed']:,} changed"
    report(f"replay, {name}, --workers {workers}", f"{cost}; {counts}, {found['requests']['to_book']:,} to book")
    return cost


def compare(ours: Release, other: Release | None, store: str, setting: str) -> None:
    one, two = (measure(ours, f"on {store}", workers, setting) for workers in (1, 2))
    report(f"two cores against one, on {store}", f"{one.seconds / two.seconds:.2f} times")
    if other:
        theirs, _ = (measure(other, f"the other release on {store}", workers, setting) for workers in (1, 2))
        report(f"the other release's CPU against ours, on {store}", f"{theirs.cpu_seconds / one.cpu_seconds:.1f} times")
