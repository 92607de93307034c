"""The figures that could be the total: how plainly each is labelled, and which the page has explained otherwise."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Literal

from crossfoot.page.amounts import Amounts
from crossfoot.page.currencies import Currencies
from crossfoot.page.figures import Figure
from crossfoot.page.meanings import AmountRole
from crossfoot.page.statement.account import Account
from crossfoot.page.sums import CENT, Sum, Sums
from crossfoot.page.text import cached_property

Explanation = Literal["part", "amount_due", "with_arrears", "conditional", "converted"]

CASH_ROUNDING = Decimal("0.05")
LOOSE, FIRM = 1, 2
"""The ranks of a label with unknown words, and of a plain "Total" or what follows from one. Others rank higher."""
_RANKS: dict[AmountRole | None, int] = {"grand_total": 4, "amount_due": 3, "total": FIRM}
_MOST_CONTENDERS = 24
_MOST_PLACES = 4


class Contenders:
    def __init__(self, amounts: Amounts, currencies: Currencies, *, is_a_receipt: bool) -> None:
        self.amounts, self.currencies, self.is_a_receipt = amounts, currencies, is_a_receipt
        self.sums = Sums(amounts.figures, amounts.is_negative)
        self.account = Account(amounts, self.sums)
        self.explained: dict[Decimal, Explanation] = {}
        self.due: Figure | None = None
        self.is_overpaid = False
        self.deductions: list[Figure] = []
        self.taken_before: list[Figure] = []
        self.results: set[Decimal] = set()
        """What some sum of the page comes to."""
        self.settled: set[Decimal] = set()
        """What the page goes on from to an amount due."""
        self.open: list[Sum] = []
        """The sums whose steps are in unknown words, so that either end could be the total."""
        self.rounded: set[frozenset[Decimal]] = set()
        self._figures: dict[Decimal, Figure] = {}
        self._ranks: dict[Decimal, int] = {}

    def enter(self, figure: Figure, rank: int) -> None:
        if rank > self.rank(figure):
            self._figures[figure.value], self._ranks[figure.value] = figure, rank

    def enter_by_its_label(self, figure: Figure) -> None:
        """Of several figures behind one known label, the last has it if it is also the largest."""
        if figure.role in _RANKS:
            row = self.amounts.sharing_a_label(figure) if figure.is_known and not figure.is_exact else []
            largest = max(reversed(row), key=lambda each: (self.is_money(each), each.value), default=None)
            has_it = figure.is_exact or (figure is largest and figure is row[-1])
            self.enter(figure, _RANKS[figure.role] if has_it else LOOSE)

    def explain(self, figure: Figure, explanation: Explanation) -> None:
        self.explained.setdefault(figure.value, explanation)

    def settle(self, found: Sum, explanation: Explanation) -> None:
        """Notes a sum that leads on from the total to what is due."""
        is_labelled_so = found.result.role == "grand_total" and found.start.role != "amount_due"
        if "grand_total" in self.exact_roles(found.result.value) and not is_labelled_so:
            return  # the bill's own total is that by chance
        self.explain(found.result, explanation)
        self.due = found.result
        self.is_overpaid = found.is_below_zero or bool(self.amounts.is_negative(found.result))
        self.settled.add(found.start.value)
        self.deductions += found.taken_off

    def left(self) -> list[Figure]:
        """The plainest of those that nothing explains, smallest first."""
        left = [figure for value, figure in self._figures.items() if value and value not in self.explained]
        plainest = sorted(left, key=lambda figure: (self.rank(figure), figure.value))[-_MOST_CONTENDERS:]
        return sorted(plainest, key=lambda figure: figure.value)

    def rank(self, figure: Figure) -> int:
        """0 for a figure that is no contender."""
        return self._ranks.get(figure.value, 0)

    def is_firm(self, figure: Figure) -> bool:
        """Whether a contender has a label of known words, or follows from a figure that has."""
        return self.rank(figure) >= FIRM

    def are_alike(self, one: Decimal, other: Decimal) -> bool:
        """Whether two values are the same total, before and after its rounding to coins."""
        gap = abs(one - other)
        if gap <= CASH_ROUNDING or {one, other} in self.rounded:
            return True
        return gap * 10 < max(one, other) and self.amounts.labels(gap, "rounding")

    def merged(self, figures: Iterable[Figure]) -> list[Figure]:
        """One figure for the two sides of a cash rounding: the one that is asked for, or else the later."""
        kept: list[Figure] = []
        for figure in sorted(figures, key=lambda each: (each.role != "amount_due", -each.start)):
            if not any(self.are_alike(figure.value, each.value) for each in kept):
                kept.append(figure)
        return sorted(kept, key=lambda each: each.value)

    def exact_roles(self, value: Decimal) -> set[AmountRole | None]:
        return {each.role for each in self.amounts.find(value) if each.is_exact}

    def is_marked(self, figure: Figure) -> bool:
        """Whether a value has a currency's mark beside it somewhere."""
        places = self.amounts.find(figure.value)[-_MOST_PLACES:]
        return any(self.currencies.beside(each.start, each.end) for each in places)

    def is_money(self, figure: Figure) -> bool:
        """Whether a figure is written as money is, and a count or a weight is not."""
        return self.amounts.has_cents(figure) or self.is_marked(figure)

    def is_confirmed(self, figure: Figure) -> bool:
        """Whether a sum of the page comes to a figure, or it was paid."""
        places = self.amounts.find(figure.value)[-_MOST_PLACES:]
        if figure.value in self.results or any(each.role == "tendered" for each in places):
            return True
        return any(self.sums.adds_up(each, self.amounts.ending_rows) for each in places)

    def is_with_tax(self, net: Figure, gross: Figure) -> bool:
        """Whether a printed rate leads from one figure to another."""
        return any(abs(net.value * (100 + rate) / 100 - gross.value) <= 2 * CENT for rate in self._rates)

    @cached_property
    def _rates(self) -> list[Decimal]:
        return sorted(filter(None, self.amounts.percentages))[:_MOST_CONTENDERS]
