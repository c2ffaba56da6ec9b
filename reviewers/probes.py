"""A fixture case, sent on a timer to a reviewer whose breaker has tripped."""

from collections.abc import Sequence
from datetime import timedelta
from functools import partial

from django.db import transaction
from django.utils import timezone

from policies.vocabulary import SeatRole
from reviewers.breaker import Health
from reviewers.citations import without_unseen_citations
from reviewers.exchange import Answer, Brief, CallFailed, ShownEvidence
from reviewers.health import set_breaker
from reviewers.models import Reviewer
from reviewers.registry import Ask, ask_reviewer, spec_at
from reviewers.spec import Kind
from reviewhub.core import rows
from reviewhub.core.flights import Flight
from reviewhub.core.lanes import CallingLane
from reviewhub.core.wake import wake

FIXTURE = ShownEvidence(id="E1", source="library notice", text="The library closes at six on weekdays.", primary=True)


def fixture_brief(role: SeatRole) -> Brief:
    return Brief(
        case_id="probe",
        revision=1,
        round=1,
        role=role,
        statement="The library closes at six on Mondays.",
        evidence=[FIXTURE],
        as_of=timezone.now().isoformat(),
    )


def probe_flight(version: str, ask: Ask = ask_reviewer) -> Flight:
    spec = spec_at(version)
    call = partial(ask, version, spec, fixture_brief(spec.roles[0]))
    return Flight("", spec.id, 0, call, spec.seconds_allowed)


def _passed(result: object) -> bool:
    """Any verdict will do, but a reviewer that makes up citations has not recovered."""
    return isinstance(result, Answer) and not without_unseen_citations(result.review, {FIXTURE.id})[1]


class ProbeLane(CallingLane):
    def __init__(self, ask: Ask = ask_reviewer) -> None:
        super().__init__()
        self._ask = ask

    def is_due(self) -> bool:
        return Reviewer.objects.filter(probe_at__lte=timezone.now()).exists()

    def work(self) -> bool:
        now, flights = timezone.now(), []
        with transaction.atomic():
            due = list(Reviewer.objects.select_for_update(skip_locked=True).filter(probe_at__lte=now))
            for reviewer in due:
                spec = spec_at(reviewer.version_id)
                if not spec.enabled:  # Enabling it makes a new version, which is probed at once.
                    reviewer.probe_at = None
                    continue
                if spec.kind == Kind.EXTERNAL:  # It cannot be called, so its next seats are the probe.
                    self._conclude(reviewer, answered=True)
                    continue
                flights.append(probe_flight(reviewer.version_id, self._ask))
                # If this worker dies, another probes once the time-out has passed.
                reviewer.probe_at = now + timedelta(seconds=spec.seconds_allowed + 5)
                if reviewer.health == Health.OPEN:
                    reviewer.health = Health.PROBE
            rows.update(due)
        self.airspace.launch(flights)
        return False

    @transaction.atomic
    def store(self, flights: Sequence[Flight]) -> None:
        results = {flight.queue: flight.result for flight in flights}
        reviewers = rows.fetch(Reviewer, "id", results, lock=True)
        for reviewer in reviewers:
            if not reviewer.opened_by_hand:
                self._conclude(reviewer, _passed(result := results[reviewer.id]))
                if reviewer.probe_at and isinstance(result, CallFailed) and result.retry_after:
                    reviewer.probe_at = max(reviewer.probe_at, timezone.now() + timedelta(seconds=result.retry_after))
        rows.update(reviewers)

    def _conclude(self, reviewer: Reviewer, answered: bool) -> None:
        reviewer.probe_at = None
        reviewer.failed_probes += not answered
        if reviewer.health == Health.PROBE:
            reviewer.health = Health.OPEN  # So that a failed probe is not logged as a change.
        set_breaker(reviewer, reviewer.breaker.after_probe(answered), timezone.now())
        wake("timers")
