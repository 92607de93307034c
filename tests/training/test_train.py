import json
import tomllib

import pytest

import crossfoot
from tests.support.command import crossfoot as command
from tests.synthetic import labelled_events

# No label names either party, and the buyer always stands first.
PAGE = "{buyer} Ltd\n4 Quay Road, Cork\n\nTotal 60.00 EUR\n\n{supplier} Ltd\n9 Mill Street, Cork"
NAMES = ["Tern", "Gull", "Auk", "Skua", "Petrel", "Fulmar", "Gannet", "Puffin", "Heron", "Curlew", "Dunlin", "Plover"]


def event(supplier, buyer, read_as=None):
    extraction = {"supplier_name": f"{read_as or supplier} Ltd", "total": "60.00"}
    extraction["customer_name"] = f"{supplier if read_as == buyer else buyer} Ltd"
    return {"event_id": supplier + buyer, "source_text": PAGE.format(**locals()), "extraction": extraction}


def lines(events):
    return "".join(json.dumps(each | {"label": {"correct": True}}) + "\n" for each in events)


def lead(policy, read_as):
    return float(crossfoot.verify(event("Osprey", "Merlin", read_as), policy).evidence["supplier_name"].lead)


def test_own_weights_learn_a_layout_and_change_the_policys_digest(tmp_path):
    examples = lines(event(one, other) for one in NAMES for other in NAMES if one != other)
    done = command("train", "--output", tmp_path / "ours.toml", stdin=examples)
    (report,) = (each for each in json.loads(done.stdout)["fields"] if each["field"] == "supplier_name")
    assert (report["pages"], report["layouts"]) == (132, 12)
    assert report["held_out"]["false_alarms"] == 0
    (tmp_path / "policy.toml").write_text('[evidence]\nweights = "ours.toml"')
    policy, default = crossfoot.load_policy(tmp_path / "policy.toml"), crossfoot.load_policy()
    assert policy.digest != default.digest
    assert lead(default, "Osprey") < 0 < lead(default, "Merlin")
    assert lead(policy, "Osprey") > 0 > lead(policy, "Merlin")


def test_the_same_events_give_the_same_file(tmp_path):
    examples = lines(labelled_events(range(30), ()))
    for seed in "12":
        assert command("train", "--output", tmp_path / seed, stdin=examples, PYTHONHASHSEED=seed).returncode == 0
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()
    assert tomllib.loads((tmp_path / "1").read_text())["format_version"] == 1


def test_too_few_layouts_write_nothing(tmp_path):
    done = command("train", "--output", tmp_path / "ours.toml", stdin=lines([event("Tern", "Gull")]))
    assert "at least 4 suppliers or layouts" in done.stderr
    assert (done.returncode, list(tmp_path.iterdir())) == (1, [])


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (None, "cannot read the file of weights .*ours.toml"),
        ("[total", "the file of weights .*ours.toml is not valid TOML"),
        ("format_version = 2", "evidence.weights.format_version"),
        ("[totl]", 'did you mean "total"'),
    ],
)
def test_a_file_of_weights_that_cannot_be_used_is_refused(tmp_path, weights, message):
    (tmp_path / "policy.toml").write_text('[evidence]\nweights = "ours.toml"')
    if weights:
        (tmp_path / "ours.toml").write_text(weights)
    with pytest.raises(crossfoot.CrossfootError, match=message):
        crossfoot.load_policy(tmp_path / "policy.toml")
