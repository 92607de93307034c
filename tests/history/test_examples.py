import json

from tests.support.archive import archive, crossfoot
from tests.support.desk import Desk
from tests.support.events import invoice


def test_few_shot_examples_hold_the_page_and_the_right_answer(history):
    ran = crossfoot("examples", *history.options)
    example = ran.json
    assert (example["document_id"], example["extraction"]["currency"]) == ("life", "EUR")
    assert example["mistakes"] == [{"field": "currency", "read": None, "right": "EUR"}]
    assert "Crane hire" in example["source_text"]
    assert "Retention has removed the events of 1" in ran.err


def test_labelled_events_are_as_they_came_and_audits_stand_for_the_rest(history):
    life, large, reissued, audited = crossfoot("examples", *history.options, "labelled").lines
    assert (life["extraction"]["currency"], life["label"]["extraction"]["currency"]) == (None, "EUR")
    assert [each["label"]["correct"] for each in (life, large, reissued, audited)] == [False, True, True, True]
    assert reissued["extraction"]["total"] == "48.00"
    assert (large["label"]["weight"], audited["label"]["weight"]) == (1, 2)
    assert len(crossfoot("examples", *history.options, "labelled", "--limit", 2).lines) == 2


def test_dismissed_findings_are_counted_by_pattern_and_supplier(history):
    rows = crossfoot("examples", *history.options, "dismissed").lines
    assert [(each["check"], each["supplier"], each["dismissed"]) for each in rows] == [
        ("amount_above_limit", "Harbour Cranes Ltd", 2),
        ("already_booked", "Harbour Cranes Ltd", 1),
    ]
    assert rows[1]["detected_pattern"] == "proposed_amendment"
    words = crossfoot("examples", *history.options, "dismissed", terminal=True).words
    assert "already_booked proposed_amendment Harbour Cranes Ltd 1 1" in words


def test_calibrate_reads_the_labelled_events(history, tmp_path):
    (tmp_path / "labelled.jsonl").write_text(crossfoot("examples", *history.options, "labelled").out)
    report = crossfoot("calibrate", tmp_path / "labelled.jsonl").json
    assert (report["documents"], report["weighted"], report["coverage"]["rate"]) == (4, True, 1)


def test_only_real_mistakes_are_taught_and_calibrate_reads_every_kind_of_correction(gate, tmp_path):
    policy = tmp_path / "policy.toml"
    policy.write_text('[fields]\ntotal = "gross"')
    desk = Desk(tmp_path / "books.sqlite", {"fields": {"total": "gross"}})
    spelt = {"total": None, "gross": "120,00 €", "currency": "eur", "invoice_date": "2026-13-45"}
    text = invoice("text", read_as=spelt)
    text["extraction"] = json.dumps(text["extraction"])
    desk.answer(desk.read(text), "correct", {"invoice_date": "2026-03-17"})
    misnamed = desk.read(invoice("misnamed", read_as={"supplier_name": "Dockside Hoists Ltd"}))
    desk.answer(misnamed, "correct", {"supplier_name": "Harbour Cranes Ltd"})
    credit = desk.read(invoice("credit", event={"document_type": "credit_note"}) | {"document_type": "invoice"})
    desk.answer(credit, "correct", {"document_type": "credit_note"})
    contract = desk.read({"event_id": "contract", "extraction": {"payment_period": {"value": 14}}})
    assert desk.answer(contract, "correct", {"document_type": "contract"}).refusal == "override_needed"
    desk.answer(contract, "correct", {"document_type": "contract"}, override="it is one")
    assert [entry.result for entry in desk.journal].count("applied") == 8
    archive(desk, gate)

    shots = crossfoot("examples", *gate.options, "--supplier", "Harbour Cranes").lines
    assert [each["mistakes"] for each in shots] == [
        [{"field": "invoice_date", "read": "2026-13-45", "right": "2026-03-17"}],
        [{"field": "supplier_name", "read": "Dockside Hoists Ltd", "right": "Harbour Cranes Ltd"}],
        [{"field": "document_type", "read": "invoice", "right": "credit_note"}],
    ]
    (tmp_path / "labelled.jsonl").write_text(crossfoot("examples", *gate.options, "labelled").out)
    assert crossfoot("calibrate", tmp_path / "labelled.jsonl", "--policy", policy).json["documents"] == 3
