"""Whether the reviewers keep up, and how much of each daily cap is used."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from statistics import median

from django.db.models import Max

from cases.models import Call, DailyLoad
from cases.panel.calling import WARN_AT
from policies.access import EVERYWHERE
from policies.domains import policy_at
from policies.models import Domain
from policies.roles import Ability
from reviewers.models import Reviewer
from reviewers.registry import spec_at, visible_reviewers
from reviewhub.metrics.reading import Scope

RECENT_CALLS = 500


@dataclass(frozen=True)
class ReviewerHealth:
    reviewer: Reviewer
    calls: int
    failures: int
    seconds: float | None
    may_cut_off: bool


def reviewers_for(scope: Scope) -> list[ReviewerHealth]:
    """Their figures come from the installation's latest calls, as far as those are in scope."""
    last = Call.objects.aggregate(last=Max("id"))["last"] or 0
    made = (Call.State.ANSWERED, Call.State.FAILED)
    recent = Call.objects.filter(scope.readable("case__"), id__gt=last - RECENT_CALLS, state__in=made)
    calls = defaultdict(list)
    for name, state, seconds in recent.values_list("queue", "state", "seconds"):
        calls[name].append(seconds if state == Call.State.ANSWERED else None)
    found = []
    for reviewer in visible_reviewers(scope.access):
        spec, own = spec_at(reviewer.version_id), calls[reviewer.id]
        if spec.enabled and (not scope.domain or not spec.domains or scope.domain in spec.domains):
            times = [seconds for seconds in own if seconds is not None]
            allowed = all(scope.access.can(Ability.OPEN_BREAKER, place) for place in spec.domains or [EVERYWHERE])
            usual = median(times) if times else None
            may_cut_off = allowed and not reviewer.opened_by_hand
            found.append(ReviewerHealth(reviewer, len(own), len(own) - len(times), usual, may_cut_off))
    return sorted(found, key=lambda health: (not health.reviewer.health_reason, -health.calls))


@dataclass(frozen=True)
class DailyUse:
    domain: str
    load: DailyLoad
    most_calls: int
    most_cost: float | None

    @property
    def share(self) -> float:
        """Of whichever cap is nearer."""
        caps = [(self.load.calls, self.most_calls), (self.load.cost, self.most_cost)]
        return min(max(used / cap if cap else 1 for used, cap in caps if cap is not None and (cap or used)), 1)

    @property
    def is_near(self) -> bool:
        return self.share >= WARN_AT


def daily_use(domains: list[Domain], now: datetime) -> list[DailyUse]:
    keys = {f"{domain.id}/{now.date()}": domain for domain in domains}
    loads = DailyLoad.objects.in_bulk(keys)
    caps = {key: policy_at(keys[key].revision_id).pack.daily for key in loads}
    used = [DailyUse(keys[key].id, load, caps[key].calls, caps[key].cost) for key, load in loads.items() if load.calls]
    return sorted(used, key=lambda use: (-use.share, use.domain))
