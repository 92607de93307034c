"""Where a page prints the fields that a verdict has no evidence for. Nothing else in the second pass reads a page."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from crossfoot.checks import Subject
from crossfoot.checks.page.total_role_mismatch import proven_total
from crossfoot.messages.event import Event
from crossfoot.messages.finding import Span
from crossfoot.messages.invoice import Invoice
from crossfoot.messages.paths import value_at
from crossfoot.page import Located, Page
from crossfoot.page.figures import Figure
from crossfoot.page.meanings import ROLES_OF_FIELD, TOTALS
from crossfoot.policy import Policy
from crossfoot.second_pass.notation import AMOUNT_FIELDS
from crossfoot.text.numbers import PLAIN_NUMBER

_MOST_ROWS = 20


class Printed:
    """One page, and the fields as they were first read from it. The modes of the checks have no bearing on it."""

    def __init__(self, event: Event, fields: dict[str, Any], policy: Policy) -> None:
        currency = fields.get("currency")
        known = Invoice.model_construct(total=Decimal(0), currency=currency if isinstance(currency, str) else None)
        self._page, self._fields = Subject(event, known, policy).page or Page(""), fields

    def offers_another_value(self, field: str) -> bool:
        """Whether the page has something in this field's role, and that is not what was read."""
        read = value_at(self._fields, field)
        if field.rpartition(".")[2] not in AMOUNT_FIELDS:
            return self._misread_identifier(field) is not None
        figures = self._figures(field)
        return bool(figures) and {each.value for each in figures}.isdisjoint(each.value for each in self._find(read))

    def place_in_role(self, field: str, value: str) -> Span | None:
        """Where a value, as `spellings` gives it, is printed as this field."""
        places: Sequence[Located] = ()
        if field.rpartition(".")[2] in AMOUNT_FIELDS:
            starts = {figure.start for figure in self._figures(field)}
            places = [figure for figure in self._find(value) if figure.start in starts]
        elif near := self._misread_identifier(field):
            find = self._page.identifiers.find_iban if field == "iban" else self._page.identifiers.find_tax_id
            places = [place for place in find(value) if place.start < near.end and near.start < place.end]
        return self._page.span(places[0]) if places else None

    def proves_another_total(self, value: object) -> bool:
        """Whether the page's statement leaves no doubt of its total, and that is not this value."""
        total = proven_total(self._page)
        return total is not None and not any(
            self._page.statement.are_alike(total.value, each.value) for each in self._find(value)
        )

    def labels_as_total(self, span: Span | None) -> bool:
        """Whether the figure at this place has a total's label."""
        return any(self._page.span(figure) == span for figure in self._page.amounts.labelled(*TOTALS))

    def _find(self, value: object) -> list[Figure]:
        return self._page.amounts.find(Decimal(str(value))) if PLAIN_NUMBER.fullmatch(str(value)) else []

    def _figures(self, field: str) -> list[Figure]:
        """The figures that stand under the field's label or, for a line's field, in that line's row."""
        page = self._page
        if field in ROLES_OF_FIELD:
            return page.amounts.labelled(*ROLES_OF_FIELD[field])
        if field.startswith("tax_lines[") and field.endswith(".amount"):
            return page.amounts.labelled("tax")
        description = field.startswith("line_items[") and value_at(self._fields, f"{field.split('.')[0]}.description")
        if not isinstance(description, str) or not description.strip():
            return []
        rows = [(place.end, page.grid.line_end(place.end)) for place in page.names.find(description)[:_MOST_ROWS]]
        return [figure for figure in page.amounts.figures if any(start <= figure.start < end for start, end in rows)]

    def _misread_identifier(self, field: str) -> Located | None:
        """Where the page prints nearly the account or tax id that was read. Any other may be someone else's."""
        read, identifiers = self._fields.get(field), self._page.identifiers
        if field not in ("iban", "supplier_tax_id") or not isinstance(read, str) or identifiers.find(read):
            return None
        return identifiers.resembling(read) or identifiers.containing(read)
