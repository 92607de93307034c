"""The rows of `crossfoot export`, made from journal entries."""

from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from typing import Literal

from crossfoot.books.position import outline_of, parsed_entry
from crossfoot.books.scope import Scope, text_in
from crossfoot.books.sqlite import spool
from crossfoot.messages.values import FormatVersion, Model, Moment, Sum
from crossfoot.messages.verdict import Verdict
from crossfoot.register.journal import Entry
from crossfoot.text import jsontext
from crossfoot.text.limits import EXACT_ARITHMETIC

Export = Literal["bookings", "decisions", "overrides"]
_NAMING_THE_BILL = ("supplier_name", "invoice_number", "invoice_date", "due_date", "currency")
_NAMING_THE_ACCOUNT = ("iban", "bank_account", "bank_code")


class BookingRow(Model):
    format_version: FormatVersion = 1
    tenant: str
    document_id: str | None
    decided_at: Moment
    action: str | None = None
    revision: int | None = None
    document_type: str | None = None
    supplier_id: str | None = None
    supplier_name: str | None = None
    invoice_number: str | None = None
    invoice_date: str | None = None
    due_date: str | None = None
    iban: str | None = None
    currency: str | None = None
    payable: Sum | None = None
    amount_due: Sum | None = None
    payable_before: Sum | None = None
    """What the ledger had for the document before the period, or before the decision."""
    currency_before: str | None = None
    decided_by: str | None = None
    reviewer: str | None = None
    requested_by: str | None = None
    override: str | None = None
    failed_checks: str | None = None
    policy: str | None = None
    verdict_id: str | None = None
    payment_method: str | None = None
    pay_to: str | None = None
    bank_account: str | None = None
    bank_code: str | None = None


_OF_THE_VERDICT = BookingRow.model_fields.keys() & Verdict.model_fields.keys()


class DecisionRow(BookingRow):
    decision_id: str | None = None
    outcome: str | None = None
    result: str | None = None
    refusal: str | None = None
    corrections: str | None = None
    note: str | None = None


class Total(Model):
    format_version: FormatVersion = 1
    tenant: str
    currency: str | None
    documents: int = 0
    payable: Sum = Decimal(0)


def entries_in(bodies: Iterable[bytes]) -> Iterator[Entry]:
    """Parses only what an export needs: the outcomes of bookings, decisions and erasures."""
    for body in bodies:
        outline = outline_of(body)
        if outline.kind in ("decision", "erasure") or (outline.verdict and outline.verdict.action):
            yield parsed_entry(body, Entry.outcome_from_json)


def rows_of(kind: Export, entries: Iterable[Entry], scope: Scope) -> Iterator[BookingRow]:
    """`entries` are in each tenant's order. They include those from before the period."""
    entries = (each for each in entries if scope.has_tenant(each.tenant))
    if kind == "bookings":
        return _bookings(entries, scope)
    return _decisions(entries, scope, _overrides if kind == "overrides" else bool)


def add_to(totals: dict[tuple[str, str], Total], row: BookingRow) -> None:
    """Adds the change, so that the totals of two periods add up to the ledger's."""

    def add(currency: str | None, amount: Decimal, documents: int) -> None:
        total = totals.setdefault((row.tenant, currency or ""), Total(tenant=row.tenant, currency=currency))
        total.documents, total.payable = total.documents + documents, EXACT_ARITHMETIC.add(total.payable, amount)

    if row.payable_before is not None:
        add(row.currency_before, row.payable_before.copy_negate(), -1)
    if row.payable is not None and row.action != "void":
        add(row.currency, row.payable, 1)


def _bookings(entries: Iterable[Entry], scope: Scope) -> Iterator[BookingRow]:
    """Each document's last revision in the period, which is all that a ledger keeps of it."""
    with spool(BookingRow) as revisions:
        for entry in entries:
            if (verdict := entry.published_verdict) and verdict.action:
                revisions.add(BookingRow.model_validate(_of_verdict(verdict)), repr((entry.tenant, entry.document_id)))
        for of_one_document in revisions.groups():
            before = last = None
            for row in of_one_document:
                if scope.has_time(row.decided_at):
                    last = row
                elif last is None:
                    before = row
            if last and (_after(last, before).payable is not None or last.payable_before is not None):
                yield last


def _decisions(entries: Iterable[Entry], scope: Scope, is_wanted: Callable[[Entry], bool]) -> Iterator[BookingRow]:
    """The decisions in the order of their times, each with what the ledger had for its document just before."""
    with spool(DecisionRow) as revisions, spool(DecisionRow) as wanted:
        for entry in entries:
            key = repr((entry.tenant, entry.document_id))
            if entry.decision and entry.result != "repeated" and scope.has_time(entry.decided_at) and is_wanted(entry):
                revisions.add(_decision(entry), key)
            elif (verdict := entry.published_verdict) and verdict.action:
                revisions.add(DecisionRow.model_validate(_of_verdict(verdict)), key)
        for of_one_document in revisions.groups():
            before = None
            for row in of_one_document:
                before = _after(row, before) if row.action else before
                if row.decision_id:
                    wanted.add(row, f"{row.decided_at:%Y%m%d%H%M%S%f}")
        yield from wanted


def _after(row: BookingRow, before: BookingRow | None) -> BookingRow:
    if before and before.action != "void" and before.payable is not None:
        row.payable_before, row.currency_before = before.payable, before.currency
    return row


def _overrides(entry: Entry) -> bool:
    is_booked = entry.verdict is not None and entry.verdict.action in ("book", "amend", "record")
    return bool(entry.decision and entry.decision.override) and is_booked


def _decision(entry: Entry) -> DecisionRow:
    decision = entry.decision
    assert decision is not None
    return DecisionRow.model_validate(
        (_of_verdict(entry.verdict) if entry.verdict else {})
        | entry.model_dump(include={"tenant", "document_id", "decided_at", "result", "refusal"})
        | decision.model_dump(include={"decision_id", "reviewer", "outcome", "override", "note"})
        | {"corrections": jsontext.render(decision.corrections).decode() if decision.corrections else None}
    )


def _of_verdict(verdict: Verdict) -> dict[str, object]:
    return (
        {name: getattr(verdict, name) for name in _OF_THE_VERDICT}
        | {
            name: text
            for name in (*_NAMING_THE_BILL, *_NAMING_THE_ACCOUNT)
            if (text := text_in(verdict.document, name))
        }
        | (verdict.review.model_dump(include={"reviewer", "override"}) if verdict.review else {})
        | {
            "requested_by": verdict.extensions.get("requested_by"),
            "failed_checks": " ".join(dict.fromkeys(each.check for each in verdict.deciding_findings)) or None,
        }
    )
