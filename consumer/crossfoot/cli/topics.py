"""The commands that look after the topics."""

from typing import Annotated

import typer

from crossfoot.cli.connection import connected
from crossfoot.cli.options import AsJson
from crossfoot.cli.output import for_people, printable, write_line
from crossfoot.kafka.catalog import Catalog
from crossfoot.kafka.cluster import Cluster
from crossfoot.kafka.layout import inspect_layout
from crossfoot.service.integrity import clear_incidents, open_incidents
from crossfoot.service.storage import backend_of, installation
from crossfoot.text import jsontext

# It has no variable: one that was left set would clear incidents that nobody has seen.
Clear = Annotated[bool, typer.Option("--clear", help="Say that these were dealt with, so that the service may run.")]


@connected
def incidents(cluster: Cluster, clear: Clear = False, as_json: AsJson = False) -> None:
    """List what happened to the topics and is not yet dealt with, such as records that expired unread."""
    cluster.partitions_of(cluster.topics.catalog)
    catalog = Catalog(cluster)
    found = open_incidents(catalog.read())
    if clear:
        clear_incidents(catalog, found)
    if not for_people(as_json):
        for incident in found.values():
            write_line(incident.model_copy(update={"cleared": clear}).to_json())
        return
    for incident in found.values():
        effect = ", stops the service" if incident.stops else ""
        print(f"{incident.at:%Y-%m-%d %H:%M:%S} UTC, {incident.kind}{effect}\n  {printable(incident.message)}")
    print(f"{len(found):,} {'cleared' if clear else 'open'}.")


@connected
def adopt(cluster: Cluster, as_json: AsJson = False) -> None:
    """Record that the books now use these topics: after a rename, or a copy that kept every offset."""
    cluster.refuse_running_service()
    catalog = Catalog(cluster)
    inspect_layout(cluster, catalog)
    adopted = installation.adopt(cluster, catalog, backend_of(cluster).follow_journal)
    if for_people(as_json):
        print(f"Adopted {', '.join(adopted)}." if adopted else "These are the topics on record.")
    else:
        write_line(jsontext.render({"adopted": adopted}))
