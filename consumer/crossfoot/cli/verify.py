import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from crossfoot.api import examine
from crossfoot.cli.options import AsJson, InputFile, PolicyPath, WorkerCount
from crossfoot.cli.output import complain, for_people, print_verdict, tally_line
from crossfoot.files.messages import STANDARD_INPUT, Item, read_items
from crossfoot.files.policy import load_policy
from crossfoot.messages.event import INVOICE_TYPES
from crossfoot.messages.extraction import unknown_amounts
from crossfoot.messages.finding import quote
from crossfoot.messages.verdict import Status, Verdict
from crossfoot.second_pass.usage import Usage

_MOST_NAMED = 10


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
