from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import islice

from crossfoot.checks import MAX_FINDINGS_PER_CHECK, Finding, Findings, Invoice, Page, Subject, check
from crossfoot.checks.page import amount_finding, misreading
from crossfoot.messages.invoice import LineItem
from crossfoot.page.meanings import ROLES_OF_FIELD
from crossfoot.page.sums import ZERO, sums_of_some
from crossfoot.text.currencies import minor_unit

_MOST_CANDIDATES = 50
_SHIFTS = (-3, -2, -1, 1, 2, 3)
_HEAD = ("subtotal", "discount", "charges", "tax", "rounding", "prepaid", "withheld", "previous_balance", "amount_due")
_IN_SEVERAL_ROWS = frozenset({"discount", "charges", "tax", "prepaid", "withheld"})


@check()
def amount_not_on_page(subject: Subject[Invoice]) -> Findings:
    """A subtotal, tax, discount, line amount, price or quantity is neither printed nor worked out from what is.

    Sums tie just as well when every figure is a hundred times too large, or when a line was invented to close a gap.
    Pages leave out what is obvious, so a zero, a quantity of one, the sum of printed lines or tax rows, and a line's
    price or amount that follows from its printed figures all pass.

    Cannot see: a wrong value that happens to be printed elsewhere on the page.
    """
    page, invoice = subject.page, subject.document
    head = {field: value for field in _HEAD if (value := getattr(invoice, field)) is not None}
    if page is None or not (head or invoice.line_items or invoice.tax_lines):
        return None
    unprinted = islice(_unprinted(page, invoice, head), MAX_FINDINGS_PER_CHECK)
    return [_finding(page, field, value) for field, value in unprinted]


def _unprinted(page: Page, invoice: Invoice, head: dict[str, Decimal]) -> Iterator[tuple[str, Decimal]]:
    has, unit = page.amounts.has, minor_unit(invoice.currency)
    for field, value in head.items():
        if value and not has(value) and not is_worked_out(page, invoice, field, abs(value)):
            yield field, value
    for index, line in enumerate(invoice.line_items):
        for name in _unprinted_in_line(page, line, unit):
            yield f"line_items[{index}].{name}", getattr(line, name)
    for index, row in enumerate(invoice.tax_lines):
        if row.amount and not has(row.amount) and row.amount != invoice.tax:
            follows = row.base and row.rate and abs(row.base * row.rate / 100 - row.amount) < unit
            if not follows:
                yield f"tax_lines[{index}].amount", row.amount


def _finding(page: Page, field: str, value: Decimal) -> Finding:
    candidates = [figure for figure in page.amounts.labelled() if figure.role == field]
    slips = {figure.value: figure for figure in candidates[:_MOST_CANDIDATES] if misreading(value, figure.value)}
    near = slips or {figure.value: figure for shift in _SHIFTS for figure in page.amounts.find(value.scaleb(shift))}
    if len(near) != 1:
        return amount_finding(page, field, value, "is not on the page", "not_printed", None)
    printed, figure = near.popitem()
    pattern = misreading(value, printed) or "not_printed"
    return amount_finding(page, field, value, f"is not on the page, which has {printed:f}", pattern, figure, figure)


def is_worked_out(page: Page, invoice: Invoice, field: str, value: Decimal) -> bool:
    """A result may be rounded, but not a whole penny out: that is how a misread last digit looks."""
    unit = minor_unit(invoice.currency)
    return any(abs(abs(result) - value) < unit for result in _workings(page, invoice, field))


def _workings(page: Page, invoice: Invoice, field: str) -> Iterable[Decimal]:
    total, tax = abs(invoice.total), abs(invoice.tax or ZERO)
    if field == "subtotal":
        yield sum((line.amount or ZERO for line in invoice.line_items), ZERO)
        yield sum((row.base or ZERO for row in invoice.tax_lines), ZERO)
        places = page.amounts.find(tax)
        is_tax = any(figure.role == "tax" for figure in places) or _is_at_a_printed_rate(page, tax, invoice)
        if is_tax if places else not any(row.base for row in invoice.tax_lines):
            yield total - tax - abs(invoice.charges or ZERO) + abs(invoice.discount or ZERO)
    elif field == "tax":
        is_rate = page.amounts.percentages.__contains__ if page.amounts.percentages else page.amounts.has
        if all(page.amounts.has(row.amount) or is_rate(row.rate or ZERO) for row in invoice.tax_lines if row.amount):
            yield sum((row.amount or ZERO for row in invoice.tax_lines), ZERO)
        for rate in page.amounts.percentages:
            yield total * rate / (100 + rate)
        yield from sums_of_some(page.amounts.taxes_by_rate)
        if len(page.amounts.find(tax / 2)) > 1 and _is_in_halves(page, invoice, tax):
            yield tax
    elif field == "amount_due":
        left = total - abs(invoice.prepaid or ZERO) - abs(invoice.withheld or ZERO)
        yield from (left, left + (invoice.previous_balance or ZERO))
    elif field == "previous_balance":
        yield from page.statement.account.brought_forward
    elif field == "rounding":
        yield from (total - figure.value for figure in page.amounts.labelled("total", "subtotal", "amount_due"))
    elif field in ("discount", "charges") and invoice.subtotal:
        yield from (invoice.subtotal * rate / 100 for rate in page.amounts.percentages)
    if field in _IN_SEVERAL_ROWS:
        yield from sums_of_rows(page, field)
        yield from _sums_of_steps(page, invoice, field)
    due = invoice.amount_due
    if field in ("prepaid", "withheld") and due and page.amounts.labels(due, "amount_due"):
        other = invoice.withheld if field == "prepaid" else invoice.prepaid
        yield total - abs(due) - abs(other or ZERO)


def _sums_of_steps(page: Page, invoice: Invoice, field: str) -> set[Decimal]:
    """What the figures between the subtotal and the total add up to, but for those with another label."""
    is_after_the_total = field in ("prepaid", "withheld")
    end = invoice.amount_due if is_after_the_total else invoice.total
    steps = page.amounts.leading_to(end, invoice.subtotal and abs(invoice.subtotal)) if end is not None else []
    roles = (None, *ROLES_OF_FIELD[field], "tax" if field == "withheld" else None)
    own = [each for each in steps if each.is_in_a_table or each.role in roles]
    is_anchored = invoice.subtotal is not None or bool(invoice.line_items)
    values = [each.value for each in own]
    return sums_of_some(set(values) if field == "tax" else values) if is_anchored else set()


def sums_of_rows(page: Page, field: str) -> set[Decimal]:
    (role,) = ROLES_OF_FIELD[field]
    figures = [figure for figure in page.amounts.figures if figure.role == role and figure.value]
    # One tax is often printed twice, in a breakdown and as its sum, and that is not two halves.
    rows = [figure.value for figure in figures if not figure.is_in_a_table]
    columns = [each.value for each in figures if each.is_in_a_table or (each.label and each.label.position == "above")]
    if field == "tax":  # a hotel prints each night's
        apart = (each for each in figures if not each.is_in_a_table)
        rows = list({(each.value, page.amounts.is_dated(each) and each.start): each.value for each in apart}.values())
    return sums_of_some(rows) | sums_of_some(columns) | sums_of_some(dict.fromkeys(rows))


def _is_in_halves(page: Page, invoice: Invoice, tax: Decimal) -> bool:
    """India's central and state tax are equal, and the page then prints the net amount that both leave."""
    net = abs(invoice.total) - tax - (invoice.rounding or ZERO)
    return page.amounts.has(net) or bool(invoice.subtotal and page.amounts.has(invoice.subtotal))


def _is_at_a_printed_rate(page: Page, tax: Decimal, invoice: Invoice) -> bool:
    included = (abs(invoice.total) * rate / (100 + rate) for rate in page.amounts.percentages)
    return any(abs(each - tax) < minor_unit(invoice.currency) for each in included)


def _unprinted_in_line(page: Page, line: LineItem, unit: Decimal) -> list[str]:
    """Of quantity, price and amount, one may be missing from the page if the other two give it."""
    has = page.amounts.has
    missing = [name for name in ("amount", "unit_price") if (value := getattr(line, name)) and not has(value)]
    if line.quantity and abs(line.quantity) != 1 and not has(line.quantity):
        missing.append("quantity")
    if len(missing) != 1 or not (line.quantity and line.unit_price and line.amount):
        return missing
    product = line.quantity * line.unit_price / (line.price_base_quantity or 1)
    product += (line.charges or ZERO) - abs(line.discount or ZERO)
    rounding = unit if missing == ["amount"] else unit * max(Decimal(1), abs(line.quantity))
    return [] if abs(product - line.amount) < rounding else missing
