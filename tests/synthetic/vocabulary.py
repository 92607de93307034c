"""Draws words, names and identifiers for one country from the files in words/."""

import re
import tomllib
from functools import cache
from importlib import import_module
from importlib.resources import files
from random import Random
from string import ascii_uppercase, digits
from typing import Any

from stdnum import iban


@cache
def _load(name: str) -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "words" / f"{name}.toml").read_text(encoding="utf-8"))


class Vocabulary:
    """The words of one supplier. Asked twice for a label, it gives the same one."""

    def __init__(self, rng: Random) -> None:
        self.rng = rng
        countries = _load("countries")
        [self.country_code] = rng.choices(list(countries), [each.get("weight", 1) for each in countries.values()])
        self.country = countries[self.country_code]
        self.locale: str = self.country["locale"]
        self.words = _load(self.locale[:2])
        self._chosen: dict[str, str] = {}

    def __getitem__(self, key: str) -> str:
        if key not in self._chosen:
            self._chosen[key] = self.pick(self.words[key])
        return self._chosen[key]

    def pick(self, choices: str) -> str:
        return self.rng.choice(choices.split("|"))

    def several(self, choices: str, count: int) -> list[str]:
        """Up to `count` different choices."""
        split = choices.split("|")
        return self.rng.sample(split, min(count, len(split)))

    def fill(self, shapes: str) -> str:
        """One of the shapes, with a digit for each # and a letter for each ?."""
        return re.sub(
            r"[#?]", lambda mark: self.rng.choice(digits if mark[0] == "#" else ascii_uppercase), self.pick(shapes)
        )

    def firms(self, *businesses: str) -> list[str]:
        """A firm for each kind of business, no two of one name."""
        names = self.several(self.words["names"], len(businesses))
        return [
            f"{name} {self.pick(business)}" + f" {self.pick(self.country['forms'])}" * (self.rng.random() < 0.75)
            for name, business in zip(names, businesses, strict=True)
        ]

    def address(self) -> list[str]:
        return [self.fill(self.words["streets"].replace("#", "1", 1)), self.fill(self.country["towns"])]

    def tax_id(self) -> str:
        _, shape, validator = self.country["tax_id"]
        while True:
            number = self.fill(shape)
            if not validator or import_module(f"stdnum.{validator}").is_valid(number):
                return number

    def iban(self) -> str | None:
        while "iban" in self.country:
            account = self.fill(self.country["iban"])
            number: str = self.country_code + iban.calc_check_digits(f"{self.country_code}00{account}") + account
            if iban.is_valid(number):  # some countries have check digits of their own
                return number
        return None
