"""The commands that look after the books and their topics."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from crossfoot.books.backup import Backup
from crossfoot.books.scope import show_moment
from crossfoot.cli import AsJson, CreateTopics, ReplicationFactor, option
from crossfoot.cli.connection import connected
from crossfoot.cli.output import answer, complain, for_people, printable
from crossfoot.cli.reporting import showing_progress
from crossfoot.errors import CrossfootError
from crossfoot.kafka.catalog import Catalog
from crossfoot.kafka.cluster import Cluster
from crossfoot.kafka.layout import inspect_layout
from crossfoot.review.access import person_on_record
from crossfoot.service.integrity import clear_incidents, open_incidents, refuse_running_service
from crossfoot.service.storage import backend_of, installation
from crossfoot.service.storage.backend import Erased
from crossfoot.service.storage.backup import back_up_state
from crossfoot.service.storage.restore import restore_books

FromState = Annotated[
    list[Path] | None,
    option("from-state", "DIR", "Take the entries from state folders, if the journal is lost. Give every replica's."),
]
Partitions = Annotated[int | None, option("partitions", "N", "Of topics that are made; by default as before.", min=1)]
_TO_DO = """\
The books are as they were at {taken_at:%Y-%m-%d %H:%M:%S} UTC, with what came later:
{later.later_bookings:,} verdicts from {accept}, {later.later_erasures:,} erasures,
and {later.later_records:,} suppliers, orders and paid invoices.
Nothing was published. For the time since the backup:
1. If the ledger has booked anything since then that {accept} does not hold, the books do not know it, and would book
   a duplicate of it. Have the ledger hold its payments until step 2 is finished, and compare.
2. Start the service, and send again every reading since then, and any that had no verdict yet, with whatever the ERP
   sent that has expired from its topic. Repeats are dropped.
   A booking that the books lack is published again as revision 1, which an idempotent ledger ignores.
3. Make again, in their order, the reviewers' decisions since then that the books lack: amendments and voids too, or
   a later one reuses their revision. Discard again what was discarded, and void it if step 2 has booked it."""
# It has no variable: one that was left set would clear incidents that nobody has seen.
Clear = Annotated[bool, typer.Option("--clear", help="Say that these were dealt with, so that the service may run.")]


@connected
def erase(
    cluster: Cluster,
    # No variable stands in for these three: one that was set for another command must not erase.
    tenant: Annotated[str, typer.Option("--tenant", metavar="NAME", help="Whose data it is.")],
    document: Annotated[str | None, typer.Option("--document", metavar="ID", help="Only this document.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do it. Otherwise this is a dry run.")] = False,
    erased_by: Annotated[str | None, option("erased-by", "NAME", "For the journal; default: your login.")] = None,
    as_json: AsJson = False,
) -> None:
    """Erase a tenant or a document from the books. An erased booking is still not paid twice."""
    if document is not None and not document.strip():
        raise CrossfootError("--document is empty; leave it out to erase the whole tenant")
    person = person_on_record(erased_by, "--erased-by")
    erased = backend_of(cluster).erase(tenant, document and document.strip(), person if yes else None)
    _answer_aloud(as_json, asdict(erased), _in_words(erased))


def _in_words(erased: Erased) -> str:
    extent = (
        f"of tenant {printable(erased.tenant)}: documents {erased.documents:,}, of which booked {erased.bookings:,}; "
        f"journal entries {erased.entries:,}; pages {erased.pages:,}."
    )
    return "\n".join(
        [
            f"This was a dry run. --yes would erase, {extent}" if erased.dry_run else f"Erased, {extent}",
            f"The last copy leaves Kafka by {show_moment(erased.leaves_kafka_by)}."
            if erased.leaves_kafka_by
            else f"Copies never leave Kafka until these topics have a retention: {', '.join(erased.kept_for_ever_in)}.",
            *(
                f"Document {printable(each)} has a finding that quotes this one, until it is erased too."
                for each in erased.quoted_by
            ),
            "Backups, the database's own included, old state folders and the ledger are yours to expire.",
            "PostgreSQL keeps deleted rows in its files and its log for a time: see Erasure in docs/books.md.",
        ]
    )


@connected
def backup(
    cluster: Cluster,
    path: Annotated[Path, typer.Argument(metavar="PATH", help="The file to write. It must not exist.")],
    from_state: FromState = None,
    as_json: AsJson = False,
) -> None:
    """Save the books to a file, with their pages and policies. The service can run meanwhile."""
    with showing_progress("Saving") as progress:
        if from_state:
            saved = back_up_state(cluster, path, progress, from_state)
        else:
            saved = backend_of(cluster).back_up(path, progress)
    words = f"Saved {saved.entries:,} entries to {printable(path)}, as of {show_moment(saved.taken_at)}."
    lost = f"\n{saved.without_case:,} of them are without their page, which has expired or is lost."
    answer(as_json, asdict(saved), words + lost * bool(saved.without_case))


@connected
def restore(
    cluster: Cluster,
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A file that `crossfoot backup` wrote.")],
    create_topics: CreateTopics = False,
    partitions: Partitions = None,
    replication_factor: ReplicationFactor = -1,
    as_json: AsJson = False,
) -> None:
    """Write a backup to an empty journal, on any cluster and under any prefix. It publishes nothing."""
    with showing_progress("Checking") as progress:
        backup = Backup(path, progress)
    create = (partitions or backup.header.partitions, replication_factor) if create_topics else None
    with showing_progress("Restoring") as progress:
        restored = restore_books(cluster, backup, progress, create)
    to_do = _TO_DO.format(taken_at=restored.taken_at, later=restored, accept=cluster.topics.accept)
    done = f"Restored {restored.entries:,} entries to {cluster.topics.journal}."
    _answer_aloud(as_json, asdict(restored), f"{done}\n{to_do}")


def _answer_aloud(as_json: bool, record: dict[str, object], words: str) -> None:
    """For words that say what is left to do, which a job's log must have too."""
    answer(as_json, record, words)
    if not for_people(as_json):
        complain(words)


@connected
def incidents(cluster: Cluster, clear: Clear = False, as_json: AsJson = False) -> None:
    """List what happened to the topics and is not yet dealt with, such as records that expired unread."""
    cluster.partitions_of(cluster.topics.catalog)
    catalog = Catalog(cluster)
    found = open_incidents(catalog.read())
    if clear:
        clear_incidents(catalog, found)
    for incident in found.values():
        title = f"{show_moment(incident.at)}, {incident.kind}{', stops the service' * incident.stops}"
        answer(as_json, incident.model_copy(update={"cleared": clear}), f"{title}\n  {printable(incident.message)}")
    if for_people(as_json):
        print(f"{len(found):,} {'cleared' if clear else 'open'}.")


@connected
def adopt(cluster: Cluster, as_json: AsJson = False) -> None:
    """Record that the books now use these topics: after a rename, or a copy that kept every offset."""
    refuse_running_service(cluster)
    catalog = Catalog(cluster)
    inspect_layout(cluster, catalog)
    adopted = installation.adopt(cluster, catalog, backend_of(cluster).follow_journal)
    words = f"Adopted {', '.join(adopted)}." if adopted else "These are the topics on record."
    answer(as_json, {"adopted": adopted}, words)
