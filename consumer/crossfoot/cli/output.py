"""Printing: for people at a terminal, as JSON Lines in a pipe."""

import re
import sys
from collections import Counter
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING

from crossfoot.messages.finding import Finding
from crossfoot.messages.values import Model
from crossfoot.messages.verdict import STATUSES, Status, Verdict
from crossfoot.text import jsontext
from crossfoot.text.controls import escaped, escaped_json

if TYPE_CHECKING:
    from rich.console import Console

STATUS_STYLES = {"accept": "bold green", "review": "bold yellow", "reject": "bold red"}
_EVIDENCE_CHARACTERS = 50
_LONGEST_LINE = 200


def for_people(as_json: bool) -> bool:
    return not as_json and sys.stdout.isatty()


@cache
def console() -> "Console":
    from rich.console import Console  # slow to import, and not needed in a pipe

    return Console(markup=False, emoji=False, highlight=False)


def printable(text: object) -> str:
    r"""Someone's text on one line, with nothing in it that a terminal would obey.

    >>> print(printable("a\x1b[2J\nb"))
    a\x1b[2J b
    """
    return escaped(str(text).replace("\n", " "))


def complain(message: str) -> None:
    print(_escaped_lines(message), file=sys.stderr)


def write_line(json: bytes) -> None:
    sys.stdout.buffer.write(escaped_json(json) + b"\n")


def answer(as_json: bool, record: Model | Mapping[str, object], words: str) -> None:
    """Prints a command's result: the words for people, and otherwise the record as a line of JSON."""
    if for_people(as_json):
        print(_escaped_lines(words))
    else:
        write_line(record.to_json() if isinstance(record, Model) else jsontext.render(record))


def print_verdict(verdict: Verdict, *, readable: bool) -> None:
    if not readable:
        write_line(verdict.to_json())
        return
    from rich.padding import Padding
    from rich.text import Text

    status = (f"{verdict.status:<7}", STATUS_STYLES[verdict.status])
    console().print(Text.assemble(status, (printable(verdict.document_id), "bold"), "  ", printable(_summary(verdict))))
    for finding in verdict.findings:
        name = f"{finding.check} (shadow)" if finding.shadow else finding.check
        lines = [Text.assemble((name, "cyan"), "  ", printable(finding.message))]
        lines += [Text("  " + printable(line), "dim") for line in _evidence(finding, verdict.source_text)]
        console().print(Padding(Text("\n").join(lines), (0, 0, 0, 7), expand=False))
    for each in verdict.dismissed:
        console().print("       " + printable(f"{each.check} is not raised: decision {each.decision_id} dismissed it"))
    for change in verdict.changes:
        console().print("       " + printable(f"{change.field} changed from {change.old} to {change.new}"))


def tally_line(counts: Counter[Status]) -> str:
    """
    >>> tally_line(Counter(accept=3, review=1))
    '4 verdicts: 3 accept (75%), 1 review (25%), 0 reject (0%)'
    """
    total = counts.total()
    shares = ", ".join(f"{counts[status]:,} {status} ({counts[status] / (total or 1):.0%})" for status in STATUSES)
    return f"{total:,} verdict{'' if total == 1 else 's'}: {shares}"


def _escaped_lines(text: str) -> str:
    return "\n".join(map(escaped, text.split("\n")))


def _summary(verdict: Verdict) -> str:
    header = verdict.header
    amount = " ".join(filter(None, (header.written("total"), header.currency)))
    parts = [header.supplier_name, header.invoice_number, amount]
    if verdict.action and (verdict.action != "book" or verdict.decided_by != "checks"):
        parts.append(f"{verdict.action}, revision {verdict.revision}, by {verdict.decided_by}")
    return " · ".join(filter(None, parts))


def _evidence(finding: Finding, page: str | None) -> list[str]:
    lines = []
    if finding.span and page:
        start, end = finding.span.start, finding.span.end
        line_start = page.rfind("\n", 0, start) + 1
        before = re.sub(r"\s+", " ", page[max(line_start, start - _LONGEST_LINE) : start]).lstrip()
        after = re.sub(r"\s+", " ", page[end : end + _LONGEST_LINE].partition("\n")[0]).rstrip()
        before = before if len(before) <= _EVIDENCE_CHARACTERS else "…" + before[-_EVIDENCE_CHARACTERS:]
        after = after if len(after) <= _EVIDENCE_CHARACTERS else after[:_EVIDENCE_CHARACTERS] + "…"
        lines.append(f"page: {before}«{' '.join(page[start:end][:_LONGEST_LINE].split())}»{after}")
    if finding.suggestion:
        pattern = f" ({finding.detected_pattern})" if finding.detected_pattern else ""
        lines.append(f"suggestion: {finding.field} = {finding.suggestion}{pattern}")
    return lines
