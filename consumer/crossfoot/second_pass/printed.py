"""Where a page prints a field, found without a model.

This is what a revised value must stand on, whatever mode the policy gives the page checks.
"""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from crossfoot.messages.finding import Span
from crossfoot.messages.paths import value_at
from crossfoot.page import Located, Page
from crossfoot.page.amounts import Figure
from crossfoot.page.meanings import ROLES_OF_FIELD, TOTALS
from crossfoot.policy.evidence import SCORED_FIELDS
from crossfoot.second_pass.notation import AMOUNT_FIELDS
from crossfoot.text.folding import fold
from crossfoot.text.numbers import PLAIN_NUMBER

_SCORED = {name: name for name in SCORED_FIELDS if name not in ("total", "customer_name")}


def offers_another_value(page: Page, fields: dict[str, Any], field: str) -> bool:
    """Whether the page has something in this field's role other than what was read. If not, asking is of no use."""
    read = value_at(fields, field)
    if field.rpartition(".")[2] in AMOUNT_FIELDS:
        figures = _figures(page, fields, field)
        return bool(figures) and not (_is_plain(read) and any(each.value == abs(Decimal(read)) for each in figures))
    if field in _SCORED:
        best = page.best(_SCORED[field])
        found = best and best.value and best.value != read and page.standing(_SCORED[field], best.value)
        return bool(found and found.proving_label)
    if field == "currency":
        return bool(_currencies(page).keys() - {str(read)})
    if field in ("iban", "supplier_tax_id") and isinstance(read, str) and not page.identifiers.find(read):
        return bool(page.identifiers.resembling(read) or page.identifiers.containing(read))
    return False


def place_in_role(page: Page, fields: dict[str, Any], field: str, value: str) -> Span | None:
    """Where a value, as `spellings` gives it, is printed as this field."""
    places: Sequence[Located] = ()
    if field.rpartition(".")[2] in AMOUNT_FIELDS:
        if _is_plain(value):
            starts = {figure.start for figure in _figures(page, fields, field)}
            places = [figure for figure in page.amounts.find(Decimal(value)) if figure.start in starts]
    elif field in _SCORED:
        found = page.standing(_SCORED[field], value)
        place = found and found.candidate.value and found.proving_label
        places = [place[0]] if place else ()
    elif field == "currency":
        places = [place for code, place in _currencies(page).items() if code == value]
    elif field in ("iban", "supplier_tax_id"):
        places = page.identifiers.find_iban(value) if field == "iban" else page.identifiers.find_tax_id(value)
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
    rows = [(place.end, page.grid.line_end(place.end)) for place in page.spellings.find(fold(description))]
    return [figure for figure in page.amounts.figures if any(start <= figure.start < end for start, end in rows[:20])]


def _is_plain(value: object) -> bool:
    return isinstance(value, str) and PLAIN_NUMBER.fullmatch(value) is not None


def _currencies(page: Page) -> dict[str, Located]:
    return {**page.currencies.declared, **page.currencies.priced_in}
