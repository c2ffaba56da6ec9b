"""Erasing a case's content. Digests stay, so its trail still verifies."""

from datetime import datetime, timedelta

from django.utils import timezone

from cases.holds import subjects_of
from cases.models import Call, Case, Comment, Decision, HumanDecision, Quarantine, Signal, SubjectLock
from cases.people.acts import require_reason
from cases.trail import ERASED
from cases.visibility import lock_case
from cases.vocabulary import ENDED, Choice, Outcome
from cases.work import Work, writing
from effects.history import SEALED, sealed_rows
from effects.models import Effect
from effects.records import keeping
from effects.records.models import RecordVersion
from policies.access import Access
from policies.domains import policy_at
from policies.models import Domain, PolicyDecision
from policies.roles import Ability
from policies.vocabulary import QuarantineScope, Risk
from reviewers.models import Label
from reviewers.standing.models import Sanction
from reviewhub.core import rows
from reviewhub.core.changes import log_change
from reviewhub.core.errors import Conflict
from reviewhub.core.races import retried

AT_ONCE = 200
BY_POLICY = "rule:retention"


def _is_at_rest(work: Work, case: Case) -> bool:
    acting = any(effect.is_live or effect.needs_operator_since for effect in work.of(case, Effect))
    asking = any(call.state == Call.State.RUNNING for call in work.of(case, Call))
    return case.status in ENDED and not (case.quarantine_id or case.outbox_at or acting or asking)


def _was_held(work: Work, case: Case) -> bool:
    by_hand = any(act.choice in (Choice.QUARANTINE, Choice.LOCK) for act in work.of(case, HumanDecision))
    return by_hand or any(decision.outcome == Outcome.QUARANTINED for decision in work.of(case, Decision))


def _erase_lifted_holds(case: Case) -> None:
    """A quarantine or a lock repeats its subject and a person's reason. One that is still in force needs them."""
    lifted = {"domain_id": case.domain_id, "in_force_in": None}
    words = {"reason": "", "lift_reason": ""}
    subjects = subjects_of(case)
    Quarantine.objects.filter(**lifted, scope=QuarantineScope.CASE, value=case.label).update(**words)
    Quarantine.objects.filter(**lifted, scope=QuarantineScope.SUBJECT, value__in=subjects).update(**words, value="")
    SubjectLock.objects.filter(**lifted, value__in=subjects).update(**words, value="")


def _erase(work: Work, case: Case, actor: str) -> bool:
    """A recompute holds a copy of the content, so it goes with its original. So do the cases that quote its record."""
    records = keeping.worded_by(work, case)
    related = [*keeping.cases_quoting(work, records), *keeping.hearings_of(work, case)] if actor != BY_POLICY else []
    originals = work.lock([case.id, *related])
    replicas = Case.objects.filter(replica_of__in=originals, erased_at=None).values_list("id", flat=True)
    family = [*originals, *work.lock(list(replicas))]
    if not all(_is_at_rest(work, member) for member in family):
        return False
    for member in family:
        for row in sealed_rows(work, member):
            if not (isinstance(row, RecordVersion) and keeping.is_spared(row, records)):
                row.erase()
        for comment in work.of(member, Comment):
            comment.text = ""
        for label in work.of(member, Label):
            label.note = ""
        if _was_held(work, member):
            _erase_lifted_holds(member)
        member.statement = member.subject = member.source = ""
        member.answers = [answer | {"qualifications": []} for answer in member.answers]
        member.effects, member.erased_at, member.reopen_proposed_at = [], work.now, None
        work.record(member, ERASED, actor)
    keeping.forget_erased(work, records)
    Sanction.objects.filter(case_id__in=[member.id for member in family]).update(reason="")
    return True


@retried
def erase_case(access: Access, label: str, reason: str) -> Case:
    with writing() as work:
        case = lock_case(work, access, label, Ability.ADMINISTER)
        require_reason(reason)
        # Erasing again takes whatever people have written on the case since.
        if not _erase(work, case, access.name):
            detail = "Only a case that has ended, with nothing under way or held for it or its record, can be erased."
            raise Conflict(detail, code="in_use")
        log_change(access.name, "case.erased", case.label, domain=case.domain_id, reason=reason)
    return case


@retried
def apply_retention() -> bool:
    erased = 0
    for domain in Domain.objects.all():
        retention = policy_at(domain.revision_id).pack.retention
        for risk, seconds in retention.items():
            cutoff = timezone.now() - timedelta(seconds=seconds)
            old = Case.objects.filter(domain=domain, risk=risk, status__in=ENDED, updated_at__lt=cutoff)
            old = old.filter(erased_at=None, quarantine=None, replica_of=None).exclude(attention__icontains="operator")
            old = old.exclude(keeping.supports_a_live_record())
            with writing() as work:
                cases = work.lock(list(old.values_list("id", flat=True)[:AT_ONCE]))
                work.load_of(cases, *SEALED, Comment, Label)
                erased += sum(_erase(work, case, BY_POLICY) for case in cases if not case.erased_at)
                if risk == Risk.R0:  # Signals that made no case have no risk of their own.
                    erased += _erase_caseless(domain, cutoff)
    return erased > 0


def _erase_caseless(domain: Domain, cutoff: datetime) -> int:
    logged = list(PolicyDecision.objects.filter(domain=domain, at__lt=cutoff, case_id=None, erased=False)[:AT_ONCE])
    signals = rows.fetch(Signal, "id", [decision.id for decision in logged])
    for row in (*logged, *signals):
        row.erase()
    rows.update(logged)
    rows.update(signals)
    return len(logged)
