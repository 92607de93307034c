import pytest

from tests.deploy.alert_cases import BUSY, CASES, DAY, verdicts
from tests.deploy.promtool import ALERTS, fired, run_promtool, series


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.alert}: {case.story}")
def test_alert(case, tmp_path):
    expected = fired(case.alert) if case.fires else fired()
    run_promtool(tmp_path, case.inputs, expected, minutes=case.minutes, step_minutes=case.step_minutes)


def test_each_alert_has_a_case_that_fires_and_one_that_does_not():
    covered = {(f"Crossfoot{case.alert}", case.fires) for case in CASES}
    assert covered == {(alert, fires) for alert in ALERTS for fires in (True, False)}


def test_replicas_are_summed_before_dividing_and_nothing_is_not_zero(tmp_path):
    inputs = [
        series("crossfoot_daily_verdicts", "98", "a", verdict="accept"),
        series("crossfoot_daily_verdicts", "0", "a", verdict="review"),
        series("crossfoot_daily_verdicts", "0", "b", verdict="accept"),
        series("crossfoot_daily_verdicts", "2", "b", verdict="review"),
        series("crossfoot_second_passes_completed", "99", "a"),
        series("crossfoot_second_passes_disagreed", "0", "a"),
        series("crossfoot_second_passes_completed", "1", "b"),
        series("crossfoot_second_passes_disagreed", "1", "b"),
        series("crossfoot_audits_decided", "0"),
        series("crossfoot_audits_wrong", "0"),
    ]
    expected = {
        "sum by (verdict) (job:crossfoot_daily_verdicts:ratio)": {
            '{verdict="accept"}': 0.98,
            '{verdict="review"}': 0.02,
        },
        "sum(job:crossfoot_disagreement:ratio)": {"{}": 0.01},
        "job:crossfoot_error_in_accept:ratio": {},
    }
    run_promtool(tmp_path, inputs, expected, minutes=1)


@pytest.mark.parametrize(
    ("afterwards", "firing"),
    [
        pytest.param([(100, 50)] * 12 + [(100, 10)] * 5, False, id="it ends when the extractor recovers"),
        pytest.param([(100, 50)] * DAY, True, id="it lasts past midnight"),
        pytest.param([(100, 50)] * 4 * DAY, False, id="a lasting change becomes usual"),
        pytest.param([(100, 50)] * 40 + BUSY[:DAY] + [(100, 25)] * 12, True, id="an incident does not hide the next"),
    ],
)
def test_the_course_of_a_drift_alert(afterwards, firing, tmp_path):
    steps = BUSY + afterwards
    now = {'count(ALERTS{alertstate="firing"})': {"{}": 1} if firing else {}}
    run_promtool(tmp_path, verdicts(steps), fired("VerdictDrift") | now, minutes=15 * len(steps), step_minutes=15)
