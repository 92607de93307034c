"""Reading a page: where its amounts, dates, currencies, names and identifiers stand, and what labels them.

Nothing here knows the extraction. Each part is worked out when it is first asked for, and then kept. Positions are
those of the folded text; `Page.span` gives the span in the original that a finding carries.
"""

from collections.abc import Iterable, Mapping
from functools import cached_property, partial
from typing import Literal, Protocol

from crossfoot.messages.finding import Span
from crossfoot.page.amounts import Amounts, Figure
from crossfoot.page.currencies import Currencies
from crossfoot.page.date_order import customary_orders
from crossfoot.page.dates import Dates
from crossfoot.page.identifiers import Identifiers
from crossfoot.page.names import Names
from crossfoot.page.parties import Parties
from crossfoot.page.sheet import Sheet
from crossfoot.page.spellings import Spellings
from crossfoot.page.titles import Title, title_of
from crossfoot.page.totals import in_one_currency, labelled_total, unlabelled_total
from crossfoot.page.vocabulary import vocabulary_with
from crossfoot.text.currencies import decimals_of
from crossfoot.text.dates import PartOrder

Notice = Literal["tax_included", "reverse_charge", "credit_note", "self_billed"]


class Located(Protocol):
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...


class Page:
    """
    >>> from decimal import Decimal
    >>> page = Page("Netto 1.250,00\\nMwSt. 19 % 237,50\\nGesamt 1.487,50 €")
    >>> [(str(figure.value), figure.role) for figure in page.amounts.figures]
    [('1250.00', 'subtotal'), ('237.50', 'tax'), ('1487.50', 'total')]
    >>> page.amounts.has(Decimal("487.50")), Decimal(19) in page.amounts.percentages
    (False, True)
    """

    def __init__(
        self,
        text: str,
        *,
        currency: str | None = None,
        extra_words: Mapping[str, Iterable[str]] | None = None,
        date_order: PartOrder | None = None,
    ) -> None:
        """`currency` helps to settle how 1.250 and 04/03/26 are read; `date_order` applies where nothing does."""
        self.original = text
        self.vocabulary = vocabulary_with(extra_words or {})
        self._currency, self._date_order = currency, date_order

    @cached_property
    def sheet(self) -> Sheet:
        return Sheet(self.original)

    @cached_property
    def amounts(self) -> Amounts:
        return Amounts(self.sheet, self.vocabulary, decimals_of(self._currency))

    @cached_property
    def currencies(self) -> Currencies:
        return Currencies(self.sheet, self.vocabulary)

    @cached_property
    def dates(self) -> Dates:
        custom = partial(customary_orders, self.sheet, self.currencies, self._currency)
        return Dates(self.sheet, self.vocabulary, custom, self._date_order)

    @cached_property
    def names(self) -> Names:
        return Names(self.sheet, self.spellings)

    @cached_property
    def identifiers(self) -> Identifiers:
        return Identifiers(self.sheet, self.vocabulary, self.spellings)

    @cached_property
    def parties(self) -> Parties:
        return Parties(self.sheet, self.vocabulary)

    @cached_property
    def spellings(self) -> Spellings:
        return Spellings(self.sheet)

    @cached_property
    def total(self) -> Figure | None:
        """The figure that the page labels as its total."""
        figures = in_one_currency(self.amounts.labelled(), self.currencies)
        return (
            labelled_total(figures)
            or unlabelled_total(figures)
            or self.amounts.largest_under("grand_total", "amount_due")
        )

    @cached_property
    def title(self) -> Title | None:
        return title_of(self.sheet, self.vocabulary)

    @property
    def is_a_credit_note(self) -> bool:
        return self.title is not None and self.title.kind == "credit_note"

    def mentions(self, notice: Notice) -> bool:
        """Whether words of this kind appear anywhere, in any language."""
        return bool(self.vocabulary.find(self.sheet, (notice,)))

    def span(self, located: Located) -> Span:
        start, end = self.sheet.span(located.start, located.end)
        return Span(start=start, end=end)

    def printed(self, located: Located) -> str:
        """A stretch as the page has it."""
        start, end = self.sheet.span(located.start, located.end)
        return self.original[start:end]
