"""While ReviewHub was down, an agent may have done anything or nothing."""

from datetime import datetime, timedelta

from django.utils import timezone

from cases.goals.loop import Loop
from cases.goals.models import Goal
from cases.goals.vocabulary import IN_FLIGHT, WITH_AGENT, State, Stop
from cases.work import writing
from reviewhub.core.races import retried

OUTAGE_AFTER = timedelta(minutes=2)


def meet_outage(last_alive: datetime | None) -> None:
    """`last_alive` is when any worker last swept."""
    if last_alive is None or timezone.now() - last_alive < OUTAGE_AFTER:
        return
    begun = Goal.objects.filter(state__in=IN_FLIGHT | {State.QUEUED}, started_at__lte=last_alive + OUTAGE_AFTER)
    for case_id in list(begun.filter(case__quarantine=None).values_list("pk", flat=True)):
        _meet(case_id)


@retried
def _meet(case_id: int) -> None:
    with writing() as work:
        loop = Loop(work, *work.lock([case_id]))
        if loop.goal.state not in IN_FLIGHT | {State.QUEUED} or loop.case.quarantine_id:
            return
        if not loop.policy.resume_after_outage:
            loop.stop(Stop.OUTAGE)
        elif loop.goal.state in WITH_AGENT:
            loop.renew_lease()
            loop.wait_for_agent()
