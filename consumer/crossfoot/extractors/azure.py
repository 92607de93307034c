"""Azure Document Intelligence from version 3.0 on, and Content Understanding, as REST and the SDKs write them.

Their fields have names that people use too, so they are looked up as any extraction's are.
"""

from typing import Any

from pydantic import Field

from crossfoot.extractors.response import Part, Response, Value, VendorBill, broken, renamed
from crossfoot.messages.aliases import fields_named, loose_key
from crossfoot.messages.finding import quote
from crossfoot.messages.invoice import Invoice, LineItem, TaxLine
from crossfoot.messages.values import Model, Number

NAME = "Azure"
_ACCOUNTS = {"IBAN": "iban", "BankAccountNumber": "bank_account"}
_MARKS = ({"analyzeresult"}, {"modelid", "apiversion"}, {"status", "createddatetime"}, {"analyzerid", "contents"})
_OF_MONEY = {"Amount", "CurrencyCode"}


class _Money(Part):
    amount: Number | None = None
    currency_code: str = ""
    code: str = ""
    currency_symbol: str = ""
    symbol: str = ""


class _Field(Part):
    content: str = ""
    confidence: float = 0
    value_date: str = ""
    value_string: str = ""
    value_number: Number | None = None
    value_integer: Number | None = None
    value_currency: _Money | None = None
    value_array: list["_Field"] = Field(default_factory=list)
    value_object: dict[str, "_Field | None"] = Field(default_factory=dict)
    value_type: str = ""
    value: Any = None
    """The Form Recognizer SDK has this and `value_type` in the place of the typed values."""

    def model_post_init(self, context: Any) -> None:
        if self.value is not None and (name := _TYPED.get(self.value_type)):
            setattr(self, name, getattr(_Field.model_validate({name: self.value}), name))
        if amount := self.value_object.get("Amount") if self.value_object.keys() <= _OF_MONEY else None:
            code = self.value_object.get("CurrencyCode")  # Content Understanding gives money as an object
            self.value_currency = amount.value_currency or _Money(
                amount=amount.value_number, code=code.text if code else ""
            )
            self.confidence, self.content = amount.confidence, amount.content

    @property
    def text(self) -> str:
        number = self.value_currency.amount if self.value_currency else self.value_number
        number = self.value_integer if number is None else number
        return f"{number:f}" if number is not None else self.value_date[:10] or self.value_string or self.content

    def rows(self, model: type[Model]) -> list[dict[str, str]]:
        """A rate is taken as it is printed, since its number may be a fraction or in per cent."""
        named = (_by_field(each.value_object, model) for each in self.value_array)
        return [
            {
                name: " ".join((cell.content if "rate" in name and cell.content else cell.text).split())
                for name, cell in row
            }
            for row in named
        ]


_TYPED = {
    "date": "value_date",
    "float": "value_number",
    "currency": "value_currency",
    "list": "value_array",
    "dictionary": "value_object",
}


class _Document(Part):
    doc_type: str = ""
    markdown: str = ""
    fields: dict[str, _Field | None] = Field(default_factory=dict)


class _Point(Part):
    x: float
    y: float


class _Line(Part):
    content: str = ""
    polygon: list[float] | list[_Point] = Field(default_factory=list)


class _Page(Part):
    width: float = 0
    height: float = 0
    lines: list[_Line] = Field(default_factory=list)


class _Result(Part):
    content: str = ""
    pages: list[_Page] = Field(default_factory=list)
    documents: list[_Document] = Field(default_factory=list)
    document_results: Any = None
    analyzer_id: str = ""
    contents: list[_Document] = Field(default_factory=list)
    """Content Understanding has these in the place of `documents`."""


class _Operation(Part):
    status: str = "succeeded"
    error: str = Field("", alias="error.message")
    analyze_result: _Result | None = None
    result: _Result | None = None


def is_response(top: dict[str, Any]) -> bool:
    result = top.get("result")
    keys = top.keys() | (map(loose_key, result) if isinstance(result, dict) else ())
    return any(keys >= each for each in _MARKS) or top.keys() - {"usage"} == {"id", "status", "error"}


def read(given: dict[str, Any]) -> Response:
    operation = _Operation.model_validate(given)
    if loose_key(operation.status) != "succeeded":
        raise broken(f"has the status {quote(operation.status)} {quote(operation.error)}".strip())
    result = operation.analyze_result or operation.result or _Result.model_validate(given)
    if result.document_results:
        raise broken("is of API version 2, and only 3.0 and later are read")
    documents = result.documents or result.contents
    kinds = (result.analyzer_id, *(each.doc_type for each in documents[:1]))
    response = Response(
        text=result.content or "\n\n".join(each.markdown for each in documents if each.markdown) or None,
        is_receipt=any(each.removeprefix("prebuilt").lstrip(":-").startswith("receipt") for each in kinds),
    )
    response.take([_bill(document) for document in documents])
    for number, page in enumerate(result.pages, 1):
        for line in page.lines if page.width and page.height else ():
            flat = [at for each in line.polygon for at in ((each.x, each.y) if isinstance(each, _Point) else (each,))]
            across, down = [x / page.width for x in flat[::2]], [y / page.height for y in flat[1::2]]
            response.add_run(line.content, number, across, down)
    return response


def _bill(document: _Document) -> VendorBill:
    bill = VendorBill()
    for name, field in _by_field(document.fields, Invoice):
        money = field.value_currency or _Money()
        if name == "line_items":
            bill.lines += field.rows(LineItem)
        elif name == "tax_lines":
            bill.tax_lines += field.rows(TaxLine)
        elif name == "currency":
            bill.guessed_currency = field.text
        else:
            printed = field.content or f"{money.currency_symbol or money.symbol}{field.text}"
            bill.values.append(Value(name, field.text, field.confidence, printed))
        if name in ("total", "amount_due"):
            bill.guessed_currency = bill.guessed_currency or money.currency_code or money.code
    for account in (document.fields.get("PaymentDetails") or _Field()).value_array:
        cells = ((key, cell.text) for key, cell in account.value_object.items() if cell)
        bill.values += [Value(*each) for each in renamed(cells, _ACCOUNTS).items()]
    return bill


def _by_field(given: dict[str, _Field | None], model: type[Model]) -> list[tuple[str, _Field]]:
    """Those that have a value, each under the field that its name most surely means, unless a surer one has it."""
    found = [
        (*min((rank, name) for name, rank in meant.items()), field)
        for key, field in given.items()
        if field and (field.text or field.value_array) and (meant := fields_named(model).get(loose_key(key)))
    ]
    surest = {name: rank for rank, name, _ in sorted(found, key=lambda each: -each[0])}
    return [(name, field) for rank, name, field in found if rank == surest[name]]
