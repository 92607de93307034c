"""Turns a laid-out page into what a PDF reader or an OCR service would give for it."""

import html
import re
from collections.abc import Callable, Iterator
from itertools import zip_longest
from random import Random
from typing import Any

from tests.synthetic.printer import Band, Block

_CONFUSIONS = {
    "m": "rn",
    "l": "1",
    "I": "l",
    "O": "0",
    "o": "0",
    "e": "c",
    "S": "5",
    "t": "f",
    "i": "í",
    "é": "e",
    "ü": "u",
}


def _aligned(block: Block) -> list[str]:
    """Cells padded to their columns. A column that ends in a figure is flush right."""
    columns = []
    for number, cells in enumerate(zip(*block.rows, strict=True)):
        width = max(map(len, cells))
        figures = number and all(re.search(r"\d", cell) and len(cell) < 18 for cell in cells[block.headed :] if cell)
        columns.append([cell.rjust(width) if figures else cell.ljust(width) for cell in cells])
    return ["   ".join(row) for row in zip(*columns, strict=True)]


def as_columns(bands: list[Band]) -> str:
    """With spaces that keep everything in its place."""
    aligned = [[_aligned(block) for block in band] for band in bands]
    widths = [sum(len(block[0]) + 4 for block in band) for band in aligned]
    texts = []
    for band, blocks, width in zip(bands, aligned, widths, strict=True):
        if len(blocks) > 1 or band[-1].flush_right:
            blocks[-1] = [" " * (max(widths) - width) + row for row in blocks[-1]]
        rows = zip_longest(*blocks, fillvalue="")
        padded = ("    ".join(t.ljust(len(b[0])) for t, b in zip(row, blocks, strict=True)) for row in rows)
        texts.append("\n".join(row.rstrip() for row in padded))
    return "\n\n".join(texts)


def as_run_on_rows(bands: list[Band]) -> str:
    """Across the whole page, with one space between columns."""
    return "\n".join(" ".join(row.split()) for row in as_columns(bands).splitlines() if row)


def _block_by_block(bands: list[Band], render: Callable[[Block], Iterator[str]], gap: str = "\n") -> str:
    return gap.join("\n".join(filter(None, render(block))) for band in bands for block in band)


def _plain_rows(block: Block) -> Iterator[str]:
    return (" ".join(filter(None, row)).strip() for row in block.rows)


def as_blocks(bands: list[Band]) -> str:
    """One block after another, with one space between columns."""
    return _block_by_block(bands, _plain_rows)


def as_cells(bands: list[Band]) -> str:
    """Each cell on a line of its own."""
    return _block_by_block(bands, lambda block: (cell.strip() for row in block.rows for cell in row))


def as_stacks(bands: list[Band]) -> str:
    """Where there are labels and values, first all the labels and then all the values."""

    def render(block: Block) -> Iterator[str]:
        if block.headed or not all(map(all, block.rows)):
            return _plain_rows(block)
        return (cell for column in zip(*block.rows, strict=True) for cell in column)

    return _block_by_block(bands, render)


def as_markdown(bands: list[Band]) -> str:
    def render(block: Block) -> Iterator[str]:
        if len(block.rows[0]) == 1:
            return _plain_rows(block)
        first, *rest = (f"| {' | '.join(row)} |" for row in block.rows)
        return iter([first, "|" + "---|" * len(block.rows[0]), *rest])

    return _block_by_block(bands, render, "\n\n")


def as_html(bands: list[Band]) -> str:
    def render(block: Block) -> Iterator[str]:
        if len(block.rows[0]) == 1:
            yield from map(html.escape, _plain_rows(block))
            return
        yield "<table>"
        for number, row in enumerate(block.rows):
            tag = "th" if block.headed and not number else "td"
            yield "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row) + "</tr>"
        yield "</table>"

    return _block_by_block(bands, render, "\n\n")


def as_words(bands: list[Band], rng: Random) -> list[dict[str, Any]]:
    """Each word with its box, on a page that was scanned slightly askew."""
    rows = as_columns(bands).splitlines()
    width, height, slope = max(map(len, rows)) + 8, max(len(rows) + 8, 60), rng.uniform(-0.3, 0.3)
    words = []
    for number, row in enumerate(rows):
        for word in re.finditer(r"\S+", row):
            top = number + 4 + slope * word.start() / width + rng.uniform(-0.05, 0.05)
            box = ((word.start() + 4) / width, top / height, (word.end() + 4) / width, (top + 0.75) / height)
            words.append({"text": word[0], "page": 1, "box": [round(edge, 4) for edge in box]})
    return words


RENDERINGS: dict[str, Callable[[list[Band]], str]] = {
    "columns": as_columns,
    "run_on_rows": as_run_on_rows,
    "blocks": as_blocks,
    "cells": as_cells,
    "stacks": as_stacks,
    "markdown": as_markdown,
    "html": as_html,
    "words": as_cells,  # the text that goes with the boxes
}


def damage(bands: list[Band], rng: Random) -> None:
    """Misread letters and lose spaces as OCR does. Figures stay legible, so the extraction stays right."""

    def misread(word: re.Match[str]) -> str:
        text, chance = word[0], rng.random()
        if chance < 0.07:
            at = rng.randrange(len(text))
            return text[:at] + _CONFUSIONS.get(text[at], text[at]) + text[at + 1 :]
        return text.rstrip() if chance < 0.09 and word.string[word.end() :][:1].isalpha() else text

    for row in (row for band in bands for block in band for row in block.rows):
        row[:] = [re.sub(r"(?<!\S)[^\W\d]{4,}(?: |$|(?=:))", misread, cell) for cell in row]
