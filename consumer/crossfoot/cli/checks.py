from typing import Annotated, Any

import typer

from crossfoot.checks.catalog import all_checks
from crossfoot.checks.frame import Check
from crossfoot.checks.reference import check_groups, details_of, types_of
from crossfoot.cli.options import AsJson, PolicyPath
from crossfoot.cli.output import console, for_people, printable, write_line
from crossfoot.errors import CrossfootError
from crossfoot.files.policy import load_policy
from crossfoot.policy import Policy
from crossfoot.policy.section import refuse_unknown
from crossfoot.text import jsontext

Names = Annotated[list[str] | None, typer.Argument(metavar="[NAME]...", help="Show only these, in full.")]


def checks(names: Names = None, policy: PolicyPath = None, as_json: AsJson = False) -> None:
    """List the checks: when each fails, and what it cannot see."""
    loaded = load_policy(policy)
    try:
        refuse_unknown(names or (), all_checks(), "check")
    except ValueError as error:
        raise CrossfootError(str(error)) from None
    for title, group in check_groups().items():
        chosen = [each for each in group if not names or each.name in names]
        if not for_people(as_json):
            for each in chosen:
                write_line(jsontext.render(_record(each, loaded)))
        elif chosen:
            console().rule(title, align="left", style="dim")
            for each in chosen:
                _print(each, loaded, in_full=bool(names))


def _record(check: Check[Any], policy: Policy) -> dict[str, object]:
    return {
        "format_version": 1,
        "name": check.name,
        "mode": policy.mode_of(check.name),
        "document_types": types_of(check),
        "fails_when": check.fails_when,
        "details": details_of(check),
        "cannot_see": check.cannot_see,
        "always_enforced": check.always_enforced,
        "asks_for_a_look": check.asks_for_a_look,
    }


def _print(check: Check[Any], policy: Policy, *, in_full: bool) -> None:
    from rich.table import Table
    from rich.text import Text

    mode = "always enforced" if check.always_enforced else policy.mode_of(check.name)
    console().print(Text.assemble((check.name, "bold cyan"), "" if mode == "enforce" else (f"  {mode}", "yellow")))
    rows = [("fails when", check.fails_when), *(("", text) for text in details_of(check) if in_full)]
    rows += [("cannot see", check.cannot_see)] if check.cannot_see else []
    rows += [("runs on", ", ".join(types_of(check)))] * in_full
    table = Table.grid(padding=(0, 2), pad_edge=True)
    table.add_column(style="dim", no_wrap=True)
    for label, text in rows:
        table.add_row(label, printable(text))
    console().print(table, "")
