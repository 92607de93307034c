"""Compares the numbers of bills, which may gain a prefix or a suffix, or be misread, and never change a digit."""

import re

_LOOKALIKES = str.maketrans("OILSBZ", "011582")
_BESIDE_A_DIGIT = re.compile(r"(?<=[0-9])[OILSBZ]{1,3}|[OILSBZ]{1,2}(?=[0-9])")
_DIGITS = re.compile(r"[0-9]+")
_A_YEAR = re.compile(r"20[0-9]{2}")
_SHORTEST_STEM = 3


def cores_of(key: str) -> set[str]:
    """The digits of a number that is given as `number_key`, with and without the letters that look like some.

    >>> sorted(cores_of("INV2O417")), sorted(cores_of("20417A"))
    (['20417', '2417'], ['20417'])
    """
    read = _BESIDE_A_DIGIT.sub(lambda letters: letters[0].translate(_LOOKALIKES), key)
    return {"".join(_DIGITS.findall(each)).lstrip("0") for each in (key, read)} - {""}


def stems_of(number: str) -> set[str]:
    """What is left without the first group of digits or without the last, and the last alone.

    >>> sorted(stems_of("2026-020417")), sorted(stems_of("20417/1")), stems_of("20417")
    (['20417'], ['20417'], set())
    """
    groups = _DIGITS.findall(number)
    stems = {"".join(each) for each in (groups[1:], groups[:-1], groups[1:][-1:])}
    return {stem.lstrip("0") for stem in stems if len(stem) >= _SHORTEST_STEM and not _A_YEAR.fullmatch(stem)} - {""}


def without_padding(number: str) -> set[str]:
    """
    >>> without_padding("RE-2026-0412"), without_padding("26-01-15")
    ({'2026412'}, set())
    """
    groups = _DIGITS.findall(number)
    return {groups[0] + groups[1].lstrip("0")} if len(groups) == 2 and _A_YEAR.fullmatch(groups[0]) else set()


def is_within(one: str, other: str) -> bool:
    """Whether one number is the other, but for look-alike letters and something in front or behind."""
    short, long = sorted((each.translate(_LOOKALIKES) for each in (one, other)), key=len)
    return short in long
