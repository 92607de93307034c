"""The service in this process, on a broker of its own, for a demonstration."""

import heapq
import time
import tomllib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal, Self

from crossfoot.kafka.cluster import Cluster
from crossfoot.kafka.codec import Codec
from crossfoot.kafka.reader import Reader
from crossfoot.kafka.sender import Sender
from crossfoot.local.broker import free_port
from crossfoot.messages.decision import Decision
from crossfoot.messages.verdict import STATUSES, Verdict
from crossfoot.policy import Policy
from crossfoot.register.journal import CASE_RESULTS
from crossfoot.service.running import Service, Settings

# Checks of a date's age count from the reading, so a fixed time keeps the samples from growing stale.
_EXTRACTED_AT = "2026-03-04T09:00:00Z"


def sample_events() -> list[dict[str, Any]]:
    """The demo's events, in the order of sending, since the later ones need the history of the earlier ones."""
    events = []
    for file in sorted(files(__package__).joinpath("invoices").iterdir(), key=lambda file: file.name):
        events += tomllib.loads(file.read_text(encoding="utf-8"))["event"]
    return [{"extracted_at": _EXTRACTED_AT, **event} for event in events]


class Demo(ExitStack):
    """Entering starts the service and waits until its topics exist."""

    def __init__(self, cluster: Cluster, policy: Policy, folder: Path) -> None:
        super().__init__()
        self.cluster, self.metrics_port = cluster, free_port()
        # One partition keeps the file's order, so that of two twins the first is the one that is booked.
        settings = Settings(cluster, policy, folder, create_topics=True, partitions=1, metrics_port=self.metrics_port)
        self._service = Service(settings)

    def __enter__(self) -> Self:
        with ExitStack() as starting:
            self._outcome = starting.enter_context(ThreadPoolExecutor(1, "service")).submit(self._service.run)
            starting.callback(self._service.stop)
            while not self._service.ready.is_set():
                self.pause()
            self.push(starting.pop_all())
        return self

    def pause(self) -> None:
        """Waits for a moment. Raises what the service raised, if it has failed."""
        time.sleep(0.05)
        if self._outcome.done():
            self._outcome.result()

    def metric(self, name: str, **labels: str) -> float:
        return self._service.metrics.registry.get_sample_value(f"crossfoot_{name}", labels) or 0

    def results(self, kind: Literal["reading", "decision"]) -> dict[str, int]:
        """Counts the cases of one kind that the register has decided, by their result."""
        return {result: int(self.metric("cases_total", kind=kind, result=result)) for result in CASE_RESULTS[kind]}

    def wait_for(self, count: int, kind: Literal["reading", "decision"]) -> None:
        while sum(self.results(kind).values()) < count:
            self.pause()

    def confirm(self, verdicts: list[Verdict]) -> None:
        """Confirms each review that is still open, and waits until that is booked."""
        answered, before = {each.replaces for each in verdicts}, sum(self.results("decision").values())
        waiting = [each for each in verdicts if each.status == "review" and each.verdict_id not in answered]
        with Sender(self.cluster, self.cluster.topics.decisions) as sender:
            for each in waiting:
                name = each.document_id
                ids = {"document_id": name, "verdict_id": each.verdict_id, "decision_id": f"confirm-{name}"}
                sender.send(name, Decision(**ids, reviewer="demo", outcome="confirm").to_json(), name)
        self.wait_for(before + sender.delivered, "decision")

    def verdicts(self) -> Iterator[Verdict]:
        """The verdicts on accept, review and reject, in the order in which they were decided."""
        return heapq.merge(*map(self._verdicts_on, STATUSES), key=lambda each: each.decided_at)

    def _verdicts_on(self, role: str) -> Iterator[Verdict]:
        codec, partitions = Codec(), self.cluster.partitions_of(self.cluster.topics.of(role))
        # A commit reaches each partition a moment after the service has counted it.
        ends = self.cluster.retry(lambda: self.cluster.ends(partitions, open_transactions=True))
        with Reader(self.cluster, dict.fromkeys(partitions), ends) as reader:
            for record in reader:
                yield codec.read_published(Verdict, record.value)
