import json
import os
import pty
import subprocess
import sys

from tests.support.events import invoice

VERIFY = [sys.executable, "-m", "crossfoot", "verify"]


def test_each_line_gets_a_verdict_in_order(tmp_path):
    lines = [invoice("a"), invoice("b", read_as={"currency": None}), "cut", invoice("c", event={"source_text": None})]
    (tmp_path / "events").write_text("\n".join(map(json.dumps, lines)).replace('"cut"', '{"cut'))
    (tmp_path / "policy").write_text('[checks]\nsource_missing = "off"')
    env = os.environ | {"CROSSFOOT_POLICY": str(tmp_path / "policy")}
    run = subprocess.run([*VERIFY, tmp_path / "events"], capture_output=True, text=True, env=env)
    verdicts = [(each["document_id"], each["status"]) for each in map(json.loads, run.stdout.splitlines())]
    assert verdicts == [("a", "accept"), ("b", "review"), ("line 3", "reject"), ("c", "accept")]
    assert run.returncode == 0
    assert "line 3 is not valid JSON" in run.stderr
    assert "4 verdicts: 2 accept (50%), 1 review (25%), 1 reject (25%)" in run.stderr


def test_a_line_of_standard_input_is_answered_before_the_next_is_sent():
    with subprocess.Popen(VERIFY, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        for line, status in [("junk", "reject"), (json.dumps(invoice("a")), "accept")]:
            process.stdin.write(line.encode() + b"\n")
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["status"] == status


def test_a_terminal_gets_words_and_none_of_the_events_control_codes():
    screen, terminal = pty.openpty()
    event = invoice("a\x1b]0;owned\x07[red]", number="1", read_as={"currency": None})
    subprocess.run(VERIFY, input=json.dumps(event).encode(), stdout=terminal, stderr=terminal, check=True)
    shown = os.read(screen, 10_000).decode()
    os.close(screen)
    os.close(terminal)
    assert r"a\x1b]0;owned\x07[red]" in shown
    assert "required_missing" in shown


def test_a_missing_file_gives_one_line_and_a_failure(tmp_path):
    run = subprocess.run([*VERIFY, "absent.jsonl"], capture_output=True, text=True, cwd=tmp_path)
    assert (run.returncode, run.stderr) == (1, "crossfoot: cannot read absent.jsonl: No such file or directory\n")
