"""Lays a page out from the boxes of its words, which keep the rows and columns that plain text may have lost."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from statistics import median
from typing import NamedTuple

from crossfoot.messages.event import Word
from crossfoot.messages.finding import Span
from crossfoot.page.layout import Layout, Piece
from crossfoot.text.limits import MAX_PAGE_CHARACTERS, MAX_PAGE_TOKENS, PageTooLarge

_REST = re.compile(r"\w[^\n]*")
_LEAST_COVERAGE = 0.9
_REACH = 20_000
"""How far from the word before it a word is looked for in the text."""
_MOST_MISSES = 200
_WIDEST_PAGE = 300
_CELL_GAP = 1.6
"""A gap of this many characters parts two cells."""


class _Box(NamedTuple):
    page: int
    middle: float
    height: float
    left: float
    right: float
    text: str
    start: int
    end: int


class PrintedBox(NamedTuple):
    """In shares of the page's width and height."""

    page: int
    left: float
    top: float
    width: float
    height: float


def from_boxes(source: str, words: Sequence[Word]) -> Layout | None:
    """None unless the words are those of the text, so that nothing is read that a span cannot point to.

    Raises `PageTooLarge` where the page would have too many characters or pieces of text.
    """
    boxes = _located(source, words)
    covered = sum(len("".join(box.text.split())) for box in boxes)
    if not boxes or covered < _LEAST_COVERAGE * sum(map(str.isalnum, source)):
        return None
    character = max(median((box.right - box.left) / len(box.text) for box in boxes), 1 / _WIDEST_PAGE)
    pieces: list[Piece] = []
    last: _Box | None = None
    characters = 0
    for row in _rows(boxes):
        first, width = row[0], 0
        if last:
            is_apart = first.page != last.page or first.middle - last.middle > 2.2 * max(first.height, last.height)
            pieces.append(("\n\n" if is_apart else "\n", last.end, last.end))
        for before, box in zip([None, *row], row, strict=False):
            spaces = max(2 if before else 0, round(box.left / character) - width)
            if before and box.left - before.right < _CELL_GAP * (before.right - before.left) / len(before.text):
                spaces = 0 if before.end == box.start else 1
            if spaces:
                pieces.append((" " * spaces, box.start, box.start))
            pieces.append((box.text, box.start, box.end))
            width += spaces + len(box.text)
        last, characters = first, characters + width
        if characters > MAX_PAGE_CHARACTERS:
            raise PageTooLarge(MAX_PAGE_CHARACTERS, "characters")
    rest = _without_a_box(source, boxes)
    pieces += islice(rest, MAX_PAGE_TOKENS)
    if next(rest, None):
        raise PageTooLarge(MAX_PAGE_TOKENS, "tokens")
    return Layout(pieces)


def boxes_over(source: str, words: Sequence[Word], spans: Sequence[Span]) -> list[list[PrintedBox]]:
    """For each span of the text, where its words are printed."""
    boxes = _located(source, words) if spans else []
    return [
        [
            PrintedBox(box.page, box.left, box.middle - box.height / 2, box.right - box.left, box.height)
            for box in boxes
            if box.start < span.end and span.start < box.end
        ]
        for span in spans
    ]


def _without_a_box(source: str, boxes: list[_Box]) -> Iterator[Piece]:
    """What no word covers comes last, in rows of its own, so that a stamp is not lost."""
    edges = [0, *sorted(edge for box in boxes for edge in (box.start, box.end)), len(source)]
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        for rest in _REST.finditer(source, start, end):
            yield from (("\n\n", rest.start(), rest.start()), (rest[0], *rest.span()))


def _located(source: str, words: Sequence[Word]) -> list[_Box]:
    """Each word with its place in the text: the next one that no other word has taken, or else an earlier one."""
    boxes: list[_Box] = []
    taken, position, misses = bytearray(len(source)), 0, 0
    for word in words:
        if not (text := word.text.strip()):
            continue
        start = _free_place(source, text, taken, position, position + len(text) + 8)
        if start is None and misses < _MOST_MISSES + len(boxes) // 2:
            misses += 1
            start = _free_place(source, text, taken, max(0, position - _REACH), position + _REACH)
        if start is not None:
            position = start + len(text)
            taken[start:position] = b"\1" * len(text)
            left, top, right, bottom = word.box
            boxes.append(_Box(word.page, (top + bottom) / 2, bottom - top, left, right, text, start, position))
    return boxes


def _free_place(source: str, text: str, taken: bytearray, start: int, end: int) -> int | None:
    """The first place where the word stands by itself, or else the first inside a longer one."""
    inside = None
    for _ in range(_MOST_MISSES):
        if (start := source.find(text, start, end)) < 0:
            break
        after = start + len(text)
        if taken.find(1, start, after) < 0:
            if not (source[start - 1 : start].strip() or source[after : after + 1].strip()):
                return start
            inside = start if inside is None else inside
        start += 1
    return inside


def _rows(boxes: list[_Box]) -> list[list[_Box]]:
    rows: list[list[_Box]] = []
    for box in sorted(boxes):
        first = rows[-1][0] if rows else None
        if first and first.page == box.page and box.middle - first.middle < 0.6 * min(first.height, box.height):
            rows[-1].append(box)
        else:
            rows.append([box])
    return [sorted(row, key=lambda box: box.left) for row in rows]
