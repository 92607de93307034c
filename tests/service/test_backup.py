"""Backup and restore, on a real broker."""

import gzip
import json
import stat
from datetime import UTC, datetime

import pytest

from crossfoot.books.backup import Backup, Preamble, SavedEntry, write_backup
from crossfoot.errors import CrossfootError
from crossfoot.service.storage.restore import restore_books
from tests.support.events import decision, invoice
from tests.support.operator import copy_topics, delete, expire, make_again

LENIENT = '[checks]\nsource_missing = "off"\n'


def twin_of(event):
    return event | {"document_id": f"twin-of-{event['document_id']}"}


def succeeded(result):
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def send_each(gate, events):
    """In a transaction each, so that markers stand between the cases."""
    for event in events:
        count = len(gate.journal())
        gate.send([event])
        gate.wait_for_entries(count + 1)


def test_books_that_are_restored_under_another_prefix_go_on_as_they_would_have(gate, other_gate, tmp_path):
    booked = [invoice(f"d{number}", event={"tenant": f"t{number % 5}"}) for number in range(20)]
    gate.send([*booked, invoice("misread", read_as={"total": "12.00"}), invoice("bare", event={"source_text": None})])
    gate.start()
    gate.wait_for_entries(22)
    misread = next(each for each in gate.verdicts("review") if each.document_id == "misread")
    path = tmp_path / "books.gz"
    assert succeeded(gate.run("backup", path)).items() >= {"entries": 22, "without_case": 0}.items()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert "exists" in gate.run("backup", path).stderr
    assert "the service is running" in gate.run("restore", path).stderr

    restored = other_gate.run("restore", "--create-topics", "--partitions", 3, path)
    assert succeeded(restored)["entries"] == 22
    assert "send again every reading since then" in restored.stderr
    assert "never overwrites books" in other_gate.run("restore", path).stderr

    other_gate.start()
    other_gate.send([booked[0], *map(twin_of, booked)])
    other_gate.send([decision(misread, "correct", {"total": "120.00"})], to="decisions")
    other_gate.wait_for_entries(44)
    assert {each.findings[0].check for each in other_gate.verdicts("review")} == {"duplicate"}
    assert len(other_gate.verdicts("review")) == 20
    (tmp_path / "lenient.toml").write_text(LENIENT)
    succeeded(other_gate.run("replay", "--policy", tmp_path / "lenient.toml", "--apply"))
    assert sorted(each.document_id for each in other_gate.verdicts("accept")) == ["bare", "misread"]
    story = succeeded(other_gate.run("explain", "d7"))
    assert (story["steps"][0]["event"], None in story["policies"].values()) == (booked[7], False)


def test_what_the_ledger_was_told_since_the_backup_is_not_forgotten(gate, tmp_path):
    gate.create_topics(partitions=1)
    service = gate.start()
    early, late, reviewed = invoice("early"), invoice("late"), invoice("reviewed", event={"source_text": None})
    send_each(gate, [early])
    succeeded(gate.run("backup", tmp_path / "books.gz"))
    send_each(gate, [late, reviewed])
    voided = decision(gate.verdicts("accept")[0], "void")
    gate.send([decision(gate.verdicts("review")[0], "confirm"), voided], to="decisions")
    gate.wait_for_entries(5)
    assert service.stop() == 0

    delete(gate, "journal", "cases")
    assert succeeded(gate.run("restore", "--create-topics", tmp_path / "books.gz"))["later_bookings"] == 3
    service.launch()
    gate.send([early, late, reviewed, twin_of(late), twin_of(reviewed)])
    entries = gate.wait_for_entries(9)[4:]
    assert [entry.result for entry in entries[:3]] == ["repeated"] * 3
    assert all(entry.verdict.checks["duplicate"] == "failed" for entry in entries[3:])
    assert len(gate.verdicts("accept")) == 4
    assert succeeded(gate.run("explain", "early"))["standing"] == "voided"
    assert list(service.state_dir.rglob("before-restore-*/0.sqlite"))


def test_a_second_restore_keeps_what_was_booked_and_discarded_since_the_first(gate, other_gate, tmp_path):
    gate.create_topics(partitions=1)
    succeeded(gate.run("backup", tmp_path / "books.gz"))
    succeeded(other_gate.run("restore", "--create-topics", tmp_path / "books.gz"))
    service, booked = other_gate.start(), invoice("booked")
    send_each(other_gate, [booked, twin_of(booked)])
    answers = [
        decision(other_gate.verdicts("review")[0], "discard"),
        *(decision(other_gate.verdicts("accept")[0], "void") for _ in range(2)),  # the last copy is refused once
    ]
    other_gate.send(answers, to="decisions")
    other_gate.wait_for_entries(5)
    assert service.stop() == 0

    delete(other_gate, "journal", "cases")
    assert succeeded(other_gate.run("restore", "--create-topics", tmp_path / "books.gz"))["later_bookings"] == 3
    service.launch()
    other_gate.send([booked, twin_of(booked)])
    again, twin = other_gate.wait_for_entries(5)[3:]
    assert (again.result, twin.verdict.checks["previously_closed"]) == ("repeated", "failed")


def test_a_lost_journal_is_brought_back_from_the_state_folder(gate, other_gate, tmp_path):
    gate.create_topics(partitions=1)
    service, events = gate.start(), [invoice("a"), invoice("b"), invoice("c")]
    send_each(gate, events)
    assert service.stop() == 0
    before = gate.journal()
    expire(gate, "cases", 1)
    make_again(gate, "journal")
    assert "made again" in gate.run("backup", tmp_path / "books.gz").stderr
    assert not list(tmp_path.glob("*books.gz*"))

    saved = succeeded(gate.run("backup", "--from-state", service.state_dir, tmp_path / "books.gz"))
    assert (saved["entries"], saved["without_case"]) == (3, 1)
    succeeded(other_gate.run("restore", "--create-topics", tmp_path / "books.gz"))
    assert [entry.verdict for entry in other_gate.journal()] == [entry.verdict for entry in before]
    steps = [succeeded(other_gate.run("explain", name))["steps"][0] for name in "ac"]
    assert (steps[0]["expired"], steps[1]["event"]) == (True, events[2])
    assert succeeded(other_gate.run("backup", tmp_path / "again.gz"))["without_case"] == 1


def test_a_copy_with_other_offsets_is_saved_with_its_pages_and_a_restore_goes_on_where_it_was_cut(
    gate, other_gate, tmp_path
):
    gate.create_topics(partitions=1)
    gate.start()
    events = [invoice(f"d{number}") for number in range(4)]
    send_each(gate, events)
    copy_topics(gate, other_gate, "cases", "journal", "catalog")
    assert succeeded(other_gate.run("backup", tmp_path / "books.gz"))["without_case"] == 0

    delete(other_gate, "cases", "journal")
    backup, heard = Backup(tmp_path / "books.gz", lambda share: None), []

    def cut_at_the_third(share):
        heard.append(share)
        if len(heard) == 3:
            other_gate.wait_for_entries(2)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        restore_books(other_gate.cluster, backup, cut_at_the_third, (1, -1))
    service = other_gate.start(wait=False)
    assert "only partly restored" in service.last_words()
    succeeded(other_gate.run("restore", tmp_path / "books.gz"))
    service.launch()
    other_gate.send([twin_of(events[3])])
    assert [entry.verdict.status for entry in other_gate.wait_for_entries(5)] == ["accept"] * 4 + ["review"]
    assert succeeded(other_gate.run("explain", "d3"))["steps"][0]["event"] == events[3]


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda packed: packed[:-30], "damaged, cut off"),
        (lambda packed: packed[:60] + bytes([packed[60] ^ 1]) + packed[61:], "damaged|not a backup"),
        (lambda packed: gzip.compress(gzip.decompress(packed).replace(b"120", b"720")), "fails its checksum"),
        (lambda packed: gzip.compress(b"".join(gzip.decompress(packed).splitlines(True)[:-1])), "cut off"),
        (lambda packed: packed + packed, "damaged"),
        (lambda packed: gzip.compress(gzip.decompress(packed).replace(b'version":1', b'version":2')), "later version"),
        (lambda packed: b'{"event_id": "1"}', "no backup"),
        (lambda packed: b"", "not a backup"),
    ],
)
def test_a_backup_that_is_not_whole_is_refused(tmp_path, spoil, words):
    path, header = tmp_path / "books.gz", Preamble(version="1", taken_at=datetime.now(UTC), partitions=1, inputs=[])
    write_backup(path, header, [SavedEntry.of(b'{"case":9,"sequence":4,"total":120.10}', None)])
    (saved,) = Backup(path, lambda share: None).records(lambda share: None)
    assert saved.entry_at(0) == b'{"total":120.10,"case":0,"sequence":1}'
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(CrossfootError, match=words):
        Backup(path, lambda share: None)
