"""Lays a sale out as a trade invoice."""

import re
import textwrap
from decimal import Decimal

from tests.synthetic.printer import Band, Block, Printer, Row, lines

HEADS = ("letterhead", "window", "two_parties", "strip", "footer_only", "title_first")


def lay_out_invoice(p: Printer, head: str) -> list[Band]:
    in_footer = head == "footer_only" or p.chance(0.4)
    supplier = [p.fields["supplier_name"], *p.words.address(), p.phone()]
    if p.chance(0.25):
        supplier.insert(1, p.other_name(p.words.words["slogan"]))
    if p.chance(0.5):
        supplier.append(f"info@{re.sub('[^a-z]', '', supplier[0].lower())[:12]}.example")
    bands = _head(p, head, supplier + ([] if in_footer else p.tax_id()))
    if p.sale.document_type == "invoice" and p.chance(0.1):
        bands.append([_settled_balance(p)])
    bands += _table(p) + _totals(p)
    bands.append([lines(_terms(p))])
    footer = [lines(supplier[:4] + p.tax_id())] if in_footer else []
    return [*bands, footer + [lines(_bank(p))] * (p.sale.document_type == "invoice")]


def _head(p: Printer, head: str, supplier_lines: list[str]) -> list[Band]:
    title, facts = p.words[p.sale.document_type], _facts(p)
    if p.chance(0.25):
        title += " " + facts.pop(0)[1]
    heading, supplier = lines([title]), lines(supplier_lines)
    buyer = [p.fields["customer_name"], *p.words.address()]
    if p.chance(0.25):
        buyer.append(f"{p.label('customer_tax_id')} {p.decoy('tax_id', p.words.tax_id())}")
    customer = lines([p.label("customer"), *buyer])
    site = p.decoy("name", p.words.firms(p.words.words["buyers"])[0]) if p.chance(0.15) else buyer[0]
    delivery = [lines([p.label("delivery"), site, *p.words.address()])] * (site != buyer[0] or p.chance(0.2))
    pairs = Block([[label + p.colon, value] for label, value in facts])
    if p.chance(0.3):
        pairs = lines([" ".join(row) for row in pairs.rows])
    match head:
        case "letterhead":
            return [[supplier, heading], [customer, *delivery, pairs]]
        case "window":  # the buyer's address has no heading, and stands below the sender's in small type
            sender = " · ".join(supplier_lines[:3])
            return [[lines([""]), supplier], [lines([sender, *buyer]), pairs], [heading]]
        case "two_parties":
            parties = [lines([p.label("supplier"), *supplier_lines]), customer]
            return [[heading], [pairs], parties[:: p.rng.choice((1, 1, -1))], delivery]
        case "strip":
            strips = [facts[start : start + 5] for start in range(0, len(facts), 5)]
            tables = [[Block([list(row) for row in zip(*strip, strict=True)], headed=True)] for strip in strips]
            return [[supplier, heading], [customer, *delivery], *tables]
        case "footer_only":  # the letterhead is a picture
            return [[heading], [customer if p.chance(0.6) else lines(buyer), pairs], delivery]
        case _:
            return [[heading], [pairs, supplier], [customer, *delivery]]


def _facts(p: Printer) -> list[Row]:
    """Labels and values of the head, the document's number first."""
    fields, words, credit = p.fields, p.words, p.sale.document_type == "credit_note"
    number = [words["credit_number" if credit else "number"], fields["invoice_number"]]
    issued = [words["short_date" if credit else "date"], p.date(fields["invoice_date"])]
    rest = [[label, p.other_code()] for label in words.several(words.words["other_number"], p.rng.randrange(4))]
    for label in words.several(words.words["other_date"], p.rng.randrange(3)):
        rest.append([label, p.other_date(-p.rng.randrange(1, 25))])
    if "due_date" in fields:
        rest.append([words["due_date"], p.date(fields["due_date"])])
    if "purchase_order" in fields:
        rest.append([words["order"], fields["purchase_order"]])
    if p.chance(0.35):
        rest.append([words["contact"], p.other_name(words.words["people"])])
    if p.chance(0.1):
        rest.append([words["carrier"], p.other_name("Swiftway Express|TransEuro Cargo|Parcelink Ltd")])
    p.rng.shuffle(rest)
    rest.insert(0 if p.chance(0.7) else p.rng.randint(0, len(rest)), issued)
    return [number, *rest]


def _settled_balance(p: Printer) -> Block:
    last = p.sale.share(p.fields["total"], p.rng.randrange(55, 95))
    return Block([[p.label("previous"), p.other_amount(last)], [p.label("previous_paid"), p.money(-last)]])


def _columns(p: Printer) -> list[tuple[str, list[str]]]:
    """Each column's heading and cells."""
    items, words, symbol = p.fields["line_items"], p.words, p.chance(0.3)
    counted = words.pick("0.###|0.###|0.00")
    quantities = [p.number(item["quantity"], counted) for item in items]
    quantity = [(words["quantity"], quantities)]
    if p.chance(0.08):
        quantity.insert(
            0, (words["ordered"], [p.number(i["quantity"] + p.rng.choice((0, 0, 2)), counted) for i in items])
        )
    if p.chance(0.3):
        quantity.append((words["unit"], [words.pick(words.words["units"]) for _ in items]))
    named = [(words["description"], [item["description"] for item in items])]
    if p.chance(0.35):
        shape = words.pick("??-####|1#####|???###|2#.###.##")
        named.insert(0, (words["code"], [p.other_code(shape) for _ in items]))
    price = [(words["unit_price"], [p.money(item["unit_price"], symbol=symbol) for item in items])]
    [columns] = p.rng.choices([named + quantity + price, quantity + named + price, named + price + quantity], [6, 2, 2])
    if p.chance(0.25):
        columns.insert(0, (words.pick("#|Pos.|No"), [str(n + 1) for n in range(len(items))]))
    if any(p.sale.discount_rates):
        columns.append((words["line_discount"], [f"{rate}%" if rate else "" for rate in p.sale.discount_rates]))
    columns.append((words["amount"], [p.money(item["amount"], symbol=symbol) for item in items]))
    if "tax_rate" in items[0]:
        rates = (f"{p.sale.tax_names[0]} %", [p.number(item["tax_rate"]) + "%" for item in items])
        columns.insert(len(columns) - p.chance(0.6), rates)
    return columns


def _table(p: Printer) -> list[Band]:
    columns, items = _columns(p), p.fields["line_items"]
    headings = [heading for heading, _ in columns]
    width, figures_last, noted = p.rng.choice((24, 36, 80)), p.chance(0.15), p.chance(0.15)
    printed = []
    for item, cells in zip(items, zip(*(cells for _, cells in columns), strict=True), strict=True):
        at = cells.index(item["description"])
        parts = textwrap.wrap(item["description"], width)
        rows = [[part if n == at else "" for n in range(len(cells))] for part in parts]
        rows[-figures_last] = [*cells[:at], parts[-figures_last], *cells[at + 1 :]]
        if noted and p.chance(0.6):
            rows.append([f"S/N {p.other_code()}" if n == at else "" for n in range(len(cells))])
        printed.append(rows)
    if len(items) < 5 or p.chance(0.7):
        return [[Block([headings, *(row for rows in printed for row in rows)], headed=True)]]
    so_far = Decimal(sum(item["amount"] for item in items[:3]))
    carried = Block([[p.words["carried"], p.other_amount(so_far)]], flush_right=True)
    first, second = ([headings, *(row for rows in part for row in rows)] for part in (printed[:3], printed[3:]))
    running_head = lines([f"{p.words[p.sale.document_type]} {p.fields['invoice_number']}", f"{p.words['page']} 2/2"])
    return [[Block(first, True)], [carried], [lines([f"{p.words['page']} 1/2"])], [running_head], [Block(second, True)]]


def _totals(p: Printer) -> list[Band]:
    fields, words, symbol, sign = p.fields, p.words, p.chance(0.4), p.rng.choice((1, -1))
    rows = [(words["subtotal"], fields["subtotal"])]
    rows += [(words[key], fields[key] * by) for key, by in (("discount", sign), ("charges", 1)) if key in fields]
    taxes, beside = fields.get("tax_lines", []), []
    if taxes and len(set(p.sale.tax_names)) == 1 and p.chance(0.3):
        summary = [[p.number(tax["rate"]) + "%", p.money(tax["base"]), p.money(tax["amount"])] for tax in taxes]
        beside = [Block([[words["rate"], words["base"], p.sale.tax_names[0]], *summary], headed=True)]
        rows.append((p.sale.tax_names[0], fields["tax"]))
    else:
        rows += [(p.tax_label(index), tax["amount"]) for index, tax in enumerate(taxes)]
        for tax in taxes:
            del tax["base"]
    settled = "amount_due" in fields
    rows.append((words["total" if settled or p.chance(0.7) else "payable"], fields["total"]))
    total_row = len(rows) - 1
    rows += [(words[key], fields[key] * sign) for key in ("prepaid", "withheld") if key in fields]
    if settled or (p.chance(0.15) and rows[-1][0] != words["payable"]):
        rows.append((words["payable"], fields.setdefault("amount_due", fields["total"])))
    cells = [[label, p.money(value, symbol=symbol or n >= total_row)] for n, (label, value) in enumerate(rows)]
    if not beside and p.chance(0.12):
        beside = [Block([[p.label("other_amount"), p.other_amount(Decimal(p.rng.randrange(20, 9000)))]])]
    if p.chance(0.12):
        return [beside, [Block([list(row) for row in zip(*cells, strict=True)], headed=True)]]
    return [[*beside, Block([[label + p.colon, value] for label, value in cells], flush_right=True)]]


def _terms(p: Printer) -> list[str]:
    fields, texts = p.fields, p.words.several(p.words.words["small_print"], p.rng.randrange(4))
    if "due_date" not in fields or p.chance(0.4):
        return texts
    terms, owed = p.words["terms"], fields.get("amount_due") or fields["total"]
    values = {
        "due": p.date(fields["due_date"]),
        "total": p.money(owed, symbol=True),
        "number": fields["invoice_number"],
    }
    if "{early}" in terms:
        values |= {"early": p.other_date(5), "reduced": p.other_amount(owed * Decimal("0.98"), symbol=True)}
    return [terms.format(**values), *texts]


def _bank(p: Printer) -> list[str]:
    bank = f"{p.label('bank')} {p.other_name(p.words.country['banks'])}"
    if iban := p.fields.get("iban"):
        shown = " ".join(textwrap.wrap(iban, 4)) if p.chance(0.7) else iban
        return [bank, f"IBAN{p.colon} {shown}", f"BIC{p.colon} {p.words.fill(f'????{iban[:2]}2?')}"]
    return [bank, f"A/C {p.other_code('1#######')}"] if p.chance(0.5) else []
