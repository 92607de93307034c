"""The due dates that follow from a page's terms of payment."""

import calendar
import re
from datetime import date, timedelta

from crossfoot.page.sheet import Sheet

_DAYS = r"days?|tage?n?|jours?|j|dias?|giorni|gg|dag(?:en|ar|e|er)?|dni|dnu|pv|paivaa|nap|zile|gun|hari|日|天|일"
_TERM = re.compile(
    rf"(?<![0-9.,])([0-9]{{1,3}})[ -]?(?:[a-z]+ )?(?:{_DAYS})(?![a-z])|\bnet(?:to)?[ -]?([0-9]{{1,3}})\b"
)
_LAST_YEAR = 9000


def due_dates(sheet: Sheet, issued: date) -> set[date]:
    """The day of issue itself, and each printed number of days after it, plainly or to the end of a month.

    >>> sorted(str(day) for day in due_dates(Sheet("Terms: net 30"), date(2026, 3, 17)))
    ['2026-03-17', '2026-04-16', '2026-04-30']
    """
    days = {issued}
    terms = {int(days or net) for days, net in _TERM.findall(sheet.text)} if issued.year < _LAST_YEAR else set()
    for term in map(timedelta, terms):
        days |= {issued + term, _end_of_month(issued + term), _end_of_month(issued) + term}
    return days


def _end_of_month(day: date) -> date:
    return day.replace(day=calendar.monthrange(day.year, day.month)[1])
