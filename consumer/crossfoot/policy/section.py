"""What the tables of the policy share: strict keys, amounts by currency, and bands of amounts."""

from collections.abc import Iterable
from decimal import Decimal
from difflib import get_close_matches
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from crossfoot.messages.finding import quote
from crossfoot.messages.values import Model, Number
from crossfoot.text.currencies import decimals_of, minor_unit, read_currency

T = TypeVar("T")


def refuse_unknown(keys: Iterable[str], known: Iterable[str], kind: str = "key") -> None:
    """
    >>> refuse_unknown(["tolerence"], ["tolerance", "checks"])
    Traceback (most recent call last):
    ValueError: unknown key "tolerence"; did you mean "tolerance"?
    """
    known = list(known)
    for key in keys:
        if key not in known:
            nearest = get_close_matches(key.lower(), known, n=1, cutoff=0)
            raise ValueError(f'unknown {kind} "{quote(key)}"; did you mean "{nearest[0]}"?')


def one_of(known: Iterable[str], kind: str) -> AfterValidator:
    """A validator that refuses any other name, and suggests the nearest."""

    def validate(name: str) -> str:
        refuse_unknown([name], known, kind)
        return name

    return AfterValidator(validate)


class Section(Model):
    model_config = ConfigDict(frozen=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _known_keys_only(cls, table: Any) -> Any:
        if isinstance(table, dict):
            refuse_unknown(table, cls.model_fields)
        return table


def _currency_or_default(key: str) -> str:
    return key if key == "default" else read_currency(key)


def _not_negative(amount: Any) -> Any:
    if amount < 0:
        raise ValueError("must not be negative")
    return amount


Amount = Annotated[Number, AfterValidator(_not_negative)]
CurrencyKey = Annotated[str, AfterValidator(_currency_or_default)]
"""An ISO 4217 code, or `default` for every currency that is not named."""

Share = Annotated[float, Field(ge=0, le=1)]


def for_currency(table: dict[str, T], currency: str | None) -> T | None:
    return table.get(currency or "default", table.get("default"))


class Band(Section):
    allow: Amount
    up_to: Amount | None = None
    """The largest amount that the band covers. Without it, all amounts."""


def _one_band_for_all(setting: Any) -> Any:
    return setting if isinstance(setting, list) else [setting if isinstance(setting, dict) else {"allow": setting}]


def _ascending(bands: list[Band]) -> list[Band]:
    ends = [Decimal("Infinity") if band.up_to is None else band.up_to for band in bands]
    if ends != sorted(set(ends)):
        raise ValueError("bands must rise by up_to, and only the last may go without it")
    return bands


Bands = Annotated[list[Band], BeforeValidator(_one_band_for_all), AfterValidator(_ascending)]


def tolerance_in(bands: list[Band] | None, currency: str | None, amount: Decimal) -> Decimal:
    for band in bands or ():
        if band.up_to is None or abs(amount) <= band.up_to:
            return band.allow
    # One rounding can move a sum by a minor unit. Where that is a whole yen, it is money.
    return minor_unit(currency) if decimals_of(currency) else Decimal(0)
