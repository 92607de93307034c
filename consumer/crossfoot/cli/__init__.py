"""The command line. A command is the function of its name, in the file of its name or the one in `_SHARED_FILES`."""

import os
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Annotated

import typer

from crossfoot.cli.output import complain
from crossfoot.errors import CrossfootError
from crossfoot.process import collect_less_often
from crossfoot.version import VERSION

COMMANDS = (
    "verify",
    "checks",
    "calibrate",
    "train",
    "run",
    "send",
    "tail",
    "replay",
    "policy",
    "explain",
    "examples",
    "export",
    "erase",
    "backup",
    "restore",
    "incidents",
    "adopt",
    "schemas",
    "review",
    "broker",
    "demo",
)
_SHARED_FILES = {"incidents": "topics", "adopt": "topics", "broker": "local", "demo": "local"}


def command(name: str) -> Callable[..., None]:
    found: Callable[..., None] = getattr(import_module(f"crossfoot.cli.{_SHARED_FILES.get(name, name)}"), name)
    return found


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
