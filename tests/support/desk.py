"""The register without Kafka: the check stage's cases, its own rules and store, and a list in place of each topic."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

from crossfoot.books.position import Position, StoredEntry
from crossfoot.books.projection import post
from crossfoot.books.sqlite import SqliteStore
from crossfoot.files.policy import policy_from
from crossfoot.messages.decision import Decision, ReplayRequest
from crossfoot.messages.master_data import PurchaseOrder
from crossfoot.messages.verdict import Source
from crossfoot.register.cases import DecisionCase, OrderCase, ReplayCase, read_case
from crossfoot.register.journal import Entry
from crossfoot.register.rules import Context, decide
from crossfoot.service.stages.intake import checked
from tests.support.events import decision

START = datetime(2026, 9, 1, 12, tzinfo=UTC)


class Desk:
    def __init__(self, store, policy=None):
        self.store, self.policy = opened(store), policy_from(policy or {})
        self.policies = {self.policy.digest: self.policy}
        self.cases, self.journal = [], []
        self.now = START

    def read(self, message, *, offset=None, disputed=False):
        case, _ = checked(message, *self._arrival(offset), self.policy, self.now)
        if disputed:
            case.provisional.checks["second_pass_disagreement"] = "failed"
        return self._decide(case)

    def answer(self, entry, outcome, corrections=None, **fields):
        return self.decide(decision(entry.verdict, outcome, corrections, **fields))

    def insist(self, entry, outcome, corrections=None, **fields):
        """Answers, and answers again if that shows new findings."""
        first = self.answer(entry, outcome, corrections, **fields)
        return self.answer(entry, outcome, corrections, **fields) if first.refusal == "override_needed" else first

    def decide(self, message):
        given = Decision.model_validate(message)
        return self._take(DecisionCase, given.tenant, decision=given)

    def order(self, **fields):
        order = PurchaseOrder.model_validate(fields)
        return self._take(OrderCase, order.tenant, order=order)

    def replay(self, entry, policy, action="book"):
        policy, verdict = policy_from(policy), entry.verdict
        self.policies[policy.digest] = policy
        ids = {"tenant": verdict.tenant, "document_id": verdict.document_id, "replaces": verdict.verdict_id}
        return self._take(ReplayCase, verdict.tenant, request=ReplayRequest(**ids, policy=policy.digest, action=action))

    def _arrival(self, offset=None):
        offset = len(self.cases) if offset is None else offset
        return Source(topic="input", partition=0, offset=offset), START + timedelta(seconds=offset)

    def _take(self, kind, tenant, **fields):
        source, received_at = self._arrival()
        return self._decide(kind(tenant=tenant, source=source, received_at=received_at, **fields))

    def _decide(self, case):
        offset, tenant = len(self.cases), case.tenant
        self.cases.append(read_case(case.to_json()))
        policy, at = self.policy.for_tenant(tenant), self.cases.__getitem__
        context = Context(offset, self.now, self.store, policy, self.policies.get, at, None, lambda _, case: at(case))
        entry = decide(self.cases[-1], context)
        post_to(self.store, entry)
        self.journal.append(Entry.from_json(entry.to_json()))
        return entry


def opened(store):
    """A path stands for a file's store."""
    return SqliteStore(store) if isinstance(store, Path) else store


def post_to(store, entry, **options):
    """As the next entry of partition 0."""
    last = store.position(0)
    sequence = last.sequence + 1 if last else 1
    post(StoredEntry(0, sequence, entry, entry.to_json()), store, **options)
    store.commit(Position(0, sequence, entry.case, 0, entry.case))
