"""How each extracted value stands among the page's candidates for its role, and what proves it."""

from collections.abc import Callable
from decimal import Decimal
from functools import partial

from crossfoot.checks.arithmetic.proofs import prove_sums
from crossfoot.checks.arithmetic.routes import ZERO
from crossfoot.checks.frame import Findings, Subject
from crossfoot.checks.page.findings import shown
from crossfoot.checks.page.workings import is_in_rows
from crossfoot.messages.evidence import Evidence
from crossfoot.messages.finding import Finding
from crossfoot.messages.invoice import Invoice
from crossfoot.page import Page
from crossfoot.page.meanings import TOTALS
from crossfoot.page.standing import Standing
from crossfoot.policy.evidence import SCORED_FIELDS, ScoredField

_OTHER_PARTY = {"supplier_name": "customer_name", "customer_name": "supplier_name"}
_GIVEN_WITH = {"invoice_date": "due_date", "invoice_number": "purchase_order"}
_PAGE_SUMS = {"label_paid_less_change", "sum_of_the_rows_above", "sum_of_two_before"}


def standing(subject: Subject[Invoice], field: ScoredField) -> Standing | None:
    """None if there is no page, no such value, or the page does not print it."""
    return subject.once(_STANDINGS[field])


def proof(subject: Subject[Invoice], field: ScoredField) -> Evidence | None:
    """What the page says of a value's role. None where `standing` is."""
    return subject.once(_PROOFS[field])


def _proof(field: ScoredField, subject: Subject[Invoice]) -> Evidence | None:
    page, found = subject.page, standing(subject, field)
    if page is None or found is None:
        return None
    candidate = found.candidate
    evidence = partial(Evidence, lead=f"{found.lead:.2f}", span=page.span(candidate.places[0]))
    if labelled := found.proving_label:
        return evidence(level="proven", by="label", detail=shown(page, labelled[1]), span=page.span(labelled[0]))
    is_carried = "label_count" in candidate.features  # the lines of one page add up to what it carries forward
    if field == "total" and not (found.is_contradicted or is_carried) and (tie := _tie(subject, page, found)):
        return evidence(level="proven", by="arithmetic", detail=tie, span=page.span(candidate.places[-1]))
    reasons = ", ".join(found.reasons()) or None
    if found.is_contradicted or (found.better and _is_given_twice(subject.document, field)):
        return evidence(level="contradicted", by="score", detail=reasons)
    return evidence(
        level="proven" if found.has_a_clear_lead and not is_carried else "unproven", by="score", detail=reasons
    )


def role_result(
    subject: Subject[Invoice], field: ScoredField, finding: Callable[[Page, Standing], Finding]
) -> Findings:
    """A role check passes on a proven value, fails on a contradicted one, and is otherwise skipped."""
    evidence, found = proof(subject, field), standing(subject, field)
    if not (evidence and found and subject.page) or evidence.level == "unproven":
        return None
    return [finding(subject.page, found)] if evidence.level == "contradicted" else []


def with_more(result: Findings, more: Findings) -> Findings:
    """A check's result is that of its key field, unless another field has a finding."""
    return [*(result or []), *more] if more else result


def _is_given_twice(invoice: Invoice, field: ScoredField) -> bool:
    """An extractor that finds one date or one number tends to put it in both fields."""
    return field in _GIVEN_WITH and getattr(invoice, field) == getattr(invoice, _GIVEN_WITH[field])


def _standing(field: ScoredField, subject: Subject[Invoice]) -> Standing | None:
    page, invoice = subject.page, subject.document
    value = getattr(invoice, field)
    if page is None or value is None:
        return None
    if field == "total":
        return page.standing(field, str(value), explained=_explained_by_the_extraction(page, invoice))
    other = getattr(invoice, _OTHER_PARTY[field]) if field in _OTHER_PARTY else None
    own_names = subject.policy.tenant(subject.event.tenant).names if field == "supplier_name" else []
    return page.standing(
        field, str(value), rival=other, explained=next(filter(page.candidates(field).of, own_names), None)
    )


_STANDINGS = {field: partial(_standing, field) for field in SCORED_FIELDS}
_PROOFS = {field: partial(_proof, field) for field in SCORED_FIELDS}


def _explained_by_the_extraction(page: Page, invoice: Invoice) -> str | None:
    """What is left to pay is no rival of the total, if the extraction has both and the page shows why they differ."""
    due, total = invoice.amount_due, abs(invoice.total)
    if due is None or abs(due) == total:
        return None
    gap, settled = abs(total - abs(due)), abs(invoice.prepaid or ZERO) + abs(invoice.withheld or ZERO)
    is_settled = gap in (settled, abs(settled - (invoice.rounding or 0)))
    is_labelled = page.amounts.labels(total, *TOTALS) and not page.amounts.labels(gap, "tax")
    return str(due) if is_settled or is_labelled else None


def _tie(subject: Subject[Invoice], page: Page, found: Standing) -> str | None:
    """The extraction's own sum, of figures that are printed; or one of the page's, if no rival leads."""
    invoice, (_, line_sums, routes) = subject.document, subject.once(prove_sums)
    for route in routes:
        parts = [term.value for term in route.terms if term.value and term.value != route.stated]
        is_added_up = len(parts) > 1 or _adds_up_lines(invoice, line_sums[-1].ties if line_sums else True)
        if route.ties and is_added_up and (found.better is None or _are_printed(page, invoice, parts)):
            return "total_mismatch"
    settled = [abs(value) for value in (invoice.prepaid, invoice.withheld, invoice.amount_due) if value]
    if invoice.amount_due and sum(settled) == abs(invoice.total) and _are_printed(page, invoice, settled):
        return "amount_due_mismatch"
    return min(found.candidate.features & _PAGE_SUMS, default=None) if found.lead >= 0 else None


def _adds_up_lines(invoice: Invoice, lines_tie: bool) -> bool:
    return lines_tie and sum(bool(line.amount) for line in invoice.line_items) > 1


def _are_printed(page: Page, invoice: Invoice, parts: list[Decimal]) -> bool:
    """A tax may be printed as several rows."""
    unprinted = [part for part in parts if not page.amounts.has(part)]
    return len(parts) > 1 and all(part == invoice.tax and is_in_rows(page, "tax", part) for part in unprinted)
