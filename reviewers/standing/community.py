"""A domain's agents, read once for a batch of cases."""

from collections.abc import Sequence
from datetime import datetime
from functools import cached_property

from policies.standing import StandingPolicy
from reviewers.registry import spec_at
from reviewers.seating import Candidate
from reviewers.standing.models import Standing
from reviewers.standing.reading import Agent, calibrations_of, standing_of
from reviewers.standing.rules.reputation import Tier
from reviewers.standing.rules.weighing import Calibrated


class Community:
    """A reviewer that is not an agent has no reputation, and stands as a stranger does until it is calibrated."""

    def __init__(self, domain: str, policy: StandingPolicy, roster: Sequence[Candidate], now: datetime) -> None:
        self.domain, self.policy, self._now = domain, policy, now
        self._serving = [candidate for candidate in roster if candidate.serves(domain)]

    @cached_property
    def _agents(self) -> dict[str | None, Agent]:
        accounts = {candidate.spec.account for candidate in self._serving} - {None}
        held: dict[str | None, Standing]
        held = {row.account: row for row in Standing.objects.filter(domain_id=self.domain, account__in=accounts)}
        return {name: Agent(held.get(name) or Standing(), self.policy, self._now) for name in (*accounts, None)}

    @cached_property
    def _calibrations(self) -> dict[str, Calibrated]:
        return calibrations_of([candidate.version for candidate in self._serving])

    def agent(self, account: str | None) -> Agent:
        if account and account not in self._agents:
            self._agents[account] = Agent(standing_of(self.domain, account), self.policy, self._now)
        return self._agents[account]

    def has_earned_a_seat(self, account: str | None) -> bool:
        return self.agent(account).tier != Tier.NEWCOMER

    def is_shut_out(self, account: str) -> bool:
        return self.agent(account).standing.is_shut_out(self._now)

    def weight(self, version: str) -> float:
        return self.agent(spec_at(version).account).weight_with(self._calibrations.get(version))

    @cached_property
    def tickets(self) -> dict[str, float]:
        return {one.version: self.agent(one.spec.account).tickets(one.missed) for one in self._serving}
