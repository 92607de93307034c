"""For each alert, what must fire it and what comes near and must not. No other alert may fire in either."""

import random
from typing import NamedTuple

from tests.deploy.promtool import counter, series

DAY = 96
"""In steps of 15 minutes."""


class Case(NamedTuple):
    alert: str
    fires: bool
    story: str
    inputs: list
    minutes: int = 90
    step_minutes: int = 1


def fires(alert, story, *inputs):
    return Case(alert, True, story, list(inputs))


def quiet(alert, story, *inputs):
    return Case(alert, False, story, list(inputs))


def over_days(kind, alert, story, inputs):
    steps = len(inputs[0]["values"].split()) - 1
    return kind(alert, story, *inputs)._replace(minutes=15 * steps, step_minutes=15)


def verdicts(steps, extractor="v1", outcome="review", **labels):
    """Each step is how many readings there were, and how many of them had the outcome."""
    name, labels = "crossfoot_first_verdicts_total", labels | {"extractor": extractor}
    return [
        counter(name, [total - hits for total, hits in steps], verdict="accept", **labels),
        counter(name, [hits for _, hits in steps], verdict=outcome, **labels),
    ]


def results(steps, result, check="total_mismatch"):
    name = "crossfoot_check_results_total"
    return [
        counter(name, [total - hits for total, hits in steps], check=check, result="passed"),
        counter(name, [hits for _, hits in steps], check=check, result=result),
    ]


def usually(total, hits, days=3):
    return [(total, hits)] * (days * DAY + 4)


def office_days(days, readings_a_day, seed):
    """Suppliers' batches, from 8 to 18 and few at the weekend. One supplier in twelve is hard to read."""
    largest_batch = min(100, readings_a_day // 10)
    chance, steps = random.Random(seed), [[0, 0] for _ in range(days * DAY)]
    for day in range(days):
        left = readings_a_day // (10 if day % 7 > 4 else 1)
        while left > 0:
            size, share = min(int(chance.paretovariate(1.3)), largest_batch), chance.choice([0.8] + [0.04] * 11)
            step = steps[day * DAY + chance.randrange(32, 72)]
            step[0] += size
            step[1] += sum(chance.random() < share for _ in range(size))
            left -= size
    return steps


def stage(lag, commits, name="check"):
    return series("crossfoot_lag", lag, stage=name), series(
        "crossfoot_committed_transactions_total", commits, stage=name
    )


def restoring(partitions):
    return series("crossfoot_register_partitions", partitions, state="restoring")


def backlog(lag, name="check"):
    return stage(lag, "0+60x90", name)


def model(available, waiting):
    return series("crossfoot_model_available", available), series("crossfoot_second_pass_waiting", waiting, lane="live")


def second_passes(answered, missed):
    name, check = "crossfoot_check_results_total", "second_pass_unavailable"
    return series(name, answered, check=check, result="passed"), series(name, missed, check=check, result="failed")


def policy(digest, values, pod, version="1.0.0"):
    return series("crossfoot_policy_info", values, pod, policy=digest, version=version)


def reviews(decided, unnecessary, pod="a"):
    return (
        series("crossfoot_doubts_decided", f"{decided}x90", pod),
        series("crossfoot_doubts_unnecessary", f"{unnecessary}x90", pod),
    )


def waiting_since(second, kind):
    return [series("crossfoot_queue_oldest_timestamp_seconds", f"{second} " * 5 * DAY, kind=kind)]


def database_lag(seconds, retention_seconds):
    lag = series("crossfoot_database_lag_seconds", f"{seconds}x90")
    return lag, series("crossfoot_books_retention_seconds", f"{retention_seconds}x90")


def audits(decided, wrong):
    return series("crossfoot_audits_decided", f"{decided}x90"), series("crossfoot_audits_wrong", f"{wrong}x90")


def corrections(amended, accepted_a_step):
    amends = [0] * DAY + [1] * amended + [0] * 4
    return [
        counter("crossfoot_late_corrections_total", amends, action="amend"),
        *verdicts([(accepted_a_step, 0)] * len(amends)),
    ]


LAG_TOLD, STARTED = "crossfoot_lag_timestamp_seconds", "process_start_time_seconds"
FAILURES = "crossfoot_record_failures_total"

HEALTH = [
    fires("Down", "every scrape fails", series("up", "1x9 0x80"), series("up", "1x9 0x80", "b")),
    fires("Down", "the pods are gone", series("up", "1x9 stale")),
    quiet("Down", "one of two is down", series("up", "1x90"), series("up", "0x90", "b")),
    quiet("Down", "the only replica restarts", series("up", "1x9 0x3 1x80")),
    fires("Restarting", "a crash loop", series(STARTED, "1x9 2x2 3x4 4x4 5x70")),
    quiet("Restarting", "two restarts", series(STARTED, "1x9 2x2 3x80")),
    fires("Incident", "input expired unread", series("crossfoot_incidents", "0x9 1x80", kind="records_lost")),
    quiet("Incident", "it was cleared", series("crossfoot_incidents", "1x2 0x87", kind="records_lost")),
    fires("RecordsFailing", "one record", series(FAILURES, "0x9 1x80", stage="check")),
    fires("RecordsFailing", "one record before the first scrape", series(FAILURES, "1x90", stage="register")),
    quiet("RecordsFailing", "none", series(FAILURES, "0x90", stage="check")),
    fires("KafkaUnreachable", "an outage", series(LAG_TOLD, "0+60x9 540x80", stage="check")),
    quiet("KafkaUnreachable", "a broker restarts", series(LAG_TOLD, "0+60x9 540x3 840+60x80", stage="check")),
    fires("Stalled", "one record is stuck", *stage("0x9 1x80", "7x90")),
    quiet("Stalled", "nothing arrives", *stage("0x90", "7x90")),
    quiet("Stalled", "a rebalance", *stage("0x9 50x6 0x80", "7x16 8x80")),
    quiet("Stalled", "a restart resets the counter", *stage("50x90", "900+5x40 0+5x50")),
    quiet("Stalled", "a long restore", *stage("50x50 0x40", "0x90", "register"), restoring("1x50 0x40")),
    fires("Stalled", "a restore never ends", *stage("50x90", "0x90", "register"), restoring("1x90")),
    quiet("Stalled", "a batch is out", *stage("50x90", "0x90", "second-pass-batch")),
    fires("Backlog", "it grows", *backlog("0+100x90")),
    fires("Backlog", "it shrinks too slowly", *backlog("100000-100x90")),
    quiet("Backlog", "a burst is cleared", *backlog("0x9 60000-1000x60 0x30")),
    quiet("Backlog", "it is steady and small", *backlog("900x90")),
    quiet("Backlog", "batches are out", *backlog("9000x90", "second-pass-batch")),
    fires("ModelUnavailable", "documents wait", *model("1x9 0x80", "0x9 3x80")),
    quiet("ModelUnavailable", "a short rate limit", *model("1x9 0x7 1x80", "3x90")),
    quiet("ModelUnavailable", "nothing waits", *model("0x90", "0x90")),
    fires("SecondPassesMissed", "one in six", *second_passes("0+5x90", "0+1x90")),
    quiet("SecondPassesMissed", "one in a hundred", *second_passes("0+99x90", "0+1x90")),
    quiet("SecondPassesMissed", "three of three", *second_passes("0x90", "0x40 3x50")),
    fires("MixedPolicies", "a rollout hangs", policy("old", "1x90", "a"), policy("new", "1x90", "b")),
    quiet("MixedPolicies", "a rollout ends", policy("old", "1x20 stale", "a"), policy("new", "1x90", "b")),
    quiet("MixedPolicies", "versions differ", policy("old", "1x90", "a"), policy("old", "1x90", "b", "1.1.0")),
]

REVIEWS = [
    fires("ReviewsTooStrict", "only the sum is enough", *reviews(30, 24), *reviews(30, 24, "b")),
    quiet("ReviewsTooStrict", "too few", *reviews(49, 49)),
    quiet("ReviewsTooStrict", "an average of replicas would fire", *reviews(200, 100), *reviews(2, 2, "b")),
    over_days(fires, "QueueOld", "a review of five days", waiting_since(1, "review")),
    over_days(quiet, "QueueOld", "a review of three days", waiting_since(2 * 86_400, "review")),
    over_days(
        quiet, "QueueOld", "an empty queue, and an old audit", waiting_since(0, "review") + waiting_since(1, "audit")
    ),
    fires("DatabaseDown", "ten minutes", series("crossfoot_database_available", "1x9 0x9 1x70")),
    quiet("DatabaseDown", "a failover", series("crossfoot_database_available", "1x9 0x2 1x70")),
    fires("DatabaseBehind", "a day of a week", *database_lag(86_400, 7 * 86_400)),
    quiet("DatabaseBehind", "an hour of a week", *database_lag(3600, 7 * 86_400)),
    fires("ErrorsInAccept", "three in a hundred", *audits(100, 3)),
    quiet("ErrorsInAccept", "one in five", *audits(5, 1)),
    quiet("ErrorsInAccept", "three in a thousand", *audits(1000, 3)),
    over_days(fires, "LateCorrections", "eight in two hundred", corrections(8, 2)),
    over_days(quiet, "LateCorrections", "four in a hundred", corrections(4, 1)),
    over_days(quiet, "LateCorrections", "eight in a thousand", corrections(8, 10)),
]

BUSY = usually(100, 10)
HARD_NIGHTS = ([(100, 10)] * 8 + [(400, 240)] * 12 + [(100, 10)] * (DAY - 20)) * 4
SMALL_WITH_A_BATCH = [*usually(5, 1), (120, 120), *[(5, 1)] * 12]
IDLE = [(0, 0)] * (DAY - 1)
SCANS = verdicts(usually(2000, 200) + [(2000, 200)] * 12)
MOVED = verdicts([(0, 0)] * len(BUSY) + [(100, 10)] * 12, pod="b") + verdicts(BUSY)

DRIFT = [
    over_days(*case)
    for case in [
        (fires, "VerdictDrift", "reviews rise", verdicts(BUSY + [(100, 25)] * 12)),
        (fires, "VerdictDrift", "reviews vanish", verdicts(BUSY + [(100, 1)] * 12)),
        (fires, "VerdictDrift", "rejects begin", verdicts(usually(100, 0) + [(100, 5)] * 12, outcome="reject")),
        (fires, "VerdictDrift", "a small office", verdicts(usually(2, 0) + [(2, 2)] * 20)),
        (fires, "VerdictDrift", "a noisy past", verdicts(office_days(4, 4000, seed=1) + [(100, 45)] * 12)),
        (
            fires,
            "VerdictDrift",
            "all of a day at once",
            verdicts([(5000, 500), *IDLE] * 3 + [(5000, 2000), *IDLE[:16]]),
        ),
        (fires, "VerdictDrift", "a known limit: a batch that is a fifth of the day", verdicts(SMALL_WITH_A_BATCH)),
        (quiet, "VerdictDrift", "one hard batch", verdicts([*BUSY, (400, 360), *BUSY[:12]])),
        (quiet, "VerdictDrift", "chance explains it", verdicts(BUSY + [(100, 15)] * 12)),
        (quiet, "VerdictDrift", "certain but small", verdicts(usually(10000, 0) + [(10000, 250)] * 12)),
        (quiet, "VerdictDrift", "a quiet Sunday", verdicts(BUSY + [(0, 0)] * 12 + [(10, 10)] * 16)),
        (quiet, "VerdictDrift", "a young installation", verdicts(usually(100, 10, days=2) + [(100, 90)] * 12)),
        (quiet, "VerdictDrift", "a hard batch every night", verdicts(HARD_NIGHTS)),
        (quiet, "VerdictDrift", "partitions move", MOVED),
        (quiet, "VerdictDrift", "a large office's week", verdicts(office_days(8, 4000, seed=2))),
        (quiet, "VerdictDrift", "a small office's week", verdicts(office_days(8, 500, seed=3))),
        (fires, "ExtractorDrift", "hidden in the sum", SCANS + verdicts(usually(70, 7) + [(70, 45)] * 12, "photos")),
        (quiet, "ExtractorDrift", "it was always poor", SCANS + verdicts(usually(70, 45) + [(70, 45)] * 12, "photos")),
        (fires, "CheckFailing", "it never failed before", results(usually(100, 0) + [(100, 8)] * 12, "failed")),
        (quiet, "CheckFailing", "a few documents", results(usually(100, 0) + [(100, 3)] * 12, "failed")),
        (fires, "CheckSkipped", "the page text is gone", results(BUSY + [(100, 100)] * 12, "skipped")),
        (quiet, "CheckSkipped", "it always was", results(usually(100, 80) + [(100, 95)] * 12, "skipped")),
    ]
]

CASES = HEALTH + REVIEWS + DRIFT
