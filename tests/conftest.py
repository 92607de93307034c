import os
import uuid

import pytest
from hypothesis import HealthCheck, settings

from crossfoot.local.jars import classpath
from crossfoot.process.collector import collect_less_often
from tests.support.broker import throwaway_broker
from tests.support.gate import Gate
from tests.support.postgres import Postgres

# These say where the test tools are; they change nothing about how Crossfoot decides.
KEPT_VARIABLES = {"CROSSFOOT_TEST_BROKERS", "CROSSFOOT_CACHE_DIR", "CROSSFOOT_MAVEN_MIRROR"}
PROXY_VARIABLES = {"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"}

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


def pytest_collection_modifyitems(items):
    """The longest files start first, so that no worker is left to finish one alone."""
    items.sort(key=lambda item: (item.path.parent.name != "chaos", item.path.parent.name != "service"))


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
        yield address
        return
    request.getfixturevalue("kafka_classpath")
    with throwaway_broker() as broker:
        yield broker.address


@pytest.fixture(scope="session")
def postgres():
    """A real PostgreSQL that all tests share, each with databases of its own."""
    with Postgres() as server:
        yield server


@pytest.fixture
def prefix():
    """A topic prefix that no other test has."""
    return f"test-{uuid.uuid4().hex[:12]}"


@pytest.fixture
def gate(brokers, prefix, tmp_path):
    """Topics of the test's own, on which it can start the service."""
    with Gate(brokers, prefix, tmp_path) as gate:
        yield gate


@pytest.fixture
def other_gate(brokers, prefix, tmp_path):
    """A second installation on the same broker."""
    (tmp_path / "other").mkdir()
    with Gate(brokers, f"{prefix}-other", tmp_path / "other") as gate:
        yield gate
