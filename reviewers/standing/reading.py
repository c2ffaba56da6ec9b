"""Standing as it is now: for one account, and for a domain's whole bench."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Literal

from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from policies.access import Access
from policies.domains import policy_at
from policies.models import Domain
from policies.roles import Ability
from policies.standing import StandingPolicy
from reviewers.models import StoredCalibration
from reviewers.registry import roster
from reviewers.seating import Candidate
from reviewers.standing.models import Standing
from reviewers.standing.rules.ladder import Step
from reviewers.standing.rules.reputation import Reputation, Tier
from reviewers.standing.rules.weighing import Calibrated, takes_over, tickets_of, weight_of
from reviewhub.core.errors import NotFound
from reviewhub.core.models import User

OVERSEERS = (Ability.MONITOR, Ability.AUTHORISE)


def policies_of(domains: Collection[str]) -> dict[str, StandingPolicy]:
    revisions = Domain.objects.filter(id__in=domains).values_list("id", "revision_id")
    return {domain: policy_at(revision).pack.standing for domain, revision in revisions}


def policy_of(domain: str) -> StandingPolicy:
    return policies_of([domain])[domain]


def calibrations_of(versions: Collection[str]) -> dict[str, Calibrated]:
    latest = StoredCalibration.objects.filter(version=OuterRef("version")).order_by("-at").values("id")[:1]
    stored = StoredCalibration.objects.filter(version__in=versions, id=Subquery(latest)).values_list(
        "version", "places"
    )
    return {version: Calibrated(places[""]["weights"][0], places[""]["labels"]) for version, places in stored}


@dataclass(frozen=True)
class Agent:
    standing: Standing
    policy: StandingPolicy
    now: datetime
    reviewers: Sequence[Candidate] = ()  # The registry's entries for this account that serve the domain.
    calibrated: Calibrated | None = None

    @cached_property
    def reputation(self) -> Reputation:
        return self.standing.reputation(self.now, self.policy)

    @property
    def is_registered(self) -> bool:
        return any(not candidate.spec.earned for candidate in self.reviewers)

    @property
    def tier(self) -> Tier:
        """An admin who registers an agent as a reviewer vouches for that much."""
        earned = self.reputation.tier(self.policy)
        return Tier.MAY_REVIEW if earned == Tier.NEWCOMER and self.is_registered else earned

    @property
    def reviewer(self) -> Candidate | None:
        return next(iter(self.reviewers), None)

    @property
    def restriction(self) -> tuple[Step, datetime] | None:
        return self.standing.restriction(self.now)

    @property
    def weight_from(self) -> Literal["reputation", "calibration", "sanction"]:
        return "sanction" if self.restriction else "calibration" if takes_over(self.calibrated) else "reputation"

    @property
    def weight(self) -> float:
        return self.weight_with(self.calibrated)

    def weight_with(self, calibrated: Calibrated | None) -> float:
        return self.policy.weight_floor if self.restriction else weight_of(self.reputation, calibrated, self.policy)

    def tickets(self, missed: int) -> float:
        """One that is rate-limited may be unable to answer, so it is drawn as the least trusted are."""
        reputation = Reputation(0, 0) if self.restriction else self.reputation
        return tickets_of(reputation, missed, self.policy)


def agents_of(standings: Iterable[Standing]) -> list[Agent]:
    """In three queries, however many there are."""
    standings, now = list(standings), timezone.now()
    policies = policies_of({standing.domain_id for standing in standings})
    entries: dict[str, list[Candidate]] = {standing.account: [] for standing in standings}
    for candidate in roster():
        entries.get(candidate.spec.account or "", []).append(candidate)
    calibrated = calibrations_of([candidate.version for own in entries.values() for candidate in own])
    agents = []
    for standing in standings:
        own = [candidate for candidate in entries[standing.account] if candidate.serves(standing.domain_id)]
        fit = calibrated.get(own[0].version) if own else None
        agents.append(Agent(standing, policies[standing.domain_id], now, own, fit))
    return agents


def standing_of(domain: str, account: str) -> Standing:
    """An agent that has done nothing yet has no row, and is a stranger."""
    keys = {"domain_id": domain, "account": account}
    return Standing.objects.filter(**keys).first() or Standing(**keys)


def overseen(access: Access, field: str = "domain_id") -> Q:
    return access.within(Ability.MONITOR, field) | access.within(Ability.AUTHORISE, field)


def visible_standings(access: Access) -> QuerySet[Standing]:
    return Standing.objects.filter(overseen(access) | Q(account=access.name))


def find_agent(access: Access, domain: str, account: str) -> Agent:
    """For those who oversee the domain, and for the agent itself."""
    if account == access.name or any(access.can(ability, domain) for ability in OVERSEERS):
        standing = standing_of(domain, account)
        if standing.pk or strangers_named(account, [domain]):
            return agents_of([standing])[0]
    raise NotFound(f"There is no agent {account[:150]!r} in a domain {domain[:64]!r} that you may see.")


def strangers_named(account: str, domains: Collection[str]) -> list[Standing]:
    """A program that has no row yet, in each of these domains where it has a role."""
    if (program := User.objects.filter(username=account, is_program=True).first()) is None:
        return []
    access, known = Access.of(program), Domain.objects.filter(id__in=domains).values_list("id", flat=True)
    places = [domain for domain in known if access.can(Ability.SIT, domain) or access.can(Ability.SUBMIT, domain)]
    return [Standing(domain_id=domain, account=account) for domain in places]
