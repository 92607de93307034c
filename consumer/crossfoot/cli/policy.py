import re
from pathlib import Path
from typing import Annotated

import typer

from crossfoot.cli import AsJson, option
from crossfoot.cli.connection import maybe_connected
from crossfoot.cli.output import answer, for_people, printable, write_line
from crossfoot.errors import CrossfootError
from crossfoot.files.policy import load_policy, policy_from
from crossfoot.kafka.cluster import Cluster
from crossfoot.policy import Policy
from crossfoot.reports.policies import (
    as_toml,
    describe_change,
    differences,
    recorded_policies,
    summary_of,
    with_defaults,
)
from crossfoot.text import jsontext

_DIGEST = re.compile("[0-9a-f]{4,16}")
_FORMAT = {"format_version": 1}


@maybe_connected
def policy(
    cluster: Cluster,
    first: Annotated[
        str | None, typer.Argument(metavar="POLICY", envvar="CROSSFOOT_POLICY", help="A file, or a recorded digest.")
    ] = None,
    second: Annotated[str | None, typer.Argument(metavar="OTHER", help="Another, to compare it with.")] = None,
    list_recorded: Annotated[bool, option("list", None, "List the recorded policies instead.")] = False,
    toml: Annotated[bool, option("toml", None, "Print a policy as TOML, even in a pipe.")] = False,
    as_json: AsJson = False,
) -> None:
    """Validate a policy and print it with its defaults, or compare two.

    Without a name, it prints the default policy. Only a digest and --list need --brokers.
    """
    if list_recorded:
        if not cluster.brokers:
            raise CrossfootError("--list needs --brokers")
        for digest, settings in recorded_policies(cluster).items():
            words = printable(f"{digest}  {summary_of(settings)}")
            answer(as_json, _FORMAT | {"policy": digest, "settings": settings}, words)
        return
    found = _named(first, cluster)
    if second is not None:
        changes = differences(found, other := _named(second, cluster))
        listed = [change.model_dump(include={"field", "old", "new"}) for change in changes]
        words = f"{found.digest} → {other.digest}" + ("" if changes else ": the same settings")
        words += "".join(f"\n  {printable(describe_change(change))}" for change in changes)
        answer(as_json, _FORMAT | {"old": found.digest, "new": other.digest, "differences": listed}, words)
    elif toml or for_people(as_json):
        print("\n".join(map(printable, as_toml(found).split("\n"))), end="")
    else:
        write_line(jsontext.render(_FORMAT | {"policy": found.digest, "settings": with_defaults(found)}))


def _named(name: str | None, cluster: Cluster) -> Policy:
    if name is None or not _DIGEST.fullmatch(name) or Path(name).exists():
        return load_policy(name)
    if not cluster.brokers:
        raise CrossfootError(f"there is no file {name}; to look it up as a digest, give --brokers")
    matches = {digest: settings for digest, settings in recorded_policies(cluster).items() if digest.startswith(name)}
    if len(matches) != 1:
        count = "more than one" if matches else "no"
        raise CrossfootError(f"{count} recorded policy starts with {name}; `crossfoot policy --list` shows them all")
    ((digest, settings),) = matches.items()
    return policy_from(settings, f"the recorded policy {digest}")
