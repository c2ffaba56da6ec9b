"""The policy log and the change log, as far as an account may read them."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from cases.holds import may_read_caseless
from cases.models import Signal
from cases.visibility import restrict
from cases.work import Work
from policies.access import Access
from policies.models import PolicyDecision
from policies.roles import Ability
from reviewhub.core.errors import NotFound
from reviewhub.core.models import Change


def visible_policy_decisions(access: Access) -> QuerySet[PolicyDecision]:
    """Read the input of one that opened no case only after `may_read_input`."""
    in_a_case = Exists(restrict(access).filter(id=OuterRef("case_id")))
    return PolicyDecision.objects.filter(in_a_case | (Q(case_id=None) & access.within(Ability.READ)))


def may_read_input(access: Access, work: Work, logged: PolicyDecision) -> bool:
    if logged.case_id:
        return True
    kept = work.all(Signal, "id", logged.id)
    body = kept[0].body | {"source": kept[0].source} if kept else logged.situation.get("signal", {})
    return may_read_caseless(access, work, logged.domain_id, body)


def find_policy_decision(access: Access, decision_id: str) -> PolicyDecision:
    logged = visible_policy_decisions(access).filter(id=decision_id).first()
    if logged is None or not may_read_input(access, Work(), logged):
        raise NotFound("There is no such policy decision that you may see.")
    return logged


def visible_changes(access: Access) -> QuerySet[Change]:
    """A change that is no one domain's, such as to an account, is read only by those who oversee all domains."""
    if not access.can_anywhere(Ability.MONITOR):
        access.require(Ability.MONITOR)
    overseen = access.within(Ability.AUDIT, "domain") | access.within(Ability.ADMINISTER, "domain")
    operational = Q(kind__startswith="breaker.") | Q(kind__regex=r"^(domain|incident|autonomy|daily_cap)\.")
    return Change.objects.filter(overseen | (operational & access.within(Ability.MONITOR, "domain")))
