import json
import subprocess

import pytest
import yaml

from crossfoot.files.policy import load_policy
from crossfoot.kafka.topics import ROLES
from crossfoot.version import VERSION
from tests.deploy.chart import CHART, EVERYTHING, MINIMAL, container_of, helm, only, render
from tests.deploy.promtool import ALERTS, GROUPS, THRESHOLDS
from tests.support.tools import require

SCHEMA = json.loads((CHART / "values.schema.json").read_text())["properties"]
TOKEN = {"name": "review", "key": "token"}

POLICY_FILE = """
[tolerance]
EUR = 0.05
USD = [{ allow = "0.10", up_to = 1000 }, { allow = 1 }]
[checks]
source_missing = "off"
[review]
above = { EUR = 5000000, USD = 12345678.91 }
suppliers = ["Müller & Söhne \\"Nord\\" = 1.0", "{{ .Release.Name }}"]
[second_pass]
deadline_seconds = 120000
[audit]
rate = 0.00001
"""
POLICY_VALUES = {
    "tolerance": {"EUR": 0.05, "USD": [{"allow": "0.10", "up_to": 1000}, {"allow": 1}]},
    "checks": {"source_missing": "off"},
    "review": {
        "above": {"EUR": 5000000, "USD": 12345678.91},
        "suppliers": ['Müller & Söhne "Nord" = 1.0', "{{ .Release.Name }}"],
    },
    "second_pass": {"deadline_seconds": 120000},
    "audit": {"rate": 0.00001},
}


def rules_with(**settings):
    manifests = render(MINIMAL | {"monitoring": {"rules": {"enabled": True, **settings}}})
    return only(manifests, "PrometheusRule")["spec"]["groups"]


@pytest.mark.parametrize("values", [MINIMAL, EVERYTHING], ids=["minimal", "everything"])
def test_it_lints(values):
    done = helm("lint", "--strict", CHART, values=values)
    assert done.returncode == 0, done.stdout


def test_by_default_it_needs_no_custom_resource_and_runs_this_version():
    manifests = render(MINIMAL)
    kinds = {kind for kind, _ in manifests}
    assert kinds == {"StatefulSet", "Service", "ServiceAccount", "ConfigMap", "PodDisruptionBudget"}
    assert container_of(manifests, "StatefulSet")["image"] == f"crossfoot:{VERSION}"


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"kafka": {}}, "set kafka.brokers"),
        ({"kafka": {"brokers": "PLAINTEXT://kafka:9092"}}, "brokers"),
        ({"replicaCount": 3}, "replicaCount"),
        ({"monitoring": {"rules": {"enable": True}}}, "enable"),
        ({"replicas": "two"}, "replicas"),
        ({"image": {"repository": "registry:5000/crossfoot:1.0.0"}}, "repository"),
        ({"topics": {"names": {"accepted": "ledger.in"}}}, "accepted"),
        ({"kafka": {"brokers": "k:1", "settings": {"sasl.password": "x"}}}, "under secretSettings"),
        ({"kafka": {"brokers": "k:1", "secretSettings": {"sasl.password": {"name": "user"}}}}, "key"),
        ({"schemaRegistry": {"url": "https://user:password@registry"}}, "url"),
        ({"policy": {"checks": {"source_missing": False}}}, "source_missing"),
        ({"policy": {"audit": {"rate": 0.1}}, "policyToml": "[audit]"}, "not as both"),
        ({"policy": {"second_pass": {"mode": "all"}}}, "anthropic.apiKey"),
        ({"policyToml": '[second_pass]\nmode = "risky"'}, "anthropic.apiKey"),
        ({"policy": {"second_pass": {"revision": {"mode": "propose"}}}}, "anthropic.apiKey"),
        ({"policy": {"second_pass": {"critic": {"mode": "all"}}}}, "anthropic.apiKey"),
        ({"policyToml": "[audit"}, "not valid TOML"),
        ({"review": {"enabled": True}}, "exactly one of"),
        ({"review": {"enabled": True, "authHeader": "X-Forwarded-Email"}}, "needs a proxy"),
        ({"review": {"enabled": True, "token": TOKEN, "ingress": {"enabled": True}}}, "publicUrl"),
        ({"autoscaling": {"enabled": True, "maxReplicas": 7}, "topics": {"create": True}}, "above topics.partitions"),
        ({"monitoring": {"rules": {"thresholds": {"driftVerdictShift": 5}}}}, "driftVerdictShift"),
        ({"monitoring": {"rules": {"disabledAlerts": ["CrossfootDrift"]}}}, "disabledAlerts"),
        ({"monitoring": {"serviceMonitor": {"enabled": True}}, "networkPolicy": {"enabled": True}}, "metricsFrom"),
    ],
)
def test_it_refuses_a_mistake(mistake, message):
    done = helm("template", "gate", CHART, values=MINIMAL | mistake)
    assert done.returncode == 1
    assert message in done.stderr


def test_the_schema_knows_every_topic_alert_and_threshold():
    rules = SCHEMA["monitoring"]["properties"]["rules"]["properties"]
    assert SCHEMA["topics"]["properties"]["names"]["propertyNames"]["enum"] == list(ROLES)
    assert rules["disabledAlerts"]["items"]["enum"] == list(ALERTS)
    assert rules["thresholds"]["properties"].keys() == {name for _, name in THRESHOLDS}


@pytest.mark.parametrize(
    "values",
    [
        {"policy": POLICY_VALUES},
        {"policyToml": POLICY_FILE},
        {"policyToml": "\ufeff" + POLICY_FILE.replace("\n", "\r\n")},
    ],
    ids=["values", "text", "text saved on Windows"],
)
def test_a_policy_has_the_digest_of_its_file(values, tmp_path):
    (tmp_path / "own.toml").write_text(POLICY_FILE)
    (tmp_path / "rendered.toml").write_text(only(render(MINIMAL | values), "ConfigMap")["data"]["policy.toml"])
    assert load_policy(tmp_path / "rendered.toml").digest == load_policy(tmp_path / "own.toml").digest


def test_the_rules_are_those_of_the_files_narrowed_to_the_release():
    shipped = json.dumps(rules_with(), sort_keys=True)
    widened = shipped.replace(r"job=\"gate-crossfoot\", namespace=\"finance\"", r"job=\"crossfoot\"")
    assert json.loads(widened) == GROUPS
    assert r"job=\"crossfoot\"" not in shipped


def test_alerts_are_tuned_routed_and_switched_off_by_values(tmp_path):
    groups = rules_with(
        thresholds={"driftVerdictShift": 0.125, "backlogOffsets": 2000000},
        disabledAlerts=["CrossfootDown"],
        alertLabels={"team": "payables"},
        runbookUrl="https://wiki.example.com/runbook",
    )
    alerts = {rule["alert"]: rule for group in groups for rule in group["rules"] if "alert" in rule}

    assert alerts.keys() == ALERTS.keys() - {"CrossfootDown"}
    assert alerts["CrossfootExtractorDrift"]["expr"].count(">= 0.125 #") == 2
    assert "> 2000000 #" in alerts["CrossfootBacklog"]["expr"]
    assert alerts["CrossfootStalled"]["labels"] == {"severity": "critical", "team": "payables"}
    assert alerts["CrossfootStalled"]["annotations"]["runbook_url"].endswith("example.com/runbook#crossfootstalled")
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump({"groups": groups}))
    subprocess.run([require("promtool"), "check", "rules", tmp_path / "rules.yaml"], check=True)


def test_the_autoscaler_owns_the_number_of_replicas_and_watches_the_check_stage():
    manifests = render(EVERYTHING)
    trigger = only(manifests, "ScaledObject")["spec"]["triggers"][0]["metadata"]
    assert "replicas" not in only(manifests, "StatefulSet")["spec"]
    assert (trigger["consumerGroup"], trigger["topic"], trigger["lagThreshold"]) == ("eu.check", "ocr.out", "5000")


def test_it_ships_the_dashboard_file():
    data = render(EVERYTHING)["ConfigMap", "gate-crossfoot-dashboard"]["data"]
    assert data == {"crossfoot.json": (CHART / "dashboards/crossfoot.json").read_text()}


def test_long_release_names_give_names_that_fit_and_differ():
    first, second = (set(render(EVERYTHING, release="a" * 52 + end)) for end in "12")
    assert not first & second
    assert max(len(name) for _, name in first) <= 63


def test_with_a_database_no_pod_has_a_state_volume():
    review = {"enabled": True, "access": {"name": "people", "key": "access.toml"}}
    manifests = render(MINIMAL | {"database": {"name": "books", "key": "url"}, "review": review})
    assert "volumeClaimTemplates" not in only(manifests, "StatefulSet")["spec"]
    for kind in ("StatefulSet", "Deployment"):
        assert "state" not in [each["name"] for each in only(manifests, kind)["spec"]["template"]["spec"]["volumes"]]
        variables = {each["name"]: each for each in container_of(manifests, kind)["env"]}
        assert variables["CROSSFOOT_DATABASE"]["valueFrom"]["secretKeyRef"] == {"name": "books", "key": "url"}
