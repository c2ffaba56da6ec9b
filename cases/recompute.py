"""An old case run again under today's reviewers and policy, as a hidden replica that can have no effect."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from cases.deciding import Grounds, decide
from cases.evidence import attach, evidence_of
from cases.intake.opening import announce, new_case
from cases.lifecycle import end_recompute, stop_clock
from cases.models import Case
from cases.rulings import load_inputs, rule_case
from cases.stewards import steward_of
from cases.visibility import readable, restrict
from cases.vocabulary import APPROVING, Decider, Outcome, Status
from cases.work import Work, writing
from policies.access import Access
from policies.roles import Ability
from policies.signal import EvidenceItem
from policies.vocabulary import VOTING_ROLES, Priority, RuleAction
from reviewers.exchange import Verdict
from reviewhub.core import rows
from reviewhub.core.changes import log_change
from reviewhub.core.errors import Conflict, Forbidden
from reviewhub.core.races import retried

MOST_AT_ONCE = 500


@dataclass(frozen=True)
class Comparison:
    case: Case
    replica: Case

    @property
    def finished(self) -> bool:
        return "would" in self.replica.panel or bool(self.replica.quarantine_id)

    @property
    def then(self) -> dict[str, Any]:
        return {key: value for key, value in self.replica.panel_of_original.items() if key != "watched"}

    @property
    def now(self) -> dict[str, Any]:
        return summary_of(self.replica) | {"result": self.replica.panel.get("would")}

    @property
    def changes(self) -> list[str]:
        compared = ("risk", "people", "leaning", "agreement")
        return [key for key in compared if self.then[key] != self.now[key]] if self.finished else []


def _leaning(case: Case) -> str | None:
    votes = [verdict for role, _, verdict in case.blind_votes if role in VOTING_ROLES]
    against, ayes = votes.count(Verdict.OPPOSE), votes.count(Verdict.SUPPORT) + votes.count(Verdict.QUALIFY)
    return "support" if ayes * 2 > len(votes) else "oppose" if against * 2 > len(votes) else None


def summary_of(case: Case) -> dict[str, Any]:
    return {
        "policy_revision": case.policy_revision_id,
        "risk": case.risk,
        "people": case.terms.people,
        "agreement": case.agreement or None,
        "leaning": _leaning(case),
        "votes": case.blind_votes,
        "result": case.outcome or None,
    }


def differs(replica: Case) -> bool:
    """Drift: today's blind panel leans another way than the first one did."""
    return bool(replica.panel_of_original["leaning"] != _leaning(replica))


def finished_recomputes() -> QuerySet[Case]:
    replicas = Case.objects.filter(replica_of__isnull=False, status=Status.CANCELLED)
    return replicas.filter(panel__icontains='"blind"', panel_of_original__icontains='"watched":true').order_by("-id")


def comparisons(access: Access, **filters: Any) -> list[Comparison]:
    replicas = Case.objects.filter(
        readable(access, "replica_of__"), replica_of__isnull=False, quarantine=None, **filters
    )
    newest = replicas.filter(access.within(Ability.MONITOR)).select_related("replica_of").order_by("-id")[:MOST_AT_ONCE]
    return [Comparison(replica.replica_of, replica) for replica in newest if replica.replica_of]


def _replicate(work: Work, case: Case, case_id: int, access: Access) -> None:
    actor = access.name
    # An auditor changes nothing, so what it recomputes can never degrade a domain.
    is_watched = any(access.can(ability, case.domain_id) for ability in (Ability.OPERATE, Ability.ADMINISTER))
    ruling, _, _ = rule_case(work, case)
    kept = {name: getattr(case, name) for name in ("sent_to", "case_type", "subject", "statement", "source", "senders")}
    replica = new_case(
        work,
        case_id,
        case.domain_id,
        ruling.terms,
        **kept,
        signal_id=case.signal_id,
        replica_of_id=case.id,
        panel_of_original=summary_of(case) | {"watched": is_watched},
        priority=Priority.P4,
        effects=[{key: value for key, value in effect.items() if key != "once"} for effect in ruling.effects],
        flagged=ruling.flagged,
    )
    replica.drawn = False
    # What the first panel found for itself is left out, so that both blind rounds had the same evidence.
    reviewed = case.panel.get("revision") or case.revision
    first = [e for e in evidence_of(work, case) if e.revision < reviewed or (e.revision == reviewed and not e.round)]
    items = [EvidenceItem.model_validate(item.as_sent() | {"sensitivity": item.sensitivity}) for item in first]
    announce(work, replica, actor, attach(work, replica, items, actor, revision=1)[1])
    stop_clock(replica)
    if ruling.action == RuleAction.QUARANTINE:
        end_recompute(work, replica, Outcome.QUARANTINED)
    elif ruling.verdict or (ruling.action == RuleAction.AUTO_REPAIR and case.outcome in APPROVING):
        decide(work, replica, Outcome.REJECTED if ruling.forbids else Outcome.APPROVED, Grounds(Decider.RULE, "rule"))


@retried
def recompute(access: Access, case_ids: Sequence[int]) -> int:
    """Its calls count against the domain's daily cap, and wait behind real cases."""
    with writing() as work:
        cases = list(restrict(access).filter(id__in=case_ids[:MOST_AT_ONCE]))
        if not all(access.can(Ability.MONITOR, case.domain_id) for case in cases):
            raise Forbidden(f"{access.name} may not recompute cases.")
        cases = [
            case for case in cases if case.closed_at and case.signal_id and not (case.quarantine_id or case.erased_at)
        ]
        cases = [case for case in cases if not steward_of(work, case)]
        if not cases:
            raise Conflict("Only a decided case that is not quarantined, erased or a goal's can be recomputed.")
        load_inputs(work, cases)
        for case, case_id in zip(cases, rows.allocate_ids(Case, len(cases)), strict=True):
            _replicate(work, case, case_id, access)
        log_change(access.name, "cases.recomputed", cases[0].label, domain=cases[0].domain_id, count=len(cases))
    return len(cases)


def recompute_recent(access: Access, domain: str, count: int) -> int:
    """The drift report's sample: the latest cases that a panel reviewed and someone decided."""
    access.require(Ability.MONITOR, domain)
    # Asked for those with reviews too, PostgreSQL expects few, and reads the whole domain to sort them.
    left = decided = restrict(access).filter(domain_id=domain, closed_at__isnull=False).order_by("-id")
    chosen: list[int] = []
    while len(chosen) < count and (latest := list(left.values_list("id", "panel")[:MOST_AT_ONCE])):
        chosen += [case_id for case_id, panel in latest if "blind" in panel]
        left = decided.filter(id__lt=latest[-1][0])
    return recompute(access, chosen[:count])
