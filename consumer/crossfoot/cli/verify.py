import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from crossfoot.api import verify_items
from crossfoot.cli.options import AsJson, InputFile, PolicyPath
from crossfoot.cli.output import complain, for_people, print_verdict, tally_line
from crossfoot.documents.verdict import Status
from crossfoot.files import STANDARD_INPUT, Item, read_items
from crossfoot.policy_file import load_policy


def verify(file: InputFile = STANDARD_INPUT, policy: PolicyPath = None, as_json: AsJson = False) -> None:
    """Judge the events in a file, without a broker or a history."""
    counts: Counter[Status] = Counter()
    readable = for_people(as_json)
    for verdict in verify_items(_reporting_bad_lines(file), load_policy(policy)):
        print_verdict(verdict, readable=readable)
        counts[verdict.status] += 1
        if file == STANDARD_INPUT:
            sys.stdout.flush()  # the writer may be waiting for this verdict before it sends the next event
    sys.stdout.flush()
    complain(tally_line(counts))


def _reporting_bad_lines(file: Path) -> Iterator[Item]:
    for item in read_items(file):
        if item.error:
            complain(f"{item.position} is {item.error}")
        yield item
