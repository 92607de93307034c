"""Brings a backup up to date with what the topics still hold: verdicts, the ERP's records and erasures."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import chain
from typing import Any

from pydantic import ValidationError

from crossfoot.books.backup import Backup, SavedEntry, entries_to_save
from crossfoot.books.erasing import erase
from crossfoot.books.position import Outline, StoredEntry, outline_of
from crossfoot.books.sqlite import scratch_books, spool
from crossfoot.books.store import WriteModel
from crossfoot.errors import CrossfootError
from crossfoot.kafka.catalog import NAMES, Catalog, Key, Recorded
from crossfoot.kafka.cluster import Cluster, Unavailable
from crossfoot.kafka.codec import Codec
from crossfoot.kafka.layout import partition_of
from crossfoot.kafka.reader import Reader, Record
from crossfoot.kafka.topics import INPUTS
from crossfoot.messages.verdict import Verdict
from crossfoot.policy import Policy
from crossfoot.register.cases import CaseKind
from crossfoot.register.journal import NO_DOCUMENT, Entry
from crossfoot.register.rules import Context, decide
from crossfoot.service.notes import ERASURE_KEY, ERASURES, RecordedErasure, document_digest, erasure_key_in
from crossfoot.service.stages.intake import FROM_THE_ERP, MAX_MESSAGE_BYTES, case_from
from crossfoot.service.storage.journal import catch_up
from crossfoot.text.jsontext import Undecodable

_EPOCH = datetime.fromtimestamp(0, UTC)
# More than two replicas' clocks differ. Within it, verdicts are told apart by their ids.
_CLOCK_SKEW = timedelta(minutes=1)
_HELD_AT_ONCE = 200
_KINDS: dict[str, CaseKind] = {"reviewer": "decision", "replay": "replay"}


class SinceBackup:
    def __init__(self, cluster: Cluster, backup: Backup, recorded: Recorded) -> None:
        self._cluster, self._backup, self._codec = cluster, backup, Codec(registry=cluster.registry)
        live = Recorded({**_former_catalog(cluster, backup).stored, **recorded.stored})
        self.erasures = {name: note for name, note in live.under(ERASURES).items() if name not in backup.erasure_ids}
        self._key = erasure_key_in(live)
        kept: list[Key[Any]] = [ERASURES] if erasure_key_in(Recorded(backup.values)) else [ERASURES, ERASURE_KEY]
        later = {(family / name).name: value for family in kept for name, value in live.under(family).items()}
        self.recorded = Recorded(backup.values | later)
        """What the restored catalog must hold."""
        self.verdicts = self.records = 0
        self._inputs = {*backup.header.inputs, *map(cluster.topics.of, INPUTS)}
        self._latest: dict[int, deque[tuple[datetime, str]]] = defaultdict(deque)
        """For each partition that was backed up, the times and ids of its last verdicts."""
        self._erased_at: dict[tuple[str, str], datetime] = {}
        """By tenant and kind of erasure. What came before, the backup either has or must not get back."""
        self._read_to: dict[tuple[str, str, int], tuple[int, datetime]] = {}
        """By tenant and input partition, the last offset and the latest time among the backup's entries."""

    def entries(self, progress: Callable[[float], None]) -> Iterator[SavedEntry]:
        """Yields the backup's entries and the later ones, in each tenant's order and the same on every run.

        The entries of a tenant with a later erasure pass through scratch books, so that nothing erased is written.
        """
        tenants = {_entry_in(note).tenant for note in self.erasures.values()}
        with scratch_books(erasure_key_in(self.recorded), keeps_cases=True) as books:
            held: list[SavedEntry] = []
            sequences: dict[str, int] = {}
            for tenant, saved in self._all(progress):
                if tenant not in tenants:
                    yield saved
                    continue
                held.append(saved)
                if len(held) == _HELD_AT_ONCE:
                    self._post(held, books, sequences)
            self._post(held, books, sequences)
            yield from (saved for saved, _ in entries_to_save(books, self._backup.header.taken_at))

    def _all(self, progress: Callable[[float], None]) -> Iterator[tuple[str, SavedEntry]]:
        with scratch_books() as paid, spool(Entry) as later:
            for saved in self._backup.records(progress):
                outline = outline_of(saved.entry)
                self._note(outline, paid)
                yield outline.tenant, saved
            erasures = ([_entry_in(note)] for note in self.erasures.values())
            for in_order in chain(self._verdicts(), self._records(paid), erasures):
                time = _EPOCH
                for entry in in_order:
                    time = max(time, entry.decided_at)  # a partition's order outweighs its clocks
                    later.add(entry, f"{time:%Y%m%d%H%M%S%f}")
            yield from ((entry.tenant, SavedEntry.of(entry.to_json(), None)) for entry in later)

    def _post(self, held: list[SavedEntry], books: WriteModel, sequences: dict[str, int]) -> None:
        """Empties `held` into the books. `sequences` keeps an entry's number for each document that is to be erased."""
        last, wanted = books.position(0), {note["document"] for note in self.erasures.values()}
        batch = []
        for offset, saved in enumerate(held, last.sequence if last else 0):
            entry = Entry.from_json(body := saved.entry_at(offset))
            if entry.document_id and (keyed := document_digest(self._key, entry.tenant, entry.document_id)) in wanted:
                sequences[keyed] = offset + 1
            if entry.erases and entry.erasure and (note := self.erasures.get(entry.erasure.erasure_id)):
                entry.erasure.document_entry = sequences.get(note["document"] or "")
            batch.append(StoredEntry(0, offset + 1, entry, body, offset, saved.stored_case))
        catch_up(batch, books, erase=partial(erase, store=books, go_on=lambda: None))
        held.clear()

    def _note(self, outline: Outline, paid: WriteModel) -> None:
        tenant, source = outline.tenant, outline.source
        self._inputs.add(source.topic)
        if outline.erasure and outline.erasure.of:
            self._erased_at[tenant, outline.erasure.of] = outline.decided_at
        if outline.kind in FROM_THE_ERP.values():
            _, time = self._read_to.get((tenant, source.topic, source.partition), (0, _EPOCH))
            self._read_to[tenant, source.topic, source.partition] = source.offset, max(time, outline.received_at)
            paid.put_fingerprints(tenant, NO_DOCUMENT, outline.fingerprints)
        if outline.verdict:
            latest = self._latest[partition_of(tenant, self._backup.header.partitions)]
            latest.append((outline.decided_at, outline.verdict.verdict_id))
            while latest[0][0] < outline.decided_at - 2 * _CLOCK_SKEW:
                latest.popleft()

    def _verdicts(self) -> Iterator[Iterator[Entry]]:
        """Yields, by partition, what the ledger was told and what people threw out, so that no twin is booked."""
        cluster, partitions = self._cluster, self._backup.header.partitions
        cuts = {number: latest[-1][0] - _CLOCK_SKEW for number, latest in self._latest.items()}
        known = {verdict_id for latest in self._latest.values() for _, verdict_id in latest}

        def lacking(records: Iterable[Record]) -> Iterator[Entry]:
            for record in records:
                try:
                    verdict = self._codec.read_published(Verdict, record.value, record.headers)
                except (Undecodable, Unavailable) as error:
                    raise CrossfootError(f"cannot tell what {record.source} decided: it is {error}") from None
                erased_at = (self._erased_at.get((verdict.tenant, of), _EPOCH) for of in ("tenant", "document"))
                cut = max(cuts.get(partition_of(verdict.tenant, partitions), _EPOCH), *erased_at)
                is_later = verdict.decided_at > cut and verdict.verdict_id not in known
                is_ours = verdict.source is not None and verdict.source.topic in self._inputs
                if is_ours and is_later and (verdict.status == "accept" or verdict.review):
                    self.verdicts += 1
                    yield _entry_of(verdict)

        since = min(cuts.values()) if len(cuts) == partitions else _EPOCH
        for topic in (cluster.topics.accept, cluster.topics.reject):
            yield from map(lacking, _partitions(cluster, topic, since))

    def _records(self, paid: WriteModel) -> Iterator[Iterator[Entry]]:
        """Yields, by partition, the suppliers, orders and paid invoices that the backup lacks."""
        cluster, policy = self._cluster, Policy()

        def lacking(kind: CaseKind, records: Iterable[Record]) -> Iterator[Entry]:
            for record in (each for each in records if len(each.value or b"") <= MAX_MESSAGE_BYTES):
                try:
                    case = case_from(kind, self._codec.decode(record.value, record.headers), record)
                except (Undecodable, ValidationError):
                    continue  # the register refuses it too
                except Unavailable as error:
                    raise CrossfootError(f"cannot read {record.source}: {error}") from None
                offset, time = self._read_to.get((case.tenant, *record.partition), (-1, _EPOCH))
                # Offsets start again when a topic is made anew, so the time must bear them out.
                is_saved = record.offset <= offset and record.time <= time
                erased_at = self._erased_at.get((case.tenant, "tenant"))
                if not is_saved and not (erased_at and record.time <= erased_at):
                    now = min(record.time, datetime.now(UTC))
                    entry = decide(case, Context(0, now, paid, policy, lambda _: None, lambda _: None))
                    if entry.result == "applied":
                        paid.put_fingerprints(entry.tenant, NO_DOCUMENT, entry.fingerprints)
                        self.records += 1
                        yield entry

        for role, kind in FROM_THE_ERP.items():
            if cluster.topics.of(role) in cluster.partition_counts():
                yield from map(partial(lacking, kind), _partitions(cluster, cluster.topics.of(role), _EPOCH))


def _entry_in(note: RecordedErasure) -> Entry:
    return Entry.from_json(note["entry"].encode())


def _former_catalog(cluster: Cluster, backup: Backup) -> Recorded:
    """Under a new prefix, returns the old catalog if the accept topic is still the one that it names."""
    name = backup.header.catalog or cluster.topics.accept.removesuffix("accept") + "catalog"
    recorded = Catalog(replace(cluster, topics=replace(cluster.topics, catalog=name))).read_if_any()
    is_ours = (recorded.first(NAMES) or {}).get("accept") == cluster.topics.accept
    return recorded if is_ours else Recorded({})


def _partitions(cluster: Cluster, topic: str, since: datetime) -> Iterator[Reader]:
    partitions = cluster.partitions_of(topic)
    starts = cluster.offsets_at(partitions, since)
    for partition in (each for each in partitions if starts[each] is not None):
        with Reader(cluster, {partition: starts[partition]}) as reader:
            yield reader


def _entry_of(verdict: Verdict) -> Entry:
    assert verdict.source is not None
    if verdict.document is None and verdict.action not in (None, "void"):  # it was shortened to fit its topic
        verdict = verdict.model_copy(update={"document": {"total": str(verdict.payable or 0)}})
    return Entry(
        tenant=verdict.tenant,
        source=verdict.source,
        received_at=verdict.decided_at,
        kind=_KINDS.get(verdict.decided_by, "reading"),
        result="applied",
        case=0,
        decided_at=verdict.decided_at,
        document_id=verdict.document_id,
        event_id=verdict.event_id,
        # A reading that is sent again is then a repeat, even one that was booked from review.
        fingerprints=[each for each in (verdict.verdict_id, verdict.replaces) if each],
        verdict=verdict,
        message="taken from the outgoing topics by a restore",
    )
