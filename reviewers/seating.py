"""Who sits where. Either every seat is filled or none is: a panel is never quietly shrunk."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from random import Random

from policies.pack import Diversity
from policies.vocabulary import VOTING_ROLES, Risk, SeatRole, Sensitivity
from reviewers.breaker import Health
from reviewers.exchange import Usage
from reviewers.spec import ReviewerSpec

TYPICAL_CALL = Usage(2000, 400)
MOST_STEPS = 20_000


@dataclass(frozen=True)
class Candidate:
    version: str
    spec: ReviewerSpec
    health: Health = Health.HEALTHY
    record: Mapping[str, Sequence[int]] = field(default_factory=dict)  # "domain/role": [right, judged]
    missed: int = 0  # Deadlines, among its recent calls.

    @cached_property
    def clearance(self) -> int:
        return self.spec.cleared_for.rank

    @property
    def voice(self) -> tuple[str, str]:
        """Entries that name one agent's account are one voice."""
        return ("account", self.spec.account) if self.spec.account else ("reviewer", self.spec.id)

    def can_answer_for(self, version: str, seated: ReviewerSpec) -> bool:
        """Whether a seat given to that version stands. An agent keeps it while its account and clearance do."""
        if seated.account and (self.spec.account, self.spec.cleared_for) == (seated.account, seated.cleared_for):
            return True
        return self.version == version

    def serves(self, domain: str) -> bool:
        return self.spec.enabled and (self.spec.domains is None or domain in self.spec.domains)

    def fit_for(self, risk: str) -> bool:
        return not self.health.cut_off and (self.health != Health.DEGRADED or risk < Risk.R2)

    def standing(self, domain: str, role: SeatRole) -> float:
        right, judged = self.record.get(f"{domain}/{role}", (0, 0))
        # A cautious prior, rounded so that noise does not reorder the roster from one case to the next.
        return round((right + 7) / (judged + 10), 1)


@dataclass(frozen=True)
class Seating:
    domain: str
    roles: tuple[SeatRole, ...]
    diversity: Diversity
    sensitivity: Sensitivity  # The most restricted evidence in the case.

    def fill(self, candidates: Sequence[Candidate], kept: Mapping[int, Candidate]) -> list[Candidate] | None:
        """One reviewer for each role, in order. `kept` holds the seats that are already taken."""
        open_seats = [seat for seat in range(len(self.roles)) if seat not in kept]
        # Votes are chosen first, as they need distinct reviewers and a specialist may double up.
        open_seats.sort(key=lambda seat: self.roles[seat] not in VOTING_ROLES)
        found = next(self._search(open_seats, candidates, dict(kept), count()), None)
        return None if found is None else [found[seat] for seat in range(len(self.roles))]

    def draw(
        self, candidates: Sequence[Candidate], kept: Mapping[int, Candidate], tickets: Mapping[str, float], lot: Random
    ) -> list[Candidate] | None:
        """As `fill`, with the voters drawn by lot, so that no author can foresee its panel. `tickets` is by version."""
        roles = set(self.roles)
        voting, narrow, level = roles & VOTING_ROLES, roles - VOTING_ROLES, self._clearance_needed
        specialists = [c for c in candidates if not narrow.isdisjoint(c.spec.roles)] if narrow else []
        voters = [c for c in candidates if not voting.isdisjoint(c.spec.roles)]
        # The first to ring of exponential clocks is a draw in proportion to their rates.
        voters.sort(
            key=lambda c: (c.clearance < level, c.health == Health.DEGRADED, lot.expovariate(tickets[c.version]))
        )
        size = max(sum(role in VOTING_ROLES for seat, role in enumerate(self.roles) if seat not in kept), 1)
        while (filled := self.fill(voters[:size] + specialists, kept)) is None and size < len(voters):
            size += 1 + size // 4
        return filled

    @property
    def _clearance_needed(self) -> int:
        return min(self.sensitivity.rank, Sensitivity.LOCAL_ONLY.rank)

    def _search(
        self, open_seats: list[int], candidates: Sequence[Candidate], taken: dict[int, Candidate], steps: Iterator[int]
    ) -> Iterator[dict[int, Candidate]]:
        if next(steps) > MOST_STEPS or not self._can_be_diverse(open_seats, candidates, taken):
            return
        if not open_seats:
            yield taken
            return
        seat, role = open_seats[0], self.roles[open_seats[0]]
        rivals = VOTING_ROLES if role in VOTING_ROLES else {role}
        busy = {holder.voice for other, holder in taken.items() if self.roles[other] in rivals}
        free = [candidate for candidate in candidates if role in candidate.spec.roles and candidate.voice not in busy]
        if len(free) < sum(self.roles[other] == role for other in open_seats):
            return
        for candidate in sorted(free, key=lambda candidate: self._preference(candidate, role, taken)):
            yield from self._search(open_seats[1:], candidates, taken | {seat: candidate}, steps)

    def _can_be_diverse(
        self, open_seats: list[int], candidates: Sequence[Candidate], taken: dict[int, Candidate]
    ) -> bool:
        voters = [holder.spec for seat, holder in taken.items() if self.roles[seat] in VOTING_ROLES]
        votes_left = sum(self.roles[seat] in VOTING_ROLES for seat in open_seats)
        for least, trait in ((self.diversity.families, "family_name"), (self.diversity.providers, "provider_name")):
            present = {getattr(spec, trait) for spec in voters}
            absent = {getattr(candidate.spec, trait) for candidate in candidates} - present
            if least > 1 and len(present) + min(votes_left, len(absent)) < least:
                return False
        return True

    def _preference(self, candidate: Candidate, role: SeatRole, taken: dict[int, Candidate]) -> tuple[object, ...]:
        spec, seated = candidate.spec, [holder.spec for holder in taken.values()]
        return (
            candidate.clearance < self._clearance_needed,
            candidate.health == Health.DEGRADED,
            any(other.id == spec.id for other in seated),
            sum(other.family_name == spec.family_name for other in seated),
            -candidate.standing(self.domain, role),
            spec.price.of(TYPICAL_CALL),
            len(spec.roles),
            spec.id,
        )
