"""Lays a sale out as a till receipt."""

from decimal import Decimal

from tests.synthetic.printer import Band, Block, Printer, Row, lines

ITEM_STYLES = ("count_first", "figures_below", "figures_above", "columns", "price_if_several")


def lay_out_receipt(p: Printer, style: str) -> list[Band]:
    fields, words = p.fields, p.words
    if p.chance(0.6):
        fields["supplier_name"] = fields["supplier_name"].upper()
    head = [fields["supplier_name"], *words.address(), p.phone(), *p.tax_id()]
    if p.chance(0.2):
        head.insert(p.rng.randrange(2), p.other_name(words.words["slogan"]))
    time = f"{p.rng.randrange(7, 23):02}:{p.rng.randrange(60):02}"
    facts = [
        [f"{p.label('receipt_number')} {fields['invoice_number']}"],
        [f"{p.label('short_date')} " * p.chance(0.5) + p.date(fields["invoice_date"]), time],
        [
            f"{p.label('till')} {p.other_code('1#|0##|1#####')}",
            f"{p.label('cashier')} {p.other_name(words.words['people'])}",
        ],
    ]
    p.rng.shuffle(facts)
    items = Block(_items(p, style), headed=style == "columns")
    body = [items, Block(_totals(p))]
    body.insert(0 if p.chance(0.7) else 2, Block([[*row, ""][:2] for row in facts]))
    blocks = [lines(head + [words["receipt"]] * p.chance(0.6)), *body, lines([p.other_name(words.words["farewell"])])]
    return [[block] for block in blocks]


def _items(p: Printer, style: str) -> list[Row]:
    rows = [[p.words[key] for key in ("description", "quantity", "unit_price", "amount")]] * (style == "columns")
    times, tax_code = p.words.pick("x|@|X|*"), p.words.pick("|| A| T")
    for item in p.fields["line_items"]:
        name, count, price = item["description"], p.number(item["quantity"]), p.money(item["unit_price"])
        amount, product = p.money(item["amount"]) + tax_code, f"  {count} {times} {price}"
        if style == "columns":
            rows.append([name, count, price, amount])
        elif style == "count_first":
            rows.append([f"{count} {name}", amount])
            del item["unit_price"]
        elif style == "figures_below":
            rows += [[name, ""], [product, amount]]
        elif item["quantity"] == 1:
            rows.append([name, amount])
            del item["unit_price"], item["quantity"]
        else:
            rows += [[name, amount], [product, ""]][:: -1 if style == "figures_above" else 1]
    return rows


def _totals(p: Printer) -> list[Row]:
    fields, words, total = p.fields, p.words, p.fields["total"]
    taxes = [[p.tax_label(index), p.money(tax["amount"])] for index, tax in enumerate(fields["tax_lines"])]
    for tax in fields["tax_lines"]:
        del tax["base"]
    rows = [[words["subtotal"], p.money(fields["subtotal"])], *taxes] if "subtotal" in fields else []
    if "rounding" in fields:
        rows.append([words["rounding"], p.money(fields["rounding"])])
    rows.append([words["total" if p.chance(0.8) else "payable"], p.money(total, symbol=p.chance(0.7))])
    if p.chance(0.5):
        rows.append([words["card"], p.money(total)])
    else:
        note = Decimal(p.rng.choice((5, 10, 50)) * words.country.get("scale", 1))
        tendered = (total // note + 1) * note
        rows += [[words["cash"], p.other_amount(tendered)], [words["change"], p.other_amount(tendered - total)]]
    if "subtotal" not in fields:
        rows += [[f"{words['included']} {label}", amount] for label, amount in taxes]
    return rows
