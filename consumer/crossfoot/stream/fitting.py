"""Shortens a verdict that is too large for its topic. The journal and the case keep the whole of it."""

from collections.abc import Iterator
from typing import Any

from crossfoot.messages.finding import quote
from crossfoot.messages.verdict import Verdict
from crossfoot.text import jsontext

_KEPT_FINDINGS = 10
_SMALL_METADATA_BYTES = 16 * 1024  # a ledger may route on it, so this much outlasts the lines


def ever_shorter(verdict: Verdict) -> Iterator[Verdict]:
    """The verdict, then versions of it that each give up more. What a ledger books goes last, and `payable` never."""
    yield verdict
    for field, value in _cuts(verdict):
        if getattr(verdict, field) != value:
            shortened = list(dict.fromkeys([*verdict.shortened, field]))
            verdict = verdict.model_copy(update={field: value, "shortened": shortened})
            yield verdict


def _cuts(verdict: Verdict) -> Iterator[tuple[str, Any]]:
    if raw := verdict.raw:
        yield "raw", raw.model_copy(update={"base64": raw.base64[:1024], "truncated": raw.size > 768})
    yield "source_text", None
    yield "findings", verdict.findings[:_KEPT_FINDINGS]
    yield "unchecked", []
    yield "changes", verdict.changes[:_KEPT_FINDINGS]
    if len(jsontext.render(verdict.metadata)) > _SMALL_METADATA_BYTES:
        yield "metadata", None
    if isinstance(verdict.document, dict):
        head = {name: value for name, value in verdict.document.items() if _is_short(value)}
        yield "document", head
    yield "metadata", None
    yield "document", None
    yield "findings", []
    yield "review", None


def _is_short(value: Any) -> bool:
    return not isinstance(value, list | dict) and (not isinstance(value, str) or quote(value) == value)
