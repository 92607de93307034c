"""Turns labelled events into choices: for one field of one page, the signs of the right value and of wrong ones."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from crossfoot.checks.frame import Subject
from crossfoot.messages.event import PAYABLE_TYPES
from crossfoot.messages.invoice import Invoice
from crossfoot.page import Located, Page
from crossfoot.page.roles.wording import parts_of
from crossfoot.page.text import Place, overlap
from crossfoot.policy import Policy
from crossfoot.policy.evidence import ScoredField
from crossfoot.reports.calibration.labels import LabelledEvent
from crossfoot.text import jsontext
from crossfoot.text.names import name_key

Signs = tuple[str, ...]
_Signed = tuple[frozenset[str], Iterator[frozenset[str]]]

_MOST_WRONG = 60


class Choice(NamedTuple):
    field: ScoredField
    layout: str
    """Pages of one layout are never parted between fitting and testing."""
    weight: float
    right: Signs
    wrong: list[Signs]


def choices_in(examples: Iterable[LabelledEvent], policy: Policy) -> Iterator[Choice]:
    """A page counts once, however many readings of it there are."""
    seen = set()
    for example in examples:
        event = example.event
        if example.truth and event.document_type in PAYABLE_TYPES and event.source_text not in seen:
            seen.add(event.source_text)
            yield from _choices_on(
                Subject(event, Invoice.model_validate(example.truth), policy.for_tenant(event.tenant)), example.weight
            )


def _choices_on(subject: Subject[Invoice], weight: float) -> Iterator[Choice]:
    if (page := subject.page) is None:
        return
    fields: dict[ScoredField, _Signed | None] = {
        "invoice_date": _dates(page, subject.document),
        "invoice_number": _numbers(page, subject.document),
        "supplier_name": _names(page, subject.document),
    }
    for field, signed in fields.items():
        if signed:
            wrong = [tuple(sorted(each)) for each in islice(signed[1], _MOST_WRONG)]
            yield Choice(field, _layout_of(subject), weight, tuple(sorted(signed[0])), wrong)


def _dates(page: Page, truth: Invoice) -> _Signed | None:
    if truth.invoice_date is None or not page.dates.find(truth.invoice_date):
        return None
    others = {each.days[0] for each in page.dates.all if truth.invoice_date not in each.days}
    return page.date_roles.signs(truth.invoice_date), map(page.date_roles.signs, sorted(others))


def _numbers(page: Page, truth: Invoice) -> _Signed | None:
    if not (right := page.identifiers.find(truth.invoice_number or "")):
        return None
    codes = (token for token in page.tokens.all if token.kind in ("code", "integer") and not token.is_minor)
    others = map(page.identifiers.find, _others(page, codes, right))
    return page.number_roles.signs(right), (page.number_roles.signs(places) for places in others if places)


def _names(page: Page, truth: Invoice) -> _Signed | None:
    if not truth.supplier_name or not (right := page.names.find(truth.supplier_name)):
        return None
    cells = (cell for row in page.grid.rows for cell in row.cells)
    names = (Place(cell.start + start, cell.start + end) for cell in cells for start, end in parts_of(cell.text))
    others = (name for name in _others(page, names, right) if page.names.find(name))
    return page.parties.signs(truth.supplier_name), map(page.parties.signs, others)


def _others(page: Page, places: Iterable[Located], right: Sequence[Located]) -> Iterator[str]:
    """The different texts that stand anywhere but where the right value does."""
    wrong = (each for each in places if not any(overlap(each, own) for own in right))
    return iter(dict.fromkeys(page.grid.text[each.start : each.end] for each in islice(wrong, 4 * _MOST_WRONG)))


def _layout_of(subject: Subject[Invoice]) -> str:
    """`metadata.group` if there is one. Otherwise a supplier is taken to have one layout."""
    metadata, supplier = subject.event.metadata, subject.document.supplier_name
    group = metadata.get("group") if isinstance(metadata, dict) else None
    return jsontext.digest(group or (supplier and name_key(supplier)) or subject.text)
