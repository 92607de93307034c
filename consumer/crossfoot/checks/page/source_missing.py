from typing import Any

from crossfoot.checks import INVOICE_TYPES, Findings, Subject, check, flag


@check(document_types=INVOICE_TYPES | {"contract"}, asks_for_a_look=True)
def source_missing(subject: Subject[Any]) -> Findings:
    """The event has no page text.

    Without the page only the arithmetic can run, and a reading can add up and still be wrong.
    Turn it off for structured e-invoices, which have no page.

    Cannot see: a page that is cut short, or that belongs to another document.
    """
    if subject.text is not None:
        return []
    message = "there is no page text, so no value could be looked up"
    return [flag("source_text", "missing", message)]
