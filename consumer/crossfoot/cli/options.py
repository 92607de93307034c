"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

PolicyPath = Annotated[
    Path | None,
    typer.Option("--policy", envvar="CROSSFOOT_POLICY", metavar="FILE", help="The policy, a TOML file."),
]
AsJson = Annotated[bool, typer.Option("--json", envvar="CROSSFOOT_JSON", help="Print JSON, even at a terminal.")]
InputFile = Annotated[
    Path,
    typer.Argument(metavar="FILE", allow_dash=True, help="JSON Lines, one object or an array. - is standard input."),
]
