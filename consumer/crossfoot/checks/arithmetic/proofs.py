"""Proves a document's identities in order, and turns the routes that do not tie into findings."""

from collections.abc import Callable
from decimal import ROUND_HALF_UP, Decimal
from functools import wraps

from crossfoot.checks import Check, Finding, Findings, Invoice, Subject, check, flag
from crossfoot.checks.arithmetic import Route
from crossfoot.checks.arithmetic.amount_due_mismatch import amount_due_mismatch
from crossfoot.checks.arithmetic.causes import PAGE_CONFLICT, UNEXPLAINED, Cause, CauseFinder
from crossfoot.checks.arithmetic.figures import Figures
from crossfoot.checks.arithmetic.line_product_mismatch import line_product_mismatch
from crossfoot.checks.arithmetic.line_sum_mismatch import line_sum_mismatch
from crossfoot.checks.arithmetic.tax_mismatch import tax_mismatch
from crossfoot.checks.arithmetic.total_mismatch import total_mismatch
from crossfoot.text.numbers import show_number

_EXPLANATIONS = {
    "line_missing": "the page has a line that the extraction lacks",
    "line_doubled": "{field} repeats an earlier line",
    "line_invented": "{field} is the difference, and is not on the page",
    "line_surplus": "{field} is the difference",
    "summary_row_as_line": "{field} is the difference, and the page labels it as part of the totals",
    PAGE_CONFLICT: "each figure is printed as it was read, so the page contradicts itself",
}


def prove_identities(subject: Subject[Invoice]) -> Figures:
    """The document's figures, with the routes of every identity."""
    figures = Figures(subject)
    # The sums come first: how they tie is evidence of how the taxes and the lines are to be read.
    for identity in (line_sum_mismatch, total_mismatch, amount_due_mismatch, tax_mismatch, line_product_mismatch):
        figures.routes[identity.__name__] = identity(figures)
    return figures


def _as_check(identity: Callable[[Figures], list[Route] | None]) -> Check[Subject[Invoice]]:
    """The check that has an identity's name and docstring, and fails on each of its routes that does not tie."""

    @wraps(identity, ("__name__", "__doc__"))
    def run(subject: Subject[Invoice]) -> Findings:
        figures = subject.once(prove_identities)
        if figures.routes[identity.__name__] is None:
            return None
        failed = figures.failed(identity.__name__)
        return [_finding(figures, route, subject.once(_causes)[id(route)]) for route in failed]

    return check()(run)


IDENTITY_CHECKS = tuple(
    map(_as_check, (line_product_mismatch, line_sum_mismatch, tax_mismatch, total_mismatch, amount_due_mismatch))
)


def _causes(subject: Subject[Invoice]) -> dict[int, Cause]:
    """The cause of each failed route, keyed by its `id`."""
    figures = subject.once(prove_identities)
    finder = CauseFinder(figures)
    in_order = (line_product_mismatch, line_sum_mismatch, total_mismatch, amount_due_mismatch, tax_mismatch)
    failed = [route for identity in in_order for route in figures.failed(identity.__name__)]
    causes = {id(route): finder.cause_of(route) for route in failed}
    # One misreading can break several identities. The page is blamed only if none shows any.
    if any(causes[id(route)].pattern != PAGE_CONFLICT for route in failed if route.terms):
        conflicts = (key for key, cause in causes.items() if cause.pattern == PAGE_CONFLICT)
        causes |= {key: causes[key]._replace(pattern=UNEXPLAINED) for key in conflicts}
    return causes


def _may_be_named(figures: Figures, field: str, value: Decimal) -> bool:
    """A total that would make a sum tie is only a guess, unless the page proves it."""
    total = figures.page.statement.total if figures.page and field == "total" else None
    return field != "total" or (total is not None and total.value == abs(value))


def _finding(figures: Figures, route: Route, cause: Cause) -> Finding:
    field, found, expected = route.field, route.stated, _as_money(figures, route.value)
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
    return flag(
        field,
        cause.pattern,
        message,
        expected=show_number(expected),
        found=None if cause.pattern.endswith("_missing") and suggestion else show_number(found),
        delta=found - expected,
        span=figures.page.span(cause.place) if figures.page and cause.place else None,
        suggestion=suggestion,
    )


def _as_money(figures: Figures, value: Decimal) -> Decimal:
    return value.quantize(figures.unit, ROUND_HALF_UP)


def _with_decimals(value: Decimal, least: Decimal) -> Decimal:
    """With the decimals that the value needs, and at least those of `least`."""
    padded = value.quantize(least)
    return padded if padded == value else value.normalize()


def calculated_total(subject: Subject[Invoice]) -> Decimal | None:
    """What the parts come to, by the route that the document takes. None where it has no parts."""
    try:
        figures = subject.once(prove_identities)
    except Exception:
        return None  # the arithmetic checks have failed for it, and a verdict must still be given
    total = figures.routes["total_mismatch"]
    return _as_money(figures, total[0].value) if total else None


def taken_off_before_the_total(subject: Subject[Invoice]) -> list[str]:
    """Of `prepaid` and `withheld`, those that the total is struck after, and that must not be deducted again."""
    invoice, page = subject.document, subject.page
    if not (invoice.prepaid or invoice.withheld):
        return []
    try:
        taken, statement = subject.once(prove_identities).taken, page and page.statement
    except Exception:
        return []  # as above
    is_the_pages = statement and statement.total and statement.total.value == abs(invoice.total)
    printed = {each.value for each in statement.taken_before} if statement and is_the_pages else set()
    branches = {"prepaid": "total_after_prepayment", "withheld": "total_after_withholding"}
    return [name for name, each in branches.items() if each in taken or abs(getattr(invoice, name) or 0) in printed]


def page_contradicts_itself(subject: Subject[Invoice], findings: list[Finding]) -> bool:
    """The extractor says so, or a sum fails although each of its figures is printed as it was read."""
    return bool(subject.document.conflict_detected) or any(each.detected_pattern == PAGE_CONFLICT for each in findings)
