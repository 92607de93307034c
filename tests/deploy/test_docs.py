"""The pages on operations say what the service, the rules and the chart do."""

import re

import pytest
import yaml

from crossfoot.kafka.cluster import Cluster
from crossfoot.policy import Policy
from crossfoot.service.metrics import MAX_EXTRACTORS
from crossfoot.service.running import Service, Settings
from tests.deploy.chart import CHART, helm
from tests.deploy.promtool import ALERTS, RULES, THRESHOLDS
from tests.support.gate import ROOT

RUNBOOK, DEPLOYMENT = ((ROOT / f"docs/{name}.md").read_text() for name in ("runbook", "deployment"))
FIRST_VALUES, *FURTHER_VALUES = re.findall(r"```yaml\n(.*?)```", DEPLOYMENT, re.DOTALL)


def test_every_metric_is_listed_with_its_type_and_labels(tmp_path):
    metrics = Service(Settings(Cluster("never-asked:9092"), Policy(), tmp_path)).metrics
    metrics.of_stage("check")
    exported = {
        family.name + "_total" * (family.type == "counter"): (family.type, family.samples[0].labels.keys() - {"le"})
        for family in metrics.registry.collect()
        if family.name.startswith("crossfoot_")
    }
    rows = re.findall(r"^\| `(crossfoot_\w+)(?:\{(.+?)\})?` \| (\w+) \|", RUNBOOK, re.MULTILINE)
    assert {name: (kind, set(re.findall(r"\w+", labels))) for name, labels, kind in rows} == exported
    assert f"the first {MAX_EXTRACTORS} names" in RUNBOOK


def test_every_recorded_series_is_listed():
    listed = re.findall(r"^\| `(job:\S+)` \|", RUNBOOK, re.MULTILINE)
    assert set(listed) == {rule["record"] for rule in RULES if "record" in rule}


def test_every_alert_links_to_its_entry_in_the_runbook():
    entries = dict(re.findall(r"^### (\w+)\n\n(\w+)\.", RUNBOOK, re.MULTILINE))
    assert entries == {name: rule["labels"]["severity"].capitalize() for name, rule in ALERTS.items()}
    for name, rule in ALERTS.items():
        assert rule["annotations"]["runbook"] == f"docs/runbook.md#{name.lower()}"


def test_the_runbook_has_every_threshold_with_its_default():
    listed = re.findall(r"^\| `(\w+)` \| ([0-9.]+) \|", RUNBOOK, re.MULTILINE)
    assert set(listed) == {(name, default) for default, name in THRESHOLDS}


@pytest.mark.parametrize("further", FURTHER_VALUES, ids=lambda text: text.partition(":")[0])
def test_the_chart_takes_each_example(further, tmp_path):
    (tmp_path / "first.yaml").write_text(FIRST_VALUES)
    done = helm("template", "crossfoot", CHART, "--values", tmp_path / "first.yaml", values=yaml.safe_load(further))
    assert done.returncode == 0, done.stderr
