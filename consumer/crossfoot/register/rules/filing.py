"""Which document a reading belongs to. It is the one that the reading names, unless that is another's id."""

from collections.abc import Iterator
from functools import partial

from crossfoot.messages.verdict import Verdict
from crossfoot.register.bills import MAX_NUMBERED, Bill, Traits, are_two_bills, derived_id, traits_of
from crossfoot.register.books import Context, Document, Version
from crossfoot.register.cases import ReadingCase
from crossfoot.register.tombstones import erased_revision
from crossfoot.text import jsontext


def candidates_for(case: ReadingCase, context: Context) -> dict[str, Document | None]:
    """The documents that came under the reading's id, in order, and then the id that another would get.

    None stands for an id that is free, or whose document was erased.
    """
    found = {}
    for document_id in _ids_for(case, context):
        found[document_id] = context.books.document(case.tenant, document_id)
        if found[document_id] is None and not erased_revision(case.tenant, document_id, context.books):
            break
    return found


def choose(case: ReadingCase, candidates: dict[str, Document | None], context: Context) -> str:
    """The first candidate that is not evidently another bill."""
    *others, last = candidates
    if not others or case.is_named_by_position:
        return last
    bill = Bill(_traits(case.provisional, context), case.page)
    for document_id in others:
        if document := candidates[document_id]:
            versions = document.versions
            if not versions or not all(are_two_bills(bill_of(version, context), bill) for version in versions):
                return document_id
    return last


def bill_of(version: Version, context: Context) -> Bill:
    own_names = {} if version.bill else context.policy.fields
    return Bill(traits_of(version.document_type, version.values, own_names), partial(_page_of, version, context))


def _traits(verdict: Verdict, context: Context) -> Traits:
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
    traits = _traits(case.provisional, context)
    yield derived_id(sent_id, jsontext.digest(traits if traits.total else case.fingerprint))
