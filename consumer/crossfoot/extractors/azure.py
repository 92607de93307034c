"""Azure Document Intelligence's invoice and receipt models, from version 3.0 on, as REST and the SDKs write them."""

from decimal import Decimal
from typing import Any

from pydantic import Field

from crossfoot.extractors.response import Bill, Part, Response, Value, broken, loose_key, renamed
from crossfoot.messages.finding import quote
from crossfoot.messages.values import Number

NAME = "Azure"
_FIELDS = {
    "VendorName": "supplier_name",
    "MerchantName": "supplier_name",
    "VendorTaxId": "supplier_tax_id",
    "CustomerName": "customer_name",
    "CustomerTaxId": "customer_tax_id",
    "InvoiceId": "invoice_number",
    "InvoiceDate": "invoice_date",
    "TransactionDate": "invoice_date",
    "DueDate": "due_date",
    "PurchaseOrder": "purchase_order",
    "CurrencyCode": "currency",
    "SubTotal": "subtotal",
    "Subtotal": "subtotal",
    "TotalDiscount": "discount",
    "Tip": "charges",
    "TotalTax": "tax",
    "InvoiceTotal": "total",
    "Total": "total",
    "PreviousUnpaidBalance": "previous_balance",
    "AmountDue": "amount_due",
}
_ACCOUNTS = {"IBAN": "iban", "BankAccountNumber": "bank_account"}
_CELLS = {"Description": "description", "Quantity": "quantity"} | {
    **dict.fromkeys(("UnitPrice", "Price"), "unit_price"),
    **dict.fromkeys(("Amount", "TotalPrice"), "amount"),
}


class _Money(Part):
    amount: Number | None = None
    currency_code: str = ""
    code: str = ""


class _Field(Part):
    content: str = ""
    confidence: float = 0
    value_date: str = ""
    value_string: str = ""
    value_number: Number | None = None
    value_currency: _Money | None = None
    value_array: list["_Field"] = Field(default_factory=list)
    value_object: dict[str, "_Field | None"] = Field(default_factory=dict)
    value_type: str = ""
    value: Any = None
    """The Form Recognizer SDK has this and `value_type` in the place of the typed values."""

    def model_post_init(self, context: Any) -> None:
        if self.value is not None and (name := _TYPED.get(self.value_type)):
            setattr(self, name, getattr(_Field.model_validate({name: self.value}), name))

    @property
    def text(self) -> str:
        number = self.value_currency.amount if self.value_currency else self.value_number
        return (
            f"{number:f}" if isinstance(number, Decimal) else self.value_date[:10] or self.value_string or self.content
        )

    def members(self, names: dict[str, str]) -> list[dict[str, str]]:
        rows = (each.value_object.items() for each in self.value_array)
        return [renamed(((name, cell.text) for name, cell in row if cell), names) for row in rows]


_TYPED = {
    "date": "value_date",
    "float": "value_number",
    "currency": "value_currency",
    "list": "value_array",
    "dictionary": "value_object",
}


class _Document(Part):
    doc_type: str = ""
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


class _Error(Part):
    message: str = ""


class _Operation(Part):
    status: str = "succeeded"
    error: _Error = Field(default_factory=_Error)
    analyze_result: _Result | None = None


def is_response(top: dict[str, Any]) -> bool:
    return (
        "analyzeresult" in top or top.keys() >= {"modelid", "apiversion"} or top.keys() >= {"status", "createddatetime"}
    )


def read(given: dict[str, Any]) -> Response:
    operation = _Operation.model_validate(given)
    if loose_key(operation.status) != "succeeded":
        raise broken(f"has the status {quote(operation.status)} {quote(operation.error.message)}".strip())
    result = operation.analyze_result or _Result.model_validate(given)
    if result.document_results:
        raise broken("is of API version 2, and only 3.0 and later are read")
    is_receipt = any(each.doc_type.removeprefix("prebuilt:").startswith("receipt") for each in result.documents[:1])
    response = Response(text=result.content or None, is_receipt=is_receipt)
    response.take([_bill(document) for document in result.documents])
    for number, page in enumerate(result.pages, 1):
        for line in page.lines if page.width and page.height else ():
            flat = [at for each in line.polygon for at in ((each.x, each.y) if isinstance(each, _Point) else (each,))]
            across, down = [x / page.width for x in flat[::2]], [y / page.height for y in flat[1::2]]
            response.add_run(line.content, number, across, down)
    return response


def _bill(document: _Document) -> Bill:
    bill = Bill()
    for key, field in ((key, field) for key, field in document.fields.items() if field):
        if name := _FIELDS.get(key):
            bill.values.append(Value(name, field.text, field.confidence, field.content))
        if name == "total" and (money := field.value_currency):
            bill.values.append(Value("currency", money.currency_code or money.code))
        elif key == "Items":
            bill.lines += field.members(_CELLS)
        elif key == "PaymentDetails":
            bill.values += [Value(*each) for account in field.members(_ACCOUNTS) for each in account.items()]
    return bill
