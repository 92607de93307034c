"""Page text in one plain form, with the way back to positions in `source_text`.

HTML and Markdown lose their markup, and their tables become rows with bars between the cells.

>>> print(without_markup("<table><tr><td>Bill to<br>Rye &amp; Co</td><td>**Total**</td></tr></table>").text.strip())
| Bill to | Total |
| Rye & Co |  |
"""

import html
import re
from array import array
from bisect import bisect_right
from itertools import accumulate, islice, zip_longest

from crossfoot.page.text import cached_property
from crossfoot.text.limits import MAX_PAGE_CELLS, MAX_PAGE_TOKENS, PageTooLarge

_BREAKING_TAGS = "br|p|div|h1|h2|h3|h4|h5|h6|li|ul|ol|hr|caption|figure|figcaption|header|footer|section|address|table"
_OTHER_TAGS = "td|tr|th|a|thead|tbody|tfoot|col|colgroup|html|body|span|b|i|u|em|strong|small|sup|sub|font|img"
_FIRST_CHARACTERS = "<&\\*#"
_MARKUP = re.compile(
    rf"""[<&\\*\#] (?:  # a pattern that starts with a set of characters is searched for much faster
        (?<=<) (?:/t[dh]><)?  # the end of a cell means nothing, so it is taken with the tag after it
            (?P<closes>/?)(?P<tag>{_OTHER_TAGS}|{_BREAKING_TAGS})(?P<attributes>\s[^<>]{{0,500}}+|/)?>
      | (?<=<) !--\ ?(?:\w{{1,20}}="(?P<margin>[^"<>]{{0,500}}+)"\ ?-->|[^<>]{{0,500}}+>)  # Azure's footers
      | (?<=&) (?P<entity>[a-z]{{2,8}}|\#[0-9]{{1,7}}|\#x[0-9a-f]{{1,6}});
      | (?<=\\) (?P<escaped>[$_*\#.+()\[\]-])
      | (?<=\*) (?: (?<![*\w]\*)\*(?=[^\s*][^*\n]{{0,200}}+\*\*(?!\*)) | (?<=[^\s*]\*)\*(?![*\w]) )
      | (?<=^\#) \#{{0,5}}\ (?=[^\s0-9]) )
    """,
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_OVERPRINTED = re.compile(r"([A-Z])\1(?<!\S..)(?!\1)(?:([^\W\d])\2){2,30}(?:(\S)\3| ){0,100}(?<=\S)(?!\S)")
_ONE_OR_TWO = re.compile(r"(\S)\1| ")
_MOST_OVERPRINTED = 100
_SPAN = re.compile(r"(col|row)span=[\"']?([0-9]{1,2})", re.IGNORECASE)
_BREAKS = frozenset(_BREAKING_TAGS.split("|"))
_MOST_COLUMNS = 40
_MOST_LINES_IN_A_CELL = 40

Piece = tuple[str, int, int]
"""Some text, and the start and end of the stretch of the source that it stands for."""


class Layout:
    def __init__(self, pieces: list[Piece]) -> None:
        """No piece may be empty."""
        self._pieces = pieces
        self.text = "".join([piece[0] for piece in pieces])

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Where a stretch of this text stands in the source."""
        if not self._pieces:
            return 0, 0
        first, last = self._character(start), self._character(max(start, end - 1))
        return min(first[0], last[0]), max(first[1], last[1])

    @cached_property
    def _offsets(self) -> "array[int]":
        return array("q", accumulate([len(piece[0]) for piece in self._pieces[:-1]], initial=0))

    def _character(self, position: int) -> tuple[int, int]:
        index = bisect_right(self._offsets, position) - 1
        text, start, end = self._pieces[index]
        if len(text) != end - start:
            return start, end
        at = min(start + position - self._offsets[index], end - 1)
        return at, at + 1


def without_markup(source: str) -> Layout:
    """Raises `PageTooLarge` where markup makes too many cells or pieces of text. Plain text keeps its places."""
    if not _has_markup(source):
        return Layout(_without_overprinting(source))
    writer, position = _Writer(source), 0
    for mark in _MARKUP.finditer(source):
        start, end = mark.span()
        if position < start:
            writer.copy(position, start)
        position = end
        closes, tag, attributes, margin, entity, escaped = mark.groups("")
        if tag:
            writer.tag(tag.lower(), bool(closes), attributes, mark.start("closes") - 1)
        elif entity:
            writer.put(html.unescape(mark[0]), start, end)
        elif margin or escaped:
            writer.copy(*mark.span("margin" if margin else "escaped"))
    writer.copy(position, len(source))
    writer.end_row(len(source))
    return Layout(writer.pieces)


def _without_overprinting(source: str) -> list[Piece]:
    """Some PDFs make bold type by printing each character twice, and a reader then gives "TToottaall 1122..5500"."""
    pieces, position = list[Piece](), 0
    for run in islice(_OVERPRINTED.finditer(source), _MOST_OVERPRINTED):
        pieces.append((source[position : run.start()], position, run.start()))
        pieces += [(each[0][0], *each.span()) for each in _ONE_OR_TWO.finditer(source, *run.span())]
        position = run.end()
    return [piece for piece in (*pieces, (source[position:], position, len(source))) if piece[0]]


def _has_markup(source: str) -> bool:
    """Looks only where markup can start, since `str.find` is many times faster than a search by pattern."""
    for character in _FIRST_CHARACTERS:
        at = -1
        while (at := source.find(character, at + 1)) >= 0:
            if _MARKUP.match(source, at):
                return True
    return False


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
        self._cells_left, self._pieces_left = MAX_PAGE_CELLS, MAX_PAGE_TOKENS

    def put(self, text: str, start: int, end: int) -> None:
        if self._cells:
            line = self._cells[-1][-1]
            text = text.replace("\r", " ").replace("\n", " ").replace("\t", " ").replace("|", " ")
            if not line:
                start, text = start + len(text), text.lstrip()
                start -= len(text)
        else:
            line = self.pieces
        if text:
            line.append((text, start, end))
            self._pieces_left -= 1
            if self._pieces_left < 0:
                raise PageTooLarge(MAX_PAGE_TOKENS, "tokens")

    def copy(self, start: int, end: int) -> None:
        """Copies text, and follows the rows of a Markdown table in it."""
        source = self._source
        while start < end and not self._is_html_row:
            if not self._cells:
                opens_here = source[start] == "|" and source[start - 1 : start] in ("", "\n")
                bar = start if opens_here else source.find("\n|", start, end) + 1
                if not (bar or opens_here):
                    break
                self.put(source[start:bar], start, bar)
                start = bar
            row_end = source.find("\n", start, end)
            stop = end if row_end < 0 else row_end
            while (bar := source.find("|", start, stop)) >= 0:
                self.put(source[start:bar], start, bar)
                self._add_cell()
                start = bar + 1
            if row_end < 0:
                break
            self.put(source[start:stop], start, stop)
            self.end_row(stop)
            start = stop + 1
        self.put(source[start:end], start, end)

    def tag(self, name: str, closes: bool, attributes: str, at: int) -> None:
        if name in ("td", "th") and not closes:
            self._open_cell(attributes)
        elif name in ("tr", "table"):
            self.end_row(at)
            if name == "table":
                self._spanned_rows.clear()
                self._end_line(at)
        elif name in _BREAKS:
            if not self._cells:
                self._end_line(at)
            elif len(self._cells[-1]) < _MOST_LINES_IN_A_CELL:
                self._pieces_left -= bool(self._cells[-1][-1])  # a line costs as much memory as a piece
                self._cells[-1].append([])
            else:
                self.put(" ", at, at)

    def end_row(self, at: int) -> None:
        if not self._cells:
            return
        cells = [list(filter(None, map(_without_last_spaces, cell))) for cell in self._cells]
        if not cells[-1] and not self._is_html_row:
            cells.pop()  # what follows the closing bar
        self._cells, self._is_html_row, self._columns_to_skip = [], False, 0
        space, first_bar, bar, last_bar = (" ", at, at), ("| ", at, at), (" | ", at, at), (" |\n", at, at)
        if len(cells) > _MOST_COLUMNS:
            cells = [[[piece for line in cell for piece in (*line, space)]] for cell in cells]
        if not (height := max(map(len, cells), default=0)):
            return
        self._count_cells(len(cells) * (height - 1))  # every cell is padded to the height of the tallest
        self._end_line(at)
        pieces = self.pieces
        for lines in zip_longest(*cells, fillvalue=()):
            pieces.append(first_bar)
            for line in lines:
                pieces += line
                pieces.append(bar)
            pieces[-1] = last_bar

    def _open_cell(self, attributes: str) -> None:
        self._is_html_row = True
        for _ in range(self._columns_to_skip):
            self._add_cell()
        while self._spanned_rows.get(len(self._cells)):
            self._spanned_rows[len(self._cells)] -= 1
            self._add_cell()
        self._columns_to_skip = 0
        if "=" in attributes and (found := _SPAN.findall(attributes)):
            spans = {axis.lower(): int(count) for axis, count in found}
            self._spanned_rows[len(self._cells)] = max(0, spans.get("row", 1) - 1)
            self._columns_to_skip = min(spans.get("col", 1), _MOST_COLUMNS) - 1
        self._add_cell()

    def _add_cell(self) -> None:
        self._count_cells(1)
        self._cells.append([[]])

    def _count_cells(self, count: int) -> None:
        self._cells_left -= count
        if self._cells_left < 0:
            raise PageTooLarge(MAX_PAGE_CELLS, "cells")

    def _end_line(self, at: int) -> None:
        if self.pieces and not self.pieces[-1][0].endswith("\n"):
            self.put("\n", at, at)


def _without_last_spaces(line: _Line) -> _Line:
    """Takes the spaces off the end of a cell's line, in place."""
    while line and line[-1][0][-1].isspace():
        text, start, end = line.pop()
        if kept := text.rstrip():
            line.append((kept, start, end - len(text) + len(kept)))
    return line
