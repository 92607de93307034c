"""Turns routes that do not tie into findings."""

from decimal import ROUND_HALF_UP, Decimal

from crossfoot.checks.arithmetic.causes import PAGE_CONFLICT, UNEXPLAINED, Cause, CauseFinder
from crossfoot.checks.arithmetic.figures import Figures
from crossfoot.checks.arithmetic.proofs import prove_identities
from crossfoot.checks.arithmetic.routes import Route
from crossfoot.checks.frame import Findings, Subject
from crossfoot.messages.finding import MAX_FINDINGS_PER_CHECK, Finding
from crossfoot.messages.invoice import Invoice
from crossfoot.text.numbers import show_number

_EXPLANATIONS = {
    "line_missing": "the page has a line that the extraction lacks",
    "line_doubled": "{field} repeats an earlier line",
    "line_invented": "{field} is the difference, and is not on the page",
    "line_surplus": "{field} is the difference",
    "summary_row_as_line": "{field} is the difference, and the page labels it as part of the totals",
    PAGE_CONFLICT: "each figure is printed as it was read, so the page contradicts itself",
}


def findings_on(subject: Subject[Invoice], routes: list[Route] | None) -> Findings:
    if routes is None:
        return None
    failed = _failed(routes)
    if not failed:
        return []
    figures, causes = subject.once(prove_identities).figures, subject.once(_causes)
    return [_finding(figures, route, causes[id(route)]) for route in failed]


def _failed(routes: list[Route]) -> list[Route]:
    return [route for route in routes if not route.ties][:MAX_FINDINGS_PER_CHECK]


def _causes(subject: Subject[Invoice]) -> dict[int, Cause]:
    """The cause of each failed route, keyed by its `id`."""
    proofs = subject.once(prove_identities)
    finder = CauseFinder(proofs)
    failed = [route for routes in proofs.identities for route in _failed(routes or [])]
    causes = {id(route): finder.cause_of(route) for route in failed}
    # One misreading can break several identities. The page is blamed only if none shows any.
    if any(causes[id(route)].pattern != PAGE_CONFLICT for route in failed if route.terms):
        return {
            key: cause._replace(pattern=UNEXPLAINED) if cause.pattern == PAGE_CONFLICT else cause
            for key, cause in causes.items()
        }
    return causes


def _may_be_named(figures: Figures, field: str, value: Decimal) -> bool:
    """A total that would make a sum tie is only a guess, unless the page proves it."""
    total = figures.page.statement.total if figures.page and field == "total" else None
    return field != "total" or (total is not None and total.value == abs(value))


def _finding(figures: Figures, route: Route, cause: Cause) -> Finding:
    field, found, expected = route.field, route.stated, as_money(figures, route.value)
    message = f"{field} is {show_number(found)}, but {route.wording} {show_number(expected)}"
    if route.branches:
        message += f" ({', '.join(route.branches).replace('_', ' ')})"
    suggestion = None
    if cause.term and cause.right is not None and _may_be_named(figures, cause.term.field, cause.right):
        field, found = cause.term.field, cause.term.value
        is_money = not field.endswith((".quantity", ".rate"))
        expected = _with_decimals(cause.right, figures.unit if is_money else Decimal(1))
        suggestion = show_number(expected)
        message += f"; it ties with {field} {suggestion}, which the page prints"
    elif explanation := _EXPLANATIONS.get(cause.pattern):
        message += "; " + explanation.format(field=cause.term and cause.term.field)
    elif cause.term and cause.right is None:
        message += f"; {cause.term.field} {show_number(cause.term.value)} is not on the page"
    return Finding(
        field=field,
        message=message,
        expected=show_number(expected),
        found=None if cause.pattern.endswith("_missing") and suggestion else show_number(found),
        delta=found - expected,
        span=figures.page.span(cause.place) if figures.page and cause.place else None,
        suggestion=suggestion,
        detected_pattern=cause.pattern,
    )


def as_money(figures: Figures, value: Decimal) -> Decimal:
    return value.quantize(figures.unit, ROUND_HALF_UP)


def _with_decimals(value: Decimal, least: Decimal) -> Decimal:
    """With the decimals that the value needs, and at least those of `least`."""
    padded = value.quantize(least)
    return padded if padded == value else value.normalize()
