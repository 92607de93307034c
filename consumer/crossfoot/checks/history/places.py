"""Where an extracted value stands on its page, in terms that stay the same from one bill of a supplier to the next."""

from collections.abc import Iterable, Sequence

from crossfoot.checks.frame import Subject
from crossfoot.checks.page.roles import standing
from crossfoot.checks.page.total_proof import places_of_total
from crossfoot.messages.invoice import Invoice
from crossfoot.page import Located, Page
from crossfoot.page.labels import Label
from crossfoot.page.roles import how_far_down
from crossfoot.policy.evidence import SCORED_FIELDS

_LONGEST_LABEL = 40
_MOST_PLACES = 6


def printed_at(subject: Subject[Invoice], page: Page, field: str) -> Sequence[Located]:
    if field in SCORED_FIELDS:
        found = standing(subject, field)
        return found.places if found else []
    invoice = subject.document
    if field == "due_date":
        return page.dates.find(invoice.due_date) if invoice.due_date else []
    if field == "purchase_order":
        return page.identifiers.find(invoice.purchase_order or "")
    return places_of_total(page, invoice) if field == "total" else []


def places_of(page: Page, field: str, places: Sequence[Located]) -> list[str]:
    """The labels under which a value stands; for a name, how far down."""
    if field.endswith("_name"):
        return [row_of(page, places[0])]
    if field == "total":
        return label_texts(getattr(place, "label", None) for place in places[-_MOST_PLACES:])
    return label_texts(next(page.labels.around(place), None) for place in places[:_MOST_PLACES])


def label_texts(labels: Iterable[Label | None]) -> list[str]:
    """The letters of each, since dates and counts change."""
    texts = (label.text[-_LONGEST_LABEL:] for label in labels if label)
    words = ("".join(each if each.isalpha() else " " for each in text) for text in texts)
    return sorted({" ".join(each.split()) for each in words} - {""})


def row_of(page: Page, place: Located) -> str:
    return how_far_down(page.grid.row_index(place.start))
