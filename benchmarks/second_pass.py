"""Second passes a second against a slow model, and what they do to the latency of documents that need none.

Run as `python -m benchmarks.second_pass`. The model is a scripted server on loopback.
"""

import argparse
import os
import tempfile
import time
import uuid
from contextlib import ExitStack
from pathlib import Path

import psutil

from benchmarks.rig import PARTITIONS, Rig, report
from tests.support.broker import throwaway_broker
from tests.support.events import invoice
from tests.support.gate import Gate
from tests.support.model_server import ModelServer

REPLY_SECONDS, CONCURRENCY = 2, 64
OTHERS_PER_SECOND, LATENCY_SECONDS = 10, 20
POLICY = f"""
[second_pass]
mode = "risky"
concurrency = {CONCURRENCY}
risky = {{ document_types = ["credit_note"], unchecked_role = false, sample = 0 }}
"""


class MixedRig(Rig):
    """Keeps the verdicts on documents that were read twice apart from the others."""

    def __init__(self, gate: Gate) -> None:
        super().__init__(gate)
        self.second_passes: list[float] = []

    def wait_for_second_passes(self, count: int) -> None:
        def all_in() -> bool:
            self._arrived()
            return len(self.second_passes) >= count

        self.gate.wait(all_in, "the second passes", timeout_seconds=count)

    def _arrived(self) -> list[bytes]:
        keys = super()._arrived()
        self.second_passes += [time.monotonic() for key in keys if key.startswith(b"twice-")]
        return [key for key in keys if not key.startswith(b"twice-")]


def percentiles(latencies: list[float]) -> str:
    return ", ".join(f"p{rank} {latencies[len(latencies) * rank // 100] * 1000:,.0f} ms" for rank in (50, 99))


def measure(gate: Gate, model: ModelServer, count: int) -> None:
    gate.create_topics(PARTITIONS)
    service = gate.start(policy=POLICY, env=model.env)
    process = psutil.Process(service.process.pid)
    with MixedRig(gate) as rig:
        rig.latencies(OTHERS_PER_SECOND, 5)  # warms up
        report("other documents, model idle", percentiles(rig.latencies(OTHERS_PER_SECOND, LATENCY_SECONDS)))
        backlog = [invoice(f"twice-{number}", event={"document_type": "credit_note"}) for number in range(count)]
        # The burst must be past the check stage first, or the other documents would queue behind it there.
        model.hold()
        gate.send(backlog)
        gate.wait(lambda: service.metric("crossfoot_second_pass_waiting") == count, "the backlog to be checked")
        model.release()
        started, cpu_before = time.monotonic(), sum(process.cpu_times()[:2])
        report("other documents, model busy", percentiles(rig.latencies(OTHERS_PER_SECOND, LATENCY_SECONDS)))
        rig.wait_for_second_passes(count)
        seconds, cpu = rig.second_passes[-1] - started, sum(process.cpu_times()[:2]) - cpu_before
        report("other documents, model idle again", percentiles(rig.latencies(OTHERS_PER_SECOND, LATENCY_SECONDS)))
    assert (len(model.calls), model.most_in_flight) == (count, CONCURRENCY)
    # The first calls were made before the clock started.
    report("second passes, to the last committed verdict", f"{(count - CONCURRENCY) / seconds:.1f} a second")
    report("the service's CPU meanwhile", f"{cpu / seconds:.0%} of a core")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=1280, metavar="N", help="that are read twice; 800 or more")
    parser.add_argument("--brokers", metavar="HOST:PORT", help="by default, a local broker is started")
    arguments = parser.parse_args()
    for name in [name for name in os.environ if name.startswith("ANTHROPIC_") or name.upper().endswith("_PROXY")]:
        del os.environ[name]
    with ExitStack() as stack:
        brokers = arguments.brokers or stack.enter_context(throwaway_broker()).address
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="crossfoot-bench-")))
        model = stack.enter_context(ModelServer(delay_seconds=REPLY_SECONDS))
        measure(stack.enter_context(Gate(brokers, f"bench-{uuid.uuid4().hex[:8]}", folder)), model, arguments.documents)


if __name__ == "__main__":
    main()
