from crossfoot.checks import Finding, Findings, Invoice, Page, Subject, check, flag
from crossfoot.checks.page import role_findings, text_finding
from crossfoot.checks.page.evidence import is_proven, standing
from crossfoot.page import Located
from crossfoot.page.meanings import number_role, party
from crossfoot.page.text import overlap
from crossfoot.text.folding import fold
from crossfoot.text.legal_forms import split_legal_form
from crossfoot.text.names import name_key

_FAULTS = {
    "buyer": ("is the buyer on the page", "buyer_as_supplier"),
    "swapped": ("does not stand where the issuer's does, and the customer's does", "parties_swapped"),
    "not_the_issuer": ("is not the company that issued the page", "not_the_issuer"),
    "other_text": ("is not the name of a party on the page", "other_text_as_supplier"),
}
_KINDS = ("buyer", "supplier", "tax_id")
_ROWS_IN_AN_ADDRESS = 8
_MOST_TOKENS = 300


@check()
def supplier_role_mismatch(subject: Subject[Invoice]) -> Findings:
    """The name or tax id given as the supplier's is the buyer's, or the name is a bank's, an item or an address.

    A label decides. Without one, a name that has no sign of the issuer yields to a name that has one: a letterhead,
    a web address or a legal footer. The tenant's own names in the policy are never the supplier. One name given for
    both parties fails, with or without a page, unless the page labels it as both.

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
    findings = role_findings(page, "supplier_name", name, subject.once(standing, "supplier_name"), _FAULTS, "supplier")
    return findings or _buyers_tax_id(page, invoice) or ([] if is_proven(subject, "supplier_name") else None)


def _as_the_buyer(name: str, fault: str) -> Finding:
    message = f"supplier_name {fault}"
    return flag("supplier_name", "buyer_as_supplier", message, found=name)


def _is_one_party(page: Page | None, name: str, customer: str) -> bool:
    """Acme Ltd is Acme Limited, but Acme GmbH is its sister. Acme is Acme Ltd, if it is printed only as that."""
    places, others = (page.names.find(name), page.names.find(customer)) if page else ([], [])
    if not (places and others):
        return split_legal_form(fold(name)) == split_legal_form(fold(customer))
    pairs = zip(places, others, strict=False)
    return len(places) == len(others) and all(one.start == other.start or one.end == other.end for one, other in pairs)


def _buyers_tax_id(page: Page, invoice: Invoice) -> list[Finding]:
    tax_id = invoice.supplier_tax_id
    places = page.identifiers.find_tax_id(tax_id) if tax_id else []
    if not places or not all(_is_the_buyers(page, invoice, place) for place in places):
        return []
    return [text_finding(page, "supplier_tax_id", tax_id, "is the buyer's on the page", "buyer_as_supplier", places[0])]


def _is_the_buyers(page: Page, invoice: Invoice, place: Located) -> bool:
    """By its own label, as in "Customer VAT no."; or as one of two, which stands in the buyer's address."""
    label = page.labels.left(place.start)
    named = {"buyer", "supplier"}.intersection(page.vocabulary.read(label.text, _KINDS)[-3:] if label else ())
    if named:
        return named == {"buyer"}
    return _block_of(page, invoice, place) == "buyer" and any(
        _block_of(page, invoice, other) != "buyer" for other in _labelled_tax_ids(page) if not overlap(other, place)
    )


def _block_of(page: Page, invoice: Invoice, place: Located) -> str | None:
    """The party whose name or label is the nearest above, in the same column."""
    grid, cell = page.grid, page.grid.cell_at(place.start)
    names = {"supplier": invoice.supplier_name, "buyer": invoice.customer_name}
    cells = {grid.cell_at(at.start).start: who for who, name in names.items() if name for at in page.names.find(name)}
    label = page.labels.left(place.start)
    cell = grid.cell_at(label.start) if label and not label.distance else cell
    for upper in (cell, *grid.column(cell, upwards=True, limit=_ROWS_IN_AN_ADDRESS)):
        if who := cells.get(upper.start) or party(upper.text.partition(":")[0], page.vocabulary):
            return who
        if grid.is_priced(upper.row):
            break
    return None


def _labelled_tax_ids(page: Page) -> list[Located]:
    tokens = [token for token in page.tokens.all if token.kind in ("code", "integer")]
    ends = tokens if len(tokens) < 2 * _MOST_TOKENS else tokens[:_MOST_TOKENS] + tokens[-_MOST_TOKENS:]
    labelled = ((token, page.labels.left(token.start)) for token in ends if len(token.text) > 1)
    return [
        token
        for token, label in labelled
        if label and label.position == "left" and number_role(label.text, page.vocabulary) == "tax_id"
    ]
