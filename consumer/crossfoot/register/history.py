"""Looks up what the books say about a document, and lets the history checks weigh it."""

from decimal import Decimal, localcontext

from crossfoot.checks.catalog import HISTORY_CHECKS
from crossfoot.checks.frame import run_checks
from crossfoot.checks.history.facts import BookingFacts, Facts, History, Likeness, OrderFacts, SupplierFacts, Twin
from crossfoot.messages.changes import changes_between
from crossfoot.messages.draft import Draft
from crossfoot.messages.finding import MAX_FINDINGS_PER_CHECK
from crossfoot.messages.order import PurchaseOrder
from crossfoot.messages.verdict import Change
from crossfoot.policy import Policy
from crossfoot.register.bills import may_be_one_bill, traits_of
from crossfoot.register.books import Books, Document, Version
from crossfoot.register.claims import Claim, claim_of
from crossfoot.register.ids import is_derived, siblings_of
from crossfoot.text.limits import EXACT_ARITHMETIC
from crossfoot.text.names import tax_id_key

_KNOWN_VALUES_KEPT = 3
_BEFORE_EVERYONE = -1


def weigh_history(draft: Draft, facts: Facts, policy: Policy) -> None:
    """Add the history checks to the draft on a readable document."""
    history = History(draft.header, draft.document_type, facts, policy)
    draft.add(*run_checks(HISTORY_CHECKS, history, draft.document_type, policy))


def facts_for_machine(draft: Draft, document: Document, sent_id: str, offset: int, books: Books) -> Facts:
    """`sent_id` is the document id that the reading came under."""
    claim = claim_of(draft.document_type, draft.header)
    facts = _facts(draft, claim, document, document.rank_of(claim, offset), books)
    facts.closed_by = document.closed_by
    if sent_id != draft.document_id and not document.booking:
        facts.taken_id = sent_id
    if document.booking:
        changes = differences(document.booking, draft)[:MAX_FINDINGS_PER_CHECK]
        facts.booking = BookingFacts(revision=document.revision, differences=changes)
    return facts


def facts_for_person(draft: Draft, document: Document, books: Books) -> Facts:
    """A person may amend, revive, and choose among twins in review. Only a booked twin stands in their way."""
    return _facts(draft, claim_of(draft.document_type, draft.header), document, _BEFORE_EVERYONE, books)


def differences(version: Version, draft: Draft) -> list[Change]:
    return change_of_type(version, draft) + changes_between(version.values, draft.document)


def change_of_type(version: Version, draft: Draft) -> list[Change]:
    old, new = version.document_type, draft.document_type
    return [] if old == new else [Change(field="document_type", old=old, new=new)]


def _facts(draft: Draft, claim: Claim | None, document: Document, rank: int, books: Books) -> Facts:
    if claim is None:
        return Facts()
    return Facts(
        twins=_twins(draft, claim, rank, books) or _twins_by_id(draft, document, books),
        supplier=_supplier(draft.tenant, claim, books),
        order=_order(draft.tenant, claim, document, books),
    )


def _twins(draft: Draft, claim: Claim, rank: int, books: Books) -> list[Twin]:
    """The first twin under each key. Those with another number are recorded too, for a policy that wants them."""
    places: list[tuple[str, Likeness]] = [(key, "same_number") for key in claim.by_number]
    places.append((claim.by_amount(numbered=False), "no_number"))
    places.append((claim.by_amount(numbered=True), "other_number" if claim.number else "no_number"))
    twins: dict[str, Twin] = {}
    for key, likeness in places:
        for other in books.claimants(draft.tenant, key, claim):
            if not other.booked and other.rank > rank:
                break
            unlike = claim.reuses_number_of if likeness == "same_number" else claim.in_other_currency
            if other.document_id != draft.document_id and not unlike(other.claim):
                twin = Twin(document_id=other.document_id, booked=other.booked, likeness=likeness)
                twins.setdefault(other.document_id, twin)
                break
    return list(twins.values())


def _twins_by_id(draft: Draft, document: Document, books: Books) -> list[Twin]:
    """A booked bill that came under the same id, and that this may be another scan of."""
    if document.booking or not (document.versions or is_derived(draft.document_id)):
        return []
    twins, traits = [], traits_of(draft.document_type, draft.document, {})
    for document_id in siblings_of(draft.document_id):
        if (sibling := books.document(draft.tenant, document_id)) is None:
            break
        if sibling.booking and may_be_one_bill(
            traits, traits_of(sibling.booking.document_type, sibling.booking.values, {})
        ):
            twins.append(Twin(document_id=document_id, booked=True, likeness="same_id"))
    return twins


def _supplier(tenant: str, claim: Claim, books: Books) -> SupplierFacts | None:
    """A supplier is known by its name and by its tax id, so changing one of them does not shed its history."""
    records = [record for key in claim.supplier_keys if (record := books.supplier(tenant, key))]
    if not records:
        return None
    # A record that lacks the IBAN outweighs one that has it, or an account could be brought in under a new name.
    accounts = [list(record.ibans) for record in records if record.ibans]
    others = next((known for known in accounts if claim.iban not in known), None)
    tax_ids = list(dict.fromkeys(tax_id for record in records for tax_id in record.tax_ids))
    own_tax_ids = [tax_id for tax_id in tax_ids if tax_id_key(tax_id) == claim.tax_id]
    fullest = max(records, key=lambda record: record.bookings)
    return SupplierFacts(
        ibans=others[-_KNOWN_VALUES_KEPT:] if others else [claim.iban] if accounts and claim.iban else [],
        tax_ids=own_tax_ids[:1] or tax_ids[-_KNOWN_VALUES_KEPT:],
        troubled=[fullest.bookings - place + 1 for place in fullest.troubled],
    )


def _order(tenant: str, claim: Claim, document: Document, books: Books) -> OrderFacts | None:
    record = books.order(tenant, claim.order) if claim.order else None
    if record is None or record.json is None:
        return None
    order = PurchaseOrder.from_json(record.json)
    counted = {order.currency or claim.currency or "", ""}
    own = document.booking.claim if document.booking else None
    with localcontext(EXACT_ARITHMETIC):
        invoiced = sum((record.invoiced.get(currency, Decimal(0)) for currency in counted), Decimal(0))
        if own and own.order == claim.order and (own.currency or "") in counted:
            invoiced -= own.payable
    return OrderFacts(order=order, invoiced=invoiced)
