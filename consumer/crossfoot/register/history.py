"""Looks up what the books say about a document and its supplier, and lets the history checks weigh it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal, localcontext
from functools import partial
from string import ascii_uppercase

from crossfoot.checks import run_checks
from crossfoot.checks.catalog import HISTORY_CHECKS
from crossfoot.checks.history import (
    Facts,
    History,
    ListFacts,
    OrderFacts,
    PaymentFacts,
    SimilarBill,
    SupplierFacts,
    Unusual,
)
from crossfoot.checks.history.page_facts import PageFacts, Payee
from crossfoot.messages.draft import Draft
from crossfoot.messages.invoice import PaymentMethod
from crossfoot.messages.master_data import PurchaseOrder
from crossfoot.messages.paths import changes_between
from crossfoot.messages.verdict import Change, Dismissal
from crossfoot.policy import Policy
from crossfoot.register.bills import FetchPage, is_derived, may_be_one_bill, siblings_of, traits_of
from crossfoot.register.books import Books, Context, Document, FiledBill, OrderBalance, Supplier, Version
from crossfoot.register.duplicate_keys import DuplicateKeys, duplicate_keys_of
from crossfoot.register.identity import HAS_BOOKINGS, Identity, identify, own_id, supplier_named
from crossfoot.register.similar_bills import are_for_the_same, similar_bills_of
from crossfoot.register.tombstones import (
    ERASED,
    closed_with,
    similar_erased_bills,
    was_closed_with,
    with_erased_accounts,
)
from crossfoot.text.accounts import are_one_account, is_among, show_account
from crossfoot.text.companies import kinship_of_names
from crossfoot.text.limits import EXACT_ARITHMETIC
from crossfoot.text.names import number_key, tax_id_key

_BEFORE_EVERYONE = -1
BETWEEN_LABELS = "|"
_KNOWN_VALUES_KEPT = 3
_PAGES_FOR_A_HABIT = 2
_USUAL_SHARE = 0.8
_OF_ANOTHER = ("assignment", "name")


def weigh_history(draft: Draft, facts: Facts, policy: Policy, vouched_for: Sequence[str] = ()) -> None:
    """Adds the history checks to a draft, takes out what a person has dismissed, and says how and whom to pay.

    `vouched_for` are the accounts that a person confirms with this decision.
    """
    policy = policy.for_tenant(draft.tenant)
    draft.supplier_id = facts.supplier_id
    header = draft.header
    is_learnt = policy.learning.covers(header.currency, header.total or Decimal(0))
    if is_learnt and policy.second_pass.critic.mode == "off":  # the critic has not seen what was on its way to review
        draft.dismiss(facts.dismissed)
    history = History(header, draft.document_type, facts, policy, draft.payment_method or "unstated")
    draft.add(*run_checks(HISTORY_CHECKS, history, draft.document_type, policy))
    if facts.payment:
        draft.payment_method = history.payment_method
        draft.pay_to = _account_to_pay(history, facts.payment, vouched_for)


def _account_to_pay(history: History, payment: PaymentFacts, vouched_for: Sequence[str]) -> str | None:
    """The first of the document's accounts that is vouched for or, if it names none, the only one on the list."""
    listed = history.facts.listed.accounts if history.facts.listed else []
    known = vouched_for if payment.names_another else [*listed, *payment.vouched_for, *vouched_for]
    if not history.accounts:
        is_the_only_one = len(listed) == 1 and not (payment.names_another or payment.named_another)
        return show_account(listed[0]) if is_the_only_one else None
    return next((show_account(each) for own in history.accounts for each in known if are_one_account(own, each)), None)


def facts_about(
    draft: Draft,
    page_facts: PageFacts | None,
    document: Document,
    page: FetchPage,
    context: Context,
    *,
    by_a_person: bool,
) -> Facts:
    """A person may amend, revive, and choose among twins in review. Only a booked twin stands in their way."""
    tenant, books, bill = draft.tenant, context.books, duplicate_keys_of(draft.document_type, draft.header, page_facts)
    if bill is None:
        return Facts()
    rank = _BEFORE_EVERYONE if by_a_person else document.rank_of(bill, context.offset)
    identity, is_for_the_same = identify(tenant, bill, books), partial(_is_for_the_same, draft, page, context)
    twins = similar_bills_of(tenant, draft.document_id, bill, rank, identity, books, is_for_the_same)
    order = _order(tenant, bill, page_facts.orders if page_facts else [], document, books)
    payment = _payment_facts(page_facts, identity) if draft.document_type == "invoice" else None
    return Facts(
        twins=(twins or _similar_by_id(draft, document, books)) + similar_erased_bills(tenant, bill, identity, books),
        supplier_id=_supplier_id(bill, identity),
        supplier=with_erased_accounts(tenant, bill, _supplier_facts(bill, identity), books),
        listed=_list_facts(identity),
        accounts=page_facts.accounts if page_facts else [],
        thrown_out=_accounts_of_closed(draft, bill, identity, books),
        unusual=list(_unusual_values(draft, bill, page_facts, identity, books)) if page_facts else [],
        dismissed=_dismissals(page_facts, identity.supplier, payment) if page_facts else [],
        order=order,
        has_orders=bool(bill.order and not order and books.linked_around(tenant, order_link(""), "")),
        payment=payment,
        new_payees=_new_payees(page_facts, identity),
    )


def similar_tenant(tenant: str, first_spelling: str | None, policy: Policy, books: Books) -> str | None:
    is_known = first_spelling in (None, tenant) or tenant in policy.tenants or books.linked(tenant, HAS_BOOKINGS)
    return None if is_known else first_spelling


def differences(version: Version, draft: Draft) -> list[Change]:
    return change_of_type(version, draft) + changes_between(version.values, draft.document)


def change_of_type(version: Version, draft: Draft) -> list[Change]:
    old, new = version.document_type, draft.document_type
    return [] if old == new else [Change(field="document_type", old=old, new=new)]


def _is_for_the_same(draft: Draft, page: FetchPage, context: Context, other: FiledBill) -> bool:
    """Pages are fetched only when asked for. One that retention has removed is like no other."""
    document = context.books.document(draft.tenant, other.document_id)
    if not (document and document.versions and context.reading_of and (own := page())):
        return False
    reading = context.reading_of(other.document_id, document.versions[0].case)
    theirs = reading and reading.page()
    numbers = [each for each in (draft.header.invoice_number, other.bill.written_number) if each]
    return bool(theirs and are_for_the_same(own, theirs, numbers))


def _supplier_id(bill: DuplicateKeys, identity: Identity) -> str | None:
    if identity.has_a_list:
        return identity.listed.supplier_id if identity.listed else None
    return identity.supplier.supplier_id if identity.supplier else own_id(bill) if bill.name or bill.tax_id else None


def _similar_by_id(draft: Draft, document: Document, books: Books) -> list[SimilarBill]:
    """A booked bill that came under the same id, and that this may be another scan of."""
    if document.booking or not (document.versions or is_derived(draft.document_id)):
        return []
    twins, traits = [], traits_of(draft.document_type, draft.document, {})
    for document_id in siblings_of(draft.document_id):
        if (sibling := books.document(draft.tenant, document_id)) is None:
            break
        if (booked := sibling.booking) and may_be_one_bill(traits, traits_of(booked.document_type, booked.values, {})):
            twins.append(SimilarBill(document_id=document_id, booked=True, likeness="same_id"))
    return twins


def order_link(key: str) -> str:
    """Suppliers drop the letters of an order's number, or put their own PO in front."""
    return f"order {key.lstrip(ascii_uppercase)}"


def _known_order(tenant: str, key: str, books: Books) -> tuple[str, OrderBalance] | None:
    if (record := books.order(tenant, key)) and record.json:
        return key, record
    alike = [each for each in books.linked(tenant, order_link(key)) if each.endswith(key) or key == f"PO{each}"]
    record = books.order(tenant, alike[0]) if len(alike) == 1 else None
    return (alike[0], record) if record else None


def _order(tenant: str, bill: DuplicateKeys, printed: list[str], document: Document, books: Books) -> OrderFacts | None:
    keys = filter(None, [bill.order] if bill.order else map(number_key, printed))
    key, record = next(filter(None, (_known_order(tenant, key, books) for key in keys)), (None, None))
    if record is None or record.json is None:
        return None
    order = PurchaseOrder.from_json(record.json)
    counted = {order.currency or bill.currency or "", ""}
    own = document.booking.bill if document.booking else None
    with localcontext(EXACT_ARITHMETIC):
        invoiced = sum((record.invoiced.get(currency, Decimal(0)) for currency in counted), Decimal(0))
        if own and own.order == key and (own.currency or "") in counted:
            invoiced -= own.payable
    return OrderFacts(order=order, invoiced=invoiced)


def _supplier_facts(bill: DuplicateKeys, identity: Identity) -> SupplierFacts | None:
    """Changing a name or a tax id sheds no history: each supplier that has one of them is held against the bill."""
    own = identity.supplier
    records = [each for each in (own, *identity.rivals) if each]
    if not records:
        return None
    # A record that lacks an account outweighs one that has it, or one could be brought in under a new name.
    with_accounts = [each for each in records if each.accounts]
    lacking = [each for each in with_accounts if not all(is_among(one, list(each.accounts)) for one in bill.accounts)]
    accounts = list((lacking or with_accounts or records)[0].accounts)
    accounts = accounts or (own.voided_accounts if own else [])
    latest = accounts[-_KNOWN_VALUES_KEPT:]
    tax_ids = list(dict.fromkeys(tax_id for record in records for tax_id in record.tax_ids))
    facts = SupplierFacts(
        ibans=[each for each in accounts if each not in latest and is_among(each, bill.accounts)] + latest,
        tax_ids=[each for each in tax_ids if tax_id_key(each) == bill.tax_id][:1] or tax_ids[-_KNOWN_VALUES_KEPT:],
        near_name=None if own else (lacking or records)[0].name,
    )
    if own:
        facts.troubled = [own.bookings - place + 1 for place in own.troubled]
        facts.named_no_account = own.pages > 0 and not accounts
        facts.totals = sorted(total for currency, total in own.totals.values() if currency == bill.currency)
    return facts


def _list_facts(identity: Identity) -> ListFacts | None:
    if listed := identity.listed:
        return ListFacts(status=listed.status, name=listed.name, accounts=listed.accounts)
    near = identity.nearly_listed
    return ListFacts(status="unknown", name=near.name if near else None) if identity.has_a_list else None


def _accounts_of_closed(draft: Draft, bill: DuplicateKeys, identity: Identity, books: Books) -> dict[str, str]:
    """Discarding a duplicate does not cast doubt on the account that its twin was paid into."""
    known = [account for record in (identity.supplier, identity.listed) if record for account in record.accounts]
    found = {}
    for account in (each for each in bill.accounts if not is_among(each, known)):
        for document_id in books.linked(draft.tenant, closed_with(account)):
            document = books.document(draft.tenant, document_id) if document_id != draft.document_id else None
            if document and any(is_among(account, each.accounts) for each in document.thrown_out):
                found[account] = document_id
        if account not in found and was_closed_with(draft.tenant, account, books):
            found[account] = ERASED
    return found


def payment_situation(page_facts: PageFacts | None, listed: PaymentMethod | None) -> str:
    return f"{page_facts and page_facts.payment} {listed}"


def _payment_facts(page_facts: PageFacts | None, identity: Identity) -> PaymentFacts:
    supplier, listed = identity.supplier, identity.listed.payment_method if identity.listed else None
    listed = None if listed == "unstated" else listed
    situation, last = supplier.payment if supplier and supplier.payment else (None, None)
    return PaymentFacts(
        listed=listed,
        last=last,
        is_as_before=situation == payment_situation(page_facts, listed),
        vouched_for=supplier.vouched_for if supplier else [],
        names_another=any(each.kind != "address" for each in (page_facts and page_facts.payees) or ()),
        named_another=any(not key.startswith("address") for key in (supplier and supplier.payees) or ()),
        is_unclear=bool(page_facts and page_facts.payment and page_facts.payment.endswith("?")),
    )


def _new_payees(page_facts: PageFacts | None, identity: Identity) -> list[Payee] | None:
    """With nothing to compare, only what the page itself calls a change or another's counts."""
    if page_facts is None or page_facts.payees is None:
        return None
    records = [each.payees for each in (identity.supplier, *identity.rivals) if each and each.payees is not None]
    if records:
        return [each for each in page_facts.payees if each.key not in records[0]]
    return [each for each in page_facts.payees if each.kind in (*_OF_ANOTHER, "notice")]


def _dismissals(page_facts: PageFacts, supplier: Supplier | None, payment: PaymentFacts | None) -> list[Dismissal]:
    """A doubt about the payment stays dismissed only while the answer to it is remembered."""
    found = ((doubt, supplier.dismissed.get(doubt.form)) for doubt in page_facts.doubts if supplier)
    return [
        Dismissal(check=doubt.check, field=doubt.field, detected_pattern=doubt.pattern, decision_id=lesson.decision_id)
        for doubt, lesson in found
        if lesson and (doubt.field != "payment_method" or (payment and payment.is_as_before))
    ]


def _unusual_values(
    draft: Draft, bill: DuplicateKeys, page_facts: PageFacts, identity: Identity, books: Books
) -> Iterator[Unusual]:
    supplier = identity.supplier
    if supplier:
        for field, labels in page_facts.other_labels.items():
            if usual := _usual_label(supplier.places.get(field, {}), page_facts.places[field], labels, field):
                yield Unusual(field=field, usual=usual)
        currencies, evidence = [currency for currency, _ in supplier.totals.values()], draft.evidence.get("currency")
        is_proven = evidence is not None and evidence.level == "proven" and evidence.by != "country"
        usual = currencies[0] if len(currencies) >= _PAGES_FOR_A_HABIT and len(set(currencies)) == 1 else None
        if usual and bill.currency not in (None, usual) and not is_proven:
            yield Unusual(field="currency", usual=usual)
    is_known = identity.listed or (supplier and bill.party in supplier.parties)
    if bill.name and not is_known and not supplier_named(draft.tenant, books, bill.name):
        yield from _known_name_on(draft, bill.name, page_facts, books)


def _usual_label(seen: dict[str, int], own: list[str], others: list[str], field: str) -> str | None:
    """A label that nearly always held the value, and here holds another. For the total, one page is enough."""
    pages, counts = sum(seen.values()), Counter[str]()
    if pages < (1 if field == "total" else _PAGES_FOR_A_HABIT) or BETWEEN_LABELS.join(own) in seen:
        return None
    for labels, count in seen.items():
        counts.update(dict.fromkeys(labels.split(BETWEEN_LABELS), count))
    usual = {label for label, count in counts.items() if count >= _USUAL_SHARE * pages}
    return min(usual.intersection(others), default=None) if usual.isdisjoint(own) else None


def _known_name_on(draft: Draft, extracted: str, page_facts: PageFacts, books: Books) -> Iterator[Unusual]:
    """A reseller names its makers too, so the name must stand where it did, on a page with the same labels."""
    if not supplier_named(draft.tenant, books, *page_facts.other_names):  # as for most pages, and one request tells
        return
    for name, how_far_down in page_facts.other_names.items():
        known = supplier_named(draft.tenant, books, name)
        if not known or how_far_down not in known.places.get("supplier_name", {}) or kinship_of_names(name, extracted):
            continue
        labels = ((field, own) for field, own in page_facts.places.items() if field != "supplier_name" and own)
        if any(BETWEEN_LABELS.join(own) in known.places.get(field, {}) for field, own in labels):
            yield Unusual(field="supplier_name", usual=known.name)
            return
