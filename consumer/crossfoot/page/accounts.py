"""The bank accounts that a page asks to be paid into."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from crossfoot.page.grid import Grid
from crossfoot.page.labels import Labels
from crossfoot.page.vocabulary import Vocabulary
from crossfoot.text.accounts import account_keys, is_among
from crossfoot.text.folding import squeezed
from crossfoot.text.identifiers import iban_validity

# Both open with a digit and look back from it, since the engine skips to a digit at full speed.
_IBAN_START = re.compile(
    r"[0-9](?:(?<=([a-z]{2}).)(?:(?<![a-z0-9]...)|(?<=iban...))|(?<=([a-z]{2}) .)(?:(?<![a-z0-9]....)|(?<=iban....)))"
    r"[0-9](?=(?:[ .\-\n]{0,2}[a-z0-9]){11})"
)
_IBAN_GROUP = re.compile(r"[ .\-\n]{0,2}[a-z0-9]{1,30}")
_DOMESTIC = re.compile(r"[0-9](?<![\w,/*-].)(?<![0-9]\..)[0-9]{1,25}(?:[ ./-][0-9]{1,12}){0,7}(?![\w*]|[.,][0-9])")
_NO_ACCOUNT = re.compile(r"[0-9]{1,5}\.[0-9]{2}|[0-9]{2}[./][0-9]{2}[./]20[0-9]{2}|20[0-9]{2}-[0-9]{2}-[0-9]{2}")
_SORT_CODE_AND_NUMBER = re.compile(r"(?<![\w-])([0-9]{2}-[0-9]{2}-[0-9]{2}) ?[/,] ?([0-9]{8})(?![\w-])")
_DIGIT = re.compile(r"[0-9]")
_KINDS = (
    "bank_code",
    "bank_account",
    "customer_account",
    "account",
    "own_account",
    "direct_debit",
    "transfer",
    "bank",
    "number",
)
_IBAN_LENGTHS = range(15, 35)
_FEWEST_DIGITS = 5
_SHORTEST_CODE = 4
_MOST_TRIED = 3000
_MOST_ACCOUNTS = 20
_NEAR_ROWS = 3
_LONGEST_LABEL = 40
_SENTENCE = 100


class _Printed(NamedTuple):
    start: int
    end: int
    key: str


class Accounts:
    def __init__(self, grid: Grid, labels: Labels, vocabulary: Vocabulary) -> None:
        self._grid, self._labels, self._vocabulary = grid, labels, vocabulary

    def to_pay_into(self) -> list[str]:
        """Every account but the buyer's own, from which a direct debit is taken."""
        ibans = list(self._ibans())
        bare = islice(_SORT_CODE_AND_NUMBER.finditer(self._grid.text), _MOST_ACCOUNTS)
        british = (_Printed(*each.span(), key) for each in bare for key in account_keys(None, each[2], each[1]))
        printed = sorted([*ibans, *british, *self._domestic(ibans)])
        keys: list[str] = []
        for before, account in zip([None, *printed], printed, strict=False):
            if len(keys) < _MOST_ACCOUNTS and not (self._is_debited(account, before) or is_among(account.key, keys)):
                keys.append(account.key)
        return keys

    def _ibans(self) -> Iterator[_Printed]:
        """Whatever has right check digits, in any grouping."""
        text = self._grid.text
        for opening in islice(_IBAN_START.finditer(text), _MOST_TRIED):
            start, end = opening.start(1 if opening[1] else 2), opening.end()
            key = squeezed(text[start:end])
            while len(key) < _IBAN_LENGTHS.stop and (group := _IBAN_GROUP.match(text, end)):
                key, end = key + squeezed(group[0]), group.end()
                if len(key) in _IBAN_LENGTHS and _has_check_digits(key) and iban_validity(key) == "valid":
                    yield _Printed(start, end, key.upper())
                    break

    def _domestic(self, ibans: list[_Printed]) -> Iterator[_Printed]:
        """A bare "Account no." is the customer's, unless a bank is named close by."""
        numbers, codes = [], {}
        matches = (each for each in _DOMESTIC.finditer(self._grid.text) if len(each[0]) >= _SHORTEST_CODE)
        for match in islice((each for each in matches if not _NO_ACCOUNT.fullmatch(each[0])), _MOST_TRIED):
            place = _Printed(*match.span(), squeezed(match[0]))
            kinds = [kind for kind in self._read(self._label_of(place)) if kind != "number"][-2:]
            if kinds[-1:] == ["bank_code"]:
                codes[self._grid.row_index(place.start)] = place.key
            elif kinds[-1:] in (["account"], ["bank_account"]) and len(place.key) >= _FEWEST_DIGITS:
                numbers += [] if any(each.start <= place.start < each.end for each in ibans) else [(place, kinds)]
        for place, kinds in numbers:
            row = self._grid.row_index(place.start)
            rows = sorted(range(max(0, row - _NEAR_ROWS), row + _NEAR_ROWS + 1), key=lambda near: abs(near - row))
            code = next((codes[near] for near in rows[:5] if near in codes), None)
            if code or "bank_account" in kinds or any(map(self._names_a_bank, rows)):
                yield from (place._replace(key=key) for key in account_keys(None, place.key, code))

    def _label_of(self, place: _Printed) -> str:
        """It may be only letters, as "A/C" is, which label nothing else."""
        front = _DIGIT.split(self._grid.before(place.start)[-_LONGEST_LABEL:])[-1]
        if any(map(str.isalpha, front)):
            return front
        label = next(self._labels.around(place), None)
        return label.text if label else ""

    def _names_a_bank(self, row: int) -> bool:
        texts = (self._grid.text[each.start : each.start + _SENTENCE] for each in self._grid.rows[row : row + 1])
        return any(
            {"bank", "bank_code", "transfer"}.intersection(self._read(text.partition("\n")[0])) for text in texts
        )

    def _is_debited(self, account: _Printed, before: _Printed | None) -> bool:
        """By its own row and the one above, unless that has an account of its own or asks for a transfer."""
        grid, row = self._grid, self._grid.row_index(account.start)
        start = grid.rows[max(0, row - 1)].start
        if before and before.end > start:
            start = max(before.end, grid.rows[row].start)
        front = grid.text[max(start, account.start - 2 * _SENTENCE) : account.start]
        texts = front[:-_SENTENCE], front[-_SENTENCE:], grid.after(account.end)[:_SENTENCE].partition(". ")[0]
        kinds = {kind for text in texts for kind in self._read(text)}
        return not kinds.isdisjoint(("own_account", "direct_debit")) and "transfer" not in kinds

    def _read(self, text: str) -> tuple[str, ...]:
        return self._vocabulary.read(text, _KINDS)


def _has_check_digits(key: str) -> bool:
    """A quick test, since most of what starts like an IBAN is none."""
    return int("".join(str(int(character, 36)) for character in key[4:] + key[:4])) % 97 == 1
