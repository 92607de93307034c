"""Holds a document against what its supplier's booked documents have taught."""

from collections import Counter
from collections.abc import Iterator

from crossfoot.checks.history.facts import ListFacts, PaymentFacts, SupplierFacts, Unusual
from crossfoot.checks.history.imprint import Imprint, Payee
from crossfoot.messages.draft import Draft
from crossfoot.messages.invoice import PaymentMethod
from crossfoot.messages.verdict import Dismissal
from crossfoot.register.books import Books, Supplier
from crossfoot.register.claims import Claim
from crossfoot.register.identity import Identity, supplier_named
from crossfoot.register.tombstones import ERASED, was_thrown_out
from crossfoot.text.accounts import is_among, tail_of
from crossfoot.text.companies import kinship_of_names
from crossfoot.text.names import tax_id_key

BETWEEN_LABELS = "|"
_KNOWN_VALUES_KEPT = 3
_PAGES_FOR_A_HABIT = 2
_USUAL_SHARE = 0.8
_OF_ANOTHER = ("assignment", "name")


def supplier_facts(claim: Claim, identity: Identity) -> SupplierFacts | None:
    """Changing a name or a tax id sheds no history: each supplier that has one of them is held against the claim."""
    own = identity.supplier
    records = [each for each in (own, *identity.rivals) if each]
    if not records:
        return None
    # A record that lacks an account outweighs one that has it, or one could be brought in under a new name.
    with_accounts = [each for each in records if each.accounts]
    lacking = [each for each in with_accounts if not all(is_among(one, list(each.accounts)) for one in claim.accounts)]
    accounts = list((lacking or with_accounts or records)[0].accounts)
    accounts = accounts or (own.voided_accounts if own else [])
    latest = accounts[-_KNOWN_VALUES_KEPT:]
    tax_ids = list(dict.fromkeys(tax_id for record in records for tax_id in record.tax_ids))
    facts = SupplierFacts(
        ibans=[each for each in accounts if each not in latest and is_among(each, claim.accounts)] + latest,
        tax_ids=[each for each in tax_ids if tax_id_key(each) == claim.tax_id][:1] or tax_ids[-_KNOWN_VALUES_KEPT:],
        near_name=None if own else (lacking or records)[0].name,
    )
    if own:
        facts.troubled = [own.bookings - place + 1 for place in own.troubled]
        facts.named_no_account = own.pages > 0 and not accounts
        facts.totals = sorted(total for currency, total in own.totals.values() if currency == claim.currency)
    return facts


def list_facts(identity: Identity) -> ListFacts | None:
    if listed := identity.listed:
        return ListFacts(status=listed.status, name=listed.name, accounts=listed.accounts)
    near = identity.nearly_listed
    return ListFacts(status="unknown", name=near.name if near else None) if identity.has_a_list else None


def thrown_out(draft: Draft, claim: Claim, identity: Identity, books: Books) -> dict[str, str]:
    """Discarding a duplicate does not cast doubt on the account that its twin was paid into."""
    known = [
        *(identity.supplier.accounts if identity.supplier else ()),
        *(identity.listed.accounts if identity.listed else ()),
    ]
    found = {}
    for account in (each for each in claim.accounts if not is_among(each, known)):
        for document_id in books.linked(draft.tenant, f"thrown out with {tail_of(account)}"):
            document = books.document(draft.tenant, document_id) if document_id != draft.document_id else None
            if document and any(is_among(account, each.accounts) for each in document.thrown_out):
                found[account] = document_id
        if account not in found and was_thrown_out(draft.tenant, account, books):
            found[account] = ERASED
    return found


def payment_situation(imprint: Imprint | None, listed: PaymentMethod | None) -> str:
    return f"{imprint and imprint.payment} {listed}"


def payment_facts(imprint: Imprint | None, identity: Identity) -> PaymentFacts:
    supplier, listed = identity.supplier, identity.listed.payment_method if identity.listed else None
    listed = None if listed == "unstated" else listed
    situation, last = supplier.payment if supplier and supplier.payment else (None, None)
    return PaymentFacts(
        listed=listed,
        last=last,
        is_as_before=situation == payment_situation(imprint, listed),
        vouched_for=supplier.vouched_for if supplier else [],
        names_another=any(each.kind != "address" for each in (imprint and imprint.payees) or ()),
        named_another=any(not key.startswith("address") for key in (supplier and supplier.payees) or ()),
        is_unclear=bool(imprint and imprint.payment and imprint.payment.endswith("?")),
    )


def new_payees(imprint: Imprint | None, identity: Identity) -> list[Payee] | None:
    """With nothing to compare, only what the page itself calls a change or another's counts."""
    if imprint is None or imprint.payees is None:
        return None
    records = [each.payees for each in (identity.supplier, *identity.rivals) if each and each.payees is not None]
    if records:
        return [each for each in imprint.payees if each.key not in records[0]]
    return [each for each in imprint.payees if each.kind in (*_OF_ANOTHER, "notice")]


def dismissals(imprint: Imprint, supplier: Supplier | None, payment: PaymentFacts | None) -> list[Dismissal]:
    """A doubt about the payment stays dismissed only while the answer to it is remembered."""
    found = ((doubt, supplier.dismissed.get(doubt.form)) for doubt in imprint.doubts if supplier)
    return [
        Dismissal(check=doubt.check, field=doubt.field, detected_pattern=doubt.pattern, decision_id=lesson.decision_id)
        for doubt, lesson in found
        if lesson and (doubt.field != "payment_method" or (payment and payment.is_as_before))
    ]


def unusual_values(draft: Draft, claim: Claim, imprint: Imprint, identity: Identity, books: Books) -> Iterator[Unusual]:
    supplier = identity.supplier
    if supplier:
        for field, labels in imprint.other_labels.items():
            if usual := _usual_label(supplier.places.get(field, {}), imprint.places[field], labels, field):
                yield Unusual(field=field, usual=usual)
        currencies, evidence = [currency for currency, _ in supplier.totals.values()], draft.evidence.get("currency")
        is_proven = evidence is not None and evidence.level == "proven" and evidence.by != "country"
        usual = currencies[0] if len(currencies) >= _PAGES_FOR_A_HABIT and len(set(currencies)) == 1 else None
        if usual and claim.currency not in (None, usual) and not is_proven:
            yield Unusual(field="currency", usual=usual)
    if claim.name and not identity.listed and not supplier_named(draft.tenant, claim.name, books):
        yield from _known_name_on(draft, claim.name, imprint, books)


def _usual_label(seen: dict[str, int], own: list[str], others: list[str], field: str) -> str | None:
    """A label that nearly always held the value, and here holds another. For the total, one page is enough."""
    pages, counts = sum(seen.values()), Counter[str]()
    if pages < (1 if field == "total" else _PAGES_FOR_A_HABIT) or BETWEEN_LABELS.join(own) in seen:
        return None
    for labels, count in seen.items():
        counts.update(dict.fromkeys(labels.split(BETWEEN_LABELS), count))
    usual = {label for label, count in counts.items() if count >= _USUAL_SHARE * pages}
    return min(usual.intersection(others), default=None) if usual.isdisjoint(own) else None


def _known_name_on(draft: Draft, extracted: str, imprint: Imprint, books: Books) -> Iterator[Unusual]:
    """A reseller names its makers too, so the name must stand where it did, on a page with the same labels."""
    for name, how_far_down in imprint.other_names.items():
        known = supplier_named(draft.tenant, name, books)
        if not known or how_far_down not in known.places.get("supplier_name", {}) or kinship_of_names(name, extracted):
            continue
        labels = ((field, own) for field, own in imprint.places.items() if field != "supplier_name" and own)
        if any(BETWEEN_LABELS.join(own) in known.places.get(field, {}) for field, own in labels):
            yield Unusual(field="supplier_name", usual=known.name)
            return
