"""The least accuracy, on generated documents to which the weights were not fitted."""

from collections import Counter

from crossfoot import verify
from crossfoot.synthetic import labelled_events

UNSEEN = range(7000, 7150)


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
    assert min(rates.values()) >= 0.75, rates
    assert sum(rates.values()) / len(rates) >= 0.94, rates
