"""A language model's reply, whose tool call or text holds the fields. replies.toml describes each vendor's envelope."""

import json
import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

import jmespath  # type: ignore[import-untyped]
from pydantic import Field
from pydantic_core import from_json

from crossfoot.extractors.response import Part, Response, broken
from crossfoot.messages.aliases import canonical, loose_key
from crossfoot.messages.finding import Finding, quote
from crossfoot.messages.invoice import Invoice
from crossfoot.text import jsontext

_START = re.compile(r'(?:\[\s*)?\{\s*["\'}]')
_TABLE_LINK = re.compile(r"\[([\w.-]{1,40})\]\(\1\)")
_END_FINDER = json.JSONDecoder(parse_int=str, parse_float=str)
_MOST_OBJECTS = 20
_ENDINGS = frozenset({"stop_reason", "stopReason", "finish_reason", "finishReason", "done_reason"})

Envelope = dict[str, Any]


class _Table(Part):
    id: str
    content: str


class _Page(Part):
    header: str = ""
    markdown: str = ""
    footer: str = ""
    tables: list[_Table] = Field(default_factory=list)

    @property
    def text(self) -> str:
        """A table that was returned apart is put back in the place of its link."""
        tables = {each.id: each.content for each in self.tables}
        body = _TABLE_LINK.sub(lambda link: tables.pop(link[1], link[0]), self.markdown)
        return "\n\n".join(filter(None, (self.header, body, self.footer)))


@cache
def _envelopes() -> list[tuple[frozenset[str], Envelope]]:
    listed = tomllib.loads(files(__package__).joinpath("replies.toml").read_text(encoding="utf-8"))["envelope"]
    return [(frozenset(map(loose_key, marks.split())), each) for each in listed for marks in each["marks"]]


def envelope_of(given: Any) -> Envelope | None:
    keys = {loose_key(key) for key in given if given[key] is not None} if isinstance(given, dict) else set()
    return next((envelope for marks, envelope in _envelopes() if marks <= keys), None)


def read(given: Any) -> Response:
    if (envelope := envelope_of(given)) is None:
        raise broken("holds no reply of a model")

    def part(name: str) -> Any:
        return jmespath.search(envelope[name], given) if name in envelope else None

    if error := part("error"):
        raise broken(f"reports an error or a refusal: {quote(error)}")
    if "inner" in envelope:
        return read(part("inner"))
    endings = [quote(each or "none") for each in part("endings") or ["none"]] if "endings" in envelope else []
    cut_off = next((each for each in endings if each.lower() not in envelope["finished"]), None)
    text = "".join(each for each in part("texts") or () if isinstance(each, str))
    pieces = [*(part("calls") or ())[:_MOST_OBJECTS], text]
    found = [each for piece in pieces for value in _values_in(piece, bool(cut_off)) for each in _documents_in(value)]
    if not any(isinstance(each, dict) and each for each in found):
        fault = next((each for each in found if isinstance(each, jsontext.Undecodable)), None)
        ended = f", and ended with {cut_off or endings[0]}" if endings else ""
        raise broken((f"has a text that is {fault}" if fault else "holds no fields") + ended)
    response = Response(text="\n\n".join(_Page.model_validate(each).text for each in _listed(part("pages"))) or None)
    if cut_off:
        response.doubts.append(_cut_off(cut_off))
    _take_the_extraction(found[: 2 * _MOST_OBJECTS], response)
    return response


def doubts_beside(fields: dict[str, Any]) -> list[Finding]:
    """An envelope of a team's own, or of a library, may still say why the model stopped."""
    inner = (each[0] if isinstance(each, list) and each else each for each in fields.values())
    for holder in (fields, *(each for each in inner if isinstance(each, dict))):
        for ending in (quote(holder[key] or "none") for key in sorted(holder.keys() & _ENDINGS)):
            if not any(ending.lower() in envelope.get("finished", ()) for _, envelope in _envelopes()):
                return [_cut_off(ending)]
    return []


def _cut_off(ending: str) -> Finding:
    return Finding(message=f"the reply was cut off: it ended with {ending}", detected_pattern="cut_off")


def _take_the_extraction(found: list[Any], response: Response) -> None:
    """Takes the first object that is not much smaller than the others, since a model may call another tool first."""
    named: list[dict[str, Any]] = [canonical(each, Invoice, {}) if isinstance(each, dict) else {} for each in found]
    most = max(map(len, named))
    response.fields, own = next((pair for pair in zip(found, named, strict=True) if 2 * len(pair[1]) > most), ({}, {}))
    for each, other in zip(found, named, strict=True):
        shared = other.keys() & own.keys()
        is_alike = "total" in other if "total" in own else bool(shared)
        differs = len(other) >= len(own) or any(other[name] != own[name] for name in shared)
        if not isinstance(each, dict) or (is_alike and differs and other != own):
            return response.doubt("the reply holds more than one extraction; this is the first", "several_documents")
    return None


def _values_in(piece: Any, is_cut_off: bool) -> list[Any]:
    """Every object in a text, fenced or not. The last is a fault if the text breaks off or goes wrong in it."""
    if not isinstance(piece, str):
        return [] if piece is None else [piece]
    found: list[Any] = []
    at = 0
    while len(found) < _MOST_OBJECTS and (start := _START.search(piece, at)):
        try:
            at = _END_FINDER.raw_decode(piece, start.start())[1]
            found.append(jsontext.parse(piece[start.start() : at].encode()))
        except (ValueError, RecursionError) as error:
            fault = error if isinstance(error, jsontext.Undecodable) else jsontext.Undecodable("not valid JSON")
            return [*found, (is_cut_off and _beginning_of(piece[start.start() :])) or fault]
    return found


def _documents_in(value: Any) -> list[Any]:
    """A model that finds several may give a list, bare or under a name of its own choice."""
    inner = next(iter(value.values())) if isinstance(value, dict) and len(value) == 1 else value
    first = inner[0] if isinstance(inner, list) and inner else None
    return _listed(inner if isinstance(first, dict) and "total" in canonical(first, Invoice, {}) else value)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _beginning_of(text: str) -> Any:
    try:
        return jsontext.parse(jsontext.render(from_json(text, allow_partial=True, allow_inf_nan=False)))
    except ValueError:
        return None
