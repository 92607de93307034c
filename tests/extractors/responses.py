"""One small invoice as each vendor would return it, built from their published models."""

import json

ROWS = [
    "Tern Freight Inc",
    "Dayton, OH 45402",
    "Invoice no. TF-8812",
    "Invoice date: 03/04/26",
    "Haulage 2 $300.00 $600.00",
    "Total $600.00",
]
PAGE = "\n".join(ROWS)
FIELDS = {
    "supplier_name": "Tern Freight Inc",
    "invoice_number": "TF-8812",
    "invoice_date": "03/04/26",
    "currency": "$",
    "total": "$600.00",
}


def textract_page(fields, rows=(), cells=()):
    def field(kind, text):
        return {"Type": {"Text": kind, "Confidence": 99}, "ValueDetection": {"Text": text, "Confidence": 97.5}}

    boxes = ({"Left": 0.1, "Top": at / 20, "Width": len(row) / 100, "Height": 0.02} for at, row in enumerate(rows))
    lines = zip(rows, boxes, strict=True)
    return {
        "SummaryFields": [field(*each) for each in fields],
        "LineItemGroups": [{"LineItems": [{"LineItemExpenseFields": [field(*each) for each in cells]}]}],
        "Blocks": [{"BlockType": "LINE", "Text": row, "Geometry": {"BoundingBox": box}} for row, box in lines],
    }


def textract(*more_pages, extra=(), **top):
    head = [("VENDOR_NAME", ROWS[0]), ("INVOICE_RECEIPT_ID", "TF-8812"), ("INVOICE_RECEIPT_DATE", "03/04/26")]
    cells = [("ITEM", "Haulage"), ("QUANTITY", "2"), ("PRICE", "$600.00")]
    pages = textract_page(head, ROWS[:5], cells), textract_page([("TOTAL", "$600.00"), *extra], ROWS[5:])
    return {"DocumentMetadata": {"Pages": 2}, "ExpenseDocuments": [*pages, *more_pages]} | top


def google():
    def line(at, row):
        segment = {"startIndex": str(PAGE.index(row)), "endIndex": str(PAGE.index(row) + len(row))}
        corners = [{"y": at / 20}, {"x": len(row) / 100, "y": at / 20 + 0.02}]
        return {"layout": {"textAnchor": {"textSegments": [segment]}, "boundingPoly": {"normalizedVertices": corners}}}

    day, money = {"dateValue": {"year": 2026, "month": 3, "day": 4}}, {"moneyValue": {"units": "600"}}
    entities = [
        {"type": "supplier_name", "mentionText": ROWS[0], "normalizedValue": {"text": "Tern Holdings"}},
        {"type": "invoice_id", "mentionText": "TF-8812"},
        {"type": "invoice_date", "mentionText": "03/04/26", "normalizedValue": day},
        {"type": "total_amount", "mentionText": "$600.00", "confidence": 0.975, "normalizedValue": money},
        {"type": "line_item", "properties": [{"type": "line_item/amount", "mentionText": "$600.00"}]},
    ]
    return {
        "document": {
            "text": PAGE,
            "pages": [{"lines": [line(*each) for each in enumerate(ROWS)]}],
            "entities": entities,
        }
    }


def azure(doc_type="invoice"):
    money = {"type": "currency", "valueCurrency": {"amount": 600.0, "currencyCode": "USD"}, "confidence": 0.975}
    fields = {
        "VendorName": {"type": "string", "valueString": ROWS[0]},
        "InvoiceId": {"type": "string", "valueString": "TF-8812"},
        "InvoiceDate": {"type": "date", "valueDate": "2026-03-04", "content": "03/04/26"},
        "InvoiceTotal": money,
        "Items": {"type": "array", "valueArray": [{"type": "object", "valueObject": {"Amount": money}}]},
    }
    lines = [{"content": row, "polygon": [1, at, 4, at, 4, at + 0.2, 1, at + 0.2]} for at, row in enumerate(ROWS)]
    result = {"apiVersion": "2024-11-30", "modelId": "prebuilt-invoice", "content": PAGE}
    result |= {
        "pages": [{"width": 8.5, "height": 11, "lines": lines}],
        "documents": [{"docType": doc_type, "fields": fields}],
    }
    return {"status": "succeeded", "createdDateTime": "2026-03-05T09:00:00Z", "analyzeResult": result}


def form_recognizer():
    money = {"value_type": "currency", "value": {"amount": 600.0, "symbol": "$", "code": "USD"}, "confidence": 0.975}
    fields = {
        "VendorName": {"value_type": "string", "value": ROWS[0], "content": ROWS[0]},
        "InvoiceId": {"value_type": "string", "value": "TF-8812", "content": "TF-8812"},
        "InvoiceDate": {"value_type": "date", "value": "2026-03-04", "content": "03/04/26"},
        "InvoiceTotal": money,
        "Items": {"value_type": "list", "value": [{"value_type": "dictionary", "value": {"Amount": money}}]},
        "DueDate": None,
    }
    return {
        "api_version": "2023-07-31",
        "model_id": "prebuilt-invoice",
        "content": PAGE,
        "documents": [{"fields": fields}],
    }


def message(*blocks, stop_reason="end_turn"):
    content = [
        {"type": "text", "text": each} if isinstance(each, str) else {"type": "tool_use", "input": each}
        for each in blocks
    ]
    return {"id": "msg_1", "type": "message", "role": "assistant", "content": content, "stop_reason": stop_reason}


def fenced(fields):
    return f"Here it is:\n```json\n{json.dumps(fields)}\n```"


def chat(fields, ending="stop", **more):
    said = {"role": "assistant", "content": fields and json.dumps(fields), "refusal": None} | more
    return {"object": "chat.completion", "choices": [{"index": 0, "finish_reason": ending, "message": said}]}


def openai_response(fields, status="completed", **more):
    said = {"type": "message", "status": status, "content": [{"type": "output_text", "text": json.dumps(fields)}]}
    thought = {"type": "reasoning", "content": [{"type": "reasoning_text", "text": '{"total": 5}'}]}
    return {"object": "response", "status": status, "error": None, "output": [thought, said]} | more


def gemini(fields, ending="STOP"):
    parts = [{"text": '{"total": 5}', "thought": True}, {"text": json.dumps(fields)}]
    return {"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": ending}]}


def bedrock(fields, ending="tool_use"):
    content = [{"text": "Here it is."}, {"toolUse": {"toolUseId": "t", "name": "record", "input": fields}}]
    return {"output": {"message": {"role": "assistant", "content": content}}, "stopReason": ending}


def mistral(fields):
    table = {"id": "tbl-0.md", "content": "\n".join(ROWS[4:])}
    pages = [
        {"header": ROWS[0], "markdown": "\n".join(ROWS[1:4]), "footer": None},
        {"markdown": "[tbl-0.md](tbl-0.md)", "tables": [table]},
    ]
    return {"pages": pages, "model": "mistral-ocr", "usage_info": {}, "document_annotation": json.dumps(fields)}


def content_understanding():
    money = {
        "valueObject": {"Amount": {"valueNumber": 600, "confidence": 0.975}, "CurrencyCode": {"valueString": "USD"}}
    }
    fields = {
        "VendorName": {"valueString": ROWS[0]},
        "InvoiceId": {"valueString": "TF-8812"},
        "InvoiceDate": {"valueDate": "2026-03-04"},
        "TotalAmount": money,
        "LineItems": {"valueArray": [{"valueObject": {"TotalAmount": money}}]},
    }
    result = {"analyzerId": "prebuilt-invoice", "contents": [{"markdown": PAGE, "fields": fields}]}
    return {"id": "1", "status": "Succeeded", "result": result}
