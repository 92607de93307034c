"""The types that messages are made of, and the base class that writes and reads them."""

from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PlainSerializer,
    PlainValidator,
    ValidationInfo,
    WithJsonSchema,
)

from crossfoot.text import jsontext
from crossfoot.text.currencies import read_currency
from crossfoot.text.dates import read_date
from crossfoot.text.limits import MAX_ID_CHARACTERS, MAX_TEXT_CHARACTERS, MAX_WHOLE_DIGITS
from crossfoot.text.numbers import read_number, show_number

_TOO_LARGE = 10**MAX_WHOLE_DIGITS


class Model(BaseModel):
    model_config = ConfigDict(defer_build=True, use_attribute_docstrings=True)

    def to_json(self) -> bytes:
        return jsontext.render(self.model_dump())

    @classmethod
    def from_json(cls, text: bytes) -> Self:
        """Read what `to_json` wrote. Input from outside goes through `jsontext.parse`, which has the limits."""
        return cls.model_validate(jsontext.parse_trusted(text))


def _number(value: object, info: ValidationInfo) -> Decimal:
    return read_number(value, grouping_marks=(info.context or {}).get("grouping_marks"))


def _text(value: object) -> str:
    if isinstance(value, str):
        if len(value) > MAX_TEXT_CHARACTERS:
            raise ValueError(f"is longer than {MAX_TEXT_CHARACTERS:,} characters")
        return value.strip()
    if isinstance(value, int | Decimal) and not isinstance(value, bool):
        return _text(str(value))
    raise ValueError("is not text")


def _id(value: object) -> str:
    text = _text(value)
    if not 0 < len(text) <= MAX_ID_CHARACTERS:
        raise ValueError(f"must be 1 to {MAX_ID_CHARACTERS} characters long")
    return text


def _day(value: object) -> date:
    return read_date(_text(str(value) if isinstance(value, date) else value))


def _currency(value: object) -> str:
    return read_currency(_text(value))


def _of_few_digits(value: object) -> object:
    # Turning 1e99999999 into an int would take minutes.
    if isinstance(value, (int, Decimal)) and not -_TOO_LARGE < value < _TOO_LARGE:
        raise ValueError("is out of range")
    return float(value) if isinstance(value, Decimal) else value


def _no_decimal(value: object) -> object:
    return float(value) if isinstance(value, Decimal) else value  # seconds since 1970, with a fraction


def _in_utc(moment: datetime) -> datetime:
    try:
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except OverflowError:
        raise ValueError("is out of range") from None


def _known_format(version: int) -> int:
    if version != 1:
        raise ValueError("is not 1, the only format that this version of Crossfoot reads")
    return version


def _word(value: object) -> object:
    return "_".join(value.lower().replace("-", " ").split()) if isinstance(value, str) else value


ANY_SPELLING = BeforeValidator(_word)
"""For a closed set: an Avro enum has CREDIT_NOTE, and a person writes "Credit note"."""

_STRING = WithJsonSchema({"type": "string"})

Number = Annotated[
    Decimal,
    PlainValidator(_number),
    PlainSerializer(show_number, return_type=str),
    WithJsonSchema({"type": ["string", "number"]}, mode="validation"),
    WithJsonSchema({"type": "string", "pattern": r"^-?[0-9]+(\.[0-9]+)?$"}, mode="serialization"),
]
"""An exact number that travels as a string."""

Sum = Annotated[Decimal, PlainSerializer(show_number, return_type=str)]
"""A number that Crossfoot worked out, and that the limits on input therefore do not bind."""

Text = Annotated[str, PlainValidator(_text), _STRING]
Id = Annotated[
    str, PlainValidator(_id), WithJsonSchema({"type": "string", "minLength": 1, "maxLength": MAX_ID_CHARACTERS})
]
Currency = Annotated[str, PlainValidator(_currency), _STRING]
Day = Annotated[
    date,
    PlainValidator(_day),
    PlainSerializer(date.isoformat, return_type=str),
    WithJsonSchema({"type": "string", "format": "date"}),
]
Moment = Annotated[datetime, BeforeValidator(_no_decimal), AfterValidator(_in_utc)]
"""A time in UTC. One that names no zone is taken to be in UTC."""

FreeJson = Any
"""Someone else's JSON, passed through untouched."""

Whole = Annotated[int, BeforeValidator(_of_few_digits), AfterValidator(_of_few_digits)]
"""Bounded again once it is read, since a string or a fraction that rounds up gets past the first bound."""

FormatVersion = Annotated[
    Whole, AfterValidator(_known_format), WithJsonSchema({"type": "integer", "minimum": 1, "maximum": 1})
]
"""A message from a later format is refused, not half understood."""
