"""From the worksheet's rows to the report's figures."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import groupby

from crossfoot.inquiry.hindsight import Hindsight, Ruling
from crossfoot.messages.changes import changes_between
from crossfoot.replay.rejudge import OUTCOMES, Outcome
from crossfoot.replay.report import Cause, Comparison, Example, Money, Move, Rates, Report
from crossfoot.replay.worksheet import Row, Trial, Worksheet, findings_in, supplier_key
from crossfoot.text import jsontext
from crossfoot.text.limits import EXACT_ARITHMETIC

_ERRORS_SHOWN = 50
_SUPPLIERS_SHOWN = 15
_EXAMPLES_EACH = 3


def sum_up(report: Report, worksheet: Worksheet, hindsight: Hindsight) -> None:
    moves: Counter[tuple[Outcome, Outcome]] = Counter()
    stopped: list[Example] = []
    missed_anyway: list[Example] = []
    for row in worksheet.rows():
        moves[row.before, row.after] += 1
        ruling = hindsight.ruling_on(row.tenant, row.case)
        for comparison, trial in zip((report, *report.sweep), row.trials, strict=True):
            _compare(comparison, row, trial, ruling)
        if row.after == "accept" and _is_wrong(row.trials[0], ruling):
            errors = missed_anyway if row.before == "accept" else stopped
            if len(errors) < _ERRORS_SHOWN:
                errors.append(example_of(row, hindsight))
    report.replayed = moves.total()
    report.let_through = (stopped + missed_anyway)[:_ERRORS_SHOWN]
    pairs = [(before, after) for before in OUTCOMES for after in OUTCOMES if moves[before, after]]
    report.verdicts = [Move(before=before, after=after, count=moves[before, after]) for before, after in pairs]
    report.money = _money(worksheet.last_changes())
    _find_causes(report, worksheet, hindsight)


def example_of(row: Row, hindsight: Hindsight) -> Example:
    ruling, particulars = hindsight.ruling_on(row.tenant, row.case), row.particulars
    return Example(
        tenant=row.tenant,
        document_id=row.document_id,
        received_at=row.received_at,
        supplier=particulars.supplier,
        currency=particulars.currency,
        payable=particulars.payable,
        before=row.before,
        after=row.after,
        findings_before=findings_in(particulars.findings_before),
        findings_after=findings_in(particulars.findings_after),
        reviewer_said=ruling.said if ruling else None,
        corrections=ruling.entry.verdict.changes if ruling and ruling.entry.verdict else [],
    )


def _compare(comparison: Comparison, row: Row, trial: Trial, ruling: Ruling | None) -> None:
    if "undetermined" in (row.before, trial.outcome):
        comparison.undetermined += 1
        return
    wrong = _is_wrong(trial, ruling)
    _count(comparison.before, row.before, _is_wrong(Trial(row.before, None), ruling))
    _count(comparison.after, trial.outcome, wrong)
    if row.before != trial.outcome:
        comparison.changed += 1
        comparison.errors_let_through += trial.outcome == "accept" and bool(wrong)


def _count(rates: Rates, outcome: Outcome, wrong: bool | None) -> None:
    rates.readings += 1
    if outcome == "review":
        rates.reviews += 1
        rates.reviews_decided += wrong is not None
        rates.reviews_unnecessary += wrong is False
    elif outcome == "accept" and wrong:
        rates.errors_accepted += 1


def _is_wrong(trial: Trial, ruling: Ruling | None) -> bool | None:
    """None if nobody has said. A policy that reads other values is right if they are those that the person booked."""
    if ruling is None:
        return None
    booked = ruling.entry.verdict
    if trial.values and booked and ruling.said in ("confirmed", "corrected"):
        return bool(changes_between(booked.document, jsontext.parse_trusted(trial.values)))
    return ruling.said != "confirmed"


def _money(changes: Iterable[Row]) -> list[Money]:
    sums: dict[tuple[Outcome, Outcome, str], Money] = {}
    for row in changes:
        currency, payable = row.particulars.currency, row.particulars.payable
        if payable is not None:
            nothing = Money(currency=currency, before=row.before, after=row.after, payable=Decimal(0))
            money = sums.setdefault((row.before, row.after, currency or ""), nothing)
            money.count += 1
            money.payable = EXACT_ARITHMETIC.add(money.payable, payable)
    return [sums[key] for key in sorted(sums)]


def _find_causes(report: Report, worksheet: Worksheet, hindsight: Hindsight) -> None:
    checks: dict[str, Cause] = {}

    def suppliers() -> Iterator[Cause]:
        for _, rows in groupby(worksheet.changes(), supplier_key):
            report.suppliers_changed += 1
            supplier = Cause(name=None)
            for row in rows:
                example = example_of(row, hindsight)
                supplier.name = example.supplier
                _blame(supplier, example, cleared=OUTCOMES.index(row.after) < OUTCOMES.index(row.before))
                for direction in ("cleared", "raised"):
                    for check in dict.fromkeys(finding.check for finding in example.shifted(direction)):
                        _blame(checks.setdefault(check, Cause(name=check)), example, cleared=direction == "cleared")
            yield supplier

    report.by_supplier = heapq.nlargest(_SUPPLIERS_SHOWN, suppliers(), lambda cause: cause.count)
    report.by_check = sorted(checks.values(), key=lambda cause: -cause.count)


def _blame(cause: Cause, example: Example, *, cleared: bool) -> None:
    cause.cleared += cleared
    cause.raised += not cleared
    if len(cause.examples) < _EXAMPLES_EACH:
        cause.examples.append(example)
