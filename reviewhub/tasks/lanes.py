"""The lanes of this process, and the sweep that finds work whose wake-up was lost."""

import logging
import os
import socket
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from cases import contributions, dependencies, incidents, misconduct, timers
from cases.autonomy.freezing import start_attempts
from cases.autonomy.watching import follow_certificates
from cases.calibration import refitting
from cases.degrading import degrade_where_needed
from cases.goals.outage import meet_outage
from cases.panel.lane import PanelLane
from cases.trials.lane import TrialLane
from effects.lane import EffectLane
from effects.records.following import due_records, follow_records
from effects.retention import apply_retention
from reviewers import labels
from reviewers.probes import ProbeLane
from reviewhub.core.lanes import Lane
from reviewhub.core.models import Heartbeat
from reviewhub.core.races import OUTAGE
from reviewhub.core.wake import wake
from reviewhub.importing.lane import ImportLane
from reviewhub.metrics import counting
from reviewhub.outreach.notifications.lane import NotificationLane
from reviewhub.outreach.subscriptions.lane import SubscriptionLane
from reviewhub.tasks.tidying import TidyingLane

HEARTBEAT_SECONDS = 10

log = logging.getLogger(__name__)


@dataclass
class Chore:
    """Runs when `waiting` finds rows, or else every so many seconds. `run` says whether there is more."""

    run: Callable[[], bool]
    waiting: Callable[[], QuerySet[Any]] | None = None
    every: float = 0
    next_at: float = 0

    def is_due(self) -> bool:
        return self.waiting().exists() if self.waiting else time.monotonic() >= self.next_at

    def do(self) -> bool:
        self.next_at = time.monotonic() + self.every
        try:
            more = self.run()
        except OUTAGE:
            raise
        except Exception:
            log.exception("%s failed, and the other timers go on.", self.run.__name__)
            return False
        if more:
            self.next_at = 0
        return more


def beat_heart() -> bool:
    meet_outage(Heartbeat.objects.order_by("-at").values_list("at", flat=True).first())
    now = timezone.now()
    Heartbeat.objects.update_or_create(id=f"{socket.gethostname()}:{os.getpid()}", defaults={"at": now})
    Heartbeat.objects.filter(at__lt=now - timedelta(days=1)).delete()
    return False


class TimerLane(Lane):
    """It makes no call to the outside, so no slow reviewer or destination can delay a deadline."""

    def __init__(self) -> None:
        super().__init__()
        self.chores = [
            Chore(timers.ring_timers, timers.due_timers),
            Chore(follow_records, due_records),
            Chore(labels.count_labels, labels.uncounted),
            Chore(dependencies.follow_dependencies, dependencies.moved_on),
            Chore(timers.resume_after_outage, timers.recovered_reviewers),
            Chore(incidents.finish_recoveries, incidents.recovering),
            Chore(misconduct.follow_appeals, misconduct.heard_appeals),
            Chore(contributions.score_cases, every=contributions.EVERY_SECONDS),
            Chore(follow_certificates, every=5),
            Chore(start_attempts, every=60),
            Chore(degrade_where_needed, every=10),
            Chore(apply_retention, every=600),
            Chore(refitting.refit_calibrations, every=refitting.EVERY_SECONDS),
            Chore(counting.count_new_events, every=counting.EVERY_SECONDS),
        ]

    def is_due(self) -> bool:
        return any(chore.is_due() for chore in self.chores)

    def work(self) -> bool:
        return any([chore.do() for chore in self.chores if chore.is_due()])  # noqa: C419


LANES: dict[str, Lane] = {
    "panel": PanelLane(),
    "effects": EffectLane(),
    "timers": TimerLane(),
    "probes": ProbeLane(),
    "trials": TrialLane(),
    "imports": ImportLane(),
    "subscriptions": SubscriptionLane(),
    "notifications": NotificationLane(),
    "tidying": TidyingLane(),
}


_heart = Chore(beat_heart, every=HEARTBEAT_SECONDS)


def sweep() -> None:
    if _heart.is_due():
        _heart.do()
    for name, lane in LANES.items():
        if lane.is_due():
            wake(name)
