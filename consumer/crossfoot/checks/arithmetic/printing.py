"""An extraction's figures held against the page's: what has its label, what is used twice, what was left unread."""

from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property

from crossfoot.checks.arithmetic.figures import ROLES_OF_FIELD, Figures
from crossfoot.checks.arithmetic.routes import LINES, Route, Term
from crossfoot.checks.arithmetic.rows import NOWHERE, Rows, is_in_foot
from crossfoot.documents.invoice import Invoice, LineItem
from crossfoot.page import Page
from crossfoot.page.amounts import Figure

_FACTORS = ("quantity", "unit_price", "base")


class Printing:
    def __init__(self, figures: Figures, page: Page) -> None:
        self._figures, self._page, self._amounts = figures, page, page.amounts
        self._rows: dict[Decimal, Rows] = {}

    def rows(self, amount: Decimal) -> Rows:
        if amount not in self._rows:
            self._rows[amount] = Rows(self._page, amount)
        return self._rows[amount]

    @cached_property
    def _extracted(self) -> Counter[Decimal]:
        return Counter(abs(value) for value in _numbers_of(self._figures.invoice))

    def is_free(self, value: Decimal) -> bool:
        """Whether the page prints a value more often than the extraction uses it."""
        return len(self._amounts.find(value)) > self._extracted[abs(value)]

    def labelled(self, field: str, value: Decimal) -> Figure | None:
        """Where a value is printed under the field's own label."""
        roles = ROLES_OF_FIELD.get(field, ())
        return next((each for each in self._amounts.find(value) if each.is_exact and each.role in roles), None)

    def has_sign_of(self, value: Decimal) -> bool:
        """Whether some printing of a value plainly has its sign."""
        return any(self._amounts.is_negative(figure) is (value < 0) for figure in self._amounts.find(value))

    def is_out_of_place(self, route: Route, term: Term) -> bool:
        """Whether a figure, although printed, is not printed as what the extraction takes it for."""
        places = self._amounts.find(term.value)
        if places and term.weight > 0 and not self.has_sign_of(term.value) and self.has_sign_of(-term.value):
            return not self._figures.is_credit
        if term.field in ROLES_OF_FIELD:
            roles = ROLES_OF_FIELD[term.field]
            if any(figure.role in roles for figure in places):
                return False
            return any(figure.is_exact for figure in self._amounts.labelled(*roles)) or _all_labelled(places)
        if term.field.endswith(_FACTORS) and route.is_product and term.value != 1:
            return self.rows(route.stated).reach_of(term.value) == NOWHERE
        return term.field.startswith(LINES) and bool(places) and all(map(is_in_foot, places))

    def uses_a_figure_twice(self, terms: list[Term]) -> bool:
        """Whether a sum adds up more figures of one value than the page prints."""
        used = Counter(abs(term.value) for term in terms)
        return any(count > 1 and len(self._amounts.find(value)) < count for value, count in used.items())

    def unread_above(self, route: Route) -> list[Figure]:
        """The amounts that end a row above the stated figure, and that the extraction does not account for."""
        places, sheet = self._amounts.find(route.stated), self._page.sheet
        if not places or route.is_product:
            return []
        end = self.labelled(route.field, route.stated) or places[-1]
        # Money is told from other numbers by being written like the total: with separators, if that has any.
        may_be_bare = sheet.text[end.start : end.end].isdigit()
        left, unread = self._extracted.copy(), []
        for figure in self._amounts.figures:
            if figure.start >= end.start:
                break
            left[figure.value] -= 1
            if left[figure.value] >= 0 or not figure.value or is_in_foot(figure):
                continue
            is_money = may_be_bare or not sheet.text[figure.start : figure.end].isdigit()
            if is_money and not any(map(str.isdigit, sheet.after(figure.end))):
                unread.append(figure)
        return unread


def line_of(invoice: Invoice, field: str) -> LineItem | None:
    name, _, rest = field.partition("[")
    return invoice.line_items[int(rest.partition("]")[0])] if name == LINES else None


def _all_labelled(places: list[Figure]) -> bool:
    return bool(places) and all(figure.is_exact for figure in places)


def _numbers_of(invoice: Invoice) -> Iterator[Decimal]:
    for part in (invoice, *invoice.line_items, *invoice.tax_lines):
        yield from (value for name, value in vars(part).items() if isinstance(value, Decimal) and "rate" not in name)
