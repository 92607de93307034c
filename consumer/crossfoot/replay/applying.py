"""Asks the register to act on a replay, and learns from the journal what it did.

Nothing is remembered between runs. The register refuses what is stale, so a run may be killed and started again.
"""

import time
from collections.abc import Iterable, Iterator
from itertools import islice

from crossfoot.errors import CrossfootError
from crossfoot.inquiry.hindsight import Hindsight
from crossfoot.inquiry.past import Progress
from crossfoot.messages.replay import ReplayRequest
from crossfoot.policy import Policy
from crossfoot.register.journal import Entry
from crossfoot.replay.precedence import Precedence
from crossfoot.replay.report import Requests
from crossfoot.replay.worksheet import Row, findings_in
from crossfoot.stream.catalog import Catalog
from crossfoot.stream.cluster import Cluster, Partition
from crossfoot.stream.reader import Reader
from crossfoot.stream.sender import Sender
from crossfoot.stream.stored import entry_of

IN_FLIGHT = 100
"""Requests share the register with live traffic, and a reviewer's decision waits behind at most this many."""
_REFUSALS_SHOWN = 20


def requests_for(rows: Iterable[Row], hindsight: Hindsight, policy: Policy) -> Iterator[ReplayRequest]:
    """For the readings that their documents still stand on, and on which no person has ruled."""
    for row in rows:
        if row.after == "undetermined" or row.before == row.after == "accept":
            continue
        document = hindsight.document(row.tenant, row.document_id)
        if document is None:
            continue
        waiting, booking = document.open, document.booking
        about = {"tenant": row.tenant, "document_id": row.document_id, "policy": policy.digest}
        if row.after == "accept":
            if waiting and waiting.case == row.case and waiting.status == "review":
                yield ReplayRequest(action="book", replaces=waiting.verdict_id, **about)
        elif booking and booking.case == row.case and not booking.reviewed and not document.audit:
            findings = findings_in(row.particulars.findings_after)
            yield ReplayRequest(action="audit", replaces=booking.verdict_id, findings=findings, **about)


class Application:
    def __init__(self, cluster: Cluster, policy: Policy, tally: Requests) -> None:
        self._cluster, self._policy, self._tally = cluster, policy, tally
        self._waiting: set[tuple[str, str]] = set()
        self._precedence = Precedence(cluster)
        replays = cluster.partitions_of(cluster.topics.replays)
        # Requests of a run that was killed may still be on their way, and their answers are not ours to count.
        self._first_offsets = cluster.patiently(lambda: cluster.ends(replays, open_transactions=True))

    def run(self, requests: Iterator[ReplayRequest], patience_seconds: float, progress: Progress) -> None:
        """Returns early, with requests unanswered, if the register is silent for that long."""
        cluster, tally = self._cluster, self._tally
        Catalog(cluster).record_policy(self._policy)
        journal = cluster.partitions_of(cluster.topics.journal)
        ends = cluster.patiently(lambda: cluster.ends(journal))
        with Reader(cluster, ends, ends) as reader, Sender(cluster, cluster.topics.replays) as sender:
            heard = time.monotonic()
            while self._top_up(requests, sender) and time.monotonic() - heard < patience_seconds:
                for entry in filter(self._is_answer, map(entry_of, reader.poll(0.2))):
                    self._count(entry)
                    progress((tally.sent - tally.unanswered) / (tally.to_book + tally.to_audit))
                    heard = time.monotonic()

    def _top_up(self, requests: Iterator[ReplayRequest], sender: Sender) -> bool:
        """Whether any request is still waiting."""
        while due := list(islice(requests, IN_FLIGHT - len(self._waiting))):
            free = self._precedence.uncontested(due)
            self._tally.left_to_people += len(due) - len(free)
            self._tally.sent += len(free)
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
        request, tally = entry.replay, self._tally
        assert request is not None
        self._waiting.remove((request.tenant, request.replaces))
        if entry.refusal:
            tally.refused[entry.refusal] = tally.refused.get(entry.refusal, 0) + 1
            if len(tally.refusals) < _REFUSALS_SHOWN:
                reasons = [entry.message, *(finding.message for finding in entry.findings[:1])]
                tally.refusals.append(f"{request.document_id}: {': '.join(reasons)}")
        elif entry.result == "repeated":
            tally.repeated += 1
        elif request.action == "book":
            tally.booked += 1
        else:
            tally.audited += 1
