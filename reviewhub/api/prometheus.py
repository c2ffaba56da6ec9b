"""Metrics for Prometheus. All come from roll-ups and the tops of indexes, so every process gives the same answer."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily

from effects.models import Effect
from policies.access import Access
from policies.models import Domain
from policies.roles import Ability
from policies.vocabulary import DomainState, Priority
from reviewers.breaker import Health
from reviewers.registry import visible_reviewers
from reviewhub.metrics.measures import BAND, SHORTEST, middle_of
from reviewhub.metrics.models import CaseFigures, Tally
from reviewhub.metrics.periods import EVER
from reviewhub.metrics.reading import Scope
from reviewhub.outreach.outlets import behind_since, visible_outlets
from reviewhub.outreach.shapes import Section
from reviewhub.tasks.backlog import workers_for

CONTENT_TYPE = CONTENT_TYPE_PLAIN_0_0_4
MOST_COUNTED = 10_000
# Each is the edge of a band, so the buckets are exact. They run from 0.4 s to nearly five days.
BUCKETS = [round(SHORTEST * 4**power, 1) for power in range(1, 12)]
WAITING_FOR = {"person": "with_people", "panel": "with_panel", "wake_up": "parked"}
CLOSED_BY = {"automatic": "alone", "person": "by_people", "cancelled": "cancelled"}
TOTALS = {
    "cases_opened": ("Cases opened.", "opened", 1),
    "sla_missed": ("Cases that missed their SLA.", "missed", 1),
    "reviewer_calls": ("Calls to reviewers that have ended.", "calls", 1),
    "reviewer_cost_dollars": ("What those calls cost.", "microdollars", 1e6),
}

Samples = Iterable[tuple[Any, ...]]  # The labels' values, then the number.


def _family(kind: Any, name: str, meaning: str, labels: list[str], samples: Samples) -> Metric:
    family = kind(f"reviewhub_{name}", meaning, labels=labels)
    for *values, number in samples:
        family.add_metric([str(value) for value in values], float(number))
    return family  # type: ignore[no-any-return]


def _gauge(name: str, meaning: str, labels: list[str], samples: Samples) -> Metric:
    return _family(GaugeMetricFamily, name, meaning, labels, samples)


def _decision_times(totals: dict[str, Counter[str]]) -> Metric:
    family = HistogramMetricFamily("reviewhub_decision_seconds", "From opening to decision.", labels=["domain"])
    for domain, sums in totals.items():
        bands = [(middle_of(name), count) for name, count in sums.items() if name.startswith(BAND)]
        within = [(str(edge), sum(count for seconds, count in bands if seconds < edge)) for edge in BUCKETS]
        family.add_metric([domain], [*within, ("+Inf", sum(count for _, count in bands))], sums["milliseconds"] / 1000)
    return family


@dataclass
class Snapshot:
    scope: Scope
    now: datetime

    def __post_init__(self) -> None:
        self.domains = list(Domain.objects.filter(self.scope.within("id")))

    def collect(self) -> Iterator[Metric]:
        for part in (self._cases, self._attention, self._machinery, self._outlets):
            yield from part()

    def _age(self, moment: datetime | None) -> float:
        return max((self.now - moment).total_seconds(), 0) if moment else 0

    def _cases(self) -> Iterator[Metric]:
        tallies: dict[tuple[str, int], Counter[str]] = defaultdict(Counter)
        for tally in Tally.objects.filter(self.scope.within(), step__in=(0, EVER)):
            tallies[tally.domain_id, tally.step].update(tally.sums)
        at_present, totals = ({one.id: tallies[one.id, step] for one in self.domains} for step in (0, EVER))

        def split(sums: dict[str, Counter[str]], names: dict[Any, Any]) -> Samples:
            return [(domain, label, sums[domain][name]) for domain in sums for label, name in names.items()]

        yield _gauge("cases_open", "Open cases.", ["domain", "waiting_for"], split(at_present, WAITING_FOR))
        levels = split(at_present, {level: level for level in Priority})
        yield _gauge("cases_open_by_priority", "Open cases.", ["domain", "priority"], levels)
        yield _family(CounterMetricFamily, "cases_closed", "Cases closed.", ["domain", "how"], split(totals, CLOSED_BY))
        for name, (meaning, summed, unit) in TOTALS.items():
            amounts = [(domain, sums[summed] / unit) for domain, sums in totals.items()]
            yield _family(CounterMetricFamily, name, meaning, ["domain"], amounts)
        yield _decision_times(totals)

    def _by_domain(self, rows: QuerySet[Any], order: str) -> Samples:
        counts = Counter(rows.order_by(order).values_list("domain_id", flat=True)[:MOST_COUNTED])
        return [(domain.id, counts[domain.id]) for domain in self.domains]

    def _attention(self) -> Iterator[Metric]:
        figures = CaseFigures.objects.filter(self.scope.within())
        late = figures.filter(due_at__lt=self.now).exclude(state=CaseFigures.State.HIDDEN)
        yield _gauge("cases_overdue", "Open cases past their SLA.", ["domain"], self._by_domain(late, "due_at"))
        waiting = figures.filter(state=CaseFigures.State.WITH_PEOPLE, open_since__isnull=False).order_by("open_since")
        oldest = self._age(waiting.values_list("open_since", flat=True).first())
        yield _gauge("oldest_waiting_seconds", "The age of the oldest case that waits for a person.", [], [(oldest,)])
        troubled = Effect.objects.filter(self.scope.readable("case__"), needs_operator_since__isnull=False)
        counts = self._by_domain(troubled, "needs_operator_since")
        yield _gauge("effects_unsettled", "Failed or unknown effects that need an operator.", ["domain"], counts)
        states = [(one.id, state.lower(), one.state == state) for one in self.domains for state in DomainState]
        yield _gauge("domain_state", "1 for the state that a domain is in.", ["domain", "state"], states)
        stops = [(one.id, bool(one.stop_reason)) for one in self.domains]
        yield _gauge("emergency_stop", "1 while no effect may run.", ["domain"], stops)

    def _machinery(self) -> Iterator[Metric]:
        breakers = [(one.id, Health(one.health).cut_off) for one in visible_reviewers(self.scope.access)]
        yield _gauge("breaker_open", "1 while a reviewer is cut off.", ["reviewer"], breakers)
        workers = workers_for(self.scope, self.now)
        yield _gauge("workers", "Processes that run the workers and timers.", [], [(len(workers.running),)])
        lags = [(name.lower().replace(" ", "_"), self._age(due)) for name, due in workers.oldest.items()]
        yield _gauge("work_lag_seconds", "How long the oldest piece of machine work has been due.", ["work"], lags)

    def _outlets(self) -> Iterator[Metric]:
        outlets = visible_outlets(self.scope.access, enabled=True)
        failing = [(one.section, one.id, bool(one.failing_since)) for one in outlets]
        yield _gauge("outlet_failing", "1 while a channel or a subscription fails.", ["section", "id"], failing)
        lags = [(one.id, self._age(behind_since(one))) for one in outlets if one.section == Section.SUBSCRIPTIONS]
        yield _gauge("subscription_lag_seconds", "The age of the oldest event not yet delivered.", ["id"], lags)


def exposition_for(access: Access) -> bytes:
    if not access.can_anywhere(Ability.MONITOR):
        access.require(Ability.MONITOR)
    return generate_latest(Snapshot(Scope(access), timezone.now()))
