"""The ways in which an extractor goes wrong.

Each function spoils a right extraction in place. One that leaves it unchanged does not apply to that document.
"""

from collections.abc import Callable
from decimal import Decimal
from random import Random

from tests.synthetic.sales import Fields

Decoys = dict[str, list[str]]
Mistake = Callable[[Fields, Decoys, Random], None]

_HEAD = {"supplier_name", "customer_name", "invoice_number", "invoice_date", "currency", "total"}


def _replace(fields: Fields, key: str, others: list[str | None], rng: Random) -> None:
    if key in fields and (choices := [other for other in others if other and other != fields[key]]):
        fields[key] = rng.choice(choices)


def _misread(fields: Fields, key: str, rng: Random) -> None:
    text = fields.get(key, "")
    if places := [at for at, character in enumerate(text) if character.isdigit()]:
        at = rng.choice(places)
        fields[key] = text[:at] + rng.choice("123456789".replace(text[at], "")) + text[at + 1 :]


def _keep_head(fields: Fields) -> None:
    for key in fields.keys() - _HEAD:
        del fields[key]


def total_misread(fields: Fields, decoys: Decoys, rng: Random) -> None:
    _misread(fields, "total", rng)


def total_is_other_amount(fields: Fields, decoys: Decoys, rng: Random) -> None:
    """The extraction has no other figure, so no sum betrays it."""
    others = [*decoys.get("amount", []), *map(fields.get, ("subtotal", "tax", "prepaid"))]
    others += [line["amount"] for line in fields["line_items"]]
    if far := [each for each in others if each and abs(Decimal(each) - Decimal(fields["total"])) > Decimal("0.1")]:
        _replace(fields, "total", list(far), rng)
        _keep_head(fields)


def supplier_is_other_name(fields: Fields, decoys: Decoys, rng: Random) -> None:
    _replace(fields, "supplier_name", [*decoys.get("name", []), fields["line_items"][0]["description"]], rng)


def customer_is_other_name(fields: Fields, decoys: Decoys, rng: Random) -> None:
    _replace(fields, "customer_name", [*decoys.get("name", [])], rng)


def parties_swapped(fields: Fields, decoys: Decoys, rng: Random) -> None:
    if "customer_name" in fields:
        fields["supplier_name"], fields["customer_name"] = fields["customer_name"], fields["supplier_name"]


def number_misread(fields: Fields, decoys: Decoys, rng: Random) -> None:
    _misread(fields, "invoice_number", rng)


def number_is_other_code(fields: Fields, decoys: Decoys, rng: Random) -> None:
    _replace(fields, "invoice_number", [*decoys.get("code", []), fields.get("purchase_order")], rng)


def order_is_other_code(fields: Fields, decoys: Decoys, rng: Random) -> None:
    _replace(fields, "purchase_order", [*decoys.get("code", []), fields["invoice_number"]], rng)


def tax_id_is_the_buyers(fields: Fields, decoys: Decoys, rng: Random) -> None:
    _replace(fields, "supplier_tax_id", [*decoys.get("tax_id", [])], rng)


def iban_misread(fields: Fields, decoys: Decoys, rng: Random) -> None:
    _misread(fields, "iban", rng)


def date_is_other_date(fields: Fields, decoys: Decoys, rng: Random) -> None:
    _replace(fields, "invoice_date", [*decoys.get("date", []), fields.get("due_date")], rng)


def due_date_is_other_date(fields: Fields, decoys: Decoys, rng: Random) -> None:
    _replace(fields, "due_date", [*decoys.get("date", []), fields["invoice_date"]], rng)


def day_and_month_swapped(fields: Fields, decoys: Decoys, rng: Random) -> None:
    year, month, day = fields["invoice_date"].split("-")
    if int(day) <= 12:
        fields["invoice_date"] = f"{year}-{day}-{month}"


def currency_wrong(fields: Fields, decoys: Decoys, rng: Random) -> None:
    _replace(fields, "currency", ["USD", "EUR", "GBP", "CAD", "AUD"], rng)


def line_dropped(fields: Fields, decoys: Decoys, rng: Random) -> None:
    if len(lines := fields["line_items"]) > 1:
        lines.remove(rng.choice(lines))


def lines_merged(fields: Fields, decoys: Decoys, rng: Random) -> None:
    """Two rows become one line, so that the sum still holds."""
    if len(lines := fields["line_items"]) > 1:
        amount = Decimal(lines[0]["amount"]) + Decimal(lines.pop(1)["amount"])
        lines[0] = {"description": lines[0]["description"], "amount": str(amount)}


def description_invented(fields: Fields, decoys: Decoys, rng: Random) -> None:
    rng.choice(fields["line_items"])["description"] = rng.choice(("Annual membership", "Miscellaneous hardware"))


def descriptions_shifted(fields: Fields, decoys: Decoys, rng: Random) -> None:
    lines = fields["line_items"]
    if len({line["amount"] for line in lines}) > 1:
        names = [line["description"] for line in lines]
        for line, name in zip(lines, names[1:] + names[:1], strict=True):
            line["description"] = name


def quantity_and_price_swapped(fields: Fields, decoys: Decoys, rng: Random) -> None:
    line = rng.choice(fields["line_items"])
    if "unit_price" in line and Decimal(line["quantity"]) != Decimal(line["unit_price"]):
        line["quantity"], line["unit_price"] = line["unit_price"], line["quantity"]


def tax_taken_for_charges(fields: Fields, decoys: Decoys, rng: Random) -> None:
    if "tax" in fields and "subtotal" in fields and "tax_rate" not in fields["line_items"][0]:
        tax, charges = fields.pop("tax"), fields.get("charges")
        del fields["tax_lines"]
        fields.update({"charges": tax} | ({"tax": charges} if charges else {}))


def deduction_left_out(fields: Fields, decoys: Decoys, rng: Random) -> None:
    """A deposit or a withholding is not read, so the whole total would be paid."""
    if fields.pop("prepaid", None) or fields.pop("withheld", None):
        del fields["amount_due"]


def second_tax_left_out(fields: Fields, decoys: Decoys, rng: Random) -> None:
    """Only the first of two taxes is read, and there is no subtotal to betray it."""
    if len(taxes := fields.get("tax_lines", [])) > 1 and "prepaid" not in fields and "withheld" not in fields:
        _keep_head(fields)
        fields["tax"] = taxes[0]["amount"]


MISTAKES: tuple[Mistake, ...] = (
    total_misread,
    total_is_other_amount,
    supplier_is_other_name,
    customer_is_other_name,
    parties_swapped,
    number_misread,
    number_is_other_code,
    order_is_other_code,
    tax_id_is_the_buyers,
    iban_misread,
    date_is_other_date,
    due_date_is_other_date,
    day_and_month_swapped,
    currency_wrong,
    line_dropped,
    lines_merged,
    description_invented,
    descriptions_shifted,
    quantity_and_price_swapped,
    tax_taken_for_charges,
    deduction_left_out,
    second_tax_left_out,
)
