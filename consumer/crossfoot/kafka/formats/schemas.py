"""The files of `schemas/`, derived from the models. `make schemas` writes them."""

import json
from pathlib import Path
from typing import Any

from crossfoot.kafka.formats.avro_schema import avro_schema
from crossfoot.messages.decision import Decision, DecisionResult, ReplayRequest
from crossfoot.messages.event import Event, Incoming
from crossfoot.messages.extraction import DOCUMENT_MODELS
from crossfoot.messages.invoice import Extracted
from crossfoot.messages.master_data import ListedSupplier, PastBooking, PurchaseOrder
from crossfoot.messages.values import Model
from crossfoot.messages.verdict import Verdict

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
