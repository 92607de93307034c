"""Draws what was sold, by whom and for how much: the right extraction, before anything is printed."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from babel.numbers import get_currency_precision

from tests.synthetic.vocabulary import Vocabulary

Fields = dict[str, Any]

_NUMBERS = "INV-1####|1#####|{year}-0###|{year}/1##|??-{year}-####|1###|?1######|00##1#|9#########|??/1##/{year}|7##"
CODES = "1#####|??-####|4500######|?1####|2###|??1#####|1##-####|8#######"


@dataclass
class Sale:
    document_type: str
    trade: str
    fields: Fields
    """The extraction, with decimals and dates as such."""
    smallest: Decimal
    """The currency's smallest unit."""
    tax_names: list[str] = field(default_factory=list)
    """One for each tax line."""
    discount_rates: list[int] = field(default_factory=list)
    """One for each line, in per cent."""

    def rounded(self, amount: Decimal) -> Decimal:
        return amount.quantize(self.smallest, ROUND_HALF_UP)

    def share(self, amount: Decimal, percent: Decimal | int) -> Decimal:
        return self.rounded(amount * percent / 100)


def draw_sale(words: Vocabulary) -> Sale:
    rng = words.rng
    [document_type] = rng.choices(["invoice", "receipt", "credit_note"], [72, 24, 4])
    trade = "shop" if document_type == "receipt" else rng.choice(sorted(words.words["trades"].keys() - {"shop"}))
    supplier, customer = words.firms(words.words["trades"][trade][0], words.words["buyers"])
    day = date(2021, 1, 1) + timedelta(days=rng.randrange(1700))
    currency = words.country["currency"][:3]
    fields: Fields = {
        "supplier_name": supplier,
        "invoice_number": words.fill(_NUMBERS.format(year=day.year)),
        "invoice_date": day,
        "currency": currency,
    }
    if rng.random() < 0.75:
        fields["supplier_tax_id"] = words.tax_id()
    if trade != "shop":
        fields["customer_name"] = customer
        if rng.random() < 0.5:
            fields["purchase_order"] = words.fill("PO-1####|PO1#####|" + CODES)
    if document_type == "invoice":
        if rng.random() < 0.75:
            fields["due_date"] = day + timedelta(days=rng.choice((7, 14, 15, 30, 30, 45, 60)))
        if rng.random() < 0.8 and (iban := words.iban()):
            fields["iban"] = iban
    sale = Sale(document_type, trade, fields, Decimal(1).scaleb(-get_currency_precision(currency)))
    _add_lines(sale, words)
    (_add_receipt_totals if trade == "shop" else _add_invoice_totals)(sale, words)
    return sale


def _add_lines(sale: Sale, words: Vocabulary) -> None:
    rng, shop = words.rng, sale.trade == "shop"
    rates = [Decimal(rate) for rate in words.country["rates"].split("|")]
    mixed, discounted = not shop and len(rates) > 1 and rng.random() < 0.3, not shop and rng.random() < 0.15
    sale.fields["line_items"] = []
    for description in words.several(words.words["trades"][sale.trade][1], rng.choice((1, 1, 2, 3, 3, 4, 5, 6, 9))):
        quantity = Decimal(words.pick("1|1|1|1|2|2|3" if shop else "1|1|1|2|2|3|4|5|6|10|12|24|50|120|1.5|7.25"))
        price = Decimal(int(10 ** rng.uniform(2, 3.3 if shop else 4.8)) * words.country.get("scale", 1)) / 100
        price = sale.rounded(round(price, 0) if rng.random() < 0.3 else price)
        line: Fields = {"description": description, "quantity": quantity, "unit_price": price}
        line["amount"] = sale.rounded(quantity * price)
        sale.discount_rates.append(rng.choice((0, 5, 10, 25)) if discounted else 0)
        if sale.discount_rates[-1]:
            line["discount"] = sale.share(line["amount"], sale.discount_rates[-1])
            line["amount"] -= line["discount"]
        if mixed:
            line["tax_rate"] = rng.choice(rates)
        sale.fields["line_items"].append(line)
    sale.fields["subtotal"] = sum(line["amount"] for line in sale.fields["line_items"])


def _add_taxes(sale: Sale, words: Vocabulary) -> None:
    fields, usual = sale.fields, Decimal(words.country["rates"].split("|")[0])
    bases: dict[Decimal, Decimal] = defaultdict(Decimal)
    for line in fields["line_items"]:
        bases[line.get("tax_rate", usual)] += line["amount"]
    if adjustment := fields.get("charges", 0) - fields.get("discount", 0):
        bases[usual] += adjustment
    fields["tax_lines"] = []
    for name in map(words.pick, words.country["taxes"]):
        for rate, base in bases.items():
            rate = Decimal(7) if name == "PST" else rate
            fields["tax_lines"].append({"rate": rate, "base": base, "amount": sale.share(base, rate)})
            sale.tax_names.append(name)
    fields["tax"] = sum(line["amount"] for line in fields["tax_lines"])


def _add_invoice_totals(sale: Sale, words: Vocabulary) -> None:
    rng, fields = words.rng, sale.fields
    if "tax_rate" not in fields["line_items"][0]:
        if rng.random() < 0.15:
            fields["discount"] = sale.share(fields["subtotal"], rng.choice((3, 5, 10)))
        if rng.random() < 0.25:
            fields["charges"] = sale.rounded(Decimal(rng.randrange(9, 90) * words.country.get("scale", 1)) / 2)
    if "tax_rate" in fields["line_items"][0] or rng.random() < 0.85:
        _add_taxes(sale, words)
    net = fields["subtotal"] - fields.get("discount", 0) + fields.get("charges", 0)
    fields["total"] = net + fields.get("tax", 0)
    if sale.document_type == "invoice" and (chance := rng.random()) < 0.2:
        if chance < 0.13:
            fields["prepaid"] = sale.share(fields["total"], rng.choice((10, 25, 30, 40, 60)))
        else:
            fields["withheld"] = sale.share(net, rng.choice((2, 7, 15)))
        fields["amount_due"] = fields["total"] - fields.get("prepaid", 0) - fields.get("withheld", 0)


def _add_receipt_totals(sale: Sale, words: Vocabulary) -> None:
    fields = sale.fields
    if words.country_code in ("US", "CA", "IN", "MY"):
        _add_taxes(sale, words)
        fields["total"] = fields["subtotal"] + fields["tax"]
    else:  # prices include the tax
        rate = Decimal(words.pick(words.country["rates"]))
        fields["total"] = fields.pop("subtotal")
        fields["tax"] = sale.rounded(fields["total"] * rate / (100 + rate))
        fields["tax_lines"] = [{"rate": rate, "base": fields["total"] - fields["tax"], "amount": fields["tax"]}]
        sale.tax_names.append(words.pick(words.country["taxes"][0]))
    if words.country_code in ("MY", "CH", "CA") and (
        rounding := round(fields["total"] * 20) / Decimal(20) - fields["total"]
    ):
        fields["rounding"] = sale.rounded(rounding)
        fields["total"] += fields["rounding"]
