"""Reading a page: where its amounts, dates, currencies, names and identifiers stand, and what labels them.

Nothing here knows the extraction. Each part is worked out when it is first asked for, and then kept. Positions are
those of the folded text; `Page.span` gives the span in the original that a finding carries.
"""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Literal, Protocol

from crossfoot.documents.currencies import decimals_of
from crossfoot.documents.finding import Span
from crossfoot.page.amounts import Amounts
from crossfoot.page.currencies import Currencies
from crossfoot.page.sheet import Sheet
from crossfoot.page.vocabulary import vocabulary_with

Notice = Literal["tax_included", "reverse_charge", "rounding", "discount", "charge", "prepaid", "withheld", "tax"]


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
        self, text: str, *, currency: str | None = None, extra_words: Mapping[str, Iterable[str]] | None = None
    ) -> None:
        """`currency` is the one in which the document is taken to be; it settles how 1.250 and 04/03/26 are read."""
        self.original = text
        self.sheet = Sheet(text)
        self.vocabulary = vocabulary_with(extra_words or {})
        self._currency = currency

    @cached_property
    def amounts(self) -> Amounts:
        return Amounts(self.sheet, self.vocabulary, decimals_of(self._currency))

    @cached_property
    def currencies(self) -> Currencies:
        return Currencies(self.sheet, self.vocabulary)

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
