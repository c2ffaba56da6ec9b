"""A draft policy run over stored inputs, beside the policy in force."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.utils import timezone

from cases.models import Case, Evidence, Signal
from cases.rulings import body_of
from cases.vocabulary import label_of
from cases.work import Work
from policies.access import Access
from policies.comparing import Handling
from policies.models import PolicyDecision
from policies.policy import Policy
from policies.ruling import Situation
from policies.signal import SignalBody
from reviewhub.logs import may_read_input, visible_policy_decisions

MOST_INPUTS = 5000
MOST_SHOWN = 200
AT_ONCE = 500


@dataclass(frozen=True)
class Difference:
    decision_id: str
    case_id: str | None
    at: datetime
    summary: str
    before: Handling
    after: Handling
    loosened: bool


@dataclass
class Backtest:
    inputs: int = 0
    days: float = 1.0
    changed: int = 0
    loosened: int = 0
    fails_closed: int = 0
    # Cases a day that a person must decide, whatever the panel says. Those that it cannot settle come on top.
    daily_load_before: float = 0.0
    daily_load_after: float = 0.0
    differences: list[Difference] = field(default_factory=list)


def _inputs(access: Access, logged: list[PolicyDecision]) -> Iterator[tuple[PolicyDecision, SignalBody, bool]]:
    """Each with whether it opened a case, or would have, as opposed to joining one."""
    for start in range(0, len(logged), AT_ONCE):
        work, chunk = Work(), logged[start : start + AT_ONCE]
        case_ids = {decision.case_id for decision in chunk if decision.case_id}
        work.load(Signal, "id", [decision.id for decision in chunk])
        work.load(Evidence, "case_id", case_ids)
        openers = set(Case.objects.filter(id__in=case_ids).values_list("signal_id", flat=True))
        for decision in chunk:
            if not may_read_input(access, work, decision):
                continue
            if kept := work.all(Signal, "id", decision.id):
                signal = body_of(kept[0], work.all(Evidence, "case_id", decision.case_id) if decision.case_id else [])
            else:
                signal = SignalBody.model_validate(decision.situation["signal"])
            yield decision, signal, decision.case_id is None or decision.id in openers


def backtest(access: Access, in_force: Policy, draft: Policy, days: float = 30) -> Backtest:
    """Over the latest inputs that this account may read. Loosened decisions come first."""
    now = timezone.now()
    stored = visible_policy_decisions(access).filter(domain_id=draft.pack.id, account__isnull=False, erased=False)
    logged = list(stored.filter(at__gte=now - timedelta(days=days)).order_by("-at")[:MOST_INPUTS])
    result = Backtest()
    if logged:
        # Where the cap cut the window short, less than a day is all that was seen.
        span = (now - logged[-1].at) / timedelta(days=1)
        result.days = max(span, 1 / 24) if len(logged) == MOST_INPUTS else max(span, 1)
    differences = []
    for decision, signal, opened in _inputs(access, logged):
        situation = Situation.read(decision.situation)
        before, after = Handling.of(in_force, signal, situation), Handling.of(draft, signal, situation)
        result.inputs += 1
        result.fails_closed += after.fails_closed
        result.daily_load_before += (opened and before.handler == "person") / result.days
        result.daily_load_after += (opened and after.handler == "person") / result.days
        if before != after:
            summary = signal.statement or " ".join(f"{e.action} {e.target}" for e in signal.effects) or signal.type
            case_id = label_of(decision.case_id) if decision.case_id else None
            looser = after.is_looser_than(before)
            differences.append(Difference(decision.id, case_id, decision.at, summary[:200], before, after, looser))
    result.changed, result.loosened = len(differences), sum(difference.loosened for difference in differences)
    result.differences = sorted(differences, key=lambda difference: not difference.loosened)[:MOST_SHOWN]
    return result
