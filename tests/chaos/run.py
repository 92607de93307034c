"""A fault run: three brokers, three instances and traffic of every kind, judged afterwards by the checker.

The seed fixes the traffic, the faults and their lengths. Where in the work a fault lands is up to the machine.
"""

import threading
import time
import zlib
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime
from random import Random

from tests.books.test_postgres import traces_in
from tests.chaos import traffic
from tests.chaos.checker import STATUSES, violations
from tests.chaos.faults import KINDS, Faults, send_copies_of_probes, settle
from tests.support.broker import throwaway_cluster
from tests.support.gate import Gate
from tests.support.model_server import ModelServer
from tests.support.postgres import Postgres

POLICY = """
[audit]
rate = 0.01
[second_pass]
mode = "risky"
deadline_seconds = 20
risky = { sample = 0.02, unchecked_role = false }
"""
LENIENT_POLICY = POLICY + '[checks]\nsource_missing = "off"\n'


@dataclass
class Outcome:
    violations: list[str]
    faults: Counter
    cases: Counter
    """Journal entries by kind and result."""
    model_calls: int


def fault_run(folder, *, seed, events, faults, kinds=KINDS, brokers=3, transactions=True, say=print):
    """If any of the kinds strikes a database, the books are in one."""
    with (
        throwaway_cluster(brokers) as (nodes, proxies),
        Postgres() if set(kinds) - set(KINDS) else nullcontext() as postgres,
        ModelServer(_misread_some) as model,
        Gate(",".join(proxy.address for proxy in proxies), "chaos", folder) as gate,
    ):
        gate.use_database(postgres and postgres.new_database())
        gate.create_topics(partitions=3)
        env = model.env | ({} if transactions else {"WITHOUT_TRANSACTIONS": "1"})
        for name in "abc":
            options = "--format", "json", "-X", f"client.id=instance-{name}"
            gate.start(*options, name=name, policy=POLICY, env=env, module="tests.support.faulty", wait=False)
        striker = Faults(gate, nodes, proxies, model, Random(seed), postgres)
        struck = _strike_under_traffic(striker, kinds, seed, events, faults, say)
        say("waiting for the backlog")
        cases = settle(striker)
        if not cases["replay applied"]:  # in a short run, the few replays may all be cut short or find nothing to book
            gate.succeed("replay", "--policy", gate.folder / "lenient.toml", "--apply")
            cases = settle(striker)
        traces = traces_in(postgres, gate.options[-1], ["zebulon"]) if postgres else []
        send_copies_of_probes(striker)
        today, counts = _daily_counts(gate)
        say("checking")
        found = violations(gate.brokers, gate.prefix, counts, today, striker.deleted_inputs)
        found += [f"the database still holds the erased word {word}" for word in traces]
        return Outcome(found, struck, cases, len(model.calls))


def _misread_some(call):
    return {"invoice_number": "X-1"} if zlib.crc32(call.page.encode()) % 10 == 0 else None


def _strike_under_traffic(faults, kinds, seed, events, count, say):
    gate, done, struck = faults.gate, threading.Event(), Counter()
    order = [kind for _ in range(count) for kind in faults.rng.sample(kinds, len(kinds))][:count]
    last_fault = [time.monotonic()]

    def allowed():
        """Each fault has its share of the readings, which flows for a few seconds and then trickles."""
        seconds = time.monotonic() - last_fault[0]
        return events if done.is_set() else events * (struck.total() + min(1, seconds / 4)) / (count + 1) + seconds

    with ThreadPoolExecutor() as threads:
        flows = [
            threads.submit(traffic.send_readings, gate.cluster, faults.valve, events, seed, allowed),
            threads.submit(traffic.review, gate.cluster, faults.valve, seed, done),
            threads.submit(_replay, gate, faults.valve, done),
        ]
        try:
            for number, kind in enumerate(order, 1):
                _wait_for_work(gate, flows)
                say(f"fault {number} of {count}: {kind}")
                getattr(faults, kind)()
                last_fault[0] = time.monotonic()
                struck[kind] += 1
        finally:
            done.set()
        for flow in flows:
            flow.result()
    return struck


def _wait_for_work(gate, flows):
    """So that no fault strikes a system that is still down from the last. A flow that has failed ends the run."""
    journal = gate.cluster.partitions_of(gate.topics.journal)
    before = gate.cluster.retry(lambda: gate.cluster.ends(journal))

    def has_moved():
        for flow in filter(Future.done, flows):
            flow.result()
        return gate.cluster.retry(lambda: gate.cluster.ends(journal)) != before

    gate.wait(has_moved, "the journal to move", 300)


def _replay(gate, valve, done):
    """Books the reviews that lack a page, a tenant at a time. A fault may cut a replay short; the last runs whole."""
    policy = gate.folder / "lenient.toml"
    policy.write_text(LENIENT_POLICY)
    for turn in range(10_000):
        last = done.wait(15)
        with valve.open():
            result = gate.run("replay", "--policy", policy, "--tenant", f"tenant-{turn % traffic.TENANTS}", "--apply")
        if last:
            assert result.returncode == 0, result.stderr
            return


def _daily_counts(gate):
    """The sum over the replicas, once every partition has an owner with its books restored."""

    def settled():
        owned = sum(each.metric("crossfoot_register_partitions", state="ready") or 0 for each in gate.instances)
        return owned == len(gate.cluster.partitions_of(gate.topics.cases))

    def sample():
        before = settled(), datetime.now(UTC).date().isoformat()
        counts = {
            status: sum(each.metric("crossfoot_daily_verdicts", verdict=status) or 0 for each in gate.instances)
            for status in STATUSES
        }
        steady = before[0] and before == (settled(), datetime.now(UTC).date().isoformat())
        return steady and (before[1], counts)

    def twice_the_same():
        first = sample()
        return first == sample() and first

    return gate.wait(twice_the_same, "the partitions to settle", 300)
