"""CPU time of `verify` on long and awkward pages, at two sizes. Linear time shows as a growth of about 4.

python benchmarks/pages.py
"""

import gc
import time
from collections.abc import Callable
from typing import Any

import crossfoot

Event = dict[str, Any]

HEAD = "Harbour Cranes Ltd\nInvoice no. HC-2041\nInvoice date: 17 March 2026\nBill to: Osprey Foods Ltd\n"
FIELDS = {
    "supplier_name": "Harbour Cranes Ltd",
    "customer_name": "Osprey Foods Ltd",
    "invoice_number": "HC-2041",
    "invoice_date": "2026-03-17",
    "currency": "GBP",
}
WRONG = FIELDS | {"iban": "GB82WEST12345698765432", "due_date": "2026-04-16", "subtotal": "77.10", "total": "92.52"}
LINES = 5000
CHARACTERS = 1_000_000
GROWTH = 4


def invoice(lines: int, misread_by: int = 0) -> Event:
    """Fifty lines to a page, each page with its heading."""
    rows, items = [], []
    for index in range(lines):
        price = index + 3
        rows += [HEAD] * (index % 50 == 0)
        rows.append(f"02/03/2026   Shackle type {index}   2   {price:,}.50   {2 * price + 1:,}.00")
        amount = f"{2 * price + 1 + misread_by}.00"
        items.append({"description": f"Shackle {index}", "quantity": 2, "unit_price": f"{price}.50", "amount": amount})
    total = sum(2 * index + 7 for index in range(lines))
    page = "\n".join([*rows, f"Total £{total:,}.00"])
    return {"source_text": page, "extraction": FIELDS | {"line_items": items, "total": f"{total}.00"}}


def filled_with(text: str) -> Callable[[int], Event]:
    return lambda size: {"source_text": HEAD + text * (size // len(text)), "extraction": WRONG}


PAGES: dict[str, tuple[Callable[[int], Event], int]] = {
    "100 pages, 5,000 lines": (invoice, LINES),
    "the same, every line misread": (lambda lines: invoice(lines, misread_by=1), LINES),
    "1 MB of digits": (filled_with("1234567890"), CHARACTERS),
    "1 MB of figures on one line": (filled_with("92.52 1 250,00 "), CHARACTERS),
    "1 MB of totals": (filled_with("Total 92.52\nTax 1.10\n"), CHARACTERS),
    "1 MB of dates": (filled_with("03/04/2026 4 May 2026\n"), CHARACTERS),
    "1 MB of spaces": (filled_with(" "), CHARACTERS),
    "1 MB of one word": (filled_with("invoice"), CHARACTERS),
    "1 MB of full-width text": (filled_with("請求書　１２，０００円\n"), CHARACTERS // 3),
}


def seconds_for(event: Event) -> tuple[float, str]:
    gc.collect()  # of the last page, which is not this one's cost
    started = time.process_time()
    verdict = crossfoot.verify(event | {"event_id": "benchmark"})
    return time.process_time() - started, verdict.status


def main() -> None:
    seconds_for(invoice(1, misread_by=1))  # loads the vocabulary
    print(f"{'page':<32}{'verdict':<9}{'a quarter':>10}{'whole':>9}{'growth':>8}")
    for name, (make, size) in PAGES.items():
        (quarter, _), (whole, status) = seconds_for(make(size // GROWTH)), seconds_for(make(size))
        print(f"{name:<32}{status:<9}{quarter:>9.2f}s{whole:>8.2f}s{whole / quarter:>8.1f}", flush=True)


if __name__ == "__main__":
    main()
