"""The real service, as processes, on topics of a test's own."""

import concurrent.futures
import json
import os
import signal
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import ExitStack
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from crossfoot.books.postgres.connection import Database
from crossfoot.kafka.cluster import Cluster
from crossfoot.kafka.codec import Codec
from crossfoot.kafka.layout import create_topics
from crossfoot.kafka.reader import Reader
from crossfoot.kafka.sender import Sender
from crossfoot.kafka.topics import Topics
from crossfoot.local.broker import free_port
from crossfoot.messages.decision import DecisionResult
from crossfoot.messages.verdict import STATUSES, Verdict
from crossfoot.service.storage.journal import entry_of
from crossfoot.text import jsontext
from tests.support import forked
from tests.support.waiting import wait_for

ROOT = Path(__file__).parents[2]
# A dead member is noticed in seconds, so that tests of crashes are short.
QUICK = ["-X", "session.timeout.ms=3000", "-X", "heartbeat.interval.ms=200", "-X", "transaction.timeout.ms=10000"]
_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Instance:
    def __init__(self, name, command, env, log_path, state_dir, popen=forked.start):
        self.name, self._popen = name, popen
        self._command, self._env, self.log_path, self.state_dir = command, env, log_path, state_dir
        self.launch()

    def launch(self):
        self.port = free_port()
        with self.log_path.open("ab") as log:
            command = [*self._command, "--metrics-port", str(self.port)]
            self.process = self._popen(command, env=self._env, cwd=ROOT, stdout=log, stderr=log)

    def wait_until_ready(self):
        wait_for(lambda: self.assert_alive() and self.get("/readyz")[0] == 200, "readiness")
        return self

    def assert_alive(self):
        assert self.process.poll() is None, self.log_path.read_text()[-4000:]
        return True

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        """SIGTERM. Gives the exit code."""
        self.process.terminate()
        return self.process.wait(60)

    def last_words(self):
        """Waits for it to give up, and gives its reason."""
        assert self.process.wait(120) == 1
        return self.log()[-1]["message"]

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def get(self, path):
        """The status and the body; a status of None if nothing answers."""
        try:
            with _direct.open(f"http://127.0.0.1:{self.port}{path}", timeout=30) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()
        except OSError:
            return None, ""

    def metric(self, name, **labels):
        """The sum of the samples that have these labels, or None if there are none."""
        families = text_string_to_metric_families(self.get("/metrics")[1])
        samples = [sample for family in families for sample in family.samples if sample.name == name]
        values = [sample.value for sample in samples if labels.items() <= sample.labels.items()]
        return sum(values) if values else None

    def log(self):
        return [json.loads(line) for line in self.log_path.read_text().split("\n")[:-1]]


class Gate(ExitStack):
    popen = staticmethod(forked.start)
    """What starts the service. A benchmark sets `subprocess.Popen`, so that it measures a whole process."""

    def __init__(self, brokers, prefix, folder, settings=None):
        super().__init__()
        self.brokers, self.prefix, self.folder = brokers, prefix, folder
        self.topics = Topics.named(prefix)
        self.cluster = Cluster(brokers, self.topics, settings or {})
        self.codec = Codec()
        self.instances = []
        self._readers = {}
        self._created = False
        self._database = []

    def create_topics(self, partitions=2):
        if not self._created:
            create_topics(self.cluster, partitions)
            wait_for(lambda: set(self.topics.all().values()) <= self.cluster.partition_counts().keys(), "the topics")
            self._created = True

    def delete_topics(self):
        """A broker that keeps every test's topics answers each later test more slowly."""
        admin = self.cluster.admin
        if names := [name for name in admin.list_topics(timeout=60).topics if name.startswith(f"{self.prefix}.")]:
            concurrent.futures.wait(admin.delete_topics(names).values())

    @property
    def options(self):
        return ["--brokers", self.brokers, "--topic-prefix", self.prefix, *self._database]

    def use_database(self, url):
        """For whatever is started from now on. None is the embedded store."""
        self._database, self.cluster.database = (["--database", url], Database(url)) if url else ([], None)
        if url:
            self.callback(self.cluster.database.close)
        return url

    def start(self, *arguments, name="a", policy=None, env=None, module="crossfoot", wait=True, create=True):
        """`policy` is TOML text. `module` is what Python runs, for a test that wraps the command to plant a fault."""
        if create:
            self.create_topics()
        state_dir = self.folder / f"state-{name}"
        command = [sys.executable, "-m", module, "run", *self.options, *QUICK]
        command += ["--instance-id", name, "--state-dir", str(state_dir), *arguments]
        if policy is not None:
            path = self.folder / f"policy-{name}.toml"
            path.write_text(policy)
            command += ["--policy", str(path)]
        instance = Instance(name, command, os.environ | (env or {}), self.folder / f"{name}.log", state_dir, self.popen)
        self.callback(instance.kill)
        self.instances.append(instance)
        return instance.wait_until_ready() if wait else instance

    def run(self, command, *arguments, **options):
        """Another command of Crossfoot's, on these topics, to its end."""
        return forked.run(command, *self.options, *arguments, **options)

    def succeed(self, command, *arguments):
        result = self.run(command, *arguments)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def ledger(self, group="ledger", *more):
        """Run the example ledger to the end of the accept topic. Gives its count of documents and its balances."""
        line = [sys.executable, ROOT / "examples/ledger.py", "--brokers", self.brokers, "--topic", self.topics.accept]
        line += ["--group", f"{self.prefix}.{group}", "--database", self.folder / "ledger.sqlite", "--until-end", *more]
        self.verdicts("accept")
        return json.loads(subprocess.run(line, stdout=subprocess.PIPE, check=True, timeout=120).stdout)

    def send(self, messages, to="extractions"):
        """Mappings go as JSON, keyed by their document. Bytes and None go as they are."""
        self.create_topics()
        with Sender(self.cluster, self.topics.of(to)) as sender:
            for message in messages:
                if isinstance(message, dict):
                    sender.send(message.get("document_id"), jsontext.render(message), "a message")
                else:
                    sender.send(None, message, "a record")
        assert not sender.failures

    def journal(self):
        """Every entry that is committed so far."""
        return self._read("journal", entry_of)

    def wait_for_entries(self, count, timeout_seconds=240):
        """Each input record ends in one entry, so this waits until `count` records are dealt with."""
        self.wait(lambda: len(self.journal()) >= count, f"{count} journal entries", timeout_seconds)
        return self.journal()

    def wait(self, condition, what="the condition", timeout_seconds=240):
        """As `wait_for`, but it fails at once, with the log, if an instance has ended with an error."""

        def watched():
            for instance in self.instances:
                assert instance.process.poll() != 1, instance.log_path.read_text()[-4000:]
            return condition()

        return wait_for(watched, what, timeout_seconds)

    def verdicts(self, *roles):
        """What is committed on the topics, by default on accept, review and reject."""
        return [verdict for role in roles or STATUSES for verdict in self._read(role, self._as(Verdict))]

    def results(self):
        return self._read("decision-results", self._as(DecisionResult))

    def forget(self, *roles):
        """Read these topics from their beginning next time, as they are about to be made again."""
        for role in roles:
            self._readers.pop(role, None)

    def _as(self, model):
        return lambda record: self.codec.read_published(model, record.value, record.headers)

    def _read(self, role, parse):
        if role not in self._readers:
            self._readers[role] = self.enter_context(Reader.of(self.cluster, self.topics.of(role))), []
        reader, seen = self._readers[role]
        # The marker of a commit reaches each partition in its own time, so open transactions are waited out.
        reader.ends = self.cluster.retry(lambda: self.cluster.ends(reader.ends, open_transactions=role != "journal"))
        while not reader.caught_up:
            seen += map(parse, reader.poll(0.2))
        return list(seen)
