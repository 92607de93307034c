import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from crossfoot.cli.options import AsJson, InputFile, PolicyPath, WorkerCount, option
from crossfoot.cli.output import complain, for_people, write_line
from crossfoot.cli.reporting import check_output_paths, show, showing_progress, write_file
from crossfoot.files.messages import STANDARD_INPUT, read_items
from crossfoot.files.policy import load_policy
from crossfoot.reports.calibration.advice import advice_for
from crossfoot.reports.calibration.aggregate import Aggregator
from crossfoot.reports.calibration.labels import read_labelled
from crossfoot.reports.calibration.thresholds import read_rate, thresholds_of
from crossfoot.reports.calibration.trials import run_trials
from crossfoot.reports.calibration.view import blocks_of
from crossfoot.reports.render import as_html

THRESHOLD_MISSED = 3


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
    blocks = list(blocks_of(report, "standard input" if file == STANDARD_INPUT else file.name))
    if for_people(as_json):
        show(*blocks)
    else:
        write_line(report.to_json())
    sys.stdout.flush()
    if html:
        write_file(html, [as_html("Calibration", blocks)])
    if missed := [threshold for threshold in report.thresholds if not threshold.met]:
        complain("\n".join(f"threshold missed: {threshold.message}" for threshold in missed))
        raise typer.Exit(THRESHOLD_MISSED)
