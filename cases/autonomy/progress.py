"""Where a domain stands on the way to a certificate, for the page and the API."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from django.utils import timezone

from cases.autonomy.freezing import histories_without_attempt, usual_audits
from cases.autonomy.pins import draws_audits
from cases.autonomy.watching import overdue
from cases.models import Certificate
from policies.domains import policy_at
from policies.models import Domain
from policies.vocabulary import Mode

MOST_ENDED = 20


@dataclass(frozen=True)
class Point:
    """One rung of a rule, on the audits of its last look, or before any look on the cases that trained it."""

    share: float
    error: float
    calls: float
    decided: int
    wrong: int
    certified: bool


@dataclass(frozen=True)
class Gathering:
    """A review and stratum that has no frozen rule yet."""

    review: str
    stratum: str
    labels: int
    labels_needed: int
    audits_needed: int  # About how many, after those labels.


class Standing:
    def __init__(self, certificate: Certificate, domain: Domain, now: datetime) -> None:
        self.certificate, self._domain, self._now = certificate, domain, now

    @property
    def state(self) -> str:
        certificate = self.certificate
        if certificate.ended_at:
            return "ended"
        if certificate.rung is None:
            return "testing"
        if not certificate.is_on:
            return "ready"
        if certificate.paused or self._domain.degrade_reason:
            return "paused"
        return "live" if policy_at(self._domain.revision_id).mode == Mode.CONDITIONAL_AUTO else "idle"

    @cached_property
    def points(self) -> list[Point]:
        certificate = self.certificate
        cases = certificate.tested_on or certificate.trained_on
        return [
            Point(decided / cases, wrong / max(decided, 1), calls / cases, decided, wrong, rung == certificate.rung)
            for rung, (decided, wrong, calls) in enumerate(certificate.curve)
        ]

    @property
    def certified(self) -> Point | None:
        return next((point for point in self.points if point.certified), None)

    @cached_property
    def answered(self) -> int:
        return self.certificate.audits.filter(truth__isnull=False).count()

    @cached_property
    def waiting(self) -> int:
        return self.certificate.audits.filter(counted=False, truth=None).count()

    @cached_property
    def overdue(self) -> int:
        return overdue(self.certificate, self._now).count()

    @property
    def is_lapsing(self) -> bool:
        return self.certificate.is_lapsing(self._now)

    @property
    def next_look(self) -> int:
        return int(self.certificate.looks[self.certificate.looks_taken]) if self.state == "testing" else 0

    @cached_property
    def needed(self) -> int:
        """Answers to later audits do not stand in for an earlier one."""
        first = self.certificate.audits.order_by("case_id").values_list("truth", flat=True)[: self.next_look]
        return self.next_look - sum(truth is not None for truth in first)


def lapsing_in(domains: Iterable[Domain], now: datetime) -> list[Certificate]:
    """Those that are on. Domains with no certificate cost no statement."""
    found = Certificate.objects.filter(domain__in=[one.id for one in domains if one.certificates], ended_at=None)
    return [one for one in found.defer("ladder", "curve").order_by("id") if one.is_on and one.is_lapsing(now)]


class Progress:
    def __init__(self, domain: Domain) -> None:
        self.domain, self.policy = domain, policy_at(domain.revision_id)
        self.max_error, self.draws_audits = self.policy.pack.certify.max_error, draws_audits(self.policy)
        found, now = Certificate.objects.filter(domain=domain).defer("ladder"), timezone.now()
        self.open = [Standing(one, domain, now) for one in found.filter(ended_at=None).order_by("review", "stratum")]
        self.ended = [Standing(one, domain, now) for one in found.exclude(ended_at=None).order_by("-id")[:MOST_ENDED]]

    @property
    def train_on(self) -> int:
        return self.policy.pack.certify.train_on

    @property
    def usual_audits(self) -> int:
        return usual_audits(self.max_error) if self.max_error else 0

    @cached_property
    def gathering(self) -> list[Gathering]:
        if self.max_error is None:
            return []
        histories = histories_without_attempt(self.domain.id, self.policy, [one.certificate for one in self.open])
        return [
            Gathering(one.review, one.stratum, count, max(self.train_on - count, 0), self.usual_audits)
            for one in histories
            for count in [len(one.cases)]
        ]
