"""The cases that an operator should look at."""

from datetime import datetime

from django.db.models import Q

from cases.vocabulary import ACTIVE
from policies.vocabulary import CaseType

OPEN_STORM = Q(case_type=CaseType.INCIDENT, submitter=None, closed_at=None)


def overdue(now: datetime) -> Q:
    return Q(status__in=ACTIVE, due_at__lt=now)
