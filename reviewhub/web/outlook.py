"""What the frame of every page tells an account: its banners, and the sidebar's counts."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.utils import timezone

from cases.models import Case
from cases.people.queue import waiting_for
from cases.visibility import visible_quarantines
from policies.access import Access, per_account
from policies.roles import Ability
from policies.vocabulary import DomainState
from reviewhub.configuration.drafting import visible_domains
from reviewhub.core.compiled import Compiled
from reviewhub.web.paging import MOST_COUNTED
from reviewhub.web.templatetags.times import SOON

DECLARED = (DomainState.INCIDENT, DomainState.RECOVERY)


def first_deadlines(waiting: QuerySet[Case]) -> Compiled[Case]:
    """In the index's order, as with none PostgreSQL may gather every waiting case before it stops."""
    return Compiled(waiting.order_by("rank").values("due_at")[: MOST_COUNTED + 1])


def queue_figures(deadlines: Compiled[Case]) -> dict[str, int]:
    now = timezone.now()
    counts = deadlines.counts("due_at < %s", "due_at BETWEEN %s AND %s", parameters=(now, now, now + SOON))
    return dict(zip(("waiting", "overdue", "soon"), counts, strict=True))


@per_account
def _deadlines(access: Access) -> Compiled[Case]:
    return first_deadlines(waiting_for(access)).planned()


@per_account
def _domains(access: Access) -> Compiled[Any]:
    in_force = visible_quarantines(access).filter(in_force_in=OuterRef("id")).values("in_force_in")
    counted = Subquery(in_force.annotate(count=Count("id")).values("count"))
    return Compiled(visible_domains(access).annotate(quarantined=counted)).planned()


@dataclass
class Outlook:
    access: Access

    @cached_property
    def _domains(self) -> list[Any]:
        """One query serves all but the queue."""
        return _domains(self.access).rows()

    @cached_property
    def queue(self) -> dict[str, int]:
        return queue_figures(_deadlines(self.access))

    def alarms(self) -> list[dict[str, Any]]:
        held = [one for one in self._domains if one.stop_reason or one.declared_state == DomainState.INCIDENT]
        return [{"domain": domain, "may_end": self.access.can(Ability.OPERATE, domain.id)} for domain in held]

    def waiting(self) -> int:
        return self.queue["waiting"]

    def incidents(self) -> int:
        watched = (domain for domain in self._domains if self.access.can(Ability.MONITOR, domain.id))
        return sum(domain.storms + (domain.declared_state in DECLARED) for domain in watched)

    def quarantines(self) -> int:
        return sum(domain.quarantined or 0 for domain in self._domains)


def outlook_of(request: Any) -> Outlook:
    """One for each request, so that the queue and its sidebar count once."""
    if not hasattr(request, "outlook"):
        request.outlook = Outlook(getattr(request, "access", None) or Access.of(request.user))
    return cast(Outlook, request.outlook)
