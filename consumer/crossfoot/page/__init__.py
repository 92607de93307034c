"""Reading a page: text, Markdown, HTML or words → grid → tokens → labels → the statement, and each value's role.

Each part is worked out when it is first asked for, and then kept. Positions are those of the folded text;
`Page.span` gives the span in the original that a finding carries.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from crossfoot.messages.event import Word
from crossfoot.messages.finding import Span
from crossfoot.page.amounts import Amounts
from crossfoot.page.currencies import Currencies
from crossfoot.page.dates import Dates
from crossfoot.page.grid import Grid
from crossfoot.page.identifiers import Identifiers
from crossfoot.page.labels import Labels
from crossfoot.page.names import Names
from crossfoot.page.roles.dates import DateRoles
from crossfoot.page.roles.numbers import NumberRoles
from crossfoot.page.roles.parties import Parties
from crossfoot.page.spellings import Spellings
from crossfoot.page.statement import Statement
from crossfoot.page.table import ItemTable
from crossfoot.page.text import Located, cached_property
from crossfoot.page.titles import Titles
from crossfoot.page.tokens import Tokens
from crossfoot.page.vocabulary import Phrases, vocabulary_with
from crossfoot.text.dates import PartOrder

__all__ = ["Located", "Page"]

Notice = Literal["tax_included", "reverse_charge", "credit_note", "self_billed", "invoice", "settled"]


class Page:
    """A page's text, and what has been read of it. Raises `PageTooLarge` past the limits on cells and tokens.

    >>> page = Page("Netto 1.250,00\\nMwSt. 19 % 237,50\\nGesamt 1.487,50 €")
    >>> [(str(figure.value), figure.role) for figure in page.amounts.figures]
    [('1250.00', 'subtotal'), ('237.50', 'tax'), ('1487.50', 'total')]
    >>> str(page.statement.total.value)
    '1487.50'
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
    ) -> None:
        """`currency` helps to settle how 1.250 and 04/03/26 are read; `date_order` applies where nothing does."""
        self.original, self._document_type = text, document_type
        self._currency, self._date_order = currency, date_order
        self.vocabulary = vocabulary_with(extra_words or {})
        self.grid = Grid(text, words)
        self.tokens = Tokens(self.grid)
        self.labels = Labels(self.grid, self.tokens, self.vocabulary)
        self.spellings = Spellings(self.grid)
        self.names = Names(self.grid, self.spellings)
        self.identifiers = Identifiers(self.grid, self.vocabulary, self.spellings)

    @cached_property
    def phrases(self) -> Phrases:
        return self.vocabulary.search(self.grid.text)

    @cached_property
    def amounts(self) -> Amounts:
        return Amounts(self.grid, self.tokens, self.labels, self.vocabulary, self._currency)

    @cached_property
    def statement(self) -> Statement:
        return Statement(self.amounts, self.currencies, is_a_receipt=self._document_type == "receipt")

    @cached_property
    def table(self) -> ItemTable:
        return ItemTable(self.grid, self.tokens, self.amounts, self.vocabulary)

    @cached_property
    def currencies(self) -> Currencies:
        return Currencies(self.grid, self.phrases)

    @cached_property
    def dates(self) -> Dates:
        return Dates(self.grid, self.tokens.date_forms, self.currencies, self._currency, self._date_order)

    @cached_property
    def date_roles(self) -> DateRoles:
        return DateRoles(self.grid, self.dates, self.labels, self.vocabulary, self._document_type)

    @cached_property
    def number_roles(self) -> NumberRoles:
        return NumberRoles(
            self.grid, self.tokens, self.labels, self.identifiers, self.phrases, self.vocabulary, self._document_type
        )

    @cached_property
    def parties(self) -> Parties:
        return Parties(self.grid, self.labels, self.names, self.phrases, self.vocabulary, self._document_type)

    @cached_property
    def titles(self) -> Titles:
        return Titles(self.grid, self.phrases, self.vocabulary)

    def mentions(self, notice: Notice) -> bool:
        """Whether words of this kind appear anywhere, in any language."""
        return notice in self.phrases.whole

    def span(self, located: Located) -> Span:
        start, end = self.grid.span(located.start, located.end)
        return Span(start=start, end=end)

    def printed(self, located: Located) -> str:
        """A stretch as the page has it."""
        return self.grid.printed(located.start, located.end)
