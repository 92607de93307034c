"""Where Kafka's settings come from, and which wins."""

import logging

import pytest

from crossfoot.cli.connection import connected
from crossfoot.errors import CrossfootError


@pytest.fixture
def settings(tmp_path):
    """What a command is given for a file's content and the values of `-X`."""

    def settings(content, *flags):
        path, given = tmp_path / "kafka.properties", []
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        unused = dict.fromkeys(["topic", "schema_registry", "registry", "msk_iam", "database"])
        command = connected(lambda cluster: given.append(cluster.settings))
        command(brokers="127.0.0.1:1", topic_prefix="p", kafka=flags, kafka_config=path, wait_seconds=0, **unused)
        return given[0]

    return settings


def test_a_flag_wins_over_a_variable_and_a_variable_over_the_file(settings, monkeypatch, tmp_path):
    (tmp_path / "password").write_bytes(b"\xef\xbb\xbf p=ss #1 \r\n")
    monkeypatch.setenv("CROSSFOOT_KAFKA_SASL_PASSWORD_FILE", str(tmp_path / "password"))
    monkeypatch.setenv("CROSSFOOT_KAFKA_SASL_USERNAME", "variable")
    content = "\ufeff# ours\r\n\r\n client.id = a=b#c \r\nsasl.password=file\r\nsasl.username=file"
    assert settings(content, "sasl.username=flag") == {
        "client.id": "a=b#c",
        "sasl.password": " p=ss #1 ",
        "sasl.username": "flag",
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("client.id=a\nsasl.password: s3cret", "line 2 of .* is not of the form KEY=VALUE"),
        ("sasl.password: s3cret==", "line 1 of .* is not of the form KEY=VALUE"),
        ("sasl.password=s3cret".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_broken_file_is_refused_without_quoting_it(settings, content, cause):
    with pytest.raises(CrossfootError, match=cause) as failure:
        settings(content)
    assert "s3cret" not in str(failure.value)


def test_a_command_that_needs_kafka_refuses_empty_brokers():
    unused = dict.fromkeys(["topic", "kafka", "kafka_config", "schema_registry", "registry", "msk_iam", "database"])
    with pytest.raises(CrossfootError, match="--brokers is empty"):
        connected(lambda cluster: None)(brokers=" ", topic_prefix="p", wait_seconds=1, **unused)


def test_a_secret_file_that_is_missing_is_named(settings, monkeypatch, tmp_path):
    monkeypatch.setenv("CROSSFOOT_KAFKA_SASL_PASSWORD_FILE", str(tmp_path / "absent"))
    with pytest.raises(CrossfootError, match=r"cannot read .*absent: No such file"):
        settings("")


def test_a_failure_that_a_client_repeats_is_logged_once_in_ten_seconds(caplog):
    for seconds, broker in [(0, "a"), (1, "a"), (2, "b"), (3, "a"), (11, "a")]:
        fields = {"name": "librdkafka", "levelno": logging.ERROR, "msg": f"FAIL {broker}", "created": seconds}
        logging.getLogger("librdkafka").handle(logging.makeLogRecord(fields))
    assert caplog.messages == ["FAIL a", "FAIL b", "FAIL a"]
