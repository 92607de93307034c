import logging
import re
import signal
from datetime import tzinfo
from typing import Annotated
from zoneinfo import ZoneInfo

import typer

from crossfoot.cli import DEFAULT_STATE_DIR, CreateTopics, LogLevel, PolicyPath, ReplicationFactor, StateDir, option
from crossfoot.cli.connection import connected
from crossfoot.errors import CrossfootError
from crossfoot.files.policy import load_policy
from crossfoot.kafka.cluster import Cluster
from crossfoot.kafka.codec import Format
from crossfoot.kafka.layout import DEFAULT_PARTITIONS
from crossfoot.kafka.topics import STAGES
from crossfoot.process import log_as_json
from crossfoot.service.running import Service, Settings

log = logging.getLogger(__name__)


@connected
def run(
    cluster: Cluster,
    policy: PolicyPath = None,
    output_format: Annotated[Format, option("format", None, "Of what is published.")] = "avro",
    state_dir: StateDir = DEFAULT_STATE_DIR,
    instance_id: Annotated[str | None, option("instance-id", "ID", "Unique, and the same after a restart.")] = None,
    create_topics: CreateTopics = False,
    partitions: Annotated[int, option("partitions", "N", "Of topics that are made.", min=1)] = DEFAULT_PARTITIONS,
    replication_factor: ReplicationFactor = -1,
    metrics_port: Annotated[
        int | None, option("metrics-port", "N", "For metrics and probes.", min=1, max=65535)
    ] = None,
    metrics_host: Annotated[str, option("metrics-host", "ADDRESS", "Where that port listens.")] = "127.0.0.1",
    time_zone: Annotated[str, option("time-zone", "ZONE", "Of the daily metrics, as in Europe/Berlin.")] = "UTC",
    stage: Annotated[list[str] | None, option("stage", "NAME", f"Run only these: {', '.join(STAGES)}.")] = None,
    log_level: LogLevel = "info",
) -> None:
    """Run the service, until SIGTERM or Ctrl-C."""
    if unknown := set(stage or ()) - set(STAGES):
        raise CrossfootError(f"there is no stage {min(unknown)}; the stages are {', '.join(STAGES)}")
    if instance_id and not re.fullmatch(r"\w[\w.-]{0,127}", instance_id, re.ASCII):
        raise CrossfootError('--instance-id may hold up to 128 letters, digits, ".", "_" and "-"')
    settings = Settings(
        cluster,
        load_policy(policy),
        state_dir,
        instance_id=instance_id,
        output_format=output_format,
        stages=tuple(stage or STAGES),
        create_topics=create_topics,
        partitions=partitions,
        replication_factor=replication_factor,
        metrics_host=metrics_host,
        metrics_port=metrics_port,
        time_zone=_zone(time_zone),
    )
    log_as_json(log_level)
    service = Service(settings)
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, lambda *_: service.stop())
    try:
        service.run()
    except CrossfootError as error:
        log.error("%s", error)
        raise typer.Exit(1) from None
    except Exception:
        log.exception("the service failed")
        raise typer.Exit(1) from None


def _zone(name: str) -> tzinfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise CrossfootError(f'"{name}" is not a time zone such as Europe/Berlin') from None
