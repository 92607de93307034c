import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossfoot import verify
from crossfoot.checks.contracts.periods import periods_in

RENEWAL = (
    "8. After the initial term of 24 months, this Agreement renews for successive one-year terms unless either party "
    "gives sixty (60) days' written notice.\n"
)
TERMINATION = "9. Either party may terminate for breach on 30 days notice.\n"
PAYMENT = "10. Invoices are payable within 160 days.\n"
AMENDED = "Amendment 1. Clause 8 now reads: it renews for 12 months unless ninety (90) days notice is given.\n"
TEXT = "Zoë’s 🙂 Agreement. We reply within 45 days.\n" + RENEWAL + TERMINATION + PAYMENT + AMENDED


def span(words, text=TEXT):
    return {"start": text.index(words), "end": text.index(words) + len(words)}


def clause(clause_id, kind, words, **more):
    return {"clause_id": clause_id, "kind": kind, "span": span(words), **more}


CLAUSES = [
    clause("8", "auto_renewal", RENEWAL),
    clause("9", "termination", TERMINATION),
    clause("10", "payment", PAYMENT),
]
NEW_CLAUSE = clause("A1-8", "auto_renewal", AMENDED, amendment_id="A1")
FIRST = {"amendment_id": "A1", "effective_date": "2026-02-01", "supersedes": ["8"]}


def judged(value, words, *, unit="days", name="notice_period", **event):
    term = {"value": value, "unit": unit, "span": span(words) if isinstance(words, str) else words}
    base = {"event_id": "c", "document_type": "contract", "source_text": TEXT, "clauses": CLAUSES}
    return verify(base | {"extraction": {name: term}} | event)


def faults(verdict):
    return [(finding.check, finding.detected_pattern) for finding in verdict.findings]


@pytest.mark.parametrize("words", ["sixty (60) days", "60", "sixty", RENEWAL, "(60) days' written notice.\n9. Either"])
def test_a_period_read_rightly_is_recorded(words):
    words = span("(60)") if words == "60" else words
    verdict = judged(60, words)
    assert (faults(verdict), verdict.action, verdict.payable) == ([], "record", None)
    assert {verdict.checks[name] for name in ("term_not_in_span", "term_in_wrong_role", "clause_superseded")} == {
        "passed"
    }


def test_a_year_is_twelve_months():
    assert faults(judged(12, "one-year", unit="months", name="renewal_term")) == []


def test_a_misread_value_gets_the_printed_one_as_its_suggestion():
    (finding,) = judged(6, "sixty (60) days").findings
    assert (finding.field, finding.suggestion, finding.delta) == ("notice_period.value", "60", -54)
    assert TEXT[finding.span.start : finding.span.end] == "sixty (60) days"


@pytest.mark.parametrize(
    ("value", "unit", "where", "pattern"),
    [
        (2, "months", "sixty (60) days", "unit_differs"),
        (60, "business days", "sixty (60) days", "unit_differs"),
        (60, "days", "either party", "span_misplaced"),
        (60, "days", None, "span_missing"),
        (75, "days", "either party", "not_in_contract"),
    ],
)
def test_a_span_that_does_not_state_the_period(value, unit, where, pattern):
    assert faults(judged(value, where, unit=unit)) == [("term_not_in_span", pattern)]


def test_a_span_cannot_cut_a_number():
    assert faults(judged(60, "60 days.", name="payment_period")) == [("term_not_in_span", "span_misplaced")]


@pytest.mark.parametrize("where", [(-5, 3), (90, 10), (10**9, 10**9 + 2)])
def test_a_span_that_is_no_stretch_of_the_text(where):
    verdict = judged(60, {"start": where[0], "end": where[1]})
    assert faults(verdict)[0] == ("term_not_in_span", "span_misplaced")


@pytest.mark.parametrize("value", [60, 90])
def test_words_and_digits_that_differ_fail_either_way(value):
    verdict = judged(value, "sixty (60) days", source_text=TEXT.replace("(60)", "(90)"))
    assert faults(verdict) == [("term_not_in_span", "words_and_digits_differ")]


def test_another_period_of_the_same_clause():
    assert faults(judged(1, RENEWAL, unit="year")) == [("term_in_wrong_role", "renewal_as_notice")]
    verdict = judged(24, "24 months", unit="months", name="renewal_term")
    assert faults(verdict) == [("term_in_wrong_role", "initial_as_renewal")]


def test_a_role_that_cannot_be_told_is_skipped():
    verdict = judged(160, "160 days", name="payment_period")
    assert (verdict.status, verdict.checks["term_in_wrong_role"]) == ("accept", "skipped")


def test_a_period_from_another_clause_or_from_none():
    assert faults(judged(30, "30 days")) == [("term_in_wrong_clause", "other_clause")]
    assert faults(judged(45, "45 days")) == [("term_in_wrong_clause", "no_clause")]
    assert faults(judged(30, "30 days", name="termination_notice")) == []


def test_a_wide_span_does_not_borrow_the_right_clause():
    assert faults(judged(30, RENEWAL + TERMINATION)) == [("term_in_wrong_clause", "other_clause")]


def test_the_innermost_clause_counts_however_its_kind_is_spelt():
    clauses = [clause("II", "Auto-Renewal", RENEWAL + TERMINATION), CLAUSES[1]]
    assert faults(judged(60, "sixty", clauses=clauses)) == []
    assert faults(judged(30, "30 days", clauses=clauses)) == [("term_in_wrong_clause", "other_clause")]


def test_a_superseded_clause_points_to_its_replacement():
    amended = {"clauses": [*CLAUSES, NEW_CLAUSE], "amendments": [FIRST]}
    (finding,) = judged(60, "sixty", **amended).findings
    assert (
        finding.message == "notice_period was read from clause 8, which is superseded by amendment A1 from 2026-02-01"
    )
    assert finding.span.model_dump() == span(AMENDED)
    assert faults(judged(90, "ninety", **amended)) == []
    assert faults(judged(30, "30 days", name="termination_notice", **amended)) == []


def test_an_amendment_can_itself_be_superseded():
    second = {"amendment_id": "A2", "effective_date": "2026-06-01", "supersedes": ["A1-8"]}
    verdict = judged(90, "ninety", clauses=[*CLAUSES, NEW_CLAUSE], amendments=[second, FIRST])
    assert faults(verdict) == [("clause_superseded", "superseded")]


def test_a_later_clause_that_names_nothing_counts_only_if_it_differs():
    silent = {"clauses": [*CLAUSES, NEW_CLAUSE], "amendments": [FIRST | {"supersedes": []}]}
    assert faults(judged(60, "sixty", **silent)) == [("clause_superseded", "restated")]
    assert faults(judged(1, "one-year", unit="years", name="renewal_term", **silent)) == []


def test_what_is_missing_is_reported_and_nothing_passes_without_it():
    verdict = judged(60, "sixty", clauses=[])
    assert (faults(verdict), verdict.checks["term_in_wrong_clause"]) == ([("clauses_missing", "missing")], "skipped")
    verdict = judged(60, "sixty", source_text=None)
    assert (faults(verdict), verdict.checks["term_not_in_span"]) == ([("source_missing", "missing")], "skipped")


@pytest.mark.parametrize(
    ("text", "period", "role"),
    [
        ("at least forty-five (45) calendar days prior to", "45 days", "notice"),
        ("on 90 (ninety) days' notice", "90 days", "notice"),
        ("THREE HUNDRED AND SIXTY-FIVE DAYS", "365 days", None),
        ("ten\n(10) business\ndays", "10 business_days", None),
        ("for two one-year terms", "1 years", None),
        ("a 12-month renewal", "12 months", "renewal"),
        ("Section 3.2 sixty days", "60 days", None),
        ("due thirty days after", "30 days", None),
        ("a month's notice", "1 months", "notice"),
        ("within 1.5 years", "1.5 years", None),
        ("Terms: Net 45.", "45 days", None),
        ("spätestens drei Monate vor Ablauf", "3 months", "notice"),
        ("verlängert sich um jeweils ein weiteres Jahr", "1 years", "renewal"),
        ("un préavis de quatre-vingt-dix (90) jours", "90 days", "notice"),
        ("con cuarenta y cinco días de antelación", "45 days", "notice"),
        ("preavviso di 60 (sessanta) giorni", "60 days", "notice"),
        ("een opzegtermijn van één maand", "1 months", "notice"),
        ("com trinta (30) dias de antecedência", "30 days", "notice"),
        ("senast tre månader före", "3 months", "notice"),
        ("2026年3月31日の３ヶ月前までに", "3 months", "notice"),
        ("应提前一百二十日书面通知", "120 days", "notice"),
    ],
)
def test_periods_as_contracts_write_them(text, period, role):
    assert [(str(found), found.role) for found in periods_in(text)] == [(period, role)]


@pytest.mark.parametrize("text", ["on the 30th day", "sixty dayglo vests", "the first day", "net 30.50", "a 1/2 day"])
def test_what_only_looks_like_a_period(text):
    assert periods_in(text) == []


@pytest.mark.parametrize(
    "text",
    ["half a year", "a year and a half", "un an et demi", "un año y medio", "um ano e meio", "1年半", "一个月半"],
)
def test_a_period_with_a_fraction_in_words_is_not_taken_for_the_whole_number(text):
    assert periods_in(text) == []


ONES = ["", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
TENS = ["", "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]


@given(st.integers(0, 9), st.integers(1, 8), st.integers(0, 9), st.text("é ﬁ🙂.\n", max_size=9))
def test_words_and_digits_agree_and_the_span_is_in_the_original(hundreds, tens, ones, lead):
    value = 100 * hundreds + 10 * (tens + 1) + ones
    words = f"{ONES[hundreds]} hundred and " * bool(hundreds) + f"{TENS[tens]}-{ONES[ones]}".rstrip("-")
    text = f"{lead} {words} ({value}) days"
    (period,) = periods_in(text)
    assert (period.values, text[period.span.start : period.span.end]) == ({value}, f"{words} ({value}) days")


def test_the_example_fails_and_is_mended_as_the_manual_says():
    event = json.loads((Path(__file__).parents[2] / "examples" / "contract.json").read_bytes())
    assert faults(verify(event)) == [("clause_superseded", "superseded")]
    event["extraction"] = {"notice_period": {"value": 90, "span": {"start": 231, "end": 247}}}
    assert verify(event).status == "accept"


def test_amendments_that_each_span_a_long_text_are_all_weighed():
    """Comparing each amendment with each period, or with each clause, would take minutes."""
    count = 10_000
    text = "Give 60 days notice. " * count + "Give 90 days notice."
    whole, rest = {"start": 0, "end": len(text)}, {"start": 20, "end": len(text)}
    clauses = [{"clause_id": f"c{n}", "kind": "auto_renewal", "span": whole} for n in range(count)]
    clauses += [
        {"clause_id": f"d{n}", "kind": "auto_renewal", "span": rest, "amendment_id": f"A{n}"} for n in range(count)
    ]
    clauses[-1]["span"] = span("90 days notice", text)
    amendments = [{"amendment_id": f"A{n}", "effective_date": "2026-02-01"} for n in range(count)]
    verdict = judged(60, span("60 days", text), source_text=text, clauses=clauses, amendments=amendments)
    assert faults(verdict) == [("clause_superseded", "restated")]
    assert f"amendment A{count - 1} from" in verdict.findings[0].message
