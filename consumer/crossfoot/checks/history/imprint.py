"""All that history needs of a page. The check stage takes it, so that the register need not read pages."""

from itertools import islice

from pydantic import Field

from crossfoot.checks.frame import Subject
from crossfoot.checks.history.doubts import Doubt, doubt_of
from crossfoot.checks.history.places import label_texts, places_of, printed_at, row_of
from crossfoot.checks.page.payment_unclear import stated_method
from crossfoot.messages.finding import Finding, Span
from crossfoot.messages.invoice import Invoice
from crossfoot.messages.values import Model
from crossfoot.page import Page
from crossfoot.page.payees import PayeeKind, accounts_on, payees_on
from crossfoot.page.subjects import cited_numbers, customer_account_on, period_of, replaced_numbers, shipments_on
from crossfoot.text import jsontext
from crossfoot.text.folding import squeezed
from crossfoot.text.names import number_key

_LABELLED = ("total", "invoice_date", "invoice_number")
_FEWEST_CHARACTERS = 40
_LONGEST_NAME = 120
_MOST_ORDERS = 6
_MOST_OTHERS = 30
_MOST_NAMES = 8


class Payee(Model):
    """Something that the page says about whom to pay."""

    kind: PayeeKind
    key: str
    """Its kind and a digest, which is the same where another page says the same."""
    words: str
    span: Span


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


def imprint_of(subject: Subject[Invoice], findings: list[Finding]) -> Imprint | None:
    page, invoice = subject.page, subject.document
    if page is None:
        return None
    letters = squeezed(page.grid.text)
    is_a_receipt = subject.event.document_type == "receipt"
    cited = cited_numbers(page, "invoice", "order", "unclear", "other") if is_a_receipt else replaced_numbers(page)
    found = {field: each for field in (*_LABELLED, "supplier_name") if (each := printed_at(subject, page, field))}
    places = {field: places_of(page, field, each) for field, each in found.items()}
    names = islice(page.parties.at_the_head(), _MOST_NAMES)
    imprint = Imprint(
        digest=jsontext.digest(letters) if len(letters) >= _FEWEST_CHARACTERS else None,
        # Till slips are often misread, and only an IBAN has check digits.
        accounts=[each for each in accounts_on(page) if not (is_a_receipt and "/" in each)],
        cited=sorted({key for key in map(number_key, cited) if key} - {number_key(invoice.invoice_number or "")}),
        orders=[] if invoice.purchase_order else _orders(page),
        places=places,
        doubts=[doubt for finding in findings if (doubt := doubt_of(subject, page, finding))],
        other_labels={field: _other_labels(page, field, places[field]) for field in _LABELLED if field in places},
        other_names={page.printed(each)[:_LONGEST_NAME]: row_of(page, each) for each in names},
    )
    if subject.event.document_type == "invoice":
        stated = subject.once(stated_method)
        imprint.payment = stated and stated.method + "?" * (not stated.is_clear)
        imprint.payees, imprint.subjects = _payees(page, invoice, imprint.accounts), _subjects(page, invoice)
    return imprint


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
        labels = label_texts(figure.label for figure in page.amounts.ending_rows[-_MOST_OTHERS:])
    elif field == "invoice_date":
        labels = label_texts(page.date_roles.labels())
    else:
        labels = label_texts(each.label for each in page.number_roles.labelled)
    return [label for label in labels if label not in own][:_MOST_OTHERS]
