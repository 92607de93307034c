"""Small invoices whose page agrees with their extraction, unless a test says otherwise."""

import uuid
from decimal import Decimal
from random import Random
from string import ascii_lowercase


def invoice(document_id, *, number=None, total="120.00", read_as=None, event=None, **fields):
    """An event. `fields` are printed and extracted; `read_as` changes only the extraction, `event` the envelope."""
    net = (Decimal(total) / Decimal("1.2")).quantize(Decimal("0.01"))
    extraction = {
        "supplier_name": "Harbour Cranes Ltd",
        "invoice_number": number or f"HC-{document_id}".upper(),
        "invoice_date": "2026-03-17",
        "currency": "EUR",
        "line_items": [{"description": "Crane hire", "quantity": "1", "unit_price": str(net), "amount": str(net)}],
        "subtotal": str(net),
        "tax": str(Decimal(total) - net),
        "total": total,
    } | fields
    extraction = {name: value for name, value in extraction.items() if value is not None}
    envelope = {"event_id": f"{document_id}-{uuid.uuid4().hex[:8]}", "document_id": document_id} | (event or {})
    page = _page(extraction, envelope.get("document_type", "invoice"))
    if number is None and any(map(str.isdigit, document_id)):
        # In a series each bill is for other work, or d17 would look like d11 with a misread number.
        page += f"Hired for the {''.join(Random(document_id).choices(ascii_lowercase, k=12))} site\n"
    return {"source_text": page, "extraction": extraction | (read_as or {})} | envelope


def decision(verdict, outcome, corrections=None, **fields):
    """An answer to a verdict, as a review tool would send it."""
    return {
        "decision_id": uuid.uuid4().hex,
        "tenant": verdict.tenant,
        "document_id": verdict.document_id,
        "verdict_id": verdict.verdict_id,
        "reviewer": "ana",
        "outcome": outcome,
        "corrections": corrections or {},
    } | fields


def _page(extraction, document_type):
    title = document_type.replace("_", " ").capitalize()
    labels = {
        "supplier_tax_id": "VAT number",
        "invoice_number": f"{title} number",
        "invoice_date": f"{title} date",
        "purchase_order": "Purchase order",
        "iban": "IBAN",
    }
    lines = [extraction.get("supplier_name", ""), "4 Quay Road, Cork", "", title.upper()]
    lines += [f"{label}: {extraction[name]}" for name, label in labels.items() if name in extraction]
    lines += ["", "Description   Qty   Unit price   Amount"]
    for line in extraction.get("line_items", []):
        lines.append("   ".join(str(line[name]) for name in ("description", "quantity", "unit_price", "amount")))
    for name, label in (("subtotal", "Subtotal"), ("tax", "VAT"), ("total", "Total")):
        if name in extraction:
            lines.append(f"{label}   {extraction[name]} {extraction.get('currency', '')}")
    return "\n".join(lines) + "\n"
