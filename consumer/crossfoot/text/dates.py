"""Finds and reads dates. One grammar serves pages, extractions and answers.

>>> [{order: str(day) for order, day in form.days.items()} for form in find_dates("7. mai 2014, 04/03/2026")]
[{'certain': '2014-05-07'}, {'day_first': '2026-03-04', 'month_first': '2026-04-03'}]
>>> {str(read_date(text)) for text in ("2026-03-17", "17 March 2026", "Mar 17th, 2026", "17.03.2026", "2026年3月17日")}
{'2026-03-17'}
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, datetime
from functools import cache
from itertools import islice
from typing import Literal, NamedTuple

from crossfoot.errors import Ambiguous
from crossfoot.text.folding import fold_value
from crossfoot.text.wordlists import load_word_list

PartOrder = Literal["certain", "day_first", "month_first", "year_first"]
Days = dict[PartOrder, date]

# Within a text, only a likely year is taken for one. A value that ends with its year may have any.
_FULL_YEAR = r"(?:19|20|25)[0-9]{2}|[0-9]{4}\Z"
_INTO_A_TIME = r"[0-9]{2}(?=[012][0-9]:[0-5][0-9])"
_NUMERIC = re.compile(
    rf"""[0-9](?<![0-9]{{2}})(?<![0-9][.,/][0-9]) [0-9]{{0,3}} (?:
        \ ?(?P<mark>[-/.])\ ? [0-9]{{1,2}} \ ?(?P=mark)\ ? (?:{_FULL_YEAR}|[0-9]{{1,2}}(?![0-9])|{_INTO_A_TIME})
            (?!(?P=mark)[0-9]{{1,3}}(?![0-9:])(?!(?P=mark)[0-9]{{1,2}}(?P=mark)))
      | \ ?[年년]\ ? [0-9]{{1,2}} \ ?[月월]\ ? [0-9]{{1,2}} \ ?[日일]?
      | (?<=20[0-9]{{2}})\ [01][0-9][-/.][0-3][0-9](?![0-9]|[-/.,][0-9])
      | \ thang\ [0-9]{{1,2}}(?:,|\ nam)\ [0-9]{{4}}
    )""",
    re.VERBOSE,
)
_DAY = r"([0-9]{1,2})(?:st|nd|rd|th|er|°|o|e|\.)?"
_YEAR = rf"(?:del? |of )?({_FULL_YEAR}|'?[0-9]{{2}}(?![0-9]|[:.,][0-9])|'[0-9]{{2}}|{_INTO_A_TIME})"
_DAY_BEFORE = re.compile(rf"(?<![0-9]){_DAY}[-/., ]{{0,3}}(?:de |of |d')?\Z")
_YEAR_BEFORE = re.compile(r"(?<![0-9])((?:19|20)[0-9]{2})(?: m)?[-/. ]{1,2}\Z")
_YEAR_AFTER = re.compile(rf"[-/., ]{{0,3}}\n?{_YEAR}")
_DAY_AFTER = re.compile(r"[-/. ]{1,2}([0-9]{1,2})(?![0-9])")
_DAY_AND_YEAR_AFTER = re.compile(rf"[-/. ]{{0,2}}{_DAY}(?:[-/., ]{{1,3}}|(?='))(?:[0-9:]{{8}} )?\n?{_YEAR}")
_DAY_IN_THE_MIDDLE = re.compile(r"20[0-9]{2}[-/.](?:1[3-9]|2[0-9]|3[01])[-/.](?:0[1-9]|1[0-2])")
_THREE_NUMBERS = re.compile(r"([0-9]+)([-/. ]+)([0-9]+)([-/. ]+)([0-9]+)")
_TIME_OF_DAY = re.compile(r" [0-9]{1,2}:[0-9]{2}(?::[0-9]{2})?(?: ?[ap]m)?$")
_DIGITS = re.compile(r"[0-9]+")
_ERAS = {"令和": 2018, "平成": 1988, "民國": 1911, "民国": 1911, "r": 2018}
_ERA_BEFORE = re.compile(r"(令和|平成|民國|民国|\br(?! )) ?\Z")
_BUDDHIST_ERA = 543
_THAI = re.compile("[\u0e01-\u0e3a]{3}")
_ANY_WORD = r"[^\W\d][^\s0-9:]{2,14}"
_MOST_UNKNOWN_MONTHS = 10
_LONGEST_SPELLING = 60


class DateForm(NamedTuple):
    """A date in a text, with the day that it means in each order of its parts."""

    start: int
    end: int
    days: Days
    mark: str = ""
    """What parts the digits. Dates with the same mark are taken to be in the same order."""
    namesakes: tuple[date, ...] = ()
    """The same day in another month of that name: listopad is November in Prague and October in Zagreb."""


class _Match(NamedTuple):
    """Text in the shape of a date. Its readings, as order, year, month and day, need not be in the calendar."""

    start: int
    end: int
    readings: list[tuple[PartOrder, str, int, int]]
    mark: str = ""


@cache
def month_names(table: str = "months") -> dict[bytes, list[int]]:
    """Each folded name in words/months.toml, with the months that it can mean."""
    names: dict[bytes, list[int]] = {}
    for number, spellings in load_word_list("crossfoot.text", "words/months.toml")[table].items():
        for name in dict.fromkeys(spellings):
            names.setdefault(name.encode(), []).append(int(number))
    return names


def find_dates(text: str, words: frozenset[bytes] | None = None) -> list[DateForm]:
    """Every date in folded text, in order. `words`, the text's own, spares the search for months that it lacks."""
    forms, year_of = [], _thai_year if not text.isascii() and _THAI.search(text) else _likely_year
    for match in _matches(text, words):
        days: Days = {}
        namesakes = [day for order, day in _in_calendar(match, year_of) if days.setdefault(order, day) != day]
        if days:
            forms.append(DateForm(match.start, match.end, days, match.mark, tuple(namesakes)))
    return sorted(forms, key=lambda form: form[:2])


def read_date(text: str) -> date:
    """The day that an extracted value means. It needs a year of four digits, and one order of day and month."""
    if day := _iso_date(text):
        return day
    match = _whole_match(text)
    if match is None or not any(len(year) == 4 for _, year, _, _ in match.readings):
        raise ValueError("is not a date")
    readings = _in_calendar(match, int)
    if not readings:
        raise ValueError("is not a day of the calendar")
    # No country writes the month first with full stops.
    if len({day for _, day in readings}) == 1 or match.mark == ".":
        return readings[0][1]
    if match.mark:
        raise Ambiguous("is ambiguous: day and month could stand in either order; write it as YYYY-MM-DD")
    for name, (month,) in month_names("usual").items():
        if name.decode() in fold_value(text):
            return readings[0][1].replace(month=month)
    raise Ambiguous("is ambiguous: two months have this name; write it as YYYY-MM-DD")


def date_readings(text: str) -> list[date]:
    """Every day that a transcribed date can mean. Empty if it is not one date.

    >>> [str(day) for day in date_readings("04/03/26")]
    ['2026-03-04', '2026-04-03', '2004-03-26']
    """
    if day := _iso_date(text):
        return [day]
    match = _whole_match(text)
    return list({day: None for _, day in _in_calendar(match, _likely_year)}) if match else []


def compact_spellings(day: date) -> dict[str, PartOrder]:
    """A day as bare digits. These are looked for, but never taken for a date unasked: most are other numbers."""
    d, m, y = f"{day.day:02}", f"{day.month:02}", str(day.year)
    spellings: dict[str, PartOrder] = {m + d + y: "month_first", d + m + y: "day_first", y + m + d: "certain"}
    return spellings | {f"{d} {m} {y}": "day_first", f"{y} {m} {d}": "certain", d + m + y[2:]: "day_first"}


def find_with_unknown_month(text: str, day: date) -> list[tuple[int, int]]:
    """Where a day and its year stand with a word between or beside them, which may be a month that is not listed.

    >>> find_with_unknown_month("2026. gada 11. marts", date(2026, 3, 11))
    [(0, 20)]
    """
    if str(day.year) not in text and str(day.year + _BUDDHIST_ERA) not in text:
        return []
    d = rf"(?<![0-9.,/-])0?{day.day}(?![0-9])\.?"
    y = rf"(?<![0-9])(?:{day.year}|{day.year + _BUDDHIST_ERA})(?![0-9])\.?"
    matches = re.finditer(rf"{d}[- ]?{_ANY_WORD}[-, ]{{0,2}}{y}|{y} {_ANY_WORD} {d}(?: {_ANY_WORD})?", text)
    return [match.span() for match in islice(matches, _MOST_UNKNOWN_MONTHS)]


def _iso_date(text: str) -> date | None:
    try:
        # ISO week dates name a week, not a day.
        return None if "W" in text or len(text) > _LONGEST_SPELLING else datetime.fromisoformat(text).date()
    except ValueError:
        return None


def _whole_match(value: str) -> _Match | None:
    """The date that makes up a whole value, apart from a time of day."""
    if len(value) > _LONGEST_SPELLING:
        return None
    text = _TIME_OF_DAY.sub("", " ".join(fold_value(value).replace(",", " ").split()))
    if parts := _THREE_NUMBERS.fullmatch(text):  # with nothing around them, any marks will do
        mark = "." if "." in parts[2] and "." in parts[4] else "/"
        text = mark.join(number.zfill(2) for number in parts.group(1, 3, 5))
    matches = _matches(text, None, allow_day_in_the_middle=False)
    return next((match for match in matches if match[:2] == (0, len(text))), None)


def _matches(text: str, words: frozenset[bytes] | None, *, allow_day_in_the_middle: bool = True) -> Iterator[_Match]:
    numeric = list(_NUMERIC.finditer(text))
    day_in_the_middle = allow_day_in_the_middle and any(_DAY_IN_THE_MIDDLE.fullmatch(match[0]) for match in numeric)
    for match in numeric:
        yield _Match(*match.span(), _numeric_readings(match, day_in_the_middle), match["mark"] or "")
    names = month_names()
    for name in filter(text.encode(errors="replace").__contains__, names) if words is None else names.keys() & words:
        yield from _worded(text, name.decode(), names[name])


def _numeric_readings(match: re.Match[str], day_in_the_middle: bool) -> list[tuple[PartOrder, str, int, int]]:
    first, second, third = _DIGITS.findall(match[0])
    middle, last = int(second), int(third)
    if len(first) == 3:  # Taiwan counts its years from 1912
        return [("certain", str(int(first) + _ERAS["民國"]), middle, last)] if first[:2] == "11" else []
    era = _ERA_BEFORE.search(match.string, max(0, match.start() - 3), match.start())
    if era and len(first) < 3 and len(third) < 3:
        return [("certain", str(int(first) + _ERAS[era[1]]), middle, last)]
    if len(first) == 4 or not match[0].isascii():
        is_swapped = day_in_the_middle and 0 < last <= 12
        return [("certain", first, last, middle) if is_swapped else ("certain", first, middle, last)]
    readings: list[tuple[PartOrder, str, int, int]] = [
        ("day_first", third, middle, int(first)),
        ("month_first", third, int(first), middle),
    ]
    return [*readings, ("year_first", first, middle, last)] if len(second) == len(third) == 2 else readings


def _worded(text: str, name: str, months: list[int]) -> Iterator[_Match]:
    for match in re.finditer(re.escape(name), text):
        start, end = match.span()
        if text[start - 1 : start].isalpha() or text[end : end + 1].isalpha():
            continue
        reach = max(0, start - 12)
        if (day := _DAY_BEFORE.search(text, reach, start)) and (year := _YEAR_AFTER.match(text, end)):
            parts = (day.start(), year.end(), year[1], day[1])
            if (both := _DAY_AND_YEAR_AFTER.match(text, end)) and len(both[2]) > 2:
                parts = (start, both.end(), both[2], both[1])  # "No. 12 March 17, 2026"
        elif both := _DAY_AND_YEAR_AFTER.match(text, end):
            parts = (start, both.end(), both[2], both[1])
        elif (year := _YEAR_BEFORE.search(text, reach, start)) and (day := _DAY_AFTER.match(text, end)):
            parts = (year.start(), day.end(), year[1], day[1])
        else:
            continue
        first, last, year_digits, day_digits = parts
        yield _Match(first, last, [("certain", year_digits.lstrip("'"), month, int(day_digits)) for month in months])


def _in_calendar(match: _Match, year_of: Callable[[str], int]) -> list[tuple[PartOrder, date]]:
    days = []
    for order, year, month, day in match.readings:
        with suppress(ValueError):
            days.append((order, date(year_of(year), month, day)))
    return days


def _thai_year(digits: str) -> int:
    """In Thailand, 69 is short for 2569."""
    return _likely_year(f"25{digits}" if len(digits) == 2 and digits >= "50" else digits)


def _likely_year(digits: str) -> int:
    """The year that two digits or a Buddhist year stand for. Raises ValueError for one that no invoice has."""
    year = int(digits)
    if len(digits) == 2:
        return year + (2000 if year < 70 else 1900)
    year -= _BUDDHIST_ERA if year >= 2500 else 0
    if not 1900 <= year < 2100:
        raise ValueError("is not a likely year")
    return year
