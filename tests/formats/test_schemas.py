"""`schemas/` is in step with the models, and keeps the promises of the first release, which `first_schemas/` holds."""

import copy
import json
import subprocess
import sys
from pathlib import Path

import avro.schema
import jsonschema
import pytest
from avro.compatibility import ReaderWriterCompatibilityChecker

import crossfoot
from crossfoot.kafka.codec.reader import fingerprint
from crossfoot.kafka.codec.schemas import earlier_avro_schemas, schema_files
from crossfoot.local.demo import sample_events
from tests.support.events import decision, invoice

SCHEMAS = Path(__file__).parents[2] / "schemas"
FIRST = Path(__file__).parent / "first_schemas"
ONLY_IF_THE_POLICY_ASKS = {"approval_needed"}
OUTGOING = ("verdict.schema.json", "decision-result.schema.json")
NOT_PROMISES = {"title", "description"}


def first(pattern):
    return pytest.mark.parametrize("name", sorted(path.name for path in FIRST.glob(pattern)))


def load(path):
    return json.loads(path.read_bytes())


def avro_breaks(old, new):
    """Each must read what the other wrote, since services and ledgers are upgraded in any order."""
    old, new = (avro.schema.parse(json.dumps(schema)) for schema in (old, new))
    results = (ReaderWriterCompatibilityChecker().get_compatibility(*pair) for pair in [(old, new), (new, old)])
    return [message for result in results for message in result.messages]


def json_breaks(old, new, outgoing, path=""):
    """Stricter than need be: it allows only a new optional property, and a new word in a set that we read."""
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        old, new = dict(enumerate(old)), dict(enumerate(new))
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return [] if old == new else [path]
    holds_names = path.endswith(("/properties", "/$defs"))
    breaks = []
    for key in old if holds_names else (old.keys() | new.keys()) - NOT_PROMISES:
        if key == "enum" and not outgoing and set(old.get(key, [None])) <= set(new.get(key, [])):
            continue
        if key == "enum" and set(old.get(key, [None])) == set(new.get(key, [])) - ONLY_IF_THE_POLICY_ASKS:
            continue
        if key != "$defs" or key in old:
            breaks += json_breaks(old.get(key), new.get(key), outgoing, f"{path}/{key}")
    return breaks


def test_the_files_are_those_of_the_models(tmp_path):
    subprocess.run([sys.executable, "-m", "crossfoot", "schemas", "--export", tmp_path], check=True)
    exported, kept = ({path.name: path.read_bytes() for path in each.glob("*.*")} for each in (tmp_path, SCHEMAS))
    assert kept == exported, "run `make schemas`"


@first("*.avsc")
def test_an_avro_schema_is_compatible_with_its_first_version(name):
    assert avro_breaks(load(FIRST / name), json.loads(schema_files()[name])) == []


@first("*.avsc")
def test_records_of_the_first_version_can_still_be_read(name):
    known = [json.loads(schema_files()[name]), *earlier_avro_schemas()]
    assert fingerprint(load(FIRST / name)) in map(fingerprint, known), f"keep the released {name} in schemas/earlier/"


@first("*.schema.json")
def test_a_json_schema_is_compatible_with_its_first_version(name):
    assert json_breaks(load(FIRST / name), json.loads(schema_files()[name]), name in OUTGOING) == []


@pytest.mark.parametrize(
    ("change", "breaks"),
    [
        (lambda fields: fields.append({"name": "new", "type": ["null", "string"], "default": None}), False),
        (lambda fields: fields.append({"name": "new", "type": "string"}), True),
        (lambda fields: fields[1].update(name="renamed"), True),
        (lambda fields: fields[1].update(type="long"), True),
    ],
)
def test_an_incompatible_avro_change_is_noticed(change, breaks):
    old, new = load(FIRST / "verdict.avsc"), load(FIRST / "verdict.avsc")
    change(new["fields"])
    assert bool(avro_breaks(old, new)) == breaks


@pytest.mark.parametrize(
    ("change", "breaks"),
    [
        (lambda schema: schema["properties"].update(new={"type": "string"}), False),
        (lambda schema: schema["properties"]["outcome"]["enum"].append("defer"), False),
        (lambda schema: schema["properties"]["outcome"]["enum"].pop(), True),
        (lambda schema: schema["properties"].pop("note"), True),
        (lambda schema: schema["required"].append("note"), True),
        (lambda schema: schema["properties"]["reviewer"].update(maxLength=9), True),
    ],
)
def test_an_incompatible_json_change_is_noticed(change, breaks):
    old = load(FIRST / "decision.schema.json")
    change(new := copy.deepcopy(old))
    assert bool(json_breaks(old, new, outgoing=False)) == breaks


def test_real_messages_fit_their_json_schemas():
    names = ("event", "verdict", "invoice", "decision")
    fits = {name: jsonschema.Draft202012Validator(load(SCHEMAS / f"{name}.schema.json")).validate for name in names}
    for event in [invoice("a"), *sample_events()]:
        verdict = crossfoot.verify(event)
        fits["verdict"](json.loads(verdict.to_json()))
        fits["decision"](decision(verdict, "correct", {"total": "1.00"}))
        if verdict.status != "reject":
            fits["event"](event)
            if "total" in verdict.document:
                fits["invoice"](verdict.document)


@pytest.mark.parametrize("path", sorted(SCHEMAS.glob("earlier/*.avsc")), ids=lambda path: path.stem)
def test_an_avro_schema_is_compatible_with_every_released_version(path):
    assert avro_breaks(load(path), json.loads(schema_files()[f"{path.stem.rpartition('-')[0]}.avsc"])) == []
