from crossfoot.checks import PAYABLE_TYPES, Findings, Invoice, Page, Subject, check, flag
from crossfoot.checks.page import shown
from crossfoot.checks.page.evidence import standing
from crossfoot.page.figures import Figure
from crossfoot.page.lexicon import UNKNOWN
from crossfoot.page.meanings import DOCUMENTS, TOTALS
from crossfoot.page.roles import Labelled

_PLAIN_KINDS = (*DOCUMENTS, "number")


@check(document_types=PAYABLE_TYPES, asks_for_a_look=True)
def second_document(subject: Subject[Invoice]) -> Findings:
    """The text holds another bill: a second number that is labelled as a bill's own, with a total of its own.

    Two invoices were scanned as one, and the other would never be booked.

    Cannot see: a second bill without a labelled number or total.
    """
    page, own = subject.page, subject.once(standing, "invoice_number")
    if page is None or own is None or own.proof is None:
        return None
    totals = [figure for figure in page.amounts.labelled(*TOTALS) if figure.is_exact and figure.value]
    titles = page.phrases.of(*DOCUMENTS, in_compounds=True) if len(totals) > 1 else []
    is_first = bool(totals) and own.proof.place.start < totals[0].start
    between = [each for each in titles if totals[0].start * is_first < each.start < totals[-1].start]
    for other in page.number_roles.labelled_by(between):
        if other.label is None or page.number_roles.are_alike(other.place, own.places):
            continue
        if _each_has_a_total(page, totals, own.proof, Labelled(other.place, other.label)):
            message = f'the text also holds document "{shown(page, other.place)}", with a total of its own'
            return [flag(None, "second_bill", message, span=page.span(other.place))]
    return []


def _each_has_a_total(page: Page, totals: list[Figure], one: Labelled, other: Labelled) -> bool:
    """Under another label, the number may only be cited beside a slip that repeats the total."""
    first, second = sorted((one.place.start, other.place.start))
    upper = {figure.value for figure in totals if first < figure.start < second}
    lower = {figure.value for figure in totals if figure.start > second}
    are_plain = all(UNKNOWN not in page.vocabulary.read(each.label.text, _PLAIN_KINDS) for each in (one, other))
    starts_again = any(figure.start > second for figure in page.amounts.labelled("subtotal", "tax"))
    is_a_bill = one.label.text == other.label.text or (are_plain and starts_again and upper.isdisjoint(lower))
    return bool(upper and lower) and is_a_bill
