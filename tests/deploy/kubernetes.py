"""A real Kubernetes control plane on loopback. It has no node, so pods are admitted and never run."""

import json
import secrets
import subprocess

from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from crossfoot.local.broker import free_port
from tests.support.tools import require
from tests.support.waiting import wait_for

CUSTOM_KINDS = {"ServiceMonitor": "monitoring.coreos.com/v1", "PrometheusRule": "monitoring.coreos.com/v1"}
CUSTOM_KINDS["ScaledObject"] = "keda.sh/v1alpha1"


class ControlPlane:
    def __init__(self, folder, launch):
        self.kubeconfig = folder / "kubeconfig"
        port, token = free_port(), secrets.token_hex()
        key = ec.generate_private_key(ec.SECP256R1())
        (folder / "key").write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption()))
        (folder / "tokens").write_text(f"{token},admin,1,system:masters\n")
        self.kubeconfig.write_text(json.dumps(_kubeconfig(port, token)))
        launch(
            require("kube-apiserver"),
            f"--etcd-servers={_start_etcd(launch)}",
            f"--secure-port={port}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--watch-cache=false",
            "--cert-dir=certs",
            "--token-auth-file=tokens",
            "--authorization-mode=RBAC",
            "--service-account-issuer=test",
            "--service-account-key-file=key",
            "--service-account-signing-key-file=key",
            "--service-cluster-ip-range=10.96.0.0/24",
        )
        wait_for(lambda: self.kubectl("get", "--raw=/readyz").returncode == 0, f"the API server: see {folder}")
        launch(
            require("kube-controller-manager"),
            "--kubeconfig=kubeconfig",
            "--secure-port=0",
            "--leader-elect=false",
            "--flex-volume-plugin-dir=plugins",
            "--controllers=statefulset,deployment,replicaset,job",
        )
        self.create(*(_definition(kind, api) for kind, api in CUSTOM_KINDS.items()))
        # The API server connects to etcd for a custom kind when it is first asked for one, which can take a while.
        listing = "get", ",".join(CUSTOM_KINDS), "--request-timeout=10s"
        wait_for(lambda: self.kubectl(*listing).returncode == 0, f"the custom kinds: see {folder}")

    def kubectl(self, *arguments, stdin=None):
        command = [require("kubectl"), f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self.kubeconfig}.cache"]
        return subprocess.run([*command, *arguments], input=stdin, env={}, capture_output=True, text=True)

    def create(self, *items):
        done = self.kubectl("create", "-f-", stdin=json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))
        assert done.returncode == 0, done.stderr

    def get(self, kinds, namespace):
        items = json.loads(self.kubectl("get", kinds, "--namespace", namespace, "--output=json").stdout)["items"]
        return {item["metadata"]["name"]: item for item in items}


def _start_etcd(launch):
    clients, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    launch(
        require("etcd"),
        "--unsafe-no-fsync",
        f"--listen-client-urls={clients}",
        f"--advertise-client-urls={clients}",
        f"--listen-peer-urls={peers}",
        f"--initial-advertise-peer-urls={peers}",
        f"--initial-cluster=default={peers}",
    )
    return clients


def _kubeconfig(port, token):
    cluster = {"server": f"https://127.0.0.1:{port}", "certificate-authority": "certs/apiserver.crt"}
    return {
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }


def _definition(kind, api):
    """Stands in for an operator's own, and takes any content."""
    (group, version), plural = api.split("/"), f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
        },
    }
