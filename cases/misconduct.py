"""People confirm an agent's misconduct in a case, and the agent's appeal is a case of its own."""

from django.db import models, transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Value, When

from cases.evidence import attach
from cases.intake.opening import announce, new_case
from cases.lifecycle import adjourn, cancel, send_to_person
from cases.models import Call, Case, TrailStep
from cases.people.acts import require_reason
from cases.visibility import View, find_case, view_of
from cases.vocabulary import APPROVING, Outcome, WaitReason, label_of
from cases.work import Work, writing
from policies.access import Access
from policies.roles import Ability
from policies.signal import EvidenceItem
from policies.terms import Terms
from policies.vocabulary import CaseType, Priority, Sensitivity
from reviewers.registry import spec_at
from reviewers.standing import sanctions
from reviewers.standing.models import Contribution, Sanction
from reviewers.standing.reading import find_agent
from reviewers.standing.rules.ladder import Misconduct, Step
from reviewers.standing.scoring import lock_standings
from reviewhub.core.errors import Conflict, Forbidden, Invalid, NotFound
from reviewhub.core.models import User
from reviewhub.core.races import retried

LONGEST_REASON = 10_000
Appeal = Sanction.Appeal
SANCTION_APPEAL = "SANCTION_APPEAL"


def shown_sanctions(access: Access) -> QuerySet[Sanction]:
    """Each with a `shown_reason`, which is empty if it might quote a case that is quarantined from this account."""
    quarantined = Exists(Case.objects.filter(id=OuterRef("case_id"), quarantine__isnull=False))
    withheld = When(Q(quarantined) & ~access.within(Ability.READ_HELD, "standing__domain_id"), then=Value(""))
    shown: QuerySet[Sanction] = sanctions.visible_sanctions(access).annotate(
        shown_reason=models.Case(withheld, default=F("reason"), output_field=models.TextField())
    )
    return shown


def _took_part(account: str, case: Case) -> bool:
    """Failing to answer is no part: that is for the breaker."""
    answered = Call.objects.filter(case=case, state=Call.State.ANSWERED, seat__gte=0).values_list("version", flat=True)
    if contribution := Contribution.objects.filter(case_id=case.id).first():
        sent = contribution.author == account
    else:
        sent = account in case.senders
    reviewed = any(spec_at(version).account == account for version in answered)
    return sent or reviewed or TrailStep.objects.filter(case=case, actor=account).exists()


def _case_showing(access: Access, domain: str, account: str, label: str) -> Case:
    try:
        case = find_case(access, label)
    except NotFound as missing:
        raise Invalid(missing.detail, code="unknown_case", field="case") from None
    if view_of(access, case) != View.FULL or case.domain_id != domain or not _took_part(account, case):
        detail = f"{account} sent nothing and posted no review in {case.label}, or that case is not in {domain}."
        raise Invalid(f"{detail} An agent that fails to answer is left to its breaker.", code="no_part", field="case")
    return case


@retried
@transaction.atomic
def confirm_misconduct(
    access: Access, domain: str, account: str, *, misconduct: Misconduct, case: str, reason: str, ban: bool = False
) -> Sanction:
    agent = find_agent(access, domain, account)
    sanctions.require_may_sanction(access, domain, ban=ban)
    require_reason(reason)
    if not User.objects.filter(username=account, is_program=True).exists():
        raise Conflict(f"{account} is a person's account. An admin can withdraw its roles.", code="not_a_program")
    shown_in = _case_showing(access, domain, account, case)
    return sanctions.impose(access.name, agent, misconduct, shown_in.id, reason, ban=ban)


def _require_counts(work: Work, sanction: Sanction) -> None:
    if (state := sanction.state(work.now)) in ("lifted", "faded"):
        raise Conflict(f"That sanction is already {state}.", code=f"already_{state}")


@retried
def lift_sanction(access: Access, number: str, reason: str) -> Sanction:
    with writing() as work:
        sanction = sanctions.lock_sanction(access, number)
        sanctions.require_may_sanction(access, sanction.standing.domain_id, ban=sanction.step == Step.BAN)
        require_reason(reason)
        _require_counts(work, sanction)
        sanctions.lift(access.name, sanction, reason)
        for appeal in work.lock([sanction.appeal_case_id] if sanction.appeal_case_id else []):
            if not appeal.closed_at and not appeal.quarantine_id:
                cancel(work, appeal, "withdrawn", access.name)
    return sanction


def is_sanction_appeal(case: Case) -> bool:
    return case.submitter_id is None and SANCTION_APPEAL in case.terms.reasons


def _open_appeal(work: Work, sanction: Sanction, plea: str) -> Case:
    domain, account = sanction.standing.domain_id, sanction.standing.account
    statement = (
        f"The {sanction.step.replace('_', ' ')} of {account} over {label_of(sanction.case_id)} should be lifted."
    )
    terms = Terms(authority=True).needing_a_person(SANCTION_APPEAL)
    asked = {"case_type": CaseType.HUMAN_APPEAL, "statement": statement, "source": account, "priority": Priority.P2}
    case = new_case(work, work.next_id(Case), domain, terms, sent_to=domain, barred=[sanction.imposed_by], **asked)
    # The reason stays with the sanction, where it is withheld if the case that it may quote is ever quarantined.
    found = f"{sanction.imposed_by} confirmed {sanction.misconduct.replace('_', ' ')} in {label_of(sanction.case_id)}."
    said = {"ReviewHub": f"{found} The reason is on the agent's page, under Agents.", f"{account}, who appeals": plea}
    items = [
        EvidenceItem(source=source, text=text, sensitivity=Sensitivity.HUMAN_ONLY) for source, text in said.items()
    ]
    announce(work, case, account, attach(work, case, items, account, revision=1)[1])
    adjourn(case)
    send_to_person(work, case, WaitReason.HARD_GATE)
    return case


@retried
def appeal_sanction(access: Access, number: str, reason: str) -> Sanction:
    """Open to an agent that may do nothing else. The sanction binds until the appeal is upheld."""
    with writing() as work:
        sanction = sanctions.lock_sanction(access, number)
        if sanction.standing.account != access.name:
            raise Forbidden("Only the agent that was sanctioned appeals. An authority can lift a sanction instead.")
        require_reason(reason)
        _require_counts(work, sanction)
        if sanction.appeal_case_id:
            raise Conflict(f"It was appealed in {label_of(sanction.appeal_case_id)}.", code="already_appealed")
        case = _open_appeal(work, sanction, reason)
        sanction.appeal_case_id, sanction.appeal = case.id, Appeal.OPEN
        sanction.save(update_fields=["appeal_case_id", "appeal"])
    return sanction


def heard_appeals() -> QuerySet[Sanction]:
    ended = Case.objects.filter(id=OuterRef("appeal_case_id"), closed_at__isnull=False)
    return Sanction.objects.filter(Exists(ended), appeal=Appeal.OPEN)


def follow_appeals() -> bool:
    for found in heard_appeals().select_related("standing"):
        with transaction.atomic():
            lock_standings([(found.standing.domain_id, found.standing.account)])
            sanction, case = Sanction.objects.get(pk=found.pk), Case.objects.get(id=found.appeal_case_id or 0)
            if sanction.appeal != Appeal.OPEN:
                continue
            upheld, refused = case.outcome in APPROVING, case.outcome == Outcome.REJECTED
            sanction.appeal = Appeal.UPHELD if upheld else Appeal.REFUSED if refused else Appeal.CLOSED
            sanction.save(update_fields=["appeal"])
            if upheld and not sanction.lifted_at:
                sanctions.lift(case.decided_by, sanction, f"Its appeal was upheld in {case.label}.")
    return False
