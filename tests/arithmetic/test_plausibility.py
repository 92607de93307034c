import pytest

import crossfoot
from tests.support.sums import document


def outcome(check, event):
    """The check's result or, if it failed, its patterns."""
    verdict = crossfoot.verify(event)
    return [each.detected_pattern for each in verdict.findings if each.check == check] or verdict.checks.get(check)


@pytest.mark.parametrize(
    ("iban", "expected"),
    [
        ("GB94NWBK60161344710928", "passed"),
        ("gb94 nwbk 6016 1344 7109 28", "passed"),
        ("IBAN: GB94NWBK60161344710928", "passed"),
        ("GB94NWBK60161344710923", ["check_digits_wrong"]),
        ("GB94NWBK60161344719028", ["check_digits_wrong"]),
        ("MA64 0115 1900 0001 2050 0053 4921", "passed"),
        ("MA64 0115 1900 0001 2050 0053 4912", ["check_digits_wrong"]),
        ("SN08 SN01 0015 2000 0485 0000 3035", "passed"),
        ("CI93 CI00 8011 1301 1342 9120 0589", "passed"),
        ("DZ58 0002 1000 0111 3000 0005 70", "passed"),
        ("GB94 **** **** **** **09 28", "skipped"),
        (None, "skipped"),
    ],
)
def test_iban(iban, expected):
    assert outcome("identifier_checksum", document(total="1", iban=iban)) == expected


@pytest.mark.parametrize(
    ("tax_id", "expected"),
    [
        ("DE 136 695 976", "passed"),
        ("DE136695967", ["check_digits_wrong"]),
        ("DE13669597", ["malformed"]),
        ("CHE-107.787.577", "passed"),
        ("CHE-107.787.577 TVA", "passed"),
        ("CHE-107.787.578", ["check_digits_wrong"]),
        ("NO 995 525 828", "passed"),
        ("27AAPFU0939F1ZV", "passed"),
        ("27AAPFU0989F1ZV", ["check_digits_wrong"]),
        ("T5835678256246", "passed"),
        ("T5835678256247", ["check_digits_wrong"]),
        ("GR094259216", "passed"),
        ("GR094259217", ["check_digits_wrong"]),
        ("IE8D79739I", "passed"),
        ("IE8D79738I", ["check_digits_wrong"]),
        ("DE136695976 (Organschaft)", "passed"),
        ("HU12892312-2-41", "passed"),
        ("FR 732 829 320", "skipped"),
        ("136695967", "skipped"),
        ("DE 201/113/40209", "skipped"),
        ("DE13669****", "skipped"),
        ("ESA930602UV1", "skipped"),
    ],
)
def test_tax_id(tax_id, expected):
    assert outcome("identifier_checksum", document(total="1", supplier_tax_id=tax_id)) == expected


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"due_date": "2026-03-17"}, "passed"),
        ({"due_date": "2026-03-16"}, ["dates_out_of_order"]),
        ({"due_date": "2026-01-04"}, ["day_month_swapped"]),
        ({"due_date": "2026-03-16", "prepaid": "20.00"}, ["dates_out_of_order"]),
        ({"due_date": "2026-03-16", "prepaid": "60.00"}, "skipped"),
        ({"due_date": "2026-03-16", "amount_due": "0"}, "skipped"),
        ({"due_date": "2026-03-16", "total": "-60.00"}, "skipped"),
        ({"due_date": "2026-03-16", "document_type": "credit_note"}, None),
        ({}, "skipped"),
    ],
)
def test_due_date(fields, expected):
    event = document(**{"total": "60.00", "invoice_date": "2026-03-17"} | fields)
    assert outcome("due_before_issue", event) == expected


@pytest.mark.parametrize(
    ("extracted_at", "expected"),
    [
        ("2026-03-17T09:00:00Z", "passed"),
        ("2026-03-16T22:00:00Z", "passed"),
        ("2026-03-15T22:00:00Z", ["after_extraction"]),
        ("2026-03-15T22:00:00-05:00", "passed"),
        (None, "passed"),
    ],
)
def test_a_date_after_the_reading(extracted_at, expected):
    event = document(total="1", invoice_date="2026-03-17") | {"extracted_at": extracted_at}
    assert outcome("date_in_future", event) == expected


@pytest.mark.parametrize(("flag", "expected"), [(True, ["extractor_flag"]), (False, "passed"), (None, "skipped")])
def test_the_extractors_own_flag(flag, expected):
    event = document(total="1", conflict_detected=flag)
    assert outcome("conflict_reported", event) == expected
    assert crossfoot.verify(event).conflict_detected is bool(flag)


def test_without_a_time_of_extraction_a_date_is_held_against_the_records_time():
    assert outcome("date_in_future", document(total="1", invoice_date="2099-03-17")) == ["after_extraction"]
