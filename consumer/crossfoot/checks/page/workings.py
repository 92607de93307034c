"""The amounts that a page need not print, because they follow from those that it does."""

from collections.abc import Iterable
from decimal import Decimal

from crossfoot.messages.invoice import Invoice, LineItem
from crossfoot.page import Page
from crossfoot.page.meanings import ROLES_OF_FIELD
from crossfoot.text.currencies import minor_unit

_HEAD = ("subtotal", "discount", "charges", "tax", "rounding", "prepaid", "withheld", "amount_due")
_IN_SEVERAL_ROWS = frozenset({"discount", "charges", "tax", "prepaid", "withheld"})
_MOST_ROWS = 8
_ZERO = Decimal(0)


def head_amounts(invoice: Invoice) -> dict[str, Decimal]:
    return {field: value for field in _HEAD if (value := getattr(invoice, field)) is not None}


def is_worked_out(page: Page, invoice: Invoice, field: str, value: Decimal) -> bool:
    """A result may be rounded, but not a whole penny out: that is how a misread last digit looks."""
    unit = minor_unit(invoice.currency)
    return any(abs(abs(result) - value) < unit for result in _workings(page, invoice, field))


def _workings(page: Page, invoice: Invoice, field: str) -> Iterable[Decimal]:
    total, tax = abs(invoice.total), abs(invoice.tax or _ZERO)
    if field == "subtotal":
        yield sum((line.amount or _ZERO for line in invoice.line_items), _ZERO)
        yield sum((row.base or _ZERO for row in invoice.tax_lines), _ZERO)
        places = page.amounts.find(tax)
        is_tax = any(figure.role == "tax" for figure in places) or _is_at_a_printed_rate(page, tax, invoice)
        if is_tax if places else not any(row.base for row in invoice.tax_lines):
            yield total - tax - abs(invoice.charges or _ZERO) + abs(invoice.discount or _ZERO)
    elif field == "tax":
        is_rate = page.amounts.percentages.__contains__ if page.amounts.percentages else page.amounts.has
        if all(page.amounts.has(row.amount) or is_rate(row.rate or _ZERO) for row in invoice.tax_lines if row.amount):
            yield sum((row.amount or _ZERO for row in invoice.tax_lines), _ZERO)
        for rate in page.amounts.percentages:
            yield total * rate / (100 + rate)
        yield from _sums_of_some(page.amounts.after_a_rate())
        if len(page.amounts.find(tax / 2)) > 1:  # India's central and state tax, each in a column of its own
            yield tax
    elif field == "amount_due":
        yield total - abs(invoice.prepaid or _ZERO) - abs(invoice.withheld or _ZERO)
    elif field == "rounding":
        yield from (total - figure.value for figure in page.amounts.labelled("total", "subtotal", "amount_due"))
    elif field in ("discount", "charges") and invoice.subtotal:
        yield from (invoice.subtotal * rate / 100 for rate in page.amounts.percentages)
    if field in _IN_SEVERAL_ROWS:
        yield from _sums_of_rows(page, field)


def is_in_rows(page: Page, field: str, value: Decimal) -> bool:
    return abs(value) in _sums_of_rows(page, field)


def _sums_of_rows(page: Page, field: str) -> set[Decimal]:
    (role,) = ROLES_OF_FIELD[field]
    labelled = [figure.value for figure in page.amounts.labelled(role) if figure.value]
    return _sums_of_some(labelled) | _sums_of_some(page.amounts.ending_rows_of(role))


def _is_at_a_printed_rate(page: Page, tax: Decimal, invoice: Invoice) -> bool:
    included = (abs(invoice.total) * rate / (100 + rate) for rate in page.amounts.percentages)
    return any(abs(each - tax) < minor_unit(invoice.currency) for each in included)


def _sums_of_some(values: list[Decimal]) -> set[Decimal]:
    sums = {_ZERO}
    for value in values[-_MOST_ROWS:]:
        sums |= {earlier + value for earlier in sums}
    return sums | {sum(values, _ZERO)}


def unprinted_in_line(page: Page, line: LineItem, unit: Decimal) -> list[str]:
    """Of quantity, price and amount, one may be missing from the page if the other two give it."""
    has = page.amounts.has
    missing = [name for name in ("amount", "unit_price") if (value := getattr(line, name)) and not has(value)]
    if line.quantity and abs(line.quantity) != 1 and not has(line.quantity):
        missing.append("quantity")
    if len(missing) != 1 or not (line.quantity and line.unit_price and line.amount):
        return missing
    product = line.quantity * line.unit_price / (line.price_base_quantity or 1)
    product += (line.charges or _ZERO) - abs(line.discount or _ZERO)
    rounding = unit if missing == ["amount"] else unit * max(Decimal(1), abs(line.quantity))
    return [] if abs(product - line.amount) < rounding else missing
