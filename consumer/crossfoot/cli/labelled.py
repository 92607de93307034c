"""The commands that read labelled events."""

from pathlib import Path
from typing import Annotated, Any

import tomli_w
import typer

from crossfoot.cli import AsJson, InputFile, PolicyPath, WorkerCount, option
from crossfoot.cli.output import complain
from crossfoot.cli.reporting import check_output_paths, present, showing_progress, write_file
from crossfoot.errors import CrossfootError
from crossfoot.files.messages import STANDARD_INPUT, read_items
from crossfoot.files.policy import load_policy
from crossfoot.page.roles import weights_for
from crossfoot.policy.evidence import SCORED_FIELDS
from crossfoot.reports.calibration.advice import advice_for
from crossfoot.reports.calibration.labels import read_labelled
from crossfoot.reports.calibration.report import read_rate, thresholds_of
from crossfoot.reports.calibration.trials import Aggregator, run_trials
from crossfoot.reports.calibration.view import blocks_of
from crossfoot.reports.render import Heading, Table
from crossfoot.reports.training import FOLDS, ErrorRates, choices_in
from crossfoot.reports.training import train as fit_weights

THRESHOLD_MISSED = 3
_HEADING = "# Written by `crossfoot train`. A value's score is the sum of the weights of the signs that it has.\n"


def _rate(text: str) -> float:
    try:
        return read_rate(text)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None


def _limit(name: str, condition: str) -> Any:
    return option(name, "RATE", f"Exit with {THRESHOLD_MISSED} if {condition}.", parser=_rate)


def calibrate(
    file: InputFile,
    policy: PolicyPath = None,
    html: Annotated[Path | None, option("html", "FILE", "Also write the report as one HTML page.")] = None,
    max_false_alarms: Annotated[
        float | None, _limit("max-false-alarms", "more of the correct events are stopped, such as 2%")
    ] = None,
    min_coverage: Annotated[float | None, _limit("min-coverage", "fewer of the wrong events are caught")] = None,
    min_class_coverage: Annotated[
        float | None, _limit("min-class-coverage", "fewer are caught in any one class of error")
    ] = None,
    workers: WorkerCount = None,
    as_json: AsJson = False,
) -> None:
    """Measure false alarms and coverage on labelled events."""
    check_output_paths([html], inputs=[file, policy])
    loaded = load_policy(policy)
    examples = read_labelled(read_items(file), loaded)
    trials = []
    with showing_progress("Judging") as progress:
        for trial in run_trials(examples, loaded, workers):
            trials.append(trial)
            progress(len(trials) / len(examples))
    report = Aggregator(trials, loaded).report()
    report.advice = advice_for(examples, trials, loaded, workers)
    report.thresholds = thresholds_of(
        report, max_false_alarms=max_false_alarms, min_coverage=min_coverage, min_class_coverage=min_class_coverage
    )
    source = "standard input" if file == STANDARD_INPUT else file.name
    present(as_json, report, blocks_of(report, source), html, "Calibration")
    if missed := [threshold for threshold in report.thresholds if not threshold.met]:
        complain("\n".join(f"threshold missed: {threshold.message}" for threshold in missed))
        raise typer.Exit(THRESHOLD_MISSED)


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
    headings = ["field", "pages", "layouts", "right, unproven", "wrong, unproven", "right before", "wrong before"]
    rows = [[one.field, one.pages, one.layouts, *_shares(one.held_out), *_shares(one.before)] for one in report.fields]
    advice = f'To try them, put weights = "{output}" under [evidence] in a policy, and run `crossfoot replay`.'
    present(as_json, report, [Table("On layouts that were held out", headings, rows, " ######"), Heading(advice)])


def _shares(rates: ErrorRates | None) -> list[str]:
    return [f"{rates.false_alarms:.1%}", f"{rates.caught:.1%}"] if rates else ["", ""]
