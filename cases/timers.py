"""Deadlines, which live in the database. After an outage each is met once."""

from collections.abc import Sequence
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from cases.batches import run_batch
from cases.escalation import escalate
from cases.incidents import pass_on_decision
from cases.lifecycle import expire_if_due, proceed
from cases.models import Case
from cases.vocabulary import PARKED, Status
from cases.work import Work, writing
from reviewers.models import Reviewer
from reviewhub.core.changes import SYSTEM
from reviewhub.core.lanes import BATCH
from reviewhub.core.races import retried

AFTER_A_FAULT = timedelta(minutes=10)


def due_timers() -> QuerySet[Case]:
    return Case.objects.filter(timer_at__lte=timezone.now())


def _draw() -> list[int]:
    due = due_timers().select_for_update(skip_locked=True, no_key=True)
    return list(due.order_by("timer_at", "rank").values_list("id", flat=True)[:BATCH])


def _ring(work: Work, case_ids: Sequence[int]) -> None:
    for case in work.lock(case_ids):
        if expire_if_due(work, case):
            continue
        if case.wake_at and case.wake_at <= work.now:
            case.wake_at = None
            if case.status in PARKED:
                proceed(work, case)
            else:
                pass_on_decision(work, case)
        elif case.escalate_at and case.escalate_at <= work.now:
            escalate(work, case, SYSTEM)


def _postpone(case_id: int) -> None:
    Case.objects.filter(id=case_id).update(timer_at=timezone.now() + AFTER_A_FAULT)


def ring_timers() -> bool:
    return run_batch(_draw, _ring, _postpone)


def recovered_reviewers() -> QuerySet[Reviewer]:
    return Reviewer.objects.filter(back_since__isnull=False)


@retried
def resume_after_outage() -> bool:
    """Give the panel back the cases that it lost to an outage, unless a person has taken them up."""
    back = list(recovered_reviewers().values_list("id", "back_since"))
    waiting = Case.objects.filter(status=Status.WAITING_HUMAN, panel__icontains='"outage":true', escalations=0)
    case_ids = list(waiting.values_list("id", flat=True)) if back else []
    for start in range(0, len(case_ids), BATCH):
        with writing() as work:
            for case in work.lock(case_ids[start : start + BATCH]):
                untouched = not (case.answers or case.is_claimed(work.now) or case.barred)
                if (
                    case.status == Status.WAITING_HUMAN
                    and untouched
                    and case.panel.get("revision") in (None, case.revision)
                ):
                    case.panel = case.panel | {"settled": None, "outage": False}
                    work.record(case, "review_case.resumed", SYSTEM)
                    proceed(work, case)
    for name, since in back:
        Reviewer.objects.filter(id=name, back_since=since).update(back_since=None)
    return False
