from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from crossfoot.books.scope import Scope
from crossfoot.cli import AsJson, PolicyPath, WorkerCount, option
from crossfoot.cli.connection import maybe_connected
from crossfoot.cli.output import complain, for_people
from crossfoot.cli.reporting import (
    Since,
    Suppliers,
    Tenants,
    Until,
    check_output_paths,
    present,
    scope_from,
    showing_progress,
    write_file,
)
from crossfoot.errors import CrossfootError
from crossfoot.files.policy import load_policy
from crossfoot.kafka.cluster import Cluster
from crossfoot.reports.policies import policy_in_force
from crossfoot.reports.replay.applying import Applier
from crossfoot.reports.replay.history import RecordedReadings
from crossfoot.reports.replay.plan import Plan
from crossfoot.reports.replay.report import ReplayReport, SweepPoint
from crossfoot.reports.replay.settings import loosened_by_omission, read_sweep, with_settings
from crossfoot.reports.replay.sources import File, RawTopic, ReadingSource
from crossfoot.reports.replay.totals import Totals
from crossfoot.reports.replay.view import blocks_of
from crossfoot.review.access import person_on_record
from crossfoot.service.storage import backend_of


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
    warning = None
    if live and policy and (dropped := loosened_by_omission(live, new)):
        warning = (
            f"The file leaves out what the policy in force sets, and so loosens it: {', '.join(dropped)}. Use --set, "
            f"or start from the file that `crossfoot policy {live.digest[:8]} --toml` prints."
        )
        if apply:
            raise CrossfootError(f"{warning} Nothing was applied")
    swept = read_sweep(sweep, new) if sweep else {}
    with ExitStack() as stack:
        source = _source(cluster, scope, extractions, file, baseline, stack, full)
        report = ReplayReport(policy=new.digest, source=source.name, **asdict(scope))
        report.sweep = [SweepPoint(policy=each.digest, key=key, value=value) for (key, value), each in swept.items()]
        totals = stack.enter_context(Totals(report))
        plan = (
            stack.enter_context(Plan(source, new, live, report))
            if live and isinstance(source, RecordedReadings)
            else None
        )
        with showing_progress("Replaying") as progress:
            for replayed in source.replay([new, *swept.values()], report, progress, workers):
                totals.add(replayed)
                if plan:
                    plan.add(replayed)
        totals.finish()
        if plan:
            with showing_progress("Trying the bookings on today's books") as progress:
                plan.finish(progress)
        report.notes += [f"{warning} --apply would refuse it."] if warning else []
        if changes:
            write_file(changes, (change.to_json().decode() + "\n" for change in totals.changes))
        if apply and plan:
            report.dry_run = False
            signed = (request.model_copy(update={"applied_by": applier}) for request in plan.requests)
            with showing_progress("Applying") as progress:
                Applier(cluster, new, report.requests).run(signed, apply_seconds, progress)
    present(as_json, report, blocks_of(report), html, f"Replay under policy {report.policy}")
    for note in [] if for_people(as_json) else report.notes:
        complain(note)
    if (requests := report.requests).unanswered:
        unsent = requests.planned - requests.sent - requests.left_to_people
        raise CrossfootError(
            f"the register has not answered for {apply_seconds} s: the service is not running, or is far behind. "
            f"Requests that it will act on when it gets to them: {requests.unanswered:,}. Not sent: {unsent:,}. "
            "It is safe to apply again"
        )


def _source(
    cluster: Cluster,
    scope: Scope,
    topic: str | None,
    file: Path | None,
    baseline: Path | None,
    stack: ExitStack,
    full: bool,
) -> ReadingSource:
    if file and topic:
        raise CrossfootError("give --file or --extractions, not both")
    if file:
        return File(str(file), scope, load_policy(baseline))
    if not cluster.brokers:
        raise CrossfootError("give --brokers to replay history, or --file to replay a file of events")
    if topic:
        return RawTopic(topic, scope, load_policy(baseline), cluster)
    if baseline:
        raise CrossfootError("--baseline goes with --file or --extractions; history is compared with its own verdicts")
    with showing_progress("Reading the journal") as progress:
        books = stack.enter_context(backend_of(cluster).books(scope, progress))
    return RecordedReadings(cluster.topics.journal, scope, cluster, books, full)
