"""Everything that happened to one document, in order. `explain --json` prints this."""

from collections.abc import Iterator
from contextlib import closing
from typing import Literal

from pydantic import Field

from crossfoot.books.lifecycle import moved_on
from crossfoot.errors import CrossfootError
from crossfoot.inquiry.past import Progress, Stretch, journal_partitions
from crossfoot.inquiry.policies import recorded_policies
from crossfoot.messages.answer import Answer
from crossfoot.messages.finding import quote
from crossfoot.messages.values import FormatVersion, FreeJson, Model
from crossfoot.register.books import Document
from crossfoot.register.cases import ReadingCase
from crossfoot.register.journal import Entry
from crossfoot.stream.cluster import Cluster, Partition
from crossfoot.stream.reader import Fetcher
from crossfoot.stream.stored import case_of, entry_of
from crossfoot.text import jsontext

Standing = Literal["booked", "recorded", "in_review", "rejected", "discarded", "voided", "unknown"]


class Step(Model):
    entry: Entry
    event: FreeJson = None
    """Of a reading: the event as it came, with its page."""
    answers: list[Answer] = Field(default_factory=list)
    expired: bool = False
    """Retention has removed the reading's event and answers."""


class Story(Model):
    format_version: FormatVersion = 1
    tenant: str
    document_id: str
    standing: Standing = "unknown"
    revision: int | None = None
    waiting_for: Literal["review", "reject", "audit"] | None = None
    """The queue in which a person finds it now."""
    steps: list[Step] = Field(default_factory=list)
    policies: dict[str, dict[str, FreeJson] | None] = Field(default_factory=dict)
    """Each policy that had a part, by digest: what it sets apart from the defaults, or None if it is not recorded."""


def stories_of(cluster: Cluster, document_id: str, tenants: list[str], progress: Progress) -> list[Story]:
    """One for each tenant that has a document of this id."""
    stories: dict[str, Story] = {}
    with closing(Fetcher(cluster)) as fetcher:
        for partition, entry in _entries_about(cluster, document_id, tenants, progress):
            story = stories.setdefault(entry.tenant, Story(tenant=entry.tenant, document_id=document_id))
            story.steps.append(_step(entry, Partition(cluster.topics.cases, partition), fetcher, cluster.wait_seconds))
    recorded = recorded_policies(cluster)
    for story in stories.values():
        judged = [each for step in story.steps for each in (step.entry.verdict, step.entry.replay) if each]
        story.policies = {each.policy: recorded.get(each.policy) for each in judged}
        _find_standing(story)
    return list(stories.values())


def _entries_about(
    cluster: Cluster, document_id: str, tenants: list[str], progress: Progress
) -> Iterator[tuple[int, Entry]]:
    mention, found, hint = jsontext.render(document_id), False, "It may still be waiting to be judged"
    for record in Stretch(cluster, journal_partitions(cluster, tenants), None).read(progress):
        if mention not in (record.value or b""):
            continue  # far cheaper than parsing
        entry = entry_of(record)
        if tenants and entry.tenant not in tenants:
            continue
        if entry.document_id == document_id:
            found = True
            yield record.partition.number, entry
        elif entry.event_id == document_id:
            hint = f'That is the event_id of a reading of the document "{entry.document_id}"'
    if not found:
        whose = f" of tenant {' or '.join(tenants)}" if tenants else ""
        raise CrossfootError(f'{cluster.topics.journal} has no document "{quote(document_id)}"{whose}. {hint}')


def _step(entry: Entry, cases: Partition, fetcher: Fetcher, wait_seconds: float) -> Step:
    if entry.kind != "reading":
        return Step(entry=entry)
    record = fetcher.fetch(cases, entry.case, max(wait_seconds, 10))
    case = case_of(record) if record else None
    if not isinstance(case, ReadingCase):
        return Step(entry=entry, expired=True)
    return Step(entry=entry, event=case.message, answers=case.answers)


def _find_standing(story: Story) -> None:
    document = Document()
    for step in story.steps:
        if step.entry.result == "applied":
            document = moved_on(document, step.entry)
    if document.booking:
        story.standing = "booked" if document.booking.claim else "recorded"
    elif document.open:
        story.standing = "in_review" if document.open.status == "review" else "rejected"
    elif document.closed_by:
        story.standing = "voided" if document.closed_by == "void" else "discarded"
    story.revision = document.revision or None
    story.waiting_for = document.waiting[0] if document.waiting else None
