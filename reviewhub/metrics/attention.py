"""The cases that an operator should look at."""

from datetime import datetime

from django.db.models import Q

from cases.vocabulary import ACTIVE, Disposition, Status, WaitReason
from policies.vocabulary import CaseType

SET_ASIDE = Q(disposition=Disposition.UNKNOWN_RECONCILE) | Q(
    status=Status.WAITING_HUMAN, wait_reason=WaitReason.SYSTEM_FAULT
)
OPEN_STORM = Q(case_type=CaseType.INCIDENT, submitter=None, closed_at=None)


def overdue(now: datetime) -> Q:
    return Q(status__in=ACTIVE, due_at__lt=now)
