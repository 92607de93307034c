"""The service's speed and latency: on both stores, against Quix Streams, and for one tenant."""

import os
import subprocess
from pathlib import Path
from statistics import median

from benchmarks.rig import PARTITIONS, Drain, Rig, on_one_core, report, start
from tests.support.gate import ROOT, Gate


def side_by_side(embedded: Gate, shared: Gate, theirs: Gate, count: int, quix_python: Path) -> None:
    """Three rounds of each in turn, because a shared machine's speed drifts."""
    theirs.create_topics(PARTITIONS)
    line = [str(quix_python), "-m", "benchmarks.quix_job", theirs.brokers, theirs.prefix, str(theirs.folder / "quix")]
    with on_one_core():
        pids = [start(embedded).process.pid, start(shared, name="b").process.pid]
        quix = subprocess.Popen(line, cwd=ROOT, env=os.environ | {"PYTHONPATH": str(ROOT / "consumer")})
    theirs.callback(quix.kill)
    with Rig(embedded) as on_sqlite, Rig(shared) as on_postgres, Rig(theirs) as on_quix:
        rigs = dict(zip((on_sqlite, on_postgres, on_quix), [*pids, quix.pid], strict=True))
        for rig, pid in rigs.items():
            rig.warm_up(pid, count)
        rounds = [[rig.drain(pid, count) for rig, pid in rigs.items()] for _ in range(3)]
        assert on_sqlite.verdicts == on_postgres.verdicts == on_quix.verdicts, [rig.verdicts for rig in rigs]
        quix.kill()
        drains = [Drain(*map(median, zip(*each, strict=True))) for each in zip(*rounds, strict=True)]
        for name, drain in zip(("on SQLite", "on PostgreSQL", "on Quix Streams"), drains, strict=True):
            report(name, str(drain))
        report("SQLite against Quix Streams", f"{drains[0].per_second / drains[2].per_second:.2f} times")
        report("PostgreSQL against SQLite", f"{drains[1].per_second / drains[0].per_second:.0%}")
        for name, rig, drain in (("SQLite", on_sqlite, drains[0]), ("PostgreSQL", on_postgres, drains[1])):
            latencies = rig.latencies(drain.per_second / 2, seconds=30)
            middle, slow = (latencies[int(len(latencies) * share)] * 1000 for share in (0.5, 0.99))
            report(f"input to verdict at half load, on {name}", f"median {middle:.0f} ms, p99 {slow:.0f} ms")


def in_turns(gates: dict[str, Gate], count: int) -> None:
    """Three rounds of each service in turn, on one core."""
    with on_one_core():
        pids = [start(gate).process.pid for gate in gates.values()]
    rigs = {gate.enter_context(Rig(gate)): pid for gate, pid in zip(gates.values(), pids, strict=True)}
    for rig, pid in rigs.items():
        rig.warm_up(pid, count)
    rounds = [[rig.drain(pid, count) for rig, pid in rigs.items()] for _ in range(3)]
    for (name, gate), drains in zip(gates.items(), zip(*rounds, strict=True), strict=True):
        report(f"the service, {name}", str(Drain(*map(median, zip(*drains, strict=True)))))
        gate.instances[0].stop()


def one_tenant(gate: Gate, count: int, name: str) -> None:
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
        report(f"the register alone, for one tenant, {name}", str(rig.watch(register, count)))
