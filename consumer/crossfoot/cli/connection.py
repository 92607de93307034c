"""The options that say where Kafka is, for every command that talks to it."""

import inspect
import logging
import os
import re
from collections.abc import Callable, Iterable
from functools import partial, wraps
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Concatenate

from confluent_kafka import KafkaException

from crossfoot.cli import option
from crossfoot.errors import CrossfootError
from crossfoot.kafka.cluster import Cluster, RegistrySettings
from crossfoot.kafka.msk import MskIam
from crossfoot.kafka.topics import DEFAULT_PREFIX, Topics

if TYPE_CHECKING:
    from crossfoot.books.postgres.connection import Database

_FROM_FILE = "_FILE"
_KEY = re.compile(r"[\w.-]+", re.ASCII)

TopicPrefix = Annotated[str, option("topic-prefix", "PREFIX", "Starts every topic's name.")]
TopicNames = Annotated[list[str] | None, option("topic", "ROLE=NAME", "Name one topic, as in accept=ledger.in.")]
RegistryUrl = Annotated[str | None, option("schema-registry", "URL", "A Confluent Schema Registry.")]
RegistryPairs = Annotated[list[str] | None, option("registry", "KEY=VALUE", "A setting of its client.")]


def _cluster(
    *,
    brokers: Annotated[str, option("brokers", "HOST:PORT", "Kafka's bootstrap addresses, with commas between.")],
    topic_prefix: TopicPrefix = DEFAULT_PREFIX,
    topic: TopicNames = None,
    kafka: Annotated[list[str] | None, option("kafka", "KEY=VALUE", "Any librdkafka setting.", "-X")] = None,
    kafka_config: Annotated[Path | None, option("kafka-config", "FILE", "librdkafka settings, one a line.")] = None,
    schema_registry: RegistryUrl = None,
    registry: RegistryPairs = None,
    wait_seconds: Annotated[int, option("wait-seconds", "N", "How long to wait for Kafka and its topics.", min=1)] = 60,
    msk_iam: Annotated[str | None, option("msk-iam", "REGION", "Sign in to Amazon MSK with IAM.")] = None,
    database: Annotated[str | None, option("database", "URL", "The PostgreSQL database that holds the books.")] = None,
) -> Cluster:
    settings = _settings_in(kafka_config) if kafka_config else {}
    settings |= _variables("CROSSFOOT_KAFKA_") | _pairs(kafka or [], "--kafka")
    topics = topics_from(topic_prefix, topic)
    schemas = registry_from(schema_registry, registry)
    signer = MskIam(msk_iam) if msk_iam else None
    return Cluster(brokers.strip(), topics, settings, schemas, wait_seconds, signer, _database(database))


def _database(url: str | None) -> "Database | None":
    if url is None:
        return None
    if not url.strip():
        raise CrossfootError("--database is empty: give an address such as postgresql://user@host/name")
    if not (find_spec("psycopg") and find_spec("psycopg_pool")):
        raise CrossfootError("--database needs psycopg and psycopg-pool: install Crossfoot with its `postgres` extra")
    from crossfoot.books.postgres.connection import Database

    return Database(url.strip())


def topics_from(prefix: str, names: list[str] | None) -> Topics:
    return Topics.named(prefix, _pairs(names or [], "--topic"))


def registry_from(url: str | None, pairs: list[str] | None) -> RegistrySettings | None:
    if pairs and not url:
        raise CrossfootError("--registry takes a setting, and needs the address in --schema-registry")
    return RegistrySettings(url, _variables("CROSSFOOT_REGISTRY_") | _pairs(pairs or [], "--registry")) if url else None


def connected(command: Callable[Concatenate[Cluster, ...], None], *, needs_brokers: bool = True) -> Callable[..., None]:
    """Gives a command these options, and passes it the cluster that they describe as its first argument."""
    shared = dict(inspect.signature(_cluster).parameters)
    if not needs_brokers:
        shared["brokers"] = shared["brokers"].replace(default="")
    own = list(inspect.signature(command).parameters.values())[1:]

    @wraps(command)
    def with_options(**values: Any) -> None:
        logging.basicConfig(format="%(message)s")
        logging.getLogger("librdkafka").setLevel(logging.CRITICAL)  # the cause comes in our own message
        cluster = _cluster(**{name: values.pop(name) for name in shared})
        if needs_brokers and not cluster.brokers:
            raise CrossfootError("--brokers is empty: give Kafka's address, such as 127.0.0.1:9092")
        try:
            command(cluster, **values)
        except KafkaException as failure:
            raise cluster.explained(failure.args[0]) from None

    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*own, *shared.values())]
    vars(with_options)["__signature__"] = inspect.Signature(parameters)
    with_options.__annotations__ = {each.name: each.annotation for each in parameters}
    return with_options


maybe_connected = partial(connected, needs_brokers=False)
"""For a command that can do without Kafka. It then gets a cluster with no brokers."""


def _pairs(texts: Iterable[str], flag: str) -> dict[str, str]:
    return dict(_pair(text, f"a value of {flag}") for text in texts)


def _pair(text: str, where: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not (equals and _KEY.fullmatch(key.strip())):
        raise CrossfootError(f"{where} is not of the form KEY=VALUE")  # not quoted: it may be a secret
    return key.strip(), value.strip()


def _settings_in(path: Path) -> dict[str, str]:
    lines = enumerate(map(str.strip, text_of(path).split("\n")), 1)
    return dict(_pair(line, f"line {number} of {path}") for number, line in lines if line and not line.startswith("#"))


def _variables(start: str) -> dict[str, str]:
    """CROSSFOOT_KAFKA_SASL_PASSWORD sets sasl.password, and CROSSFOOT_KAFKA_SASL_PASSWORD_FILE reads it from a file."""
    settings = {}
    for name, value in os.environ.items():
        if name.startswith(start) and name != "CROSSFOOT_KAFKA_CONFIG" and value:
            key = name.removeprefix(start).removesuffix(_FROM_FILE).lower().replace("_", ".")
            settings[key] = text_of(Path(value)).rstrip("\r\n") if name.endswith(_FROM_FILE) else value
    return settings


def text_of(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise CrossfootError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise CrossfootError(f"{path} is not UTF-8 text; save it as UTF-8") from None
