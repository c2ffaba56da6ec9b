"""How reviewers have done lately, from the latest calls and labels in the domains that an account watches."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import combinations
from statistics import StatisticsError, correlation

from django.db.models import Count, Q, QuerySet, Subquery, Sum

from cases.calibration.judged import Judged, judged_cases
from cases.models import Call, Evidence
from cases.panel.calling import NOT_THE_REVIEWERS_FAULT, UNAVAILABLE
from policies.access import Access
from policies.roles import Ability
from reviewers.labels import was_right
from reviewers.models import Reviewer
from reviewers.registry import reviewer_of, spec_at

MOST_CALLS = 20_000
MOST_LABELS = 2_000
FEWEST_SHARED = 10


@dataclass
class Conduct:
    answered: int = 0
    seconds: float = 0.0  # Of the answered calls.
    cost: float = 0.0
    failures: Counter[str] = field(default_factory=Counter)
    judged: int = 0
    overruled: int = 0

    @property
    def failed(self) -> int:
        return self.failures.total()

    @property
    def calls(self) -> int:
        return self.answered + self.failed

    @property
    def latency(self) -> float | None:
        return self.seconds / self.answered if self.answered else None

    @property
    def failure_rate(self) -> float | None:
        return self.failed / self.calls if self.calls else None

    @property
    def cost_per_call(self) -> float:
        return self.cost / self.calls if self.calls else 0.0

    @property
    def overruled_rate(self) -> float | None:
        return self.overruled / self.judged if self.judged else None

    def causes(self) -> list[tuple[str, int]]:
        return self.failures.most_common()


@dataclass(frozen=True)
class Pair:
    names: tuple[str, str]
    cases: int
    both_wrong: int
    by_chance: float  # How often both would be wrong if their errors were independent.
    correlation: float | None  # None where one of them was always right, or always wrong.


def recent_calls(access: Access, since: datetime) -> QuerySet[Call]:
    """Those that ended, and that say something about the reviewer."""
    # A range of ids, so that the work is bounded however few of the rows are this account's to see.
    newest = Subquery(Call.objects.order_by("-pk").values("pk")[:1])
    latest = Call.objects.filter(access.within(Ability.MONITOR), pk__gt=newest - MOST_CALLS, case__quarantine=None)
    ended = latest.filter(finished_at__gte=since, seat__gte=0)
    return ended.exclude(state=Call.State.DROPPED).exclude(failure__in=(*NOT_THE_REVIEWERS_FAULT, UNAVAILABLE))


def judged_since(access: Access, since: datetime) -> list[Judged]:
    return judged_cases(MOST_LABELS, access.within(Ability.MONITOR), Q(at__gte=since))


def sourcing_since(access: Access, since: datetime, reviewer: Reviewer) -> dict[str, int]:
    """The evidence that it brought, and its reviews that cited evidence which it was never shown."""
    calls = recent_calls(access, since).filter(version__in=reviewer.versions.values("id"))
    offered = calls.filter(body__icontains='"new_evidence":', case__replica_of=None).values("case_id")
    own = Evidence.objects.filter(added_by__startswith=f"reviewer:{reviewer.id}@", round__gt=0, added_at__gte=since)
    unsupported = calls.filter(body__icontains='"unsupported_citations":')
    return {"found": own.filter(case_id__in=offered).count(), "unsupported": unsupported.count()}


def _errors(judged: Sequence[Judged]) -> list[dict[str, bool]]:
    """For each case that a person judged: whether each of its reviewers was wrong."""
    return [
        {
            reviewer_of(review.version): not right
            for review in case.reviews
            if (right := was_right(review.role, spec_at(review.version).kind, review.verdict, case.truth)) is not None
        }
        for case in judged
    ]


def conduct_since(access: Access, since: datetime, judged: Sequence[Judged]) -> defaultdict[str, Conduct]:
    conduct: defaultdict[str, Conduct] = defaultdict(Conduct)
    totals = recent_calls(access, since).values_list("version", "failure")
    for version, failure, calls, seconds, cost in totals.annotate(Count("id"), Sum("seconds"), Sum("cost")):
        own = conduct[reviewer_of(version)]
        own.cost += cost
        if failure:
            own.failures[failure] += calls
        else:
            own.answered, own.seconds = own.answered + calls, own.seconds + seconds
    for case in _errors(judged):
        for name, wrong in case.items():
            conduct[name].judged += 1
            conduct[name].overruled += wrong
    return conduct


def _pair(names: tuple[str, str], errors: list[tuple[bool, bool]]) -> Pair:
    one, other = zip(*errors, strict=True)
    try:
        together = correlation(one, other)
    except StatisticsError:
        together = None
    return Pair(names, len(errors), errors.count((True, True)), sum(one) * sum(other) / len(errors), together)


def pairs_since(access: Access, since: datetime) -> list[Pair]:
    """Reviewers who sat together often enough to compare, those who err most alike first."""
    shared = defaultdict(list)
    for case in _errors(judged_since(access, since)):
        for one, other in combinations(sorted(case), 2):
            shared[one, other].append((case[one], case[other]))
    pairs = [_pair(names, errors) for names, errors in shared.items() if len(errors) >= FEWEST_SHARED]
    return sorted(pairs, key=lambda pair: (pair.correlation is None, -(pair.correlation or 0), pair.names))
