"""The containers of the chart, run as processes with nothing but what the chart gives them."""

import json
import re
import subprocess
import sys
import urllib.request

import pytest

from crossfoot.local.broker import free_port
from tests.deploy.chart import EVERYTHING, as_process, container_of, render
from tests.support.events import invoice
from tests.support.gate import Instance
from tests.support.waiting import wait_for

SECRETS = {"kafka": {"client": "from-a-secret\n"}, "review": {"token": "sixteen-characters-or-more"}}


@pytest.fixture
def manifests(gate):
    return render(
        {
            "kafka": {
                "brokers": gate.brokers,
                "settings": {"consumer.fetch.max.bytes": 52428800, "client.rack": "$(POD_NAME)"},
                "secretSettings": {"consumer.client.id": {"name": "kafka", "key": "client"}},
            },
            "topics": {"prefix": gate.prefix, "create": True, "partitions": 1},
            "timeZone": "Europe/Berlin",
            "policy": {"review": {"above": {"EUR": 1000}}},
            "review": {"enabled": True, "token": {"name": "review", "key": "token"}},
            "replay": {"enabled": True, "since": "30d", "policy": {"review": {"above": {"EUR": 9000}}}, "apply": True},
        }
    )


def test_the_service_the_review_page_and_the_replay_work_together(gate, manifests, tmp_path):
    command, env = as_process(manifests, "StatefulSet", tmp_path / "service", SECRETS)
    assert (env["CROSSFOOT_INSTANCE_ID"], env["CROSSFOOT_KAFKA_CLIENT_RACK"]) == (
        "finance.gate-crossfoot-0",
        "$(POD_NAME)",
    )
    service = Instance("pod", command, env | {"CROSSFOOT_METRICS_HOST": "127.0.0.1"}, tmp_path / "service.log", None)
    gate.callback(service.kill)
    service.wait_until_ready()

    gate.send([invoice("small"), invoice("large", total="2400.00")])
    gate.wait_for_entries(2)
    assert {each.document_id: each.status for each in gate.verdicts()} == {"small": "accept", "large": "review"}
    [group] = gate.cluster.admin.describe_consumer_groups([f"{gate.prefix}.check"]).values()
    assert [member.client_id for member in group.result().members] == ["from-a-secret"]
    assert {service.get(path)[0] for path in probes_of(manifests, "StatefulSet")} == {200}

    command, env = as_process(manifests, "Deployment", tmp_path / "review", SECRETS)
    port = free_port()
    page = subprocess.Popen(command, env=env | {"CROSSFOOT_HOST": "127.0.0.1", "CROSSFOOT_PORT": str(port)})
    gate.callback(page.wait)
    gate.callback(page.kill)
    for path in probes_of(manifests, "Deployment"):
        wait_for(lambda path=path: page.poll() is not None or answers(port, path), path)
    assert page.poll() is None

    command, env = as_process(manifests, "Job", tmp_path / "replay", SECRETS)
    report = json.loads(subprocess.run(command, env=env, stdout=subprocess.PIPE, check=True).stdout)
    assert (report["replayed"], report["changed"], report["applied"]) == (2, 1, 1)
    assert service.stop() == 0


@pytest.mark.parametrize("kind", ["StatefulSet", "Deployment"])
def test_every_variable_is_a_setting_of_its_command(kind):
    behind_a_proxy = {
        "enabled": True,
        "authHeader": "X-Email",
        "trustedProxies": ["10.0.0.0/8"],
        "publicUrl": "https://r",
    }
    container = container_of(render(EVERYTHING | {"review": behind_a_proxy}), kind)
    usage = subprocess.check_output([sys.executable, "-m", "crossfoot", *container["args"], "--help"], text=True)
    ours = {each["name"] for each in container["env"] if re.match("CROSSFOOT_(?!KAFKA_|REGISTRY_)", each["name"])}
    assert ours <= set(re.findall(r"CROSSFOOT_\w+", usage))


def probes_of(manifests, kind):
    container = container_of(manifests, kind)
    return {container[f"{probe}Probe"]["httpGet"]["path"] for probe in ("startup", "liveness", "readiness")}


def answers(port, path):
    try:
        urllib.request.urlopen(f"http://127.0.0.1:{port}{path}", timeout=30).close()
    except OSError:
        return False
    return True
