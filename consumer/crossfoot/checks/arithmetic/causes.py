"""Why a route does not tie: a figure misread, something left out or counted twice, or a page that is wrong."""

from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from crossfoot.checks.arithmetic import DEDUCTIONS, LINES, ONE, ZERO, Operand, Route
from crossfoot.checks.arithmetic.figures import Figures, is_evident, product_of
from crossfoot.checks.arithmetic.page_evidence import PageEvidence, line_of
from crossfoot.checks.arithmetic.rows import is_in_foot
from crossfoot.checks.page import misreading
from crossfoot.page import Located
from crossfoot.page.meanings import ROLES_OF_FIELD
from crossfoot.page.text import cached_property

PAGE_CONFLICT = "page_conflict"
UNEXPLAINED = "unexplained"
_PARTS = ("tax", "discount", "charges", "rounding", "prepaid", "withheld")
_MOST_DECIMALS = 6
_MOST_CANDIDATES = 50


class Cause(NamedTuple):
    pattern: str
    term: Operand | None = None
    """The figure that is wrong."""
    right: Decimal | None = None
    """Its value as the page prints it."""
    place: Located | None = None


class CauseFinder:
    """Looks for causes in one document, the surest kind first. A repair found for one route is tried on the next."""

    def __init__(self, figures: Figures) -> None:
        self._figures = figures
        self._evidence = PageEvidence(figures, figures.page) if figures.page else None
        self._repaired: dict[str, Cause] = {}

    def cause_of(self, route: Route) -> Cause:
        candidates = self._candidates(route)
        if self._evidence is None:
            return self._surplus_line(route, candidates) or self._by_error_pattern(route, candidates)
        cause = (
            self._known_repair(route, candidates)
            or self._repair(self._evidence, route, candidates)
            or self._surplus_line(route, candidates)
            or self._unprinted(route, candidates)
            or self._part_missing(self._evidence, route)
            or self._conflict(self._evidence, route, candidates)
        )
        if cause.term and cause.right is not None:
            self._repaired.setdefault(cause.term.field, cause)
        return cause

    def _candidates(self, route: Route) -> list[Operand]:
        """The stated figure and each term, the lines one by one."""
        candidates = [Operand(route.field, route.stated, -ONE)]
        for term in route.terms:
            if term.field == LINES:
                lines = enumerate(self._figures.invoice.line_items)
                candidates += [
                    Operand(f"{LINES}[{at}].amount", line.amount, term.weight) for at, line in lines if line.amount
                ]
            else:
                candidates.append(term)
        return [term for term in candidates if term.weight and term.field != "tax_lines"]

    @cached_property
    def _proved(self) -> set[str]:
        """The fields that take part in a route that ties."""
        invoice, routes = (
            self._figures.invoice,
            [route for each in self._figures.routes.values() for route in each or ()],
        )
        proved = {term.field for route in routes if route.ties for term in self._candidates(route)}
        failed = {route.field for route in routes if not route.ties}
        for index, line in enumerate(invoice.line_items):
            if product_of(line) is not None and (field := f"{LINES}[{index}].amount") not in failed:
                proved.add(field)
        # An amount due that only repeats the total proves nothing of it.
        if invoice.amount_due == invoice.total and "total" in failed:
            proved.discard("total")
        return proved

    def _known_repair(self, route: Route, candidates: list[Operand]) -> Cause | None:
        for term in candidates:
            cause = self._repaired.get(term.field)
            if cause and cause.right is not None and _closes(route, term, cause.right):
                return cause
        return None

    def _repair(self, evidence: PageEvidence, route: Route, candidates: list[Operand]) -> Cause | None:
        """Finds a printed value for one figure that would tie, and that the page supports better than the one read."""
        unprinted = [term for term in candidates if term.value and self._figures.omits(term.value)]
        unproved = [term for term in candidates if term.field not in self._proved and term.value]
        for term in (unprinted or unproved)[:_MOST_CANDIDATES]:
            for right in _tying_values(route, term, self._figures.unit) if term.field not in self._repaired else ():
                if place := self._printed_as(evidence, route, term, right):
                    pattern = _error_pattern(term.value, right) or ("not_printed" if unprinted else "another_figure")
                    return Cause(pattern, term, right, place)
        return None

    def _printed_as(self, evidence: PageEvidence, route: Route, term: Operand, right: Decimal) -> Located | None:
        """Where the page prints `right` as this very figure."""
        places, unprinted = self._figures.places(right), self._figures.omits(term.value)
        if right == -term.value:
            misread = evidence.has_sign_of(right) and not evidence.has_sign_of(term.value)
            return places[0] if misread and (right > 0 or term.field not in DEDUCTIONS) else None
        if term.field in ROLES_OF_FIELD:
            labelled, rival = evidence.labelled(term.field, right), evidence.labelled(term.field, term.value)
            # Of two figures that are both called a total, the later one has the tax.
            if labelled and (rival is None or (term.field == "total" and rival.start < labelled.start)):
                return labelled
        elif route.is_product and (place := _in_row(self._figures, route, term, right)):
            return place
        is_likely = unprinted and _error_pattern(term.value, right) and not term.field.endswith((".quantity", ".rate"))
        if line_of(self._figures.invoice, term.field):
            places = [figure for figure in places if not is_in_foot(figure)]
        return places[-1] if places and is_likely else None

    def _surplus_line(self, route: Route, candidates: list[Operand]) -> Cause | None:
        """The lines are too much by exactly one of them."""
        surplus = [
            (term, line.description)
            for term in (candidates if route.term(LINES) else ())
            if _closes(route, term, ZERO) and (line := line_of(self._figures.invoice, term.field))
        ]
        if not surplus:
            return None
        last = surplus[-1][0]
        if self._figures.omits(last.value):
            return Cause("line_invented", last)
        if len({description for _, description in surplus}) < len(surplus):
            return Cause("line_doubled", last)
        places = self._figures.places(last.value)
        if places and all(figure.is_exact or figure.role == "tax" for figure in places):
            return Cause("summary_row_as_line", last, place=places[0])
        return Cause("line_surplus", last)

    def _unprinted(self, route: Route, candidates: list[Operand]) -> Cause | None:
        """A figure is not on the page, and nor is one that would tie."""
        unprinted = [term for term in candidates if term.field not in self._proved and self._figures.omits(term.value)]
        blamed = next((term for term in unprinted if abs(term.value) not in (0, 1)), None)
        return Cause("not_printed", blamed) if blamed else None

    def _part_missing(self, evidence: PageEvidence, route: Route) -> Cause | None:
        """The gap is printed, as one figure or as the lines left unread, and the extraction lacks it."""
        for field in _PARTS if route.field in ("total", "amount_due") else ():
            place = evidence.labelled(field, route.gap)
            if place and not getattr(self._figures.invoice, field) and evidence.is_left_unused(route.gap):
                value = route.gap if field == "rounding" else abs(route.gap).copy_sign(route.value)
                return Cause(f"{field}_missing", Operand(field, ZERO), value, place)
        unread = evidence.unread_above(route) if route.term(LINES) else []
        place = next((figure for figure in unread if figure.value == abs(route.gap)), None)
        if place or (unread and sum(figure.value for figure in unread) == abs(route.gap)):
            return Cause("line_missing", place=place or unread[0])
        return None

    def _by_error_pattern(self, route: Route, candidates: list[Operand]) -> Cause:
        """Without a page, only the pattern of the difference can tell the cause."""
        for term in [term for term in candidates if term.field not in self._proved][:_MOST_CANDIDATES]:
            right = next(_tying_values(route, term, self._figures.unit), None)
            if right is not None and (pattern := _error_pattern(term.value, right)):
                return Cause(pattern)
        return Cause(UNEXPLAINED)

    def _conflict(self, evidence: PageEvidence, route: Route, candidates: list[Operand]) -> Cause:
        """If each figure is printed as what it was read as, and none is left over, it is the page that is wrong."""
        places = self._figures.places(route.stated)
        place = evidence.labelled(route.field, route.stated) or (places[-1] if places else None)
        unproved = [term for term in candidates if term.field not in self._proved]
        if any(map(evidence.is_out_of_place, (Operand(route.field, route.stated), *unproved))):
            return Cause("another_figure", place=place)
        if route.is_product:
            is_whole = evidence.has_in_one_row(route) and "lines_include_tax" not in self._figures.taken
        else:
            is_whole = not evidence.uses_a_figure_twice(candidates[1:]) and not evidence.may_have_more(route)
        as_read = all(self._figures.prints(term.value) for term in unproved if abs(term.value) not in (0, 1))
        # Where the page also has the right result, it more likely holds a second figure than a wrong sum.
        has_result = self._figures.places(route.value) and all(term.value != route.value for term in candidates)
        is_conflict = route.terms and is_whole and as_read and not has_result and is_evident(route)
        return Cause(PAGE_CONFLICT if is_conflict else UNEXPLAINED, place=place)


def _in_row(figures: Figures, route: Route, term: Operand, right: Decimal) -> Located | None:
    """Where `right` stands in the product's row, if it stands nearer than the value read."""
    if term.field != route.field:
        rows = figures.rows(route.stated)
        return rows.place_of(right) if rows.reach_of(right) < rows.reach_of(term.value) else None
    factor = route.terms[0] if route.term("base") else route.terms[1]
    rows = figures.rows(right)
    is_nearer = rows.reach_of(factor.value) < figures.rows(route.stated).reach_of(factor.value)
    return rows.amount_beside(factor.value) if is_nearer else None


def _closes(route: Route, term: Operand, value: Decimal) -> bool:
    return abs(route.gap - (value - term.value) * term.weight) <= route.slack


def _tying_values(route: Route, term: Operand, unit: Decimal) -> Iterator[Decimal]:
    """The values, as a page might print them, with which a term would close the gap. The nearest come first."""
    exact = term.value + route.gap / term.weight
    values = [round(exact, decimals) for decimals in range(_MOST_DECIMALS + 1)]
    values += [exact.quantize(unit) + step for step in (-unit, unit)]
    for value in sorted(dict.fromkeys(values), key=lambda value: abs(value - exact) // (unit / 2)):
        if value and _closes(route, term, value):
            yield value


def _error_pattern(found: Decimal, right: Decimal) -> str | None:
    """The misreading that turns one number into the other. None for single digits, where any would fit."""
    if found == -right:
        return "sign_flipped"
    is_one_digit = max(abs(found), abs(right)) < 10 and not right % 1 and not found % 1
    return None if is_one_digit or found * right <= 0 else misreading(found, abs(right))
