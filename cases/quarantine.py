"""Imposing and lifting quarantines. Held material is kept whole, and reaches no model and no effect."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from itertools import chain

from django.contrib.auth.models import Group
from django.db import transaction
from django.db.models import F, Q, QuerySet, TextField
from django.db.models.functions import Cast
from guardian.shortcuts import assign_perm, remove_perm

from cases.batches import in_parts
from cases.deciding import Grounds, write_decision
from cases.holds import covering, quarantines_by_name, subjects_of
from cases.lifecycle import proceed, revise, stop_clock
from cases.models import Call, Case, Evidence, Quarantine, Signal
from cases.people.acts import require_reason
from cases.stores import STORES
from cases.visibility import visible_quarantines
from cases.vocabulary import ENDED, IN_SESSION, Cause, Decider, Outcome, Status, StopReason
from cases.work import Work, writing
from policies.access import QUARANTINE_GRANT, Access
from policies.models import Domain
from policies.records import changes_records
from policies.roles import Ability
from policies.vocabulary import QuarantineScope
from reviewers.models import Reviewer
from reviewhub.core.changes import log_change
from reviewhub.core.documents import canonical
from reviewhub.core.errors import Conflict, Forbidden, Invalid, NotFound
from reviewhub.core.models import User
from reviewhub.core.races import retried


def count_hold(work: Work, domain: str, change: int) -> None:
    Domain.objects.filter(id=domain).update(holds=F("holds") + change)
    seen = work.domain(domain)
    seen.note_written(holds=seen.holds + change)


def _is_by_rule(quarantine: Quarantine) -> bool:
    return ":" in quarantine.imposed_by  # No account's name has one.


def hold(work: Work, case: Case, quarantine: Quarantine, *, held_on_arrival: bool = False) -> None:
    if case.quarantine_id:
        return
    case.quarantine_id = quarantine.id
    if case.status in ENDED:  # Its material is hidden, and its verdict stands.
        work.record(case, "review_case.quarantined", quarantine.imposed_by, quarantine=quarantine.id)
        return
    if case.status in IN_SESSION:
        case.stop_reason = StopReason.POLICY_BLOCK
    if case.closed_at:
        case.outbox_at = work.now
    case.move(Status.QUARANTINED)
    stop_clock(case)
    # A later signal from a sound source must not vanish into a case that another source got held.
    if quarantine.scope in (QuarantineScope.SOURCE, QuarantineScope.REVIEWER) and not held_on_arrival:
        case.merge_key = None
    case.due_at = None
    decider = Decider.RULE if _is_by_rule(quarantine) else Decider.PEOPLE
    write_decision(work, case, Outcome.QUARANTINED, Grounds(decider, quarantine.imposed_by))
    work.record(case, "review_case.quarantined", quarantine.imposed_by, quarantine=quarantine.id)


def _naming(cases: QuerySet[Case], scope: str, values: Collection[str]) -> Iterable[tuple[str, int]]:
    """Each of the values with each of the cases that it bears on."""
    if scope == QuarantineScope.DOMAIN:
        return cases.values_list("domain_id", "id")
    if scope == QuarantineScope.REVIEWER:  # What it has touched and nobody has acted on.
        answered = Call.objects.filter(case__in=cases, queue__in=values, state=Call.State.ANSWERED)
        return answered.values_list("queue", "case_id").distinct()
    if scope == QuarantineScope.SOURCE:
        found = (model.objects.filter(case__in=cases, source__in=values) for model in (Signal, Evidence))
        return chain.from_iterable(rows.values_list("source", "case_id").distinct() for rows in found)
    if len(values) == 1:  # No index holds the targets of effects, but the database reads them faster than this can.
        (value,) = values
        as_text = cases.alias(effects_text=Cast("effects", TextField()))
        cases = as_text.filter(Q(subject=value) | Q(effects_text__contains=canonical(value).decode()))
    seen = cases.only("subject", "effects").iterator()
    return [(subject, case.id) for case in seen for subject in subjects_of(case) if subject in values]


def _hold_stored_cases(imposed: Sequence[Quarantine]) -> None:
    """One search for all that a transaction imposed. A case that several cover goes to the oldest."""
    named: dict[tuple[str, str], dict[str, Quarantine]] = defaultdict(dict)
    for quarantine in imposed:
        named[quarantine.domain_id, quarantine.scope][quarantine.value] = quarantine
    covered = [(case_id, quarantine) for quarantine in imposed for case_id in _reached_by(Work(), quarantine)]
    for (domain, scope), by_value in named.items():
        cases = Case.objects.filter(domain_id=domain, quarantine=None, status__in=set(Status) - ENDED)
        covered += [(case_id, by_value[value]) for value, case_id in _naming(cases, scope, by_value)]
    oldest = dict(sorted(covered, key=lambda pair: -pair[1].id))

    def hold_each(work: Work, cases: list[Case]) -> None:
        for case in cases:
            if case.status not in ENDED:
                hold(work, case, oldest[case.id])

    in_parts(sorted(oldest), hold_each)


def _covering_each(work: Work, domain: str, cases: Sequence[Case]) -> dict[int, list[Quarantine]]:
    """Looking at every signal and evidence item that each case holds."""
    by_source = any(scope == QuarantineScope.SOURCE for scope, _ in quarantines_by_name(work, domain))
    if by_source:
        work.load_of(cases, Signal, Evidence)

    def sources_of(case: Case) -> list[str]:
        return [*(row.source for row in work.of(case, Signal)), *(row.source for row in work.of(case, Evidence))]

    return {
        case.id: covering(work, domain, subjects=subjects_of(case), sources=sources_of(case) if by_source else ())
        for case in cases
    }


def _new_quarantine(work: Work, domain: str, scope: QuarantineScope, value: str, reason: str, actor: str) -> Quarantine:
    terms = {"scope": scope.value, "value": value, "reason": reason, "imposed_by": actor, "imposed_at": work.now}
    quarantine = work.add(Quarantine(id=work.next_id(Quarantine), domain_id=domain, in_force_in=domain, **terms))
    if scope != QuarantineScope.CASE or not _is_by_rule(quarantine):  # What a rule does to one case is in its trail.
        log_change(actor, "quarantine.imposed", f"quarantine {quarantine.id}", domain=domain, scope=scope)
    return quarantine


def _reached_by(work: Work, quarantine: Quarantine) -> list[int]:
    return sorted(case_id for store in STORES for case_id in store.cases_reached(work, quarantine))


def _still_reaching(work: Work, lifted: Quarantine, cases: Sequence[Case]) -> dict[int, int]:
    """For each case that repeats a record, another quarantine of that record."""
    near = (one for store in STORES for one in store.quarantines_near(lifted.domain_id, [case.id for case in cases]))
    return {case_id: one.id for one in near if one.id != lifted.id for case_id in _reached_by(work, one)}


def impose(work: Work, domain: str, scope: QuarantineScope, value: str, reason: str, actor: str) -> Quarantine:
    """On more than one case. It covers what is open now; intake, the panel and the gate apply it to what follows."""
    if not value:
        raise Invalid(f"This has no {scope} to quarantine.", field="scope")
    in_force = quarantines_by_name(work, domain)
    if (scope, value) in in_force:
        return in_force[scope, value]
    quarantine = in_force[scope, value] = _new_quarantine(work, domain, scope, value, reason, actor)
    count_hold(work, domain, +1)
    free = [case for case in work.cases.values() if not case.quarantine_id and case.status not in ENDED]
    for case_id, found in _covering_each(work, domain, [case for case in free if case.domain_id == domain]).items():
        if quarantine in found:
            hold(work, work.cases[case_id], quarantine)
    if not (imposed := work.shared.setdefault("quarantines imposed", [])):
        work.after_writing.append(partial(_hold_stored_cases, imposed))
    imposed.append(quarantine)
    return quarantine


def _of_single_cases(domain: str) -> QuerySet[Quarantine]:
    return Quarantine.objects.filter(in_force_in=domain, scope=QuarantineScope.CASE)


def impose_on_case(work: Work, case: Case, scope: QuarantineScope, reason: str, actor: str) -> Quarantine:
    if scope == QuarantineScope.CASE:
        standing = _of_single_cases(case.domain_id).filter(value=case.label).first() if case.quarantine_id else None
        quarantine = standing or _new_quarantine(work, case.domain_id, scope, case.label, reason, actor)
    else:
        value = case.subject if scope == QuarantineScope.SUBJECT else case.source
        quarantine = impose(work, case.domain_id, scope, value, reason, actor)
    hold(work, case, quarantine)
    if changes_records(case.effects):
        for quoting in work.lock(_reached_by(work, quarantine)):
            hold(work, quoting, quarantine)
    return quarantine


@retried
def quarantine_in_domain(access: Access, domain: str, scope: QuarantineScope, value: str, reason: str) -> Quarantine:
    wide = scope in (QuarantineScope.DOMAIN, QuarantineScope.REVIEWER)
    if not (wide and any(access.can(other, domain) for other in (Ability.OPERATE, Ability.ADMINISTER))):
        access.require(Ability.AUTHORISE if wide else Ability.TRIAGE, domain)
    require_reason(reason)
    if scope == QuarantineScope.CASE:
        raise Invalid("Quarantine a single case from the case itself.", field="scope")
    if scope == QuarantineScope.REVIEWER and not Reviewer.objects.filter(id=value).exists():
        raise Invalid(f"There is no reviewer named {value!r}.", field="value")
    with writing() as work:
        if not work.all(Domain, "id", domain):
            raise Invalid(f"There is no domain named {domain!r}.", code="unknown_domain")
        return impose(work, domain, scope, domain if scope == QuarantineScope.DOMAIN else value, reason, access.name)


def find_quarantine(access: Access, quarantine_id: int) -> Quarantine:
    if found := visible_quarantines(access).filter(id=quarantine_id).first():
        return found
    raise NotFound("There is no such quarantine that you may see.")


def _release(lifted: Quarantine, actor: str, work: Work, cases: list[Case]) -> None:
    if any(actor in case.senders for case in cases):
        raise Forbidden("You sent some of this material, so another authority must lift it.", code="own_case")
    singles = _of_single_cases(lifted.domain_id).filter(value__in=[case.label for case in cases])
    own = dict(singles.values_list("value", "id"))
    others, reaching = _covering_each(work, lifted.domain_id, cases), _still_reaching(work, lifted, cases)
    for case in cases:
        case.quarantine_id = others[case.id][0].id if others[case.id] else own.get(case.label, reaching.get(case.id))
        work.record(case, "quarantine.lifted", actor, quarantine=lifted.id, still=case.quarantine_id)
        if case.quarantine_id is None and case.status == Status.QUARANTINED:
            revise(work, case, Cause.RELEASED, actor, review=True)
            proceed(work, case)


@retried
@transaction.atomic
def lift_quarantine(access: Access, quarantine_id: int, reason: str) -> Quarantine:
    access.require(Ability.AUTHORISE, find_quarantine(access, quarantine_id).domain_id)
    require_reason(reason)
    with writing() as work:
        work.load(Quarantine, "id", [quarantine_id], lock=True)
        (quarantine,) = work.all(Quarantine, "id", quarantine_id)
        if quarantine.lifted_at:
            raise Conflict(f"{quarantine.lifted_by} has already lifted this quarantine.", code="already_lifted")
        quarantine.in_force_in, quarantine.lifted_by, quarantine.lifted_at = None, access.name, work.now
        quarantine.lift_reason = reason
        if quarantine.scope != QuarantineScope.CASE:
            count_hold(work, quarantine.domain_id, -1)
        log_change(access.name, "quarantine.lifted", f"quarantine {quarantine.id}", domain=quarantine.domain_id)
    in_parts(sorted(quarantine.cases.values_list("id", flat=True)), partial(_release, quarantine, access.name))
    return quarantine


@transaction.atomic
def share_quarantine(access: Access, quarantine_id: int, holder: User | Group, *, shared: bool = True) -> None:
    quarantine = find_quarantine(access, quarantine_id)
    access.require(Ability.AUTHORISE, quarantine.domain_id)
    (assign_perm if shared else remove_perm)(QUARANTINE_GRANT, holder, quarantine)
    kind = "quarantine.shared" if shared else "quarantine.unshared"
    log_change(access.name, kind, f"quarantine {quarantine.id}", domain=quarantine.domain_id, holder=str(holder))
