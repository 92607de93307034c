"""Compares an extraction's figures with the page's: which are labelled, used twice, or left unread."""

from collections import Counter
from decimal import Decimal

from crossfoot.checks import Invoice, Page
from crossfoot.checks.arithmetic import DEDUCTIONS, LINES, Operand, Route
from crossfoot.checks.arithmetic.figures import Figures
from crossfoot.checks.arithmetic.rows import holds, is_in_foot, without
from crossfoot.messages.invoice import LineItem
from crossfoot.page.figures import Figure
from crossfoot.page.meanings import ROLES_OF_FIELD

_LARGEST_EVERYDAY_NUMBER = 100  # days, house numbers and counts are on every page


class PageEvidence:
    def __init__(self, figures: Figures, page: Page) -> None:
        self._figures, self._page, self._amounts = figures, page, page.amounts
        parts = (figures.invoice, *figures.invoice.line_items, *figures.invoice.tax_lines)
        values = (value for part in parts for name, value in vars(part).items() if "rate" not in name)
        self._extracted = Counter(abs(value) for value in values if isinstance(value, Decimal))

    def is_left_unused(self, value: Decimal) -> bool:
        """Whether the page prints a value more often than the extraction uses it."""
        return len(self._amounts.find(value)) > self._extracted[abs(value)]

    def labelled(self, field: str, value: Decimal) -> Figure | None:
        """Where a value is printed under the field's own label."""
        roles = ROLES_OF_FIELD.get(field, ())
        return next((each for each in self._amounts.find(value) if each.is_exact and each.role in roles), None)

    def has_sign_of(self, value: Decimal) -> bool:
        """Whether some occurrence of a value plainly has its sign."""
        return any(self._amounts.is_negative(figure) is (value < 0) for figure in self._amounts.find(value))

    def is_out_of_place(self, term: Operand) -> bool:
        """Whether a figure, although printed, is not printed as what the extraction takes it for."""
        places = self._amounts.find(term.value)
        if term.field not in DEDUCTIONS and not self._figures.is_credit:
            if term.value < 0 and not self._figures.prints_negative(term.value):
                return True
            if term.value > 0 and places and all(map(self._amounts.is_negative, places)):
                return True
        if term.field in ROLES_OF_FIELD:
            roles = ROLES_OF_FIELD[term.field]
            if any(figure.role in roles for figure in places):
                return False
            is_labelled_otherwise = bool(places) and all(figure.is_exact for figure in places)
            return is_labelled_otherwise or any(figure.is_exact for figure in self._amounts.labelled(*roles))
        return term.field.startswith(LINES) and bool(places) and all(map(is_in_foot, places))

    def has_in_one_row(self, route: Route) -> bool:
        """Whether a product's factors stand beside its amount, each as a number of its own."""
        first, second = (term.value for term in route.terms[:2])
        if route.term("rate"):
            return any(
                abs(second) in {each.value for each in row} for row in self._figures.rows(route.stated).holding(first)
            )
        rows = self._figures.rows(route.stated).holding(second)
        return any(first == 1 or holds([n for n in without(row, second) if n.on_own_line], first) for row in rows)

    def uses_a_figure_twice(self, terms: list[Operand]) -> bool:
        """Whether a sum adds up more figures of one value than the page prints."""
        used = Counter(abs(term.value) for term in terms)
        return any(count > 1 and len(self._amounts.find(value)) < count for value, count in used.items())

    def may_have_more(self, route: Route) -> bool:
        """Whether the page has amounts, unknown to the extraction, that may account for the gap."""
        gap = abs(route.gap)
        is_telling = gap % 1 or gap > _LARGEST_EVERYDAY_NUMBER
        is_left_over = self._amounts.has(gap) and (self.is_left_unused(gap) or not self._extracted[gap])
        return bool((is_telling and is_left_over) or self.unread_above(route))

    def unread_above(self, route: Route) -> list[Figure]:
        """What could be part of the gap: amounts that end a row above the stated figure, and were not extracted."""
        places, grid = self._amounts.find(route.stated), self._page.grid
        if not places or route.is_product:
            return []
        end = self.labelled(route.field, route.stated) or places[-1]
        # Money is told from other numbers by being written like the total: with separators, if that has any.
        may_be_bare = grid.text[end.start : end.end].isdigit()
        subtotal = route.term("subtotal")
        start = subtotal and self.labelled("subtotal", subtotal.value)
        left, unread = self._extracted.copy(), []
        for figure in self._amounts.figures:
            if figure.start >= end.start:
                break
            left[figure.value] -= 1
            if left[figure.value] >= 0 or not 0 < figure.value <= abs(route.gap) or is_in_foot(figure):
                continue
            if start and figure.start < start.start < end.start:
                continue
            is_money = may_be_bare or not grid.text[figure.start : figure.end].isdigit()
            if is_money and not any(map(str.isdigit, grid.after(figure.end))):
                unread.append(figure)
        return unread


def line_of(invoice: Invoice, field: str) -> LineItem | None:
    name, _, rest = field.partition("[")
    return invoice.line_items[int(rest.partition("]")[0])] if name == LINES else None
