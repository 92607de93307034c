"""Derives each message's Avro schema and JSON Schema from its model. `make schemas` writes them to `schemas/`.

In Avro, numbers, dates, times and closed sets are strings, spelt as in JSON: a decimal's scale is then part of its
value, and a new word in a set breaks no reader. What has no fixed shape is JSON text, and the schema marks where.
"""

import inspect
import json
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from crossfoot.messages.decision import Decision, DecisionResult, ReplayRequest
from crossfoot.messages.event import Event, Incoming
from crossfoot.messages.extraction import DOCUMENT_MODELS
from crossfoot.messages.invoice import Extracted
from crossfoot.messages.master_data import ListedSupplier, PastBooking, PurchaseOrder
from crossfoot.messages.values import Model
from crossfoot.messages.verdict import Verdict

Schema = Any
"""An Avro schema as parsed JSON."""

NAMESPACE = "crossfoot"
MARK = "crossfoot.form"
JSON_TEXT = {"type": "string", MARK: "json"}
EXTRACTED = "extracted"
"""Marks a record whose null fields were not given, and whose unknown ones are in `OTHER_FIELDS`."""
OTHER_FIELDS = "other_fields"

_PRIMITIVES = {
    bool: "boolean",
    int: "long",
    float: "double",
    str: "string",
    Decimal: "string",
    date: "string",
    datetime: "string",
}
_SPELLINGS = {Decimal: "A decimal number.", date: "An ISO 8601 date.", datetime: "An ISO 8601 time."}
MESSAGES: dict[str, type[Model]] = {
    "event": Event,
    "verdict": Verdict,
    "decision": Decision,
    "decision-result": DecisionResult,
    "purchase-order": PurchaseOrder,
    "supplier": ListedSupplier,
    "past-booking": PastBooking,
    "replay-request": ReplayRequest,
}


def avro_schema(model: type[Model]) -> dict[str, Any]:
    return {"namespace": NAMESPACE, **_record(model, set())}


def full_name(model: type[Model]) -> str:
    return f"{NAMESPACE}.{model.__name__}"


def _record(model: type[Model], defined: set[type[Model]]) -> Schema:
    if model in defined:
        return full_name(model)
    defined.add(model)
    record: dict[str, Any] = {"type": "record", "name": model.__name__}
    if model.__doc__:
        record["doc"] = inspect.cleandoc(model.__doc__)
    fields = [_field(model, name, field, defined) for name, field in model.model_fields.items()]
    if issubclass(model, Extracted):
        record[MARK] = EXTRACTED
        doc = "The fields that Crossfoot does not know, as the JSON text of an object."
        fields.append({"name": OTHER_FIELDS, "type": ["null", JSON_TEXT], "default": None, "doc": doc})
    return record | {"fields": fields}


def _field(model: type[Model], name: str, field: FieldInfo, defined: set[type[Model]]) -> dict[str, Any]:
    annotation = _bare(field.annotation)
    doc = " ".join(filter(None, [field.description, _spelling(annotation)]))
    if (model, name) == (Verdict, "document"):
        shapes = [_record(shape, defined) for shape in dict.fromkeys(DOCUMENT_MODELS.values())]
        result = {"type": ["null", JSON_TEXT, *shapes], "default": None}
        doc = "The normalised extraction as a record. On a reject, what was received or discarded, as JSON text."
    elif (model, name) == (Event, "extraction"):
        result = {"type": ["null", "string"], "default": None}
        doc = "The extraction's JSON text, as a model returns it."
    elif field.is_required() or (model, name) == (Verdict, "version"):  # whose default changes with every release
        result = {"type": _type(annotation, defined)}
        if NoneType in get_args(field.annotation):
            result["type"] = ["null", result["type"]]
    else:
        default = field.get_default(call_default_factory=True)
        if default is None or issubclass(model, Extracted) or _is_free(annotation):
            result = {"type": ["null", _type(annotation, defined)], "default": None}
        else:
            result = {"type": _type(annotation, defined), "default": default}
    return {"name": name, **result, **({"doc": doc} if doc else {})}


def _bare(annotation: Any) -> Any:
    """The type without its validators, and without None."""
    if get_origin(annotation) is Annotated:
        return _bare(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        (only,) = (each for each in get_args(annotation) if each is not NoneType)
        return _bare(only)
    return annotation


def _is_free(annotation: Any) -> bool:
    return annotation is Any or Any in get_args(annotation)


def _type(annotation: Any, defined: set[type[Model]]) -> Schema:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if _is_free(annotation):
        return JSON_TEXT
    if origin is Literal:
        return "string"
    if origin is list:
        return {"type": "array", "items": _type(_bare(arguments[0]), defined)}
    if origin is dict:
        return {"type": "map", "values": _type(_bare(arguments[1]), defined)}
    return _PRIMITIVES.get(annotation) or _record(annotation, defined)


def _spelling(annotation: Any) -> str | None:
    """What a string holds, since its Avro type does not say."""
    if _is_free(annotation):
        return "JSON text."
    if get_origin(annotation) is Literal:
        return f"One of: {', '.join(get_args(annotation))}."
    if get_origin(annotation) in (list, dict):
        return _spelling(_bare(get_args(annotation)[-1]))
    return _SPELLINGS.get(annotation)


def json_schema(model: type[Model]) -> dict[str, Any]:
    """The JSON Schema of what may be sent, for an input, or of what is written, for an output."""
    schema = model.model_json_schema(mode="validation" if issubclass(model, Incoming | Extracted) else "serialization")
    if model is Verdict:
        del schema["properties"]["version"]["default"]  # or every release would change the schema
    if model is Event:
        del schema["properties"]["document_id"]["default"]  # it is the event's id, which a schema cannot say
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def schema_files() -> dict[str, str]:
    """Each file's text, by its name."""
    schemas = {f"{name}.avsc": avro_schema(model) for name, model in MESSAGES.items()}
    schemas |= {f"{name}.schema.json": json_schema(model) for name, model in MESSAGES.items()}
    extractions: dict[type[Extracted], str] = {}
    for document_type in sorted(DOCUMENT_MODELS, key=lambda name: name != "invoice"):
        extractions.setdefault(DOCUMENT_MODELS[document_type], document_type.replace("_", "-"))
    schemas |= {f"{name}.schema.json": json_schema(model) for model, name in extractions.items()}
    return {name: json.dumps(schema, indent=2, ensure_ascii=False) + "\n" for name, schema in schemas.items()}


def earlier_avro_schemas() -> list[dict[str, Any]]:
    """The schemas that earlier releases wrote with, and that records on a topic may therefore still name."""
    package = Path(__file__).parents[2]
    in_wheel, in_checkout = package / "schemas", package.parents[1] / "schemas"
    folder = in_wheel if in_wheel.is_dir() else in_checkout
    return [json.loads(path.read_bytes()) for path in sorted(folder.glob("earlier/*.avsc"))]
