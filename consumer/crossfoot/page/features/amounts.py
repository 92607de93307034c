"""The candidates for the total."""

from bisect import bisect_left
from decimal import Decimal
from functools import cached_property
from heapq import nlargest

from crossfoot.page.amounts import Amounts, Figure
from crossfoot.page.candidates import Candidate, bucket
from crossfoot.page.currencies import Currencies
from crossfoot.page.grid import Grid
from crossfoot.page.meanings import TOTALS
from crossfoot.page.sums import Sums
from crossfoot.page.totals import in_one_currency, labelled_total, paid_less_change, without_suggestions
from crossfoot.text.numbers import MONEY_OR_THOUSANDS, meanings

CASH_ROUNDING = Decimal("0.05")
_MOST_CANDIDATES = 100
_LARGEST = 3


class AmountCandidates:
    def __init__(self, grid: Grid, amounts: Amounts, currencies: Currencies) -> None:
        self._grid, self._amounts, self._currencies = grid, amounts, currencies
        self._labelled = without_suggestions(in_one_currency(amounts.labelled(), currencies), grid)
        self._final = labelled_total(self._labelled)
        self._paid = paid_less_change(self._labelled)
        self._totals = [each for each in self._labelled if each.role in TOTALS and each.value][-_MOST_CANDIDATES:]
        self._known: dict[Decimal, Candidate | None] = {}

    def of(self, value: str) -> Candidate | None:
        return self._of(abs(Decimal(value)))

    def likely(self) -> list[Candidate]:
        labelled = [each.value for each in self._labelled if each.role in (*TOTALS, "tendered", "subtotal")]
        return self._all_of([*labelled[-_MOST_CANDIDATES:], *sorted(self._paid)[-_LARGEST:], *self._largest])

    def every(self) -> list[Candidate]:
        return self._all_of([figure.value for figure in self._amounts.figures[-_MOST_CANDIDATES:]])

    def are_alike(self, one: Candidate, other: Candidate) -> bool:
        """Two readings of one figure are, and so are the two sides of a cash rounding."""
        low, high = sorted((Decimal(one.value), Decimal(other.value)))
        if high - low <= CASH_ROUNDING or one.places[-1].start == other.places[-1].start:
            return True
        return (high - low) * 10 < high and self._amounts.labels(high - low, "rounding")

    def _all_of(self, values: list[Decimal]) -> list[Candidate]:
        return [candidate for value in dict.fromkeys(values) if value and (candidate := self._of(value))]

    def _of(self, value: Decimal) -> Candidate | None:
        if value not in self._known:
            figures = self._amounts.find(value) or self._amounts.find_but_for_a_space(value)
            self._known[value] = self._describe(figures) if figures else None
        return self._known[value]

    def _describe(self, figures: list[Figure]) -> Candidate:
        value, last, grid = figures[-1].value, figures[-1], self._grid
        candidate = Candidate(f"{value:f}", figures, {"bias", bucket("times", len(figures), 1, 2, 3)})
        for figure in figures:
            if figure.role and figure.label:
                kind = "" if figure.is_exact else "_column" if figure.is_in_a_table else "_loosely"
                candidate.add_label(figure.role + kind, figure, figure.label)
        starts, plain_totals = {figure.start for figure in figures}, [each for each in self._totals if each.is_exact]
        candidate.add(
            label_stands=self._final and self._final.is_exact and self._final.start in starts,
            label_stands_loosely=self._final and not self._final.is_exact and self._final.start in starts,
            label_first_total=plain_totals and plain_totals[0].start in starts,
            label_last_total=plain_totals and plain_totals[-1].start in starts,
            label_paid_less_change=value in self._paid,
            label_only_after_payment=figures[0].start > self._payment,
            label_of_another_currency=any(each.role in TOTALS for each in figures) and starts <= self._converted,
            label_only_after_the_total=self._final and figures[0].start > self._final.start,
            only_after_a_rate=all("%" in grid.before(each.start)[-8:] for each in figures[-_LARGEST:]),
            only_price=len(self._sizes) == 1 and value in self._sizes,
            only_the_end_of_a_number=all(
                each.value not in meanings(grid.text[each.start : each.end].replace(" ", "")) for each in figures
            ),
            label_subtotal_and_no_more=last.role == "subtotal"
            and self._prices
            and self._prices[-1].start in starts
            and not self._totals,
            zero=not value,
            bare_among_prices=self._has_prices
            and not any(each.is_exact or self._looks_like_money(each) for each in figures),
            within_words=all(map(self._amounts.is_within_words, figures)),
            never_ends_its_row=starts.isdisjoint(self._row_ends),
            has_a_currency=any(self._currencies.beside(each.start, each.end) for each in figures[-_LARGEST:]),
            negative=self._amounts.is_negative(last),
            only_at_the_head=last.start < len(grid.text) / 4,
            last_price=self._prices and self._prices[-1].start in starts,
        )
        if self._looks_like_money(last) or not self._has_prices:
            larger = len(self._sizes) - bisect_left(self._sizes, value + CASH_ROUNDING)
            candidate.features.add(bucket("larger_figures", larger, 0, 1, 2, 4))
        candidate.features |= self._sums.ties_of(value, figures)
        return candidate

    def _looks_like_money(self, figure: Figure) -> bool:
        return not self._grid.text[figure.start : figure.end].isdigit()

    @cached_property
    def _has_prices(self) -> bool:
        return any(
            MONEY_OR_THOUSANDS.search(self._grid.text, each.start, each.end + 1) for each in self._amounts.figures
        )

    @cached_property
    def _prices(self) -> list[Figure]:
        figures = [each for each in self._amounts.figures if each.value and not self._amounts.is_within_words(each)]
        return [each for each in figures if self._looks_like_money(each) or each.role or not self._has_prices]

    @cached_property
    def _sizes(self) -> list[Decimal]:
        """The values of the bill itself, in order."""
        return sorted({each.value for each in self._prices if each.role not in ("tendered", "change", "count")})

    @cached_property
    def _largest(self) -> list[Decimal]:
        return nlargest(_LARGEST, self._sizes)

    @cached_property
    def _row_ends(self) -> set[int]:
        return {figure.start for figure in self._amounts.ending_rows}

    @cached_property
    def _payment(self) -> int:
        """Where the page has begun to say how the bill was paid."""
        after = self._totals[0].start if self._totals else 0
        payments = (each.start for each in self._labelled if each.role in ("tendered", "change") and each.start > after)
        return next(payments, len(self._grid.text))

    @cached_property
    def _converted(self) -> set[int]:
        return {each.start for each in self._amounts.labelled(*TOTALS)} - {each.start for each in self._labelled}

    @cached_property
    def _sums(self) -> Sums:
        return Sums(self._prices, self._row_ends, self._amounts.percentages)
