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
    release("upgrade", "gate", CHART, values=MINIMAL | {"policy": {"audit": {"rate": 0.01}}})
    assert template() != first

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
