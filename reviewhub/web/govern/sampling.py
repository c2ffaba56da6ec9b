"""Testing a reviewer with the probe's sample case. No request waits for it: the answer is left in the shared cache."""

import asyncio
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.core.cache import cache
from django.db import connection, transaction
from django.utils import timezone

from policies.access import EVERYWHERE, Access
from policies.roles import Ability
from reviewers.citations import without_unseen_citations
from reviewers.exchange import Answer, CallFailed, Failure
from reviewers.probes import FIXTURE, probe_flight
from reviewers.registry import spec_at
from reviewers.spec import Kind, ReviewerSpec
from reviewhub.core.changes import log_change
from reviewhub.core.errors import Invalid
from reviewhub.core.flights import Flight, shared_loop

KEPT_SECONDS = 3600
LONGEST_SECONDS = 600
SPARE_SECONDS = 10


@dataclass(frozen=True)
class Sample:
    """With neither a review nor a failure, it is still out."""

    at: datetime
    seconds: float = 0.0
    cost: float = 0.0
    review: dict[str, Any] = field(default_factory=dict)
    invented_citations: int = 0
    failure: str = ""
    detail: str = ""

    @property
    def is_out(self) -> bool:
        return not self.review and not self.failure


def holds_everywhere_it_sits(access: Access, ability: Ability, spec: ReviewerSpec) -> bool:
    return all(access.can(ability, domain) for domain in spec.domains or [EVERYWHERE])


def sample_of(version: str) -> Sample | None:
    sample: Sample | None = cache.get(f"sample/{version}")
    return sample


def _ended(flight: Flight, spec: ReviewerSpec) -> Sample:
    result, now = flight.result, timezone.now()
    if isinstance(result, Answer):
        review, invented = without_unseen_citations(result.review, {FIXTURE.id})
        return Sample(now, flight.seconds, spec.price.of(result.usage), review.model_dump(mode="json"), invented)
    # An adapter turns every fault into a failed call, which leaves only the flight's own time limit.
    failed = result if isinstance(result, CallFailed) else CallFailed(Failure.TIMEOUT, "")
    return Sample(now, flight.seconds, failure=failed.failure.value, detail=failed.detail)


def _keep(version: str, sample: Sample) -> None:
    try:
        cache.set(f"sample/{version}", sample, KEPT_SECONDS)
    finally:
        connection.close()


async def _fly(flight: Flight, version: str, spec: ReviewerSpec) -> None:
    await flight.fly()
    await asyncio.to_thread(_keep, version, _ended(flight, spec))


def send_sample(access: Access, version: str) -> None:
    """It counts towards neither the breaker nor the reviewer's record."""
    spec = spec_at(version)
    for domain in spec.domains or [EVERYWHERE]:
        access.require(Ability.ADMINISTER, domain)
    if spec.kind == Kind.EXTERNAL:
        raise Invalid("An external agent fetches its own seats, so it cannot be called with a sample.")
    if (last := sample_of(version)) and last.is_out:
        return
    flight = probe_flight(version)
    flight.timeout = min(flight.timeout, LONGEST_SECONDS)
    with transaction.atomic():
        # If this process dies, the mark runs out and the test can be sent again.
        cache.set(f"sample/{version}", Sample(timezone.now()), flight.timeout + SPARE_SECONDS)
        log_change(access.name, "reviewer.tested", version)
    asyncio.run_coroutine_threadsafe(_fly(flight, version, spec), shared_loop())
