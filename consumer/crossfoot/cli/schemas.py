from pathlib import Path
from typing import Annotated

from crossfoot.cli.connection import RegistryPairs, RegistryUrl, TopicNames, TopicPrefix, registry_from, topics_from
from crossfoot.cli.options import AsJson, option
from crossfoot.cli.output import complain, for_people, write_line
from crossfoot.errors import CrossfootError
from crossfoot.kafka.cluster import RegistrySettings
from crossfoot.kafka.codec import subject_of
from crossfoot.kafka.codec.schemas import MESSAGES, avro_schema, schema_files
from crossfoot.kafka.topics import DEFAULT_PREFIX
from crossfoot.text import jsontext

_OUTGOING = dict.fromkeys(("accept", "review", "reject", "audit"), "verdict") | {"decision-results": "decision-result"}
_INCOMING = {
    "extractions": "event",
    "decisions": "decision",
    "purchase-orders": "purchase-order",
    "replays": "replay-request",
    "suppliers": "supplier",
    "past-bookings": "past-booking",
}


def schemas(
    schema_registry: RegistryUrl = None,
    registry: RegistryPairs = None,
    topic_prefix: TopicPrefix = DEFAULT_PREFIX,
    topic: TopicNames = None,
    inputs: Annotated[bool, option("inputs", None, "Register the schemas of the input topics too.")] = False,
    export: Annotated[Path | None, option("export", "DIR", "Write the schema files here, and register none.")] = None,
    as_json: AsJson = False,
) -> None:
    """Register the schemas of what Crossfoot publishes, or write them all as files.

    The input topics are left to their producers unless you ask, since those may have records of their own.
    """
    if export:
        _export(export)
    elif settings := registry_from(schema_registry, registry):
        topics, roles = topics_from(topic_prefix, topic), _OUTGOING | (_INCOMING if inputs else {})
        _register(settings, {subject_of(topics.of(role)): name for role, name in roles.items()}, for_people(as_json))
    else:
        raise CrossfootError("give --schema-registry URL to register the schemas, or --export DIR to write them")


def _register(settings: RegistrySettings, names_by_subject: dict[str, str], readable: bool) -> None:
    from crossfoot.kafka.codec.registry import Registry  # slow to import, and `--help` loads every command

    registry = Registry(settings)
    for subject, name in names_by_subject.items():
        schema_id = registry.id_of(subject, avro_schema(MESSAGES[name]))
        if readable:
            print(f"{subject} has {name}.avsc as schema {schema_id}")
        else:
            write_line(jsontext.render({"subject": subject, "schema": f"{name}.avsc", "id": schema_id}))


def _export(folder: Path) -> None:
    files = schema_files()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8")
    except OSError as error:
        raise CrossfootError(f"cannot write the schemas to {folder}: {error.strerror}") from None
    complain(f"{len(files)} schemas written to {folder}")
