"""Lists of cases: those behind a figure, those past their SLA, and those set aside."""

from django import forms
from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from cases.models.case import SET_ASIDE, Case
from policies.roles import Ability
from reviewhub.core.errors import NotFound
from reviewhub.metrics.attention import overdue
from reviewhub.metrics.measures import MEASURES, STILL_OPEN
from reviewhub.web.operate.charts import names_of
from reviewhub.web.operate.forms import Filters, PeriodFilters
from reviewhub.web.pages import PageRequest, page
from reviewhub.web.paging import count_in_order, page_of

LATEST_START = 2**35  # Some time in the year 3058.


class BarFilters(PeriodFilters):
    start = forms.IntegerField(required=False, min_value=0, max_value=LATEST_START)


@page(who=(Ability.MONITOR,))
def counted_cases(request: PageRequest, figure: str) -> HttpResponse:
    if not (measure := MEASURES.get(figure)):
        raise NotFound("There is no such figure.")
    filters = BarFilters(request)
    period, start = filters.chosen_period, filters.cleaned_data["start"]
    if start is None:
        found, span = filters.scope.counted_in(measure, period.starts(timezone.now())[0]), ""
    else:
        found = filters.scope.counted_in(measure, start, start + period.step)
        span = f"in the {period.bar} from {names_of(start, period)[1]}"
    is_now = measure.moment == STILL_OPEN
    order = (STILL_OPEN, "pk") if is_now else (f"-{measure.moment}", "-pk")
    listed = page_of(request, found.select_related("case"), order)
    context = {"filters": filters, "measure": measure, "is_now": is_now, "span": span}
    return render(request, "operate/counted.html", context | {"page": listed, "count": count_in_order(found, *order)})


def _along_index(indexed: Q, rest: Q) -> QuerySet[Case]:
    """The double negative hides `rest` from SQLite's planner, which would walk the index of domains or statuses."""
    return Case.objects.filter(indexed, ~Q(~rest))


@page(who=(Ability.MONITOR,))
def sla_misses(request: PageRequest) -> HttpResponse:
    filters = Filters(request)
    now = timezone.now()
    found = _along_index(Q(closed_at=None, due_at__lt=now), overdue(now) & filters.scope.readable(""))
    listed = page_of(request, found.select_related("assignee", "assigned_group"), ("due_at", "pk"))
    context = {"filters": filters, "page": listed, "count": count_in_order(found, "due_at")}
    return render(request, "operate/sla_misses.html", context)


@page(who=(Ability.MONITOR,))
def set_aside(request: PageRequest) -> HttpResponse:
    filters = Filters(request)
    found = _along_index(SET_ASIDE, filters.scope.readable(""))
    context = {"filters": filters, "page": page_of(request, found, ("pk",)), "count": count_in_order(found, "pk")}
    return render(request, "operate/set_aside.html", context)
