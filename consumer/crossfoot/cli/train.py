from pathlib import Path
from typing import Annotated

import tomli_w
import typer

from crossfoot.cli.options import AsJson, InputFile, PolicyPath, option
from crossfoot.cli.output import for_people, write_line
from crossfoot.cli.reporting import check_output_paths, show, showing_progress, write_file
from crossfoot.errors import CrossfootError
from crossfoot.files.messages import STANDARD_INPUT, read_items
from crossfoot.files.policy import load_policy
from crossfoot.page.roles import weights_for
from crossfoot.policy.evidence import SCORED_FIELDS
from crossfoot.reports.calibration.labels import read_labelled
from crossfoot.reports.render import Note, Table
from crossfoot.reports.training import FOLDS, Rates, TrainingReport, choices_in
from crossfoot.reports.training import train as fit_weights

_HEADING = "# Written by `crossfoot train`. A value's score is the sum of the weights of the signs that it has.\n"


def train(
    file: InputFile = STANDARD_INPUT,
    output: Annotated[Path, option("output", "FILE", "Where the weights go.")] = Path("weights.toml"),
    policy: PolicyPath = None,
    from_scratch: Annotated[bool, typer.Option("--from-scratch", help="Do not start from today's weights.")] = False,
    as_json: AsJson = False,
) -> None:
    """Fit the page reader's weights to labelled events, and report on layouts that were held out."""
    check_output_paths([output], inputs=[file, policy])
    loaded = load_policy(policy)
    choices = list(choices_in(read_labelled(read_items(file), loaded), loaded))
    start = {} if from_scratch else {field: weights_for(field, loaded.evidence.weights) for field in SCORED_FIELDS}
    with showing_progress("Fitting", unit="fields") as progress:
        weights, report = fit_weights(choices, start, progress)
    if not report.fields:
        raise CrossfootError(f"a fit needs pages with their true values, from at least {FOLDS} suppliers or layouts")
    write_file(output, [_HEADING, tomli_w.dumps(weights.model_dump(exclude_none=True))])
    if for_people(as_json):
        _print(report, output)
    else:
        write_line(report.to_json())


def _print(report: TrainingReport, output: Path) -> None:
    def shares(rates: Rates | None) -> list[str]:
        return [f"{rates.false_alarms:.1%}", f"{rates.caught:.1%}"] if rates else ["", ""]

    rows = [
        [each.field, each.pages, each.layouts, *shares(each.held_out), *shares(each.before)] for each in report.fields
    ]
    headings = ["field", "pages", "layouts", "right, unproven", "wrong, unproven", "right before", "wrong before"]
    show(Table("On layouts that were held out", headings, rows, " ######"))
    print()
    show(Note(f'To try them, put weights = "{output}" under [evidence] in a policy, and run `crossfoot replay`.'))
