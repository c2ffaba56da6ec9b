"""What a certificate is tied to, and which certificate a case falls under."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from cases.models import Case, Certificate, Stratum
from cases.work import Work
from policies.pack import DEFAULT_REVIEW
from policies.policy import Policy
from policies.vocabulary import VOTING_ROLES, Mode, Risk, Strategy
from reviewhub.core.digests import digest

STRATA: dict[str, Stratum] = {Risk.R0: Stratum.LOW_RISK, Risk.R1: Stratum.LOW_RISK, Risk.R2: Stratum.R2_APPROVALS}


def review_of(case: Case) -> str:
    name: str = case.terms_document.get("review", DEFAULT_REVIEW)
    plan = case.policy.pack.reviews.get(name)
    return name if plan and plan.strategy != Strategy.RULE else DEFAULT_REVIEW


def roster_of(seats: Iterable[Sequence[str]]) -> list[list[str]]:
    """The same list whoever sat where: voters, then specialists."""
    return sorted(map(list, seats), key=lambda seat: (seat[0] not in VOTING_ROLES, seat))


def policy_digest(policy: Policy, review: str) -> str:
    pack, limits = policy.pack, policy.limits
    plan = policy.review(review).model_dump(mode="json", exclude_defaults=True)
    told = [pack.guidance, pack.redact, limits.redact, pack.conservative_actions, bool(pack.search)]
    return digest([plan, told, limits.seats, limits.quorum])


def draws_audits(policy: Policy) -> bool:
    return policy.mode == Mode.SHADOW or policy.pack.audit_rate > 0


def why_void(certificate: Certificate, policy: Policy, now: datetime) -> Certificate.End | None:
    if policy.pack.certify.max_error != certificate.max_error:
        return Certificate.End.LIMIT
    if policy_digest(policy, certificate.review) != certificate.policy_digest:
        return Certificate.End.POLICY
    if not draws_audits(policy):
        return Certificate.End.NO_AUDITS
    return Certificate.End.EXPIRED if certificate.expires_at and certificate.expires_at <= now else None


def certificate_over(work: Work, case: Case) -> Certificate | None:
    """The open one for its review and stratum, passed or not. A domain that has none costs no statement."""
    if not work.domain(case.domain_id).certificates:
        return None
    if (key := f"certificates of {case.domain_id}") not in work.shared:
        found = Certificate.objects.filter(domain_id=case.domain_id, ended_at=None).defer("ladder", "curve")
        work.shared[key] = {(one.review, one.stratum): one for one in found}
    certificate: Certificate | None = work.shared[key].get((review_of(case), STRATA.get(case.risk)))
    return certificate


def policy_holds(work: Work, case: Case, certificate: Certificate) -> bool:
    """Under today's policy and the case's own. The timers end a void certificate, but nothing waits for them."""
    if (key := f"{certificate} under {case.policy_revision_id}") not in work.shared:
        same = policy_digest(case.policy, certificate.review) == certificate.policy_digest
        work.shared[key] = same and not why_void(certificate, work.policy_today(case.domain_id), work.now)
    return bool(work.shared[key])
