"""Reading a page: text, Markdown, HTML or words → grid → tokens → labels → candidates → scores.

Nothing here knows the extraction. Each part is worked out when it is first asked for, and then kept. Positions are
those of the folded text; `Page.span` gives the span in the original that a finding carries.
"""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from functools import cached_property, partial
from typing import Literal

from crossfoot.messages.event import Word
from crossfoot.messages.finding import Span
from crossfoot.page.accounts import Accounts
from crossfoot.page.amounts import Amounts, Figure
from crossfoot.page.candidates import Candidate, Candidates
from crossfoot.page.citations import Citations
from crossfoot.page.currencies import Currencies
from crossfoot.page.date_order import customary_orders
from crossfoot.page.dates import Dates, PrintedDate
from crossfoot.page.features.amounts import AmountCandidates
from crossfoot.page.features.dates import DateCandidates
from crossfoot.page.features.names import NameCandidates
from crossfoot.page.features.numbers import NumberCandidates
from crossfoot.page.grid import Grid
from crossfoot.page.identifiers import Identifiers
from crossfoot.page.labels import Labels
from crossfoot.page.meanings import TOTALS
from crossfoot.page.names import Names
from crossfoot.page.scoring import best_of, score, weights_for
from crossfoot.page.spellings import Spellings
from crossfoot.page.standing import Standing
from crossfoot.page.table import Table
from crossfoot.page.text import Located
from crossfoot.page.titles import Titles
from crossfoot.page.tokens import Tokens
from crossfoot.page.vocabulary import vocabulary_with
from crossfoot.policy.evidence import ScoredField, Weights
from crossfoot.text.dates import PartOrder

__all__ = ["Located", "Page"]

Notice = Literal["tax_included", "reverse_charge", "credit_note", "self_billed", "invoice", "settled"]


class Page:
    """
    >>> page = Page("Netto 1.250,00\\nMwSt. 19 % 237,50\\nGesamt 1.487,50 €")
    >>> [(str(figure.value), figure.role) for figure in page.amounts.figures]
    [('1250.00', 'subtotal'), ('237.50', 'tax'), ('1487.50', 'total')]
    >>> page.best("total").value, page.standing("total", "1250.00").is_contradicted
    ('1487.50', True)
    """

    def __init__(
        self,
        text: str,
        *,
        words: Sequence[Word] = (),
        document_type: str = "invoice",
        currency: str | None = None,
        extra_words: Mapping[str, Iterable[str]] | None = None,
        date_order: PartOrder | None = None,
        weights: Weights | None = None,
    ) -> None:
        """`currency` helps to settle how 1.250 and 04/03/26 are read; `date_order` applies where nothing does."""
        self.original, self._words, self._document_type = text, words, document_type
        self.vocabulary = vocabulary_with(extra_words or {})
        self._currency, self._date_order, self._weights = currency, date_order, weights
        self._standings: dict[tuple[str | None, ...], Standing | None] = {}

    @cached_property
    def grid(self) -> Grid:
        return Grid(self.original, self._words)

    @cached_property
    def tokens(self) -> Tokens:
        return Tokens(self.grid)

    @cached_property
    def labels(self) -> Labels:
        return Labels(self.grid, self.tokens, self.vocabulary)

    @cached_property
    def amounts(self) -> Amounts:
        return Amounts(self.grid, self.tokens, self.labels, self.vocabulary, self._currency)

    @cached_property
    def table(self) -> Table:
        return Table(self.grid, self.tokens, self.vocabulary)

    @cached_property
    def currencies(self) -> Currencies:
        return Currencies(self.grid, self.vocabulary)

    @cached_property
    def dates(self) -> Dates:
        custom = partial(customary_orders, self.grid, self.currencies, self._currency)
        return Dates(self.grid, self.tokens.date_forms, custom, self._date_order)

    @cached_property
    def names(self) -> Names:
        return Names(self.grid, self.spellings)

    @cached_property
    def identifiers(self) -> Identifiers:
        return Identifiers(self.grid, self.vocabulary, self.spellings)

    @cached_property
    def spellings(self) -> Spellings:
        return Spellings(self.grid)

    @cached_property
    def titles(self) -> Titles:
        return Titles(self.grid, self.vocabulary)

    @cached_property
    def accounts(self) -> Accounts:
        return Accounts(self.grid, self.labels, self.vocabulary)

    @cached_property
    def citations(self) -> Citations:
        return Citations(self.grid, self.tokens, self.labels, self.vocabulary)

    def candidates(self, field: ScoredField) -> Candidates:
        if field == "total":
            return self._amounts
        return self._dates if field.endswith("_date") else self._names if field.endswith("_name") else self._numbers

    def best(self, field: ScoredField) -> Candidate | None:
        """The page's own choice for a field."""
        return best_of(self.candidates(field).likely(), weights_for(field, self._weights))

    def standing(
        self, field: ScoredField, value: str, *, rival: str | None = None, explained: str | None = None
    ) -> Standing | None:
        """How a value fares against the likely candidates, with one more or one less. None if it is not printed."""
        key = field, value, rival, explained
        if key not in self._standings:
            self._standings[key] = self._standing(*key)
        return self._standings[key]

    def _standing(self, field: ScoredField, value: str, rival: str | None, explained: str | None) -> Standing | None:
        candidates = self.candidates(field)
        own = candidates.of(value)
        if own is None:
            return None
        more, less = (each and candidates.of(each) for each in (rival, explained))
        likely = candidates.likely()
        rivals = [
            each
            for each in (*likely, more)
            if each and not any(other and candidates.are_alike(other, each) for other in (own, less))
        ]
        weights = weights_for(field, self._weights)
        # A receipt names a brand, a branch and a company, and any of them will do.
        is_one_of_many = (field, self._document_type) == ("supplier_name", "receipt") and score(own, weights) > 0
        # Either side of a cash rounding is the total, but not the cash itself.
        may_be_rounded = field == "total" and own.features.isdisjoint({"label_tendered", "label_count"})
        rounded = [each for each in likely if candidates.are_alike(own, each)] if may_be_rounded else []
        return Standing(field, [own, *rounded], [] if is_one_of_many else rivals, weights)

    @cached_property
    def total(self) -> Figure | None:
        """Where the page's own choice for the total is printed: under a total's label, if anywhere."""
        best = self.best("total")
        figures = self.amounts.find(Decimal(best.value)) if best else []
        return max(figures, key=lambda figure: (figure.role in TOTALS, figure.is_exact), default=None)

    def date_for(self, field: ScoredField) -> PrintedDate | None:
        place = best.places[0] if (best := self.best(field)) else None
        return place if isinstance(place, PrintedDate) else None

    def mentions(self, notice: Notice) -> bool:
        """Whether words of this kind appear anywhere, in any language."""
        return bool(self.vocabulary.find(self.grid, (notice,)))

    def span(self, located: Located) -> Span:
        start, end = self.grid.span(located.start, located.end)
        return Span(start=start, end=end)

    def printed(self, located: Located) -> str:
        """A stretch as the page has it."""
        return self.grid.printed(located.start, located.end)

    @cached_property
    def _amounts(self) -> AmountCandidates:
        return AmountCandidates(self.grid, self.amounts, self.currencies)

    @cached_property
    def _dates(self) -> DateCandidates:
        return DateCandidates(self.grid, self.dates, self.labels, self.vocabulary, self._document_type)

    @cached_property
    def _names(self) -> NameCandidates:
        return NameCandidates(self.grid, self.tokens, self.labels, self.names, self.vocabulary, self._document_type)

    @cached_property
    def _numbers(self) -> NumberCandidates:
        grid, vocabulary = self.grid, self.vocabulary
        return NumberCandidates(grid, self.tokens, self.labels, self.identifiers, vocabulary, self._document_type)
