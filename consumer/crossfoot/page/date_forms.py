"""The ways in which a date is printed, and the days that each can mean.

>>> [{order: str(day) for order, day in form.days.items()} for form in printed_dates("7. mai 2014, 04/03/2026")]
[{'certain': '2014-05-07'}, {'day_first': '2026-03-04', 'month_first': '2026-04-03'}]
"""

import re
from collections.abc import Iterator
from datetime import date
from functools import cache, lru_cache
from itertools import islice
from typing import Literal, NamedTuple

from crossfoot.page.vocabulary import word_list

Order = Literal["certain", "day_first", "month_first", "year_first"]
Days = dict[Order, date]

_NUMERIC = re.compile(
    r"""[0-9](?<![0-9]{2})(?<![0-9][.,/][0-9]) [0-9]{0,3} (?:
        \ ?(?P<mark>[-/.])\ ? [0-9]{1,2} \ ?(?P=mark)\ ? (?:(?:19|20|25)[0-9]{2}|[0-9]{1,2}(?![0-9]))
            (?!(?P=mark)[0-9]{1,3}(?![0-9:])(?!(?P=mark)[0-9]{1,2}(?P=mark)))
      | \ ?[年년]\ ? [0-9]{1,2} \ ?[月월]\ ? [0-9]{1,2} \ ?[日일]?
      | \ thang\ [0-9]{1,2}(?:,|\ nam)\ [0-9]{4}
    )""",
    re.VERBOSE,
)
_DAY = r"([0-9]{1,2})(?:st|nd|rd|th|er|°|o|e|\.)?"
_YEAR = r"((?:19|20|25)[0-9]{2}|'?[0-9]{2}(?![0-9]|[:.,][0-9]))"
_DAY_BEFORE = re.compile(rf"(?<![0-9]){_DAY}[-/., ]{{0,3}}(?:de |of |d')?\Z")
_YEAR_BEFORE = re.compile(r"(?<![0-9])((?:19|20)[0-9]{2})(?: m)?[-/. ]{1,2}\Z")
_YEAR_AFTER = re.compile(rf"[-/., ]{{0,3}}\n?(?:del? )?{_YEAR}")
_DAY_AFTER = re.compile(r"[-/. ]{1,2}([0-9]{1,2})(?![0-9])")
_DAY_AND_YEAR_AFTER = re.compile(rf"[-/. ]{{0,2}}{_DAY}[-/., ]{{1,3}}(?:[0-9:]{{8}} )?\n?{_YEAR}")
_DAY_IN_THE_MIDDLE = re.compile(r"20[0-9]{2}[-/.](?:1[3-9]|2[0-9]|3[01])[-/.](?:0[1-9]|1[0-2])")
_DIGITS = re.compile(r"[0-9]+")
_ERAS = {"令和": 2018, "平成": 1988, "民國": 1911, "民国": 1911, "r": 2018}
_ERA_BEFORE = re.compile(r"(令和|平成|民國|民国|\br(?! )) ?\Z")
_BUDDHIST_ERA = 543
_A_WORD = r"[^\W\d][^\s0-9:]{2,14}"
_MOST_UNKNOWN = 10


class DateForm(NamedTuple):
    start: int
    end: int
    days: Days
    mark: str = ""
    """What parts the digits. Dates with the same mark are taken to be in the same order."""
    namesakes: tuple[date, ...] = ()
    """The same day in another month of that name: listopad is November in Prague and October in Zagreb."""


@cache
def month_names() -> dict[bytes, list[int]]:
    names: dict[bytes, list[int]] = {}
    for number, spellings in word_list("months")["months"].items():
        for name in dict.fromkeys(spellings):
            names.setdefault(name.encode(), []).append(int(number))
    return names


def printed_dates(text: str, words: frozenset[bytes] | None = None) -> list[DateForm]:
    """Every date in folded text, in page order. `words` spares the search for months that the text lacks."""
    matches = list(_NUMERIC.finditer(text))
    day_in_the_middle = any(_DAY_IN_THE_MIDDLE.fullmatch(match[0]) for match in matches)
    forms = [form for match in matches if (form := _numeric(text, match, day_in_the_middle)).days]
    for name in month_names().keys() if words is None else month_names().keys() & words:
        forms += _worded(text, name.decode(), month_names()[name])
    return sorted(forms, key=lambda form: form[:2])


def compact_spellings(day: date) -> dict[str, Order]:
    """A day as bare digits. These are looked for, but never taken for a date unasked: most are other numbers."""
    d, m, y = f"{day.day:02}", f"{day.month:02}", str(day.year)
    spellings: dict[str, Order] = {m + d + y: "month_first", d + m + y: "day_first", y + m + d: "certain"}
    return spellings | {f"{d} {m} {y}": "day_first", f"{y} {m} {d}": "certain", d + m + y[2:]: "day_first"}


def in_unknown_words(text: str, day: date) -> list[tuple[int, int]]:
    """Where a day and its year stand with a word between or beside them.

    >>> in_unknown_words("2026. gada 11. marts", date(2026, 3, 11))
    [(0, 20)]
    """
    d, y = (
        rf"(?<![0-9.,/-])0?{day.day}(?![0-9])\.?",
        rf"(?<![0-9])(?:{day.year}|{day.year + _BUDDHIST_ERA})(?![0-9])\.?",
    )
    if str(day.year) not in text and str(day.year + _BUDDHIST_ERA) not in text:
        return []
    matches = re.finditer(rf"{d}[- ]?{_A_WORD}[-, ]{{0,2}}{y}|{y} {_A_WORD} {d}(?: {_A_WORD})?", text)
    return [match.span() for match in islice(matches, _MOST_UNKNOWN)]


def _numeric(text: str, match: re.Match[str], day_in_the_middle: bool) -> DateForm:
    start, end = match.span()
    era = _ERA_BEFORE.search(text, max(0, start - 3), start)
    return DateForm(
        start, end, _days_of(match[0], _ERAS[era[1]] if era else None, day_in_the_middle), match["mark"] or ""
    )


@lru_cache(maxsize=4096)
def _days_of(printed: str, era: int | None, day_in_the_middle: bool) -> Days:
    first, second, third = _DIGITS.findall(printed)
    if len(first) == 3:  # Taiwan counts its years from 1912
        return _valid({"certain": (str(int(first) + _ERAS["民國"]), second, third)}) if first[:2] == "11" else {}
    if era and len(first) < 3 and len(third) < 3:
        return _valid({"certain": (str(int(first) + era), second, third)})
    if len(first) == 4 or not printed.isascii():
        swapped = _valid({"certain": (first, third, second)}) if day_in_the_middle else {}
        return swapped or _valid({"certain": (first, second, third)})
    readings: dict[Order, tuple[str, str, str]] = {
        "day_first": (third, second, first),
        "month_first": (third, first, second),
    }
    if len(third) == 2 and len(second) == 2:
        readings["year_first"] = (first, second, third)
    return _valid(readings)


def _worded(text: str, name: str, months: list[int]) -> Iterator[DateForm]:
    for match in re.finditer(re.escape(name), text):
        start, end = match.span()
        if text[start - 1 : start].isalpha() or text[end : end + 1].isalpha():
            continue
        reach = max(0, start - 12)
        if (day := _DAY_BEFORE.search(text, reach, start)) and (year := _YEAR_AFTER.match(text, end)):
            parts = (day.start(), year.end(), year[1], day[1])
            if (both := _DAY_AND_YEAR_AFTER.match(text, end)) and len(both[2]) == 4:
                parts = (start, both.end(), both[2], both[1])  # "No. 12 March 17, 2026"
        elif both := _DAY_AND_YEAR_AFTER.match(text, end):
            parts = (start, both.end(), both[2], both[1])
        elif (year := _YEAR_BEFORE.search(text, reach, start)) and (day := _DAY_AFTER.match(text, end)):
            parts = (year.start(), day.end(), year[1], day[1])
        else:
            continue
        first, last, year_digits, day_digits = parts
        readings = [_valid({"certain": (year_digits.lstrip("'"), str(month), day_digits)}) for month in months]
        if days := [reading["certain"] for reading in readings if reading]:
            yield DateForm(first, last, {"certain": days[0]}, namesakes=tuple(days[1:]))


def _valid(readings: dict[Order, tuple[str, str, str]]) -> Days:
    days: Days = {}
    for order, (year, month, day) in readings.items():
        if (full_year := _full_year(year)) is not None:
            try:
                days[order] = date(full_year, int(month), int(day))
            except ValueError:
                continue
    return days


def _full_year(digits: str) -> int | None:
    year = int(digits)
    if len(digits) == 2:
        return year + (2000 if year < 70 else 1900)
    year -= _BUDDHIST_ERA if year >= 2500 else 0
    return year if 1900 <= year < 2100 else None
