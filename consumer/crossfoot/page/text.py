"""Searching a page's folded text. Every look around a position is bounded, so one endless line costs no more."""

import functools
from collections.abc import Iterator
from typing import Any, Protocol, TypeVar

from msgspec import Struct

from crossfoot.text.folding import FoldedText, is_spaced_letter

_WIDEST_LINE = 400
_MOST_PLACES = 200
_LETTERS_ONLY = bytes(byte if chr(byte).isalpha() or byte > 127 else ord(" ") for byte in range(256))
_Value = TypeVar("_Value")


class cached_property(functools.cached_property[_Value]):  # noqa: N801
    """Without Python 3.11's lock, which all pages would share, and which costs more than most of what it guards."""

    def __get__(self, instance: Any, owner: Any = None) -> _Value:  # type: ignore[override]
        if instance is None:
            return self  # type: ignore[return-value]
        setattr(instance, self.func.__name__, value := self.func(instance))
        return value


class Located(Protocol):
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...


def overlap(one: Located, other: Located) -> bool:
    return one.start < other.end and other.start < one.end


class Place(Struct, frozen=True, order=True, gc=False):
    """A stretch of the folded text."""

    start: int
    end: int


class PageText(FoldedText):
    def line_start(self, position: int) -> int:
        limit = position - _WIDEST_LINE if position > _WIDEST_LINE else 0
        return self.text.rfind("\n", limit, position) + 1 or limit

    def line_end(self, position: int) -> int:
        end = self.text.find("\n", position, position + _WIDEST_LINE)
        return end if end >= 0 else min(position + _WIDEST_LINE, len(self.text))

    def before(self, position: int) -> str:
        """The line up to a position."""
        return self.text[position - _WIDEST_LINE if position > _WIDEST_LINE else 0 : position].rpartition("\n")[2]

    def after(self, position: int) -> str:
        """The line from a position on."""
        return self.text[position : position + _WIDEST_LINE].partition("\n")[0]

    def lines_below(self, position: int, count: int) -> Iterator[Place]:
        """The lines that follow, blank or not."""
        end = self.line_end(position)
        while count and end < len(self.text):
            start, end, count = end + 1, self.line_end(end + 1), count - 1
            yield Place(start, end)

    def places_of(self, phrase: str) -> Iterator[Place]:
        """Where a folded phrase stands, whatever surrounds it."""
        start = -1
        for _ in range(_MOST_PLACES if phrase else 0):
            start = self.text.find(phrase, start + 1)
            if start < 0:
                return
            yield Place(start, start + len(phrase))

    def stands_alone(self, place: Place) -> bool:
        """Whether no word runs across either end of a stretch."""
        text, start, end = self.text, place.start, place.end
        if start and is_spaced_letter(text[start - 1]) and is_spaced_letter(text[start]):
            return False
        return not (is_spaced_letter(text[end : end + 1]) and is_spaced_letter(text[end - 1]))

    @cached_property
    def words(self) -> frozenset[bytes]:
        """Every run of letters. Bytes are split several times faster than text."""
        return frozenset(self.text.encode(errors="replace").translate(_LETTERS_ONLY).split())
