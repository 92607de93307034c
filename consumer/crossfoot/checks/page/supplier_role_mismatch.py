from functools import partial

from crossfoot.checks.frame import Findings, Subject, check
from crossfoot.checks.page.findings import role_finding, text_finding
from crossfoot.checks.page.roles import role_result, standing, with_more
from crossfoot.checks.page.tax_ids import buyers_tax_id
from crossfoot.messages.finding import Finding
from crossfoot.messages.invoice import Invoice
from crossfoot.page import Page
from crossfoot.page.scoring import score
from crossfoot.page.standing import Standing
from crossfoot.text.folding import fold
from crossfoot.text.legal_forms import split_legal_form
from crossfoot.text.names import name_key

_FAULTS = {
    "label_buyer": ("is the buyer on the page", "buyer_as_supplier"),
    "label_buyer_further_up": ("is the buyer on the page", "buyer_as_supplier"),
    "label_addressee": ("is the buyer on the page", "buyer_as_supplier"),
    "label_third_party": ("is not the name of a party on the page", "other_text_as_supplier"),
    "legal_form": ("is not the company that issued the page", "not_the_issuer"),
    "bias": ("is not the name of a party on the page", "other_text_as_supplier"),
}
_SWAPPED_LEAD = 3.0


@check(role_of="supplier_name")
def supplier_role_mismatch(subject: Subject[Invoice]) -> Findings:
    """The name or tax id given as the supplier's is the buyer's, or the name is a bank's, an item or an address.

    Names are scored by their labels, their place, their wording and what stands around them. The tenant's own names
    in the policy are never the supplier. One name given for both parties fails, with or without a page, unless the
    page labels it as both.

    Cannot see: which of two unlabelled companies with like addresses is the supplier.
    """
    page, invoice = subject.page, subject.document
    name, customer = invoice.supplier_name, invoice.customer_name
    if not name:
        return None
    if name_key(name) in map(name_key, subject.policy.tenant(subject.event.tenant).names):
        return [_as_the_buyer(name, "is one of the tenant's own names")]
    ours, theirs = standing(subject, "supplier_name"), standing(subject, "customer_name")
    if customer and _is_one_party(name, customer, ours, theirs):
        is_both = ours and {"label_supplier", "label_buyer"} <= ours.candidate.features
        return [] if is_both else [_as_the_buyer(name, "is also given as the customer")]
    if page and ours and theirs and not ours.proving_label and _are_swapped(ours, theirs):
        return [_swapped(page, invoice, ours)]
    result = role_result(subject, "supplier_name", partial(role_finding, "supplier_name", name, _FAULTS, "supplier"))
    return result or with_more(result, buyers_tax_id(page, invoice) if page else None)


def _as_the_buyer(name: str, fault: str) -> Finding:
    message = f"supplier_name {fault}"
    return Finding(field="supplier_name", message=message, found=name, detected_pattern="buyer_as_supplier")


def _is_one_party(name: str, customer: str, ours: Standing | None, theirs: Standing | None) -> bool:
    """Acme Ltd is Acme Limited, but Acme GmbH is its sister. Acme is Acme Ltd, if it is printed only as that."""
    if not (ours and theirs):
        return split_legal_form(fold(name)) == split_legal_form(fold(customer))
    places, others = ours.candidate.places, theirs.candidate.places
    pairs = zip(places, others, strict=False)
    return len(places) == len(others) and all(one.start == other.start or one.end == other.end for one, other in pairs)


def _are_swapped(supplier: Standing, customer: Standing) -> bool:
    """Each name is evidence for both roles, so the pair is surer than either alone."""
    as_supplier = score(customer.candidate, supplier.weights) - score(supplier.candidate, supplier.weights)
    as_customer = score(supplier.candidate, customer.weights) - score(customer.candidate, customer.weights)
    is_addressed = _is_addressed(supplier) and not _is_addressed(customer)
    return as_supplier + max(as_customer, 0) > (0 if is_addressed else _SWAPPED_LEAD)


def _is_addressed(party: Standing) -> bool:
    return any(feature.startswith(("label_buyer", "label_addressee")) for feature in party.candidate.features)


def _swapped(page: Page, invoice: Invoice, ours: Standing) -> Finding:
    is_labelled = _is_addressed(ours)
    fault = (
        "is the buyer on the page" if is_labelled else "does not stand where the issuer's does, and the customer's does"
    )
    pattern, place = "buyer_as_supplier" if is_labelled else "parties_swapped", ours.candidate.places[0]
    return text_finding(page, "supplier_name", invoice.supplier_name, fault, pattern, place, invoice.customer_name)
