"""The least accuracy, on generated documents to which the weights were not fitted."""

from collections import Counter

from crossfoot import verify
from tests.synthetic import labelled_events

UNSEEN = range(7000, 7150)
# An order or a customer is stopped only by its own label, so most other codes and many other names pass as one.
WEAKEST = {"order_is_other_code": 0.2, "customer_is_other_name": 0.55}


def test_few_false_alarms_and_most_mistakes_caught():
    false_alarms, tried, caught = 0, Counter(), Counter()
    for event in labelled_events(UNSEEN):
        kind = event["label"].get("error_class")
        if kind is None:
            is_accepted = verify(event).status == "accept"
            false_alarms += not is_accepted
        elif is_accepted:
            tried[kind] += 1
            caught[kind] += verify(event).status != "accept"
    rates = {kind: caught[kind] / tried[kind] for kind in tried}
    assert false_alarms <= 0.07 * len(UNSEEN)
    assert {kind: rate for kind, rate in rates.items() if rate < WEAKEST.get(kind, 0.75)} == {}
    others = [rate for kind, rate in rates.items() if kind not in WEAKEST]
    assert sum(others) / len(others) >= 0.94, rates
