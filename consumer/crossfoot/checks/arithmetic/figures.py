"""One document's figures, and the evidence that its page can give about them."""

from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import Literal

from crossfoot.checks import MAX_FINDINGS_PER_CHECK, Invoice, Subject
from crossfoot.checks.arithmetic import LINES, ONE, ZERO, Operand, Route, explore
from crossfoot.checks.arithmetic.rows import Rows, run_on_amounts
from crossfoot.checks.arithmetic.slack import slack_of
from crossfoot.messages.invoice import LineItem, TaxLine
from crossfoot.page.figures import Figure
from crossfoot.page.meanings import ROLES_OF_FIELD
from crossfoot.page.text import PageText, cached_property
from crossfoot.text.currencies import minor_unit

# Issuers round up, down or to the nearest, so a rounded product is anywhere short of a whole step from the exact one.
SHORT_OF_A_STEP = Decimal("0.999")

_MOST_RUN_ON = 20
# The evidence for these branches is no weaker when the sum fails. The others are borne out only by a tie.
_SELF_EVIDENT = frozenset({"tax_included", "credit_signs", "deduction_by_size", "rounding_after_total"})

Branch = Callable[["Figures", Route], Route | None]


class Figures:
    def __init__(self, subject: Subject[Invoice]) -> None:
        # The subject keeps this object. Were it kept here too, every page would wait for the cycle collector.
        self.page, self._document_type = subject.page, subject.event.document_type
        self.invoice = invoice = subject.document
        self.tolerance = subject.once(slack_of)
        self.unit = minor_unit(invoice.currency)
        self.product_slack = self.tolerance.at_least(self.unit * SHORT_OF_A_STEP)
        amounts = ((line, product_of(line) if line.amount is None else line.amount) for line in invoice.line_items)
        self.priced_lines = [(line, amount) for line, amount in amounts if amount is not None]
        self.lines = (
            Operand(LINES, sum([amount for _, amount in self.priced_lines], ZERO)) if self.priced_lines else None
        )
        self.net = self.lines if invoice.subtotal is None else Operand("subtotal", invoice.subtotal)
        self.tax = tax_by_breakdown(invoice) if invoice.tax is None else Operand("tax", invoice.tax)
        self._rows: dict[Decimal, Rows] = {}
        self.taken: set[str] = set()
        """The branches by which identities have tied so far. They are evidence for the later ones."""
        self.routes: dict[str, list[Route] | None] = {}
        """By check, the routes of each identity proved so far. None where the document lacks its inputs."""

    def failed(self, check: str) -> list[Route]:
        return [route for route in self.routes[check] or () if not route.ties][:MAX_FINDINGS_PER_CHECK]

    def prove(self, plain: Route, branches: Iterable[Branch]) -> Route:
        """The route that ties, else one whose result the page prints, else the nearest."""
        routes = explore(self, plain, branches)
        if routes[-1].ties or len(routes) == 1:
            self.taken.update(routes[-1].branches)
            return routes[-1]
        evident = [route for route in routes if is_evident(route)]
        if len(evident) == 1 and not plain.term(LINES):
            return plain  # nothing to choose, so the page need not be read
        roles = ROLES_OF_FIELD.get(plain.field, ())
        printed = [route for route in evident if self.labels(route.value, *roles)]
        if plain.term(LINES):
            printed += [route for route in routes if self.places(route.gap)]
        return printed[0] if printed else min(evident, key=lambda route: abs(route.gap))

    def prints(self, value: Decimal) -> bool:
        return self.page is not None and self.page.amounts.has(value)

    def omits(self, value: Decimal) -> bool:
        """There is a page, and the value is not on it."""
        return self.page is not None and not self.page.amounts.has(value)

    def places(self, value: Decimal) -> list[Figure]:
        return self.page.amounts.find(value) if self.page else []

    def rows(self, amount: Decimal) -> Rows:
        """The rows in which a line's amount is printed. Without a page there are none."""
        if amount not in self._rows:
            occurrences = self.places(amount) + self._run_on_amounts.get(abs(amount), [])[:_MOST_RUN_ON]
            self._rows[amount] = Rows(self.page.grid if self.page else PageText(""), occurrences)
        return self._rows[amount]

    @cached_property
    def _run_on_amounts(self) -> dict[Decimal, list[Figure]]:
        return run_on_amounts(self.page.grid) if self.page else {}

    def labels(self, value: Decimal, *roles: str) -> bool:
        return any(figure.role in roles for figure in self.places(value))

    def mentions(self, kind: Literal["tax_included", "reverse_charge"]) -> bool:
        return self.page is not None and self.page.mentions(kind)

    def is_on_account(self, due: Decimal, gap: Decimal) -> bool:
        """Whether what is left of earlier bills, or the page's running account, makes an amount due differ so."""
        if self.page is None:
            return False
        statement = self.page.statement
        is_asked_for = statement.due is not None and statement.due.value == due and not self.invoice.prepaid
        has_an_account = bool(self.page.amounts.labelled("arrears")) and bool(self.places(gap))
        return gap in statement.account.brought_forward or (is_asked_for and has_an_account)

    def prints_negative(self, value: Decimal) -> bool:
        """The value is negative, and the page has it with a minus or in brackets."""
        page = self.page
        if value >= 0 or page is None:
            return False
        return any(page.amounts.is_negative(figure) is not False for figure in self.places(value))

    @cached_property
    def is_credit(self) -> bool:
        if self._document_type == "credit_note":
            return True
        page, total = self.page, self.invoice.total
        return total < 0 and page is not None and any(map(page.amounts.is_negative, self.places(total)))

    @cached_property
    def rates(self) -> list[Decimal]:
        """The tax rates that the extraction states, other than zero, from the lowest up."""
        of_lines = (line.tax_rate for line in self.invoice.line_items)
        return sorted({rate for rate in (*of_lines, *(each.rate for each in self.invoice.tax_lines)) if rate})

    def rate_of(self, line: LineItem) -> Decimal | None:
        """A line's own rate or, where no line has one, the document's only rate."""
        return self._only_rate if line.tax_rate is None else line.tax_rate

    @cached_property
    def _only_rate(self) -> Decimal | None:
        if len(self.rates) != 1 or any(line.tax_rate is not None for line in self.invoice.line_items):
            return None
        return self.rates[0]

    @cached_property
    def line_discounts(self) -> Decimal:
        """The lines' discounts, by size."""
        return sum((line.discount.copy_sign(amount) for line, amount in self.priced_lines if line.discount), ZERO)


def is_evident(route: Route) -> bool:
    """Whether the document is known to take this route even though it does not tie."""
    return _SELF_EVIDENT.issuperset(route.branches)


def product_of(line: LineItem) -> Decimal | None:
    """What a line's quantity, price, discount and charges come to, unrounded."""
    if line.quantity is None or line.unit_price is None:
        return None
    product = line.quantity * line.unit_price
    if line.price_base_quantity and line.price_base_quantity != ONE:
        product /= line.price_base_quantity
    return product - (line.discount or ZERO) + (line.charges or ZERO)


def counted_tax_lines(invoice: Invoice) -> list[tuple[int, TaxLine]]:
    """With their indexes. A last row that has no rate or base and repeats the sum of the others is the table's foot."""
    rows = invoice.tax_lines
    is_bare = len(rows) > 1 and rows[-1].rate is None and rows[-1].base is None and rows[0].rate is not None
    is_foot = is_bare and rows[-1].amount == sum(each.amount or ZERO for each in rows[:-1])
    return list(enumerate(rows[:-1] if is_foot else rows))


def tax_by_breakdown(invoice: Invoice) -> Operand | None:
    """None unless every tax line has an amount, or a base and a rate."""
    amounts = []
    for _, each in counted_tax_lines(invoice):
        if each.amount is not None:
            amounts.append(each.amount)
        elif each.base is not None and each.rate is not None:
            amounts.append((each.base * each.rate / 100).quantize(minor_unit(invoice.currency), "ROUND_HALF_UP"))
        elif each.rate:
            return None
    return Operand("tax_lines", sum(amounts, ZERO)) if amounts else None
