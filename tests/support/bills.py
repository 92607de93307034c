"""Plain bills for the register, whose page prints each field that is extracted."""

import itertools

IBAN, OTHER_IBAN = "NL91ABNA0417164300", "FR1420041010050500013M02606"
_USUAL = {"supplier_name": "Marlin Castings Ltd", "invoice_number": "58213", "invoice_date": "2026-02-17"}
_LABELS = {
    "invoice_number": "{} number",
    "invoice_date": "{} date",
    "customer_name": "Bill to",
    "supplier_tax_id": "VAT no.",
    "customer_tax_id": "Customer VAT no.",
    "purchase_order": "Purchase order",
    "iban": "IBAN",
}
_ids = itertools.count(1)


def bill(*, more="", kind="invoice", unread=(), read_as=None, tenant="default", **fields):
    """`more` is further text on the page, and `unread` names printed fields that the extraction lacks."""
    fields, title = _USUAL | {"total": "690.00", "currency": "EUR"} | fields, kind.replace("_", " ").capitalize()
    rows = [fields["supplier_name"], "2 Foundry Lane", "", title.upper()]
    rows += [f"{label.format(title)}: {fields[name]}" for name, label in _LABELS.items() if name in fields]
    page = "\n".join([*rows, f"Total {fields['currency']} {fields['total']}", more])
    extraction = {name: value for name, value in fields.items() if name not in unread} | (read_as or {})
    envelope = {"event_id": f"bill-{next(_ids)}", "tenant": tenant, "document_type": kind}
    return envelope | {"source_text": page, "extraction": extraction}


def later(months=1, **fields):
    """Another bill of the same supplier."""
    return bill(**{"invoice_number": str(58213 + 100 * months), "invoice_date": f"2026-{2 + months:02}-17"} | fields)


def book(pipeline, event):
    entry = pipeline.send(event)
    return entry if entry.verdict.status == "accept" else pipeline.answer(entry, "confirm", override="seen")


def failed(entry):
    return [(each.check, each.detected_pattern) for each in entry.verdict.findings]
