"""A document's life: the state that each applied entry leaves it in."""

from datetime import timedelta
from typing import Any, Literal

from msgspec.structs import asdict, astuple, replace

from crossfoot.messages.verdict import Verdict
from crossfoot.register.books import Approval, Audit, Booking, Document, Latest, Open, Version
from crossfoot.register.duplicate_keys import duplicate_keys_of
from crossfoot.register.journal import Entry
from crossfoot.text import jsontext
from crossfoot.text.accounts import is_among
from crossfoot.text.names import number_key

DISAGREEMENT_CHECK = "second_pass_disagreement"
_DISCARDED_KEPT = 5
_CLOCK_SKEW = timedelta(minutes=5)


def apply(document: Document, entry: Entry) -> Document:
    """Returns the document as it is after the entry."""
    if entry.decision and entry.decision.withdraws:
        return document
    if entry.to_approve and (request := entry.decision):
        approval = Approval(request.decision_id, request.reviewer, entry.to_approve, entry.decided_at)
        return replace(document, approval=approval)
    if entry.decision and entry.decision.outcome == "decline":
        return replace(document, approval=None)
    moved = _moved(document, entry)
    return moved if moved is document or not moved.approval else replace(moved, approval=None)


def _moved(document: Document, entry: Entry) -> Document:
    verdict = entry.verdict
    if verdict is None:
        return _booking_stands(document)
    if entry.kind == "decision":
        return replace(_decided(document, verdict, entry), last_verdict_id=verdict.verdict_id)
    if entry.kind == "replay":
        if entry.replay and entry.replay.action == "audit":
            return replace(document, audit=Audit(verdict.verdict_id, entry.decided_at, sampled=False))
        if document.latest and verdict.status == "accept":
            return _booked(document, verdict, entry)
        # Otherwise it has read a reject, and stands for the document's first readable reading.
    if verdict.status == "reject":
        # A broken reading can be corrected only where it is all that is known of the document.
        return document if document.latest or document.last_verdict_id else _opened(document, verdict, entry)
    move = _booked if verdict.status == "accept" else _opened
    return replace(move(document, verdict, entry), latest=_latest(document, verdict, entry))


def _decided(document: Document, verdict: Verdict, entry: Entry) -> Document:
    if verdict.action == "void":
        voided = _closed(document, document.booking, "void")
        return replace(voided, revision=verdict.revision, booking=None, audit=None)
    if verdict.status == "accept":
        return _booked(document, verdict, entry)
    if (closed := document.closed) and entry.decision and entry.decision.outcome == "reopen":
        waiting = _opened(document, verdict, entry).open
        assert waiting is not None
        return replace(document, open=replace(waiting, case=closed.case, bill=closed.bill))
    if not document.booking:  # a restore recovers the discard of a reopened document, and not its reopening
        return _closed(document, document.open or document.closed, "discard")
    proposed = [document.open.bill] if document.open and document.open.bill else []
    return replace(document, open=None, discarded=[*document.discarded, *proposed][-_DISCARDED_KEPT:])


def _closed(document: Document, version: Version | None, closed_by: Literal["discard", "void"]) -> Document:
    kept = version and Version(*astuple(version)[: len(Version.__struct_fields__)])
    if kept and isinstance(version, Open) and version.status == "reject":
        kept.json = jsontext.render(without_page(kept.values))
    return replace(document, open=None, closed_by=closed_by, closed=kept)


def without_page(received: Any) -> Any:
    """Returns a reject's content without the page, which it holds if the whole record was rejected."""
    return _stripped(received) if isinstance(received, dict) else None


def _stripped(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _stripped(each) for name, each in value.items() if name not in ("source_text", "words")}
    return [_stripped(each) for each in value] if isinstance(value, list) else value


def _booking_stands(document: Document) -> Document:
    # Books that start in the middle of the journal may lack it.
    booking = document.booking and replace(document.booking, reviewed=True, overtook=None)
    return replace(document, booking=booking, open=None, audit=None)


def _booked(document: Document, verdict: Verdict, entry: Entry) -> Document:
    booking = Booking(
        **asdict(_version(document, verdict, entry)),
        reviewed=entry.kind == "decision",
        overtook=verdict.replaces if entry.kind == "replay" else None,
        published_supplier_id=verdict.supplier_id,
    )
    audit = Audit(verdict.verdict_id, entry.decided_at, sampled=True) if entry.audit else None
    revision = verdict.revision
    return replace(document, revision=revision, booking=booking, audit=audit, open=None, closed_by=None, closed=None)


def _version(document: Document, verdict: Verdict, entry: Entry) -> Version:
    """Returns the document as the verdict leaves it, under the order that it was checked against."""
    page_facts, order = entry.page_facts, entry.facts and entry.facts.order
    if page_facts and entry.kind == "decision":
        page_facts = page_facts.model_copy(update={"accounts": _vouched_for(page_facts.accounts, verdict, document)})
    bill = duplicate_keys_of(verdict.document_type, verdict.header, page_facts)
    bill = replace(bill, order=number_key(order.order.order_number)) if bill and order else bill
    answered = None if entry.kind == "reading" else document.open or document.booking
    case, values = answered.case if answered else entry.case, jsontext.render(verdict.document)
    return Version(verdict.verdict_id, case, verdict.document_type, values, bill, document.rank_of(bill, entry.case))


def _vouched_for(printed: list[str], verdict: Verdict, document: Document) -> list[str]:
    """Returns the printed accounts that the reviewer was shown, or none if they corrected the account."""
    answered = document.open or document.booking
    is_corrected = any(change.field in ("iban", "bank_account", "bank_code") for change in verdict.changes)
    shown = answered.bill.accounts if answered and answered.bill and not is_corrected else []
    return [account for account in printed if is_among(account, shown)]


def _opened(document: Document, verdict: Verdict, entry: Entry) -> Document:
    waiting = Open(
        **asdict(_version(document, verdict, entry)),
        status="reject" if verdict.status == "reject" else "review",
        # Reading a document again does not send it to the back of the queue.
        since=document.open.since if document.open and document.open.status == verdict.status else entry.decided_at,
        checks=list(dict.fromkeys(finding.check for finding in verdict.deciding_findings)),
        disputed=verdict.checks.get(DISAGREEMENT_CHECK) == "failed",
    )
    return replace(document, open=waiting)


def _latest(document: Document, verdict: Verdict, entry: Entry) -> Latest:
    # A time in the future would make the readings that follow late.
    extracted_at, source = verdict.extracted_at, entry.source
    sent_at = min(entry.received_at, entry.decided_at)
    if extracted_at is None or extracted_at > sent_at + _CLOCK_SKEW:
        extracted_at = document.latest.extracted_at if document.latest else None
    else:
        extracted_at = min(extracted_at, sent_at)
    checked_at = entry.checked_at or entry.decided_at
    return Latest(extracted_at, entry.received_at, source.topic, source.partition, source.offset, checked_at)
