from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from crossfoot.books.scope import show_moment
from crossfoot.cli.connection import connected
from crossfoot.cli.options import AsJson, option
from crossfoot.cli.output import complain, for_people, printable, write_line
from crossfoot.errors import CrossfootError
from crossfoot.kafka.cluster import Cluster
from crossfoot.review.people import person_on_record
from crossfoot.text import jsontext

if TYPE_CHECKING:
    from crossfoot.service.storage.erasure import Erased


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
    if not cluster.database:
        raise CrossfootError(
            "erasing needs --database. Without one the books are the journal, which Kafka keeps for ever and which "
            "cannot be edited. Start the service with --database, let the topics expire, and erase then"
        )
    if document is not None and not document.strip():
        raise CrossfootError("--document is empty; leave it out to erase the whole tenant")
    from crossfoot.service.storage import erasure, postgres

    person = person_on_record(erased_by, "--erased-by")
    backend = postgres.PostgresBackend(cluster, cluster.database)
    erased = erasure.erase(backend, tenant, document and document.strip(), person, dry_run=not yes)
    if for_people(as_json):
        print(_in_words(erased))
    else:
        write_line(jsontext.render(asdict(erased)))
        complain(_in_words(erased))


def _in_words(erased: "Erased") -> str:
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
