"""The list of checks, as `crossfoot checks` prints it and as docs/checks.md holds it."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from crossfoot.checks import DOCUMENT_TYPES, INVOICE_TYPES, Check
from crossfoot.checks.catalog import DOCUMENT_CHECKS, HISTORY_CHECKS, MODEL_CHECKS, document_checks
from crossfoot.checks.plausibility.schema_invalid import schema_invalid

OWN_GROUP = "Your own"
MARKER = "<!-- From here on, `make docs` writes this page from the checks' docstrings. -->\n"


def check_groups() -> dict[str, list[Check[Any]]]:
    return {
        "Shape": [schema_invalid],
        "Invoices, credit notes, receipts and quotes": [
            each for each in DOCUMENT_CHECKS if each.document_types & INVOICE_TYPES
        ],
        "Contracts": [each for each in DOCUMENT_CHECKS if each.document_types == {"contract"}],
        "Pricing explanations": [each for each in DOCUMENT_CHECKS if each.document_types == {"pricing_explanation"}],
        "Second pass": list(MODEL_CHECKS),
        "History": list(HISTORY_CHECKS),
        OWN_GROUP: list(document_checks()[len(DOCUMENT_CHECKS) :]),
    }


def types_of(check: Check[Any]) -> list[str]:
    return [name for name in DOCUMENT_TYPES if name in check.document_types]


def with_reference(page: str) -> str:
    """The page with what follows its marker written afresh."""
    return page.partition(MARKER)[0] + MARKER + "\n" + "\n\n".join(_paragraphs()) + "\n"


def _paragraphs() -> Iterator[str]:
    for title, checks in check_groups().items():
        if title != OWN_GROUP:
            yield f"## {title}"
            yield "\n".join(["| Check | Fails when | Cannot see |", "|---|---|---|", *map(_row, checks)])


def _row(check: Check[Any]) -> str:
    marks = " (always)" * check.always_enforced + " (confirmable)" * check.asks_for_a_look
    blind_spot = check.cannot_see or ""
    return f"| `{check.name}`{marks} | {check.fails_when} | {blind_spot[:1].upper()}{blind_spot[1:]} |"


if __name__ == "__main__":
    path = Path(sys.argv[1])
    path.write_text(with_reference(path.read_text(encoding="utf-8")), encoding="utf-8")
