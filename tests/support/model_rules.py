"""What Anthropic documents that its API refuses in a request to a current model. Each function gives the fault."""

import json
import re

MODELS = ("claude-sonnet-5-6", "claude-opus-5-6", "claude-haiku-5-5")
_PARAMETERS = {"model", "max_tokens", "messages", "system", "output_config", "metadata", "stop_sequences"}
_KEYWORDS = {"type", "properties", "required", "additionalProperties", "items", "enum", "const", "anyOf"}
_KEYWORDS |= {"description", "title", "pattern", "format"}


def request_fault(body):
    if refused := body.keys() - _PARAMETERS:
        return f"{min(refused)} is not accepted"  # sampling parameters, a forced tool, a type of thinking
    if missing := {"model", "max_tokens", "messages"} - body.keys():
        return f"{min(missing)} is required"
    if body["messages"][-1]["role"] != "user":
        return "a prefill is not accepted"
    blocks = [*body.get("system", []), *(block for message in body["messages"] for block in message["content"])]
    if not all(block["text"].strip() for block in blocks):
        return "a text block is empty"
    marks = [block["cache_control"] for block in blocks if "cache_control" in block]
    if len(marks) > 4 or any(
        mark["type"] != "ephemeral" or mark.get("ttl", "5m") not in ("5m", "1h") for mark in marks
    ):
        return "cache_control is not valid"
    output = body["output_config"]["format"]
    return _schema_fault(output["schema"]) if output["type"] == "json_schema" else "the format is not json_schema"


def batch_fault(body):
    ids = [request["custom_id"] for request in body["requests"]]
    if not 0 < len(ids) <= 100_000 or len(json.dumps(body)) > 256 * 1024 * 1024:
        return "the batch is empty or too large"
    if len(set(ids)) < len(ids) or not all(re.fullmatch("[a-zA-Z0-9_-]{1,64}", each) for each in ids):
        return "a custom_id is repeated or malformed"
    return None


def _schema_fault(schema):
    parts = list(_parts(schema))
    for part in parts:
        if refused := part.keys() - _KEYWORDS:
            return f"the schema keyword {min(refused)} is not supported"
        if part.get("type") == "object" and part.get("additionalProperties") is not False:
            return "an object needs additionalProperties: false"
        if "anyOf" in part and part.keys() & {"type", "properties"}:
            return "anyOf stands beside type or properties"
    if sum(len(part.get("properties", {}).keys() - set(part.get("required", ()))) for part in parts) > 24:
        return "too many optional properties"
    if sum("anyOf" in part or isinstance(part.get("type"), list) for part in parts) > 16:
        return "too many unions"
    return None


def _parts(schema):
    yield schema
    for inner in (
        *schema.get("properties", {}).values(),
        *schema.get("anyOf", ()),
        *filter(None, [schema.get("items")]),
    ):
        yield from _parts(inner)
