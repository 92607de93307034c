"""Checks that each value is printed on the page and in its role, and the findings with which they point at it."""

from decimal import Decimal

from rapidfuzz.distance import DamerauLevenshtein

from crossfoot.checks import Finding, Page, flag, quote
from crossfoot.page import Located
from crossfoot.page.figures import Figure
from crossfoot.page.roles import Standing


def shown(page: Page, located: Located) -> str:
    """A stretch of the page, fit for a message."""
    return quote(" ".join(page.printed(located).split()))


def text_finding(
    page: Page, field: str, value: object, fault: str, pattern: str, at: Located | None, better: str | None = None
) -> Finding:
    """`at` is the evidence on the page, and `better` the value that the page gives instead."""
    found, span = quote(str(value)), page.span(at) if at else None
    message = f'{field} "{found}" {fault}'
    return flag(field, pattern, message, expected=better, found=found, span=span, suggestion=better)


def role_findings(
    page: Page, field: str, value: object, found: Standing | None, faults: dict[str, tuple[str, str]], role: str
) -> list[Finding] | None:
    """The finding on a value's fault, none if a label proves it, and None otherwise.

    `faults` has the words and the pattern for each fault, and `role` names what the value should have been.
    """
    if found is None or found.fault is None:
        return [] if found and found.proof else None
    (fault, pattern), rival = faults[found.fault.name], found.fault.rival
    fault += f', whose {role} is "{shown(page, rival.place)}"' if rival else ""
    return [text_finding(page, field, value, fault, pattern, found.fault.place, quote(rival.value) if rival else None)]


def amount_finding(
    page: Page, field: str, value: Decimal, fault: str, pattern: str, at: Figure | None, better: Figure | None = None
) -> Finding:
    span = page.span(place) if (place := at or better) else None
    finding = flag(field, pattern, f"{field} {value:f} {fault}", found=f"{value:f}", span=span)
    if better:
        expected = better.value.copy_sign(value)
        finding.expected = finding.suggestion = f"{expected:f}"
        finding.delta = value - expected
    return finding


def misreading(read: Decimal, printed: Decimal) -> str | None:
    """The slip that turns one figure into the other, if one does.

    >>> [misreading(Decimal(read), Decimal("4120.50")) for read in ("412050", "4", "4210.50", "4720.50", "9.99")]
    ['decimal_shifted', 'digit_group_lost', 'digits_transposed', 'digit_misread', None]
    """
    ours, theirs = (f"{abs(value):.2f}" for value in (read, printed))
    if abs(read).normalize().as_tuple().digits == printed.normalize().as_tuple().digits:
        return "decimal_shifted"
    if printed >= 1000 and abs(read) in (printed // 1000, printed % 1000, printed // 1_000_000):
        return "digit_group_lost"
    if DamerauLevenshtein.distance(ours, theirs, score_cutoff=1) != 1:
        return None
    if len(ours) != len(theirs):
        return "digit_lost" if len(ours) < len(theirs) else "digit_added"
    return "digits_transposed" if sorted(ours) == sorted(theirs) else "digit_misread"


def missing_name(page: Page, field: str, name: str) -> Finding:
    near = page.names.resembling(name)
    if near is None:
        return text_finding(page, field, name, "is not on the page", "not_printed", None)
    printed = shown(page, near)
    return text_finding(page, field, name, f'is not on the page, which has "{printed}"', "misspelt", near, printed)


def missing_identifier(page: Page, field: str, identifier: str) -> Finding:
    longer = page.identifiers.containing(identifier)
    near = longer or page.identifiers.resembling(identifier)
    if near is None:
        return text_finding(page, field, identifier, "is not on the page", "not_printed", None)
    printed = shown(page, near)
    fault = f'is only part of "{printed}"' if longer else f'is not on the page, which has "{printed}"'
    return text_finding(page, field, identifier, fault, "truncated" if longer else "character_misread", near, printed)
