"""What the frame of every page tells an account: its banners, and the sidebar's counts."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Count, OuterRef, Subquery

from cases.people.queue import waiting_for
from cases.visibility import visible_quarantines
from policies.access import Access
from policies.roles import Ability
from policies.vocabulary import DomainState
from reviewhub.configuration.drafting import visible_domains
from reviewhub.web.paging import count_of

DECLARED = (DomainState.INCIDENT, DomainState.RECOVERY)


@dataclass
class Outlook:
    access: Access

    @cached_property
    def _domains(self) -> list[Any]:
        """One query serves all but the queue."""
        if not self.access.can_anywhere(Ability.READ):
            return []
        in_force = visible_quarantines(self.access).filter(in_force_in=OuterRef("id")).values("in_force_in")
        counted = Subquery(in_force.annotate(count=Count("id")).values("count"))
        return list(visible_domains(self.access).annotate(quarantined=counted))

    def alarms(self) -> list[dict[str, Any]]:
        held = [one for one in self._domains if one.stop_reason or one.declared_state == DomainState.INCIDENT]
        return [{"domain": domain, "may_end": self.access.can(Ability.OPERATE, domain.id)} for domain in held]

    def waiting(self) -> int:
        return count_of(waiting_for(self.access))

    def incidents(self) -> int:
        watched = (domain for domain in self._domains if self.access.can(Ability.MONITOR, domain.id))
        return sum(domain.storms + (domain.declared_state in DECLARED) for domain in watched)

    def quarantines(self) -> int:
        return sum(domain.quarantined or 0 for domain in self._domains)
