"""Writes unit tests for the shipped rules and has `promtool test rules` run them."""

import json
import re
import subprocess
from itertools import accumulate

import yaml

from tests.support.gate import ROOT
from tests.support.tools import require

RULE_FILES = [ROOT / "helm/rules/recording.yaml", ROOT / "helm/rules/alerts.yaml"]
GROUPS = [group for path in RULE_FILES for group in yaml.safe_load(path.read_text())["groups"]]
RULES = [rule for group in GROUPS for rule in group["rules"]]
ALERTS = {rule["alert"]: rule for rule in RULES if "alert" in rule}
THRESHOLDS = re.findall(r"([0-9.]+) # (\w+)$", "".join(path.read_text() for path in RULE_FILES), re.MULTILINE)
EVER_FIRED = 'group by (alertname) (max_over_time(ALERTS{alertstate="firing", job="crossfoot"}[30d]))'


def series(name, values, pod="a", **labels):
    """`values` is a list, or promtool's own notation: 5+2x3 is 5 7 9 11, and _ is a missed scrape."""
    labels = {"namespace": "finance", "job": "crossfoot", "instance": pod} | labels
    selector = ", ".join(f'{key}="{value}"' for key, value in labels.items())
    return {
        "series": f"{name}{{{selector}}}",
        "values": values if isinstance(values, str) else " ".join(map(str, values)),
    }


def counter(name, increments, **labels):
    return series(name, accumulate(increments, initial=0), **labels)


def fired(*alerts):
    return {EVER_FIRED: {f'{{alertname="Crossfoot{alert}"}}': 1 for alert in alerts}}


def _groups_that_read(inputs):
    """Leaves out the rules that can give nothing, because none of the series that they read exists."""
    names = {each["series"].partition("{")[0] for each in inputs}

    def can_give(rule):
        words = set(re.findall(r"[\w:]+", rule["expr"]))
        return bool(words & (names | {"absent", "absent_over_time", "vector", "ALERTS"}))

    while more := {rule["record"] for rule in RULES if "record" in rule and can_give(rule)} - names:
        names |= more
    return [group | {"rules": list(filter(can_give, group["rules"]))} for group in GROUPS]


def run_promtool(folder, inputs, expected, *, minutes, step_minutes=1):
    """`expected` maps each query to its samples at the end, by their labels."""
    if not any(each["series"].startswith("up{") for each in inputs):
        inputs = [*inputs, series("up", f"1x{minutes // step_minutes}")]
    queries = [
        {
            "expr": query,
            "eval_time": f"{minutes}m",
            "exp_samples": [{"labels": labels, "value": value} for labels, value in samples.items()],
        }
        for query, samples in expected.items()
    ]
    (folder / "rules.yaml").write_text(json.dumps({"groups": _groups_that_read(inputs)}))
    suite = {
        "rule_files": ["rules.yaml"],
        "evaluation_interval": f"{step_minutes}m",
        "group_eval_order": [group["name"] for group in GROUPS],
        "tests": [{"interval": f"{step_minutes}m", "input_series": inputs, "promql_expr_test": queries}],
    }
    (folder / "test.yaml").write_text(json.dumps(suite))
    done = subprocess.run([require("promtool"), "test", "rules", folder / "test.yaml"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
