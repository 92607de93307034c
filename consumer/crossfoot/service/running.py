"""The service: the stages of one process, each on its own thread, and the probes that watch them."""

import logging
import math
import socket
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, tzinfo
from functools import partial
from pathlib import Path
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, make_server
from wsgiref.types import StartResponse, WSGIEnvironment

from prometheus_client import make_wsgi_app
from prometheus_client.exposition import ThreadingWSGIServer

from crossfoot.errors import CrossfootError
from crossfoot.kafka.catalog import Catalog
from crossfoot.kafka.cluster import Cluster
from crossfoot.kafka.codec import Format
from crossfoot.kafka.layout import DEFAULT_PARTITIONS, create_topics, inspect_layout
from crossfoot.kafka.loop import Loop
from crossfoot.kafka.stage import Stage
from crossfoot.kafka.topics import STAGES
from crossfoot.policy import Policy
from crossfoot.process import repeating
from crossfoot.service import integrity
from crossfoot.service.integrity import INCIDENT_KINDS
from crossfoot.service.metrics import Metrics
from crossfoot.service.ratios import Ratios
from crossfoot.service.stages import StageContext
from crossfoot.service.stages.intake import CheckStage, ForwardStage
from crossfoot.service.stages.register import RegisterStage
from crossfoot.service.stages.second_pass import ModelStages
from crossfoot.service.storage import backend_of, installation
from crossfoot.service.storage.cases import CasesBroken
from crossfoot.service.storage.journal import JournalBroken
from crossfoot.service.watch import Watch
from crossfoot.version import VERSION

log = logging.getLogger(__name__)


STALLED_SECONDS = 120.0
_LAG_SECONDS = 2.0
_HEAD_START_SECONDS = 10.0
_DRAIN_SECONDS = 5.0
Probe = Callable[[], str | None]
"""Gives what is wrong, or None."""


@dataclass(frozen=True)
class Settings:
    cluster: Cluster
    policy: Policy
    state_dir: Path
    instance_id: str | None = None
    output_format: Format = "avro"
    stages: tuple[str, ...] = STAGES
    create_topics: bool = False
    partitions: int = DEFAULT_PARTITIONS
    replication_factor: int = -1
    metrics_host: str = "127.0.0.1"
    metrics_port: int | None = None
    time_zone: tzinfo = UTC


class _Stopped(Exception):
    pass


class Service:
    """`run` blocks until `stop` is called or a stage fails. `stop` is safe in a signal handler."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._backend = backend = backend_of(settings.cluster)
        own = backend.instance_suffix(settings.state_dir, settings.metrics_port)
        self.instance_id = settings.instance_id or f"{socket.gethostname()}-{own}"
        self.metrics = Metrics(settings.policy)
        self._model_stages = ModelStages(settings.policy, settings.stages, self.metrics)
        self.ready = threading.Event()
        self._stopping = False
        self._orders_are_in, self._ended = threading.Event(), threading.Event()
        self._watch: Watch | None = None
        self._register: RegisterStage | None = None
        self._running: dict[Loop, Future[None]] = {}
        ratios = Ratios(lambda: self._register.stores() if self._register else [], settings.time_zone)
        self.metrics.registry.register(ratios)
        open_incidents = self.metrics.gauge("incidents", "Incidents that nobody has cleared.", kind=INCIDENT_KINDS)
        for kind in INCIDENT_KINDS:
            open_incidents.labels(kind).set_function(partial(self._open_incidents, kind))
        available = self.metrics.gauge("database_available", "0 while the database does not answer, and else 1.")
        available.set_function(lambda: not backend.fault)
        retention = self.metrics.gauge("books_retention_seconds", "The shorter retention of the cases and the journal.")
        retention.set_function(lambda: self._watch.retention_seconds if self._watch else math.inf)

    def stop(self) -> None:
        self._stopping = True

    def run(self) -> None:
        settings = self._settings
        with ExitStack() as stack, suppress(_Stopped):
            folder = settings.state_dir / settings.cluster.topics.journal / self.instance_id
            stack.enter_context(self._backend.serving(folder, settings.policy))
            if settings.metrics_port is not None:
                probes = {"/healthz": self._why_unhealthy, "/readyz": self._why_unready}
                stack.enter_context(_serving(settings.metrics_host, settings.metrics_port, self.metrics, probes))
            stack.enter_context(self._model_stages)
            shared, watch = self._prepare()
            try:
                self._run_stages(shared, watch)
            except (JournalBroken, CasesBroken) as broken:
                # Only the register may be able to see this, and the other replicas must stop too.
                integrity.report(shared.catalog, "books_broken", str(broken), stops=True, about=time.time())
        log.info("stopped")

    def _prepare(self) -> tuple[StageContext, Watch]:
        """Whatever is wrong with the topics or the caches is found here, before any stage has read a record."""
        settings, cluster = self._settings, self._settings.cluster
        log.info("starting", extra={"version": VERSION, "policy": settings.policy.digest, "instance": self.instance_id})
        cluster.partition_counts(self._pause)  # waits for Kafka
        catalog = Catalog(cluster)
        integrity.Snapshot.take(cluster, catalog).require(integrity.deleted_books, integrity.missing_database)
        if settings.create_topics:
            create_topics(cluster, settings.partitions, settings.replication_factor)
        layout = inspect_layout(cluster, catalog, self._pause)
        ids = installation.establish(cluster, catalog, self._backend.inspect_caches)
        self._backend.move_in(catalog, ids[cluster.topics.journal], self._pause)
        catalog.put_in_force(settings.policy)
        self._watch = Watch(cluster, ids, self._backend.database_id)
        shared = StageContext(cluster, layout, catalog, settings.policy, settings.output_format, self.metrics)
        return shared, self._watch

    def _stages(self, shared: StageContext) -> Iterator[tuple[Stage, type[Loop]]]:
        if CheckStage.name in self._settings.stages:
            yield CheckStage(shared, self._orders_are_in), Loop
        if ForwardStage.name in self._settings.stages:
            yield ForwardStage(shared), Loop
        if RegisterStage.name in self._settings.stages:
            self._register = RegisterStage(shared, self._backend)
            yield self._register, Loop
        yield from self._model_stages.stages(shared)

    def _run_stages(self, shared: StageContext, watch: Watch) -> None:
        common = shared.cluster, shared.layout, watch, self.instance_id
        loops = {
            each.name: kind(each, *common, self.metrics.of_stage(each.name)) for each, kind in self._stages(shared)
        }
        with ThreadPoolExecutor(len(loops), "stage") as threads, repeating("lag", _LAG_SECONDS, self._measure_lag):
            self._running = {loop: threads.submit(loop.run) for loop in loops.values()}
            self.ready.set()
            log.info("ready")
            threading.Thread(target=watch.run, args=(self._ended,), name="watch", daemon=True).start()
            try:
                # Orders that came while the service was down go first, or their invoices would not find them.
                self._wait(lambda: self._stopping or self._is_idle(loops.get("forward")), _HEAD_START_SECONDS)
                self._orders_are_in.set()
                self._wait(lambda: self._stopping)
                self._drain(loops.get("register"))
            finally:
                self.ready.clear()
                self._ended.set()
                for loop in loops.values():
                    loop.stop()
        for outcome in self._running.values():
            outcome.result()

    def _drain(self, register: Loop | None) -> None:
        """Stop taking input, then give the register a moment to publish what was taken."""
        log.info("stopping")
        self.ready.clear()
        intake = [loop for loop in self._running if loop is not register]
        for loop in intake:
            loop.stop()
        self._wait(
            lambda: all(self._running[loop].done() for loop in intake) and self._is_idle(register), _DRAIN_SECONDS
        )

    def _wait(self, condition: Callable[[], bool], timeout_seconds: float = float("inf")) -> None:
        """Raises what a stage raised, as soon as one fails."""
        deadline = time.monotonic() + timeout_seconds
        while not condition() and time.monotonic() < deadline:
            if self._watch and self._watch.failure:
                raise self._watch.failure
            for outcome in self._running.values():
                if outcome.done():
                    outcome.result()
            time.sleep(0.05)

    def _pause(self, seconds: float) -> None:
        if self._stopping:
            raise _Stopped
        time.sleep(seconds)

    def _is_idle(self, loop: Loop | None) -> bool:
        return loop is None or loop.lag(timeout_seconds=1) == 0

    def _measure_lag(self) -> None:
        for loop in self._running:
            loop.lag()

    def _why_unhealthy(self) -> str | None:
        stalled = [loop.stage.name for loop in self._running if time.monotonic() - loop.last_turn > STALLED_SECONDS]
        return f"no poll for {STALLED_SECONDS:g} s: {', '.join(stalled)}" if stalled else None

    def _open_incidents(self, kind: str) -> int:
        return self._watch.open_incidents[kind] if self._watch else 0

    def _why_unready(self) -> str | None:
        if self._watch and self._watch.is_topic_missing:
            return "a topic was deleted"
        if self._backend.fault:
            return "waiting for the database"
        return None if self.ready.is_set() else "stopping" if self._stopping else "waiting for Kafka and the topics"


class _Quiet(WSGIRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass


class _IPv6Server(ThreadingWSGIServer):
    address_family = socket.AF_INET6


@contextmanager
def _serving(host: str, port: int, metrics: Metrics, probes: dict[str, Probe]) -> Iterator[None]:
    """Serves /metrics and the probes."""
    scrape = make_wsgi_app(metrics.registry)

    def answer(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        path = environ["PATH_INFO"]
        if path == "/metrics":
            page: Iterable[bytes] = scrape(environ, start_response)
            return page
        trouble = probes[path]() if path in probes else f"try /metrics, {', '.join(probes)}"
        status = "404 Not Found" if path not in probes else "503 Service Unavailable" if trouble else "200 OK"
        start_response(status, [("Content-Type", "text/plain; charset=utf-8")])
        return [f"{trouble or 'ok'}\n".encode()]

    try:
        server = make_server(host, port, answer, _IPv6Server if ":" in host else ThreadingWSGIServer, _Quiet)
    except OSError as error:
        raise CrossfootError(f"cannot serve metrics on {host}:{port}: {error.strerror}") from None
    threading.Thread(target=server.serve_forever, args=(0.1,), name="endpoints", daemon=True).start()
    try:
        yield
    finally:
        server.shutdown()
        server.server_close()
