import os
import uuid
from contextlib import ExitStack, nullcontext

import pytest
from hypothesis import HealthCheck, settings

from crossfoot.kafka.cluster import Cluster
from crossfoot.local.java import classpath
from crossfoot.process import collect_less_often
from tests.support.broker import throwaway_broker
from tests.support.gate import Gate
from tests.support.postgres import Postgres
from tests.support.tools import find

# These say where the test tools are; they change nothing about how Crossfoot decides.
KEPT_VARIABLES = {
    "CROSSFOOT_TEST_BROKERS",
    "CROSSFOOT_TEST_POSTGRES_PORT",
    "CROSSFOOT_CACHE_DIR",
    "CROSSFOOT_MAVEN_MIRROR",
}
PROXY_VARIABLES = {"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"}
WITHOUT_SERVERS = {"arithmetic", "calibration", "checks", "extractors", "page", "synthetic", "text", "training"}
LONGEST = {"deploy", "formats", "local", "replay", "review", "second_pass", "service"}

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=50,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")
collect_less_often()


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes(config):
    """Starts one Kafka and one PostgreSQL for all workers, which inherit the environment."""
    servers = ExitStack()
    config.add_cleanup(servers.close)
    if "CROSSFOOT_TEST_BROKERS" not in os.environ:
        os.environ["CROSSFOOT_TEST_BROKERS"] = servers.enter_context(throwaway_broker(wait=False)).address
    if find("initdb"):
        os.environ["CROSSFOOT_TEST_POSTGRES_PORT"] = str(servers.enter_context(Postgres()).port)


def pytest_collection_modifyitems(items):
    """Files that only compute start first, since CI has the fault runs beside them. The longest come next."""
    items.sort(key=lambda item: (item.path.parent.name not in WITHOUT_SERVERS, item.path.parent.name not in LONGEST))


@pytest.fixture(scope="session", autouse=True)
def proxies():
    """Hides the developer's settings, keys and proxies from the tests, and gives the proxies to those that download."""
    found = {name: value for name, value in os.environ.items() if name.upper() in PROXY_VARIABLES}
    ours = {name for name in os.environ if name.startswith(("ANTHROPIC_", "CROSSFOOT_", "PG", "AWS_"))} - KEPT_VARIABLES
    with pytest.MonkeyPatch.context() as patch:
        for name in [*ours, *found]:
            patch.delenv(name)
        yield found


@pytest.fixture(scope="session")
def kafka_classpath(proxies):
    """Kafka's jars, downloaded if need be. Ask for this before starting a broker of your own."""
    with pytest.MonkeyPatch.context() as patch:
        for name, value in proxies.items():
            patch.setenv(name, value)
        return classpath()


@pytest.fixture(scope="session")
def brokers(request):
    """The address of a real Apache Kafka that all tests share, each under a topic prefix of its own."""
    if address := os.environ.get("CROSSFOOT_TEST_BROKERS"):
        Cluster(address).partition_counts()  # it may still be starting
        yield address
        return
    request.getfixturevalue("kafka_classpath")
    with throwaway_broker() as broker:
        yield broker.address


@pytest.fixture(scope="session")
def postgres():
    """A real PostgreSQL that all tests share, each with databases of its own."""
    port = os.environ.get("CROSSFOOT_TEST_POSTGRES_PORT")
    with nullcontext(Postgres.at(int(port))) if port else Postgres() as server:
        yield server


@pytest.fixture
def prefix():
    """A topic prefix that no other test has."""
    return f"test-{uuid.uuid4().hex[:12]}"


@pytest.fixture
def gate(brokers, prefix, tmp_path):
    """Topics of the test's own, on which it can start the service."""
    with Gate(brokers, prefix, tmp_path) as gate:
        gate.callback(gate.delete_topics)
        yield gate


@pytest.fixture
def other_gate(brokers, prefix, tmp_path):
    """A second installation on the same broker."""
    (tmp_path / "other").mkdir()
    with Gate(brokers, f"{prefix}-other", tmp_path / "other") as gate:
        gate.callback(gate.delete_topics)
        yield gate
