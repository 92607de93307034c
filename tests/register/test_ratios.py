from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from prometheus_client import CollectorRegistry

from crossfoot.service.ratios import Ratios
from tests.support.events import invoice


def scrape(desk, zone=UTC):
    registry = CollectorRegistry()
    registry.register(Ratios(lambda: [desk.store], zone, lambda: desk.now))
    return lambda name, **labels: registry.get_sample_value(f"crossfoot_{name}", labels)


def test_today_starts_at_midnight_in_the_chosen_zone(desk):
    desk.now = datetime(2026, 9, 1, 18, 14, tzinfo=UTC)
    desk.read(invoice("a"))
    desk.now += timedelta(minutes=1)
    desk.answer(desk.read(invoice("b", event={"source_text": None})), "confirm")
    assert scrape(desk)("daily_verdict_ratio", verdict="accept") == 0.5
    kathmandu = scrape(desk, ZoneInfo("Asia/Kathmandu"))
    assert [kathmandu("daily_verdicts", verdict=name) for name in ("accept", "review", "reject")] == [0, 1, 0]


def test_reviews_are_unnecessary_when_confirmed_as_they_stood(desk):
    value = scrape(desk)
    assert value("unnecessary_review_ratio") == 0
    desk.answer(desk.read(invoice("a", event={"source_text": None})), "confirm")
    desk.answer(desk.read(invoice("b", event={"source_text": None})), "correct", {"total": "120.0"})
    desk.answer(desk.read(invoice("c", event={"source_text": None})), "discard")
    desk.answer(desk.read(invoice("d", read_as={"currency": None})), "correct", {"currency": "EUR"})
    desk.answer(desk.read(invoice("e", read_as={"total": "abc"})), "correct", {"total": "120.00"})
    assert (value("reviews_decided"), value("unnecessary_review_ratio")) == (4, 0.5)
    assert value("check_reviews_decided", check="source_missing") == 3
    assert value("check_reviews_unnecessary", check="required_missing") == 0
    desk.now += timedelta(days=7, minutes=15)
    assert value("reviews_decided") == 0


def test_only_sampled_audits_give_the_error_in_accept(desk_with):
    desk = desk_with({"audit": {"rate": 1}})
    first, second, third, _ = (desk.read(invoice(name)) for name in "abcd")
    desk.answer(first, "confirm")
    desk.answer(first, "void")
    desk.answer(second, "void")
    desk.insist(third, "correct", {"invoice_number": "X-1"}, override="seen on paper")
    value = scrape(desk)
    assert (value("audits_decided"), value("audits_wrong"), value("reviews_decided")) == (3, 2, 0)
    assert (value("queue_size", kind="audit"), value("queue_size", kind="review")) == (1, 0)
    assert value("queue_oldest_timestamp_seconds", kind="audit") == desk.now.timestamp()

    desk = desk_with()
    desk.answer(desk.replay(desk.read(invoice("a")), {}, "audit"), "void")
    assert scrape(desk)("audits_decided") == 0


def test_only_completed_second_passes_count_towards_disagreement(desk):
    desk.read(invoice("a"))
    desk.read(invoice("b"), disputed=True)
    assert (scrape(desk)("second_passes_completed"), scrape(desk)("disagreement_ratio")) == (1, 1)
