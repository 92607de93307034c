"""How an entry that was applied moves its document on."""

from datetime import timedelta

from msgspec.structs import replace

from crossfoot.messages.verdict import Verdict
from crossfoot.register.books import Audit, Booking, Document, Latest, Open
from crossfoot.register.claims import claim_of
from crossfoot.register.journal import Entry
from crossfoot.text import jsontext

DISAGREEMENT_CHECK = "second_pass_disagreement"
_MISTYPED_YEAR = timedelta(days=366)


def moved_on(document: Document, entry: Entry) -> Document:
    verdict = entry.verdict
    if verdict is None:
        return _booking_stands(document)
    if entry.kind == "decision":
        return replace(_decided(document, verdict, entry), last_verdict_id=verdict.verdict_id)
    if entry.kind == "replay":
        if verdict.status == "accept":
            return _booked(document, verdict, entry)
        return replace(document, audit=Audit(verdict.verdict_id, entry.decided_at, sampled=False))
    if verdict.status == "reject":
        # A broken reading can be corrected only where it is all that is known of the document.
        return document if document.latest or document.last_verdict_id else _opened(document, verdict, entry)
    move = _booked if verdict.status == "accept" else _opened
    return replace(move(document, verdict, entry), latest=_latest(document, verdict, entry))


def _decided(document: Document, verdict: Verdict, entry: Entry) -> Document:
    if verdict.action == "void":
        return replace(document, revision=verdict.revision, booking=None, open=None, audit=None, closed_by="void")
    if verdict.status == "accept":
        return _booked(document, verdict, entry)
    return replace(document, open=None, closed_by=None if document.booking else "discard")


def _booking_stands(document: Document) -> Document:
    assert document.booking is not None
    return replace(document, booking=replace(document.booking, reviewed=True, overtook=None), open=None, audit=None)


def _booked(document: Document, verdict: Verdict, entry: Entry) -> Document:
    answered = None if entry.kind == "reading" else document.open or document.booking
    claim = claim_of(verdict.document_type, verdict.document)
    booking = Booking(
        verdict_id=verdict.verdict_id,
        case=answered.case if answered else entry.case,
        document_type=verdict.document_type,
        json=jsontext.render(verdict.document),
        claim=claim,
        rank=document.rank_of(claim, entry.case),
        reviewed=entry.kind == "decision",
        overtook=verdict.replaces if entry.kind == "replay" else None,
    )
    audit = Audit(verdict.verdict_id, entry.decided_at, sampled=True) if entry.audit else None
    return replace(document, revision=verdict.revision, booking=booking, open=None, audit=audit, closed_by=None)


def _opened(document: Document, verdict: Verdict, entry: Entry) -> Document:
    broken = verdict.status == "reject"
    claim = None if broken else claim_of(verdict.document_type, verdict.document)
    waiting = Open(
        verdict_id=verdict.verdict_id,
        case=entry.case,
        document_type=verdict.document_type,
        json=jsontext.render(verdict.document),
        claim=claim,
        rank=document.rank_of(claim, entry.case),
        status="reject" if broken else "review",
        # Reading a document again does not send it to the back of the queue.
        since=document.open.since if document.open and document.open.status == verdict.status else entry.decided_at,
        checks=list(dict.fromkeys(finding.check for finding in verdict.deciding_findings)),
        disputed=verdict.checks.get(DISAGREEMENT_CHECK) == "failed",
    )
    return replace(document, open=waiting)


def _latest(document: Document, verdict: Verdict, entry: Entry) -> Latest:
    extracted_at = verdict.extracted_at
    if extracted_at is None or extracted_at > entry.decided_at + _MISTYPED_YEAR:  # or no reading could ever follow
        extracted_at = document.latest.extracted_at if document.latest else None
    return Latest(extracted_at, entry.received_at, entry.source.topic, entry.source.partition, entry.source.offset)
