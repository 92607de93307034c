import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossfoot.checks.catalog import all_checks
from crossfoot.errors import CrossfootError
from crossfoot.files.messages import item_of
from crossfoot.files.policy import policy_from
from crossfoot.reports.calibration.advice import advice_for
from crossfoot.reports.calibration.labels import read_labelled
from crossfoot.reports.calibration.report import read_rate, share, thresholds_of
from crossfoot.reports.calibration.trials import Aggregator, run_trials
from crossfoot.reports.calibration.view import blocks_of
from crossfoot.reports.render import as_html
from tests.support.events import invoice
from tests.support.model_server import Failure, ModelServer

NO_LIMITS = dict.fromkeys(["max_false_alarms", "min_coverage", "min_class_coverage"])
BAD_IBAN = "DE89370400440532013001"


def right(name, weight=1, **fields):
    return invoice(name, event={"event_id": name, "label": {"correct": True, "weight": weight}}, **fields)


def wrong(name, error_class, read_as, weight=1, **fields):
    label = {"correct": False, "error_class": error_class, "weight": weight}
    return invoice(name, read_as=read_as, event={"event_id": name, "label": label}, **fields)


def with_truth(name, read_as, **fields):
    label = {"extraction": invoice(name, **fields)["extraction"]}
    return invoice(name, read_as=read_as, event={"event_id": name, "label": label}, **fields)


def calibrated(*events, **settings):
    policy = policy_from(settings)
    items = [item_of(f"line {number}", json.dumps(event).encode()) for number, event in enumerate(events, 1)]
    return Aggregator(list(run_trials(read_labelled(items, policy), policy)), policy).report()


def row_of(report, check):
    return next(row for row in report.checks if row.check == check)


def test_false_alarms_are_counted_by_check_and_pattern_where_the_check_ran():
    report = calibrated(right("a"), right("b"), right("c", iban=BAD_IBAN), right("d", iban="DE89370400440532013000"))
    row = row_of(report, "identifier_checksum")
    assert (report.false_alarms.counts, row.false_alarms.counts) == ("1 of 4", "1 of 2")
    assert [(each.event_ids, each.false_alarms.rate) for each in row.patterns] == [(["c"], 0.5)]
    assert report.checks[0] is row
    assert report.coverage.rate is None


def test_the_coverage_map_has_shares_catchers_and_what_is_left():
    report = calibrated(
        *(right(f"ok{number}") for number in range(6)),
        wrong("a", "date", {"invoice_date": "2026-13-45"}),
        wrong("b", "date", {"invoice_date": "2026-02-30"}),
        wrong("c", "date", {"cost_centre": "x"}),
        wrong("d", "coding", {"cost_centre": "x"}),
    )
    coding, date = report.classes
    assert (date.share_of_errors.rate, date.share_of_documents.rate, date.uncovered.rate) == (0.75, 0.3, 0.1)
    assert (date.caught.counts, date.caught_by, date.uncovered_event_ids) == ("2 of 3", {"schema_invalid": 2}, ["c"])
    assert (coding.caught.rate, coding.caught_by) == (0, {})
    assert (report.coverage.rate, report.uncovered.rate, report.stopped.rate) == (0.5, 0.2, 0.2)
    assert row_of(report, "schema_invalid").errors_caught_alone == 2


@pytest.mark.parametrize(
    ("read_as", "classes"),
    [
        ({}, []),
        ({"total": "120.0", "supplier_name": "HARBOUR CRANES", "invoice_date": "17 March 2026", "currency": "eur"}, []),
        ({"total": "12.00"}, ["total"]),
        ({"discount": "1.00"}, ["discount"]),
        ({"line_items": []}, ["line_items"]),
        ({"total": "12.00", "tax": "2.00"}, ["several_amounts"]),
        ({"currency": "GBP", "invoice_number": "7"}, ["currency+invoice_number"]),
        ({"total": "abc"}, ["malformed"]),
    ],
)
def test_a_true_extraction_gives_the_class(read_as, classes):
    assert [row.error_class for row in calibrated(with_truth("a", read_as)).classes] == classes


def test_a_contract_is_right_whatever_span_its_truth_has():
    def contract(value):
        read = {"notice_period": {"value": value, "span": {"start": 0, "end": 2}}}
        label = {"extraction": {"notice_period": {"value": "60.0", "unit": "day"}}}
        return {"event_id": "c", "document_type": "contract", "extraction": read, "label": label}

    assert [(row.error_class, row.caught.of) for row in calibrated(contract(60), contract(6)).classes] == [
        ("notice_period", 1)
    ]


@pytest.mark.parametrize(
    "events",
    [
        [with_truth("a", {"cost_centre": "x"}, iban=BAD_IBAN)],
        [wrong("a", "coding", {"cost_centre": "x"}, iban=BAD_IBAN), right("a", iban=BAD_IBAN)],
    ],
)
def test_crying_wolf_earns_a_check_no_credit(events):
    report = calibrated(*events)
    assert (report.classes[0].caught_by, report.caught_by_chance) == ({}, 1)
    assert row_of(report, "identifier_checksum").errors_caught == 0


def test_a_page_that_is_itself_wrong_is_caught_on_merit():
    event = with_truth("a", {}, iban=BAD_IBAN)
    event["label"]["correct"] = False
    assert calibrated(event).classes[0].caught_by == {"identifier_checksum": 1}


def test_a_check_in_shadow_shows_what_it_would_do_and_decides_nothing():
    events = right("a", iban=BAD_IBAN), wrong("b", "iban", {}, iban=BAD_IBAN)
    report = calibrated(*events, checks={"identifier_checksum": "shadow"})
    row = row_of(report, "identifier_checksum")
    assert (row.shadow, row.false_alarms.count, row.errors_caught_alone) == (True, 1, 1)
    assert (report.false_alarms.count, report.coverage.count) == (0, 0)


def test_weights_undo_a_thin_audit_and_widen_the_intervals():
    reviewed = [right("r", iban=BAD_IBAN), *(wrong(f"w{number}", "x", {"total": "abc"}) for number in range(20))]
    report = calibrated(*reviewed, right("a", weight=99), right("b", weight=100))
    assert (report.false_alarms.counts, report.false_alarms.rate) == ("1 of 3", 0.005)
    assert report.coverage.rate == 1
    assert report.coverage.low < 0.1


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"label": None}, "line 2 has no label"),
        ({"label": {}}, 'needs "correct"'),
        ({"label": {"corect": True}}, 'did you mean "correct"'),
        ({"label": {"correct": "perhaps"}}, "correct .perhaps. is not valid"),
        ({"label": {"correct": True, "error_class": "x"}}, "is correct and yet has an error_class"),
        ({"label": {"correct": True, "weight": 0}}, "weight"),
        ({"label": {"correct": True, "format_version": 2}}, "format_version"),
        ({"label": {"extraction": {"total": "abc"}}}, "true extraction that cannot be read"),
        ({"label": {"correct": True, "extraction": {"total": "1"}}}, "is labelled correct, but differs"),
        ({"event_id": None}, "line 2 is not an event: event_id is missing"),
    ],
)
def test_an_unusable_line_is_named(change, complaint):
    with pytest.raises(CrossfootError, match=complaint):
        calibrated(right("a"), right("b") | change)


def test_wilsons_interval_on_known_values():
    found = [share([1] * count, [1] * of) for count, of in ((81, 263), (0, 20), (1, 29))]
    assert [(round(each.low, 4), round(each.high, 4)) for each in found] == [
        (0.2553, 0.3662),
        (0, 0.1611),
        (0.0061, 0.1718),
    ]


@given(st.integers(0, 500), st.integers(1, 500))
def test_an_interval_holds_its_rate(hits, others):
    for found in share([1] * hits, [1] * (hits + others)), share([1] * others, [1] * (hits + others)):
        assert 0 <= found.low <= found.rate <= found.high <= 1


@pytest.mark.parametrize("text", ["2", "1", "101%", "-1%", "nan", ""])
def test_a_limit_that_could_be_misread_is_refused(text):
    with pytest.raises(ValueError, match="such as 2%"):
        read_rate(text)


def test_a_limit_is_met_at_the_limit_and_never_without_a_measurement():
    def met(report, **limits):
        return [threshold.met for threshold in thresholds_of(report, **NO_LIMITS | limits)]

    errors = calibrated(wrong("a", "x", {"total": "abc"}), wrong("b", "y", {}))
    assert met(errors, max_false_alarms=1, min_coverage=0.5, min_class_coverage=0.5) == [False, True, False]
    assert met(calibrated(right("a")), max_false_alarms=0, min_coverage=0, min_class_coverage=0) == [True, False, False]


@pytest.fixture
def model(monkeypatch):
    with ModelServer() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


def test_the_second_pass_reports_what_it_adds_and_costs(model):
    model.script = lambda call: {"invoice_number": "other"} if "HC-MISREAD" in call.page else None
    events = right("a"), right("misread"), with_truth("b", {"supplier_name": "4 Quay Road"})
    blind = {name: "off" for name in all_checks() if name.startswith(("supplier_", "name_", "party_", "parties_"))}
    report = calibrated(*events, second_pass={"mode": "all"}, checks=blind)
    second = report.second_pass
    assert (second.coverage_without.rate, report.coverage.rate, second.errors_added) == (0, 1, 1)
    assert (second.false_alarms_without.rate, report.false_alarms.rate, second.false_alarms_added) == (0, 0.5, 1)
    assert report.classes[0].caught_by == {"second_pass_disagreement": 1}
    assert sum(row.calls for row in second.usage) == len(model.calls)
    assert second.tokens == 1150 * len(model.calls)
    assert "Errors that only it caught" in as_html("Calibration", blocks_of(report, "file"))


@pytest.mark.parametrize(
    ("mode", "event", "caught", "revisions"),
    [
        ("accept", with_truth("a", {"total": "12.00"}), 1, (1, 0)),
        ("accept", with_truth("a", {"total": "12.00", "cost_centre": "x"}), 0, (0, 1)),
        ("accept", wrong("a", "total", {"total": "12.00"}), 0, (0, 1)),
        ("propose", wrong("a", "total", {"total": "12.00"}), 1, (0, 0)),
    ],
)
def test_an_accepted_revision_counts_only_if_it_is_the_truth(model, mode, event, caught, revisions):
    report = calibrated(event, second_pass={"revision": {"mode": mode, "accept_up_to": {"EUR": "500"}}})
    assert report.coverage.count == caught == report.classes[0].caught_by.get("total_mismatch", 0)
    assert (report.second_pass.revised_rightly, report.second_pass.revised_wrongly) == revisions


def test_no_model_is_asked_unless_the_policy_says_so(model):
    assert (calibrated(right("a")).second_pass, model.calls) == (None, [])


def test_an_outage_does_not_pass_for_coverage(model):
    model.script = lambda call: Failure(529)
    report = calibrated(wrong("a", "x", {}), second_pass={"mode": "all", "deadline_seconds": 1})
    assert report.second_pass.unanswered == 1
    assert not thresholds_of(report, **NO_LIMITS | {"min_coverage": 0.5})[0].met


def test_the_report_opens_with_the_settings_to_change_and_what_each_would_gain_and_lose():
    def rounded(event):
        event["source_text"] = event["source_text"].replace("Total   120.00", "Total   120.03")
        return event | {"extraction": event["extraction"] | {"total": "120.03"}}

    def day_first(event):
        page = event["source_text"].replace("2026-03-17", "04/03/2026").replace("4 Quay Road, Cork", "")
        return event | {"source_text": page, "extraction": event["extraction"] | {"invoice_date": "2026-03-04"}}

    events = [rounded(right("a")), rounded(right("b")), day_first(right("c", currency="CAD"))]
    events.append(wrong("d", "misread", {"total": "720.00"}))
    policy = policy_from({})
    examples = read_labelled([item_of("line", json.dumps(event).encode()) for event in events], policy)
    trials = list(run_trials(examples, policy))
    report = Aggregator(trials, policy).report()
    report.advice = advice_for(examples, trials, policy)
    assert [(each.key, each.value, each.false_alarms_cleared, each.errors_lost) for each in report.advice[:2]] == [
        ("tolerance.EUR", "0.03", 2, 0),
        ("dates.order", "day_first", 1, 0),
    ]
    page = as_html("Calibration", blocks_of(report, "events"))
    assert page.index("stops 3 of 3 correct events") < page.index("tolerance.EUR") < page.index("False alarms")


def test_it_does_not_advise_against_a_limit_that_the_policy_sets():
    policy = policy_from({"review": {"above": {"default": "1"}}})
    examples = read_labelled([item_of("line", json.dumps(right("a")).encode())], policy)
    trials = list(run_trials(examples, policy))
    assert (trials[0].stopped_by, advice_for(examples, trials, policy)) == ({"amount_above_limit"}, [])
