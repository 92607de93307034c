"""Which findings a person can dismiss for a supplier, and what must be the same for a dismissal to hold again."""

import re

from crossfoot.checks.frame import Subject
from crossfoot.checks.history.places import label_texts, places_of, printed_at, row_of
from crossfoot.messages.finding import Finding
from crossfoot.messages.invoice import Invoice
from crossfoot.messages.values import Model
from crossfoot.page import Page
from crossfoot.text import jsontext

_OF_A_ROLE = frozenset({"value_unproven", "date_role_mismatch", "number_role_mismatch"})
_IN_THE_SAME_WORDS = frozenset(
    {"supplier_role_mismatch", "customer_role_mismatch", "supplier_not_on_page", "customer_not_on_page"}
    | {"document_type_mismatch", "marked_not_payable", "identifier_checksum", "buyer_mismatch", "value_unproven"}
)
_IN_LIKE_WORDS = frozenset({"payment_unclear", "line_column_mismatch", "line_row_mismatch"})
_NEVER = frozenset({"settled", "do_not_pay", "cancelled", "check_crashed"})
_FIGURES = re.compile(r"[0-9][0-9.,/-]*")
_NEAR = 4


class Doubt(Model):
    """A finding that a person can dismiss for a supplier."""

    check: str
    field: str
    pattern: str | None = None
    form: str
    """A digest of the situation. Another page has the same doubt if it has the same digest."""


def doubt_of(subject: Subject[Invoice], page: Page, finding: Finding) -> Doubt | None:
    """None for a fault in the money, which a person may override but which teaches nothing."""
    field, pattern = finding.field, finding.detected_pattern
    if finding.shadow or field is None or pattern in _NEVER or not (form := _situation(subject, page, finding, field)):
        return None
    digest = jsontext.digest(finding.check, field.rpartition("]")[2], pattern, form)[:16]
    return Doubt(check=finding.check, field=field, pattern=pattern, form=digest)


def _situation(subject: Subject[Invoice], page: Page, finding: Finding, field: str) -> list[object] | None:
    check, invoice = finding.check, subject.document
    if field == "total":
        return _around_the_total(subject, page) if check == "value_unproven" else None
    if field == "currency":  # a mark or a stated currency leaves no doubt, and a new one is new evidence
        marks = sorted({*page.currencies.priced_in, *page.currencies.declared, *page.currencies.named})
        return None if finding.span else [finding.message, marks]
    if check == "date_ambiguous" and invoice.invoice_date:
        days = page.dates.find(invoice.invoice_date)[0].days
        return [days.index(invoice.invoice_date), len(days)]
    if check == "date_not_on_page" and field == "due_date" and invoice.due_date and invoice.invoice_date:
        return None if finding.expected else [(invoice.due_date - invoice.invoice_date).days]
    if check == "required_missing":  # only where the page has none to extract
        is_undated = field == "invoice_date" and invoice.invoice_number and not page.date_roles.proven("issue")
        return [field] if is_undated or (field == "invoice_number" and finding.detected_pattern == "missing") else None
    if check in _OF_A_ROLE and not field.endswith("_name") and (found := printed_at(subject, page, field)):
        return [places_of(page, field, found), row_of(page, found[0]), finding.expected is None]
    if finding.detected_pattern == "unclear":  # whichever way the person has answered
        return [_FIGURES.sub("", finding.message.rpartition(";")[0])]
    if check in _IN_LIKE_WORDS:
        return [_FIGURES.sub("", finding.message)]
    if field == "document_type":  # a bill is never taken for its own credit note on trust
        return (
            None if "credit" in f"{finding.detected_pattern} {finding.expected} {finding.found}" else [finding.message]
        )
    return [finding.message] if check in _IN_THE_SAME_WORDS and field != "iban" else None


def _around_the_total(subject: Subject[Invoice], page: Page) -> list[object]:
    """Its label, those of its rivals and of the figures near it, and which of them are larger."""
    own, total = printed_at(subject, page, "total"), abs(subject.document.total)
    rows = page.amounts.ending_rows
    index = max((at for at, each in enumerate(rows) if each.start <= own[-1].start), default=0)
    before = [each for each in rows[max(0, index - _NEAR) : index] if each.role or each.value > total]
    near = [*before, *rows[index + 1 : index + 1 + _NEAR], *page.statement.rivals]
    return [places_of(page, "total", own), [(label_texts([each.label]), each.value > total) for each in near]]
