"""The commands that need nothing but a policy. Kafka and the model client stay out of their start-up."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from crossfoot.api import examine
from crossfoot.checks import Check
from crossfoot.checks.catalog import all_checks
from crossfoot.checks.reference import check_groups, types_of
from crossfoot.cli import AsJson, InputFile, PolicyPath, WorkerCount
from crossfoot.cli.output import complain, console, for_people, print_verdict, printable, tally_line, write_line
from crossfoot.errors import CrossfootError
from crossfoot.files.messages import STANDARD_INPUT, Item, read_items
from crossfoot.files.policy import load_policy
from crossfoot.messages.event import INVOICE_TYPES
from crossfoot.messages.extraction import unknown_amounts
from crossfoot.messages.finding import quote
from crossfoot.messages.verdict import Status, Verdict
from crossfoot.policy import Policy
from crossfoot.policy.section import refuse_unknown
from crossfoot.second_pass.budget import Usage
from crossfoot.text import jsontext

_MOST_NAMED = 10
Names = Annotated[list[str] | None, typer.Argument(metavar="[NAME]...", help="Show only these, in full.")]


def verify(
    file: InputFile = STANDARD_INPUT, policy: PolicyPath = None, workers: WorkerCount = None, as_json: AsJson = False
) -> None:
    """Judge the events in a file, without a broker or a history."""
    counts: Counter[Status] = Counter()
    unchecked: Counter[str] = Counter()
    readable, usage = for_people(as_json), Usage()
    for examined in examine(_reporting_bad_lines(file), load_policy(policy), workers):
        print_verdict(examined.verdict, readable=readable)
        counts[examined.verdict.status] += 1
        unchecked.update(_unchecked_amounts(examined.verdict))
        usage.add(examined.answers)
        if file == STANDARD_INPUT:
            sys.stdout.flush()  # the writer may be waiting for this verdict before it sends the next event
    sys.stdout.flush()
    for line in (tally_line(counts), *usage.lines()):
        complain(line)
    if unchecked:
        names = ", ".join(f"{quote(name)} ({count:,})" for name, count in unchecked.most_common(_MOST_NAMED))
        complain(f"Amounts that were left unchecked: {names}. Name any that is a field under [fields] in the policy.")


def _unchecked_amounts(verdict: Verdict) -> list[str]:
    amounts = unknown_amounts(verdict.document) if verdict.unchecked and verdict.document_type in INVOICE_TYPES else ()
    return sorted({re.sub(r"\[[0-9]+\]", "[]", path) for path, amount in amounts if amount})


def _reporting_bad_lines(file: Path) -> Iterator[Item]:
    for item in read_items(file):
        if item.error:
            complain(f"{item.position} is {item.error}")
        yield item


def checks(names: Names = None, policy: PolicyPath = None, as_json: AsJson = False) -> None:
    """List the checks: when each fails, and what it cannot see."""
    loaded = load_policy(policy)
    try:
        refuse_unknown(names or (), all_checks(), "check")
    except ValueError as error:
        raise CrossfootError(str(error)) from None
    for title, group in check_groups().items():
        chosen = [each for each in group if not names or each.name in names]
        if not for_people(as_json):
            for each in chosen:
                write_line(jsontext.render(_record(each, loaded)))
        elif chosen:
            console().rule(title, align="left", style="dim")
            for each in chosen:
                _print(each, loaded, in_full=bool(names))


def _record(check: Check[Any], policy: Policy) -> dict[str, object]:
    return {
        "format_version": 1,
        "name": check.name,
        "mode": policy.mode_of(check.name),
        "document_types": types_of(check),
        "fails_when": check.fails_when,
        "details": check.details,
        "cannot_see": check.cannot_see,
        "always_enforced": check.always_enforced,
        "asks_for_a_look": check.asks_for_a_look,
    }


def _print(check: Check[Any], policy: Policy, *, in_full: bool) -> None:
    from rich.table import Table
    from rich.text import Text

    mode = "always enforced" if check.always_enforced else policy.mode_of(check.name)
    console().print(Text.assemble((check.name, "bold cyan"), "" if mode == "enforce" else (f"  {mode}", "yellow")))
    rows = [("fails when", check.fails_when), *(("", text) for text in check.details if in_full)]
    rows += [("cannot see", check.cannot_see)] if check.cannot_see else []
    rows += [("runs on", ", ".join(types_of(check)))] * in_full
    table = Table.grid(padding=(0, 2), pad_edge=True)
    table.add_column(style="dim", no_wrap=True)
    for label, text in rows:
        table.add_row(label, printable(text))
    console().print(table, "")
