"""Why a route does not tie: a figure misread, something left out or counted twice, or a page that is wrong."""

from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from crossfoot.checks.arithmetic.figures import product_of
from crossfoot.checks.arithmetic.routes import LINES, ONE, ZERO, Route, Term
from crossfoot.checks.arithmetic.rows import holds, rows_of
from crossfoot.checks.arithmetic.workings import Workings
from crossfoot.checks.on_page.evidence import misreading
from crossfoot.documents.invoice import Invoice, LineItem
from crossfoot.page import Located
from crossfoot.page.amounts import Figure

PAGE_CONFLICT = "page_conflict"
UNEXPLAINED = "unexplained"
_TOTALS = ("total", "grand_total", "amount_due")
_ROLES_OF_FIELD = {
    "total": _TOTALS,
    "amount_due": _TOTALS,
    "subtotal": ("subtotal", "total"),
    "tax": ("tax",),
    "discount": ("discount",),
    "charges": ("charge",),
    "rounding": ("rounding",),
    "prepaid": ("prepaid",),
    "withheld": ("withheld",),
}
_FIELD_OF_PART = {roles[0]: field for field, roles in _ROLES_OF_FIELD.items() if len(roles) == 1}
_MOST_DECIMALS = 6


class Cause(NamedTuple):
    pattern: str
    term: Term | None = None
    """The figure to blame."""
    right: Decimal | None = None
    """Its value as the page prints it."""
    place: Located | None = None


class Inquest:
    """Looks for causes in one document. What it learns of the document is kept from one route to the next."""

    def __init__(self, workings: Workings) -> None:
        self._workings, self._figures, self._page = workings, workings.figures, workings.figures.page

    def cause_of(self, route: Route) -> Cause:
        suspects = self._suspects(route)
        unprinted = [term for term in suspects if self._is_unprinted(term)]
        unproved = [term for term in suspects if term.field not in self._proved]
        return (
            self._misprint(route, unprinted)
            or self._surplus_line(route, suspects)
            or self._unprinted(route, unprinted)
            or self._wrong_figure(route, unproved)
            or self._part_missing(route)
            or self._without_page(route, unproved)
            or self._conflict(route, suspects)
        )

    def _suspects(self, route: Route) -> list[Term]:
        """The stated figure and each term, the lines one by one."""
        suspects = [Term(route.field, route.stated, -ONE)]
        for term in route.terms:
            if term.field == LINES:
                items = enumerate(self._figures.invoice.line_items)
                suspects += [Term(f"{LINES}[{at}].amount", x.amount, term.weight) for at, x in items if x.amount]
            else:
                suspects.append(term)
        return [term for term in suspects if term.weight and term.field != "tax_lines"]

    @cached_property
    def _proved(self) -> set[str]:
        """The fields that take part in a route that ties."""
        routes = self._workings.routes
        proved = {term.field for route in routes if route.ties for term in self._suspects(route)}
        failed = {route.field for route in routes if not route.ties}
        for index, line in enumerate(self._figures.invoice.line_items):
            if product_of(line) is not None and (field := f"{LINES}[{index}].amount") not in failed:
                proved.add(field)
        # An amount due that only repeats the total proves nothing of it.
        if self._figures.invoice.amount_due == self._figures.invoice.total and "total" in failed:
            proved.discard("total")
        return proved

    @cached_property
    def _extracted(self) -> Counter[Decimal]:
        return Counter(abs(value) for value in _numbers_of(self._figures.invoice))

    def _line_of(self, term: Term) -> LineItem | None:
        name, _, rest = term.field.partition("[")
        return self._figures.invoice.line_items[int(rest.partition("]")[0])] if name == LINES else None

    def _is_unprinted(self, term: Term) -> bool:
        line = self._line_of(term)
        if self._page and line and line.amount and line.unit_price and term.field.endswith(".quantity"):
            # A small number is somewhere on every page, so a quantity is looked for in its row.
            rows = list(rows_of(self._page, line.amount, line.unit_price))
            return bool(rows) and not holds(rows[0], term.value)
        return bool(term.value) and self._figures.omits(term.value)

    def _repairs(self, route: Route, term: Term) -> Iterator[tuple[Decimal, Located]]:
        """Each value of a term that would tie and is printed, with a place."""
        exact, unit, line = term.value + route.gap / term.weight, self._figures.unit, self._line_of(term)
        values = [round(exact, decimals) for decimals in range(_MOST_DECIMALS + 1)]
        values += [round(exact / unit) * unit + step for step in (-unit, unit)]
        for value in sorted(dict.fromkeys(values), key=lambda value: abs(value - exact)):
            if not value or abs((value - exact) * term.weight) > route.slack:
                continue
            if self._page and line and line.amount and term.field.endswith(".quantity"):
                rows = rows_of(self._page, line.amount, value)
                yield from ((value, number) for row in rows for number in row if number.value == abs(value))
            else:
                roles = _ROLES_OF_FIELD.get(term.field, ())
                places = sorted(self._figures.places(value), key=lambda figure: figure.role not in roles)
                yield from ((value, figure) for figure in places)

    def _misprint(self, route: Route, unprinted: list[Term]) -> Cause | None:
        """A figure is not on the page, and the one that would tie is."""
        for term in unprinted:
            for right, place in self._repairs(route, term):
                shape = shape_of(term.value, right)
                if shape or self._is_free(right) or _is_labelled(place, term.field):
                    return Cause(shape or "not_printed", term, right, place)
        return None

    def _surplus_line(self, route: Route, suspects: list[Term]) -> Cause | None:
        """The lines are too much by exactly one of them."""
        if route.term(LINES) is None:
            return None
        surplus = [
            (term, line)
            for term in suspects
            if abs(term.value * term.weight + route.gap) <= route.slack and (line := self._line_of(term))
        ]
        if not surplus:
            return None
        last = surplus[-1][0]
        places = self._figures.places(last.value)
        if self._figures.omits(last.value):
            return Cause("line_invented", last)
        if len({line.description for _, line in surplus}) < len(surplus):
            return Cause("line_doubled", last)
        if places and all(figure.label and figure.label.exact for figure in places):
            return Cause("summary_row_as_line", last, place=places[0])
        return None

    def _unprinted(self, route: Route, unprinted: list[Term]) -> Cause | None:
        """A figure is not on the page, and nor is one that would tie."""
        shaped = (Cause(shape, term) for term in unprinted if (shape := _shape(route, term)))
        return next(shaped, Cause("not_printed", unprinted[0])) if unprinted else None

    def _wrong_figure(self, route: Route, unproved: list[Term]) -> Cause | None:
        """A figure is on the page, but the one that would tie has its label, or its sign."""
        for term in unproved if self._page else ():
            for right, place in self._repairs(route, term):
                if right == -term.value:
                    if (right < 0) == self._figures.prints_negative(-abs(right)):
                        return Cause("sign_flipped", term, right, place)
                elif _is_labelled(place, term.field) and not self._has_its_label(term):
                    return Cause("another_figure", term, right, place)
                elif self._line_of(term) and self._is_free(right) and self._shares_row(route, term, right):
                    return Cause(shape_of(term.value, right) or "another_figure", term, right, place)
        return None

    def _has_its_label(self, term: Term) -> bool:
        return any(_is_labelled(figure, term.field) for figure in self._figures.places(term.value))

    def _shares_row(self, route: Route, term: Term, right: Decimal) -> bool:
        """Whether the value that would tie stands in the row of the line's own product."""
        line = self._line_of(term)
        if self._page is None or line is None or not line.amount or route.term("unit_price") is None:
            return False
        beside = line.unit_price if term.field == route.field else line.amount
        rows = rows_of(self._page, beside or ZERO, right)
        return holds(next(rows, []), right)

    def _is_free(self, value: Decimal) -> bool:
        """Whether the page prints a value more often than the extraction uses it."""
        return len(self._figures.places(value)) > self._extracted[abs(value)]

    def _part_missing(self, route: Route) -> Cause | None:
        """The gap is a figure on the page that the extraction lacks."""
        if route.term("unit_price") or route.term("rate") or not self._is_free(route.gap):
            return None
        places = self._figures.places(route.gap)
        for figure in places:
            field = _FIELD_OF_PART.get(figure.role or "")
            if field and not getattr(self._figures.invoice, field) and route.field in ("total", "amount_due"):
                value = route.gap if field == "rounding" else abs(route.gap).copy_sign(route.stated)
                return Cause(f"{field}_missing", Term(field, ZERO), value, figure)
        unread = self._unread(route)
        place = next((figure for figure in places if any(figure.start == each.start for each in unread)), None)
        return Cause("line_missing", place=place) if place and route.term(LINES) else None

    def _unread(self, route: Route) -> list[Figure]:
        """The amounts that end a row above the stated figure, and that the extraction does not account for."""
        page, places = self._page, self._figures.places(route.stated)
        if page is None or not places or route.term("unit_price") or route.term("rate"):
            return []
        end = next((figure for figure in places if _is_labelled(figure, route.field)), places[-1]).start
        written_plain = page.sheet.text[places[-1].start : places[-1].end].isdigit()
        left, unread = self._extracted.copy(), []
        for figure in page.amounts.figures:
            if figure.start >= end:
                break
            left[figure.value] -= 1
            is_money = written_plain or not page.sheet.text[figure.start : figure.end].isdigit()
            ends_row = not any(map(str.isdigit, page.sheet.after(figure.end)))
            is_sum = figure.label is not None and figure.label.exact and figure.role in (*_TOTALS, "subtotal")
            if left[figure.value] < 0 and figure.value and is_money and ends_row and not is_sum:
                unread.append(figure)
        return unread

    def _without_page(self, route: Route, unproved: list[Term]) -> Cause | None:
        """Only the shape of the difference is left to go by."""
        if self._page is not None:
            return None
        return next((Cause(shape) for term in unproved if (shape := _shape(route, term))), Cause(UNEXPLAINED))

    def _conflict(self, route: Route, suspects: list[Term]) -> Cause:
        """Every figure is printed as it was read. If the page holds nothing more, it is the page that is wrong."""
        places = self._figures.places(route.stated)
        place = next((figure for figure in places if _is_labelled(figure, route.field)), places[-1] if places else None)
        unread = self._unread(route)
        if route.term(LINES) and unread and sum(figure.value for figure in unread) == abs(route.gap):
            return Cause("line_missing", place=unread[0])
        if any(self._is_mislabelled(term) for term in suspects):
            return Cause("another_figure", place=place)
        return Cause(PAGE_CONFLICT if route.terms and not unread else UNEXPLAINED, place=place)

    def _is_mislabelled(self, term: Term) -> bool:
        places = self._figures.places(term.value) if term.field in _ROLES_OF_FIELD else []
        roles = _ROLES_OF_FIELD.get(term.field, ())
        return bool(places) and all(each.label and each.label.exact and each.role not in roles for each in places)


def _is_labelled(place: Located, field: str) -> bool:
    label = place.label if isinstance(place, Figure) else None
    return label is not None and label.exact and label.role in _ROLES_OF_FIELD.get(field, ())


def shape_of(found: Decimal, right: Decimal) -> str | None:
    """The slip that turns one number into the other. Any digit is one slip from any other, so that says nothing."""
    if found == -right:
        return "sign_flipped"
    return None if abs(right) < 10 and not right % 1 and not found % 1 else misreading(found, abs(right))


def _shape(route: Route, term: Term) -> str | None:
    exact = term.value + route.gap / term.weight
    rounded = (round(exact, decimals) for decimals in range(_MOST_DECIMALS + 1))
    right = next((value for value in rounded if abs((value - exact) * term.weight) < route.slack / 2), exact)
    return shape_of(term.value, round(right, _MOST_DECIMALS))


def _numbers_of(invoice: Invoice) -> Iterator[Decimal]:
    for part in (invoice, *invoice.line_items, *invoice.tax_lines):
        yield from (value for name, value in vars(part).items() if isinstance(value, Decimal) and "rate" not in name)
