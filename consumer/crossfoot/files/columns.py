"""Reads each column of a spreadsheet as a whole, since one cell often settles how the others are meant."""

import re
from collections.abc import Callable
from datetime import date, timedelta
from typing import Literal, get_args

from stdnum.us import rtn

from crossfoot.messages.aliases import listed, loose_key
from crossfoot.messages.copied import readings_of
from crossfoot.messages.finding import quote
from crossfoot.text.accounts import account_keys
from crossfoot.text.dates import Days, PartOrder, find_dates
from crossfoot.text.folding import fold_value
from crossfoot.text.notation import grouping_marks_in
from crossfoot.text.numbers import number_readings

DateOrder = Literal["day_first", "month_first", "year_first"]
Reader = Callable[[str], str]
"""Gives a cell in the spelling of a message, or raises `ValueError` with what its row is."""

_ROUNDED = re.compile(r"-?[0-9](?:[.,]([0-9]+)[eE]\+?|[eE]\+)([0-9]{1,3})")
_CUT = re.compile(r"[0-9]{15}0+")
_MADE_A_DATE = re.compile(r"[0-9-]{10} 00:00:00|[0-9]{1,2}-[A-Z][a-z]{2}|[A-Z][a-z]{2}-[0-9]{2}")
_MASKED = re.compile(r"[*•]|[xX]{3}")
_DAY_COUNT, _DAY_ZERO = re.compile(r"[3-5][0-9]{4}(?:[.,][0-9]+)?"), date(1899, 12, 30)
_YES = ("yes", "y", "true", "t", "1", "x", "ja", "wahr", "oui", "vrai")
_NO = ("no", "n", "false", "f", "0", "nein", "falsch", "non", "faux")


def _spoilt(field: str, cell: str) -> ValueError:
    return ValueError(f"spoilt: a spreadsheet has rounded or changed its {field} to {quote(cell)}; export it as text")


def reader_of(field: str, heading: str, cells: list[str], order: DateOrder | None, *, has_commas: bool) -> Reader:
    """`has_commas` is for a file whose delimiter suggests that its decimals may follow a comma."""
    if field.endswith("_date"):
        by_mark = {mark: _dates([each for each in cells if ("." in each) == mark], order) for mark in (False, True)}
        return lambda cell: by_mark["." in cell](cell)  # a date with full stops says nothing of one with strokes
    if field == "total":
        return _amounts(cells, has_commas)
    if field in ("status", "payment_method"):
        return lambda cell: _one_of(field, loose_key(cell)) or cell
    return str if "name" in field else _identifiers(field, heading, cells)


def _dates(cells: list[str], order: DateOrder | None) -> Reader:
    days = {cell: _days_in(cell) for cell in set(cells)}
    open_ = [each for each in days.values() if each and "certain" not in each]
    orders: list[PartOrder] = [each for each in get_args(DateOrder) if all(each in day for day in open_)]
    if open_ and "year_first" in orders[1:] and order != "year_first":
        # 17/03/26 can always be read as a day of 2017. That is likely only if it brings the dates closer together.
        first, last = ([day[each] for day in open_] for each in (orders[0], orders[-1]))
        orders = orders if max(last) - min(last) < max(first) - min(first) else orders[:-1]
    # Excel turns 04/03 into a date in its own country's order, and leaves 23/03 as text if that order cannot read it.
    converted = {cell: day["certain"] for cell, day in days.items() if cell.endswith(" 00:00:00") and "certain" in day}
    may_be_swapped = (
        open_
        and all(len(each.keys() - {"year_first"}) == 1 for each in open_)
        and all(each.day <= 12 for each in converted.values())
    )

    def read(cell: str) -> str:
        if may_be_swapped and cell in converted and converted[cell].day != converted[cell].month:
            raise ValueError(
                f"spoilt: a spreadsheet may have swapped the day and month of {cell[:10]}; export it as text"
            )
        possible = [each for each in days[cell] if each in orders] or [*days[cell]]
        usual = order or ("day_first" if "." in cell else None)  # no country writes the month first with full stops
        meant = {days[cell][each] for each in possible if each == usual or usual not in possible}
        if len(meant) > 1:
            raise ValueError(f"ambiguous: no other date settles the order of {quote(cell)}; give --date-order")
        return str(min(meant)) if meant else cell

    return read


def _days_in(cell: str) -> Days:
    if _DAY_COUNT.fullmatch(cell):  # a date that has lost its format
        return {"certain": _DAY_ZERO + timedelta(int(cell[:5]))}
    forms = find_dates(fold_value(cell)) if readings_of("invoice_date", cell) else []
    return forms[0].days if forms and not forms[0].namesakes else {}


def _amounts(cells: list[str], has_commas: bool) -> Reader:
    marks = grouping_marks_in(cells)

    def read(cell: str) -> str:
        if (rounded := _ROUNDED.fullmatch(cell)) and len(rounded[1] or "") < int(rounded[2]) + 2:  # cents are lost
            raise _spoilt("total", cell)
        if not (readings := readings_of("total", cell)):
            return cell
        if len(both := number_readings(cell)) > 1 and (marks or has_commas or len(readings) > 1):
            if not marks:
                raise ValueError(f"ambiguous: its total {cell} may be thousands or decimals; save it with two decimals")
            return f"{both[0 if marks in cell else 1]:f}"
        return f"{readings[0]:f}"

    return read


def _one_of(field: str, word: str) -> str | None:
    return next((value for value, words in listed(field).items() if word in (value, *words)), None)


def says_blocked(cell: str) -> bool:
    return _one_of("status", loose_key(cell)) == "blocked"


def blocking_cells(heading: str, cells: set[str]) -> set[str]:
    """The cells that block a supplier, in a column such as "Active" or "On Hold". An empty cell is among `cells`."""
    yes, no = ({cell for cell in cells if loose_key(cell) in words} for words in (_YES, _NO))
    unclear = {cell for cell in cells - yes - no if cell and _one_of("status", loose_key(cell)) != "active"}
    others = set(filter(says_blocked, unclear)) or unclear
    if loose_key(heading) not in listed("flags")["active"]:
        return yes | others
    return no | others or ({""} if yes else set())  # where no cell says no, a box that is not ticked does


def _identifiers(field: str, heading: str, cells: list[str]) -> Reader:
    were_floats = all(re.fullmatch(r"[0-9]+\.0", cell) or _ROUNDED.fullmatch(cell) for cell in cells)
    # One long number that is whole shows that the column was kept as text. A bill's number is never trusted to that.
    is_whole = field != "invoice_number" and any(re.fullmatch("[0-9]{15,}[1-9]", cell) for cell in cells)
    # A German bank's code has eight digits too, and one in ten would pass the American check.
    is_american = field == "bank_code" and (re.search("(?i)routing|aba|rtn", heading) or any(map(rtn.is_valid, cells)))

    def read(cell: str) -> str:
        cell = cell.removesuffix(".0") if were_floats else cell
        is_a_date = field == "invoice_number" and _MADE_A_DATE.fullmatch(cell)
        if _ROUNDED.fullmatch(cell) or (_CUT.fullmatch(cell) and not is_whole) or is_a_date:
            raise _spoilt(field, cell)
        if field in ("iban", "bank_account") and (_MASKED.match(cell) or not account_keys(cell)):
            raise ValueError(f'not valid: {field} "{quote(cell)}" is no account')
        return cell.zfill(9) if is_american and len(cell) in (7, 8) and rtn.is_valid(cell.zfill(9)) else cell

    return read
