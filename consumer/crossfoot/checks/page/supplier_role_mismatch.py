from crossfoot.checks.frame import Findings, Subject, check
from crossfoot.checks.page.findings import role_findings
from crossfoot.checks.page.roles import is_proven, standing
from crossfoot.checks.page.tax_ids import buyers_tax_id
from crossfoot.messages.finding import Finding
from crossfoot.messages.invoice import Invoice
from crossfoot.page import Page
from crossfoot.text.folding import fold
from crossfoot.text.legal_forms import split_legal_form
from crossfoot.text.names import name_key

_FAULTS = {
    "buyer": ("is the buyer on the page", "buyer_as_supplier"),
    "swapped": ("does not stand where the issuer's does, and the customer's does", "parties_swapped"),
    "not_the_issuer": ("is not the company that issued the page", "not_the_issuer"),
    "other_text": ("is not the name of a party on the page", "other_text_as_supplier"),
}


@check()
def supplier_role_mismatch(subject: Subject[Invoice]) -> Findings:
    """The name or tax id given as the supplier's is the buyer's, or the name is a bank's, an item or an address.

    A label decides. Without one, a name that has no sign of the issuer yields to a name that has one: a letterhead,
    a web address or an imprint. The tenant's own names in the policy are never the supplier. One name given for both
    parties fails, with or without a page, unless the page labels it as both.

    Cannot see: which of two unlabelled companies is the supplier, where both or neither have such a sign.
    """
    page, invoice = subject.page, subject.document
    name, customer = invoice.supplier_name, invoice.customer_name
    if not name:
        return None
    own_names = subject.policy.tenant(subject.event.tenant).names
    if own_names and name_key(name) in map(name_key, own_names):
        return [_as_the_buyer(name, "is one of the tenant's own names")]
    if customer and _is_one_party(page, name, customer):
        is_both = page and page.parties.is_labelled(name, "supplier") and page.parties.is_labelled(name, "buyer")
        return [] if is_both else [_as_the_buyer(name, "is also given as the customer")]
    if page is None:
        return None
    findings = role_findings(page, "supplier_name", name, standing(subject, "supplier_name"), _FAULTS, "supplier")
    return findings or buyers_tax_id(page, invoice) or ([] if is_proven(subject, "supplier_name") else None)


def _as_the_buyer(name: str, fault: str) -> Finding:
    message = f"supplier_name {fault}"
    return Finding(field="supplier_name", message=message, found=name, detected_pattern="buyer_as_supplier")


def _is_one_party(page: Page | None, name: str, customer: str) -> bool:
    """Acme Ltd is Acme Limited, but Acme GmbH is its sister. Acme is Acme Ltd, if it is printed only as that."""
    places, others = (page.names.find(name), page.names.find(customer)) if page else ([], [])
    if not (places and others):
        return split_legal_form(fold(name)) == split_legal_form(fold(customer))
    pairs = zip(places, others, strict=False)
    return len(places) == len(others) and all(one.start == other.start or one.end == other.end for one, other in pairs)
