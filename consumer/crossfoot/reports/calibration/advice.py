"""Finds the settings that would clear false alarms, and measures what each would gain and lose for each tenant."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple

from crossfoot.api import first_pass
from crossfoot.checks import Pages
from crossfoot.checks.catalog import CONTROLS, all_checks
from crossfoot.files.messages import Item
from crossfoot.policy import Policy, Tenant
from crossfoot.process.workers import Workers
from crossfoot.reports.calibration.labels import LabelledEvent
from crossfoot.reports.calibration.report import Advice
from crossfoot.reports.calibration.trials import Trial
from crossfoot.text import jsontext
from crossfoot.text.currencies import minor_unit

_WITHIN_TOLERANCE = frozenset(f"{each}_mismatch" for each in ("line_product", "line_sum", "tax", "total", "amount_due"))
_DATE_DOUBTS = frozenset({"date_ambiguous", "value_ambiguous", "date_not_on_page"})
_WIDEST_TOLERANCE = 100
"""In minor units. A larger difference is no rounding."""
_MOST_SHOWN = 5
_Trials = list[tuple[LabelledEvent, Trial]]


class _Setting(NamedTuple):
    path: tuple[str, ...]
    """Of one part, it is the tenant's own, such as its currency. Of two, it may also be set for all tenants."""
    value: str | tuple[str, ...]

    def may_change(self, trial: Trial) -> bool:
        """Most can only clear what was stopped, which spares a second look at every other page."""
        match self.path:
            case "checks", name:
                return bool(trial.failed_first) and trial.failed_first <= {name, "value_unproven"}
            case "tolerance", currency:
                return trial.stopped_by_first_pass and trial.currency == currency
        return trial.stopped_by_first_pass or self.path[0] not in ("required", "evidence")


def advice_for(
    examples: Sequence[LabelledEvent], trials: Sequence[Trial], policy: Policy, workers: int | None = 1
) -> list[Advice]:
    """The best value of each setting that gains anything, the best first. Each is tried alone, without a model."""
    tenants: dict[str, _Trials] = defaultdict(list)
    for example, trial in zip(examples, trials, strict=True):
        if trial.failed_first.isdisjoint({"tenant_unknown", "tenant_unclear"}):  # listing it would be a second change
            tenants[example.event.tenant].append((example, trial))
    everyone = [pair for judged in tenants.values() for pair in judged]
    general = [each for each in dict.fromkeys(_settings(everyone, policy, Tenant())) if len(each.path) > 1]
    settings = {
        name: list(dict.fromkeys([*general, *_settings(judged, policy.for_tenant(name), policy.tenant(name))]))
        for name, judged in tenants.items()
    }
    for_all = {each: _advice(each.path, each) for each in general}
    for_one = {(who, each): _advice(("tenants", who, *each.path), each) for who in tenants for each in settings[who]}
    tasks = (
        ((name, trial), (example.item, name, wanted))
        for name, judged in tenants.items()
        for example, trial in judged
        if (wanted := [each for each in settings[name] if each.may_change(trial)])
    )
    with Workers(partial(_stopped_with, policy, {}), workers) as pool:
        for (name, trial), results in pool.map(tasks):
            own_tables = policy.tenant(name).model_extra or {}
            for setting, stopped in results.items():
                _count(for_one[name, setting], trial, stopped=stopped)
                if setting in for_all and setting.path[1] not in own_tables.get(setting.path[0], ()):
                    _count(for_all[setting], trial, stopped=stopped)
    advice = list(for_all.values())
    for (name, setting), own in for_one.items():
        if not any(each.path == setting.path and _is_as_good(for_all[each], own) for each in general):
            own.tenants_to_list = [] if policy.tenants else [other for other in tenants if other != name]
            advice.append(own)
    best: dict[str, Advice] = {}
    for each in sorted(advice, key=_worth):
        if each.net_gain > 0:
            best.setdefault(each.key, each)
    return list(best.values())[:_MOST_SHOWN]


def _advice(path: tuple[str, ...], setting: _Setting) -> Advice:
    value = setting.value
    return Advice(key=".".join(path), value=value if isinstance(value, str) else jsontext.render(value).decode())


def _is_as_good(one: Advice, other: Advice) -> bool:
    return one.errors_lost <= other.errors_lost and one.net_gain >= other.net_gain


def _worth(advice: Advice) -> tuple[int, bool, int]:
    """A check in shadow, or a demand that is dropped, also stops catching errors that this set does not have."""
    gives_up_a_check = not {"checks", "required", "evidence"}.isdisjoint(advice.key.split(".")[-2:-1])
    return advice.errors_lost, gives_up_a_check, -advice.net_gain


def _settings(judged: _Trials, policy: Policy, tenant: Tenant) -> Iterator[_Setting]:
    """Yields values for the settings that the failing checks read. A limit is meant to stop correct documents."""
    alarms = [(example, trial) for example, trial in judged if trial.error_class is None and trial.failed_first]
    currencies, buyers = Counter[str](), Counter[str]()
    for example, trial in alarms:
        kind = example.event.document_type
        for finding in (each for each in trial.findings if not each.shadow):
            name, field = finding.check, finding.field or ""
            if field == "currency" and trial.currency:
                currencies[trial.currency] += 1
            elif name in _DATE_DOUBTS:
                yield from (_Setting(("dates", "order"), order) for order in ("day_first", "month_first"))
            if name == "required_missing":
                yield _Setting(("required", kind), tuple(each for each in policy.required.of(kind) if each != field))
            elif name == "value_unproven":
                yield _Setting(("evidence", "proven"), tuple(each for each in policy.evidence.proven if each != field))
            if name in ("buyer_mismatch", "supplier_role_mismatch", "value_unproven") and field.endswith("_name"):
                buyers.update(filter(None, [(example.truth or {}).get("customer_name")]))
            if name not in CONTROLS and not all_checks()[name].always_enforced:
                yield _Setting(("checks", name), "shadow")
    yield from (_Setting(("currency",), code) for code, _ in currencies.most_common(2))
    yield from (_Setting(("names",), (*tenant.names, name)) for name, _ in buyers.most_common(2))
    yield from _tolerances([trial for _, trial in judged])


def _tolerances(trials: Sequence[Trial]) -> Iterator[_Setting]:
    """For each currency, those that clear half of its small differences, nine tenths, all, and all below any error."""
    needed: dict[tuple[str, bool], list[Decimal]] = defaultdict(list)
    for trial in trials:
        deltas = [abs(each.delta) for each in trial.findings if each.check in _WITHIN_TOLERANCE and each.delta]
        if trial.currency and deltas and max(deltas) <= _WIDEST_TOLERANCE * minor_unit(trial.currency):
            needed[trial.currency, trial.error_class is None].append(max(deltas))
    for currency in [currency for currency, is_correct in needed if is_correct]:
        amounts, least_error = sorted(needed[currency, True]), min(needed[currency, False], default=0)
        safe = [each for each in amounts if each < least_error][-1:]
        for amount in sorted({*(amounts[len(amounts) * n // 10] for n in (5, 9)), amounts[-1], *safe}):
            yield _Setting(("tolerance", currency), format(amount, "f"))


def _stopped_with(
    policy: Policy, tried: dict[tuple[str, _Setting], Policy], task: tuple[Item, str, list[_Setting]]
) -> dict[_Setting, bool]:
    """`tried` keeps the policies that have been made."""
    (item, tenant, settings), pages = task, Pages()
    tried |= {(tenant, each): _with(policy, tenant, each) for each in settings if (tenant, each) not in tried}
    return {each: first_pass(item, tried[tenant, each], pages)[1].status != "accept" for each in settings}


def _with(policy: Policy, tenant: str, setting: _Setting) -> Policy:
    """Returns the tenant's policy with one setting changed, and no other tenant in it."""
    tables: dict[str, Any] = policy.for_tenant(tenant).model_dump(mode="json", exclude={"tenants"})
    own = policy.tenant(tenant).model_dump(mode="json", include=set(Tenant.model_fields))
    (tables[setting.path[0]] if setting.path[1:] else own)[setting.path[-1]] = setting.value
    return Policy.model_validate(tables | {"tenants": {tenant: own}})


def _count(advice: Advice, trial: Trial, *, stopped: bool) -> None:
    before = trial.stopped_by_first_pass
    if trial.error_class is None:
        advice.false_alarms_cleared += before and not stopped
        advice.false_alarms_added += stopped and not before
    else:
        advice.errors_lost += before and not stopped
        advice.errors_gained += stopped and not before
