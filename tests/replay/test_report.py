"""The dry run, over a history on the real broker."""

import json
import uuid

import pytest

from crossfoot.books.journal_copy import JournalCopy
from tests.support.archive import archive, crossfoot
from tests.support.bills import IBAN, OTHER_IBAN
from tests.support.desk import Desk
from tests.support.events import invoice
from tests.support.gate import Gate
from tests.support.operator import expire

OLD = {"review": {"above": {"default": "500"}}}
HOSTILE = "<script>alert(1)</script> [bold]\x1b[2J Ltd"


def limit(tmp_path, amount):
    path = tmp_path / f"above-{amount}.toml"
    path.write_text(f'[review]\nabove = {{ default = "{amount}" }}')
    return path


@pytest.fixture(scope="module")
def history(brokers, tmp_path_factory):
    folder = tmp_path_factory.mktemp("history")
    desk = Desk(folder / "books.sqlite", OLD)
    desk.read(invoice("small", total="120.00"))
    desk.answer(desk.read(invoice("amended", total="240.00")), "correct", {"line_items[0].description": "Crane"})
    desk.read(invoice("open", total="600.00"))
    desk.read(invoice("dollars", total="720.00", currency="USD", supplier_name=HOSTILE))
    desk.answer(desk.read(invoice("right", total="840.00")), "confirm")
    wrong = desk.read(invoice("wrong", total="960.00"))
    desk.read(invoice("credit", total="660.00", event={"document_type": "credit_note"}))
    desk.answer(desk.read(invoice("large", total="6000.00", event={"tenant": "north"})), "confirm")
    desk.read(invoice("twin", number="HC-SMALL", total="600.00"))
    desk.read(invoice("broken", read_as={"total": "abc"}))
    desk.read(invoice("small", total="120.00"))
    desk.insist(wrong, "correct", {"due_date": "2026-05-01"}, override="agreed")
    with Gate(brokers, f"test-{uuid.uuid4().hex[:12]}", folder) as gate:
        archive(desk, gate)
        yield gate


def replay(gate, *arguments, **options):
    return crossfoot("replay", *gate.options, *arguments, **options)


def test_a_looser_policy_names_what_it_would_have_let_through(history, tmp_path):
    changes = tmp_path / "changes.jsonl"
    report = replay(history, "--policy", limit(tmp_path, 1000), "--changes", changes).json

    assert (report["replayed"], report["changed"], report["applied"]) == (10, 5, 0)
    assert [(each["document_id"], each["before"]) for each in report["let_through"]] == [
        ("wrong", "review"),
        ("amended", "accept"),
    ]
    assert report["let_through"][0]["corrections"][0]["new"] == "2026-05-01"
    assert {(each["before"], each["after"]): each["count"] for each in report["verdicts"]} == {
        ("accept", "accept"): 2,
        ("review", "accept"): 5,
        ("review", "review"): 2,
        ("reject", "reject"): 1,
    }
    assert [(each["currency"], each["count"], each["payable"]) for each in report["money"]] == [
        ("EUR", 4, "1740.00"),
        ("USD", 1, "720.00"),
    ]
    assert [(each["name"], each["cleared"]) for each in report["by_check"]] == [("amount_above_limit", 5)]
    assert [(each["name"], each["cleared"]) for each in report["by_supplier"]] == [
        ("Harbour Cranes Ltd", 4),
        (HOSTILE, 1),
    ]
    assert [report[side]["review_rate"] for side in ("before", "after")] == [0.7, 0.2]
    assert [report[side]["unnecessary_review_rate"] for side in ("before", "after")] == [2 / 3, 1]
    assert (report["requests"]["to_book"], report["requests"]["to_audit"]) == (3, 0)
    assert report["earlier_policies"][0]["differences"][0]["field"] == "review.above.default"
    listed = {json.loads(line)["document_id"] for line in changes.read_text().splitlines()}
    assert listed == {"open", "dollars", "right", "wrong", "credit"}


def test_a_stricter_policy_would_audit_only_what_no_person_stands_behind(history, tmp_path):
    report = replay(history, "--policy", limit(tmp_path, 100)).json
    assert (report["changed"], report["reviews_saved"], report["after"]["errors_accepted"]) == (2, -2, 0)
    assert (report["requests"]["to_book"], report["requests"]["to_audit"]) == (0, 1)


@pytest.mark.parametrize(
    ("arguments", "replayed"),
    [
        (["--tenant", "north"], 1),
        (["--supplier", "HARBOUR CRANES"], 9),
        (["--since", "2026-09-01T12:00:03", "--until", "2026-09-01T14:00:05+02:00"], 2),
        (["--since", "2027-01-01"], 0),
        (["--since", "0001-01-01"], 10),
    ],
)
def test_the_scope_narrows_it(history, arguments, replayed):
    assert replay(history, *arguments).json["replayed"] == replayed


def test_a_slip_in_a_tenants_name_is_named(history):
    ran = replay(history, "--tenant", "nort")
    assert (ran.code, 'nothing of a tenant "nort"; did you mean "north"?' in ran.err) == (1, True)


def test_settings_and_sweeps_start_from_the_policy_in_force(history):
    assert replay(history, "--set", "tolerance.EUR=0.05").json["changed"] == 0
    assert [each["changed"] for each in replay(history, "--sweep", "tolerance.EUR=0.02,0.05").json["sweep"]] == [0, 0]


def test_a_file_that_leaves_a_live_limit_out_is_not_applied(history, tmp_path):
    policy = tmp_path / "two-lines.toml"
    policy.write_text('[tolerance]\nEUR = "0.05"')
    assert "loosens it: review.above.default" in replay(history, "--policy", policy).json["notes"][0]
    ran = replay(history, "--policy", policy, "--apply")
    assert (ran.code, "review.above.default" in ran.err, "Nothing was applied" in ran.err) == (1, True, True)


@pytest.mark.parametrize("scope", [[], ["--since", "2026-09-01"]])
def test_the_dry_run_goes_by_todays_books_and_counts_the_audits_that_it_would_draw(gate, tmp_path, scope):
    desk = Desk(tmp_path / "books.sqlite", OLD)
    desk.read(invoice("first", number="7", total="600.00"))
    desk.answer(desk.read(invoice("copy", number="7", total="600.00")), "confirm", override="this one")
    desk.read(invoice("other", total="720.00"))
    archive(desk, gate)
    asked = replay(gate, "--set", "review.above.default=1000", "--set", "audit.rate=1", *scope).json["requests"]
    assert (asked["to_book"], asked["ruled_out"], asked["to_sample"]) == (1, 1, 1)


def test_a_dry_run_of_recent_days_meets_earlier_bookings_and_reads_each_entry_once(gate, tmp_path, monkeypatch):
    desk = Desk(tmp_path / "books.sqlite", OLD)
    desk.read(invoice("earlier", total="120.00", iban=IBAN))
    later = 10 * 24 * 3600  # a desk dates each reading by its offset, in seconds
    desk.read(invoice("a", total="600.00", iban=IBAN), offset=later)
    desk.read(invoice("b", total="720.00", iban=OTHER_IBAN), offset=later + 1)
    archive(desk, gate)
    copied, add = [], JournalCopy.add
    monkeypatch.setattr(JournalCopy, "add", lambda *given: add(given[0], _noting(given[1], copied), given[2]))
    report = replay(gate, "--set", "review.above.default=1000", "--since", "2026-09-10").json
    assert (report["replayed"], report["requests"]["to_book"], copied) == (2, 1, [1, 2, 0])


def test_a_range_that_starts_in_the_middle_of_the_journal_gives_what_the_whole_does(gate, tmp_path):
    desk, later = Desk(tmp_path / "books.sqlite", OLD), 10 * 24 * 3600
    desk.read(invoice("booked"))
    desk.read(invoice("booked", read_as={"total": None, "gross": "120.00"}), offset=later)
    discarded = desk.answer(desk.read(invoice("reopened", total="600.00"), offset=later + 1), "discard")
    assert desk.answer(desk.answer(discarded, "reopen"), "confirm").verdict.action == "book"
    archive(desk, gate)
    settings = ["--set", "review.above.default=1000", "--set", 'fields.total="gross || total"']
    for scope in ([], ["--since", "2026-09-10"]):
        report = replay(gate, *settings, *scope).json
        assert (report["changed"], report["errors_let_through"], report["requests"]["ruled_out"]) == (2, 0, 0)


def test_an_audit_does_not_end_a_request_for_approval(gate, tmp_path):
    desk = Desk(tmp_path / "books.sqlite", {"approval": {"overrides_above": {"EUR": "100"}}})
    booking = desk.read(invoice("a"))
    assert desk.insist(booking, "correct", {"total": "130.00"}, override="agreed").refusal == "approval_needed"
    assert desk.replay(booking, OLD, "audit").refusal == "not_allowed"
    archive(desk, gate)
    report = replay(gate, "--set", "review.above.default=1").json
    assert (report["changed"], report["requests"]["to_audit"]) == (1, 0)
    assert desk.insist(booking, "correct", {"total": "130.00"}, override="yes", reviewer="zoe").verdict.revision == 2


def _noting(entries, offsets):
    for entry in entries:
        offsets.append(entry[1])
        yield entry


def test_workers_give_the_same_report(history, tmp_path, monkeypatch):
    arguments = ["--policy", limit(tmp_path, 1000), "--sweep", "tolerance.EUR=0,5"]
    alone = replay(history, *arguments, "--workers", 1).json
    monkeypatch.setattr("crossfoot.process.workers._DONE_HERE", 0)
    assert replay(history, *arguments, "--workers", 2).json == alone


def test_the_dry_run_holds_each_booking_against_those_before_it(gate, tmp_path):
    desk = Desk(tmp_path / "books.sqlite", OLD)
    desk.read(invoice("a", total="600.00", iban=IBAN))
    desk.read(invoice("b", total="720.00", iban=OTHER_IBAN))
    archive(desk, gate)
    asked = replay(gate, "--set", "review.above.default=1000").json["requests"]
    assert (asked["to_book"], asked["ruled_out"]) == (1, 1)


def test_a_decision_made_after_the_range_still_counts(history):
    assert replay(history, "--until", "2026-09-01T12:00:08").json["errors_let_through"] == 1


def test_a_sweep_weighs_reviews_saved_against_errors(history, tmp_path):
    sweep = "review.above.default=100, 500,900,1000,1000"
    points = replay(history, "--policy", limit(tmp_path, 500), "--sweep", sweep).json["sweep"]
    assert [(each["value"], each["reviews_saved"], each["errors_let_through"]) for each in points] == [
        ("100", -2, 0),
        ("500", 0, 0),
        ("900", 4, 0),
        ("1000", 5, 1),
    ]


def test_an_answer_that_was_never_recorded_leaves_the_document_undetermined(history, tmp_path):
    policy = tmp_path / "model.toml"
    policy.write_text('[second_pass]\nmode = "all"')
    ran = replay(history, "--policy", policy)
    assert (ran.json["undetermined"], ran.json["changed"], ran.json["requests"]["to_book"]) == (9, 0, 0)
    assert "never recorded: 9" in ran.err


def test_people_read_the_errors_first_and_text_stays_text(history, tmp_path):
    page = tmp_path / "report.html"
    arguments = ["--policy", limit(tmp_path, 1000), "--sweep", "review.above.default=100,900", "--html", page]
    words = replay(history, *arguments, terminal=True).words
    for text in (words, page.read_text()):
        assert text.index("would have accepted 1 document that a reviewer corrected or discarded") < text.index(
            "Verdicts"
        )
        assert "1,740.00 EUR" in text
    assert "[bold]\\x1b[2J Ltd" in words
    assert "<script" not in page.read_text()
    assert 'cx="-' not in page.read_text()


def test_it_says_what_retention_has_removed(gate, tmp_path):
    desk = Desk(tmp_path / "books.sqlite", OLD)
    first = desk.read(invoice("a", total="600.00"))
    for name in "bcd":
        desk.read(invoice(name, total="600.00"))
    desk.answer(first, "confirm")
    archive(desk, gate)

    expire(gate, "cases", 2)
    report = replay(gate).json
    assert (report["replayed"], report["left_out"]) == (2, {"expired": 2})
    assert "Retention has removed part of the range" in report["notes"][0]
    assert replay(gate, "--since", "2026-09-01T12:00:02").json["notes"] == []


def test_a_policy_that_reads_what_the_reviewer_added_lets_no_error_through(gate, tmp_path):
    desk = Desk(tmp_path / "books.sqlite")
    event = invoice("a")
    event["extraction"]["booked_in"] = event["extraction"].pop("currency")
    desk.answer(desk.read(event), "correct", {"currency": "EUR", "booked_in": None})
    archive(desk, gate)
    policy = tmp_path / "mapped.toml"
    policy.write_text('[fields]\ncurrency = "booked_in"')
    report = replay(gate, "--policy", policy).json
    assert (report["changed"], report["errors_let_through"]) == (1, 0)
    assert "other values: 1" in report["notes"][0]


def test_a_discard_that_a_replay_overtook_is_a_known_error(gate, tmp_path):
    desk = Desk(tmp_path / "books.sqlite", OLD)
    review = desk.read(invoice("a", total="600.00"))
    desk.replay(review, {})
    desk.answer(review, "discard")
    archive(desk, gate)
    report = replay(gate).json
    assert (report["let_through"][0]["reviewer_said"], report["requests"]["to_book"]) == ("voided", 0)


def test_audits_are_named_with_the_policy_that_booked_them(gate, tmp_path):
    desk = Desk(tmp_path / "books.sqlite", OLD)
    for name, total in (("a", "600.00"), ("b", "720.00")):
        applied = desk.replay(desk.read(invoice(name, total=total)), {}).verdict.policy
    desk.read(invoice("b", total="840.00"))
    archive(desk, gate)
    ran = replay(gate, "--set", "tolerance.GBP=0.05")
    asked = ran.json["requests"]
    assert (asked["to_audit"], asked["booked_under"], asked["behind_a_review"]) == (2, {applied: 2}, 1)
    assert f"made under policy {applied}, which is not in force: 2" in ran.err
    assert "review.above.default: not set → 500" in ran.err
    words = replay(gate, "--set", "tolerance.GBP=0.05", terminal=True).words
    assert f"default a {applied} total 600.00 is above 500" in words
    assert "The queue lists 1 of the audits as amendments" in words


def test_a_sweeps_report_opens_with_its_conclusion(history):
    words = replay(history, "--sweep", "review.above.default=500,900,1000,2000", terminal=True).words
    assert words.startswith("Of the values tried, review.above.default = 900 saves the most reviews, 4, without")
    assert words.index("Known errors that would be accepted: 1 at 1000, 1 at 2000.") < words.index("changes 0")
