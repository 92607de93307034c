"""What can be told without Grafana. test_monitoring.py runs the queries."""

import re

from tests.deploy.prometheus import COMPOSE, DASHBOARD, PANELS
from tests.support.gate import ROOT

COLUMNS, ROWS_ON_A_SCREEN = 24, 25


def test_it_asks_its_four_questions_in_order():
    rows = sorted((each for each in DASHBOARD["panels"] if each["type"] == "row"), key=lambda row: row["gridPos"]["y"])
    assert [row["title"].split()[-1] for row in rows] == ["healthy?", "drifting?", "reviewers?", "cost?"]


def test_its_panels_tile_one_screen():
    places = [panel["gridPos"] for panel in DASHBOARD["panels"]]
    cells = [(at["x"] + x, at["y"] + y) for at in places for x in range(at["w"]) for y in range(at["h"])]
    assert sorted(cells) == [(x, y) for x in range(COLUMNS) for y in range(ROWS_ON_A_SCREEN)]


def test_every_query_keeps_to_the_chosen_installation():
    for panel in PANELS:
        assert panel["datasource"]["uid"] == "${datasource}"
        for target in panel["targets"]:
            selectors = re.findall(r"(?:crossfoot_[\w:]+|ALERTS|\bup\b)(\{.*?\})?", target["expr"])
            assert selectors
            assert all(each.startswith('{namespace="$namespace", job="$job"') for each in selectors), panel["title"]


def test_compose_mounts_the_rules_and_the_dashboard_of_the_chart():
    volumes = [volume for service in COMPOSE["services"].values() for volume in service.get("volumes", [])]
    folders = [ROOT / volume.partition(":")[0] for volume in volumes if volume.startswith("./")]
    assert folders == [ROOT / "helm/rules", ROOT / "helm/dashboards"]
    assert all(any(folder.iterdir()) for folder in folders)
