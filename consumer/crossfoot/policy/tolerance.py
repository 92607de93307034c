"""How far two routes to one amount may differ."""

from decimal import Decimal
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from crossfoot.policy.section import Amount, Section
from crossfoot.text.currencies import decimals_of, minor_unit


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
