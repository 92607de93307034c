"""Reads a date as an extractor spelt it.

>>> {str(read_date(text)) for text in ("2026-03-17", "17 March 2026", "Mar 17th, 2026", "17.03.2026", "2026年3月17日")}
{'2026-03-17'}
"""

import re
import unicodedata
from datetime import date, datetime
from functools import cache

from babel.dates import get_month_names

_LANGUAGES = ("en", "de", "fr", "es", "it", "nl", "pt", "sv", "da", "nb", "pl")
_YEAR_FIRST = re.compile(r"([0-9]{4}) ?[-/.年] ?([0-9]{1,2}) ?[-/.月] ?([0-9]{1,2}) ?日?")
_YEAR_LAST = re.compile(r"([0-9]{1,2})([-/.]) ?([0-9]{1,2})\2 ?([0-9]{4})")
_DAY = r"(?P<day>[0-9]{1,2})(?:st|nd|rd|th|er|º)?"
_MONTH = r"(?P<month>[^\W\d]+)"
_GAP = r"[-/., ]+(?:(?:de|of) )?"
_WORDED = [
    re.compile(rf"{first}{_GAP}{second}{_GAP}(?P<year>[0-9]{{4}})")
    for first, second in [(_DAY, _MONTH), (_MONTH, _DAY)]
]
_TIME_OF_DAY = re.compile(r",? [0-9]{1,2}:[0-9]{2}(?::[0-9]{2})?(?: ?[ap]m)?$")
_LONGEST_SPELLING = 60


@cache
def _month_numbers() -> dict[str, int]:
    months = {"sept": 9}
    for language in reversed(_LANGUAGES):
        for names in (get_month_names("wide", locale=language), get_month_names("abbreviated", locale=language)):
            months |= {name.casefold().rstrip("."): number for number, name in names.items()}
    return months


def read_date(text: str) -> date:
    if len(text) > _LONGEST_SPELLING:
        raise ValueError("is not a date")
    try:
        if "W" not in text:  # ISO week dates name a week, not a day
            return datetime.fromisoformat(text).date()
    except ValueError:
        pass
    year, month, day = _read_parts(_TIME_OF_DAY.sub("", unicodedata.normalize("NFKC", text).casefold()))
    try:
        return date(year, month, day)
    except ValueError:
        raise ValueError("is not a day of the calendar") from None


def _read_parts(text: str) -> tuple[int, int, int]:
    if match := _YEAR_FIRST.fullmatch(text):
        return int(match[1]), int(match[2]), int(match[3])
    if match := _YEAR_LAST.fullmatch(text):
        first, second, year = int(match[1]), int(match[3]), int(match[4])
        if second > 12:
            return year, first, second
        # No country writes the month first with full stops.
        if first > 12 or first == second or match[2] == ".":
            return year, second, first
        raise ValueError("is ambiguous: day and month could stand in either order; write it as YYYY-MM-DD")
    for form in _WORDED:
        if (match := form.fullmatch(text)) and match["month"] in _month_numbers():
            return int(match["year"]), _month_numbers()[match["month"]], int(match["day"])
    raise ValueError("is not a date")
