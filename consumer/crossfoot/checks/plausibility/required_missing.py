from collections.abc import Iterator
from typing import Any

from crossfoot.checks import DOCUMENT_TYPES, Findings, Subject, check, flag
from crossfoot.page.subjects import customer_account_on, shows_a_number


@check(document_types=DOCUMENT_TYPES)
def required_missing(subject: Subject[Any]) -> Findings:
    """A field that the policy requires for this type of document is absent, null or blank.

    A ledger cannot book an invoice without its supplier, and a duplicate cannot be found without its number. A bill
    whose page shows no number, as many for power and telephones do, goes by the buyer's account and its date instead.

    Cannot see: a placeholder such as "unknown" that stands in for the value; the page checks catch that.
    """
    required = subject.policy.required.of(subject.event.document_type)
    if not required:
        return None
    findings = []
    for path in (path for name in required for path in _absent(subject.document, name)):
        page = subject.page if path == "invoice_number" else None
        if page and shows_a_number(page):
            message = "invoice_number is missing, and the page prints one"
            findings.append(flag(path, "left_out", message))
        elif not (page and subject.document.invoice_date and customer_account_on(page)):
            findings.append(flag(path, "missing", f"{path} is required, and missing"))
    return findings


def _absent(part: object, name: str) -> Iterator[str]:
    """`line_items.amount` requires the amount of every line."""
    head, _, rest = name.partition(".")
    value = getattr(part, head, None)
    if value is None or value == []:
        yield head
    elif rest and isinstance(value, list):
        yield from (f"{head}[{index}].{path}" for index, item in enumerate(value) for path in _absent(item, rest))
    elif rest:
        yield from (f"{head}.{path}" for path in _absent(value, rest))
