"""A real Apache Kafka on loopback: one KRaft node, broker and controller in one JVM."""

import base64
import contextlib
import fcntl
import os
import re
import signal
import socket
import subprocess
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Self

from crossfoot.errors import CrossfootError
from crossfoot.local.java import classpath, find_java

HOST = "127.0.0.1"

_READY_LINE = "Kafka Server started"
# Gives up peak speed for a quick start and a small footprint.
_QUICK_START = ("-Xms64m", "-Xmx768m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData")
_LOGGING = (
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
    "-Dorg.slf4j.simpleLogger.dateTimeFormat=yyyy-MM-dd'T'HH:mm:ss.SSSXXX",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",  # the logger of the ready line
)

# Becomes the command, and leaves a watcher on a pipe that only we write to. However this process ends, SIGKILL
# included, the pipe closes and the watcher kills its process group: itself and the JVM.
_TETHER = 'exec 3<&0; (read -r _ <&3; kill -s KILL 0) & exec "$@" 3<&- </dev/null'

_SMALL_SINGLE_NODE = {
    "process.roles": "broker,controller",
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "CLIENT",
    "listener.security.protocol.map": "CLIENT:PLAINTEXT,CONTROLLER:PLAINTEXT",
    "auto.create.topics.enable": "false",
    "offsets.topic.replication.factor": 1,
    "offsets.topic.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "transaction.state.log.num.partitions": 1,
    "share.coordinator.state.topic.replication.factor": 1,
    "share.coordinator.state.topic.min.isr": 1,
    # Lets a dead client be noticed within seconds.
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 1000,
    "transaction.abort.timed.out.transaction.cleanup.interval.ms": 500,
    # After a crash the node waits out its own former session before it may register again.
    "broker.heartbeat.interval.ms": 500,
    "broker.session.timeout.ms": 6000,
    "log.cleaner.dedupe.buffer.size": 8 * 1024 * 1024,
    "log.index.size.max.bytes": 1024 * 1024,
}


def free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return int(probe.getsockname()[1])


def new_cluster_id() -> str:
    return base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")


class Broker:
    """One Kafka node that keeps its topics in `data_dir`. It can be stopped and started again, and dies with us.

    `properties` override the broker's own; the listeners are named CLIENT and CONTROLLER. The nodes of a cluster
    share a `cluster_id` and a `controller.quorum.voters` property, and are all launched before any is waited for.
    """

    def __init__(
        self,
        data_dir: Path,
        *,
        port: int | None = None,
        properties: Mapping[str, object] | None = None,
        node_id: int = 1,
        controller_port: int | None = None,
        cluster_id: str | None = None,
        format_options: Sequence[str] = (),
    ) -> None:
        self.data_dir = data_dir.absolute()
        self.port = port or free_port()
        self.address = f"{HOST}:{self.port}"
        self.log_file = self.data_dir / "kafka.log"
        self._controller_port = controller_port or free_port()
        self._config_file = self.data_dir / "server.properties"
        self._topics_dir = self.data_dir / "topics"
        self._format_options = (f"--cluster-id={cluster_id or new_cluster_id()}", *format_options)
        self._properties = {
            **_SMALL_SINGLE_NODE,
            "node.id": node_id,
            "listeners": f"CLIENT://{self.address},CONTROLLER://{HOST}:{self._controller_port}",
            "controller.quorum.voters": f"{node_id}@{HOST}:{self._controller_port}",
            "log.dirs": self._topics_dir,
            **(properties or {}),
        }
        self._process: subprocess.Popen[bytes] | None = None
        self._held = contextlib.ExitStack()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def pid(self) -> int:
        """The JVM's process id."""
        return self._jvm.pid

    def start(self) -> None:
        """Launches the node and returns once it serves clients."""
        self.launch()
        try:
            self.wait_until_ready()
        except BaseException:
            self.kill()
            raise

    def launch(self) -> None:
        """Starts the JVM without waiting for it. An empty data folder is formatted first."""
        _require_free(self.port)
        _require_free(self._controller_port)
        java = [str(find_java()), *_QUICK_START, *_LOGGING, "-cp", classpath()]
        with contextlib.ExitStack() as held:
            self._claim_data_dir(held)
            if not (self._topics_dir / "meta.properties").exists():
                self._format(java)
            self._process = held.enter_context(self._tethered([*java, "kafka.Kafka", str(self._config_file)]))
            self._held = held.pop_all()

    def wait_until_ready(self, timeout_seconds: float = 180) -> None:
        deadline = time.monotonic() + timeout_seconds
        while _READY_LINE not in self._log():
            if self._jvm.poll() is not None:
                raise self._failure("Kafka did not start")
            if time.monotonic() > deadline:
                raise self._failure(f"Kafka was not ready after {timeout_seconds:g} seconds")
            time.sleep(0.05)

    def wait(self) -> None:
        """Blocks for as long as the node runs. Raises if it ends by itself."""
        status = self._jvm.wait()
        raise self._failure(f"Kafka stopped with status {status}")

    def stop(self, timeout_seconds: float = 30) -> None:
        """Shuts down in order, or by force if that takes too long."""
        try:
            if self._process:
                self._process.terminate()
                with contextlib.suppress(subprocess.TimeoutExpired):
                    self._process.wait(timeout_seconds)
        finally:
            self.kill()

    def kill(self) -> None:
        """Ends at once, as in a crash."""
        self._held.close()
        self._process = None

    @property
    def _jvm(self) -> subprocess.Popen[bytes]:
        assert self._process, "the broker has not been started"
        return self._process

    def _claim_data_dir(self, held: contextlib.ExitStack) -> None:
        try:
            self.data_dir.mkdir(parents=True, exist_ok=True)
            lock = held.enter_context((self.data_dir / "broker.lock").open("w"))
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            self._config_file.write_text(_as_properties(self._properties), encoding="ascii")
        except BlockingIOError:
            raise CrossfootError(f"another broker is using {self.data_dir}") from None
        except OSError as error:
            cause = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
            raise CrossfootError(f"cannot keep Kafka's data in {self.data_dir}: {cause}") from error

    def _format(self, java: list[str]) -> None:
        command = [*java, "kafka.tools.StorageTool", "format", f"--config={self._config_file}", *self._format_options]
        with self._tethered(command) as formatter:
            if formatter.wait() != 0:
                raise self._failure(f"Kafka could not format {self.data_dir}")

    @contextlib.contextmanager
    def _tethered(self, command: list[str]) -> Iterator[subprocess.Popen[bytes]]:
        # A session of its own keeps Ctrl-C from Kafka, so that its clients can finish first.
        line = ["/bin/sh", "-c", _TETHER, "kafka", *command]
        with (
            self.log_file.open("wb") as log,
            subprocess.Popen(line, stdin=subprocess.PIPE, stdout=log, stderr=log, start_new_session=True) as jvm,
        ):
            try:
                yield jvm
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(jvm.pid, signal.SIGKILL)

    def _log(self) -> str:
        return self.log_file.read_text(encoding="utf-8", errors="replace")

    def _failure(self, what: str) -> CrossfootError:
        causes = re.findall(r"(?:Exception|Error): (.+)", self._log())
        cause = f": {causes[-1].rstrip('.')}" if causes else ""
        return CrossfootError(f"{what}{cause}; its log is {self.log_file}")


def _require_free(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise CrossfootError(f"cannot listen on {HOST}:{port}: {cause}; choose another port") from error


def _as_properties(properties: Mapping[str, object]) -> str:
    r"""Java reads a properties file as Latin-1, so anything beyond ASCII is written as UTF-16 escapes.

    >>> print(_as_properties({"log.dirs": "/home/zoë"}))
    log.dirs=/home/zo\u00eb
    """

    def escape(match: re.Match[str]) -> str:
        return "".join(rf"\u{unit}" for unit in match[0].encode("utf-16-be").hex(" ", 2).split())

    return "\n".join(re.sub(r"[^ -~]|\\", escape, f"{name}={value}") for name, value in properties.items())
