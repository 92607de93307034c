from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from crossfoot.books.scope import Scope
from crossfoot.cli.connection import maybe_connected
from crossfoot.cli.options import AsJson, PolicyPath, WorkerCount, option
from crossfoot.cli.output import complain, for_people, write_line
from crossfoot.cli.reporting import (
    Since,
    Suppliers,
    Tenants,
    Until,
    check_output_paths,
    scope_from,
    show,
    showing_progress,
    write_file,
)
from crossfoot.errors import CrossfootError
from crossfoot.files.policy import load_policy
from crossfoot.kafka.cluster import Cluster
from crossfoot.policy import Policy
from crossfoot.reports.history import loaded_books
from crossfoot.reports.policies import policy_in_force
from crossfoot.reports.render import as_html
from crossfoot.reports.replay.loosening import loosened_by_omission
from crossfoot.reports.replay.report import Report
from crossfoot.reports.replay.run import Replay
from crossfoot.reports.replay.sources import File, History, RawTopic, Source
from crossfoot.reports.replay.sweep import read_sweep, with_settings
from crossfoot.reports.replay.view import blocks_of
from crossfoot.review.people import person_on_record


@maybe_connected
def replay(
    cluster: Cluster,
    policy: PolicyPath = None,
    since: Since = None,
    until: Until = None,
    tenant: Tenants = None,
    supplier: Suppliers = None,
    settings: Annotated[
        list[str] | None, option("set", "KEY=VALUE", "Change this in the policy in force, or in --policy. Repeatable.")
    ] = None,
    sweep: Annotated[str | None, option("sweep", "KEY=V1,V2", "Also try these values of one setting.")] = None,
    apply: Annotated[bool, option("apply", None, "Book what now passes; audit bookings that fail.")] = False,
    applied_by: Annotated[str | None, option("applied-by", "NAME", "For the journal; default: your login.")] = None,
    apply_seconds: Annotated[int, option("apply-seconds", "N", "How long the register may be silent.", min=1)] = 60,
    extractions: Annotated[str | None, option("extractions", "TOPIC", "Read raw events from this topic.")] = None,
    file: Annotated[Path | None, option("file", "FILE", "Read them from this file; - is standard input.")] = None,
    baseline: Annotated[Path | None, option("baseline", "FILE", "For raw events: the policy to compare with.")] = None,
    html: Annotated[Path | None, option("html", "FILE", "Also write the report as a page.")] = None,
    changes: Annotated[Path | None, option("changes", "FILE", "Also write each changed verdict, a line each.")] = None,
    full: Annotated[bool, option("full", None, "Read every page again, and reuse no stored result.")] = False,
    workers: WorkerCount = None,
    as_json: AsJson = False,
) -> None:
    """Show what a policy would have done to history. Without --apply, nothing is published."""
    if apply and (sweep or extractions or file or not (policy or settings)):
        raise CrossfootError("--apply needs --policy or --set, and cannot go with --sweep, --extractions or --file")
    check_output_paths([html, changes], inputs=[policy, file, baseline])
    scope, applier = scope_from(since, until, tenant, supplier), person_on_record(applied_by, "--applied-by")
    new = load_policy(policy)
    live = policy_in_force(cluster) if cluster.brokers and not (file or extractions) else None
    if not policy and (settings or sweep):
        new = live or load_policy(baseline)
    new = with_settings(new, settings or [])
    dropped = _dropped_controls(live, new) if live and policy else None
    if dropped and apply:
        raise CrossfootError(f"{dropped} Nothing was applied")
    swept = read_sweep(sweep, new) if sweep else None
    with ExitStack() as stack:
        source = _source(cluster, scope, extractions, file, baseline, stack)
        if isinstance(source, History):
            source.full = full
        run = stack.enter_context(Replay(source, new, swept))
        with showing_progress("Replaying") as progress:
            run.judge(progress, workers)
        run.report.notes += [f"{dropped} --apply would refuse it."] if dropped else []
        if changes:
            write_file(changes, (change.to_json().decode() + "\n" for change in run.changes))
        if apply:
            with showing_progress("Applying") as progress:
                run.apply(applier, apply_seconds, progress)
    _show(run.report, for_people(as_json))
    if html:
        write_file(html, [as_html(f"Replay under policy {run.report.policy}", blocks_of(run.report))])
    _fail_if_unanswered(run.report, apply_seconds)


def _dropped_controls(live: Policy, new: Policy) -> str | None:
    keys = loosened_by_omission(live, new)
    return (
        f"The file leaves out what the policy in force sets, and so loosens it: {', '.join(keys)}. Use --set, or "
        f"start from the file that `crossfoot policy {live.digest[:8]} --toml` prints."
        if keys
        else None
    )


def _source(
    cluster: Cluster, scope: Scope, topic: str | None, file: Path | None, baseline: Path | None, stack: ExitStack
) -> Source:
    if file and topic:
        raise CrossfootError("give --file or --extractions, not both")
    if file:
        return File(scope, load_policy(baseline), file)
    if not cluster.brokers:
        raise CrossfootError("give --brokers to replay history, or --file to replay a file of events")
    if topic:
        return RawTopic(scope, load_policy(baseline), cluster, topic)
    if baseline:
        raise CrossfootError("--baseline goes with --file or --extractions; history is compared with its own verdicts")
    with showing_progress("Reading the journal") as progress:
        return History(
            scope, cluster, stack.enter_context(loaded_books(cluster, scope, progress, lookups=not scope.since))
        )


def _show(report: Report, readable: bool) -> None:
    if readable:
        show(*blocks_of(report))
        return
    write_line(report.to_json())
    for note in report.notes:
        complain(note)


def _fail_if_unanswered(report: Report, seconds: int) -> None:
    requests = report.requests
    if requests.unanswered:
        unsent = requests.planned - requests.sent - requests.left_to_people
        raise CrossfootError(
            f"the register has not answered for {seconds} s: the service is not running, or is far behind. "
            f"Requests that it will act on when it gets to them: {requests.unanswered:,}. Not sent: {unsent:,}. "
            "It is safe to apply again"
        )
