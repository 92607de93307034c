"""Reads messages from a file: JSON Lines, one object, or an array of them."""

import re
import sys
from bisect import bisect
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import accumulate, chain, islice
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from crossfoot.errors import CrossfootError
from crossfoot.extractors import is_response
from crossfoot.text import jsontext
from crossfoot.text.limits import MAX_NESTING

STANDARD_INPUT = Path("-")
_OPENINGS = (b"[", b"{", b"[{", b"[ {")
_PLACE = re.compile(r"JSON is malformed: (.*) \(byte ([0-9]+)\)")

Line = tuple[int, bytes]
"""A line's number and its text."""


@dataclass(frozen=True)
class Item:
    """One message of a file, or the reason why a line is not one."""

    position: str
    text: bytes
    message: Any = None
    error: jsontext.Undecodable | None = None


def read_items(path: Path) -> Iterator[Item]:
    """JSON Lines are read one at a time, so the file may be of any size. A bad line does not stop the rest."""
    try:
        with nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else path.open("rb") as file:
            yield from map(_as_an_event, items_in(file, path))
    except OSError as error:
        raise CrossfootError(f"cannot read {path}: {error.strerror}") from None


def _as_an_event(item: Item) -> Item:
    """A vendor's response, as it was saved, is named by its content."""
    is_named = isinstance(item.message, dict) and {"event_id", "eventId", "decision_id"} & item.message.keys()
    if is_named or not is_response(item.message):
        return item
    return item_of(
        item.position, jsontext.render({"event_id": jsontext.digest(item.message), "extraction": item.message})
    )


def items_in(file: BinaryIO, path: Path) -> Iterator[Item]:
    lines = ((number, line.removeprefix(b"\xef\xbb\xbf").strip()) for number, line in enumerate(file, 1))
    lines = ((number, line) for number, line in lines if line)
    head = list(islice(lines, 1))
    if head and head[0][1].startswith((b"\xff\xfe", b"\xfe\xff")):
        raise CrossfootError(f"{path} is UTF-16 text; save it as UTF-8")
    if head and _may_start_one_value(head[0][1]):
        head += lines
        if (items := _items_of_one_value(head, path)) is not None:
            yield from items
            return
    for number, line in chain(head, lines):
        yield item_of(f"line {number}", line)


def _may_start_one_value(line: bytes) -> bool:
    return line.startswith(b"[") or (line.startswith(b"{") and not _is_whole_object(line))


def _items_of_one_value(lines: list[Line], path: Path) -> list[Item] | None:
    """The items of a file that is one array or one object, or None if it is JSON Lines after all."""
    text = b"\n".join(line for _, line in lines)
    try:
        if text.startswith(b"["):
            elements = msgspec.json.decode(text, type=list[msgspec.Raw])
            return [item_of(f"item {number}", bytes(element)) for number, element in enumerate(elements, 1)]
        msgspec.json.decode(text, type=msgspec.Raw)
    except (msgspec.DecodeError, RecursionError) as error:
        # Taking a broken array for JSON Lines would give a reject for each line of its layout.
        if lines[0][1] in _OPENINGS and len(lines) > max(1, 2 * sum(_is_whole_object(line) for _, line in lines)):
            raise CrossfootError(f"{path} is neither JSON Lines nor one JSON value: {_fault(error, lines)}") from None
        return None
    return [item_of(f"line {lines[0][0]}", text)]


def _fault(error: Exception, lines: list[Line]) -> str:
    """The parser counts bytes of the joined lines, which no editor can find."""
    if isinstance(error, RecursionError):
        return f"it is nested more than {MAX_NESTING} levels deep"
    if not (place := _PLACE.fullmatch(str(error))):
        return f"it is cut off after line {lines[-1][0]}"
    ends = list(accumulate(len(line) + 1 for _, line in lines))
    return f"{place[1]} near line {lines[min(bisect(ends, int(place[2]) - 1), len(lines) - 1)][0]}"


def _is_whole_object(line: bytes) -> bool:
    return isinstance(item_of("", line).message, dict)


def item_of(position: str, text: bytes) -> Item:
    try:
        return Item(position, text, jsontext.parse(text))
    except jsontext.Undecodable as error:
        return Item(position, text, error=error)
