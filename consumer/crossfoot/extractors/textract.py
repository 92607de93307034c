"""Amazon Textract's AnalyzeExpense and GetExpenseAnalysis."""

from typing import Any

from pydantic import Field

from crossfoot.extractors.response import Part, Response, Value, VendorBill, broken, renamed
from crossfoot.messages.finding import quote
from crossfoot.messages.values import Whole

NAME = "Textract"
_FIELDS = {
    "VENDOR_NAME": "supplier_name",
    "VENDOR_VAT_NUMBER": "supplier_tax_id",
    "VENDOR_GST_NUMBER": "supplier_tax_id",
    "VENDOR_ABN_NUMBER": "supplier_tax_id",
    "RECEIVER_NAME": "customer_name",
    "RECEIVER_VAT_NUMBER": "customer_tax_id",
    "INVOICE_RECEIPT_ID": "invoice_number",
    "INVOICE_RECEIPT_DATE": "invoice_date",
    "DUE_DATE": "due_date",
    "PO_NUMBER": "purchase_order",
    "SUBTOTAL": "subtotal",
    "DISCOUNT": "discount",
    "SHIPPING_HANDLING_CHARGE": "charges",
    "SERVICE_CHARGE": "charges",
    "GRATUITY": "charges",
    "TAX": "tax",
    "TOTAL": "total",
    "AMOUNT_PAID": "prepaid",
    "PRIOR_BALANCE": "previous_balance",
    "AMOUNT_DUE": "amount_due",
}
_CELLS = {"ITEM": "description", "QUANTITY": "quantity", "UNIT_PRICE": "unit_price", "PRICE": "amount"}


class _Field(Part):
    kind: str = Field("", alias="type.text")
    kind_confidence: float = Field(0, alias="type.confidence")
    label: str = Field("", alias="label_detection.text")
    text: str = Field("", alias="value_detection.text")
    confidence: float = Field(0, alias="value_detection.confidence")
    currency: str = Field("", alias="currency.code")


class _Line(Part):
    line_item_expense_fields: list[_Field] = Field(default_factory=list)


class _Table(Part):
    line_items: list[_Line] = Field(default_factory=list)


class _Box(Part):
    left: float
    top: float
    width: float
    height: float


class _Block(Part):
    block_type: str = ""
    text: str = ""
    page: Whole | None = None
    box: _Box | None = Field(None, alias="geometry.bounding_box")


class _Document(Part):
    summary_fields: list[_Field] = Field(default_factory=list)
    line_item_groups: list[_Table] = Field(default_factory=list)
    blocks: list[_Block] = Field(default_factory=list)


class _Analysis(Part):
    expense_documents: list[_Document] = Field(default_factory=list)
    job_status: str = "SUCCEEDED"
    status_message: str = ""
    next_token: str = ""


def is_response(top: dict[str, Any]) -> bool:
    is_of_another_call = top.keys() >= {"documentmetadata", "blocks"} or top.keys() == {"documentmetadata"}
    return "expensedocuments" in top or "jobstatus" in top or is_of_another_call or top.keys() == {"type", "message"}


def read(given: dict[str, Any]) -> Response:
    if "__type" in given:
        raise broken(f"reports an error: {quote(given['__type'])}")
    analysis, response = _Analysis.model_validate(given), Response()
    if analysis.job_status not in ("SUCCEEDED", "PARTIAL_SUCCESS"):
        raise broken(f"has the status {quote(analysis.job_status)} {quote(analysis.status_message)}".strip())
    if analysis.next_token or analysis.job_status != "SUCCEEDED":
        response.doubt("the response lacks pages: it has a NextToken, or is a partial success", "cut_off")
    rows = []
    for number, document in enumerate(analysis.expense_documents, 1):
        for line in (block for block in document.blocks if block.block_type == "LINE"):
            rows.append(line.text)
            if box := line.box:
                across, down = (box.left, box.left + box.width), (box.top, box.top + box.height)
                response.add_run(line.text, line.page or number, across, down)
    response.text = "\n".join(rows) or None
    response.take([_bill(document) for document in analysis.expense_documents])
    return response


def _bill(document: _Document) -> VendorBill:
    bill = VendorBill()
    for each in document.summary_fields:
        name = _FIELDS.get(each.kind)
        if name and not each.label.lower().startswith(("attn", "attention")):  # a contact is no party
            bill.values.append(Value(name, each.text, min(each.kind_confidence, each.confidence) / 100))
        if name == "total" and each.currency:
            bill.guessed_currency = each.currency
    for line in (line for table in document.line_item_groups for line in table.line_items):
        cells = ((each.kind, each.text) for each in line.line_item_expense_fields)
        bill.lines.append(renamed(cells, _CELLS))
    return bill
