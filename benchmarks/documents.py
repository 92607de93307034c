"""Invoices of realistic length: about 2,400 characters of page, three to nine lines, and one in twelve misread."""

import random
from collections.abc import Iterator
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

SUPPLIERS = 1000
_PLACES = ("Ashford", "Bexley", "Calder", "Denholm", "Elgin", "Farrow", "Garnet", "Hale", "Irvine", "Wetherby")
_FAMILIES = ("Kemble", "Lomax", "Munro", "Nesbitt", "Oakes", "Prentice", "Quigley", "Rudd", "Stroud", "Tennant")
_TRADES = (
    "Bearings",
    "Coatings",
    "Freight",
    "Glazing",
    "Hydraulics",
    "Joinery",
    "Optics",
    "Plastics",
    "Tools",
    "Valves",
)
_GOODS = (
    "Flanged bearing unit, cast iron",
    "Hydraulic hose assembly, crimped",
    "On-site service, standard rate",
    "Pallet wrap, clear, heavy duty",
    "Stainless fasteners, mixed box",
    "Calibration with certificate",
    "Replacement seal kit",
)
_TERMS = """Terms and conditions
Goods remain the property of the seller until paid for in full. Claims for shortage or damage must be made in
writing within 7 days of delivery, quoting the delivery note. Returns are accepted only by prior agreement and in
their original packaging, and may be subject to a restocking fee. We reserve the right to charge statutory interest
and recovery costs on accounts that are overdue. Please quote our reference with your remittance so that we can
allocate it promptly. We will never tell you of a change to our bank details by email alone: if you receive such a
message, telephone our accounts office on the number that you already hold. Our full conditions of sale are printed
overleaf and are available on request. Thank you for your business.
"""


def invoices(start: int, count: int, tenants: int = 24) -> Iterator[dict[str, Any]]:
    """The same serial always gives the same event."""
    for serial in range(start, start + count):
        rng = random.Random(serial)
        extraction = _extraction(serial, rng)
        event = {"event_id": f"{rng.getrandbits(96):024x}", "tenant": f"tenant-{serial % tenants}"}
        event |= {"extractor": "bench-1", "source_text": _page(extraction, rng)}
        if rng.random() < 1 / 12:
            extraction["total"] = str(Decimal(extraction["total"]) * 10)
        yield event | {"document_id": event["event_id"], "extraction": extraction}


def _extraction(serial: int, rng: random.Random) -> dict[str, Any]:
    supplier = rng.randrange(SUPPLIERS)
    first, second, trade = _PLACES[supplier % 10], _FAMILIES[supplier // 10 % 10], _TRADES[supplier // 100]
    day = date(2025, 1, 1) + timedelta(days=serial // 3000 + rng.randrange(20))
    lines = []
    for _ in range(rng.randint(3, 9)):
        quantity, price = rng.randint(1, 40), Decimal(rng.randrange(150, 60_000)).scaleb(-2)
        line = {"description": rng.choice(_GOODS), "quantity": str(quantity), "unit_price": str(price)}
        lines.append(line | {"amount": str(quantity * price)})
    subtotal = sum(Decimal(line["amount"]) for line in lines)
    tax = (subtotal / 5).quantize(Decimal("0.01"))
    account = f"{supplier + 40_000_000:018}"
    return {
        "supplier_name": f"{first} & {second} {trade} Ltd",
        "iban": f"DE{98 - int(account + '131400') % 97:02}{account}",
        "customer_name": "Northgate Engineering Ltd",
        "invoice_number": f"INV-{serial + 1000}",
        "invoice_date": day.isoformat(),
        "due_date": (day + timedelta(days=30)).isoformat(),
        "currency": "EUR",
        "line_items": lines,
        "subtotal": str(subtotal),
        "tax": str(tax),
        "total": str(subtotal + tax),
    }


def _page(fields: dict[str, Any], rng: random.Random) -> str:
    def money(name: str, source: dict[str, Any] = fields) -> str:
        return f"{Decimal(source[name]):>14,.2f}"

    def day(name: str) -> str:
        return date.fromisoformat(fields[name]).strftime("%d %B %Y")

    rows = "\n".join(
        f"{line['description']:<40}{line['quantity']:>6}{money('unit_price', line)}{money('amount', line)}"
        for line in fields["line_items"]
    )
    return f"""{fields["supplier_name"]}
Unit {rng.randint(1, 60)}, {rng.choice(_PLACES)} Business Park, Dublin {rng.randint(1, 24)}, Ireland
Telephone 01 {rng.randrange(200, 999)} {rng.randrange(1000, 9999)}    accounts@example.com

INVOICE

Bill to:                                Invoice number: {fields["invoice_number"]}
{fields["customer_name"]:<40}Invoice date: {day("invoice_date")}
18 Foundry Lane                         Due date: {day("due_date")}
Limerick, Ireland                       Delivery note: DN{rng.randrange(10**6):06}

{"Description":<40}{"Qty":>6}{"Unit price":>14}{"Amount":>14}
{rows}

{"Subtotal":>60}{money("subtotal")}
{"VAT 20%":>60}{money("tax")}
{"Total EUR":>60}{money("total")}

Please pay by bank transfer within 30 days.
IBAN: {fields["iban"]}

{_TERMS}"""
