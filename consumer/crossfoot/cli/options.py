"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer


def option(name: str, metavar: str | None, help_text: str, *aliases: str, **limits: Any) -> Any:
    """An option that can also be set by the CROSSFOOT_ variable of its name."""
    variable = "CROSSFOOT_" + name.upper().replace("-", "_")
    return typer.Option(f"--{name}", *aliases, envvar=variable, metavar=metavar, help=help_text, **limits)


PolicyPath = Annotated[Path | None, option("policy", "FILE", "The policy, a TOML file.")]
WorkerCount = Annotated[int | None, option("workers", "N", "Processes; default: one a core, up to 4.", min=1, max=256)]
AsJson = Annotated[bool, option("json", None, "Print JSON, even at a terminal.")]
LogLevel = Annotated[
    Literal["debug", "info", "warning", "error"], option("log-level", None, "The least that is logged.")
]
StateDir = Annotated[Path, option("state-dir", "DIR", "For the cache of the journal.")]
CreateTopics = Annotated[bool, option("create-topics", None, "Make the topics that are missing.")]
ReplicationFactor = Annotated[int, option("replication-factor", "N", "Of topics that are made; -1 is the cluster's.")]
DEFAULT_STATE_DIR = Path("crossfoot-state")
InputFile = Annotated[
    Path,
    typer.Argument(metavar="FILE", allow_dash=True, help="JSON Lines, one object or an array. - is standard input."),
]
