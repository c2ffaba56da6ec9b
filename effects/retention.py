"""Erasing a case's content. Digests stay, so its trail still verifies."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from functools import reduce
from operator import or_
from typing import NamedTuple

from django.db import transaction
from django.db.models import Q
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


class Place(NamedTuple):
    """How far a pass has got through a domain's cases, and through its signals that made none. None at their end."""

    case_id: int | None = 0
    at: datetime | None = datetime.fromtimestamp(0, UTC)


# No index tells what is erased, so each batch must start where this process's last one ended.
_places: dict[str, Place] = {}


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


def _replicas_of(work: Work, cases: Sequence[Case]) -> list[Case]:
    work.load(Case, "replica_of_id", [case.id for case in cases], lock=True)
    return [replica for case in cases for replica in work.all(Case, "replica_of_id", case.id)]


def _erase(work: Work, case: Case, actor: str) -> list[int]:
    """A recompute holds a copy of the content, so it goes with its original. So do the cases that quote its record."""
    records = keeping.worded_by(work, case)
    related = [*keeping.cases_quoting(work, records), *keeping.hearings_of(work, case)] if actor != BY_POLICY else []
    originals = work.lock([case.id, *related])
    replicas = [one.id for one in _replicas_of(work, originals) if not one.erased_at]
    family = [*originals, *work.lock(replicas)]
    if not all(_is_at_rest(work, member) for member in family):
        return []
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
    return [member.id for member in family]


def _erase_sanctions(case_ids: Sequence[int]) -> None:
    Sanction.objects.filter(case_id__in=case_ids).update(reason="")


@retried
def erase_case(access: Access, label: str, reason: str) -> Case:
    with writing() as work:
        case = lock_case(work, access, label, Ability.ADMINISTER)
        require_reason(reason)
        # Erasing again takes whatever people have written on the case since.
        if not (erased := _erase(work, case, access.name)):
            detail = "Only a case that has ended, with nothing under way or held for it or its record, can be erased."
            raise Conflict(detail, code="in_use")
        _erase_sanctions(erased)
        log_change(access.name, "case.erased", case.label, domain=case.domain_id, reason=reason)
    return case


def apply_retention() -> bool:
    """One batch from each domain whose pass is under way, or if none is, from every domain."""
    under_way = dict(_places)
    _places.clear()
    for domain in Domain.objects.filter(id__in=under_way) if under_way else Domain.objects.all():
        retention, place = policy_at(domain.revision_id).pack.retention, under_way.get(domain.id, Place())
        cutoffs = {risk: timezone.now() - timedelta(seconds=seconds) for risk, seconds in retention.items()}
        case_id = _erase_cases(domain, cutoffs, place.case_id) if cutoffs and place.case_id is not None else None
        # Signals that made no case have no risk of their own.
        at = _erase_caseless(domain, cutoffs[Risk.R0], place.at) if place.at and Risk.R0 in cutoffs else None
        if case_id or at:
            _places[domain.id] = Place(case_id, at)
    return bool(_places)


@retried
def _erase_cases(domain: Domain, cutoffs: Mapping[Risk, datetime], after: int) -> int | None:
    due = reduce(or_, (Q(risk=risk, updated_at__lt=cutoff) for risk, cutoff in cutoffs.items()))
    old = Case.objects.filter(due, domain=domain, id__gt=after, status__in=ENDED)
    old = old.filter(erased_at=None, quarantine=None, replica_of=None).exclude(attention__icontains="operator")
    old = old.exclude(keeping.supports_a_live_record()).order_by("id")
    with writing() as work:
        cases = work.lock(list(old.values_list("id", flat=True)[:AT_ONCE]))
        work.load_of([*cases, *_replicas_of(work, cases)], *SEALED, Comment, Label)
        _erase_sanctions([one for case in cases if not case.erased_at for one in _erase(work, case, BY_POLICY)])
    return cases[-1].id if len(cases) == AT_ONCE else None


@retried
@transaction.atomic
def _erase_caseless(domain: Domain, cutoff: datetime, since: datetime) -> datetime | None:
    old = PolicyDecision.objects.filter(domain=domain, at__gte=since, at__lt=cutoff, case_id=None, erased=False)
    logged = list(old.order_by("at")[:AT_ONCE])
    signals = rows.fetch(Signal, "id", [decision.id for decision in logged])
    for row in (*logged, *signals):
        row.erase()
    rows.update(logged, signals)
    return logged[-1].at if len(logged) == AT_ONCE else None
