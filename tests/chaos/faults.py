"""The faults. Each strikes, lasts as long as the seed says, and is undone, so that the next meets a whole system."""

import resource
import shutil
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from random import Random
from subprocess import TimeoutExpired

from crossfoot.kafka.reader import Reader
from crossfoot.service.storage.journal import entry_of
from tests.chaos.checker import PROBE, inputs_in
from tests.chaos.traffic import Valve
from tests.support import operator
from tests.support.events import invoice
from tests.support.gate import Gate
from tests.support.model_server import ModelServer
from tests.support.postgres import END_OTHER_SESSIONS, Postgres, query
from tests.support.waiting import wait_for

PROBE_SUPPLIER = "Zebulon Quarries Ltd"


@dataclass
class Faults:
    gate: Gate
    nodes: list
    proxies: list
    model: ModelServer
    rng: Random
    postgres: Postgres | None = None
    valve: Valve = field(default_factory=Valve)
    deleted_inputs: dict = field(default_factory=dict)
    probes: list = field(default_factory=list)

    def kill_instance(self):
        self._while_down(lambda instance: None)

    def stop_instance(self):
        instance = self._instance()
        assert instance.stop() == 0, instance.log_path.read_text()[-2000:]
        instance.launch()

    def freeze_instance(self):
        """For anything from less than a session to more than a transaction's timeout."""
        instance = self._instance()
        instance.freeze()
        self._linger(12)
        instance.thaw()

    def cut_connections(self):
        instance = self._instance()
        for _ in range(5):
            instance.process.send_signal(signal.SIGUSR1)
            self._linger(0.4)

    def delete_state(self):
        self._while_down(lambda instance: shutil.rmtree(instance.state_dir, ignore_errors=True))

    def delete_state_in_use(self):
        shutil.rmtree(self._instance().state_dir, ignore_errors=True)

    def corrupt_state(self):
        def damage(instance):
            for path in sorted(instance.state_dir.rglob("*.sqlite*")):
                size = path.stat().st_size
                with path.open("r+b") as file:
                    if self.rng.random() < 0.3:
                        file.truncate(self.rng.randrange(size + 1))
                    else:
                        file.seek(self.rng.randrange(size + 1))
                        file.write(self.rng.randbytes(self.rng.choice([1, 64, 8192])))

        self._while_down(damage)

    def kill_leader(self):
        self._kill_leader_of(self.gate.topics.of(self.rng.choice(["cases", "journal", "accept"])))

    def kill_transaction_coordinator(self):
        self._kill_leader_of("__transaction_state")  # it has one partition here, so its leader coordinates all

    def cut_off_instance(self):
        """From one broker or from all, while both sides run on."""
        client_id = f"instance-{self._instance().name}"
        with ExitStack() as cuts:
            for proxy in self.rng.sample(self.proxies, self.rng.choice([1, 3])):
                cuts.enter_context(proxy.cutting_off([client_id]))
            self._linger(12)

    def cut_off_broker(self):
        """From its clients and its followers. It still reaches the controller, and so stays the leader."""
        with self.rng.choice(self.proxies).cutting_off([""]):
            self._linger(8)

    def fill_state_disk(self):
        instance = self._instance()
        _refuse_writes(instance.process.pid)
        with suppress(TimeoutExpired):  # one that owns no books has nothing to write
            instance.process.wait(5)
        instance.kill()
        instance.launch()

    def fill_broker_disk(self):
        node = self._leader_of(self.gate.topics.journal)
        _refuse_writes(node.pid)
        self._linger(8)
        node.kill()
        node.start()

    def make_input_again(self):
        with self.valve.shut():
            settle(self)
            self.deleted_inputs |= inputs_in(self.gate.brokers, self.gate.prefix, ["extractions"])
            self._make_again("extractions")

    def lose_books_and_restore(self):
        """The input flows on over the empty books, and none of it may be read until they are back.

        One bill is booked after the backup and, in a database, erased.
        """
        gate, path = self.gate, self.gate.folder / f"backup-{self.valve.times_shut}"
        with self.valve.shut():
            settle(self)
            gate.succeed("backup", path)
            tenant = self._book_probe()
            if self.postgres:
                gate.succeed("erase", "--tenant", tenant, "--yes")
            self._make_again("journal", "cases")
        for instance in gate.instances:
            assert "`crossfoot restore`" in instance.last_words()
        if self.postgres:
            query(gate.options[-1], f"{END_OTHER_SESSIONS}; DROP SCHEMA crossfoot CASCADE")
        wait_for(lambda: self._restore(path), "the instances to leave their groups")
        for instance in gate.instances:
            instance.launch()

    def erase_from_database(self):
        """An instance is killed while the erasure is on its way."""
        tenant = self._book_probe()
        document = self.rng.choice([[], ["--document", "bill"]])
        with ThreadPoolExecutor() as threads:
            erasing = threads.submit(self.gate.succeed, "erase", "--tenant", tenant, *document, "--yes")
            self._linger(2)
            self.kill_instance()
            erasing.result()

    def kill_database(self):
        self.postgres.kill()
        self._linger(5)
        self.postgres.start()

    def freeze_database(self):
        """For anything from a moment to longer than a statement is waited for."""
        with self.postgres.frozen():
            self._linger(15)

    def take_model_away(self):
        self.model.stop()
        self._linger(8)
        self.model.start()

    def _make_again(self, *roles):
        """Waits until every broker has its replica, as one that lags would tell a client that there is no topic."""
        folders = [node.data_dir / f"topics/{self.gate.topics.of(role)}-0" for node in self.nodes for role in roles]

        def topic_ids():
            with suppress(FileNotFoundError):
                return {(folder / "partition.metadata").read_text() for folder in folders}

        former = wait_for(topic_ids, "the replicas")
        operator.make_again(self.gate, *roles)
        wait_for(lambda: former.isdisjoint(topic_ids() or former), "every broker to have the new topics")

    def _restore(self, path):
        """An instance that ends in the middle of a rebalance can stay a member until its session times out."""
        result = self.gate.run("restore", path)
        assert result.returncode == 0 or "the service is running" in result.stderr, result.stderr
        return result.returncode == 0

    def _book_probe(self):
        self.probes.append(tenant := f"{PROBE}{len(self.probes)}")
        self.gate.send([invoice("bill", supplier_name=PROBE_SUPPLIER, number="Z-4711", event={"tenant": tenant})])
        _wait_for_document(self.gate, tenant, "bill")
        return tenant

    def _instance(self):
        return self.rng.choice(self.gate.instances).wait_until_ready()

    def _while_down(self, act):
        instance = self._instance()
        instance.kill()
        act(instance)
        self._linger(2)
        instance.launch()

    def _kill_leader_of(self, topic):
        node, cluster = self._leader_of(topic), self.gate.cluster
        node.kill()
        self._linger(8)
        node.start()
        # The node may have been the groups' coordinator, which this client has asked before.
        self.gate.wait(lambda: cluster.retry(lambda: cluster.is_running("register")), "the register's group")

    def _leader_of(self, topic):
        def in_sync():
            topics = self.gate.cluster.retry(lambda: self.gate.cluster.admin.list_topics(timeout=5)).topics
            return (
                all(len(each.isrs) == 3 for each in (p for t in topics.values() for p in t.partitions.values()))
                and topics
            )

        partitions = self.gate.wait(in_sync, "every replica to be in sync")[topic].partitions
        return self.nodes[partitions[self.rng.randrange(len(partitions))].leader - 1]

    def _linger(self, longest_seconds):
        time.sleep(self.rng.uniform(0, longest_seconds))


_ALL = sorted(name for name, value in vars(Faults).items() if callable(value) and not name.startswith("_"))
KINDS = [name for name in _ALL if "database" not in name]
DATABASE_KINDS = [name for name in _ALL if "state" not in name]


def settle(faults):
    """Wait until there is an entry for each input record, or nothing moves any more, and count the entries."""
    gate = faults.gate
    inputs = len(inputs_in(gate.brokers, gate.prefix) | faults.deleted_inputs)
    cases, moved = Counter(), time.monotonic()
    with Reader.of(gate.cluster, gate.topics.journal) as reader:
        while cases.total() < inputs and time.monotonic() - moved < 120:
            for entry in map(entry_of, reader.poll(0.5)):
                cases[f"{entry.kind} {entry.result}"] += not entry.tenant.startswith(PROBE)
                moved = time.monotonic()
    gate.wait(lambda: all(each.metric("crossfoot_lag") == 0 for each in gate.instances), "the lag to clear")
    return +cases


def send_copies_of_probes(faults):
    """Each has a slip in the name and a prefix on the number. The checker sees if one is booked."""
    copy = {"supplier_name": PROBE_SUPPLIER.replace("rr", "r"), "number": "R-Z-4711"}
    faults.gate.send([invoice("copy", **copy, event={"tenant": tenant}) for tenant in faults.probes])
    for tenant in faults.probes:
        _wait_for_document(faults.gate, tenant, "copy")


def _wait_for_document(gate, tenant, name):
    gate.wait(lambda: gate.run("explain", name, "--tenant", tenant).returncode == 0, f"the {name} of {tenant}")


def _refuse_writes(pid):
    """Every write to a file fails from now on, as on a full disk."""
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, 0))
