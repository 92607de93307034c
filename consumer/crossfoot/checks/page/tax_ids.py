"""Whose tax id the one given as the supplier's is."""

from crossfoot.checks.page.findings import text_finding
from crossfoot.messages.finding import Finding
from crossfoot.messages.invoice import Invoice
from crossfoot.page import Located, Page
from crossfoot.page.meanings import number_role, party

_KINDS = ("buyer", "supplier", "tax_id")
_ROWS_IN_AN_ADDRESS = 8
_MOST_TOKENS = 300


def buyers_tax_id(page: Page, invoice: Invoice) -> list[Finding]:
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
        _block_of(page, invoice, other) != "buyer"
        for other in _labelled_tax_ids(page)
        if other.end <= place.start or place.end <= other.start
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
