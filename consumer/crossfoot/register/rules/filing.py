"""Which document a reading belongs to. It is the one that the reading names, unless that is another's id."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from crossfoot.messages.verdict import Verdict
from crossfoot.register.bills import MAX_NUMBERED, Bill, Traits, are_two_bills, derived_id, traits_of
from crossfoot.register.books import Context, Document, Version
from crossfoot.register.cases import ReadingCase
from crossfoot.register.tombstones import erased_revision
from crossfoot.text import jsontext


class Filed(NamedTuple):
    document_id: str
    document: Document | None
    """None if the id is free, or its document was erased."""


def candidates_for(case: ReadingCase, context: Context) -> list[Filed]:
    """The documents that came under the reading's id, in order, and then the id that another would get."""
    found = []
    for document_id in _ids_for(case, context):
        found.append(Filed(document_id, context.books.document(case.tenant, document_id)))
        if found[-1].document is None and not erased_revision(case.tenant, document_id, context.books):
            break
    return found


def choose(case: ReadingCase, candidates: list[Filed], context: Context) -> Filed:
    """The first candidate that is not evidently another bill."""
    *others, last = candidates
    if not others or case.is_named_by_position:
        return last
    bill = Bill(bill_traits(case.provisional, context), case.page)
    for candidate in others:
        if candidate.document is None:
            continue
        versions = candidate.document.versions
        if not versions or not all(are_two_bills(bill_of(version, context), bill) for version in versions):
            return candidate
    return last


def bill_of(version: Version, context: Context) -> Bill:
    own_names = {} if version.claim else context.policy.fields
    return Bill(traits_of(version.document_type, version.values, own_names), partial(_page_of, version, context))


def bill_traits(verdict: Verdict, context: Context) -> Traits:
    own_names = context.policy.fields if verdict.status == "reject" else {}
    return traits_of(verdict.document_type, verdict.document, own_names)


def _page_of(version: Version, context: Context) -> str | None:
    reading = context.reading_at(version.case)
    return reading.page() if reading else None


def _ids_for(case: ReadingCase, context: Context) -> Iterator[str]:
    sent_id = case.provisional.document_id
    yield sent_id
    if case.is_named_by_position:
        yield derived_id(sent_id, case.record_id)
        return
    for number in range(2, MAX_NUMBERED + 1):
        yield derived_id(sent_id, str(number))
    traits = bill_traits(case.provisional, context)
    yield derived_id(sent_id, jsontext.digest(traits if traits.total else case.fingerprint))
