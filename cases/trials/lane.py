"""Runs trials. A newcomer is refused if it approves more of their cases than those before it did."""

from collections.abc import Sequence
from datetime import timedelta
from functools import partial
from typing import Any

from django.db import transaction
from django.utils import timezone

from cases.calibration.judged import sign_of
from cases.models import Case, Trial
from cases.panel.briefs import brief_for
from cases.panel.sitting import Sitting
from cases.trials.starting import spec_on_trial, try_upgraded_prompts
from cases.work import Work
from policies.vocabulary import SeatRole
from reviewers.exchange import Answer, Brief
from reviewers.registry import Ask, ask_reviewer, register
from reviewers.spec import ReviewerSpec
from reviewhub.core.changes import SYSTEM, log_change
from reviewhub.core.flights import Flight
from reviewhub.core.lanes import CallingLane
from reviewhub.core.races import retried
from reviewhub.core.wake import wake

TRIES = 3
AT_ONCE = 4  # Few, as the old version may share its provider's rate limit.
AFTER_A_FAILURE = timedelta(seconds=20)


def _brief(work: Work, spec: ReviewerSpec, fixture: dict[str, Any]) -> Brief | None:
    """None for a case that may no longer be shown, or not to this provider."""
    case = Case.objects.filter(id=fixture["case"], quarantine=None, erased_at=None).first()
    if case is None or case.panel.get("revision") != case.revision:
        return None
    policies = (case.policy, work.policy_today(case.domain_id))
    if any(policy.fault or not (spec.runs_here or policy.allows_provider(spec.provider_name)) for policy in policies):
        return None
    return brief_for(Sitting(work, case).dossier, SeatRole(fixture["role"]), 1, spec.cleared_for)


def _conclude(trial: Trial, spec: ReviewerSpec) -> None:
    before, after = (sum(fixture.get(side, False) for fixture in trial.fixtures) for side in ("before", "after"))
    counted = f"Of {len(trial.fixtures)} high-risk cases that people rejected, it approved {after}"
    counted += f", and those before it {before}."
    if after > before:
        trial.state, trial.finding = Trial.State.REFUSED, counted
    elif not trial.fixtures or any("after" not in fixture for fixture in trial.fixtures):
        trial.state = Trial.State.UNANSWERED
        trial.finding = "It gave no review of some cases, or policy let it see none. Save or apply it to try again."
    else:
        trial.state, trial.finding = Trial.State.PASSED, counted
        register(spec, trial.author)
    trial.due_at = None
    log_change(SYSTEM, f"reviewer.trial_{trial.state}", spec.id, finding=trial.finding)


class TrialLane(CallingLane):
    def __init__(self, ask: Ask = ask_reviewer) -> None:
        super().__init__()
        self._ask = ask
        self._prompts_checked = False

    def is_due(self) -> bool:
        return not self._prompts_checked or Trial.objects.filter(due_at__lte=timezone.now()).exists()

    def work(self) -> bool:
        if not self._prompts_checked:
            try_upgraded_prompts()
            self._prompts_checked = True
        return self._go_on()

    @retried
    @transaction.atomic
    def _go_on(self) -> bool:
        due = list(Trial.objects.select_for_update(skip_locked=True).filter(due_at__lte=timezone.now()))
        for trial in due:
            transaction.on_commit(partial(self.airspace.launch, self._next_calls(trial)))
            trial.save()
        return bool(due)

    def _next_calls(self, trial: Trial) -> list[Flight]:
        work, spec = Work(), spec_on_trial(trial)
        flights: list[Flight] = []
        for fixture in [fixture for fixture in trial.fixtures if "after" not in fixture]:
            if len(flights) == min(AT_ONCE, spec.slots) or fixture["tries"] == TRIES:
                break
            if (brief := _brief(work, spec, fixture)) is None:
                trial.fixtures.remove(fixture)
                continue
            fixture["tries"] += 1
            call = partial(self._ask, f"{spec.id}@trial", spec, brief)
            flights.append(Flight(str(trial.id), spec.id, fixture["case"], call, spec.seconds_allowed))
        if flights:  # If this worker dies, another goes on once the time-out has passed.
            trial.due_at = work.now + timedelta(seconds=spec.seconds_allowed + 5)
        else:
            _conclude(trial, spec)
        return flights

    @transaction.atomic
    def store(self, flights: Sequence[Flight]) -> None:
        running = Trial.objects.select_for_update().filter(state=Trial.State.RUNNING)
        for trial in running.filter(id__in={flight.lease for flight in flights}).order_by("id"):
            results = {flight.case_id: flight.result for flight in flights if flight.lease == str(trial.id)}
            for fixture in trial.fixtures:
                if isinstance(answer := results.get(fixture["case"]), Answer):
                    fixture.setdefault("after", sign_of(fixture["role"], answer.review.verdict) > 0)
            if all(flight.lease != str(trial.id) for flight in self.airspace.held - set(flights)):
                failed = any(fixture["tries"] and "after" not in fixture for fixture in trial.fixtures)
                trial.due_at = timezone.now() + AFTER_A_FAILURE * failed
                wake("trials")
            trial.save()
