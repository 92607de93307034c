"""All that history needs of a page. The check stage takes it, so that the register need not read pages."""

from collections.abc import Iterable, Sequence
from itertools import islice

from pydantic import Field

from crossfoot.checks.frame import Subject
from crossfoot.checks.page.roles import standing
from crossfoot.checks.page.total_proof import places_of_total
from crossfoot.messages.finding import Finding
from crossfoot.messages.invoice import Invoice
from crossfoot.messages.values import Model
from crossfoot.page import Located, Page
from crossfoot.page.labels import Label
from crossfoot.page.roles.standing import how_far_down
from crossfoot.policy.evidence import SCORED_FIELDS
from crossfoot.text import jsontext
from crossfoot.text.folding import squeezed
from crossfoot.text.names import name_key, number_key

_LABELLED = ("total", "invoice_date", "invoice_number")
_ROLE_CHECKS = frozenset({"value_unproven", *(f"{each}_role_mismatch" for each in ("total", "date", "number"))})
_NAME_CHECKS = frozenset({"supplier_role_mismatch", "customer_role_mismatch"})
_FEWEST_CHARACTERS = 40
_LONGEST_LABEL = 40
_MOST_PLACES = 6
_MOST_OTHERS = 30
_MOST_NAMES = 8


class Doubt(Model):
    """A finding that a person can dismiss for a supplier."""

    check: str
    field: str
    pattern: str | None = None
    form: str
    """What must be the same on another page for it to be the same doubt."""


class Imprint(Model):
    digest: str | None = None
    """Of the page's letters and digits."""
    accounts: list[str] = Field(default_factory=list)
    cited: list[str] = Field(default_factory=list)
    """The bills that it replaces or, on a receipt, may settle."""
    orders: list[str] = Field(default_factory=list)
    places: dict[str, list[str]] = Field(default_factory=dict)
    """By field, the labels under which its value stands; for the supplier's name, how far down."""
    doubts: list[Doubt] = Field(default_factory=list)
    other_labels: dict[str, list[str]] = Field(default_factory=dict)
    """By field, the labels of its rivals. Neither these nor the next are kept in the journal."""
    other_names: dict[str, str] = Field(default_factory=dict)
    """The first names on the page, each with how far down it stands."""


def imprint_of(subject: Subject[Invoice], findings: list[Finding]) -> Imprint | None:
    page, invoice = subject.page, subject.document
    if page is None:
        return None
    letters, citations = squeezed(page.grid.text), page.citations
    is_a_receipt = subject.event.document_type == "receipt"
    cited = citations.labelled("invoice", "order", "unclear", "other") if is_a_receipt else citations.replaced()
    found = {field: each for field in (*_LABELLED, "supplier_name") if (each := _printed_at(subject, page, field))}
    places = {field: _places(page, field, each) for field, each in found.items()}
    names = islice(page.parties.at_the_head(), _MOST_NAMES)
    return Imprint(
        digest=jsontext.digest(letters) if len(letters) >= _FEWEST_CHARACTERS else None,
        # Till slips are often misread, and only an IBAN has check digits.
        accounts=[each for each in page.accounts.to_pay_into() if not (is_a_receipt and "/" in each)],
        cited=sorted({key for key in map(number_key, cited) if key} - {number_key(invoice.invoice_number or "")}),
        orders=[] if invoice.purchase_order else _orders(page),
        places=places,
        doubts=[doubt for finding in findings if not finding.shadow and (doubt := _doubt(subject, page, finding))],
        other_labels={field: _other_labels(page, field, places[field]) for field in _LABELLED if field in places},
        other_names={page.printed(each)[: _LONGEST_LABEL * 3]: _how_far_down(page, each) for each in names},
    )


def _orders(page: Page) -> list[str]:
    return list(dict.fromkeys(page.printed(each.place) for each in page.number_roles.orders))[:_MOST_PLACES]


def _printed_at(subject: Subject[Invoice], page: Page, field: str | None) -> Sequence[Located]:
    if field in SCORED_FIELDS:
        found = standing(subject, field)
        return found.places if found else []
    invoice = subject.document
    if field == "due_date":
        return page.dates.find(invoice.due_date) if invoice.due_date else []
    if field == "purchase_order":
        return page.identifiers.find(invoice.purchase_order or "")
    if field == "customer_name":
        return page.names.find(invoice.customer_name or "")
    return places_of_total(page, invoice) if field == "total" else []


def _places(page: Page, field: str, places: Sequence[Located]) -> list[str]:
    if field.endswith("_name"):
        return [_how_far_down(page, places[0])]
    if field == "total":
        return _texts(getattr(place, "label", None) for place in places[-_MOST_PLACES:])
    return _texts(next(page.labels.around(place), None) for place in places[:_MOST_PLACES])


def _other_labels(page: Page, field: str, own: list[str]) -> list[str]:
    if field == "total":
        labels = _texts(figure.label for figure in page.amounts.ending_rows[-_MOST_OTHERS:])
    elif field == "invoice_date":
        labels = _texts(page.date_roles.labels())
    else:
        labels = _texts(each.label for each in page.number_roles.labelled)
    return [label for label in labels if label not in own][:_MOST_OTHERS]


def _texts(labels: Iterable[Label | None]) -> list[str]:
    words = (
        "".join(each if each.isalpha() else " " for each in label.text[-_LONGEST_LABEL:]) for label in labels if label
    )
    return sorted({" ".join(each.split()) for each in words} - {""})


def _how_far_down(page: Page, place: Located) -> str:
    return how_far_down(page.grid.row_index(place.start))


def _doubt(subject: Subject[Invoice], page: Page, finding: Finding) -> Doubt | None:
    """Only doubts about a role, the order of a date or a currency. Arithmetic and presence are never in doubt."""
    field, check, invoice = finding.field, finding.check, subject.document
    found = _printed_at(subject, page, field)
    is_a_part = field == "total" and abs(invoice.total) in page.statement.explained
    if is_a_part or (field == "currency" and finding.span):
        return None  # the page's own sum, or the mark beside its total, leaves no doubt
    if field == "currency" and check in ("currency_not_on_page", "value_unproven"):
        form = [invoice.currency, finding.expected, finding.suggestion, finding.message]
    elif check == "date_ambiguous" and invoice.invoice_date:
        printed = page.dates.find(invoice.invoice_date)[0]
        form = [str(printed.days.index(invoice.invoice_date)), str(len(printed.days))]
    elif found and field and field.endswith("_name") and check in _NAME_CHECKS | _ROLE_CHECKS:
        form = [name_key(getattr(invoice, field))]
    elif found and field and check in _ROLE_CHECKS:
        # Without a label, a figure is known by its rank, and a date or a number by its row.
        larger = {each.value for each in page.amounts.figures if each.value > abs(invoice.total)}
        rank = str(min(len(larger), _MOST_PLACES)) if field == "total" else _how_far_down(page, found[0])
        form = [*_places(page, field, found), rank]
    else:
        return None
    pattern = finding.detected_pattern
    return Doubt(
        check=check, field=field or "", pattern=pattern, form=jsontext.digest(check, field, pattern, form)[:16]
    )
