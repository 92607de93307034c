"""A page past the limits goes to review unread, and a long real bill is still read."""

import pytest

from tests.page.reading import NOTHING_REQUIRED, verdict_on

TOO_LARGE = {
    "rows": "a\n" * 300_001,
    "markup": "<table>" + ("<tr><td>" + "1<br>" * 40 + "<td colspan=38>") * 4000,
    "numbers": "1.00 " * 780_000,
}


@pytest.mark.parametrize("excess", TOO_LARGE)
def test_a_page_past_a_limit_goes_to_review(excess):
    verdict = verdict_on(TOO_LARGE[excess] + "\nTotal 60.00", policy=NOTHING_REQUIRED)
    (finding,) = verdict.findings
    assert (verdict.status, finding.check, finding.detected_pattern) == ("review", "page_too_large", "too_large")
    assert verdict.checks["total_not_on_page"] == "skipped"


def test_a_long_telephone_bill_is_read():
    calls = "".join(f"17.03.2026  09:{n % 60:02}  0117 496 {n:04}  Bristol  0.02\n" for n in range(3000))
    verdict = verdict_on(calls + "Total 60.00", policy=NOTHING_REQUIRED)
    assert (verdict.status, verdict.checks["page_too_large"]) == ("accept", "passed")
