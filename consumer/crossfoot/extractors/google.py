"""Google Document AI's invoice and expense parsers: a Document, or the ProcessResponse around one."""

from decimal import Decimal
from typing import Any

from pydantic import Field

from crossfoot.extractors.response import Bill, Part, Response, Value, broken, renamed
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


class _Normalised(Part):
    text: str = ""
    money_value: _Money | None = None
    date_value: _Date | None = None


class _Entity(Part):
    type: str = ""
    mention_text: str = ""
    confidence: float = 0
    normalized_value: _Normalised = Field(default_factory=_Normalised)
    properties: list["_Entity"] = Field(default_factory=list)


class _Segment(Part):
    start_index: Whole = 0
    end_index: Whole = 0


class _Anchor(Part):
    text_segments: list[_Segment] = Field(default_factory=list)


class _Vertex(Part):
    x: float = 0
    y: float = 0


class _Polygon(Part):
    normalized_vertices: list[_Vertex] = Field(default_factory=list)


class _Layout(Part):
    text_anchor: _Anchor = Field(default_factory=_Anchor)
    bounding_poly: _Polygon = Field(default_factory=_Polygon)


class _Line(Part):
    layout: _Layout = Field(default_factory=_Layout)


class _Page(Part):
    lines: list[_Line] = Field(default_factory=list)


class _Status(Part):
    message: str = ""


class _Shards(Part):
    shard_count: Whole = 1


class _Document(Part):
    text: str = ""
    pages: list[_Page] = Field(default_factory=list)
    entities: list[_Entity] = Field(default_factory=list)
    error: _Status = Field(default_factory=_Status)
    shard_info: _Shards = Field(default_factory=_Shards)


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
    if document.error.message:
        raise broken(f"reports an error: {quote(document.error.message)}")
    response = Response(
        text=document.text or None, is_receipt=any(each.type == "receipt_date" for each in document.entities)
    )
    response.take([_bill(document.entities)])
    if document.shard_info.shard_count > 1:
        response.doubt(f"the response is one of {document.shard_info.shard_count} shards", "cut_off")
    for number, page in enumerate(document.pages, 1):
        for layout in (line.layout for line in page.lines):
            corners = layout.bounding_poly.normalized_vertices
            for part in layout.text_anchor.text_segments[:1]:
                text = document.text[part.start_index : min(part.end_index, part.start_index + 1000)].strip()
                response.add_run(text, number, [each.x for each in corners], [each.y for each in corners])
    return response


def _bill(entities: list[_Entity]) -> Bill:
    bill = Bill()
    for entity in filter(_is_likely, entities):
        cells = ((each.type, _text_of(each)) for each in entity.properties if _is_likely(each))
        if entity.type == "line_item":
            bill.lines.append(renamed(cells, _CELLS))
        elif entity.type == "vat":
            bill.tax_lines.append(renamed(cells, _TAX_CELLS))
        elif entity.type == "currency":
            bill.guessed_currency = entity.normalized_value.text
            if currency_readings(mark := entity.mention_text.strip()):
                bill.values.append(Value("currency", mark, entity.confidence))
        elif name := _FIELDS.get(entity.type):
            bill.values.append(Value(name, _text_of(entity), entity.confidence, entity.mention_text))
            if name == "total" and (money := entity.normalized_value.money_value):
                bill.guessed_currency = bill.guessed_currency or money.currency_code
    return bill


def _is_likely(entity: _Entity) -> bool:
    """The total is kept however unsure, since the page must prove it anyway."""
    return not 0 < entity.confidence < _LEAST_CONFIDENCE or entity.type == "total_amount"


def _text_of(entity: _Entity) -> str:
    """A name stays as it is printed, if it is: the normalised one may come from elsewhere."""
    money, day = entity.normalized_value.money_value, entity.normalized_value.date_value
    if money:
        return f"{money.units + Decimal(money.nanos).scaleb(-9).normalize():f}"
    if day and day.year and day.day:
        return f"{day.year:04}-{day.month:02}-{day.day:02}"
    return entity.mention_text or entity.normalized_value.text
