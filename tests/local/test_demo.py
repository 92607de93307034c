import json
import os
import re
import signal
import subprocess
import sys
import urllib.request

import pytest

from tests.support.events import invoice
from tests.support.gate import ROOT
from tests.support.waiting import wait_for

CROSSFOOT = [sys.executable, "-m", "crossfoot"]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """An environment in which `crossfoot` comes from a wheel, and nothing from the checkout."""
    target = tmp_path_factory.mktemp("site-packages")
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-index", "--no-build-isolation"]
    subprocess.run([*pip, "--no-compile", "--target", target, ROOT], check=True)
    options = {"env": os.environ | {"PYTHONPATH": str(target)}, "cwd": target.parent, "text": True}
    where = subprocess.check_output([sys.executable, "-c", "import crossfoot; print(crossfoot.__file__)"], **options)
    assert where.startswith(str(target))
    return options


def test_the_demo_catches_what_was_misread_and_nothing_that_was_read_right(installed, kafka_classpath):
    result = subprocess.run([*CROSSFOOT, "demo"], capture_output=True, check=True, **installed)
    verdicts = [json.loads(line) for line in result.stdout.splitlines()]
    firsts = [each for each in verdicts if each["decided_by"] == "checks"]
    assert [each["status"] for each in firsts] == [each["metadata"]["expected"] for each in firsts]
    assert len(firsts) == 37
    assert [each["decision_id"] for each in verdicts[-1]["dismissed"]] == ["confirm-polaris-310"]
    (misread,) = (each for each in verdicts if each["document_id"] == "halden-4471")
    assert misread["document"]["total"] == "1248.00"
    assert "12480.00" in [finding["suggestion"] for finding in misread["findings"]]
    assert re.search(r"review +\d+ +\d+\.\d%", result.stderr)


def test_the_demo_takes_a_file_and_can_stay_up(installed, kafka_classpath, tmp_path):
    events, log = tmp_path / "events.jsonl", tmp_path / "log"
    events.write_text(json.dumps(invoice("mine", read_as={"total": "12.00"})) + "\nnot JSON\n")
    with log.open("w") as errors:
        demo = subprocess.Popen(
            [*CROSSFOOT, "demo", events, "--stay"], stdout=subprocess.PIPE, stderr=errors, **installed
        )
    try:
        wait_for(lambda: "Ctrl-C stops" in log.read_text() or demo.poll() is not None)
        address = re.search(r"Review page: +(\S+)", log.read_text())[1]
        assert "mine" in urllib.request.urlopen(address, timeout=60).read().decode()
        demo.send_signal(signal.SIGINT)
        output, _ = demo.communicate(timeout=60)
    finally:
        demo.kill()
    assert [json.loads(line)["status"] for line in output.splitlines()] == ["review", "reject"]
    assert (demo.returncode, "Traceback" in log.read_text()) == (0, False)


def test_verify_runs_from_the_wheel(installed):
    output = subprocess.check_output([*CROSSFOOT, "verify"], input=json.dumps(invoice("a")), **installed)
    assert json.loads(output)["status"] == "accept"


def test_a_missing_file_is_reported_before_kafka_is_started(tmp_path):
    result = subprocess.run([*CROSSFOOT, "demo", tmp_path / "none.jsonl"], capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("\n"), "cannot read" in result.stderr) == (1, 1, True)
