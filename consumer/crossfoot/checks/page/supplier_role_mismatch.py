from crossfoot.checks.frame import Findings, Subject, check
from crossfoot.checks.page.evidence import shown, text_finding
from crossfoot.messages.finding import Finding
from crossfoot.messages.invoice import Invoice
from crossfoot.page import Page
from crossfoot.page.sheet import Place
from crossfoot.text.folding import fold
from crossfoot.text.legal_forms import split_legal_form
from crossfoot.text.names import name_key


@check(role_of="supplier_name")
def supplier_role_mismatch(subject: Subject[Invoice]) -> Findings:
    """The name or tax id given as the supplier's is the buyer's, or the name is a bank's, an item or an address.

    The buyer is known by its label, such as "Bill to", and by the tenant's own names in the policy. Where neither
    party has a label, the supplier is the one with a letterhead's marks: first place, contact details, a web address.
    One name given for both parties fails, with or without a page, unless the page labels it as both.

    Cannot see: which of two unlabelled names is the supplier, if the extraction gives only one of them.
    """
    page, invoice = subject.page, subject.document
    name, customer = invoice.supplier_name, invoice.customer_name
    if not name:
        return None
    own_names = subject.policy.own_names_of(subject.event.tenant)
    if own_names and name_key(name) in map(name_key, own_names):
        message = "supplier_name is one of the tenant's own names"
        return [Finding(field="supplier_name", message=message, found=name, detected_pattern="buyer_as_supplier")]
    if page is None and customer and _is_the_same(name, customer):
        message = "supplier_name is also given as the customer"
        return [Finding(field="supplier_name", message=message, found=name, detected_pattern="buyer_as_supplier")]
    if page is None or not page.names.find(name):
        return None
    findings = _of_name(page, name, customer)
    return findings or _of_tax_id(page, invoice) or findings


def _is_the_same(name: str, other: str) -> bool:
    """Acme Ltd is Acme Limited, but Acme GmbH is its sister."""
    return split_legal_form(fold(name)) == split_legal_form(fold(other))


def _of_name(page: Page, name: str, customer: str | None) -> Findings:
    parties, places = page.parties, page.names.find(name)
    others = page.names.find(customer) if customer else []
    ours = parties.labels_of(places, others)
    if _coincide(places, others):
        is_both = {"supplier", "buyer"} <= ours
        return [] if is_both else _wrong(page, name, "is also given as the customer", "buyer_as_supplier")
    if "supplier" in ours and "buyer" not in ours:
        return []
    theirs = parties.labels_of(others, places)
    if "buyer" in ours and "supplier" not in ours and ("buyer" not in theirs or ours < theirs):
        return _wrong(page, name, "is the buyer on the page", "buyer_as_supplier", customer if others else None)
    if "supplier" in theirs and "buyer" not in theirs and "supplier" not in ours:
        return _wrong(page, name, "is not the name that the page labels as the supplier", "parties_swapped", customer)
    if ours == {"third_party"} or _is_no_name(page, name):
        return _wrong(page, name, "is not the name of a party on the page", "other_text_as_supplier")
    if "buyer" in theirs:
        return []
    if not (customer and others):
        return _beside_the_letterhead(page, name) if len(places) == 1 else None
    places, others = page.names.with_its_heading(name), page.names.with_its_heading(customer)
    least = 0 if parties.opens_the_page(others[0], places[0]) else 1
    if parties.letterhead_marks(others, places) > max(least, parties.letterhead_marks(places, others)):
        return _wrong(page, name, "is not in the letterhead, where the customer is", "parties_swapped", customer)
    return None


def _coincide(places: list[Place], others: list[Place]) -> bool:
    """Whether two names are printed only as one another, as Acme is within Acme Ltd."""
    return len(places) == len(others) and all(
        one.start == other.start or one.end == other.end for one, other in zip(places, others, strict=True)
    )


def _is_no_name(page: Page, name: str) -> bool:
    parties, places = page.parties, page.names.find(name)
    if page.names.has_legal_form(name):
        return False
    is_listed = all(parties.is_an_item(place) or parties.is_a_label(place) for place in places)
    return is_listed or parties.is_other_text(fold(name), places[0])


def _beside_the_letterhead(page: Page, name: str) -> Findings:
    """A name that is printed once, below another company's and with none of an issuer's marks."""
    places, company = page.names.find(name), page.names.first_company()
    if company is None or company.end >= places[0].start:
        return None
    issuer = page.names.find(page.printed(company)) or [company]
    if page.parties.letterhead_marks(places, issuer) or "buyer" in page.parties.labels_of(issuer, places):
        return None
    is_mere_text = not page.names.has_legal_form(name) and page.parties.is_below_the_head(places[0])
    if is_mere_text or page.parties.letterhead_marks(issuer, places) > 1:
        return _wrong(page, name, "is not the company in the letterhead", "not_the_issuer", shown(page, company))
    return None


def _wrong(page: Page, name: str, fault: str, pattern: str, better: str | None = None) -> list[Finding]:
    return [text_finding(page, "supplier_name", name, fault, pattern, page.names.find(name)[0], better)]


def _of_tax_id(page: Page, invoice: Invoice) -> list[Finding]:
    tax_id = invoice.supplier_tax_id
    places = page.identifiers.find_tax_id(tax_id) if tax_id else []
    buyer = page.names.find(invoice.customer_name) if invoice.customer_name else []
    if not places or not all(page.parties.is_the_buyers(place, buyer) for place in places):
        return []
    return [text_finding(page, "supplier_tax_id", tax_id, "is the buyer's on the page", "buyer_as_supplier", places[0])]
