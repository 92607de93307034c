from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossfoot.api import first_pass
from crossfoot.files.messages import item_of
from crossfoot.local.demo import sample_events
from crossfoot.messages.paths import with_values
from crossfoot.register.cases import ReadingCase
from crossfoot.review import views
from crossfoot.review.form import corrections_in
from crossfoot.text import jsontext
from tests.support.bills import IBAN, OTHER_IBAN
from tests.support.events import invoice
from tests.support.office import Office

MISREAD = invoice("a", total="12480.00", read_as={"total": "1248.00"})


def test_a_suggestion_is_offered_with_its_evidence_and_books_the_invoice(office):
    office.read(MISREAD)
    screen = office.open("a")
    (offer,) = screen.having("data-offer")
    assert screen.marks == ["12480.00"]
    office.press(screen, typed={offer["data-field"]: offer["data-offer"], "note": "seen on paper"})
    decision = office.last.decision
    assert (decision.outcome, decision.corrections) == ("correct", {"total": "12480.00"})
    assert (decision.reviewer, decision.note) == ("ana", "seen on paper")
    assert office.last.verdict.payable == Decimal("12480.00")


def test_a_form_that_is_not_touched_corrects_nothing(office):
    odd = invoice("odd", customer_name="Two\r\nlines\x00\t and  gaps", read_as={"conflict_detected": True})
    for event in [*sample_events(), odd]:
        office.press(office.open(office.read(event).document_id))
        assert office.last.decision.outcome == "confirm", event["event_id"]


def test_a_form_sent_twice_is_one_decision(office, monkeypatch):
    monkeypatch.setattr(views, "OUTCOME_SECONDS", 0)
    office.read(MISREAD)
    screen, typed = office.open("a"), {"total": "12480.00"}
    office.paused = True
    waiting = [office.press(screen, typed=typed) for _ in range(2)]
    assert all(each.status == 202 and "not yet decided" in each.text for each in waiting)
    office.paused = False
    office.catch_up()
    assert "booked, revision 1" in office.get(waiting[1].response.request.full_path).text
    assert "booked, revision 1" in office.press(screen, typed=typed).text
    assert [entry.result for entry in office.desk.journal[1:]] == ["applied", "repeated"]


def test_a_refusal_keeps_the_edits_and_offers_the_override(office):
    office.read(MISREAD)
    refused = office.press(office.open("a"), typed={"total": "99.00", "note": "phoned"})
    assert "checks still fail" in refused.text
    assert (refused.form["total"], refused.form["note"]) == ("99.00", "phoned")
    for act, reason in (("accept", "typed, but not pressed"), ("override", " ")):
        refused = office.press(refused, act, {"override": reason})
        assert office.last.refusal == "override_needed"
    office.press(refused, "override", {"override": "agreed by phone"})
    assert (office.last.verdict.payable, office.last.verdict.review.override) == (Decimal("99.00"), "agreed by phone")


def test_a_value_that_cannot_be_read_is_pointed_at(office):
    office.read(MISREAD)
    refused = office.press(office.open("a"), typed={"total": "12480.00", "due_date": "soon"})
    assert (office.last.refusal, refused.form["due_date"]) == ("invalid_correction", "soon")
    assert [each["name"] for each in refused.having("aria-describedby")] == ["due_date"]


@pytest.mark.parametrize("at_once", [False, True])
def test_of_two_people_one_wins_and_the_other_is_told(office, at_once):
    entry = office.read(MISREAD)
    screen = office.open("a")
    office.desk.answer(entry, "correct", {"total": "12480.00"}, reviewer="ben")
    if not at_once:
        office.catch_up()
    late = office.press(screen, typed={"total": "12481.00"})
    assert "the document changed first. ben: booked, revision 1" in late.text
    assert "Your edit: Total Use 12481.00" in late.text
    assert late.form["total"] == "12480.00"
    assert office.desk.store.document("default", "a").revision == 1


def test_an_audit_that_a_colleague_confirmed_is_not_decided_again_unseen(tmp_path):
    office = Office(tmp_path, {"audit": {"rate": 1}})
    office.read(invoice("a"))
    first, second = office.open("a"), office.open("a")
    assert "the booking stands" in office.press(first).text
    assert office.press(second, "void").status == 409
    assert office.last.decision.outcome == "confirm"


def test_a_replay_that_books_a_document_on_the_screen_does_not_beat_its_reviewer(office):
    entry = office.read(invoice("a", read_as={"conflict_detected": True}))
    screen = office.open("a")
    office.desk.replay(entry, {"checks": {"conflict_reported": "off"}})
    office.catch_up()
    assert "voided, revision 2" in office.press(screen, "discard").text


def test_a_replica_that_is_behind_waits_for_what_another_has_shown(office, monkeypatch):
    waiting = office.read(invoice("a", read_as={"currency": None}))
    form = office.open("a")
    booking = office.desk.answer(waiting, "correct", {"currency": "EUR"})
    monkeypatch.setattr(office.follower._posted, "wait", lambda seconds: office.catch_up())
    done = {"done_for": "default", "done_on": "a", "done": booking.decision.decision_id}
    assert "booked, revision 1, 120.00 EUR" in office.get(**done).text

    amended = office.desk.answer(booking, "correct", {"line_items[0].description": "Crane"})
    assert "not known here yet" not in office.press(form, "void", {"verdict": amended.verdict.verdict_id}).text


def test_a_booking_is_amended_and_voided(office):
    office.read(invoice("a"), MISREAD | {"document_id": "b"})
    amended = office.press(office.open("a"), typed={"amount_due": "120"})
    assert (office.last.verdict.action, amended.form["amount_due"]) == ("amend", "120")
    voided = office.press(amended, "void", {"total": "ignored"})
    assert (office.last.verdict.action, office.last.verdict.revision) == ("void", 3)
    assert "This document was voided" in voided.text
    assert "4 Quay Road" in voided.text
    assert not voided.having("popovertargetaction")


@pytest.mark.parametrize(("act", "total"), [("accept", "240.00"), ("discard", "120.00")])
def test_a_proposed_amendment_is_taken_or_ended(office, act, total):
    office.read(invoice("a"), invoice("a", total="240.00"))
    office.press(office.open("a"), act)
    assert office.get().rows == []
    assert office.open("a").form["total"] == total
    assert f"Total {total} EUR" in office.open("a").text


def test_a_duplicate_links_its_twin(office):
    office.read(invoice("x/../y?z=1&é", number="7"), invoice("b", number="7"))
    (link,) = [each for each in office.open("b").having("href") if each.get("data-key") == "t"]
    assert "revision 1 is booked" in office.get(link["href"]).text


def test_lines_are_changed_dropped_and_added_and_a_refusal_keeps_all_three(office):
    lines = [{"description": name, "quantity": "1", "unit_price": "25.00", "amount": "25.00"} for name in "ABCD"]
    ghost = {"description": "Ghost", "amount": "7.00"}
    office.read(invoice("a", line_items=lines, read_as={"line_items": [ghost, *lines[:3]]}))
    typed = {"line_items[0].remove": "on", "line_items[2].amount": "52.00", "line_items[5].description": " "}
    typed |= {f"line_items[7].{name}": value for name, value in lines[3].items()}
    refused = office.press(office.open("a"), typed=typed)
    assert (refused.form["line_items[0].remove"], refused.form["line_items[4].description"]) == ("on", "D")
    assert "line_items[2].amount" in [each["name"] for each in refused.having("aria-describedby")]
    office.press(refused, typed={"line_items[2].amount": "25.00"})
    assert office.last.verdict.document["line_items"] == lines


def test_a_long_invoice_shows_the_lines_in_question_and_keeps_the_others(office, monkeypatch):
    monkeypatch.setattr("crossfoot.review.form.FIRST_ROWS", 2)
    lines = [{"description": f"Part {n}", "quantity": "2", "unit_price": "5.00", "amount": "10.00"} for n in range(10)]
    misread = with_values({"line_items": lines}, {"line_items[6].amount": "70.00"})
    office.read(invoice("a", line_items=lines, read_as=misread))
    screen = office.open("a")
    assert "line_items[5].amount" not in screen.form
    assert "line_items[5].amount" in office.open("a", every_line=1).form
    assert screen.form["line_items[6].amount"] == "70.00"
    office.press(screen, typed={"line_items[6].amount": "10.00"})
    assert office.last.verdict.document["line_items"] == lines


@pytest.mark.parametrize("broken", [{"total": "lots"}, {"line_items": "none"}, {"line_items": [7, None]}, {"tax": {}}])
def test_a_reject_is_corrected_whatever_its_shape(office, broken):
    office.read(invoice("a", read_as=broken))
    office.press(office.open("a"), typed={"total": "120.00", "tax": "20.00"})
    assert office.last.message == "book, revision 1"


@pytest.mark.parametrize(("chosen", "payable"), [("invoice", 120), ("credit_note", -120)])
def test_a_reject_of_an_unknown_type_is_booked_only_as_the_type_that_is_chosen(office, chosen, payable):
    message = invoice("a", event={"document_type": chosen}) | {"document_type": "Rechnung"}
    _, provisional = first_pass(item_of("line 1", jsontext.render(message)), office.desk.policy)
    office.desk._take(ReadingCase, provisional.tenant, fingerprint="a", provisional=provisional)
    office.catch_up()
    screen = office.open("a")
    assert ("unknown type" in screen.text, screen.form.get("document_type")) == (True, None)
    screen = office.press(screen, typed={"document_type": ""})
    assert "must be corrected to one of" in screen.text
    screen = office.press(screen, typed={"document_type": chosen, "total": "abc"})
    assert screen.form["document_type"] == chosen
    office.press(screen, typed={"total": "120.00"})
    assert (office.last.verdict.document_type, office.last.verdict.payable) == (chosen, payable)


def test_a_reject_is_shown_under_the_policys_field_names(tmp_path):
    office = Office(tmp_path, {"fields": {"total": "gross"}})
    office.read(invoice("a", read_as={"total": None, "gross": "120.00", "currency": "euros?"}))
    assert office.open("a").form["total"] == "120.00"


def test_a_reject_with_nothing_readable_is_typed_in_or_discarded(office):
    office.read(*(invoice(name) | {"extraction": '{"total": 1'} for name in "ab"))
    screen = office.open("a")
    assert '{"total": 1' in screen.text
    typed = {name: value for name, value in invoice("a")["extraction"].items() if name != "line_items"}
    screen = office.press(screen, typed=typed)
    assert office.last.verdict.action == "book"
    office.press(screen, "discard")
    assert "This document was discarded" in office.open("b").text


def test_a_contracts_term_is_moved_and_another_removed(office):
    text = "It renews unless either party gives 60 days notice. It may be terminated on 30 days notice."
    terms = {"notice_period": {"value": 90, "span": {"start": 0, "end": 9}}, "payment_period": {"value": 14}}
    office.read({"event_id": "c", "document_type": "contract", "source_text": text, "extraction": terms})
    screen = office.open("c")
    assert screen.form["notice_period.span"] == "0-9"
    office.press(screen, typed={"notice_period.value": "60", "notice_period.span": "36-43", "payment_period.value": ""})
    assert office.last.verdict.document == {"notice_period": {"value": "60", "span": {"start": 36, "end": 43}}}


def test_a_pricing_explanation_is_rewritten_beside_the_engines_figures(office):
    event = {"event_id": "p", "document_type": "pricing_explanation"}
    pricing = {"currency": "EUR", "figures": [{"role": "total", "value": "1200.00"}]}
    office.read(event | {"pricing": pricing, "extraction": {"explanation": "Thanks.\nYour total is €1,250.00."}})
    screen = office.open("p")
    assert "Total1,200.00" in screen.text
    office.press(screen, typed={"explanation": screen.form["explanation"].replace("250", "200")})
    assert office.last.verdict.document == {"explanation": "Thanks.\nYour total is €1,200.00."}


def test_while_kafka_is_down_the_edits_are_kept_and_a_retry_is_the_same_decision(office):
    office.read(MISREAD)
    screen = office.open("a")
    office.down = True
    unsent = office.press(screen, typed={"total": "12480.00"})
    assert (unsent.status, unsent.form["total"], unsent.form["nonce"]) == (503, "12480.00", screen.form["nonce"])
    assert "The page could not be fetched" in unsent.text
    office.down = False
    assert "booked, revision 1" in office.press(unsent).text


def test_edits_too_long_for_a_decision_are_kept_and_not_sent(office):
    office.read(MISREAD)
    refused = office.press(office.open("a"), typed={"customer_name": "x" * 600_000})
    assert (refused.status, len(refused.form["customer_name"]), office.last.kind) == (422, 600_000, "reading")


def test_what_is_not_a_form_of_ours_gets_a_plain_error(office):
    office.read(MISREAD)
    screen = office.open("a")
    assert office.press(screen, "pay").status == 400
    assert office.press(screen, typed={"verdict": "other"}).status == 409
    assert office.press(screen, typed={"note": "x" * 10_001}).status == 422
    assert [office.get(path).status for path in ("/document", "/document?id=z", "/outcome", "/z")] == [
        400,
        404,
        400,
        404,
    ]
    assert office.last.kind == "reading"


AMOUNTS = st.sampled_from(["1.00", "2.50", "-3"])


@given(st.lists(st.tuples(AMOUNTS, AMOUNTS, st.booleans()), max_size=5), st.lists(AMOUNTS | st.just(""), max_size=3))
def test_the_corrections_give_the_lines_that_the_form_shows(rows, added):
    fields = {"line_items": [{"amount": was, "sku": n} for n, (was, _, _) in enumerate(rows)]}
    form = {f"line_items[{n}].amount": typed for n, typed in enumerate([typed for _, typed, _ in rows] + added)}
    form |= {f"line_items[{n}].remove": "on" for n, (_, _, dropped) in enumerate(rows) if dropped}
    kept = [{"amount": typed, "sku": n} for n, (_, typed, dropped) in enumerate(rows) if not dropped]
    corrected = with_values(fields, corrections_in(form, fields, "invoice"))
    assert corrected["line_items"] == kept + [{"amount": typed} for typed in added if typed]


def test_a_reviewer_can_enter_a_balance_brought_forward(office):
    office.read(invoice("a"))
    amended = office.press(office.open("a"), typed={"previous_balance": "0.00"})
    assert "Previous balance" in amended.text
    assert office.last.verdict.document["previous_balance"] == "0.00"


DOUBT = {"conflict_detected": True}


def test_a_reason_given_before_a_duplicate_appeared_does_not_pass_it(office):
    office.read(invoice("a", number="7", read_as={"tax": "1.00"}))
    screen = office.open("a")
    office.desk.answer(office.read(invoice("b", number="7")), "confirm")
    for _ in range(3):
        screen = office.press(screen, "override", {"override": "rounding"})
        assert office.last.refusal == "override_needed"
    assert office.press(screen, "override", {"shown": screen.form["refusal"]}).status == 200
    assert office.last.verdict.action == "book"


@pytest.mark.parametrize(
    ("first", "second", "words"), [("a", "b", "duplicate has changed"), ("b", "a", "no other copy")]
)
def test_the_second_of_two_copies_is_not_discarded_unseen(office, first, second, words):
    office.read(*(invoice(name, number="7", read_as=DOUBT) for name in "ab"))
    screens = {name: office.open(name) for name in "ab"}
    office.press(screens[first], "discard")
    again = office.press(screens[second], "discard")
    assert (words in again.text, "neither is paid" in again.text, len(office.get().rows)) == (True, True, 1)
    office.press(again)
    assert office.last.verdict.action == "book"


def test_a_twin_is_shown_as_it_is_now(office):
    first = office.read(invoice("first", number="20417"))
    office.read(invoice("copy", number="20417A"))
    office.desk.answer(first, "void")
    office.catch_up()
    text = office.open("copy").text
    assert all(words in text for words in ("first, which is voided", "neither is paid", "Number ≠20417A20417"))
    assert text.count("≠") == 1


def test_the_last_booked_copy_is_not_voided_unseen(office):
    office.read(*(invoice(name, number="7") for name in "ab"))
    screen = office.open("a")
    office.press(office.open("b"), "discard")
    again = office.press(screen, "void")
    assert ("Not voided" in again.text, "If you void this one too" in again.text) == (True, True)
    office.press(again, "void")
    assert office.last.verdict.action == "void"


@pytest.mark.parametrize("read_again", [False, True])
def test_a_replay_does_not_book_what_an_approver_turned_down(tmp_path, read_again):
    desk = Office(tmp_path, {"approval": {"overrides_above": {"EUR": "1"}}}).desk
    review = desk.read(invoice("a", read_as={"tax": "20.50"}))
    assert desk.answer(review, "confirm", override="rounding").refusal == "approval_needed"
    assert desk.answer(review, "decline", reviewer="zoe").result == "applied"
    if read_again:
        review = desk.read(invoice("a", read_as={"tax": "20.40"}))
    refused = desk.replay(review, {"checks": {each.check: "off" for each in review.verdict.findings}})
    assert (refused.refusal, "turned down" in refused.message) == ("not_allowed", True)


@pytest.mark.parametrize("read_as", [DOUBT, {"total": "lots"}])
def test_a_discarded_document_is_reopened_with_its_page(office, read_as):
    office.read(invoice("a", read_as=read_as))
    office.press(office.open("a"), "discard")
    reopened = office.press(office.open("a"), "reopen")
    assert "4 Quay Road" in reopened.text
    office.press(reopened, typed={"total": "120.00"})
    assert office.last.verdict.action == "book"


def test_a_failed_discard_offers_the_discard_again(office):
    office.read(MISREAD)
    screen = office.open("a")
    office.down = True
    unsent = office.press(screen, "discard")
    assert [each["value"] for each in unsent.having("name") if each["name"] == "act"] == ["discard"]


def test_the_findings_of_a_refusal_and_the_bank_tick_outlast_an_outage(office):
    office.read(invoice("known", iban=IBAN), invoice("a", total="240.00", iban=OTHER_IBAN, read_as={"tax": "?"}))
    refused = office.press(office.open("a"), typed={"tax": "40.00"})
    office.down = True
    unsent = office.press(refused, "override", {"confirmed_account": OTHER_IBAN, "override": "phoned"})
    office.down = False
    office.press(unsent, "override")
    assert office.last.verdict.pay_to == OTHER_IBAN


def test_a_number_as_it_was_printed_equals_the_other_copys(office):
    office.read(invoice("a", number="7", total="1248.00"))
    office.read(invoice("b", number="7", total="1248.00", read_as={"total": "1,248.00", "tax": "?"}))
    refused = office.press(office.open("b"), typed={"tax": "208"})
    assert ("Total1,248.001248.00" in refused.text, "≠" in refused.text) == (True, False)


def test_findings_name_fields_as_the_form_does(office):
    lines = [{"description": "A", "quantity": "4", "unit_price": "25.00", "amount": "100.00"}]
    office.read(invoice("a", line_items=lines, read_as={"line_items": [lines[0] | {"unit_price": "52.00"}]}))
    refused = office.press(office.open("a"), typed={"line_items[0].unit_price": "x"})
    assert 'Line 1 unit price "x"' in refused.text
    assert not any("line_items" in each.text for each in (refused, office.get(), office.open("a", afresh=1)))


def with_words(name, words, **fields):
    event = invoice(name, **fields)
    return event | {"source_text": f"{event['source_text']}\n{words}\n"}


@pytest.mark.parametrize(
    ("method", "due", "words"), [("card", 0, "Nothing to pay"), ("transfer", 120, "120.00 EUR by")]
)
def test_a_reviewer_says_how_a_bill_is_paid(office, method, due, words):
    office.read(invoice("a", read_as={"payment_method": "direct_debit"}))
    screen = office.open("a")
    assert [each["data-offer"] for each in screen.having("data-offer")] == ["transfer", "direct_debit", "card", "paid"]
    office.press(screen, typed={"payment_method": method})
    assert (office.last.verdict.payment_method, office.last.verdict.amount_due) == (method, due)
    assert words in office.open("a").text


def test_a_new_payee_is_marked_and_attested_as_one(office):
    office.read(
        invoice("a"),
        with_words("b", "NOTICE OF ASSIGNMENT: this invoice must be paid only to Northern Factors.", total="240.00"),
    )
    screen = office.open("b")
    assert "this instruction on whom to pay is theirs" in screen.text
    assert "Northern Factors" in "".join(screen.marks)
    (tick,) = [each["value"] for each in screen.having("name") if each["name"] == "confirmed_account"]
    screen = office.press(screen, "override", {"override": "no tick"})
    assert office.last.refusal == "override_needed"
    office.press(screen, "override", {"confirmed_account": tick})
    assert office.last.verdict.action == "book"


def test_a_new_routing_number_is_what_is_attested(office):
    for name, total, code in (("a", "120.00", "021000021"), ("b", "240.00", "026009593")):
        account = {"bank_account": "483920175", "bank_code": code}
        office.read(with_words(name, f"Routing number {code}\nAccount number 483920175", total=total, read_as=account))
    assert "their bank code has changed from 021000021 to 026009593" in office.open("b").text


def test_what_was_learnt_for_a_supplier_is_shown_and_withdrawn(office):
    unclear = {"read_as": {"payment_method": "direct_debit"}}
    office.read(invoice("a", **unclear))
    office.press(office.open("a"))
    assert office.read(invoice("b", total="240.00", **unclear)).verdict.status == "accept"
    screen = office.open("b")
    (key,) = [each["value"] for each in screen.having("name") if each["name"] == "lesson"]
    withdrawn = office.press(screen, typed={"lesson": key})
    assert ("No longer asked" in screen.text, "No longer asked" in withdrawn.text) == (True, False)
    assert office.read(invoice("c", total="360.00", **unclear)).verdict.status == "review"
