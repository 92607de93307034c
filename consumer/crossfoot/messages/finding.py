"""What the checks saw: their findings, and the evidence for each key field."""

from typing import Any, Literal, get_args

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
KeyField = Literal["supplier_name", "invoice_number", "invoice_date", "currency", "total"]
KEY_FIELDS: tuple[KeyField, ...] = get_args(KeyField)
Level = Literal["proven", "unproven", "contradicted", "absent"]
LEVELS: tuple[Level, ...] = get_args(Level)
Proof = Literal["label", "arithmetic", "score", "mark", "country", "check", "reviewer"]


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


class Evidence(Model):
    """How well a value is known to be right, and by what."""

    level: Level
    by: Proof | None = None
    """What decided."""
    detail: str | None = None
    """The label as it is printed, the signs that weighed most, or the check."""
    lead: str | None = None
    """The value's score: the log of the odds that it is the right one."""
    span: Span | None = None
    """Where the value is printed."""
    confidence: str | None = None
    """The vendor's own, from 0 to 1, in the value that it gave. It decides nothing."""

    def __str__(self) -> str:
        """
        >>> str(Evidence(level="proven", by="label", detail="Amount due"))
        'proven by label: Amount due'
        """
        return self.level + (f" by {self.by}" if self.by else "") + (f": {self.detail}" if self.detail else "")
