"""Who sees a case. `restrict` serves every list, count, search and export; `view_of` is its answer for one case."""

from enum import IntEnum

from django.db.models import Q, QuerySet

from cases.models import Case, Quarantine, Signal
from cases.vocabulary import id_of
from cases.work import Work
from policies.access import Access
from policies.roles import Ability
from policies.vocabulary import Mode
from reviewers.standing.admitting import admit
from reviewhub.core import rows
from reviewhub.core.errors import Forbidden, NotFound

SENDS = (Ability.SUBMIT, Ability.WORK)  # An agent sends work, records and requests for tools.


class View(IntEnum):
    NONE = 0
    STATUS = 1  # A sender, while its case is quarantined.
    SENDER = 2
    FULL = 3


def readable(access: Access, through: str = "") -> Q:
    """Cases seen in full, or with `through` (such as "case__") the rows that belong to them."""
    free = Q(**{f"{through}quarantine_id__isnull": True}) & access.within(Ability.READ, f"{through}domain_id")
    granted = Q(**{f"{through}quarantine_id__in": sorted(access.quarantines)})
    real = Q(**{f"{through}replica_of_id__isnull": True})
    return real & (free | access.within(Ability.READ_HELD, f"{through}domain_id") | granted)


def restrict(access: Access, *, with_own: bool = False) -> QuerySet[Case]:
    """`with_own` adds the cases that the account sees only as their sender."""
    allowed = readable(access)
    sends = [one for one in SENDS if any(not access.can(Ability.READ, place) for place in access.places(one))]
    for ability in sends if with_own else ():
        sent = Q(id__in=Signal.objects.filter(account=access.user).values("case_id"), quarantine_id__isnull=True)
        allowed |= sent & (access.within(ability) | access.within(ability, "sent_to"))
    return Case.objects.filter(allowed)


def visible_quarantines(access: Access) -> QuerySet[Quarantine]:
    return Quarantine.objects.filter(access.within(Ability.READ_HELD) | Q(id__in=sorted(access.quarantines)))


def view_of(access: Access, case: Case) -> View:
    if case.replica_of_id:
        return View.NONE
    if case.quarantine_id is None and access.can(Ability.READ, case.domain_id):
        return View.FULL
    if access.can(Ability.READ_HELD, case.domain_id) or case.quarantine_id in access.quarantines:
        return View.FULL
    places = (case.domain_id, case.sent_to)
    if access.name in case.senders and any(access.can(ability, at) for ability in SENDS for at in places):
        return View.STATUS if case.quarantine_id else View.SENDER
    return View.NONE


def _seen(access: Access, label: str, found: list[Case]) -> Case:
    if not found or view_of(access, found[0]) == View.NONE:
        raise NotFound(f"There is no case {label[:40]} that you may see.")
    return found[0]


def find_case(access: Access, label: str) -> Case:
    case_id = id_of(label)
    return _seen(access, label, rows.fetch(Case, "id", [case_id] if case_id else []))


def lock_case(work: Work, access: Access, label: str, ability: Ability | None = None, *, ends: bool = False) -> Case:
    """`ends` marks an act that only winds up earlier work, which no sanction forbids."""
    case_id = id_of(label)
    case = _seen(access, label, work.lock([case_id] if case_id else []))
    if ability:
        access.require(ability, case.domain_id)
    if not ends:
        admit(access, case.domain_id)
    return case


def require_sender_or(ability: Ability, access: Access, case: Case) -> None:
    if access.name not in case.senders:
        access.require(ability, case.domain_id)


def require_asker(access: Access, case: Case) -> None:
    if case.submitter_id != access.user.pk:
        raise Forbidden("Only the account that asked for this may do that.", code="not_the_sender")


def question_for(access: Access, case: Case) -> tuple[str, str]:
    """The subject and statement to show. A sender whose signal joined another's case gets back only its own words."""
    if len(case.senders) < 2 or view_of(access, case) == View.FULL:
        return case.subject, case.statement
    own = Signal.objects.filter(case=case, account=access.user).order_by("-received_at").values_list("body", flat=True)
    body = own.filter(body__icontains='"statement":').first() or own.first() or {}
    return body.get("subject", ""), body.get("statement", "")


def panel_is_hidden(access: Access, case: Case) -> bool:
    """In an audit or in shadow, whoever may yet answer does so before seeing the panel."""
    if not case.drawn or case.closed_at or any(answer["name"] == access.name for answer in case.answers):
        return False
    if access.can(Ability.DECIDE, case.domain_id):
        return True
    return case.policy.mode == Mode.SHADOW and not access.can(Ability.AUDIT, case.domain_id)


def answers_are_hidden(access: Access, case: Case) -> bool:
    """The people of a human panel answer blind to each other, until all of them have."""
    terms = case.terms
    return terms.human_panel and not case.closed_at and len(case.answers) < terms.people
