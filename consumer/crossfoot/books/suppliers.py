"""What a booking teaches the books about its supplier, and what a correction or a void takes back."""

from collections.abc import Iterable
from typing import TypeVar

from msgspec.structs import replace

from crossfoot.books.lifecycle import DISAGREEMENT_CHECK
from crossfoot.books.store import WriteModel
from crossfoot.messages.header import Header
from crossfoot.messages.master_data import ListedSupplier, PastBooking
from crossfoot.policy.history import LONGEST_WINDOW
from crossfoot.register import identity
from crossfoot.register.books import Booking, Document, FiledBill, Lesson, ListEntry, Supplier
from crossfoot.register.duplicate_keys import DuplicateKeys, duplicate_keys_of
from crossfoot.register.history import BETWEEN_LABELS, payment_situation
from crossfoot.register.journal import Entry
from crossfoot.text.accounts import is_among

T = TypeVar("T")

_TOTALS_KEPT = 24
_MOST_REMEMBERED = 40
"""Of a supplier's spellings, of each field's places, and of dismissed doubts. The oldest go first."""


def teach(entry: Entry, before: Document, booking: Booking, store: WriteModel) -> None:
    bill, verdict = booking.bill, entry.verdict
    assert verdict is not None
    if bill is None or not (bill.name or bill.tax_id):
        return
    supplier, earlier = _supplier_of(entry.tenant, bill, verdict.supplier_id, store), before.booking
    is_amendment = earlier is not None and earlier.supplier_id == supplier.supplier_id
    booking.supplier_id = supplier.supplier_id
    booking.place = earlier.place if earlier and is_amendment else supplier.bookings + 1
    if entry.page_facts:
        booking.places = {field: BETWEEN_LABELS.join(labels) for field, labels in entry.page_facts.places.items()}
        booking.payees = None if entry.page_facts.payees is None else [each.key for each in entry.page_facts.payees]
    _learn_the_payment(supplier, entry, booking)
    if entry.kind == "decision":
        is_troubled = bool(verdict.changes) or bool(before.open and before.open.disputed)
        _learn_dismissals(supplier, entry, before)
    else:
        is_troubled = verdict.checks.get(DISAGREEMENT_CHECK) == "failed"
    _add(supplier, bill, booking.place, booking.places)
    marks = [*supplier.troubled, booking.place] if is_troubled else supplier.troubled
    supplier.troubled = [mark for mark in marks if mark > supplier.bookings - LONGEST_WINDOW]
    store.put(entry.tenant, supplier.supplier_id, supplier)


def take_back(entry: Entry, booking: Booking, store: WriteModel) -> None:
    supplier = store.supplier(entry.tenant, booking.supplier_id) if booking.supplier_id else None
    if supplier is None or booking.bill is None:
        return
    supplier.troubled = [mark for mark in supplier.troubled if mark != booking.place]
    supplier.totals.pop(booking.place, None)
    _count(supplier, booking.bill, booking.places, -1)
    _count_payees(supplier, booking.payees, -1)
    named = entry.verdict.header.accounts_with(entry.page_facts.accounts) if entry.verdict and entry.page_facts else []
    supplier.vouched_for = [each for each in supplier.vouched_for if is_among(each, [*supplier.accounts, *named])]
    if entry.verdict and entry.verdict.action == "void":
        supplier.payment, supplier.voided_accounts = None, booking.bill.accounts or supplier.voided_accounts
    # Whatever was wrong with it may have passed by a dismissal.
    changed = {change.field for change in entry.verdict.changes} if entry.verdict and entry.verdict.document else None
    supplier.dismissed = {
        form: lesson
        for form, lesson in supplier.dismissed.items()
        if changed is not None and lesson.field not in changed and lesson.document_id != entry.document_id
    }
    store.put(entry.tenant, supplier.supplier_id, supplier)


def withdraw(tenant: str, booking: Booking | None, lessons: list[str], store: WriteModel) -> None:
    if supplier := store.supplier(tenant, booking.supplier_id) if booking and booking.supplier_id else None:
        fields = {lesson.field for form, lesson in supplier.dismissed.items() if form in lessons}
        supplier.dismissed = {form: lesson for form, lesson in supplier.dismissed.items() if form not in lessons}
        supplier.payment = None if "payment_method" in fields else supplier.payment
        store.put(tenant, supplier.supplier_id, supplier)


def post_listed(listed: ListedSupplier, store: WriteModel) -> None:
    store.put(listed.tenant, listed.supplier_id, ListEntry(listed.to_json()))
    store.link(listed.tenant, identity.links_of_listed(listed))


def links_on_the_list(tenant: str, parties: Iterable[str], store: WriteModel) -> set[tuple[str, str]]:
    ids = store.linked(tenant, *(f"listed named {party}" for party in parties))
    return {
        link for each in ids if (listed := store.list_entry(tenant, each)) for link in identity.links_of_listed(listed)
    }


def post_past_booking(past: PastBooking, rank: int, store: WriteModel) -> None:
    given = past.model_dump(include={"supplier_name", "invoice_number", "currency"})
    bill = duplicate_keys_of("invoice", Header(**given, invoice_date=past.invoice_date, total=past.total))
    assert bill is not None
    bill = replace(bill, accounts=past.accounts, listed_as=past.supplier_id)
    supplier = _supplier_of(past.tenant, bill, None, store)
    _add(supplier, bill, supplier.bookings + 1, None)
    store.put(past.tenant, supplier.supplier_id, supplier)
    store.link(past.tenant, identity.links_of_bill(bill))
    name = f'"{past.invoice_number or past.invoice_date}" of the past bookings'
    store.file(past.tenant, [FiledBill(name, "past", rank, bill)])


def _supplier_of(tenant: str, bill: DuplicateKeys, published_id: str | None, store: WriteModel) -> Supplier:
    """An id that a ledger has been given stays, even if a later release would tell suppliers apart otherwise."""
    if published_id and published_id.startswith(identity.OWN_ID_PREFIX):
        supplier_id, supplier = published_id, store.supplier(tenant, published_id)
    else:
        supplier = identity.identify(tenant, bill, store).supplier or store.supplier(tenant, identity.own_id(bill))
        supplier_id = supplier.supplier_id if supplier else identity.own_id(bill)
    store.link(tenant, identity.links_of_supplier(supplier_id, bill))
    return supplier or Supplier(supplier_id, bill.name or bill.listed_as or bill.whole_tax_id or "")


def _add(supplier: Supplier, bill: DuplicateKeys, place: int, places: dict[str, str] | None) -> None:
    supplier.bookings = max(supplier.bookings, place)
    supplier.parties = list(dict.fromkeys([*supplier.parties, bill.party]))[-_MOST_REMEMBERED:]
    supplier.totals[place] = bill.currency, bill.payable.copy_abs()
    supplier.totals = dict(sorted(supplier.totals.items())[-_TOTALS_KEPT:])
    _count(supplier, bill, places, 1)


def _count(supplier: Supplier, bill: DuplicateKeys, places: dict[str, str] | None, step: int) -> None:
    supplier.pages += step * (places is not None)
    counted = [(supplier.accounts, account) for account in reversed(bill.accounts)]
    counted += [(supplier.tax_ids, bill.whole_tax_id)] if bill.whole_tax_id else []
    counted += [(supplier.places.setdefault(field, {}), labels) for field, labels in (places or {}).items()]
    for counts, value in counted:
        # Taken out and put back, so that the latest comes last.
        if (count := counts.pop(value, 0) + step) > 0:
            counts[value] = count
    supplier.places = {field: _latest(seen) for field, seen in supplier.places.items()}


def _count_payees(supplier: Supplier, keys: list[str] | None, step: int) -> None:
    if keys is not None:
        counts = supplier.payees or {}
        counts |= {key: counts.get(key, 0) + step for key in keys}
        supplier.payees = _latest({key: count for key, count in counts.items() if count > 0})


def _learn_the_payment(supplier: Supplier, entry: Entry, booking: Booking) -> None:
    _count_payees(supplier, booking.payees, 1)
    supplier.vouched_for = list(dict.fromkeys([*supplier.vouched_for, *(entry.vouched_for or ())]))[-_MOST_REMEMBERED:]
    method, payment = entry.verdict and entry.verdict.payment_method, entry.facts and entry.facts.payment
    is_of_this_bill = method == "paid" and not (entry.page_facts and entry.page_facts.payment == "paid?")
    if method and payment and not is_of_this_bill:
        supplier.payment = payment_situation(entry.page_facts, payment.listed), method


def _learn_dismissals(supplier: Supplier, entry: Entry, before: Document) -> None:
    """A doubt is dismissed if the person was shown it, and booked the value as it was read."""
    assert entry.verdict is not None
    corrected, shown = {change.field for change in entry.verdict.changes}, before.open.checks if before.open else []
    kept = {form: lesson for form, lesson in supplier.dismissed.items() if lesson.field not in corrected}
    unusual = {each.field for each in entry.facts.unusual} if entry.facts else set()  # one exception is no habit
    messages = {(each.check, each.field): each.message for each in entry.verdict.findings}
    for doubt in entry.page_facts.doubts if entry.page_facts else ():
        is_answered = doubt.field == "payment_method" or doubt.field not in corrected | unusual
        if doubt.check in shown and is_answered and (message := messages.get((doubt.check, doubt.field))):
            kept[doubt.form] = Lesson(
                doubt.field, entry.decision_id or "", entry.document_id or "", doubt.check, message
            )
    supplier.dismissed = _latest(kept)


def _latest(values: dict[str, T]) -> dict[str, T]:
    return dict(list(values.items())[-_MOST_REMEMBERED:]) if len(values) > _MOST_REMEMBERED else values
