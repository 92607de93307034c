"""Looks up what the books say about a document, and lets the history checks weigh it."""

from collections.abc import Sequence
from decimal import Decimal, localcontext
from string import ascii_uppercase

from crossfoot.checks.catalog import HISTORY_CHECKS
from crossfoot.checks.frame import run_checks
from crossfoot.checks.history.facts import BookingFacts, Facts, History, OrderFacts, PaymentFacts, Twin
from crossfoot.checks.history.imprint import Imprint
from crossfoot.messages.draft import Draft
from crossfoot.messages.finding import MAX_FINDINGS_PER_CHECK
from crossfoot.messages.master_data import PurchaseOrder
from crossfoot.messages.paths import changes_between
from crossfoot.messages.verdict import Change
from crossfoot.policy import Policy
from crossfoot.register import habits
from crossfoot.register.bills import may_be_one_bill, traits_of
from crossfoot.register.books import Books, Document, OrderBalance, Version
from crossfoot.register.claims import Claim, claim_of
from crossfoot.register.identity import HAS_BOOKINGS, Identity, identify, own_id
from crossfoot.register.ids import is_derived, siblings_of
from crossfoot.register.tombstones import erased_twins, with_erased_accounts
from crossfoot.register.twins import IsForTheSame, twins_of
from crossfoot.text.accounts import are_one_account, show_account
from crossfoot.text.limits import EXACT_ARITHMETIC
from crossfoot.text.names import number_key

_BEFORE_EVERYONE = -1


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
        draft.payment_method, draft.pay_to = (
            history.payment_method,
            _account_to_pay(history, facts.payment, vouched_for),
        )


def _account_to_pay(history: History, payment: PaymentFacts, vouched_for: Sequence[str]) -> str | None:
    """The first of the document's accounts that is vouched for or, if it names none, the only one on the list."""
    listed = history.facts.listed.accounts if history.facts.listed else []
    known = vouched_for if payment.names_another else [*listed, *payment.vouched_for, *vouched_for]
    if not history.accounts:
        is_the_only_one = len(listed) == 1 and not (payment.names_another or payment.named_another)
        return show_account(listed[0]) if is_the_only_one else None
    return next((show_account(each) for own in history.accounts for each in known if are_one_account(own, each)), None)


def facts_for_machine(
    draft: Draft,
    imprint: Imprint | None,
    document: Document,
    sent_id: str,
    offset: int,
    books: Books,
    is_for_the_same: IsForTheSame,
) -> Facts:
    """`sent_id` is the document id that the reading came under."""
    claim = claim_of(draft.document_type, draft.header, imprint)
    facts = _facts(draft, claim, imprint, document, document.rank_of(claim, offset), books, is_for_the_same)
    facts.closed_by = document.closed_by
    if sent_id != draft.document_id and not document.booking:
        facts.taken_id = sent_id
    if document.booking:
        changes = differences(document.booking, draft)[:MAX_FINDINGS_PER_CHECK]
        facts.booking = BookingFacts(revision=document.revision, differences=changes)
    return facts


def facts_for_person(
    draft: Draft, imprint: Imprint | None, document: Document, books: Books, is_for_the_same: IsForTheSame
) -> Facts:
    """A person may amend, revive, and choose among twins in review. Only a booked twin stands in their way."""
    claim = claim_of(draft.document_type, draft.header, imprint)
    return _facts(draft, claim, imprint, document, _BEFORE_EVERYONE, books, is_for_the_same)


def similar_tenant(tenant: str, first_spelling: str | None, policy: Policy, books: Books) -> str | None:
    is_known = first_spelling in (None, tenant) or tenant in policy.tenants or books.linked(tenant, HAS_BOOKINGS)
    return None if is_known else first_spelling


def differences(version: Version, draft: Draft) -> list[Change]:
    return change_of_type(version, draft) + changes_between(version.values, draft.document)


def change_of_type(version: Version, draft: Draft) -> list[Change]:
    old, new = version.document_type, draft.document_type
    return [] if old == new else [Change(field="document_type", old=old, new=new)]


def _facts(
    draft: Draft,
    claim: Claim | None,
    imprint: Imprint | None,
    document: Document,
    rank: int,
    books: Books,
    is_for_the_same: IsForTheSame,
) -> Facts:
    if claim is None:
        return Facts()
    tenant, identity = draft.tenant, identify(draft.tenant, claim, books)
    twins = twins_of(tenant, draft.document_id, claim, rank, identity, books, is_for_the_same) or _twins_by_id(
        draft, document, books
    )
    order = _order(tenant, claim, imprint.orders if imprint else [], document, books)
    payment = habits.payment_facts(imprint, identity) if draft.document_type == "invoice" else None
    return Facts(
        twins=twins + erased_twins(tenant, claim, identity, books),
        supplier_id=_supplier_id(claim, identity),
        supplier=with_erased_accounts(tenant, claim, habits.supplier_facts(claim, identity), books),
        listed=habits.list_facts(identity),
        accounts=imprint.accounts if imprint else [],
        thrown_out=habits.thrown_out(draft, claim, identity, books),
        unusual=list(habits.unusual_values(draft, claim, imprint, identity, books)) if imprint else [],
        dismissed=habits.dismissals(imprint, identity.supplier, payment) if imprint else [],
        order=order,
        has_orders=bool(claim.order and not order and books.linked_around(tenant, order_link(""), "")),
        payment=payment,
        new_payees=habits.new_payees(imprint, identity),
    )


def _supplier_id(claim: Claim, identity: Identity) -> str | None:
    if identity.has_a_list:
        return identity.listed.supplier_id if identity.listed else None
    return identity.supplier.supplier_id if identity.supplier else own_id(claim) if claim.name or claim.tax_id else None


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


def order_link(key: str) -> str:
    """Suppliers drop the letters of an order's number, or put their own PO in front."""
    return f"order {key.lstrip(ascii_uppercase)}"


def _known_order(tenant: str, key: str, books: Books) -> tuple[str, OrderBalance] | None:
    if (record := books.order(tenant, key)) and record.json:
        return key, record
    alike = [each for each in books.linked(tenant, order_link(key)) if each.endswith(key) or key == f"PO{each}"]
    record = books.order(tenant, alike[0]) if len(alike) == 1 else None
    return (alike[0], record) if record else None


def _order(tenant: str, claim: Claim, printed: list[str], document: Document, books: Books) -> OrderFacts | None:
    keys = filter(None, [claim.order] if claim.order else map(number_key, printed))
    key, record = next(filter(None, (_known_order(tenant, key, books) for key in keys)), (None, None))
    if record is None or record.json is None:
        return None
    order = PurchaseOrder.from_json(record.json)
    counted = {order.currency or claim.currency or "", ""}
    own = document.booking.claim if document.booking else None
    with localcontext(EXACT_ARITHMETIC):
        invoiced = sum((record.invoiced.get(currency, Decimal(0)) for currency in counted), Decimal(0))
        if own and own.order == key and (own.currency or "") in counted:
            invoiced -= own.payable
    return OrderFacts(order=order, invoiced=invoiced)
