"""Starting an attempt: a rule is fitted on past labelled reviews, and frozen before any case that will test it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from django.db.models import Max, Q
from django.utils import timezone

from cases.autonomy.changes import note_change
from cases.autonomy.pins import STRATA, draws_audits, policy_digest, review_of, roster_of
from cases.autonomy.sheets import sheet_of
from cases.models import Call, Case, Certificate
from cases.work import writing
from policies.domains import policy_at
from policies.models import Domain
from policies.pack import DEFAULT_REVIEW
from policies.policy import Policy
from policies.vocabulary import VOTING_ROLES
from reviewers.autonomy.certifying import DOUBT, cases_to_pass
from reviewers.exchange import Verdict
from reviewers.models import Label, Reviewer
from reviewhub.core import rows
from reviewhub.core.changes import SYSTEM
from reviewhub.core.races import retried

MOST_LABELS = 2000
LOOKS = (1, 2, 4)  # As multiples of the audits that give an even chance to pass.
DOUBT_A_LOOK = DOUBT / len(LOOKS)
# The looks are sized for a rule at least this good, so that a hopeless attempt ends and makes way for another.
WORST_ERROR, LEAST_SHARE = 0.6, 0.25


@dataclass
class History:
    """Labelled cases of one review and stratum that one roster answered in full."""

    review: str
    stratum: str
    roster: list[list[str]]
    cases: list[Case] = field(default_factory=list)
    truth: list[int] = field(default_factory=list)


def current_versions() -> set[str]:
    return set(Reviewer.objects.values_list("version_id", flat=True))


def _truths(domain: str) -> dict[int, int]:
    judged = Q(judgement=Label.Judgement.REASONABLE) | Q(judgement=Label.Judgement.CORRECT, votes=[])  # Imported.
    labels = Label.objects.filter(judged, domain_id=domain, truth__in=(Verdict.SUPPORT, Verdict.OPPOSE))
    latest = labels.order_by("-at").values_list("case_id", "truth")[:MOST_LABELS]
    return {case_id: 1 if truth == Verdict.SUPPORT else -1 for case_id, truth in reversed(list(latest))}


def histories_in(domain: str) -> list[History]:
    """For each review and stratum, that of the roster of today's reviewers which has the most."""
    truths, current = _truths(domain), current_versions()
    found: dict[tuple[str, str, str], History] = {}
    for case in rows.fetch(Case, "id", list(truths)):
        roster = roster_of(case.panel.get("seats", ()))
        whole = roster and roster[0][0] in VOTING_ROLES and len(case.blind_votes) == len(roster)
        # What a certified rule left to people is only its hardest cases, even where it asked every seat.
        if not whole or "certificate" in case.panel or case.risk not in STRATA:
            continue
        if current.issuperset(version for _, version in roster):
            review, stratum = review_of(case), STRATA[case.risk]
            history = found.setdefault((review, stratum, str(roster)), History(review, stratum, roster))
            history.cases.append(case)
            history.truth.append(truths[case.id])
    longest = {(one.review, one.stratum): one for one in sorted(found.values(), key=lambda one: len(one.cases))}
    return [longest[key] for key in sorted(longest)]


def histories_without_attempt(domain: str, policy: Policy, attempts: Iterable[Certificate]) -> list[History]:
    taken = {(one.review, one.stratum) for one in attempts}
    reviews = {DEFAULT_REVIEW, *policy.pack.reviews}
    return [one for one in histories_in(domain) if one.review in reviews and (one.review, one.stratum) not in taken]


def usual_audits(max_error: float) -> int:
    """For a first look, before there is a rule to size it by."""
    return cases_to_pass(max_error, max_error * WORST_ERROR, 0.7, DOUBT_A_LOOK)


def _fitted(domain: str, policy: Policy, history: History, max_error: float) -> Certificate:
    from cases.autonomy.rule import Rule

    blind = defaultdict(list)
    for call in rows.fetch(Call, "case_id", [case.id for case in history.cases]):
        blind[call.case_id, call.revision, call.round].append(call)
    sheets = [sheet_of(history.roster, blind[one.id, one.panel["revision"], 1], one.risk) for one in history.cases]
    plan = policy.review(history.review)
    certificate = Certificate(
        domain_id=domain,
        review=history.review,
        stratum=history.stratum,
        max_error=max_error,
        roster=history.roster,
        policy_digest=policy_digest(policy, history.review),
        trained_on=len(sheets),
    )
    quorum, tests = max(plan.quorum or 1, policy.limits.quorum or 1), usual_audits(max_error)
    rule = Rule.fit(certificate, sheets, history.truth, tests=tests, diversity=plan.diversity, quorum=quorum)
    certificate.ladder, certificate.curve = rule.ladder.document(), rule.curve(sheets, history.truth)
    share = max(certificate.curve[rule.ladder.likely_rung][0] / len(sheets), LEAST_SHARE)
    first = cases_to_pass(max_error, min(rule.ladder.likely_error, max_error * WORST_ERROR), share, DOUBT_A_LOOK)
    certificate.looks = [first * times for times in LOOKS]
    return certificate


@retried
def _freeze(certificate: Certificate) -> None:
    with writing() as work:
        work.load(Domain, "id", [certificate.domain_id], lock=True)
        place = {name: getattr(certificate, name) for name in ("domain_id", "review", "stratum")}
        if not Certificate.objects.filter(**place, ended_at=None).exists():
            certificate.pk, certificate.frozen_at = None, timezone.now()
            certificate.after_case = Case.objects.aggregate(last=Max("id"))["last"]
            note_change(certificate, SYSTEM, "frozen", f"Fitted on {certificate.trained_on} labelled cases.")


def start_attempts() -> bool:
    for domain in Domain.objects.all():
        policy = policy_at(domain.revision_id)
        wanted = policy.pack.certify
        if wanted.max_error is None or not draws_audits(policy):
            continue
        attempts = Certificate.objects.filter(domain=domain, ended_at=None).only("review", "stratum")
        for history in histories_without_attempt(domain.id, policy, attempts):
            if len(history.cases) >= wanted.train_on:
                _freeze(_fitted(domain.id, policy, history, wanted.max_error))
    return False
