"""A message of the Anthropic API, or a batch's result around one, whose tool call or text holds the fields."""

import json
import re
from typing import Any

from pydantic import Field
from pydantic_core import from_json

from crossfoot.extractors.response import Part, Response, broken
from crossfoot.messages.finding import quote
from crossfoot.text import jsontext

NAME = "Anthropic"
_ENDED_BY_ITSELF = ("end_turn", "tool_use", "stop_sequence")
_START = re.compile(r'(?:\[\s*)?\{\s*["\'}]')
_END_FINDER = json.JSONDecoder(parse_int=str, parse_float=str)
_MOST_OBJECTS = 20


class _Block(Part):
    type: str
    text: str = ""
    input: Any = None


class _Error(Part):
    message: str = ""


class _Message(Part):
    content: list[_Block] = Field(default_factory=list)
    stop_reason: str = "none"
    error: _Error = Field(default_factory=_Error)


class _Result(Part):
    type: str
    message: _Message | None = None


class _BatchLine(Part):
    result: _Result


def is_response(top: dict[str, Any]) -> bool:
    is_a_message = "content" in top and (top.get("type") == "message" or "stopreason" in top)
    return is_a_message or (top.get("type") == "error" and "error" in top) or top.keys() >= {"customid", "result"}


def read(given: dict[str, Any]) -> Response:
    result = _BatchLine.model_validate(given).result if "result" in given else None
    if result and not result.message:
        raise broken(f"is a batch's result of the type {quote(result.type)}")
    message, response = (result and result.message) or _Message.model_validate(given), Response()
    if message.error.message:
        raise broken(f"reports an error: {quote(message.error.message)}")
    is_cut_off = message.stop_reason not in _ENDED_BY_ITSELF
    given_values = [block.input for block in message.content if block.type == "tool_use"] + _in_text(
        message, is_cut_off
    )
    found = [each for value in given_values for each in _documents_in(value)]
    if not (found and isinstance(found[0], dict) and found[0]):
        raise broken(f"holds no fields, and ended with {quote(message.stop_reason)}")
    response.fields = found[0]
    if is_cut_off:
        response.doubt(f"the message was cut off: it ended with {quote(message.stop_reason)}", "cut_off")
    if any(each != found[0] for each in found):
        response.doubt("the message holds more than one extraction; this is the first", "several_documents")
    return response


def _in_text(message: _Message, is_cut_off: bool) -> list[Any]:
    """Every object in the text, fenced or not."""
    text = "".join(block.text for block in message.content if block.type == "text")
    found: list[Any] = []
    at, fault = 0, None
    while len(found) < _MOST_OBJECTS and (start := _START.search(text, at)):
        try:
            at = _END_FINDER.raw_decode(text, start.start())[1]
            found.append(jsontext.parse(text[start.start() : at].encode()))
        except (ValueError, RecursionError) as error:
            found.append(_beginning_of(text[start.start() :]) if is_cut_off else None)
            fault = error if isinstance(error, jsontext.Undecodable) else "not valid JSON"
            break
    if found[:1] == [None] and all(block.type != "tool_use" for block in message.content):
        raise broken(f"has a text that is {fault}")
    return found


def _documents_in(value: Any) -> list[Any]:
    """A model that finds several may give a list, bare or under a name of its own choice."""
    inner = next(iter(value.values())) if isinstance(value, dict) and len(value) == 1 else value
    is_a_list = isinstance(inner, list) and inner and all(isinstance(each, dict) and "total" in each for each in inner)
    return inner if is_a_list else value if isinstance(value, list) else [value]


def _beginning_of(text: str) -> Any:
    try:
        return jsontext.parse(jsontext.render(from_json(text, allow_partial=True, allow_inf_nan=False)))
    except ValueError:
        return None
