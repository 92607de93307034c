from crossfoot.checks.frame import Findings, Subject, check
from crossfoot.checks.page.findings import shown
from crossfoot.checks.page.roles import standing
from crossfoot.messages.event import PAYABLE_TYPES
from crossfoot.messages.finding import Finding
from crossfoot.messages.invoice import Invoice
from crossfoot.page import Located, Page
from crossfoot.page.candidates import Candidate
from crossfoot.page.meanings import TOTALS

_OWN = ("label_own", "label_own_title")


@check(document_types=PAYABLE_TYPES, asks_for_a_look=True)
def second_document(subject: Subject[Invoice]) -> Findings:
    """The text holds another bill: a second number under the same label as the first, with a total of its own.

    Two invoices were scanned as one, and the other would never be booked.

    Cannot see: a second bill without a labelled number or total, or one whose number has another label.
    """
    page, own = subject.page, standing(subject, "invoice_number")
    if page is None or own is None or (ours := _labelled(page, own.candidate)) is None:
        return None
    candidates = page.candidates("invoice_number")
    for other in candidates.likely():
        theirs = None if candidates.are_alike(own.candidate, other) else _labelled(page, other)
        if theirs and theirs[1] == ours[1] and _each_has_a_total(page, ours[0], theirs[0]):
            message = f'the text also holds document "{shown(page, theirs[0])}", with a total of its own'
            return [Finding(message=message, span=page.span(theirs[0]), detected_pattern="second_bill")]
    return []


def _labelled(page: Page, candidate: Candidate) -> tuple[Located, str] | None:
    """The place of a number that is labelled as a document's own, and the label. A priced row only lists a bill."""
    found = next((candidate.labelled[name] for name in _OWN if name in candidate.labelled), None)
    if found is None or page.grid.is_priced(page.grid.row_index(found[0].start)):
        return None
    return found[0], found[1].text


def _each_has_a_total(page: Page, one: Located, other: Located) -> bool:
    first, second = sorted((one.start, other.start))
    totals = [figure.start for figure in page.amounts.labelled(*TOTALS) if figure.is_exact and figure.value]
    return any(first < start < second for start in totals) and any(start > second for start in totals)
