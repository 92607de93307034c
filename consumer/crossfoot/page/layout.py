"""Page text in one plain form, with the way back to positions in `source_text`.

HTML and Markdown lose their markup, and their tables become rows with bars between the cells.

>>> print(without_markup("<table><tr><td>Bill to<br>Rye &amp; Co</td><td>**Total**</td></tr></table>").text.strip())
| Bill to | Total |
| Rye & Co |  |
"""

import html
import re
from bisect import bisect_right
from itertools import zip_longest
from typing import NamedTuple

_BREAKING_TAGS = "br|p|div|h[1-6]|li|ul|ol|hr|caption|figure|figcaption|header|footer|section|address|table"
_OTHER_TAGS = "tr|td|th|thead|tbody|tfoot|col|colgroup|html|body|span|b|i|u|em|strong|small|sup|sub|font|a|img"
_MARKUP = re.compile(
    rf"""(?=[<&\\*\#]) (?:  # rules most characters out at once
        <(?P<closes>/?)(?P<tag>{_BREAKING_TAGS}|{_OTHER_TAGS})(?P<attributes>\s[^<>]{{0,500}}+|/)?>
      | <!--\ ?(?:\w{{1,20}}="(?P<margin>[^"<>]{{0,500}}+)"\ ?-->|[^<>]{{0,500}}+>)  # Azure keeps footers in comments
      | (?P<entity>&(?:[a-z]{{2,8}}|\#[0-9]{{1,7}}|\#x[0-9a-f]{{1,6}});)
      | \\(?P<escaped>[$_*\#.+()\[\]-])
      | (?<![*\w])\*\*(?=[^\s*][^*\n]{{0,200}}+\*\*(?!\*)) | (?<=[^\s*])\*\*(?![*\w])
      | ^\#{{1,6}}\ (?=[^\s0-9]) )
    """,
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_BAR_OR_LINE_END = re.compile(r"[|\n]")
_SPAN = re.compile(r"(col|row)span=[\"']?([0-9]{1,2})", re.IGNORECASE)
_BREAKS = re.compile(_BREAKING_TAGS)
_SPACES = str.maketrans("\r\n\t|", "    ")
_MOST_COLUMNS = 40
_MOST_LINES_IN_A_CELL = 40


class Piece(NamedTuple):
    """Some text, and the stretch of the source that it stands for."""

    text: str
    start: int
    end: int


class Layout:
    def __init__(self, pieces: list[Piece]) -> None:
        self._pieces = [piece for piece in pieces if piece.text]
        self.text = "".join(piece.text for piece in self._pieces)
        self._offsets, offset = [], 0
        for piece in self._pieces:
            self._offsets.append(offset)
            offset += len(piece.text)

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Where a stretch of this text stands in the source."""
        if not self._pieces:
            return 0, 0
        first, last = self._character(start), self._character(max(start, end - 1))
        return min(first[0], last[0]), max(first[1], last[1])

    def _character(self, position: int) -> tuple[int, int]:
        index = bisect_right(self._offsets, position) - 1
        piece = self._pieces[index]
        if len(piece.text) != piece.end - piece.start:
            return piece.start, piece.end
        at = min(piece.start + position - self._offsets[index], piece.end - 1)
        return at, at + 1


def without_markup(source: str) -> Layout:
    writer, position = _Writer(source), 0
    for mark in _MARKUP.finditer(source):
        writer.copy(position, mark.start())
        position = mark.end()
        if mark["tag"]:
            writer.tag(mark["tag"].lower(), bool(mark["closes"]), mark["attributes"] or "", mark.start())
        elif mark["entity"]:
            writer.put(Piece(html.unescape(mark["entity"]), *mark.span()))
        elif mark["margin"] or mark["escaped"]:
            writer.copy(*mark.span("margin" if mark["margin"] else "escaped"))
    if not position:
        return Layout([Piece(source, 0, len(source))])
    writer.copy(position, len(source))
    writer.end_row(len(source))
    return Layout(writer.pieces)


_Line = list[Piece]


class _Writer:
    """Collects pieces. A table's row is held back until it ends, since each of its cells may have several lines."""

    def __init__(self, source: str) -> None:
        self.pieces: list[Piece] = []
        self._source = source
        self._cells: list[list[_Line]] = []
        self._is_html_row = False
        self._columns_to_skip = 0
        self._spanned_rows: dict[int, int] = {}

    def put(self, piece: Piece) -> None:
        if self._cells:
            self._cells[-1][-1].append(piece._replace(text=piece.text.translate(_SPACES)))
        elif piece.text:
            self.pieces.append(piece)

    def copy(self, start: int, end: int) -> None:
        """Copies text, and follows the rows of a Markdown table in it."""
        for mark in () if self._is_html_row else _BAR_OR_LINE_END.finditer(self._source, start, end):
            at = mark.start()
            if self._cells or (mark[0] == "|" and self._source[at - 1 : at] in ("", "\n")):
                self.put(Piece(self._source[start:at], start, at))
                start = at + 1
                if mark[0] == "|":
                    self._cells.append([[]])
                else:
                    self.end_row(at)
        self.put(Piece(self._source[start:end], start, end))

    def tag(self, name: str, closes: bool, attributes: str, at: int) -> None:
        if name in ("tr", "table"):
            self.end_row(at)
        if name == "table":
            self._spanned_rows.clear()
        if name in ("td", "th") and not closes:
            self._open_cell({axis.lower(): int(count) for axis, count in _SPAN.findall(attributes)})
        elif _BREAKS.fullmatch(name) and not self._cells:
            self._end_line(at)
        elif _BREAKS.fullmatch(name) and len(self._cells[-1]) < _MOST_LINES_IN_A_CELL:
            self._cells[-1].append([])
        elif _BREAKS.fullmatch(name):
            self.put(Piece(" ", at, at))

    def end_row(self, at: int) -> None:
        cells = [[line for line in map(_trimmed, cell) if line] for cell in self._cells]
        if cells and not cells[-1] and not self._is_html_row:
            cells.pop()  # what follows the closing bar
        self._cells, self._is_html_row, self._columns_to_skip = [], False, 0
        if len(cells) > _MOST_COLUMNS:
            cells = [[[piece for line in cell for piece in (*line, Piece(" ", at, at))]] for cell in cells]
        for lines in zip_longest(*cells):
            self._end_line(at)
            for index, line in enumerate(lines):
                self.pieces += [Piece(" | " if index else "| ", at, at), *(line or ())]
            self.pieces.append(Piece(" |\n", at, at))

    def _open_cell(self, spans: dict[str, int]) -> None:
        self._is_html_row = True
        self._cells += [[[]] for _ in range(self._columns_to_skip)]
        while self._spanned_rows.get(len(self._cells)):
            self._spanned_rows[len(self._cells)] -= 1
            self._cells.append([[]])
        self._spanned_rows[len(self._cells)] = max(0, spans.get("row", 1) - 1)
        self._columns_to_skip = min(spans.get("col", 1), _MOST_COLUMNS) - 1
        self._cells.append([[]])

    def _end_line(self, at: int) -> None:
        if self.pieces and not self.pieces[-1].text.endswith("\n"):
            self.pieces.append(Piece("\n", at, at))


def _trimmed(line: _Line) -> _Line:
    """A cell's line without the spaces at its ends."""
    filled = [index for index, piece in enumerate(line) if piece.text.strip()]
    if not filled:
        return []
    line = line[filled[0] : filled[-1] + 1]
    text, start, end = line[0]
    line[0] = Piece(text.lstrip(), start + len(text) - len(text.lstrip()), end)
    text, start, end = line[-1]
    line[-1] = Piece(text.rstrip(), start, end - len(text) + len(text.rstrip()))
    return line
