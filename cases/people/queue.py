"""What waits for a person, and their claims on it. A claim only keeps two people from doing the same work."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet, TextField, Value
from django.db.models.functions import Cast, Coalesce, Concat, Length, Replace
from django.utils import timezone

from cases.incidents import is_storm
from cases.misconduct import is_sanction_appeal
from cases.models import Case, Skip
from cases.people.verdicts import bar_to_approving
from cases.visibility import find_case, restrict
from cases.vocabulary import Status, WaitReason
from policies.access import Access
from policies.roles import Ability
from policies.vocabulary import CaseType, Risk
from reviewhub.core.documents import canonical
from reviewhub.core.models import User
from reviewhub.core.races import retried

CLAIM = timedelta(minutes=10)
SKIP = timedelta(hours=8)


def _human_panel_has_answered() -> Q:
    """As many answers as its terms ask for. Both are JSON kept as text, where only a key has unescaped quotes."""
    key = '"approves":'
    answers = (Length("answers_text") - Length(Replace("answers_text", Value(key)))) / len(key)
    as_many = Concat(Value('"people":'), Cast(answers, TextField()), Value(","), output_field=TextField())
    return Q(terms_document_text__contains='"human_panel":true') & Q(terms_document_text__contains=as_many)


def waiting_for(access: Access) -> QuerySet[Case]:
    """In order: what this person may decide, is not someone else's, and they have not answered already."""
    user = access.user
    mine = Q(assignee=user) | Q(assigned_group__in=User.groups.through.objects.filter(user=user).values("group_id"))
    # An assignment that has missed its SLA must not keep the case from everyone else.
    anyones = Q(assignee=None, assigned_group=None) | Q(escalations__gte=2)
    waiting = restrict(access).filter(access.within(Ability.DECIDE), mine | anyones, status=Status.WAITING_HUMAN)
    name = canonical(access.name).decode()
    done = Q(answers_text__contains=f'"name":{name}') | Q(barred_text__contains=name)
    if not access.can(Ability.AUTHORISE):
        done |= _human_panel_has_answered() & ~Q(domain_id__in=sorted(access.places(Ability.AUTHORISE)))
    columns = ("answers", "barred", "senders", "terms_document")
    # COALESCE keeps PostgreSQL from judging by closed cases, whose answers would make it expect a short queue.
    texts = {f"{column}_text": Coalesce(column, Value(""), output_field=TextField()) for column in columns}
    return waiting.alias(**texts).exclude(done).order_by("rank", "id")


def proposed_for_reopening(access: Access) -> QuerySet[Case]:
    return restrict(access).filter(access.within(Ability.DECIDE), reopen_proposed_at__isnull=False)


def suits_bulk(access: Access, case: Case) -> bool:
    """Whatever its risk, an audit, a human panel, a storm or a warning asks for a look of its own."""
    terms = case.terms
    warned = case.flagged or case.wait_reason == WaitReason.CRITICAL_MINORITY
    if warned or case.drawn or terms.human_panel or is_storm(case) or bar_to_approving(access, case):
        return False
    # Approving these does something that no list of effects shows: it accepts work or a plan, or lifts a sanction.
    if case.case_type == CaseType.WORK_ACCEPTANCE or is_sanction_appeal(case):
        return False
    return case.risk <= (Risk.R3 if terms.bulk else Risk.R1)


def _claimable(access: Access, among: QuerySet[Case] | None) -> QuerySet[Case]:
    now = timezone.now()
    skipped = Skip.objects.filter(user=access.user, until__gt=now).values("case_id")
    free = Q(claimed_until=None) | Q(claimed_until__lte=now) | Q(claimed_by=access.user)
    cases = (waiting_for(access) if among is None else among).filter(free).exclude(id__in=skipped)
    return cases.exclude(Q(senders_text__contains=canonical(access.name).decode()))


@retried
@transaction.atomic
def claim_next(access: Access, among: QuerySet[Case] | None = None) -> Case | None:
    """`among` narrows `waiting_for`, as the queue's filters do."""
    case = _claimable(access, among).select_for_update(skip_locked=True, no_key=True, of=("self",)).first()
    if case:
        case.claimed_by_id, case.claimed_until = access.user.pk, timezone.now() + CLAIM
        case.save(update_fields=["claimed_by", "claimed_until"])
    return case


def claim_case(access: Access, label: str) -> bool:
    """Take or renew a claim, unless someone else holds one."""
    case, now = find_case(access, label), timezone.now()
    access.require(Ability.DECIDE, case.domain_id)
    free = Q(claimed_until=None) | Q(claimed_until__lte=now) | Q(claimed_by=access.user)
    waiting = Case.objects.filter(free, id=case.id, status=Status.WAITING_HUMAN)
    return bool(waiting.update(claimed_by=access.user, claimed_until=now + CLAIM))


@retried
@transaction.atomic
def skip_case(access: Access, label: str) -> None:
    case = find_case(access, label)
    access.require(Ability.DECIDE, case.domain_id)
    Case.objects.filter(id=case.id, claimed_by=access.user).update(claimed_by=None, claimed_until=None)
    Skip.objects.filter(user=access.user, until__lte=timezone.now()).delete()
    Skip.objects.update_or_create(user=access.user, case=case, defaults={"until": timezone.now() + SKIP})
