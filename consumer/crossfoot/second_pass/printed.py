"""Where a page prints a field, found by the page's own labels and without a model.

This is what a revised value must stand on, whatever mode the policy gives the page checks.
"""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from crossfoot.documents.finding import Span
from crossfoot.documents.paths import value_at
from crossfoot.page import Located, Page
from crossfoot.page.amount_labels import TOTALS, Role
from crossfoot.page.amounts import Figure
from crossfoot.page.dates import PrintedDate
from crossfoot.page.text import fold
from crossfoot.second_pass.notation import AMOUNT_FIELDS, DATE_FIELDS

_PLAIN = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
_ROLES: dict[str, frozenset[Role]] = {
    "subtotal": frozenset({"subtotal"}),
    "discount": frozenset({"discount"}),
    "charges": frozenset({"charge"}),
    "tax": frozenset({"tax"}),
    "rounding": frozenset({"rounding"}),
    "prepaid": frozenset({"prepaid"}),
    "withheld": frozenset({"withheld"}),
    "amount_due": TOTALS,
}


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
    if field in ("invoice_number", "purchase_order", "iban", "supplier_tax_id"):
        announced = field == "invoice_number" and page.identifiers.announced()
        return bool(announced or (isinstance(read, str) and _near_identifier(page, read)))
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
        places = page.names.find(value)
    else:
        places = _identifier_places(page, field, value)
    return page.span(places[0]) if places else None


def _figures(page: Page, fields: dict[str, Any], field: str) -> list[Figure]:
    """The figures that stand under the field's label or, for a line's field, in that line's row."""
    if field == "total":
        return [page.total] if page.total else []
    if field in _ROLES:
        return page.amounts.labelled(*_ROLES[field])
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
    return isinstance(value, str) and _PLAIN.fullmatch(value) is not None


def _date(page: Page, field: str) -> PrintedDate | None:
    return page.dates.of_issue if field == "invoice_date" else page.dates.of_payment


def _currencies(page: Page) -> dict[str, Located]:
    return {**page.currencies.declared, **page.currencies.priced_in}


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
    return sorted(identifiers.find(value), key=lambda place: identifiers.role(place) != "own")
