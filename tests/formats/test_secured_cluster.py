"""A real broker with SASL over TLS, topics made by an administrator, and only the ACLs of docs/deployment.md."""

import base64
import json
import os
import subprocess
import sys
import time
import urllib.request
from contextlib import closing
from pathlib import Path
from urllib.parse import urljoin

import pytest

from crossfoot.errors import CrossfootError
from crossfoot.kafka.cluster import Cluster
from crossfoot.kafka.msk import MskIam
from tests.support.certificates import self_signed
from tests.support.events import decision, invoice
from tests.support.gate import Gate
from tests.support.secured import PASSWORD, secured_broker

LENIENT = '[checks]\nsource_missing = "off"'


@pytest.fixture(scope="module")
def secured(kafka_classpath, tmp_path_factory):
    with secured_broker(tmp_path_factory.mktemp("secured")) as broker:
        yield broker


@pytest.fixture
def gate(secured, prefix, tmp_path):
    """The test itself acts as the administrator. The commands that it starts must sign in."""
    with Gate(secured.admin_address, prefix, tmp_path) as gate:
        gate.create_topics(partitions=1)
        gate.brokers = secured.address
        yield gate


@pytest.fixture
def user(secured, prefix):
    return lambda principal, without=None: os.environ | secured.user(prefix, principal, without)


def succeeded(run):
    assert run.returncode == 0, run.stderr
    return [json.loads(line) for line in run.stdout.splitlines()]


def test_each_principal_does_its_work_with_the_documented_acls(gate, user, tmp_path):
    service = gate.start("--log-level", "debug", env=user("service"))
    events = [invoice("a"), invoice("b", event={"source_text": None}), invoice("c", read_as={"currency": None})]
    succeeded(gate.run("send", input=json.dumps(events), env=user("producer")))
    gate.wait_for_entries(3)

    page_user = user("review page")
    review = [sys.executable, "-m", "crossfoot", "review", *gate.options, "--port", "0", "--state-dir", tmp_path]
    page = gate.enter_context(subprocess.Popen([*review, "--reviewer", "ana"], env=page_user, stdout=subprocess.PIPE))
    gate.callback(page.kill)
    url = json.loads(page.stdout.readline())["url"]
    with urllib.request.urlopen(urljoin(url, "/document?id=c")) as answer:
        assert b"4 Quay Road" in answer.read()
    fix = decision(gate.verdicts("review")[1], "correct", {"currency": "EUR"})
    succeeded(gate.run("send", "--to", "decisions", input=json.dumps(fix), env=page_user))
    gate.wait_for_entries(4)

    (tmp_path / "lenient.toml").write_text(LENIENT)
    replay = ["replay", "--policy", tmp_path / "lenient.toml"]
    assert succeeded(gate.run(*replay, env=user("replay")))[0]["changed"] == 1
    assert succeeded(gate.run(*replay, "--apply", env=user("replay --apply")))[0]["applied"] == 1

    booked = succeeded(gate.run("tail", "accept", "--follow", "--limit", 3, env=user("ledger")))
    assert [(each["document_id"], each["decided_by"]) for each in booked] == [
        ("a", "checks"),
        ("c", "reviewer"),
        ("b", "replay"),
    ]
    assert service.stop() == 0
    assert "s3cret" not in service.log_path.read_text()


def test_the_example_ledger_signs_in(secured, gate, tmp_path):
    gate.start(env=os.environ | secured.user(gate.prefix, "service"))
    gate.send([invoice("a")])
    gate.wait_for_entries(1)
    login = secured.user(gate.prefix, "ledger", also=("group", "Read", "ledger"))
    shared = Path(login["CROSSFOOT_KAFKA_CONFIG"]).read_text()
    own = f"# the ledger\nsasl.username = {login['CROSSFOOT_KAFKA_SASL_USERNAME']}\nsasl.password={PASSWORD}\n"
    (tmp_path / "ledger.properties").write_text(shared + own)
    assert gate.ledger("ledger", "--kafka-config", tmp_path / "ledger.properties")["documents"] == 1


def test_a_command_that_is_refused_names_the_cause_and_no_secret(gate, user, tmp_path):
    producer, ledger, (stranger, _) = user("producer"), user("ledger"), self_signed(tmp_path, "stranger")
    gate.send([invoice("a")])
    swapped = ["--topic", f"accept={gate.topics.extractions}", "--topic", f"extractions={gate.topics.accept}"]
    for env, arguments, cause in [
        (producer, ["send", "-X", "sasl.password=s3cret-but-wrong"], "invalid credentials"),
        (producer, ["send", "-X", f"ssl.ca.location={stranger}"], "certificate could not be verified"),
        (None, ["send", "--wait-seconds", 1], "security.protocol"),
        (ledger, ["send"], f"{gate.topics.extractions} does not exist, or this user may not see it"),
        (ledger, ["send", *swapped], "this user lacks Write on its topic"),
        (producer, ["tail", "accept", *swapped], f"this user lacks Read on the topic {gate.topics.extractions}"),
    ]:
        run = gate.run(*arguments, input="{}", env=env)
        assert run.returncode == 1
        assert cause in run.stderr
        assert "s3cret" not in run.stderr
        assert "Traceback" not in run.stderr


@pytest.mark.parametrize(
    ("acl", "cause"),
    [
        (("transactional id", "Write", "*"), "Transactional Id authorization failed"),
        (("group", "Read", "*"), "Group authorization failed"),
        (("topic", "DescribeConfigs", "accept"), "Topic authorization failed"),
        (("topic", "Write", "cases"), "Topic authorization failed"),
    ],
    ids=["transactions", "groups", "settings", "writing"],
)
def test_a_service_that_lacks_an_acl_stops_with_the_cause(gate, user, acl, cause):
    gate.send([invoice("a")])
    service = gate.start(env=user("service", without=acl), wait=False)
    assert service.process.wait(120) == 1
    assert cause in service.log()[-1]["message"]
    assert "s3cret" not in service.log_path.read_text()
    assert gate.verdicts() == []


@pytest.fixture
def aws(monkeypatch, tmp_path):
    """Made-up credentials, and nowhere else to look for any."""
    nowhere = dict.fromkeys(["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"], str(tmp_path / "none"))
    given = {"AWS_ACCESS_KEY_ID": "AKIAMADEUP", "AWS_SECRET_ACCESS_KEY": "made-up", "AWS_EC2_METADATA_DISABLED": "true"}
    for name, value in (nowhere | given).items():
        monkeypatch.setenv(name, value)


def test_the_msk_token_is_signed_for_its_region_and_no_credentials_are_named(aws, monkeypatch):
    with closing(MskIam("eu-west-1")) as signer:
        token, expires = signer(None)
    assert "kafka.eu-west-1.amazonaws.com" in base64.urlsafe_b64decode(token + "==").decode()
    assert 0 < expires - time.time() <= 900
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    with pytest.raises(CrossfootError, match="no usable AWS credentials"):
        MskIam("eu-west-1")


def test_a_client_signs_in_with_the_signers_token_and_renews_it_unpolled(secured, gate, aws, monkeypatch):
    """Only MSK can check AWS's signature, so the signer gives a token that Apache Kafka takes."""
    expiries = []

    def sign(region):
        expiries.append(int(time.time()) + 6)
        parts = {"alg": "none"}, {"sub": "role", "iat": expiries[-1] - 9, "exp": expiries[-1]}
        token = ".".join(base64.urlsafe_b64encode(json.dumps(each).encode()).decode().rstrip("=") for each in parts)
        return f"{token}.", expiries[-1] * 1000

    monkeypatch.setattr("aws_msk_iam_sasl_signer.MSKAuthTokenProvider.generate_auth_token", sign)
    settings = {"ssl.ca.location": str(secured.certificate)}
    cluster = Cluster(secured.address, gate.topics, settings, msk_iam=gate.enter_context(closing(MskIam("eu-west-1"))))
    assert gate.topics.accept in cluster.partition_counts()
    first = max(expiries)
    gate.wait(lambda: time.time() > first and max(expiries) > time.time() + 2, "a new token", 30)
    assert cluster.retry(lambda: cluster.topic_ids([gate.topics.accept]))
