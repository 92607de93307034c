"""Where a page prints a field, found by the page's own labels and without a model.

This is what a revised value must stand on, whatever mode the policy gives the page checks.
"""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from crossfoot.messages.finding import Span
from crossfoot.messages.paths import value_at
from crossfoot.page import Located, Page
from crossfoot.page.amount_labels import ROLES_OF_FIELD, TOTALS
from crossfoot.page.amounts import Figure
from crossfoot.page.dates import PrintedDate
from crossfoot.second_pass.notation import AMOUNT_FIELDS, DATE_FIELDS
from crossfoot.text.folding import fold
from crossfoot.text.names import name_key
from crossfoot.text.numbers import PLAIN_NUMBER


def offers_another_value(page: Page, fields: dict[str, Any], field: str) -> bool:
    """Whether the page has something in this field's role other than what was read. If not, asking is of no use."""
    read = value_at(fields, field)
    if field.rpartition(".")[2] in AMOUNT_FIELDS:
        figures = _figures(page, fields, field)
        return bool(figures) and not (_is_plain(read) and any(each.value == abs(Decimal(read)) for each in figures))
    if field in DATE_FIELDS:
        printed = _date(page, field)
        return printed is not None and read not in map(str, printed.days)
    if field == "currency":
        return bool(_currencies(page).keys() - {str(read)})
    if field == "invoice_number":
        return any(page.printed(place) != read for place in page.identifiers.announced())
    if field in ("purchase_order", "iban", "supplier_tax_id"):
        return isinstance(read, str) and _near_identifier(page, read) is not None
    if field == "supplier_name":
        return bool(page.names.first_company() or (isinstance(read, str) and page.names.resembling(read)))
    return False


def place_in_role(page: Page, fields: dict[str, Any], field: str, value: str) -> Span | None:
    """Where a value, as `spellings` gives it, is printed as this field."""
    places: Sequence[Located] = ()
    if field.rpartition(".")[2] in AMOUNT_FIELDS:
        if _is_plain(value):
            starts = {figure.start for figure in _figures(page, fields, field)}
            places = [figure for figure in page.amounts.find(Decimal(value)) if figure.start in starts]
    elif field in DATE_FIELDS:
        printed = _date(page, field)
        places = [printed] if printed and printed.iso == value else []
    elif field == "currency":
        places = [place for code, place in _currencies(page).items() if code == value]
    elif field == "supplier_name":
        places = _supplier_places(page, value, fields.get("customer_name"))
    else:
        places = _identifier_places(page, field, value)
    return page.span(places[0]) if places else None


def has_one_total(page: Page) -> bool:
    """Whether the page's total is plainly labelled, and no other figure could be taken for it."""
    rivals = {figure.value for figure in page.amounts.labelled(*TOTALS, "rounding") if figure.value}
    return page.total is not None and page.total.is_exact and rivals == {page.total.value}


def _figures(page: Page, fields: dict[str, Any], field: str) -> list[Figure]:
    """The figures that stand under the field's label or, for a line's field, in that line's row."""
    if field == "total":
        return [page.total] if page.total else []
    if field in ROLES_OF_FIELD:
        return page.amounts.labelled(*ROLES_OF_FIELD[field])
    if field.startswith("tax_lines[") and field.endswith(".amount"):
        return page.amounts.labelled("tax")
    description = (
        value_at(fields, field.rpartition(".")[0] + ".description") if field.startswith("line_items[") else None
    )
    if not isinstance(description, str) or not description.strip():
        return []
    rows = [(place.end, page.sheet.line_end(place.end)) for place in page.spellings.find(fold(description))]
    return [figure for figure in page.amounts.figures if any(start <= figure.start < end for start, end in rows[:20])]


def _is_plain(value: object) -> bool:
    return isinstance(value, str) and PLAIN_NUMBER.fullmatch(value) is not None


def _date(page: Page, field: str) -> PrintedDate | None:
    return page.dates.of_issue if field == "invoice_date" else page.dates.of_payment


def _currencies(page: Page) -> dict[str, Located]:
    return {**page.currencies.declared, **page.currencies.priced_in}


def _supplier_places(page: Page, name: str, customer: object) -> Sequence[Located]:
    """A company at the head of the page or labelled as the supplier. Not being the buyer is too little."""
    if isinstance(customer, str) and name_key(customer) == name_key(name):
        return []
    places, head = page.names.find(name), page.names.first_company()
    if head and name_key(page.printed(head)) == name_key(name):
        return places
    return places if page.names.has_legal_form(name) and "supplier" in page.parties.labels_of(places, []) else []


def _near_identifier(page: Page, read: str) -> Located | None:
    return (
        None if page.identifiers.find(read) else page.identifiers.resembling(read) or page.identifiers.containing(read)
    )


def _identifier_places(page: Page, field: str, value: str) -> Sequence[Located]:
    identifiers = page.identifiers
    if field == "iban":
        return identifiers.find_iban(value)
    if field == "supplier_tax_id":
        return identifiers.find_tax_id(value)
    if field == "purchase_order":
        return [place for place in identifiers.find(value) if identifiers.role(place) == "order"]
    announced = identifiers.announced()
    return [place for place in identifiers.find(value) if any(_overlap(place, each) for each in announced)]


def _overlap(one: Located, other: Located) -> bool:
    return one.start < other.end and other.start < one.end
