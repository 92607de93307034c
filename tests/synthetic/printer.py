"""Prints values in one supplier's notation, and notes what was printed that belongs in no field."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from babel.dates import format_date
from babel.numbers import format_decimal

from tests.synthetic.sales import CODES, Sale
from tests.synthetic.vocabulary import Vocabulary

Row = list[str]


@dataclass
class Block:
    """A rectangle of cells."""

    rows: list[Row]
    headed: bool = False
    """It is a table whose first row holds the headings."""
    flush_right: bool = False


Band = list[Block]
"""Blocks that stand side by side. A page is a list of bands."""


class Printer:
    def __init__(self, sale: Sale, words: Vocabulary) -> None:
        self.sale, self.fields, self.words, self.rng = sale, sale.fields, words, words.rng
        self.decoys: dict[str, list[Any]] = defaultdict(list)
        """By kind: name, code, date, amount, tax_id."""
        self.colon = words.pick(":|:|| :" if words.locale != "fr_FR" else " :|")
        self.symbol = words.pick(words.country["currency"])
        self._symbol_first = words.locale[:2] in ("en", "nl") or self.symbol == "$" or self.chance(0.15)
        self._gap = " " if self.symbol[-1].isalpha() or not self._symbol_first or self.chance(0.2) else ""
        self._grouping = "#,##,##0" if words.locale == "en_IN" else words.pick("#,##0|#,##0|#,##0|0")
        numeric = {"en_US": "MM/dd/y|M/d/yy|M/d/y|MM-dd-y", "en_CA": "y-MM-dd", "sv_SE": "y-MM-dd"}
        numeric |= dict.fromkeys(("de_DE", "de_CH", "pl_PL"), "dd.MM.y|dd.MM.y|d.M.y|dd.MM.yy")
        spelt = "long|medium|y-MM-dd" + "|dd-MMM-yy|d MMM y" * words.locale.startswith("en")
        self._date_form = words.pick(
            numeric.get(words.locale, "dd/MM/y|dd/MM/y|dd/MM/yy|dd-MM-y") if self.chance(0.65) else spelt
        )

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def label(self, key: str) -> str:
        return self.words[key] + self.colon

    def number(self, value: Decimal | int, pattern: str = "0.###") -> str:
        return format_decimal(value, pattern, locale=self.words.locale).replace("\u202f", " ")

    def money(self, value: Decimal, *, symbol: bool = False) -> str:
        figure = self.number(abs(value), self._grouping + ".00" * (self.sale.smallest < 1))
        if symbol:
            figure = self._gap.join((self.symbol, figure) if self._symbol_first else (figure, self.symbol))
        return "-" * (value < 0) + figure

    def date(self, day: date) -> str:
        return format_date(day, self._date_form, locale=self.words.locale)

    def decoy(self, kind: str, value: Any) -> Any:
        self.decoys[kind].append(value)
        return value

    def other_code(self, shapes: str = CODES) -> str:
        return str(self.decoy("code", self.words.fill(shapes)))

    def other_date(self, days: int) -> str:
        return self.date(self.decoy("date", self.fields["invoice_date"] + timedelta(days=days)))

    def other_amount(self, value: Decimal, *, symbol: bool = False) -> str:
        return self.money(self.decoy("amount", self.sale.rounded(value)), symbol=symbol)

    def other_name(self, choices: str) -> str:
        return str(self.decoy("name", self.words.pick(choices)))

    def phone(self) -> str:
        return f"{self.label('phone')} {self.other_code(self.words.country['phone'])}"

    def tax_id(self) -> list[str]:
        """The line that gives the supplier's tax id, if it has one."""
        number = self.fields.get("supplier_tax_id")
        return [f"{self.words.pick(self.words.country['tax_id'][0])}{self.colon} {number}"] if number else []

    def tax_label(self, index: int) -> str:
        rate = self.number(self.fields["tax_lines"][index]["rate"])
        return self.words.rng.choice(("{} {}%", "{} ({}%)", "{} @ {}%", "{} {} %")).format(
            self.sale.tax_names[index], rate
        )


def lines(texts: list[str]) -> Block:
    return Block([[text] for text in texts])
