"""A real Prometheus on loopback, with the Compose file's configuration and the shipped rules."""

import copy
import json
import subprocess
import time
import urllib.parse
import urllib.request

import yaml

from crossfoot.local.broker import free_port
from tests.deploy.promtool import GROUPS
from tests.support.gate import ROOT
from tests.support.tools import require
from tests.support.waiting import wait_for

COMPOSE = yaml.safe_load((ROOT / "compose.yaml").read_text())
DASHBOARD = json.loads((ROOT / "helm/dashboards/crossfoot.json").read_text())
PANELS = [panel for panel in DASHBOARD["panels"] if panel["type"] != "row"]


class Prometheus:
    """Only the pace differs from what is shipped: every interval and every `for` is a second or less."""

    def __init__(self, folder, launch, ports):
        config = yaml.safe_load(COMPOSE["configs"]["prometheus"]["content"])
        config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
        config["scrape_configs"][0]["static_configs"][0]["targets"] = [f"127.0.0.1:{port}" for port in ports]
        (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
        (folder / "rules").mkdir()
        (folder / "rules/all.yaml").write_text(yaml.safe_dump({"groups": list(map(_hurried, GROUPS))}))
        self._address = f"127.0.0.1:{free_port()}"
        launch(
            require("prometheus"),
            "--config.file=prometheus.yml",
            "--storage.tsdb.path=data",
            f"--web.listen-address={self._address}",
        )
        wait_for(self._is_ready, f"Prometheus: see {folder}")

    def ask(self, path, **parameters):
        url = f"http://{self._address}/api/v1/{path}?{urllib.parse.urlencode(parameters)}"
        with urllib.request.urlopen(url, timeout=30) as response:
            return json.load(response)["data"]

    def values(self, query):
        return [float(sample["value"][1]) for sample in self.ask("query", query=query)["result"]]

    def _is_ready(self):
        try:
            return self.values("vector(1)")
        except OSError:
            return False


def give_a_past(folder, shares, days=4):
    """Stores what the rules would have recorded of these shares of verdicts, up to three hours ago."""
    end = int(time.time()) // 900 * 900 - 3 * 3600
    moments = range(end - days * 86400, end, 900)
    labels = 'namespace="compose",job="crossfoot",scope="service"'
    lines = [
        f'job:crossfoot_outcomes:{name}{{{labels},outcome="{outcome}"}} {share * scale} {moment}'
        for name, scale in (("increase1h", 500), ("share", 1))
        for outcome, share in shares.items()
        for moment in moments
    ]
    (folder / "past.txt").write_text("\n".join([*lines, "# EOF\n"]))
    command = [require("promtool"), "tsdb", "create-blocks-from", "--max-block-duration=200h", "openmetrics"]
    subprocess.run([*command, "past.txt", "data"], cwd=folder, check=True, capture_output=True)


def _hurried(group):
    group = copy.deepcopy(group) | {"interval": "1s"}
    for rule in group["rules"]:
        if "for" in rule:
            rule["for"] = "1s"
    return group
