"""Two replicas of the real service, a real Prometheus, and an extractor that begins to lose digits."""

import math
import re
from string import Template

from tests.deploy.prometheus import DASHBOARD, PANELS, Prometheus, give_a_past
from tests.deploy.promtool import RULES
from tests.support.events import decision, invoice
from tests.support.model_server import ModelServer

POLICY = '[second_pass]\nmode = "all"\n[audit]\nrate = 1'
READINGS = 'sum(crossfoot_first_verdicts_total{extractor="v1"})'
DRIFT = 'job:crossfoot_outcomes:drift{scope="service", outcome="review"}'


def invoices(numbers, misread_every):
    for number in numbers:
        envelope = {"tenant": f"buyer-{number % 7}", "extractor": "v1"}
        misread = {"total": "1248.00"} if number % misread_every == 0 else {}
        yield invoice(
            f"d{number}", total="12480.00", read_as=misread, event=envelope, supplier_name=f"Mill {number} Ltd"
        )


def test_a_degrading_extractor_fires_the_drift_alert_and_fills_the_dashboard(gate, tmp_path, launch):
    model = gate.enter_context(ModelServer())
    replicas = [gate.start(name=name, policy=POLICY, env=model.env, wait=False) for name in "ab"]
    give_a_past(tmp_path, {"accept": 0.9, "review": 0.1, "reject": 0})
    prometheus = Prometheus(tmp_path, launch, [replica.port for replica in replicas])
    gate.wait(lambda: prometheus.values('crossfoot_register_partitions{state="ready"}') == [1, 1], "a partition each")

    # A new extractor's series is born at its first count, which increase() cannot see.
    gate.send(invoices(range(1, 8), misread_every=10))
    gate.wait(lambda: prometheus.values(READINGS) == [7], "the first scrape of the extractor")
    gate.send(invoices(range(8, 78), misread_every=10))
    gate.wait(lambda: prometheus.values(READINGS) == [77] and prometheus.values(DRIFT) == [0], "a share in its range")
    assert not prometheus.values('count_over_time(ALERTS{alertname="CrossfootVerdictDrift"}[1h])')

    gate.send(invoices(range(100, 150), misread_every=1))
    [alert] = gate.wait(lambda: firing(prometheus, "CrossfootVerdictDrift"), "the drift alert")
    assert re.search(r"go to review is [\d.]+ points above its usual range", alert["annotations"]["description"])
    assert all(replica.metric("crossfoot_verdicts_total", verdict="review") for replica in replicas)

    gate.wait_for_entries(127)
    review, booking = gate.verdicts("review")[0], gate.verdicts("accept")[0]
    gate.send([decision(review, "confirm", override="agreed by phone"), decision(booking, "void")], to="decisions")
    for panel in PANELS:
        for target in panel["targets"]:
            query = Template(target["expr"]).substitute(variables_from(prometheus))
            gate.wait(lambda query=query: any(map(math.isfinite, prometheus.values(query))), f"data for {query}", 60)

    assert {rule["health"] for group in prometheus.ask("rules")["groups"] for rule in group["rules"]} == {"ok"}
    read = {name for rule in RULES for name in re.findall(r"([\w:]+)\{", rule["expr"])}
    assert read <= set(prometheus.ask("label/__name__/values"))


def firing(prometheus, name):
    alerts = prometheus.ask("alerts")["alerts"]
    return [alert for alert in alerts if (alert["labels"]["alertname"], alert["state"]) == (name, "firing")]


def variables_from(prometheus):
    """As Grafana would choose them."""
    chosen = {"__rate_interval": "1m"}
    for variable in DASHBOARD["templating"]["list"]:
        if asked := re.fullmatch(r"label_values\((.+), (\w+)\)", variable["query"]):
            selector = Template(asked[1]).substitute(chosen)
            [chosen[variable["name"]]] = prometheus.ask(f"label/{asked[2]}/values", **{"match[]": selector})
        else:
            chosen[variable["name"]] = variable["query"]
    return chosen
