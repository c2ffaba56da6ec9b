"""Following each open certificate: its audits' answers, its looks, the running check, its renewal and its end."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, Q, QuerySet

from cases.autonomy.changes import note_change
from cases.autonomy.freezing import DOUBT_A_LOOK, current_versions
from cases.autonomy.pins import why_void
from cases.autonomy.sheets import Entry, Sheet
from cases.degrading import degrade
from cases.domain_state import recheck_effects
from cases.models import Audit, Case, Certificate, Decision, HumanDecision
from cases.models.certificates import RENEWALS
from cases.vocabulary import APPROVING, IN_SESSION, Choice, Decider, Outcome, Status
from cases.work import Work, writing
from policies.models import Domain
from policies.vocabulary import Mode
from reviewers.autonomy.certifying import ALARM, DOUBT, last_to_pass, suspicion_after
from reviewhub.core.changes import SYSTEM
from reviewhub.core.races import retried

End = Certificate.End
AT_ONCE = 2000


def overdue(certificate: Certificate, now: datetime) -> QuerySet[Audit]:
    return certificate.audits.filter(counted=False, truth=None, due_at__lt=now)


def _truth_in(decision: Decision | None, edited: bool) -> int:
    """No audit is skipped: one that ends with no verdict from people counts against whatever the rule decided."""
    if decision is None or decision.decider != Decider.PEOPLE:
        return 0
    if decision.outcome in APPROVING:
        return -1 if edited else 1
    return -1 if decision.outcome == Outcome.REJECTED else 0


def _take_answers(work: Work, certificate: Certificate) -> None:
    """The first answer stands, as any later one was given with the panel in view."""
    settling = Decision.objects.exclude(outcome__in=(Outcome.DEFERRED, Outcome.ESCALATED))
    settled = Exists(settling.filter(case_id=OuterRef("case_id"), revision__gte=OuterRef("revision")))
    waiting = certificate.audits.filter(counted=False, truth=None)
    ended = waiting.filter(settled | Q(case__status=Status.CANCELLED))[:AT_ONCE]
    audits = {audit.case_id: audit for audit in ended}
    decisions = settling.filter(case_id__in=audits).order_by("-version")
    first = {one.case_id: one for one in decisions if one.revision >= audits[one.case_id].revision}
    edits = HumanDecision.objects.filter(case_id__in=audits, choice=Choice.EDIT).order_by("-revision")
    first_edit = dict(edits.values_list("case_id", "revision"))
    for case_id, audit in audits.items():
        decision = first.get(case_id)
        edited = decision is not None and first_edit.get(case_id, decision.revision + 1) <= decision.revision
        audit.truth, audit.answered_at = _truth_in(decision, edited), decision.at if decision else work.now
    Audit.objects.bulk_update(audits.values(), ["truth", "answered_at"], batch_size=200)


def _sheets(audits: Sequence[Audit]) -> list[Sheet]:
    return [[Entry(*entry) for entry in audit.sheet] for audit in audits]


def _are_complete(certificate: Certificate, audits: Sequence[Audit]) -> bool:
    """Every one is answered, and no earlier case can still join them."""
    if any(audit.truth is None for audit in audits):
        return False
    last = max((audit.case_id for audit in audits), default=0)
    among = {"domain_id": certificate.domain_id, "id__gt": certificate.after_case, "id__lt": last}
    return not Case.objects.filter(**among, drawn=True, status__in=(Status.OPEN, *IN_SESSION)).exists()


def _ready_for_a_look(certificate: Certificate) -> list[Audit]:
    """The first audits in order of opening."""
    size = certificate.looks[certificate.looks_taken]
    if certificate.audits.filter(truth__isnull=False).count() < size:
        return []
    audits = list(certificate.audits.order_by("case_id")[:size])
    return audits if _are_complete(certificate, audits) else []


def _curve(certificate: Certificate, audits: Sequence[Audit]) -> list[list[int]]:
    from cases.autonomy.rule import rule_of

    return rule_of(certificate).curve(_sheets(audits), [audit.truth or 0 for audit in audits])


def _boldest(certificate: Certificate, curve: Sequence[Sequence[int]], doubt: float) -> int | None:
    return last_to_pass(((wrong, decided) for decided, wrong, _ in curve), certificate.max_error, doubt)


def _begin_term(work: Work, certificate: Certificate, what: str) -> None:
    lasts = work.policy_today(certificate.domain_id).pack.certify.lasts
    certificate.passed_at, certificate.expires_at = work.now, work.now + timedelta(seconds=lasts)
    note_change(certificate, SYSTEM, what, f"Tested on {certificate.tested_on} blind audits.")


def _take_looks(work: Work, certificate: Certificate) -> None:
    while certificate.rung is None and not certificate.ended_at and (audits := _ready_for_a_look(certificate)):
        certificate.curve = _curve(certificate, audits)
        certificate.looks_taken += 1
        certificate.rung = _boldest(certificate, certificate.curve, DOUBT_A_LOOK)
        if certificate.rung is not None:
            certificate.audits.filter(case_id__lte=audits[-1].case_id, truth__isnull=False).update(counted=True)
            _begin_term(work, certificate, "passed")
        elif certificate.looks_taken == len(certificate.looks):
            _end(work, certificate, End.FAILED)
        else:
            note_change(certificate, SYSTEM, "not_passed", f"Tested on {len(audits)} blind audits.")


def _check_new_audits(work: Work, certificate: Certificate, rung: int) -> None:
    answered = certificate.audits.filter(counted=False, truth__isnull=False)
    if not (audits := list(answered.order_by("answered_at", "case_id")[:AT_ONCE])):
        return
    from cases.autonomy.rule import rule_of

    for audit, finding in zip(audits, rule_of(certificate).findings(rung, _sheets(audits)), strict=True):
        if finding.side and certificate.suspicion < ALARM:
            wrong = finding.side != audit.truth
            certificate.suspicion = suspicion_after(certificate.suspicion, wrong, certificate.max_error)
    Audit.objects.filter(id__in=[audit.pk for audit in audits]).update(counted=True)
    certificate.save(update_fields=["suspicion"])
    if certificate.suspicion < ALARM:
        return
    # One that was turned off for a while may still have decisions whose effects are on their way.
    recheck_effects(work, certificate.domain_id)
    if certificate.is_on:
        limit = f"{certificate.max_error * 100:g}%"
        reason = f"Blind audits show that certificate {certificate.pk} now errs more often than its limit of {limit}."
        degrade(work, certificate.domain_id, reason, drift=True)
    _end(work, certificate, End.ALARM)


def _renew(work: Work, certificate: Certificate, rung: int) -> None:
    """A new attempt on the audits of this term alone. Its dates are set as the term begins, whatever they show."""
    if (date := certificate.renews_at) is None or work.now < date:
        return
    fresh = certificate.audits.filter(case__opened_at__gt=certificate.passed_at, case__opened_at__lte=date)
    if fresh.filter(counted=False, truth=None).exists():
        return
    audits = list(fresh.order_by("-case_id")[: certificate.looks[-1]])
    if not _are_complete(certificate, audits):
        return
    curve = _curve(certificate, audits) if audits else []
    # Never bolder than what an admin turned on, and more careful only when there is no later look to wait for.
    passed = _boldest(certificate, curve[: rung + 1], DOUBT / len(RENEWALS))
    if passed is not None and (passed == rung or date == certificate.renewal_dates[-1]):
        certificate.curve, certificate.rung = curve, passed
        certificate.renewed_on, certificate.renewals_failed = len(audits), 0
        _begin_term(work, certificate, "renewed")
    else:
        certificate.renewals_failed += 1
        note_change(certificate, SYSTEM, "not_renewed", f"Tested on {len(audits)} blind audits.")


def _heed_overdue(work: Work, certificate: Certificate) -> None:
    late = overdue(certificate, work.now).count()
    allowed = 0 if certificate.paused else work.policy_today(certificate.domain_id).pack.certify.max_overdue
    if (late > allowed) != certificate.paused:
        certificate.paused = late > allowed
        note_change(certificate, SYSTEM, "paused" if certificate.paused else "resumed", f"Overdue audits: {late}.")


def _end(work: Work, certificate: Certificate, end: Certificate.End) -> None:
    certificate.ended_at, certificate.end = work.now, end
    note_change(certificate, SYSTEM, "ended", f"{end.label}.")


def _follow(work: Work, certificate: Certificate, versions: set[str]) -> None:
    policy = work.policy_today(certificate.domain_id)
    if policy.fault:  # Nothing is automatic meanwhile, and there is nothing to compare the pins with.
        return
    replaced = not versions.issuperset(version for _, version in certificate.roster)
    if end := End.ROSTER if replaced else why_void(certificate, policy, work.now):
        # Or its cases would pass in silence to a unanimous panel, which no limit binds.
        if certificate.is_on and policy.mode == Mode.CONDITIONAL_AUTO:
            degrade(work, certificate.domain_id, f"Certificate {certificate.pk} has ended. {end.label}.", drift=True)
        _end(work, certificate, end)
        return
    _take_answers(work, certificate)
    _take_looks(work, certificate)
    if certificate.rung is not None:
        _check_new_audits(work, certificate, certificate.rung)
        if not certificate.ended_at:
            _heed_overdue(work, certificate)
            _renew(work, certificate, certificate.rung)


@retried
def follow_certificates() -> bool:
    for name in list(Domain.objects.filter(certificates__gt=0).values_list("id", flat=True)):
        with writing() as work:
            work.load(Domain, "id", [name], lock=True)
            versions = current_versions()
            for certificate in Certificate.objects.filter(domain_id=name, ended_at=None).defer("ladder"):
                _follow(work, certificate, versions)
    return False
