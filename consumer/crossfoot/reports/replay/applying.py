"""Asks the register to act on a replay, and learns from the journal what it did.

Nothing is remembered between runs. The register refuses what is stale, so a run may be killed and started again.
"""

import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from crossfoot.errors import CrossfootError
from crossfoot.judge.salvage import salvaged_id
from crossfoot.kafka.catalog import Catalog
from crossfoot.kafka.cluster import Cluster, Partition, Unavailable
from crossfoot.kafka.codec import Codec
from crossfoot.kafka.reader import Reader, Record
from crossfoot.kafka.sender import Sender
from crossfoot.messages.decision import ReplayRequest
from crossfoot.messages.event import DEFAULT_TENANT
from crossfoot.policy import Policy
from crossfoot.register.journal import Entry
from crossfoot.reports.replay.report import Requests
from crossfoot.service.stages.intake import ForwardStage
from crossfoot.service.storage.backend import Progress
from crossfoot.service.storage.journal import JournalReader, from_the_start
from crossfoot.text.jsontext import Undecodable

IN_FLIGHT = 100
"""Requests share the register with live traffic, and a reviewer's decision waits behind at most this many."""
_MAX_REFUSALS = 20


class Applier:
    """Sends requests with a bounded number in flight, and counts the register's answers."""

    def __init__(self, cluster: Cluster, policy: Policy, counts: Requests) -> None:
        self._cluster, self._policy, self._counts = cluster, policy, counts
        self._waiting: set[tuple[str, str]] = set()
        self._pending = PendingDecisions(cluster)
        replays = cluster.partitions_of(cluster.topics.replays)
        # Requests of a run that was killed may still be on their way, and their answers are not ours to count.
        self._first_offsets = cluster.ends(replays, open_transactions=True)

    def run(self, requests: Iterator[ReplayRequest], timeout_seconds: float, progress: Progress) -> None:
        """Returns early, with requests unanswered, if the register is silent for that long."""
        cluster, counts = self._cluster, self._counts
        Catalog(cluster).record_policy(self._policy)
        with (
            JournalReader(cluster, from_the_start(cluster), start="end") as journal,
            Sender(cluster, cluster.topics.replays) as sender,
        ):
            heard = time.monotonic()
            while self._top_up(requests, sender) and time.monotonic() - heard < timeout_seconds:
                for entry in filter(self._is_answer, (stored.entry for stored in journal.poll(0.2))):
                    self._count(entry)
                    progress((counts.sent - counts.unanswered) / counts.planned)
                    heard = time.monotonic()

    def _top_up(self, requests: Iterator[ReplayRequest], sender: Sender) -> bool:
        """Sends requests up to the limit, and returns whether any is still unanswered."""
        while due := list(islice(requests, IN_FLIGHT - len(self._waiting))):
            free = self._pending.uncontested(due)
            self._counts.left_to_people += len(due) - len(free)
            self._counts.sent += len(free)
            for request in free:
                sender.send(request.document_id, request.to_json(), f"the request for {request.document_id}")
                self._waiting.add((request.tenant, request.replaces))
        sender.flush()
        if sender.failures:
            raise CrossfootError(f"{sender.failures[0]}. What was applied stands, and applying again does the rest")
        return bool(self._waiting)

    def _is_answer(self, entry: Entry) -> bool:
        request, source = entry.replay, entry.source
        if not request or request.policy != self._policy.digest:
            return False
        first_offset = self._first_offsets.get(Partition(source.topic, source.partition), 0)
        return source.offset >= first_offset and (request.tenant, request.replaces) in self._waiting

    def _count(self, entry: Entry) -> None:
        request, counts = entry.replay, self._counts
        assert request is not None
        self._waiting.remove((request.tenant, request.replaces))
        if entry.refusal:
            counts.refused[entry.refusal] = counts.refused.get(entry.refusal, 0) + 1
            if len(counts.refusals) < _MAX_REFUSALS:
                reasons = [entry.message, *(finding.message for finding in entry.findings[:1])]
                counts.refusals.append(f"{request.document_id}: {': '.join(reasons)}")
        elif entry.result == "repeated":
            counts.repeated += 1
        elif request.action == "audit":
            counts.audited += 1
        elif entry.verdict and entry.verdict.status == "review":
            counts.sent_to_review += 1
        else:
            counts.booked += 1
            counts.sampled += entry.audit


class PendingDecisions:
    """Keeps a replay from overtaking a person.

    Decisions and replay requests travel on two topics, and Kafka keeps no order between them. So a request is held
    back if a decision on its document has been sent and may not have reached the register yet.
    """

    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self._codec = cluster, Codec(registry=cluster.registry)
        self._decided: set[tuple[str, str | None]] = set()
        self._positions = cluster.retry(self._forwarded)

    def uncontested(self, requests: list[ReplayRequest]) -> list[ReplayRequest]:
        """Returns the requests on whose documents no decision has been seen, as of now."""
        ends = self._cluster.ends(self._positions)
        if ends != self._positions:
            with Reader(self._cluster, self._positions, ends) as reader:
                for record in reader:
                    self._note(record)
            self._positions = ends
        return [each for each in requests if (each.tenant, each.document_id) not in self._decided]

    def _note(self, record: Record) -> None:
        try:
            with suppress(Undecodable):  # the register will refuse it
                decision = self._codec.decode(record.value, record.headers)
                tenant = salvaged_id(decision, "tenant") or DEFAULT_TENANT
                self._decided.add((tenant, salvaged_id(decision, "document_id")))
        except Unavailable as error:
            raise CrossfootError(f"cannot read the decision at {record.source}: {error}") from None

    def _forwarded(self) -> dict[Partition, int]:
        """Decisions before these offsets are among the cases, ahead of any request that is sent from now on."""
        partitions = self._cluster.partitions_of(self._cluster.topics.decisions)
        committed = self._cluster.committed(ForwardStage.name, partitions)
        return {partition: max(each.offset, 0) for partition, each in committed.items()}
