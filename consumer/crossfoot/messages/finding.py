"""A finding: what a check saw, with its evidence."""

from typing import Any

from pydantic import ValidationError

from crossfoot.errors import Ambiguous
from crossfoot.messages.values import Model, Sum, Whole
from crossfoot.text import jsontext

_LONGEST_QUOTATION = 120
MAX_FINDINGS_PER_CHECK = 50
_PLAIN_WORDS = {
    "missing": "is missing",
    "model_type": "is not an object",
    "dict_type": "is not an object",
    "list_type": "is not a list",
    "string_type": "is not text",
    "extra_forbidden": "is not a known field",
}


class Span(Model):
    """A stretch of the page text, in Unicode code points. The end is not included."""

    start: Whole
    end: Whole


class Finding(Model):
    check: str = ""
    field: str | None = None
    """A path such as `total` or `line_items[2].amount`."""
    message: str
    expected: str | None = None
    """What the other route gives: the arithmetic, the page, the second reading or the history."""
    found: str | None = None
    """What the extraction says."""
    delta: Sum | None = None
    """Found less expected."""
    span: Span | None = None
    suggestion: str | None = None
    """A value for the field that would settle the finding."""
    detected_pattern: str | None = None
    """What set the finding off, such as `digits_transposed`."""
    shadow: bool = False
    """The check is in shadow, so this finding decided nothing."""


def quote(value: Any) -> str:
    """Someone's value, short enough for a message."""
    text = value if isinstance(value, str) else jsontext.render(value).decode()
    return text if len(text) <= _LONGEST_QUOTATION else text[: _LONGEST_QUOTATION - 1] + "…"


def field_path(location: tuple[int | str, ...]) -> str:
    """
    >>> field_path(("line_items", 2, "amount"))
    'line_items[2].amount'
    """
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location).removeprefix(".")


def findings_of(error: ValidationError, whole: str) -> list[Finding]:
    """One finding for each field that is not of its type or shape. `whole` names the value that holds them."""
    findings = []
    for problem in error.errors(include_url=False)[:MAX_FINDINGS_PER_CHECK]:
        field = quote(field_path(problem["loc"]))
        found = None if problem["type"] in ("missing", "too_long") else quote(problem["input"])
        if problem["type"] == "value_error":
            fault = str(problem["ctx"]["error"])
        else:
            fault = _PLAIN_WORDS.get(problem["type"]) or f"is not valid: {problem['msg']}"
        subject = field or whole
        message = f"{subject} {fault}" if found is None else f'{subject} "{found}" {fault}'
        is_ambiguous = isinstance(problem.get("ctx", {}).get("error"), Ambiguous)
        pattern = "missing" if problem["type"] == "missing" else "ambiguous" if is_ambiguous else "malformed"
        findings.append(Finding(field=field or None, message=message, found=found, detected_pattern=pattern))
    return findings


class Invalid(Exception):
    """A message or an extraction that is structurally broken."""

    def __init__(self, findings: list[Finding]) -> None:
        super().__init__("; ".join(finding.message for finding in findings))
        self.findings = findings
