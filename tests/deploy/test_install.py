import json
import shutil

from tests.deploy.chart import CHART, EVERYTHING, MINIMAL, helm
from tests.deploy.kubernetes import ControlPlane
from tests.support.waiting import wait_for

NAMESPACE, NAME = "finance", "gate-crossfoot"
RESTRICTED = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}


def test_it_installs_upgrades_and_rolls_back_where_pods_are_restricted(tmp_path, launch):
    cluster = ControlPlane(tmp_path, launch)
    cluster.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE, "labels": RESTRICTED}})

    def release(*arguments, values=None):
        done = helm(*arguments, "--namespace", NAMESPACE, values=values, kubeconfig=cluster.kubeconfig)
        assert done.returncode == 0, done.stderr
        return done.stderr

    def get(kinds):
        return cluster.get(kinds, NAMESPACE)

    def template():
        return get("statefulsets")[NAME]["spec"]["template"]

    def components():
        return sorted(pod["metadata"]["labels"]["app.kubernetes.io/component"] for pod in get("pods").values())

    assert release("install", "gate", CHART, values=MINIMAL) == ""
    wait_for(lambda: get("pods").keys() == {f"{NAME}-0", f"{NAME}-1"}, "the pods to be admitted")
    assert get("persistentvolumeclaims").keys() == {f"state-{NAME}-0", f"state-{NAME}-1"}
    first = template()

    release("upgrade", "gate", CHART, values=MINIMAL | {"replicas": 3})
    assert template() == first
    wait_for(lambda: len(get("pods")) == 3, "the third pod")
    before = {name: pod["metadata"]["uid"] for name, pod in get("pods").items()}
    for name in before:
        ready = {"type": "Ready", "status": "True", "lastTransitionTime": "2026-01-01T00:00:00Z"}
        patch = json.dumps({"status": {"phase": "Running", "conditions": [ready]}})
        cluster.kubectl("patch", "pod", name, "-n", NAMESPACE, "--subresource=status", "-p", patch).check_returncode()
    release("upgrade", "gate", CHART, values=MINIMAL | {"replicas": 3, "policy": {"audit": {"rate": 0.01}}})
    assert template() != first

    # The rollout waits for the new pod to be ready, which takes 15 s of health.
    wait_for(lambda: get("statefulsets")[NAME]["status"].get("updatedReplicas"), "a new pod")
    assert [pod["metadata"]["uid"] == before[name] for name, pod in get("pods").items()] == [True, True, False]
    probe = template()["spec"]["containers"][0]["readinessProbe"]
    assert (probe["successThreshold"] - 1) * probe["periodSeconds"] >= 15

    assert release("upgrade", "gate", next_version(tmp_path), values=EVERYTHING) == ""
    wait_for(lambda: {"replay", "review", "service"} == set(components()), "the other pods to be admitted")
    release("upgrade", "gate", CHART, values=EVERYTHING | {"replay": {"enabled": True, "since": "7d"}})
    assert len(get("jobs")) == 1

    release("rollback", "gate", "1")
    assert template() == first
    assert get("statefulsets")[NAME]["spec"]["replicas"] == 2
    assert get("configmaps")[f"{NAME}-policy"]["data"] == {"policy.toml": ""}
    assert not get("deployments,jobs,ingresses,networkpolicies,prometheusrules,servicemonitors,scaledobjects")

    as_root = MINIMAL | {"podSecurityContext": {"runAsNonRoot": False, "runAsUser": 0}}
    assert "would violate PodSecurity" in release("upgrade", "gate", CHART, values=as_root)


def next_version(folder):
    """A later release must change no immutable field."""
    chart = shutil.copytree(CHART, folder / "next")
    text = (chart / "Chart.yaml").read_text()
    (chart / "Chart.yaml").write_text(
        text.replace("\nversion: ", "\nversion: 9").replace('appVersion: "', 'appVersion: "9')
    )
    return chart
