"""Watching recent cases for the signs on which a domain stops acting alone."""

from datetime import datetime

from cases.domain_state import set_domain
from cases.intake.opening import open_notice_once
from cases.models import Case
from cases.recompute import differs, finished_recomputes
from cases.vocabulary import Agreement, StopReason
from cases.work import Work, writing
from policies.degrading import reason_to_degrade
from policies.domains import policy_at
from policies.models import Domain
from policies.vocabulary import VOTING_ROLES, CaseType, Mode
from reviewers.exchange import Verdict
from reviewers.models import Label
from reviewhub.core.changes import SYSTEM
from reviewhub.core.digests import digest
from reviewhub.core.races import retried

RECENT = 100


def _corrections(domain: str, since: datetime | None, most: int) -> tuple[int, int]:
    labels = Label.objects.filter(domain_id=domain, judgement=Label.Judgement.REASONABLE, truth__in=list(Verdict))
    latest = (labels.filter(at__gt=since) if since else labels).order_by("-at")
    judged = list(latest.values_list("case_id", "truth", "votes")[:most])
    # The few votes on which a certified rule gave up are no unanimous panel.
    cases = Case.objects.filter(id__in=[row[0] for row in judged], stop_reason=StopReason.CERTIFIED_RULE)
    given_up = set(cases.values_list("id", flat=True))
    overturned = []
    for case_id, truth, votes in judged:
        sides = {Verdict.SUPPORT if v == Verdict.QUALIFY else v for role, _, v in votes if role in VOTING_ROLES}
        if len(sides) == 1 and Verdict.ABSTAIN not in sides and case_id not in given_up:
            overturned.append(truth not in sides)
    return sum(overturned), len(overturned)


def signs_in(domain: Domain, most: int) -> dict[str, tuple[int, int]]:
    since = domain.degrade_cleared_at
    cases = Case.objects.filter(domain=domain, replica_of=None, submitter__isnull=False).order_by("-id")
    columns = ("opened_at", "agreement", "evidence_count", "case_type", "flagged", "quarantine_id")
    recent = [row for row in cases.values(*columns)[:most] if not since or row["opened_at"] > since]
    reviewed = [row["agreement"] for row in recent if row["agreement"] not in ("", Agreement.NOT_APPLICABLE)]
    suspect = [row["case_type"] == CaseType.SOURCE_ANOMALY or row["flagged"] or row["quarantine_id"] for row in recent]
    recomputed = [
        case for case in finished_recomputes().filter(domain=domain)[:most] if not since or case.opened_at > since
    ]
    return {
        "corrections": _corrections(domain.id, since, most),
        "drift": (sum(differs(replica) for replica in recomputed), len(recomputed)),
        "disagreement": (sum(agreement != Agreement.UNANIMOUS for agreement in reviewed), len(reviewed)),
        "missing_provenance": (sum(not row["evidence_count"] for row in recent), len(recent)),
        "source_anomaly": (sum(map(bool, suspect)), len(recent)),
    }


def degrade(work: Work, name: str, reason: str, *, drift: bool) -> None:
    """The caller has locked the domain. A reason that is already in force stays."""
    if not work.domain(name).degrade_reason:
        set_domain(work, name, SYSTEM, "autonomy.degraded", reason, degrade_reason=reason)
    if drift:
        open_notice_once(work, name, CaseType.MODEL_DRIFT, reason, key=digest(["drift", name]), reason="DRIFT")


@retried
def degrade_where_needed() -> bool:
    for domain in Domain.objects.filter(degrade_reason=""):
        policy = policy_at(domain.revision_id)
        if policy.mode.rank >= Mode.RECOMMEND.rank:
            continue
        limits = policy.pack.degrade
        if found := reason_to_degrade(limits, signs_in(domain, max(RECENT, limits.min_cases))):
            trigger, reason = found
            with writing() as work:
                work.load(Domain, "id", [domain.id], lock=True)
                degrade(work, domain.id, reason, drift=trigger == "drift")
    return False
