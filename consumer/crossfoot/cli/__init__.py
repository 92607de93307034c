"""The command line, and the options that commands share. A command is the function of its name, in one of `_FILES`."""

import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from crossfoot.cli.output import complain
from crossfoot.errors import CrossfootError
from crossfoot.process import collect_less_often
from crossfoot.version import VERSION

_FILES = {
    "verify": ("verify", "checks"),
    "labelled": ("calibrate", "train"),
    "run": ("run",),
    "review": ("review",),
    "topics": ("send", "tail", "schemas"),
    "replay": ("replay",),
    "policy": ("policy",),
    "explain": ("explain",),
    "export": ("export", "examples"),
    "books": ("erase", "backup", "restore", "incidents", "adopt"),
    "local": ("broker", "demo"),
}
COMMANDS = {name: f"crossfoot.cli.{file}" for file, names in _FILES.items() for name in names}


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


def command(name: str) -> Any:
    return getattr(import_module(COMMANDS[name]), name)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"crossfoot {VERSION}")
        raise typer.Exit


def _crossfoot(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None:
    """A gate between a model that extracts invoices and the ledger that pays them."""


def main() -> None:
    collect_less_often()
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback()(_crossfoot)
    # Loading only the command that was asked for keeps Kafka and the model client out of `verify`'s start-up.
    for name in [name for name in sys.argv[1:2] if name in COMMANDS] or COMMANDS:
        app.command(name)(command(name))
    try:
        app(prog_name="crossfoot")
    except CrossfootError as error:
        complain(f"crossfoot: {error}")
        sys.exit(1)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python fails again as it flushes
        sys.exit(1)
