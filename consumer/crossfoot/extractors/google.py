"""Google Document AI's invoice and expense parsers: a Document, or the ProcessResponse around one."""

from decimal import Decimal
from typing import Any

from pydantic import Field

from crossfoot.extractors.response import Part, Response, Value, VendorBill, broken, renamed
from crossfoot.messages.aliases import loose_key
from crossfoot.messages.finding import quote
from crossfoot.messages.values import Whole
from crossfoot.text.currencies import currency_readings

NAME = "Document AI"
_LEAST_CONFIDENCE = 0.1  # the parser lists its best candidate for a field, however unlikely
_FIELDS = {
    **{name: name for name in ("supplier_name", "supplier_tax_id", "invoice_date", "due_date", "purchase_order")},
    "supplier_iban": "iban",
    "receiver_name": "customer_name",
    "receiver_tax_id": "customer_tax_id",
    "invoice_id": "invoice_number",
    "receipt_date": "invoice_date",
    "net_amount": "subtotal",
    "freight_amount": "charges",
    "tip_amount": "charges",
    "total_tax_amount": "tax",
    "total_amount": "total",
}
_CELLS = {f"line_item/{name}": name for name in ("description", "quantity", "unit_price", "amount")}
_TAX_CELLS = {"vat/amount": "base", "vat/tax_rate": "rate", "vat/tax_amount": "amount"}


class _Money(Part):
    currency_code: str = ""
    units: Whole = 0
    nanos: Whole = 0


class _Date(Part):
    year: Whole = 0
    month: Whole = 0
    day: Whole = 0


class _Entity(Part):
    type: str = ""
    mention_text: str = ""
    confidence: float = 0
    normalised: str = Field("", alias="normalized_value.text")
    money: _Money | None = Field(None, alias="normalized_value.money_value")
    day: _Date | None = Field(None, alias="normalized_value.date_value")
    properties: list["_Entity"] = Field(default_factory=list)


class _Segment(Part):
    start_index: Whole = 0
    end_index: Whole = 0


class _Vertex(Part):
    x: float = 0
    y: float = 0


class _Line(Part):
    segments: list[_Segment] = Field(default_factory=list, alias="layout.text_anchor.text_segments")
    corners: list[_Vertex] = Field(default_factory=list, alias="layout.bounding_poly.normalized_vertices")


class _Page(Part):
    lines: list[_Line] = Field(default_factory=list)


class _Document(Part):
    text: str = ""
    pages: list[_Page] = Field(default_factory=list)
    entities: list[_Entity] = Field(default_factory=list)
    error: str = Field("", alias="error.message")
    shards: Whole = Field(1, alias="shard_info.shard_count")


def is_response(top: dict[str, Any]) -> bool:
    inner = top.get("document")
    keys = set(map(loose_key, inner)) if isinstance(inner, dict) else top.keys()
    return (
        "total" not in keys
        and len(keys & {"entities", "text", "pages", "mimetype", "shardinfo"}) > 1
        and not keys.isdisjoint(("entities", "mimetype"))
    )


def read(given: dict[str, Any]) -> Response:
    inner = given.get("document", given.get("Document"))
    document = _Document.model_validate(inner if isinstance(inner, dict) else given)
    if document.error:
        raise broken(f"reports an error: {quote(document.error)}")
    response = Response(
        text=document.text or None, is_receipt=any(each.type == "receipt_date" for each in document.entities)
    )
    response.take([_bill(document.entities)])
    if document.shards > 1:
        response.doubt(f"the response is one of {document.shards} shards", "cut_off")
    for number, page in enumerate(document.pages, 1):
        for line in page.lines:
            for part in line.segments[:1]:
                text = document.text[part.start_index : min(part.end_index, part.start_index + 1000)].strip()
                response.add_run(text, number, [each.x for each in line.corners], [each.y for each in line.corners])
    return response


def _bill(entities: list[_Entity]) -> VendorBill:
    bill = VendorBill()
    for entity in filter(_is_likely, entities):
        cells = ((each.type, _text_of(each)) for each in entity.properties if _is_likely(each))
        if entity.type == "line_item":
            bill.lines.append(renamed(cells, _CELLS))
        elif entity.type == "vat":
            bill.tax_lines.append(renamed(cells, _TAX_CELLS))
        elif entity.type == "currency":
            bill.guessed_currency = entity.normalised
            if currency_readings(mark := entity.mention_text.strip()):
                bill.values.append(Value("currency", mark, entity.confidence))
        elif name := _FIELDS.get(entity.type):
            bill.values.append(Value(name, _text_of(entity), entity.confidence, entity.mention_text))
            if name == "total" and entity.money:
                bill.guessed_currency = bill.guessed_currency or entity.money.currency_code
    return bill


def _is_likely(entity: _Entity) -> bool:
    """The total is kept however unsure, since the page must prove it anyway."""
    return not 0 < entity.confidence < _LEAST_CONFIDENCE or entity.type == "total_amount"


def _text_of(entity: _Entity) -> str:
    """A name stays as it is printed, if it is: the normalised one may come from elsewhere."""
    if money := entity.money:
        return f"{money.units + Decimal(money.nanos).scaleb(-9).normalize():f}"
    if (day := entity.day) and day.year and day.day:
        return f"{day.year:04}-{day.month:02}-{day.day:02}"
    return entity.mention_text or entity.normalised
