"""All that history needs of a page. The check stage takes it, so that the register need not read pages."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice

from pydantic import Field

from crossfoot.checks import Finding, Invoice, Page, Subject
from crossfoot.checks.page.evidence import standing
from crossfoot.checks.page.payment_unclear import stated_method
from crossfoot.checks.page.total_role_mismatch import places_of_total
from crossfoot.messages.finding import Span
from crossfoot.messages.values import Model
from crossfoot.page import Located
from crossfoot.page.labels import Label
from crossfoot.page.payees import PayeeKind, accounts_on, payees_on
from crossfoot.page.roles import how_far_down
from crossfoot.page.subjects import cited_numbers, customer_account_on, period_of, replaced_numbers, shipments_on
from crossfoot.policy.evidence import SCORED_FIELDS
from crossfoot.text import jsontext
from crossfoot.text.folding import squeezed
from crossfoot.text.names import number_key

_LABELLED = ("total", "invoice_date", "invoice_number")
_FEWEST_CHARACTERS = 40
_LONGEST_NAME = 120
_MOST_ORDERS = 6
_MOST_OTHERS = 30
_MOST_NAMES = 8
_OF_A_ROLE = frozenset({"value_unproven", "date_role_mismatch", "number_role_mismatch"})
_IN_THE_SAME_WORDS = frozenset(
    {"supplier_role_mismatch", "customer_role_mismatch", "supplier_not_on_page", "customer_not_on_page"}
    | {"document_type_mismatch", "marked_not_payable", "identifier_checksum", "buyer_mismatch", "value_unproven"}
)
_BY_THE_PAGES_WORDS = frozenset({"payment_unclear", "line_column_mismatch", "line_row_mismatch"})
_NEVER = frozenset({"settled", "do_not_pay", "cancelled", "check_crashed"})
_LETTERS = re.compile(r"[^\W\d_]+")
_NEAR = 4
_LONGEST_LABEL = 40
_MOST_PLACES = 6


class Payee(Model):
    """Something that the page says about whom to pay."""

    kind: PayeeKind
    key: str
    """Its kind and a digest, which is the same where another page says the same."""
    words: str
    span: Span


class Dismissible(Model):
    """A finding that a person can dismiss for a supplier."""

    check: str
    field: str
    pattern: str | None = None
    form: str
    """A digest of the situation. Another page has the same finding if it has the same digest."""


class PageFacts(Model):
    digest: str | None = None
    """Of the page's letters and digits."""
    accounts: list[str] = Field(default_factory=list)
    cited: list[str] = Field(default_factory=list)
    """The bills that it replaces or, on a receipt, may settle."""
    orders: list[str] = Field(default_factory=list)
    places: dict[str, list[str]] = Field(default_factory=dict)
    """By field, the labels under which its value stands; for the supplier's name, how far down."""
    doubts: list[Dismissible] = Field(default_factory=list)
    payees: list[Payee] | None = None
    """None where they were not looked for: on another type of document, and before release 3.0."""
    payment: str | None = None
    """How the page says that it is paid, with a question mark if that is unclear."""
    subjects: list[str] = Field(default_factory=list)
    """What it is for: shipments, a period and, if it has no number, the buyer's account."""
    other_labels: dict[str, list[str]] = Field(default_factory=dict)
    """By field, the labels of its rivals. Neither these nor the next are kept in the journal."""
    other_names: dict[str, str] = Field(default_factory=dict)
    """The first names on the page, each with how far down it stands."""


def page_facts_of(subject: Subject[Invoice], findings: list[Finding]) -> PageFacts | None:
    page, invoice = subject.page, subject.document
    if page is None:
        return None
    letters = squeezed(page.grid.text)
    is_a_receipt = subject.event.document_type == "receipt"
    cited = (
        cited_numbers(page, "invoice", "order", "unclear", "other")
        if is_a_receipt
        else replaced_numbers(page, invoice.invoice_number or "")
    )
    found = {field: each for field in (*_LABELLED, "supplier_name") if (each := _printed_at(subject, page, field))}
    places = {field: _places_of(page, field, each) for field, each in found.items()}
    names = islice(page.parties.at_the_head(), _MOST_NAMES)
    facts = PageFacts(
        digest=jsontext.digest(letters) if len(letters) >= _FEWEST_CHARACTERS else None,
        # Till slips are often misread, and only an IBAN has check digits.
        accounts=[each for each in accounts_on(page) if not (is_a_receipt and "/" in each)],
        cited=sorted({key for key in map(number_key, cited) if key} - {number_key(invoice.invoice_number or "")}),
        orders=[] if invoice.purchase_order else _orders(page),
        places=places,
        doubts=[form for finding in findings if (form := _dismissible(subject, page, finding))],
        other_labels={field: _other_labels(page, field, places[field]) for field in _LABELLED if field in places},
        other_names={page.printed(each)[:_LONGEST_NAME]: _row_of(page, each) for each in names},
    )
    if subject.event.document_type == "invoice":
        stated = subject.once(stated_method)
        facts.payment = stated and stated.method + "?" * (not stated.is_clear)
        facts.payees, facts.subjects = _payees(page, invoice, facts.accounts), _subjects(page, invoice)
    return facts


def _payees(page: Page, invoice: Invoice, accounts: list[str]) -> list[Payee]:
    """An account that has a label is the other checks', and a number that holds the bill's own is a reference."""
    number, known = squeezed(invoice.invoice_number or "").lstrip("0"), " ".join(accounts)
    found = payees_on(page, invoice.supplier_name or "")
    return [
        Payee(
            kind=each.kind,
            key=f"{each.kind} {jsontext.digest(each.key)[:16]}",
            words=page.printed(each),
            span=page.span(each),
        )
        for each in found
        if each.kind != "account" or not (each.key in known or (number and number in each.key))
    ]


def _subjects(page: Page, invoice: Invoice) -> list[str]:
    period = period_of(page, invoice.invoice_date) if invoice.invoice_date else None
    account = None if invoice.invoice_number else customer_account_on(page)
    subjects = [*(("shipment", each) for each in shipments_on(page)), ("period", period), ("account", account)]
    return [f"{kind} {each}" for kind, each in subjects if each]


def _orders(page: Page) -> list[str]:
    return list(dict.fromkeys(page.printed(each.place) for each in page.number_roles.orders))[:_MOST_ORDERS]


def _other_labels(page: Page, field: str, own: list[str]) -> list[str]:
    if field == "total":
        labels = _label_texts(figure.label for figure in page.amounts.ending_rows[-_MOST_OTHERS:])
    elif field == "invoice_date":
        labels = _label_texts(page.date_roles.labels())
    else:
        labels = _label_texts(each.label for each in page.number_roles.labelled)
    return [label for label in labels if label not in own][:_MOST_OTHERS]


def _dismissible(subject: Subject[Invoice], page: Page, finding: Finding) -> Dismissible | None:
    """None for a fault in the money, which a person may override but which teaches nothing."""
    field, pattern = finding.field, finding.detected_pattern
    if finding.shadow or field is None or pattern in _NEVER or not (form := _situation(subject, page, finding, field)):
        return None
    digest = jsontext.digest(finding.check, field.rpartition("]")[2], pattern, form)[:16]
    return Dismissible(check=finding.check, field=field, pattern=pattern, form=digest)


def _situation(subject: Subject[Invoice], page: Page, finding: Finding, field: str) -> list[object] | None:
    check, invoice = finding.check, subject.document
    if field == "total":
        return _around_the_total(subject, page) if check == "value_unproven" else None
    if field == "currency":  # a mark or a stated currency settles it, and a new one is new evidence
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
    if check in _OF_A_ROLE and not field.endswith("_name") and (found := _printed_at(subject, page, field)):
        return [_places_of(page, field, found), _row_of(page, found[0]), finding.expected is None]
    if check in _BY_THE_PAGES_WORDS:
        words = page.original[finding.span.start : finding.span.end] if finding.span else ""
        is_answered = finding.detected_pattern == "unclear"  # whichever way the person has answered
        return [_letters_of(words), _letters_of("" if is_answered else (finding.found or "").casefold())]
    if field == "document_type":  # a bill is never taken for its own credit note on trust
        concerns_a_credit = "credit" in f"{finding.detected_pattern} {finding.expected} {finding.found}"
        return None if concerns_a_credit else [finding.message]
    return [finding.message] if check in _IN_THE_SAME_WORDS and field != "iban" else None


def _around_the_total(subject: Subject[Invoice], page: Page) -> list[object]:
    """Its label, those of its rivals and of the figures near it, and which of them are larger."""
    own, total = _printed_at(subject, page, "total"), abs(subject.document.total)
    rows = page.amounts.ending_rows
    index = max((at for at, each in enumerate(rows) if each.start <= own[-1].start), default=0)
    before = [each for each in rows[max(0, index - _NEAR) : index] if each.role or each.value > total]
    near = [*before, *rows[index + 1 : index + 1 + _NEAR], *page.statement.rivals]
    return [_places_of(page, "total", own), [(_label_texts([each.label]), each.value > total) for each in near]]


def _printed_at(subject: Subject[Invoice], page: Page, field: str) -> Sequence[Located]:
    if field in SCORED_FIELDS:
        found = subject.once(standing, field)
        return found.places if found else []
    invoice = subject.document
    if field == "due_date":
        return page.dates.find(invoice.due_date) if invoice.due_date else []
    if field == "purchase_order":
        return page.identifiers.find(invoice.purchase_order or "")
    return places_of_total(page, invoice) if field == "total" else []


def _places_of(page: Page, field: str, places: Sequence[Located]) -> list[str]:
    """The labels under which a value stands; for a name, how far down."""
    if field.endswith("_name"):
        return [_row_of(page, places[0])]
    if field == "total":
        return _label_texts(getattr(place, "label", None) for place in places[-_MOST_PLACES:])
    return _label_texts(next(page.labels.around(place), None) for place in places[:_MOST_PLACES])


def _label_texts(labels: Iterable[Label | None]) -> list[str]:
    return sorted({_letters_of(label.text[-_LONGEST_LABEL:]) for label in labels if label} - {""})


def _letters_of(text: str) -> str:
    """Leaves out the dates and counts, which change from one bill to the next."""
    return " ".join(_LETTERS.findall(text))


def _row_of(page: Page, place: Located) -> str:
    return how_far_down(page.grid.row_index(place.start))
