"""The list of checks, as `crossfoot checks` prints it and as docs/checks.md holds it."""

import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from crossfoot.checks.catalog import DOCUMENT_CHECKS, HISTORY_CHECKS, MODEL_CHECKS, document_checks
from crossfoot.checks.frame import Check
from crossfoot.checks.plausibility.schema_invalid import schema_invalid
from crossfoot.messages.event import DOCUMENT_TYPES, INVOICE_TYPES

OWN_GROUP = "Your own"
MARKER = "<!-- From here on, `make docs` writes this page from the checks' docstrings. -->\n"
_PAGE_WIDTH = 120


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


def details_of(check: Check[Any]) -> list[str]:
    """The paragraphs that are neither when it fails nor what it cannot see."""
    paragraphs = [" ".join(paragraph.split()) for paragraph in check.description.split("\n\n")]
    return [paragraph for paragraph in paragraphs[1:] if not paragraph.startswith("Cannot see:")]


def with_reference(page: str) -> str:
    """The page with what follows its marker written afresh."""
    return page.partition(MARKER)[0] + MARKER + "\n" + "\n\n".join(_paragraphs()) + "\n"


def _paragraphs() -> Iterator[str]:
    groups = {title: checks for title, checks in check_groups().items() if checks and title != OWN_GROUP}
    yield "## Index"
    rows = [
        f"| {title} | {', '.join(f'[`{each.name}`](#{each.name})' for each in checks)} |"
        for title, checks in groups.items()
    ]
    yield "\n".join(["| group | checks |", "|---|---|", *rows])
    for title, checks in groups.items():
        yield f"## {title}"
        for each in checks:
            yield f"### {each.name}"
            yield from map(_filled, _described(each))


def _described(check: Check[Any]) -> Iterator[str]:
    yield f"**Fails when:** {check.fails_when}"
    yield from details_of(check)
    yield f"**Cannot see:** {check.cannot_see}"
    types = "every type of document" if check.document_types == set(DOCUMENT_TYPES) else ", ".join(types_of(check))
    notes = [f"Runs on {types}."]
    notes += ["Always enforced."] * check.always_enforced
    notes += ["A reviewer can confirm it without an override."] * check.asks_for_a_look
    yield f"*{' '.join(notes)}*"


def _filled(paragraph: str) -> str:
    return textwrap.fill(paragraph, _PAGE_WIDTH, break_long_words=False, break_on_hyphens=False)


if __name__ == "__main__":
    path = Path(sys.argv[1])
    path.write_text(with_reference(path.read_text(encoding="utf-8")), encoding="utf-8")
