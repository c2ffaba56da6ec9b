"""What people and senders do to a case besides deciding it."""

from django.contrib.auth.models import Group

from cases.deciding import Grounds, write_decision
from cases.escalation import escalate
from cases.lifecycle import assign_by_name, proceed
from cases.models import Case, Comment
from cases.people.acts import record_act, require_reason, require_undecided
from cases.quarantine import impose_on_case
from cases.visibility import View, lock_case, require_sender_or, view_of
from cases.vocabulary import ENDED, PARKED, Decider, Outcome, Status, WaitReason
from cases.work import writing
from policies.access import Access
from policies.roles import Ability
from policies.vocabulary import QuarantineScope
from reviewers.models import Label
from reviewers.standing.scoring import score_later
from reviewhub.core.errors import Conflict, Forbidden, Invalid
from reviewhub.core.models import User
from reviewhub.core.races import retried


@retried
def escalate_case(access: Access, label: str, reason: str) -> Case:
    with writing() as work:
        case = lock_case(work, access, label)
        require_sender_or(Ability.TRIAGE, access, case)
        require_undecided(work, case)
        require_reason(reason)
        by_staff = access.can(Ability.TRIAGE, case.domain_id)
        if not by_staff and (case.status == Status.WAITING_HUMAN or case.status in PARKED):
            raise Conflict("This case is already with people, or waits as they decided.", code="already_escalated")
        record_act(work, case, access, "ESCALATE", reason, event="escalation.requested")
        escalate(work, case, access.name, by_hand=True)
        if by_staff:
            write_decision(work, case, Outcome.ESCALATED, Grounds(Decider.PEOPLE, access.name, reason))
    return case


@retried
def quarantine_case(access: Access, label: str, scope: QuarantineScope, reason: str) -> Case:
    with writing() as work:
        case = lock_case(work, access, label, Ability.TRIAGE)
        require_reason(reason)
        record_act(work, case, access, "QUARANTINE", reason, event="quarantine.requested", detail={"scope": scope})
        impose_on_case(work, case, scope, reason, access.name)
    return case


@retried
def assign_case(access: Access, label: str, name: str) -> Case:
    """To an account or a group, or with no name, to nobody."""
    with writing() as work:
        case = lock_case(work, access, label, Ability.TRIAGE)
        require_undecided(work, case)
        if not assign_by_name(work, case, name) and name:
            raise Invalid(f"There is no person or group named {name!r}.", field="to")
        people = User.objects.filter(pk=case.assignee_id or 0)
        if case.assigned_group_id:
            people = Group.objects.get(pk=case.assigned_group_id).user_set.all()
        if name and not any(Access.of(person).can(Ability.DECIDE, case.domain_id) for person in people):
            raise Invalid(f"{name} cannot decide cases in {case.domain_id}.", field="to")
        work.record(case, "review_case.assigned", access.name, to=name)
    return case


@retried
def resume_case(access: Access, label: str) -> Case:
    """Bring back a parked case now, or give one that a fault set aside to the panel again."""
    with writing() as work:
        case = lock_case(work, access, label, Ability.TRIAGE)
        require_undecided(work, case)
        stalled = case.wait_reason in (WaitReason.SYSTEM_FAULT, WaitReason.NO_QUORUM) or case.panel.get("outage")
        if case.status == Status.WAITING_HUMAN and stalled and case.panel.get("revision") in (None, case.revision):
            case.panel = case.panel | {"settled": None}
        elif case.status not in PARKED:
            raise Conflict(f"{case.label} is neither parked nor set aside.", code="not_parked")
        work.record(case, "review_case.resumed", access.name)
        proceed(work, case, asked_for=True)
    return case


@retried
def add_comment(access: Access, label: str, text: str) -> Case:
    with writing() as work:
        case = lock_case(work, access, label, Ability.TRIAGE)
        if not text.strip():
            raise Invalid("Write something first.", field="text")
        work.add(Comment(case_id=case.id, author=access.name, text=text, at=work.now))
        work.record(case, "comment.added", access.name)
    return case


@retried
def label_case(access: Access, label: str, truth: str, judgement: str, note: str = "") -> Case:
    """A later verified outcome. It changes no decision."""
    with writing() as work:
        case = lock_case(work, access, label, Ability.DECIDE)
        if view_of(access, case) != View.FULL or access.name in case.senders:
            raise Forbidden("You submitted this case, so someone else must label it.", code="own_case")
        if not case.closed_at and case.status not in ENDED:
            raise Conflict(f"{case.label} is not decided yet. Decide it instead.", code="undecided")
        judged = any(old.judgement == judgement for old in work.of(case, Label))
        counts = judgement == Label.Judgement.REASONABLE and not judged
        work.add(
            Label(
                case_id=case.id,
                domain_id=case.domain_id,
                case_type=case.case_type,
                judgement=judgement,
                truth=truth,
                votes=case.blind_votes,
                author=access.name,
                note=note,
                at=work.now,
                uncounted_since=work.now if counts else None,
            )
        )
        work.record(case, "label.added", access.name, truth=truth, judgement=judgement)
        score_later([case.id])
    return case
