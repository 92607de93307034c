"""Finds what `--apply` would ask of the register. Nothing here is published or kept."""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from functools import partial

from crossfoot.books.position import StoredEntry
from crossfoot.books.projection import post
from crossfoot.books.sqlite import spool
from crossfoot.kafka.layout import partition_of
from crossfoot.messages.decision import ReplayRequest
from crossfoot.messages.verdict import Source
from crossfoot.policy import Policy
from crossfoot.register.books import Document
from crossfoot.register.cases import ReplayCase
from crossfoot.register.journal import Entry
from crossfoot.register.rules import Context, decide
from crossfoot.reports.policies import describe_change, differences
from crossfoot.reports.replay.history import RecordedReadings
from crossfoot.reports.replay.rejudge import Replayed
from crossfoot.reports.replay.report import OUTCOMES, PlannedAudit, ReplayReport
from crossfoot.service.storage import backend_of
from crossfoot.service.storage.backend import Progress
from crossfoot.service.storage.cases import CaseFetcher

_MAX_AUDITS_NAMED = 50
_AFTER_EVERYTHING = 2**62
_MOST_IN_MEMORY = 5000


class Plan(ExitStack):
    """Holds temporary files until it is closed."""

    def __init__(self, source: RecordedReadings, policy: Policy, live: Policy, report: ReplayReport) -> None:
        """`live` is the policy in force."""
        super().__init__()
        self._source, self._policy, self._live = source, policy, live
        self._report, self._counts, self._tenants_to_book = report, report.requests, set[str]()
        self.requests, self._to_book = (self.enter_context(spool(ReplayRequest)) for _ in range(2))

    def add(self, replayed: Replayed) -> None:
        """Plans a request for a reading that its document still stands on, and that no person has decided."""
        example, case = replayed.example, replayed.case
        if not example or example.before == example.after == "accept":
            return
        tenant, document_id = example.tenant, example.document_id
        document = self._source.books.document(tenant, document_id) or Document()
        waiting, booking = document.open, document.booking
        is_with_a_person = document.audit or document.approval or (booking and booking.reviewed)
        request = partial(ReplayRequest, tenant=tenant, document_id=document_id, policy=self._policy.digest)
        if waiting and waiting.case == case:
            # To the register, `book` means judging again: a reject that has become readable may end in review.
            if OUTCOMES.index(example.after) < OUTCOMES.index(waiting.status):
                self._to_book.add(request(action="book", replaces=waiting.verdict_id))
                self._tenants_to_book.add(tenant)
        elif example.after != "accept" and booking and booking.case == case and not is_with_a_person:
            self._add_audit(request(action="audit", replaces=booking.verdict_id, findings=example.findings_after))
            self._counts.behind_a_review += bool(waiting)

    def finish(self, progress: Progress) -> None:
        counts = self._counts
        for entry in self._foreseen(progress) if self._tenants_to_book else ():
            if entry.verdict and entry.replay:
                self.requests.add(entry.replay)
                counts.to_book += entry.verdict.status == "accept"
                counts.to_review += entry.verdict.status == "review"
                counts.to_sample += entry.audit
            elif entry.refusal != "stale":  # in books that lack its document's past, a reject only seems to be open
                counts.ruled_out += 1
        self._report.notes += self._bookings_of_other_policies()

    def _add_audit(self, request: ReplayRequest) -> None:
        counts, key = self._counts, (request.tenant, request.document_id)
        booked = self._source.books.verdict_entry(*key, request.replaces)
        policy = booked.verdict.policy if booked and booked.verdict else "unknown"
        self.requests.add(request)
        counts.to_audit += 1
        counts.booked_under[policy] = counts.booked_under.get(policy, 0) + 1
        if len(counts.audits) < _MAX_AUDITS_NAMED:
            findings = request.findings
            counts.audits.append(PlannedAudit(tenant=key[0], document_id=key[1], policy=policy, findings=findings))

    def _foreseen(self, progress: Progress) -> Iterator[Entry]:
        """Tries the requests to book on today's books, by the register's own rules.

        Each request meets the bookings of the last few thousand before it.
        """
        source, cluster, now = self._source, self._source.cluster, datetime.now(UTC)
        nowhere, partitions = Source(topic="", partition=0, offset=0), len(cluster.partitions_of(cluster.topics.cases))
        loading = backend_of(cluster).trial_books(self._tenants_to_book, source.scope, source.books, progress)
        with closing(CaseFetcher(cluster)) as cases, loading as books:
            for place, request in enumerate(self._to_book, _AFTER_EVERYTHING):
                tenant, number = request.tenant, partition_of(request.tenant, partitions)
                reading_at = partial(cases.reading, number, tenant=tenant, document_id=request.document_id, books=books)
                context = Context(place, now, books, self._live.for_tenant(tenant), lambda _: self._policy, reading_at)
                entry = decide(ReplayCase(tenant=tenant, source=nowhere, received_at=now, request=request), context)
                post(StoredEntry(number, place, entry, entry.to_json()), books)
                if (place - _AFTER_EVERYTHING + 1) % _MOST_IN_MEMORY == 0:
                    books.rollback()
                yield entry

    def _bookings_of_other_policies(self) -> Iterator[str]:
        """Such a booking may be audited for what the policy in force lacks, and not for the change that is tried."""
        source, live = self._source, self._live
        for digest, count in self._counts.booked_under.items():
            if digest != live.digest:
                other = source.policy_named(digest)
                changes = "; ".join(map(describe_change, differences(other, live))) if other else "in unknown ways"
                yield (
                    f"Bookings to audit that were made under policy {digest}, which is not in force: {count:,}. "
                    f"The one in force differs ({changes}), and they may fail for that alone. If they should stand, "
                    "give the service those settings, or add them to this replay."
                )
