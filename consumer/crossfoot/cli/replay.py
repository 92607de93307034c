from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from crossfoot.charts import write_report
from crossfoot.cli.connection import maybe_connected
from crossfoot.cli.options import AsJson, PolicyPath, option
from crossfoot.cli.output import complain, for_people, write_line
from crossfoot.cli.past import Since, Suppliers, Tenants, Until, scope_from, showing_progress
from crossfoot.cli.replay_report import print_report
from crossfoot.errors import CrossfootError
from crossfoot.inquiry.scope import Scope
from crossfoot.inquiry.scratch import scratch_database
from crossfoot.policy_file import load_policy
from crossfoot.replay.page import page_of
from crossfoot.replay.report import Example, Report
from crossfoot.replay.run import Replay
from crossfoot.replay.sources import File, Journal, RawTopic, Source
from crossfoot.replay.sweep import read_sweep
from crossfoot.stream.cluster import Cluster


@maybe_connected
def replay(
    cluster: Cluster,
    policy: PolicyPath = None,
    since: Since = None,
    until: Until = None,
    tenant: Tenants = None,
    supplier: Suppliers = None,
    sweep: Annotated[str | None, option("sweep", "KEY=V1,V2", "Also try these values of one setting.")] = None,
    apply: Annotated[bool, option("apply", None, "Book reviews that now pass; audit bookings that fail.")] = False,
    apply_seconds: Annotated[int, option("apply-seconds", "N", "How long the register may be silent.", min=1)] = 60,
    extractions: Annotated[str | None, option("extractions", "TOPIC", "Read raw events from this topic.")] = None,
    file: Annotated[Path | None, option("file", "FILE", "Read them from this file; - is standard input.")] = None,
    baseline: Annotated[Path | None, option("baseline", "FILE", "For raw events: the policy to compare with.")] = None,
    html: Annotated[Path | None, option("html", "FILE", "Also write the report as a page.")] = None,
    changes: Annotated[Path | None, option("changes", "FILE", "Also write each changed verdict, a line each.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show what a policy would have done to history. Without --apply, nothing is published."""
    if apply and (sweep or extractions or file or not policy):
        raise CrossfootError("--apply needs --policy, and cannot go with --sweep, --extractions or --file")
    _refuse_unusable([html, changes], inputs=[policy, file, baseline])
    new = load_policy(policy)
    source = _source(cluster, scope_from(since, until, tenant, supplier), extractions, file, baseline)
    with scratch_database() as database:
        run = Replay(source, new, read_sweep(sweep, new) if sweep else None, database)
        with showing_progress("Replaying") as progress:
            run.judge(progress)
        if changes:
            _write_changes(changes, run.changes())
        if apply:
            with showing_progress("Applying") as progress:
                run.apply(apply_seconds, progress)
    _show(run.report, for_people(as_json))
    if html:
        write_report(html, page_of(run.report))
    _refuse_silence(run.report, apply_seconds)


def _source(cluster: Cluster, scope: Scope, topic: str | None, file: Path | None, baseline: Path | None) -> Source:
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
    return Journal(scope, cluster)


def _refuse_unusable(outputs: list[Path | None], inputs: list[Path | None]) -> None:
    """Now, not after an hour's work."""
    taken = {path.resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise CrossfootError(f"{path} is given twice, and would be overwritten")
        if path.is_dir() or not path.parent.is_dir():
            raise CrossfootError(f"cannot write {path}: it is not a file in a folder that exists")
        taken.add(path.resolve())


def _write_changes(path: Path, changes: Iterable[Example]) -> None:
    try:
        with path.open("wb") as lines:
            lines.writelines(change.to_json() + b"\n" for change in changes)
    except OSError as error:
        raise CrossfootError(f"cannot write {path}: {error.strerror}") from None


def _show(report: Report, readable: bool) -> None:
    if readable:
        print_report(report)
        return
    write_line(report.to_json())
    for note in report.notes:
        complain(note)


def _refuse_silence(report: Report, seconds: int) -> None:
    requests = report.requests
    if requests.unanswered:
        unsent = requests.to_book + requests.to_audit - requests.sent - requests.left_to_people
        raise CrossfootError(
            f"the register has not answered for {seconds} s: the service is not running, or is far behind. "
            f"Requests that it will act on when it gets to them: {requests.unanswered:,}. Not sent: {unsent:,}. "
            "It is safe to apply again"
        )
