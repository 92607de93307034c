"""Ids for documents that came under an id which another document already has."""

from crossfoot.text import jsontext
from crossfoot.text.limits import MAX_ID_CHARACTERS

MAX_NUMBERED = 9
"""Bills under one id are `ID~2`, `ID~3` and so on. Further ones are named by a digest, which needs no search."""
_MARK = "~"
_SUFFIX_CHARACTERS = 12
_LONGEST_STEM = MAX_ID_CHARACTERS - len(_MARK) - _SUFFIX_CHARACTERS


def derived_id(taken_id: str, suffix: str) -> str:
    """An id that a decision can name, however long the taken one is.

    >>> derived_id("4471", "2"), len(derived_id("x" * 512, "f" * 32))
    ('4471~2', 512)
    """
    return f"{_stem(taken_id)}{_MARK}{suffix[:_SUFFIX_CHARACTERS]}"


def is_derived(document_id: str) -> bool:
    return _MARK in document_id


def siblings_of(document_id: str) -> list[str]:
    """The ids of the other bills that may have come under the same id.

    >>> siblings_of("4471~2")[:3]
    ['4471', '4471~3', '4471~4']
    """
    sent_id = document_id.rpartition(_MARK)[0] or document_id
    ids = [sent_id, *(derived_id(sent_id, str(number)) for number in range(2, MAX_NUMBERED + 1))]
    return [each for each in ids if each != document_id]


def is_named_after(document_id: str, sent_id: str) -> bool:
    """Whether it is the id that was sent, or one derived from it."""
    return document_id == sent_id or document_id.rpartition(_MARK)[0] == _stem(sent_id)


def _stem(taken_id: str) -> str:
    if len(taken_id) <= _LONGEST_STEM:
        return taken_id
    digest = jsontext.digest(taken_id)
    return taken_id[: _LONGEST_STEM - len(digest)] + digest
