from decimal import Decimal

from crossfoot.checks import Findings, Invoice, Page, Subject, check
from crossfoot.checks.arithmetic import ZERO
from crossfoot.checks.arithmetic.proofs import prove_identities
from crossfoot.checks.page import amount_finding, shown
from crossfoot.checks.page.amount_not_on_page import sums_of_rows
from crossfoot.messages.finding import Evidence
from crossfoot.page.figures import Figure
from crossfoot.page.meanings import TOTALS

_DESCRIPTIONS = {
    "subtotal": "the subtotal",
    "tax": "the tax",
    "tendered": "the sum handed over",
    "change": "the change",
    "amount_due": "what is left to pay",
    "discount": "a discount",
    "charge": "a charge",
    "prepaid": "a prepayment",
    "arrears": "what is owed from earlier bills",
    "rounding": "a rounding",
    "withheld": "what is withheld",
}
_EXPLANATIONS = {
    "part": "a step on the way to a later sum",
    "with_arrears": "a sum that holds earlier bills",
    "conditional": "a sum that is owed only on some condition",
    "converted": "a conversion into another currency",
}
_SLIGHT_ROUNDING = Decimal("0.1")
_NEVER_THE_TOTAL = ("count", "aside", "change", "arrears")


@check()
def total_role_mismatch(subject: Subject[Invoice]) -> Findings:
    """The total is printed, but the page's statement gives it another place or proves another total.

    The page's sum goes on past it, or it is what is left to pay, holds earlier bills, or is a subtotal, a tax, a line
    or the cash tendered. Either side of a rounding to small coins passes. Where the statement leaves it open, this is
    skipped and `value_unproven` fails.

    Cannot see: a wrong figure that the page itself labels as its total and does not go on from.
    """
    page, invoice, evidence = subject.page, subject.document, subject.once(prove_total)
    if page is None or evidence is None or evidence.level == "unproven":
        return None
    if evidence.level == "proven":
        return []
    own, explained = places_of_total(page, invoice), page.statement.explained.get(abs(invoice.total))
    figure = max(reversed(own), key=lambda each: (each.is_exact, each.role is not None and not each.is_in_a_table))
    role = "amount_due" if explained == "amount_due" else None if figure.is_in_a_table else figure.role
    if role not in _DESCRIPTIONS or (role == "amount_due" and explained != role):
        fault, pattern = _EXPLANATIONS.get(explained or "", "another figure"), "another_figure_as_total"
    else:
        fault, pattern = _DESCRIPTIONS[role], f"{role}_as_total"
    total = proven_total(page)
    fault = f"is {fault} on the page" + (f", whose total is {shown(page, total)}" if total else "")
    return [amount_finding(page, "total", invoice.total, fault, pattern, figure, total)]


def places_of_total(page: Page, invoice: Invoice) -> list[Figure]:
    return page.amounts.find(invoice.total) or page.amounts.find_but_for_a_space(invoice.total)


def proven_total(page: Page) -> Figure | None:
    """The page's own total, where it is sure enough to be named in a finding."""
    total = page.statement.total
    return total if total and page.statement.is_firm(total) else None


def prove_total(subject: Subject[Invoice]) -> Evidence | None:
    """Whether the total holds its place in the statement. None if there is no page, or it is not printed."""
    page, invoice = subject.page, subject.document
    if page is None or not (places := places_of_total(page, invoice)):
        return None
    statement, value = page.statement, abs(invoice.total)
    plainest = max(reversed(places), key=lambda each: (each.role in TOTALS, each.is_exact))
    span, is_only_cash = page.span(plainest), all(each.role == "tendered" for each in places)
    own = next((each for each in statement.rivals if each.value == value), None)
    if own is None and not is_only_cash:
        own = next((each for each in statement.rivals if statement.are_alike(each.value, value)), None)
    if own and not _has_its_rounding(subject, own):
        return Evidence(level="contradicted", by="check", detail="total_role_mismatch", span=span)
    if own and own is statement.total:
        if own.role in TOTALS and own.label:
            return Evidence(level="proven", by="label", detail=shown(page, own.label), span=span)
        return Evidence(level="proven", by="arithmetic", detail="statement", span=span)
    is_outdone = proven_total(page) and not _is_under_torn_labels(page, value)
    is_labelled_otherwise = all(each.is_exact and each.role in _NEVER_THE_TOTAL for each in places)
    if own is None and (value in statement.explained or is_outdone or is_labelled_otherwise):
        return Evidence(level="contradicted", by="check", detail="total_role_mismatch", span=span)
    if tie := _accounted_for(subject, page, own):
        return Evidence(level="proven", by="arithmetic", detail=tie, span=span)
    return Evidence(level="unproven", span=span)


def _has_its_rounding(subject: Subject[Invoice], own: Figure) -> bool:
    """A sum before its rounding to whole units will do only if the extraction says what is paid."""
    invoice = subject.document
    is_slight = abs(own.value - abs(invoice.total)) <= _SLIGHT_ROUNDING or subject.event.document_type == "receipt"
    return is_slight or bool(invoice.rounding) or abs(invoice.amount_due or ZERO) == own.value


def _is_under_torn_labels(page: Page, value: Decimal) -> bool:
    """Where labels and figures come in separate runs, "Total" may have been paired with a part of a larger sum."""
    total = page.statement.total
    return bool(total and total.value < value and total.label and total.label.position in ("stacked", "below"))


def _accounted_for(subject: Subject[Invoice], page: Page, own: Figure | None) -> str | None:
    """The check by which the extraction explains what the page leaves open, if it does."""
    invoice, statement, value = subject.document, page.statement, abs(subject.document.total)
    due, others = statement.due, [each.value for each in statement.rivals if each is not own]
    if due and own and due.value != own.value:
        is_plain = own.role == "grand_total" and statement.is_firm(own)
        is_the_largest = all(each == due.value or each < value for each in others)
        is_explained = due.value in _what_is_left(invoice) and (is_plain or is_the_largest)
        return "amount_due_mismatch" if is_explained else None
    holds_arrears = any(
        part in statement.account.brought_forward
        for part in (invoice.charges, *(line.amount for line in invoice.line_items))
    )
    is_labelled = page.amounts.labels(value, *TOTALS) and not any(map(statement.is_firm, statement.rivals))
    is_the_last = (due and own) or is_labelled or all(each < value for each in others)
    return "total_mismatch" if is_the_last and not holds_arrears and _adds_up(subject, page) else None


def _what_is_left(invoice: Invoice) -> set[Decimal | None]:
    left = abs(invoice.total) - abs(invoice.prepaid or ZERO) - abs(invoice.withheld or ZERO)
    return {invoice.amount_due and abs(invoice.amount_due), abs(left + (invoice.previous_balance or ZERO))}


def _adds_up(subject: Subject[Invoice], page: Page) -> bool:
    """Whether the extraction's own sum ties, and is made of two or more figures that the page prints."""
    invoice, figures = subject.document, subject.once(prove_identities)
    lines = [line.amount for line in invoice.line_items if line.amount]
    for route in (route for route in figures.routes["total_mismatch"] or () if route.ties):
        parts = {term.field: term.value for term in route.terms if term.value and term.value != route.stated}
        is_printed = all(
            field == "line_items"
            or page.amounts.has(part)
            or (field == "tax" and abs(part) in sums_of_rows(page, field))
            for field, part in parts.items()
        )
        is_of_lines = len(lines) > 1 and not figures.failed("line_sum_mismatch")
        if is_printed and (len(parts) > 1 or is_of_lines):
            return True
    return False
