"""Opens a spreadsheet, saved as CSV or xlsx, as rows of text."""

import csv
import io
import re
import warnings
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Decimal
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from crossfoot.errors import CrossfootError

Rows = list[list[str]]
Score = Callable[[Rows], int]
"""How many known headings some first rows have."""

FIRST_ROWS = 30
_MOST_COLUMNS, _MOST_ROWS, _MOST_UNPACKED_BYTES = 1000, 1_048_576, 500_000_000
_NOT_WESTERN = re.compile(r"[^\x00-\x7f]{3}|\w[¹³¿]|[\x00\ufffd]")
_KEPT_AS_TEXT = re.compile(r'="(.*)"|\'([0-9].*)')
_DIGITS_SHOWN = re.compile(r"[^0;]*(0+)(?:\.(0+))?")


def text_of(content: bytes, path: Path, notes: list[str]) -> str:
    """Decodes the three kinds of text that Excel saves. Its plain CSV does not say which alphabet it is in."""
    try:
        return content.decode("utf-16" if content.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig")
    except UnicodeDecodeError:
        if _NOT_WESTERN.search(text := content.decode("cp1252", "replace")):
            raise CrossfootError(f'{path} is neither UTF-8 text nor xlsx; save it as xlsx or "CSV UTF-8"') from None
        notes.append(
            f'{path} is read as Western European text. If it is not, save it as "CSV UTF-8" and send it again.'
        )
        return text


def csv_rows(text: str, path: Path, score: Score) -> tuple[Rows, str]:
    """The rows, and the delimiter under which the most headings are known."""
    text = re.sub(r"\A\s*sep=.\r?\n", "", text)

    def reader(delimiter: str, *, strict: bool = False) -> Any:
        return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict)

    rows = reader(",")
    try:
        delimiter = max(",;\t|", key=lambda each: (score(list(islice(reader(each), FIRST_ROWS))), text.count(each)))
        rows = reader(delimiter, strict=True)
        return [[_bare(cell) for cell in row] for row in rows], delimiter
    except csv.Error as error:
        raise CrossfootError(f"line {rows.line_num or 1} of {path} is not CSV: {error}") from None


def xlsx_rows(content: bytes, path: Path, score: Score, notes: list[str]) -> Rows:
    """The rows of the visible sheet with the most known headings."""
    import openpyxl  # it takes a fifth of a second to load

    try:
        if sum(each.file_size for each in ZipFile(io.BytesIO(content)).infolist()) > _MOST_UNPACKED_BYTES:
            raise ValueError(f"it unpacks to more than {_MOST_UNPACKED_BYTES:,} bytes")
        with warnings.catch_warnings(action="ignore"):  # about styles
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            sheets = [each for each in book.worksheets if each.sheet_state == "visible"]
            sheet = max(sheets, key=lambda each: score(_rows_of(each, FIRST_ROWS)))
            rows = _rows_of(sheet, _MOST_ROWS)
    except Exception as error:  # a damaged workbook fails in any part of the library
        raise CrossfootError(f"{path} cannot be read as xlsx: {error}") from None
    if len(sheets) > 1:
        notes.append(f'Of the {len(sheets)} sheets in {path}, only "{sheet.title}" is read.')
    return rows


def _rows_of(sheet: Any, most: int) -> Rows:
    sheet.reset_dimensions()  # some programs record too small a size, which would lose rows
    return [[_shown(cell) for cell in row[:_MOST_COLUMNS]] for row in islice(sheet.iter_rows(), most)]


def _shown(cell: Any) -> str:
    """A number as its format shows it, with the leading zeros of 000000000 and the cents of 0.00."""
    if isinstance(cell.value, bool) or not isinstance(cell.value, int | float):
        return "" if cell.value is None else _bare(str(cell.value))
    number = Decimal(f"{cell.value:.15g}")
    if abs(number) >= 10**15:  # a spreadsheet keeps no more digits
        return f"{number:E}"
    whole, decimals = shown.groups("") if (shown := _DIGITS_SHOWN.match(cell.number_format or "")) else ("", "")
    if 1 < len(decimals) < 10:
        return f"{number.quantize(Decimal(10) ** -len(decimals), ROUND_HALF_UP):f}"
    return f"{number:f}".zfill(len(whole))


def _bare(cell: str) -> str:
    """With plain spaces, and without the marks by which an export keeps digits as text."""
    cell = cell.replace("\xa0", " ").strip()
    return kept[1] or kept[2] or "" if (kept := _KEPT_AS_TEXT.fullmatch(cell)) else cell
