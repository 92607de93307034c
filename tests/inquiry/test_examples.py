from tests.support.archive import crossfoot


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
