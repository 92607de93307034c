from crossfoot.checks import Finding, Findings, Subject, check, flag
from crossfoot.checks.contracts import all_periods, periods_at, term_text
from crossfoot.checks.contracts.periods import Period
from crossfoot.messages.contract import Contract, Term


@check(document_types={"contract"})
def term_not_in_span(subject: Subject[Contract]) -> Findings:
    """A term has no span, or the text at its span does not state that period.

    The span must hold the whole number, in words or digits; the unit is read from the text that follows. A year is
    twelve months and a week seven days, but 60 days are neither two months nor 60 business days. A contract that
    says "sixty (90) days" fails whichever was read.

    Cannot see: a period given without a number, such as "from year to year", which therefore goes to review.
    """
    if subject.text is None:
        return None
    return [finding for name, term in subject.document.terms() if (finding := _fault(subject, name, term))]


def _fault(subject: Subject[Contract], name: str, term: Term) -> Finding | None:
    here = periods_at(subject, term.span)
    stated = [period for period in here if period.states(term)]
    if any(len(period.values) == 1 for period in stated):
        return None
    if stated:
        return _finding(name, term, f"the contract says {stated[0]}", "words_and_digits_differ", stated[0])
    if here:
        return _misread(name, term, here)
    start = term.span.start if term.span else 0
    elsewhere = [period for period in subject.once(all_periods) if period.states(term)]
    nearest = min(elsewhere, key=lambda period: abs(period.span.start - start), default=None)
    fault = "its span states no period" if term.span else "it has no span"
    if nearest is None:
        return _finding(name, term, f"{fault}, and the contract nowhere states this one", "not_in_contract", None)
    pattern = "span_misplaced" if term.span else "span_missing"
    return _finding(name, term, f"{fault}; it stands at {nearest.span.start} to {nearest.span.end}", pattern, nearest)


def _misread(name: str, term: Term, here: list[Period]) -> Finding:
    period = next((period for period in here if period.unit == term.unit), here[0])
    pattern = "value_differs" if period.unit == term.unit else "unit_differs"
    finding = _finding(name, term, f"its span says {period}", pattern, period)
    if len(here) == len(period.values) == 1:
        (value,) = period.values
        if period.unit == term.unit:
            finding.field, finding.suggestion, finding.delta = f"{name}.value", str(value), term.value - value
        elif value == term.value:
            finding.field, finding.suggestion = f"{name}.unit", period.unit
    return finding


def _finding(name: str, term: Term, fault: str, pattern: str, period: Period | None) -> Finding:
    found, expected, span = term_text(term), str(period) if period else None, period.span if period else None
    return flag(name, pattern, f"{name} is {found}, but {fault}", expected=expected, found=found, span=span)
