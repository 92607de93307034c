"""Renders the chart, and runs a container of it as a process."""

import os
import re
import subprocess
import sys
from tempfile import TemporaryDirectory

import yaml

from tests.support.gate import ROOT
from tests.support.tools import require

CHART = ROOT / "helm"
MINIMAL = yaml.safe_load((CHART / "ci/minimal-values.yaml").read_text())
EVERYTHING = yaml.safe_load((CHART / "ci/everything-values.yaml").read_text())


def helm(*arguments, values=None, kubeconfig=os.devnull):
    """Never sees the developer's own clusters."""
    command = [require("helm"), *map(str, arguments), *(["--values", "-"] if values is not None else [])]
    with TemporaryDirectory() as home:
        env = {"KUBECONFIG": str(kubeconfig), "HOME": home}
        return subprocess.run(command, input=yaml.safe_dump(values), env=env, capture_output=True, text=True)


def render(values, release="gate", namespace="finance"):
    """The manifests, by kind and name."""
    done = helm("template", release, CHART, "--namespace", namespace, values=values)
    assert done.returncode == 0, done.stderr
    return {(each["kind"], each["metadata"]["name"]): each for each in yaml.safe_load_all(done.stdout) if each}


def only(manifests, kind):
    [found] = [manifest for (each, _), manifest in manifests.items() if each == kind]
    return found


def container_of(manifests, kind):
    return only(manifests, kind)["spec"]["template"]["spec"]["containers"][0]


def as_process(manifests, kind, folder, secrets):
    """What a kubelet would start, with the volumes under `folder`: the command and its variables."""
    pod, container = only(manifests, kind)["spec"]["template"]["spec"], container_of(manifests, kind)
    volumes = {volume["name"]: volume for volume in pod["volumes"]}
    mounts = {mount["mountPath"]: mount["name"] for mount in container["volumeMounts"]}
    for path, name in mounts.items():
        target = folder / path.lstrip("/")
        target.mkdir(parents=True)
        for file, text in _files(volumes.get(name, {}), manifests, secrets).items():
            (target / file).parent.mkdir(exist_ok=True)
            (target / file).write_text(text)
    env = {}

    def resolve(text):
        text = re.sub(r"\$\$|\$\((\w+)\)", lambda match: env[match[1]] if match[1] else "$", text)
        return re.sub(rf"(^|=)({'|'.join(mounts)})", lambda match: f"{match[1]}{folder}{match[2]}", text)

    for variable in container["env"]:
        if secret := variable.get("valueFrom", {}).get("secretKeyRef"):
            env[variable["name"]] = secrets[secret["name"]][secret["key"]]
        elif "valueFrom" in variable:
            env[variable["name"]] = only(manifests, kind)["metadata"]["name"] + "-0"
        else:
            env[variable["name"]] = resolve(variable["value"])
    return [sys.executable, "-m", "crossfoot", *map(resolve, container["args"])], env


def _files(volume, manifests, secrets):
    if "configMap" in volume:
        return manifests["ConfigMap", volume["configMap"]["name"]]["data"]
    sources = [source["secret"] for source in volume.get("projected", {}).get("sources", [])]
    return {item["path"]: secrets[source["name"]][item["key"]] for source in sources for item in source["items"]}
