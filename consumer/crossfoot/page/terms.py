"""The due dates that follow from a page's terms of payment."""

import calendar
import re
from datetime import date, timedelta

from crossfoot.page.text import PageText

_DAYS = r"days?|tage?n?|jours?|j|dias?|giorni|gg|dag(?:en|ar|e|er)?|dni|dnu|pv|paivaa|nap|zile|gun|hari|日|天|일"
_TERM = re.compile(rf"([0-9](?<![0-9.,].)[0-9]{{0,2}})[ -]?(?:[a-z]+ )?(?:{_DAYS})(?![a-z])")
_NET = re.compile(r"net(?<![a-z]net)(?:to)?[ -]?([0-9]{1,3})\b")
_COUNTS = {"one": 1, "einer": 1, "two": 2, "zwei": 2, "deux": 2, "twee": 2, "three": 3, "drei": 3, "four": 4, "vier": 4}
_WEEKS = re.compile(rf"\b([1-9]|{'|'.join(_COUNTS)}) (?:weeks?|wochen?|semaines?|semanas?|settimane|weken|veckor)\b")
_BY_THE_MONTH = re.compile(
    r"end of (?:the )?month|(?:following|next) month|\beom\b|monatsende|folgemonat|fin de mois|mois suivant|fine mese"
    r"|fin de mes|月末|翌月|月底|次月"
)
_DAY_OF_A_MONTH = re.compile(r"(?<![0-9])[0-9]{1,2}(?![0-9])")
_LAST_YEAR = 9000


def due_dates(grid: PageText, issued: date) -> set[date]:
    """The day of issue itself, and each printed number of days after it, plainly or to the end of a month.

    >>> sorted(str(day) for day in due_dates(PageText("Terms: net 30"), date(2026, 3, 17)))
    ['2026-03-17', '2026-04-16', '2026-04-30']
    """
    days = {issued}
    if issued.year >= _LAST_YEAR:
        return days
    terms = terms_in_days(grid)
    terms |= {7 * (_COUNTS.get(count) or int(count)) for count in _WEEKS.findall(grid.text)}
    for term in map(timedelta, terms):
        days |= {issued + term, _end_of_month(issued + term), _end_of_month(issued) + term}
    if monthly := _BY_THE_MONTH.search(grid.text):
        days |= _by_the_month(grid.before(monthly.start())[-20:] + grid.after(monthly.start())[:30], issued)
    return days


def terms_in_days(grid: PageText) -> set[int]:
    return set(map(int, _TERM.findall(grid.text) + _NET.findall(grid.text)))


def _by_the_month(terms: str, issued: date) -> set[date]:
    """The end of this month or the next, or the day of the next that the terms name."""
    end = _end_of_month(issued)
    named = {end + timedelta(int(day)) for day in _DAY_OF_A_MONTH.findall(terms)}
    return {end, _end_of_month(end + timedelta(1)), *named}


def _end_of_month(day: date) -> date:
    return day.replace(day=calendar.monthrange(day.year, day.month)[1])
