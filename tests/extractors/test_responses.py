import json
import random
import re
from decimal import Decimal
from pathlib import Path

import pytest

import crossfoot
from tests.extractors.responses import (
    FIELDS,
    PAGE,
    azure,
    bedrock,
    chat,
    content_understanding,
    fenced,
    form_recognizer,
    gemini,
    google,
    message,
    mistral,
    openai_response,
    textract,
    textract_page,
)
from tests.support.command import crossfoot as command
from tests.support.pipeline import Pipeline

SAMPLES = Path(__file__).parents[2] / "../shared/extractors/responses.jsonl"
IN_SNAKE_CASE = re.sub(
    r'"\w+":', lambda key: re.sub("[A-Z]", r"_\g<0>", key[0]).lower(), json.dumps(google()["document"])
)
WITH_A_PAGE = [textract(), google(), IN_SNAKE_CASE, azure(), azure()["analyzeResult"], form_recognizer()]
WITH_A_PAGE += [content_understanding(), content_understanding()["result"]]
CALL = {"function": {"name": "record", "arguments": json.dumps(FIELDS)}}
REPLIES = [
    chat(FIELDS),
    chat(None, "tool_calls", tool_calls=[CALL]),
    {"custom_id": "a", "response": {"status_code": 200, "body": chat(FIELDS)}, "error": None},
    openai_response(FIELDS),
    openai_response(None, output=[{"type": "function_call", "arguments": json.dumps(FIELDS)}]),
    gemini(FIELDS),
    {"candidates": [{"content": {"parts": [{"function_call": {"args": FIELDS}}]}, "finish_reason": "STOP"}]},
    bedrock({"invoice": FIELDS}),
    mistral(FIELDS),
    message({"vendor_name": "Tern"}, {"amount": "$600.00", "to": "EUR"}, FIELDS, stop_reason="tool_use"),
]


def verdict_on(response, **event):
    return crossfoot.verify({"event_id": "e", "extraction": response} | event)


@pytest.mark.parametrize("response", WITH_A_PAGE)
def test_a_response_gives_the_fields_the_page_and_the_confidence(response):
    verdict = verdict_on(response)
    assert (verdict.findings, verdict.payable, verdict.evidence["total"].confidence) == ([], 600, "0.975")
    assert [verdict.document[name] for name in FIELDS if name != "total"] == [
        "Tern Freight Inc",
        "TF-8812",
        "2026-03-04",
        "USD",
    ]
    assert len(verdict.document["line_items"]) == 1


@pytest.mark.parametrize(
    "response",
    [
        *REPLIES,
        message("I will record it.", FIELDS, stop_reason="tool_use"),
        message(fenced(FIELDS)),
        message(json.dumps(FIELDS) + " Note: see line [1] and {this}."),
        json.dumps(message(json.dumps(FIELDS))),
        {"custom_id": "a", "result": {"type": "succeeded", "message": message(FIELDS)}},
    ],
)
def test_a_message_gives_the_fields(response):
    assert verdict_on(response, source_text=PAGE).payable == 600


@pytest.mark.parametrize(
    ("fields", "name", "value"),
    [
        ([("SUBTOTAL", "1.036,97"), ("TAX", "197,03"), ("TOTAL", "1.234")], "total", "1234"),
        ([("SUBTOTAL", "100.00"), ("TAX", "10.00"), ("TAX", "10.00"), ("TOTAL", "120.00")], "tax", "20.00"),
        ([("SUBTOTAL", "100.00"), ("TAX", "20.00"), ("TAX", "20.00"), ("TOTAL", "120.00")], "tax", "20.00"),
    ],
)
def test_the_other_amounts_settle_a_value(fields, name, value):
    assert verdict_on({"ExpenseDocuments": [textract_page(fields)]}).document[name] == value


def test_a_receipt_is_one_unless_the_event_says_otherwise():
    assert verdict_on(azure("receipt.retailMeal")).document_type == "receipt"
    assert verdict_on(azure("receipt"), document_type="invoice").document_type == "invoice"


@pytest.mark.parametrize(
    ("response", "pattern"),
    [
        (textract(textract_page([("INVOICE_RECEIPT_ID", "TF-8813"), ("TOTAL", "$600.00")])), "several_documents"),
        (textract(textract_page([("TOTAL", "$600.00")])), "several_documents"),
        (textract(extra=[("TOTAL", "$300.00")]), "rival_values"),
        (textract(extra=[("DUE_DATE", "on receipt")]), "unreadable"),
        (textract(extra=[("TOTAL", "15O.00")]), "rival_values"),
        (textract(extra=[("TOTAL", "600.00 CR")]), "rival_values"),
        (message(fenced(FIELDS) + "Correction: " + json.dumps(FIELDS | {"total": "5"})), "several_documents"),
        (message(json.dumps(FIELDS | {"total": "5"}), FIELDS), "several_documents"),
        (message({"invoices": [FIELDS, FIELDS | {"total": "5"}]}), "several_documents"),
        (chat(FIELDS, "length"), "cut_off"),
        (chat(FIELDS, None), "cut_off"),
        (openai_response(FIELDS, "incomplete"), "cut_off"),
        (gemini(FIELDS, "SAFETY"), "cut_off"),
        (openai_response(FIELDS) | {"status": None}, "cut_off"),
        ({"parsed": FIELDS, "stop_reason": "max_tokens"}, "cut_off"),
        (FIELDS | {"response_metadata": {"finish_reason": "length"}}, "cut_off"),
        (bedrock(FIELDS, "guardrail_intervened"), "cut_off"),
        (chat(FIELDS) | {"choices": chat(FIELDS)["choices"] + chat({"total": 5})["choices"]}, "several_documents"),
        (textract(NextToken="abc"), "cut_off"),
        (message(FIELDS, FIELDS | {"total": "5"}), "several_documents"),
        (message(json.dumps([FIELDS, FIELDS | {"total": "5"}])), "several_documents"),
        (message(FIELDS, stop_reason="max_tokens"), "cut_off"),
        (message(json.dumps(FIELDS)[:-1] + ', "line_items": [{"descr', stop_reason="max_tokens"), "cut_off"),
    ],
)
def test_what_a_response_leaves_open_goes_to_review(response, pattern):
    verdict = verdict_on(response, source_text=PAGE)
    assert (verdict.status, [each.detected_pattern for each in verdict.findings]) == ("review", [pattern])


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (textract(ExpenseDocuments=[]), "Textract holds no invoice"),
        (textract(ExpenseDocuments="none"), "Textract is malformed"),
        (textract(JobStatus="IN_PROGRESS"), "IN_PROGRESS"),
        ({"text": PAGE, "entities": [{"type": "invoice_id", "mentionText": "7"}]}, "Document AI has no total"),
        (azure() | {"status": "failed", "error": {"message": "corrupt file"}}, "corrupt file"),
        (message("I cannot read this.", stop_reason="refusal"), "ended with refusal"),
        (chat(FIELDS, refusal="I cannot help"), "I cannot help"),
        (openai_response(None, output=[{"type": "message", "content": [{"refusal": "Sorry"}]}]), "Sorry"),
        ({"promptFeedback": {"blockReason": "SAFETY"}}, "Gemini reports an error or a refusal: SAFETY"),
        (mistral(FIELDS) | {"document_annotation": '{"total": "600.00", "li'}, "not valid JSON"),
        ({"custom_id": "a", "result": {"type": "errored", "error": {"error": {"message": "Too long"}}}}, "Too long"),
        ({"custom_id": "a", "result": {"type": "expired"}}, "expired"),
        ({"error": {"code": "401", "message": "Access denied"}}, "Access denied"),
        ({"__type": "ThrottlingException", "Message": "Slow down"}, "ThrottlingException"),
        ({"type": "error", "error": {"message": "Overloaded"}}, "Overloaded"),
    ],
)
def test_a_broken_response_is_a_reject_that_names_the_cause_without_the_bulk(response, cause):
    verdict = verdict_on(response)
    assert (verdict.status, list(verdict.document)) == ("reject", ["response"])
    assert cause in verdict.findings[0].message


@pytest.mark.parametrize("seed", range(4))
def test_no_damage_to_a_response_gives_a_crash_or_another_total(seed):
    def damaged(value):
        if rng.random() < 0.02:
            return rng.choice([None, "", "x", -1, 1e30, [], {}, [None], True])
        if isinstance(value, dict):
            return {key: damaged(each) for key, each in value.items()}
        return [damaged(each) for each in value] if isinstance(value, list) else value

    rng = random.Random(seed)
    for response in [*WITH_A_PAGE, message(FIELDS), *REPLIES] * 12:
        verdict = verdict_on(damaged(response))
        assert verdict.payable in (None, 600)
        assert "check_crashed" not in [each.detected_pattern for each in verdict.findings]


def test_a_reviewer_gets_the_page_and_the_journal_none_of_the_bulk(tmp_path):
    pipeline = Pipeline(tmp_path / "books")
    entry = pipeline.send({"event_id": "e", "extraction": textract(extra=[("TOTAL", "$300.00")])})
    assert pipeline.topics["review"][0].source_text == PAGE
    assert pipeline.answer(entry, "confirm").verdict.payable == 600
    assert all(b"BoundingBox" not in record.value for record in pipeline.topics["journal"])


def test_a_response_file_is_judged_as_it_was_saved(tmp_path):
    (tmp_path / "saved.json").write_text(json.dumps(azure(), indent=2), encoding="utf-8-sig", newline="\r\n")
    assert json.loads(command("verify", tmp_path / "saved.json").stdout)["status"] == "accept"


@pytest.mark.skipif(not SAMPLES.is_file(), reason="the published responses are not here")
def test_each_published_response_gives_its_own_total():
    for line in SAMPLES.read_bytes().splitlines():
        verdict = crossfoot.verify(line)
        total = None if verdict.status == "reject" else Decimal(verdict.document["total"])
        assert total == (verdict.metadata["total"] and Decimal(verdict.metadata["total"])), verdict.event_id


def test_a_balance_brought_forward_is_read_and_not_paid():
    from_textract = textract(extra=[("PRIOR_BALANCE", "$45.00"), ("AMOUNT_DUE", "$645.00")])
    from_azure = azure()
    from_azure["analyzeResult"]["documents"][0]["fields"]["PreviousUnpaidBalance"] = {"content": "$45.00"}
    for response in (from_textract, from_azure):
        header = verdict_on(response).header
        assert (header.previous_balance, header.left_to_pay(header.total)) == ("45.00", 600)


def test_the_pages_of_mistral_are_the_text():
    assert verdict_on(mistral(FIELDS)).payable == 600


@pytest.mark.parametrize("response", [textract(), google(), azure(), content_understanding()])
def test_a_vendors_dollar_does_not_override_the_tenants(response):
    text = json.dumps(response).replace("Dayton, OH 45402", "The Old Boatshed")
    text = text.replace('"units"', '"currencyCode": "USD", "units"').replace(
        '"Type"', '"Currency": {"Code": "USD"}, "Type"'
    )
    verdict = crossfoot.verify({"event_id": "e", "extraction": text}, {"tenants": {"default": {"currency": "AUD"}}})
    assert verdict.document["currency"] == "AUD"


def test_a_breakdown_of_tax_is_read():
    from_azure, from_google = azure(), google()
    cells = {"Amount": {"valueCurrency": {"amount": 100}}, "Rate": {"valueNumber": 0.2, "content": "20 %"}}
    from_azure["analyzeResult"]["documents"][0]["fields"]["TaxDetails"] = {"valueArray": [{"valueObject": cells}]}
    cells = [{"type": "vat/tax_rate", "mentionText": "20%"}, {"type": "vat/tax_amount", "mentionText": "100"}]
    from_google["document"]["entities"].append({"type": "vat", "properties": cells})
    for response in (from_azure, from_google):
        assert verdict_on(response).document["tax_lines"] == [{"rate": "20", "amount": "100"}]


def test_an_unlikely_entity_is_left_out_and_a_supplier_may_be_only_normalised():
    response = google()
    response["document"]["entities"][0] = {"type": "supplier_name", "normalizedValue": {"text": "Tern Freight Inc"}}
    response["document"]["entities"].append({"type": "freight_amount", "mentionText": "$300.00", "confidence": 0.01})
    assert verdict_on(response).payable == 600
