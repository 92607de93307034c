"""Confluent's own serializers on one side, Crossfoot on the other, and a registry on loopback between."""

import base64
import json
import ssl
import subprocess
import sys
from datetime import UTC, date, datetime
from decimal import Decimal
from urllib.parse import quote

import pytest
from confluent_kafka.schema_registry import SchemaRegistryClient, header_schema_id_serializer
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

import crossfoot
from crossfoot.kafka.cluster import RegistrySettings, Unavailable
from crossfoot.kafka.codec import Codec
from crossfoot.kafka.codec import registry as registry_module
from crossfoot.kafka.reader import Reader
from crossfoot.text.jsontext import Undecodable
from tests.support.certificates import self_signed
from tests.support.events import decision, invoice
from tests.support.registry import running_registry

LOGIN = "gate:s3cret/pass"
BASIC = "Basic " + base64.b64encode(LOGIN.encode()).decode()
MONEY = {"type": "bytes", "logicalType": "decimal", "precision": 12, "scale": 2}


def record(name, **types):
    return {"type": "record", "name": name, "fields": [{"name": key, "type": kind} for key, kind in types.items()]}


OWN_SCHEMA = record(
    "Reading",
    eventId="string",
    documentType={"type": "enum", "name": "Kind", "symbols": ["INVOICE", "CREDIT_NOTE"]},
    sourceText="string",
    extractedAt={"type": "long", "logicalType": "timestamp-millis"},
    extraction=record(
        "Bill",
        supplierName="string",
        invoiceNumber="string",
        issueDate={"type": "int", "logicalType": "date"},
        currency="string",
        iban=["null", "string"],
        subtotal=MONEY,
        tax="double",
        total=["null", MONEY],
    ),
)


def own_record(name):
    return {
        "eventId": name,
        "documentType": "INVOICE",
        "sourceText": invoice(name, total="12480.00")["source_text"],
        "extractedAt": datetime(2026, 3, 18, tzinfo=UTC),
        "extraction": {
            "supplierName": "Harbour Cranes Ltd",
            "invoiceNumber": f"HC-{name}".upper(),
            "issueDate": date(2026, 3, 17),
            "currency": "EUR",
            "iban": None,
            "subtotal": Decimal("10400.00"),
            "tax": 2080.0,
            "total": Decimal("12480.00"),
        },
    }


@pytest.fixture
def registry():
    with running_registry() as registry:
        yield registry


def codec_of(registry, **settings):
    return Codec(registry=RegistrySettings(registry.url, {key.replace("_", "."): settings[key] for key in settings}))


def framed(schema_id, body=b"\x02a"):
    return b"\x00" + schema_id.to_bytes(4) + body


def test_the_service_reads_and_writes_confluent_framing_through_outages(gate, registry, tmp_path):
    registry.authorization = BASIC
    client = SchemaRegistryClient({"url": registry.url, "basic.auth.user.info": LOGIN})
    topic, producer = gate.topics.extractions, gate.cluster.producer()
    gate.create_topics(partitions=1)
    for name, settings in [("prefix", {}), ("header", {"schema.id.serializer": header_schema_id_serializer})]:
        context = SerializationContext(topic, MessageField.VALUE, [])
        conf = {"subject.name.strategy.type": "TOPIC", **settings}
        value = AvroSerializer(client, json.dumps(OWN_SCHEMA), conf=conf)(own_record(name), context)
        producer.produce(topic, value, headers=context.headers)
    producer.flush()
    gate.send([framed(999), invoice("json")])
    (tmp_path / "login").write_text(LOGIN + "\n")
    options = ["--schema-registry", registry.url, "--registry", f"basic.auth.user.info={LOGIN}"]
    secret = {"CROSSFOOT_REGISTRY_BASIC_AUTH_USER_INFO_FILE": str(tmp_path / "login")}

    def waited_for(cause):
        gate.wait(lambda: any(cause in line["message"] for line in service.log()), cause)
        assert (gate.journal(), service.get("/healthz")[0]) == ([], 200)

    registry.fault = "hang up"
    service = gate.start(*options[:2], "--log-level", "debug", env=secret)
    waited_for("gave no usable answer")
    registry.fault = 404, "<html>no backend</html>"
    waited_for("answered 404")
    registry.fault, registry.read_only = None, True
    waited_for(f"to register {gate.topics.accept}-value, and answered 403")
    registry.read_only = False
    gate.wait_for_entries(4)

    gate.codec = codec_of(registry, basic_auth_user_info=LOGIN)
    (reject,) = gate.verdicts("reject")
    assert "schema 999, which the Schema Registry does not have" in reject.findings[0].message
    assert [each.document_id for each in gate.verdicts("accept")] == ["prefix", "header", "json"]
    deserialize = AvroDeserializer(client, conf={"subject.name.strategy.type": "TOPIC"})
    context = SerializationContext(gate.topics.accept, MessageField.VALUE)
    with Reader.of(gate.cluster, gate.topics.accept) as reader:
        accepted = [deserialize(each.value, context) for each in reader]
    assert [each["payable"] for each in accepted] == ["12480.00", "12480.00", "120.00"]
    assert accepted[0]["document"]["invoice_date"] == "2026-03-17"

    assert (
        gate.ledger("ledger", "--schema-registry", registry.url.replace("//", f"//{quote(LOGIN, ':')}@"))["documents"]
        == 3
    )

    gate.send([decision(reject, "discard")], to="decisions")
    gate.wait_for_entries(5)
    assert [each.result for each in gate.results()] == ["applied"]
    tailed = gate.run("tail", "accept", *options)
    assert [json.loads(line)["document_id"] for line in tailed.stdout.splitlines()] == ["prefix", "header", "json"]
    assert "s3cret" not in service.log_path.read_text()


def test_karapaces_bare_404_for_an_unknown_guid_is_no_outage(registry, monkeypatch):
    monkeypatch.setattr(registry_module, "_DOUBT_SECONDS", 0)
    registry.is_karapace = True
    with pytest.raises(Undecodable, match="does not have"):
        codec_of(registry).decode(b"\x02", [("__value_schema_id", b"\x01" + bytes(16))])


def test_the_command_registers_what_a_read_only_service_then_needs(registry):
    def register(*arguments):
        command = [sys.executable, "-m", "crossfoot", "schemas", "--schema-registry", registry.url, *arguments]
        return subprocess.run(command, capture_output=True, text=True)

    lines = register("--topic-prefix", "eu", "--topic", "accept=ledger.in").stdout.splitlines()
    assert json.loads(lines[0]) == {"subject": "ledger.in-value", "schema": "verdict.avsc", "id": 1}
    outgoing = ["ledger.in", "eu.review", "eu.reject", "eu.audit", "eu.decision-results"]
    assert list(registry.subjects) == [f"{topic}-value" for topic in outgoing]
    assert register("--inputs").returncode == 0
    assert "crossfoot.extractions-value" in registry.subjects

    registry.read_only = True
    assert codec_of(registry).encode("ledger.in", crossfoot.verify(invoice("a"))).startswith(framed(1, b""))
    refused = register("--topic-prefix", "us")
    assert refused.returncode == 1
    assert "to register us.accept-value, and answered 403: User is denied operation Write" in refused.stderr


@pytest.mark.parametrize(
    "fault",
    [
        "hang up",
        (500, {"error_code": 50001, "message": "Error in the backend data store"}),
        (503, "busy"),
        (429, "slow down"),
        (401, {"error_code": 401, "message": "Unauthorized"}),
        (404, "<html>no backend</html>"),
        (404, {"error_code": 404, "message": "HTTP 404 Not Found"}),
        (200, "<html>please sign in</html>"),
        (200, {}),
        (200, {"id": 1}),
        (302, ""),
    ],
    ids=str,
)
def test_no_fault_of_the_registry_is_blamed_on_the_record(registry, fault, monkeypatch):
    monkeypatch.setattr(registry_module, "_DOUBT_SECONDS", 0)
    codec, value = codec_of(registry), framed(registry.register("s", record("A", event_id="string")))
    registry.fault = fault
    with pytest.raises(Unavailable):
        codec.decode(value)
    registry.fault = None
    assert codec.decode(value) == {"event_id": "a"}
    registry.fault = fault
    assert codec.decode(value) == {"event_id": "a"}


def test_a_replica_that_has_not_yet_heard_of_a_schema_is_asked_again(registry):
    codec = codec_of(registry)
    with pytest.raises(Unavailable, match="not yet"):
        codec.decode(framed(1))
    registry.register("s", record("A", event_id="string"))
    assert codec.decode(framed(1)) == {"event_id": "a"}


def test_references_are_followed_and_json_schema_is_read_as_json(registry):
    registry.register("money", record("Money", amount="string"))
    references = [{"name": "Money", "subject": "money", "version": 1}]
    avro_id = registry.register("s", record("A", net="Money", gross="Money"), references=references)
    json_id = registry.register("j", {"type": "object"}, schemaType="JSON")
    codec = codec_of(registry)
    assert codec.decode(framed(avro_id, b"\x021\x022")) == {"net": {"amount": "1"}, "gross": {"amount": "2"}}
    assert codec.decode(framed(json_id, b'{"total": 1.10}')) == {"total": Decimal("1.10")}


def test_a_record_that_no_registry_could_help_is_refused_at_once(registry):
    protobuf = registry.register("p", 'syntax = "proto3";', schemaType="PROTOBUF")
    for schema_id, fault in [(protobuf, "only Avro and JSON"), (0, "no registry gives"), (2**31, "no registry gives")]:
        with pytest.raises(Undecodable, match=fault):
            codec_of(registry).decode(framed(schema_id))


def test_a_token_is_sent_over_tls_to_a_trusted_registry_only(tmp_path):
    certificate, key = self_signed(tmp_path, "registry")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    token = {
        "bearer_auth_credentials_source": "STATIC_TOKEN",
        "bearer_auth_token": "s3cret",
        "bearer_auth_logical_cluster": "one",
        "bearer_auth_identity_pool_id": "pool",
    }
    with running_registry(tls) as registry:
        registry.authorization = "Bearer s3cret"
        value = framed(registry.register("s", '"string"'))
        with pytest.raises(Unavailable, match="certificate verify failed"):
            codec_of(registry, **token).decode(value)
        assert registry.requests == []
        assert codec_of(registry, **token, ssl_ca_location=str(certificate)).decode(value) == "a"


@pytest.mark.parametrize(
    ("address", "settings", "cause"),
    [
        ("http://gate:s3cret@{}", {}, "answered 401: Unauthorized; check the credentials"),
        ("http://gate:s3cret/pass@{}", {}, "percent-encoded"),
        ("gate:s3cret@{}", {}, "http:// or https://"),
        ("http://{}", {"basic.auth.user.info": "s3cret"}, "must be in the form"),
        ("http://{}", {"basic.auth.user": "s3cret"}, "Unrecognized properties: basic.auth.user"),
        ("http://{}", {"timeout": "soon"}, "timeout must be a number"),
        ("http://{}", {"ssl.ca.location": "absent.pem"}, "certificate or key file cannot be used"),
    ],
)
def test_a_wrong_setting_names_the_cause_and_no_secret(registry, address, settings, cause):
    registry.authorization = BASIC
    url = address.format(registry.url.removeprefix("http://"))
    with pytest.raises(crossfoot.CrossfootError, match=cause) as failure:
        Codec(registry=RegistrySettings(url, settings)).decode(framed(1))
    assert "s3cret" not in str(failure.value)
