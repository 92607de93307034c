"""Everything that happened to one document, in order. `explain --json` prints this."""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import Literal

from pydantic import Field

from crossfoot.books.position import StoredEntry
from crossfoot.errors import CrossfootError
from crossfoot.kafka.cluster import Cluster
from crossfoot.messages.answer import Answer
from crossfoot.messages.finding import quote
from crossfoot.messages.values import FormatVersion, FreeJson, Model
from crossfoot.register.books import Document, Waiting
from crossfoot.register.cases import ReadingCase
from crossfoot.register.journal import Entry
from crossfoot.reports.policies import recorded_policies
from crossfoot.service.storage import backend_of
from crossfoot.service.storage.backend import Progress
from crossfoot.service.storage.cases import CaseFetcher, came_from

State = Literal["booked", "recorded", "in_review", "rejected", "discarded", "voided", "unknown"]


class Step(Model):
    entry: Entry
    event: FreeJson = None
    """Of a reading: the event as it came, with its page."""
    answers: list[Answer] = Field(default_factory=list)
    expired: bool = False
    """The cases topic no longer holds the reading's event and answers."""


class Explanation(Model):
    format_version: FormatVersion = 1
    tenant: str
    document_id: str
    standing: State
    revision: int | None
    waiting_for: Waiting | None
    """The queue in which a person finds it now."""
    steps: list[Step]
    policies: dict[str, dict[str, FreeJson] | None]
    """Each policy that had a part, by digest: what it sets apart from the defaults, or None if it is not recorded."""


def explanations(cluster: Cluster, document_id: str, tenants: list[str], progress: Progress) -> list[Explanation]:
    """Returns one for each tenant that has a document of this id, and raises `CrossfootError` if none has."""
    loading = backend_of(cluster).books_about(document_id, tenants, progress)
    with loading as books, closing(CaseFetcher(cluster)) as cases:
        policies, found = recorded_policies(cluster), []
        fetch = partial(cases.reading, timeout_seconds=max(cluster.wait_seconds, 10), books=books)
        for tenant in (each for each in books.tenants_with(document_id) if each in (tenants or [each])):
            steps = [_step(each, fetch) for each in books.history(tenant, document_id)][::-1]
            document = books.document(tenant, document_id) or Document()
            digests = [each.policy for step in steps for each in (step.entry.verdict, step.entry.replay) if each]
            explanation = Explanation(
                tenant=tenant,
                document_id=document_id,
                standing=_state_of(document),
                revision=document.revision or None,
                waiting_for=document.waiting[0] if document.waiting else None,
                steps=steps,
                policies={digest: policies.get(digest) for digest in digests},
            )
            found.append(explanation)
    if not found:
        raise CrossfootError(f'the books have no document "{quote(document_id)}". It may still be waiting to be judged')
    return found


def _step(stored: StoredEntry, fetch: Callable[[int, int, str, str], ReadingCase | None]) -> Step:
    entry = stored.entry
    if entry.kind != "reading":
        return Step(entry=entry)
    case = fetch(stored.partition, entry.case, entry.tenant, entry.document_id or "")
    if case and came_from(entry, case):
        return Step(entry=entry, event=case.message, answers=case.answers)
    return Step(entry=entry, expired=True)


def _state_of(document: Document) -> State:
    if document.booking:
        return "booked" if document.booking.bill else "recorded"
    if document.open:
        return "in_review" if document.open.status == "review" else "rejected"
    if document.closed_by:
        return "voided" if document.closed_by == "void" else "discarded"
    return "unknown"
