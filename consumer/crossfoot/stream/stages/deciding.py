"""What the register does with one record: read the case, decide it, publish the outcome and post it to the books."""

from datetime import UTC, datetime
from functools import partial

from crossfoot.books.position import StoredEntry
from crossfoot.books.projection import post
from crossfoot.books.sqlite import Store
from crossfoot.register.cases import Case, DecisionCase, ReadingCase, ReplayCase
from crossfoot.register.rules import Context, decide
from crossfoot.stream.cases import CaseFetcher
from crossfoot.stream.reader import Record
from crossfoot.stream.stage import Output
from crossfoot.stream.stages.publishing import Publisher
from crossfoot.stream.stages.site import Site
from crossfoot.stream.stored import case_of


class Decider:
    def __init__(self, site: Site) -> None:
        self._site, self._publisher, self._cases = site, Publisher(site), CaseFetcher(site.cluster)

    def close(self) -> None:
        self._cases.close()

    def decide(self, record: Record, sequence: int, store: Store) -> tuple[StoredEntry, list[Output]]:
        """The entry, which is posted and not yet committed, and the records for the outgoing topics."""
        site, case, partition = self._site, case_of(record), record.partition.number
        reading_at = partial(self._reading_at, partition, case)
        context = Context(record.offset, datetime.now(UTC), store, site.policy, site.catalog.policy, reading_at)
        entry = decide(case, context)
        entry.sequence = sequence
        # Whatever may have to wait comes before the books are touched.
        outputs = self._publisher.outputs_of(entry, partial(_page, case, context))
        stored = StoredEntry(partition, sequence, entry, entry.to_json())
        post(stored, store)
        return stored, outputs

    def _reading_at(self, partition: int, case: Case, offset: int) -> ReadingCase | None:
        assert isinstance(case, DecisionCase | ReplayCase)
        about = case.decision if isinstance(case, DecisionCase) else case.request
        return self._cases.reading(partition, offset, about.tenant, about.document_id)


def _page(case: Case, context: Context) -> str | None:
    reading: Case | None = case
    if case.kind == "replay":
        document = context.books.document(case.tenant, case.request.document_id)
        version = document and (document.booking or document.open)
        reading = context.reading_at(version.case) if version else None
    event = reading.event() if isinstance(reading, ReadingCase) else None
    return event.source_text if event else None
