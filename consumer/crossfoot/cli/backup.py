from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from crossfoot.cli.connection import connected
from crossfoot.cli.options import AsJson, option
from crossfoot.cli.output import for_people, printable, write_line
from crossfoot.cli.reporting import showing_progress
from crossfoot.kafka.cluster import Cluster
from crossfoot.service.storage import backend_of
from crossfoot.service.storage.backup import back_up_state
from crossfoot.text import jsontext

FromState = Annotated[
    list[Path] | None,
    option("from-state", "DIR", "Take the entries from state folders, if the journal is lost. Give every replica's."),
]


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
    if not for_people(as_json):
        write_line(jsontext.render(asdict(saved)))
        return
    print(f"Saved {saved.entries:,} entries to {printable(path)}, as of {saved.taken_at:%Y-%m-%d %H:%M:%S} UTC.")
    if saved.without_case:
        print(f"{saved.without_case:,} of them are without their page, which has expired or is lost.")
