from datetime import date

import pytest
from babel.dates import format_date
from hypothesis import given
from hypothesis import strategies as st

from crossfoot.text.dates import date_readings, find_dates, read_date
from crossfoot.text.folding import fold

days = st.dates(date(1990, 1, 1), date(2099, 12, 31))


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-03-17T23:30:00-05:00",
        "2026/3/17",
        "17/03/2026",
        "03/17/2026",
        "17.03.2026 14:22",
        "March 17, 2026, 2:05 PM",
        "17-MAR-2026",
        "March, 17 2026",
        "marzo 17 de 2026",
        "2026-03/17",
        "17th of March 2026",
        "17. März 2026",
        "２０２６年３月１７日",
    ],
)
def test_a_spelling_with_one_meaning_is_read(spelling):
    assert read_date(spelling) == date(2026, 3, 17)


@pytest.mark.parametrize(
    ("spelling", "fault"),
    [
        ("2026-13-45", "not a day of the calendar"),
        ("2026-02-29", "not a day of the calendar"),
        ("03/04/2026", "ambiguous"),
        ("2026-17-03", "not a day of the calendar"),
        ("17 listopad 2026", "two months have this name"),
        ("03/04/26", "not a date"),
        ("2026-W12", "not a date"),
        ("March 2026", "not a date"),
        ("17 Smarch 2026", "not a date"),
    ],
)
def test_any_other_is_refused_with_the_cause(spelling, fault):
    with pytest.raises(ValueError, match=fault):
        read_date(spelling)


@given(days, st.sampled_from(["en_US", "en_GB", "de", "fr", "es", "it", "nl", "pt", "sv", "da", "nb", "pl", "ja"]))
def test_a_day_is_read_as_each_language_writes_it_out(day, locale):
    assert read_date(format_date(day, "long", locale)) == day


@given(days, st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y"]))
def test_day_and_month_are_never_swapped(day, layout):
    if day.day <= 12 and day.day != day.month:
        with pytest.raises(ValueError, match="ambiguous"):
            read_date(day.strftime(layout))
    else:
        assert read_date(day.strftime(layout)) == day


@given(days, st.sampled_from(["en_US", "de", "fr", "pl", "ru", "tr", "fi", "ja", "ko"]))
def test_a_page_and_an_answer_can_mean_the_day_that_is_written_out(day, locale):
    spelling = format_date(day, "long", locale).removesuffix("\u202fг.")
    (form,) = find_dates(fold(f"Issued {spelling} in Cork"))
    assert day in (form.days["certain"], *form.namesakes)
    assert day in date_readings(spelling)
    assert read_date(spelling) == day
