from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from crossfoot.books.backup import Backup
from crossfoot.cli.connection import connected
from crossfoot.cli.options import AsJson, CreateTopics, ReplicationFactor, option
from crossfoot.cli.output import complain, for_people, write_line
from crossfoot.cli.reporting import showing_progress
from crossfoot.kafka.cluster import Cluster
from crossfoot.service.storage.restore import restore_books
from crossfoot.text import jsontext

Partitions = Annotated[int | None, option("partitions", "N", "Of topics that are made; by default as before.", min=1)]

_TO_DO = """\
The books are as they were at {taken_at:%Y-%m-%d %H:%M:%S} UTC, with what came later:
{later.later_bookings:,} verdicts from {accept}, {later.later_erasures:,} erasures,
and {later.later_records:,} suppliers, orders and paid invoices.
Nothing was published. For the time since the backup:
1. If the ledger has booked anything since then that {accept} does not hold, the books do not know it, and would book
   its twin. Have the ledger hold its payments until step 2 is through, and compare.
2. Start the service, and send again every reading since then, and any that had no verdict yet, with whatever the ERP
   sent that has expired from its topic. Repeats are dropped.
   A booking that the books lack is published again as revision 1, which an idempotent ledger ignores.
3. Make again, in their order, the reviewers' decisions since then that the books lack: amendments and voids too, or
   a later one reuses their revision. Discard again what was discarded, and void it if step 2 has booked it."""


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
    if for_people(as_json):
        print(f"Restored {restored.entries:,} entries to {cluster.topics.journal}.\n{to_do}")
    else:
        write_line(jsontext.render(asdict(restored)))
        complain(to_do)
