"""The faults. Each strikes, lasts as long as the seed says, and is undone, so that the next meets a whole system."""

import shutil
import signal
import time
from dataclasses import dataclass
from random import Random

from tests.support.gate import Gate
from tests.support.model_server import ModelServer


@dataclass
class Faults:
    gate: Gate
    nodes: list
    model: ModelServer
    rng: Random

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

    def take_model_away(self):
        self.model.stop()
        self._linger(8)
        self.model.start()

    def _instance(self):
        return self.rng.choice(self.gate.instances).wait_until_ready()

    def _while_down(self, act):
        instance = self._instance()
        instance.kill()
        act(instance)
        self._linger(2)
        instance.launch()

    def _kill_leader_of(self, topic):
        def in_sync():
            topics = self.gate.cluster.patiently(lambda: self.gate.cluster.admin.list_topics(timeout=5)).topics
            return (
                all(len(each.isrs) == 3 for each in (p for t in topics.values() for p in t.partitions.values()))
                and topics
            )

        partitions = self.gate.wait(in_sync, "every replica to be in sync")[topic].partitions
        node = self.nodes[partitions[self.rng.randrange(len(partitions))].leader - 1]
        node.kill()
        self._linger(8)
        node.start()

    def _linger(self, longest_seconds):
        time.sleep(self.rng.uniform(0, longest_seconds))


KINDS = sorted(name for name in vars(Faults) if not name.startswith("_"))
