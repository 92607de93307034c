from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.second_pass.scripted import Course, echo, invoice_4471
from tests.support.events import invoice
from tests.support.model_server import Says

ACCEPT = {"revision": {"mode": "accept", "accept_up_to": {"default": "20000"}}}
PROPOSE = {"revision": {"mode": "propose"}}
PRINTED = {"revision": {"total": "12,480.00"}}


def test_invoice_4471_is_revised_and_keeps_its_old_value_and_the_evidence():
    course = Course(invoice_4471(), ACCEPT, PRINTED)
    verdict, (call,), (change,) = course.verdict, course.calls, course.verdict.changes
    assert (verdict.status, verdict.decided_by, verdict.payable) == ("accept", "revision", Decimal("12480.00"))
    assert verdict.document == course.provisional.document | {"total": "12480.00"}
    assert (change.field, change.old, change.new) == ("total", "1248.00", "12480.00")
    assert change.reason == course.provisional.findings[0].message
    assert course.event.source_text[change.span.start : change.span.end] == "12,480.00"
    faults = ["total is 1248.00, but the parts come to 12480.00", "it was not found on the page"]
    assert call.question == {"field": "total", "recorded_value": "1248.00", "faults": faults, "turned_down": []}


@pytest.mark.parametrize(
    ("second_pass", "tables"),
    [
        (PROPOSE, {}),
        ({"revision": {"mode": "accept", "accept_up_to": {"GBP": "5000"}}}, {}),  # the old total is below it
        ({"revision": {"mode": "accept", "accept_up_to": {"EUR": "20000"}}}, {}),
        (ACCEPT, {"review": {"above": {"GBP": "5000"}}}),
    ],
)
def test_a_fix_that_may_not_be_accepted_is_proposed(second_pass, tables):
    verdict = Course(invoice_4471(), second_pass, PRINTED, **tables).verdict
    assert (verdict.status, verdict.document["total"], verdict.changes) == ("review", "1248.00", [])
    assert verdict.findings[0].suggestion == "12480.00"
    assert 'a revision reads "12480.00"' in verdict.findings[0].message


def test_a_page_whose_own_total_is_4_00_off_is_not_revised():
    course = Course(invoice_4471("12,484.00", read_as="12484.00"), ACCEPT, PRINTED)
    assert (course.tasks, course.verdict.status, course.verdict.conflict_detected) == ([], "review", True)


@pytest.mark.parametrize("answer", ["12,480.00", "12,484.00", "10,400.00"])
def test_a_misread_of_that_page_is_repaired_neither_to_what_ties_nor_to_what_is_printed(answer):
    course = Course(invoice_4471("12,484.00"), ACCEPT, {"revision": {"total": answer}})
    assert (course.verdict.status, course.verdict.findings) == ("review", course.provisional.findings)
    assert 1 <= len(course.calls) <= 3


@given(st.sampled_from(invoice_4471()["source_text"].split()) | st.text("0123456789.,-() ") | st.text(max_size=20))
def test_whatever_the_model_says_only_the_printed_total_is_booked(answer):
    assert Course(invoice_4471(), ACCEPT, {"revision": {"total": answer}}).verdict.payable in (None, 12480)


def test_a_number_that_only_ties_is_not_asked_for_with_the_page_checks_off():
    event = invoice_4471("12,484.00")
    event["source_text"] += "Our last invoice was for 12,480.00\n"
    off = dict.fromkeys(["total_not_on_page", "total_role_mismatch"], "off")
    course = Course(event, ACCEPT, PRINTED, checks=off)
    assert (course.verdict.status, course.tasks) == ("review", [])


def test_a_reply_in_the_wrong_format_is_tried_again_with_the_error():
    replies = iter([Says("twelve thousand"), {"total": "twelve thousand"}, {"total": "12,480.00"}])
    course = Course(invoice_4471(), ACCEPT, lambda call: next(replies))
    assert course.verdict.status == "accept"
    first, second = course.calls[2].question["turned_down"]
    assert ("format" in first["because"], second["value"]) == (True, "twelve thousand")


@pytest.mark.parametrize("said", [{"total": ""}, {"total": "1,248.00"}, Says("", "refusal")])
def test_a_model_that_finds_nothing_new_is_not_pressed(said):
    course = Course(invoice_4471(), ACCEPT, {"revision": said})
    assert (course.tasks, course.verdict.status) == (["revision"], "review")


@pytest.mark.parametrize(
    ("read_as", "said"),
    [
        ({"total": "1234.50"}, "1.234,5 €"),
        ({"total": "65.77"}, "65 77"),
        ({"tax": "2.00"}, "EUR 2"),
        ({"invoice_date": "2026-03-11"}, "11/03/26"),
        ({"invoice_date": "2026-13-45"}, "2026-13-45"),
        ({"invoice_number": "HC-2014"}, "No. hc 2014"),
        ({"supplier_name": "Dockside Hoists Ltd"}, "DOCKSIDE HOISTS"),
        ({"currency": "USD"}, "$"),
    ],
)
def test_a_model_that_confirms_the_value_in_any_notation_is_not_asked_again(read_as, said):
    course = Course(invoice("2041", read_as=read_as), ACCEPT, {"revision": dict.fromkeys(read_as, said)})
    assert (course.tasks, course.verdict.findings) == (["revision"], course.provisional.findings)


@pytest.mark.parametrize(
    "read_as", [{"invoice_date": "2026-03-11"}, {"invoice_number": "HC-2014"}, {"currency": "USD"}, {"total": "12.00"}]
)
def test_a_request_does_not_say_what_the_checks_take_the_value_to_be(read_as):
    event = invoice("2041", line_items=[], subtotal=None, tax=None, read_as=read_as)
    course = Course(event, ACCEPT, echo)
    assert (course.tasks, course.verdict.findings) == (["revision"], course.provisional.findings)
    assert Course(event, ACCEPT).verdict.status == "accept"


def rewritten(event, *replacements):
    for old, new in replacements:
        assert old in event["source_text"]
        event["source_text"] = event["source_text"].replace(old, new)
    return event


@pytest.mark.parametrize("printed", ["65 77", "65, 77"])
def test_a_right_total_with_raised_cents_does_not_become_its_cents(printed):
    event = rewritten(invoice("a", total="65.77", line_items=[], subtotal=None, tax=None), ("65.77", printed))
    assert Course(event, ACCEPT, echo).verdict.changes == []


@pytest.mark.parametrize(
    "event",
    [
        rewritten(invoice("a", currency="USD"), (" USD", ""), ("INVOICE", "INVOICE\nData Pln 100.00")),
        rewritten(invoice("a", currency="USD"), (" USD", ""), ("Cork", "Warszawa, Poland")),
        rewritten(invoice("a", read_as={"invoice_date": "2026-04-03"}), ("2026-03-17", "04.03.2026")),
        rewritten(invoice("a", read_as={"invoice_date": "2026-04-16"}), ("INVOICE", "INVOICE\nDue date: 2026-04-16")),
        invoice("a", purchase_order="PO-7788", read_as={"invoice_number": "PO-7788"}),
        invoice("a", read_as={"subtotal": None, "tax": None, "line_items": [], "total": "100.00"}),
    ],
    ids=["word", "country", "date order", "date's role", "number's role", "total's role"],
)
def test_a_doubt_is_not_revised(event):
    course = Course(event, ACCEPT)
    assert (course.tasks, course.verdict.findings) == ([], course.provisional.findings)


@pytest.mark.parametrize("label", ["Amount due", "Tuntematon"])
def test_a_right_total_is_not_made_to_fit_parts_of_which_one_was_left_out(label):
    event = invoice("a", read_as={"total": "135.00"})
    event["source_text"] += f"Lisamaksu   15.00 EUR\n{label}   135.00 EUR\n"
    course = Course(event, ACCEPT, echo)
    assert (course.verdict.status, course.verdict.findings) == ("review", course.provisional.findings)


def test_a_currency_that_only_the_country_speaks_for_is_not_put_in():
    event = rewritten(invoice("a", read_as={"currency": "ZZZ"}), (" EUR", ""), ("Cork", "Cork, Ireland"))
    course = Course(event, ACCEPT, {"revision": {"currency": "EUR"}})
    assert (course.tasks, course.verdict.status) == (["revision"], "reject")


@pytest.mark.parametrize(
    ("answer", "status"), [("GB94NWBK60161344710928", "accept"), ("DE89370400440532013000", "review")]
)
def test_a_misread_account_is_not_replaced_by_another_on_the_page(answer, status):
    event = invoice("a", iban="GB94NWBK60161344710928", read_as={"iban": "GB94NWBK60161344710982"})
    event["source_text"] += "DE89370400440532013000\n"
    assert Course(event, ACCEPT, {"revision": {"iban": answer}}).verdict.status == status


def test_what_the_page_cannot_prove_is_not_asked_for():
    assert Course(invoice("a", read_as={"due_date": "2026-05-01"}), ACCEPT).tasks == []
    assert Course(invoice("a", read_as={"discount": "5.00"}), ACCEPT).tasks == []
    assert Course(invoice("a") | {"extraction": '{"total": "1'}, ACCEPT).tasks == []


@pytest.mark.parametrize(
    "read_as",
    [
        {"invoice_date": None},
        {"invoice_date": "2026-03-11"},
        {"invoice_number": "HC-2014"},
        {"currency": "USD"},
        {"subtotal": "10.00"},
        {"tax": "2.00"},
        {"total": "100.00"},
        {"total": "12.00", "invoice_number": "HC-2014"},
        {"invoice_date": "2026-13-45"},
        {"total": "abc", "currency": "ZZZ"},
        {"total": None},
    ],
)
def test_each_kind_of_field_is_repaired_from_the_page(read_as):
    course = Course(invoice("2041", read_as=read_as), ACCEPT)
    assert (course.verdict.status, course.verdict.document) == ("accept", invoice("2041")["extraction"])
    assert {change.field: change.old for change in course.verdict.changes} == read_as


@pytest.mark.parametrize(
    ("answer", "status"),
    [("Halden Machine Works Ltd", "accept"), ("Tidewater Labs", "review"), ("Halden plc", "review")],
)
def test_a_name_is_repaired_only_to_the_suppliers(answer, status):
    event = invoice_4471(read_as="12480.00")
    event["extraction"]["supplier_name"] = "Dockside Hoists Ltd"
    event["source_text"] = "Sold by: " + event["source_text"]
    assert Course(event, ACCEPT, {"revision": {"supplier_name": answer}}).verdict.status == status


def test_swapped_parties_are_not_half_repaired():
    event = invoice_4471(read_as="12480.00")
    event["extraction"] |= {"supplier_name": "Tidewater Labs", "customer_name": "Halden Machine Works Ltd"}
    assert Course(event, ACCEPT, {"revision": {"supplier_name": "Halden Machine Works Ltd"}}).verdict.status == "review"


@pytest.mark.parametrize(("last_lines", "status"), [("", "accept"), ("Amount due   118.00 EUR\n", "review")])
def test_a_total_that_no_sum_vouches_for_must_be_the_only_one_on_the_page(last_lines, status):
    event = invoice("a", line_items=[], subtotal=None, tax=None, read_as={"total": "12.00"})
    event["source_text"] += last_lines
    assert Course(event, ACCEPT).verdict.status == status


def test_a_value_that_no_label_proves_is_not_kept():
    course = Course(invoice("a", read_as={"supplier_name": "Dockside Hoists Ltd"}), ACCEPT)
    assert (course.verdict.status, course.verdict.findings) == ("review", course.provisional.findings)


@pytest.mark.parametrize(("answer", "status"), [("1,200.00", "accept"), ("9,200.00", "review")])
def test_a_line_is_repaired_only_from_its_own_row(answer, status):
    event = invoice_4471(read_as="12480.00")
    first, second = event["extraction"]["line_items"]
    event["extraction"]["line_items"] = [first, second | {"amount": "120.00"}]
    assert Course(event, ACCEPT, {"revision": {"line_items[1].amount": answer}}).verdict.status == status


def test_a_broken_value_is_proposed_in_a_review_and_costs_no_second_reading():
    course = Course(invoice("a", read_as={"invoice_date": "2026-13-45"}), PROPOSE | {"mode": "all"})
    verdict, (finding,) = course.verdict, course.verdict.findings
    assert (verdict.status, verdict.document["invoice_date"], course.tasks) == ("review", "2026-03-17", ["revision"])
    assert (finding.check, finding.found, finding.suggestion) == ("schema_invalid", "2026-13-45", "2026-03-17")
    assert course.calls[0].question["recorded_value"] == "2026-13-45"
    unfixed = Course(invoice("a", read_as={"total": "abc"}), PROPOSE, {"revision": {"total": "7.00"}})
    assert unfixed.verdict == unfixed.provisional


@pytest.mark.parametrize(("reading", "status"), [({}, "accept"), ({"total": "12.00"}, "review")])
def test_a_revised_document_still_needs_the_second_reading_to_agree(reading, status):
    course = Course(invoice("a", read_as={"total": "12.00"}), ACCEPT | {"mode": "all"}, {"reading": reading})
    assert (course.verdict.status, course.tasks[:2]) == (status, ["revision", "reading"])
