"""Which reading a decision is laid to, without a broker."""

from crossfoot.inquiry.hindsight import Hindsight
from crossfoot.inquiry.scratch import scratch_database
from tests.support.desk import Desk
from tests.support.events import invoice


def test_a_decision_on_a_reading_before_the_range_is_not_laid_to_a_broken_one_within_it(tmp_path):
    desk = Desk(tmp_path / "books.sqlite", {"review": {"above": {"EUR": "100"}}})
    review = desk.read(invoice("a"))
    broken = desk.read(invoice("a", read_as={"total": "abc"}))
    confirmed = desk.answer(review, "confirm")
    with scratch_database() as database:
        hindsight = Hindsight(database)
        for entry in (broken, confirmed):
            hindsight.follow(entry)
        assert (confirmed.result, hindsight.ruling_on(broken.tenant, broken.case)) == ("applied", None)
