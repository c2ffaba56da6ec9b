"""Finding log rows by case, decision, subject, person and date, with no index that every write would pay for."""

from datetime import date, datetime, time, timedelta
from typing import Any

from django import forms
from django.db.models import Model, Q, QuerySet
from django.utils import timezone

from cases.models import Case
from cases.vocabulary import id_of
from effects.models import Effect
from policies.models import PolicyDecision

PROBES = 400
FEWEST_BETWEEN_PROBES = 2000
# A row is written a little after its time is read, and the clocks of two machines differ.
SLACK = timedelta(hours=1)
EARLIEST, LATEST = date(1971, 1, 1), date(2500, 1, 1)  # The id of a policy decision can spell no later century.


class Day(forms.DateField):
    """The first moment of a day in the reader's zone, or of the day after."""

    def __init__(self, label: str, *, days_on: int = 0) -> None:
        super().__init__(label=label, required=False, widget=forms.DateInput({"type": "date"}))
        self.days_on = timedelta(days=days_on)

    def clean(self, value: Any) -> datetime | None:
        if (day := super().clean(value)) is None:
            return None
        return timezone.make_aware(datetime.combine(min(max(day, EARLIEST), LATEST) + self.days_on, time()))


class Search(forms.Form):
    q = forms.CharField(required=False, max_length=500)
    person = forms.CharField(required=False, max_length=160)
    since = Day("From")
    until = Day("To", days_on=1)


def cases_named(text: str) -> QuerySet[Case, Any]:
    """The ids of cases with this label or subject, or with a policy decision or an effect of this id or target."""
    named = [id_of(text), *PolicyDecision.objects.filter(id=text.lower()).values_list("case_id", flat=True)]
    effects = Effect.objects.filter(Q(key=text) | Q(target=text)).values("case_id")
    by_id = Case.objects.filter(id__in=[case_id for case_id in named if case_id]).values("id")
    return by_id.union(Case.objects.filter(subject=text).values("id"), effects)


def ids_around(model: type[Model], column: str, since: datetime | None, until: datetime | None) -> Q:
    """Ids grow with time, so a few rows spread over a table show which stretch of it can hold these dates."""
    everything = model._default_manager.order_by("-pk")
    last = everything.values_list("pk", flat=True).first() or 0
    step = max(last // PROBES, FEWEST_BETWEEN_PROBES)
    probes = list(everything.filter(pk__in=range(step, last, step)).values_list("pk", column))
    early = {pk for pk, at in probes if since and at < since - SLACK}
    late = {pk for pk, at in probes if until and at > until + SLACK}
    # Should the clock ever have been set back, only the unbroken runs at each end are left out.
    first_not_early = min((pk for pk, _ in probes if pk not in early), default=last + 1)
    last_not_late = max((pk for pk, _ in probes if pk not in late), default=0)
    return Q(
        pk__gt=max((pk for pk in early if pk < first_not_early), default=0),
        pk__lt=min((pk for pk in late if pk > last_not_late), default=last + step),
    )
