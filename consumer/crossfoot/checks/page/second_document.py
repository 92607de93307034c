from crossfoot.checks.frame import Findings, Subject, check
from crossfoot.checks.page.findings import shown
from crossfoot.checks.page.roles import standing
from crossfoot.messages.event import PAYABLE_TYPES
from crossfoot.messages.finding import Finding
from crossfoot.messages.invoice import Invoice
from crossfoot.page import Located, Page
from crossfoot.page.candidates import Candidate
from crossfoot.page.meanings import DOCUMENTS, TOTALS
from crossfoot.page.vocabulary import UNKNOWN

_OWN = ("label_own", "label_own_title")
_PLAIN_KINDS = (*DOCUMENTS, "number")


@check(document_types=PAYABLE_TYPES, asks_for_a_look=True)
def second_document(subject: Subject[Invoice]) -> Findings:
    """The text holds another bill: a second number that is labelled as a bill's own, with a total of its own.

    Two invoices were scanned as one, and the other would never be booked.

    Cannot see: a second bill without a labelled number or total.
    """
    page, own = subject.page, standing(subject, "invoice_number")
    if page is None or own is None or (ours := _labelled(page, own.candidate)) is None:
        return None
    candidates = page.candidates("invoice_number")
    for other in candidates.likely():
        theirs = None if candidates.are_alike(own.candidate, other) else _labelled(page, other)
        if theirs and _each_has_a_total(page, ours, theirs):
            message = f'the text also holds document "{shown(page, theirs[0])}", with a total of its own'
            return [Finding(message=message, span=page.span(theirs[0]), detected_pattern="second_bill")]
    return []


def _labelled(page: Page, candidate: Candidate) -> tuple[Located, str] | None:
    """The place of a number that is labelled as a document's own, and the label. A priced row only lists a bill."""
    found = next((candidate.labelled[name] for name in _OWN if name in candidate.labelled), None)
    if found is None or page.grid.is_priced(page.grid.row_index(found[0].start)):
        return None
    return found[0], found[1].text


def _each_has_a_total(page: Page, one: tuple[Located, str], other: tuple[Located, str]) -> bool:
    """Under another label, the number may only be cited beside a slip that repeats the total."""
    first, second = sorted((one[0].start, other[0].start))
    totals = [figure for figure in page.amounts.labelled(*TOTALS) if figure.is_exact and figure.value]
    upper = {figure.value for figure in totals if first < figure.start < second}
    lower = {figure.value for figure in totals if figure.start > second}
    are_plain = all(UNKNOWN not in page.vocabulary.read(label, _PLAIN_KINDS) for _, label in (one, other))
    starts_again = any(figure.start > second for figure in page.amounts.labelled("subtotal", "tax"))
    return bool(upper and lower) and (one[1] == other[1] or (are_plain and starts_again and upper.isdisjoint(lower)))
