"""The Operations page. All that it reads is a roll-up or the top of an index."""

from datetime import datetime
from typing import Any
from urllib.parse import urlencode

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone

from cases.autonomy.progress import lapsing_in
from cases.models.case import SET_ASIDE
from policies.roles import Ability
from policies.vocabulary import Priority
from reviewhub.metrics.attention import OPEN_STORM, overdue
from reviewhub.metrics.measures import MEASURES
from reviewhub.metrics.models import CaseFigures
from reviewhub.metrics.reading import Figures, Scope
from reviewhub.outreach.outlets import visible_outlets
from reviewhub.tasks.backlog import workers_for
from reviewhub.web.operate.charts import Chart, Series
from reviewhub.web.operate.effects import needing_an_operator
from reviewhub.web.operate.forms import PeriodFilters
from reviewhub.web.operate.health import daily_use, reviewers_for
from reviewhub.web.pages import PageRequest, page
from reviewhub.web.paging import PAGE_SIZE, count_in_order
from reviewhub.web.templatetags.components import money

SHOWN_OF_EACH = 3
COLOURS = {Priority.P4: "grey", Priority.P3: "pale", Priority.P2: "indigo", Priority.P1: "amber", Priority.P0: "red"}
ENDINGS = ("alone", "by_people", "refused", "cancelled", "escalated", "no_consensus", "critical", "out_of_budget")


def _charts(figures: Figures, links: dict[str, str]) -> dict[str, Chart]:
    def flow(name: str, label: str, colour: str, *, is_line: bool = False) -> Series:
        return Series(label, colour, figures.series(name), links[name], f"{figures.total[name]:,}", is_line)

    period, starts = figures.period, list(figures.steps)
    depths = [
        Series(level, colour, figures.depth(level), links[level], f"{figures.open_now[level]:,}")
        for level, colour in COLOURS.items()
    ]
    flows = [
        flow("alone", "Automatic", "green"),
        flow("by_people", "By a person", "indigo"),
        flow("cancelled", "Cancelled", "grey"),
        flow("opened", "Opened", "amber", is_line=True),
    ]
    dollars = [amount / 1e6 for amount in figures.series("microdollars")]
    costs = [Series("Spent", "indigo", dollars, links["opened"], money(sum(dollars)))]
    in_dollars: dict[str, Any] = {"show": money, "on_axis": "${:,.2f}".format, "least_step": 0.01}
    return {
        "depth": Chart("depth", "Open cases", period, starts, depths),
        "flow": Chart("flow", "In and out", period, starts, flows, links["closed"]),
        "cost": Chart("cost", "Cost of the cases opened", period, starts, costs, links["opened"], **in_dollars),
    }


def _attention(scope: Scope, now: datetime) -> dict[str, Any]:
    """The roll-up's indexes find the candidates, and each case's present state has the last word."""
    # With no join, as the planner would start from every open case.
    past_due = CaseFigures.objects.filter(scope.within(), due_at__lt=now)
    late = scope.cases().filter(overdue(now), id__in=past_due.order_by("due_at").values("pk")[:PAGE_SIZE])
    watched = scope.cases().filter(figures__watched_since__isnull=False).order_by("figures__watched_since")
    # One that waits for an operator is listed by its effect.
    aside = watched.filter(SET_ASIDE).exclude(released_effects__needs_operator_since__isnull=False)
    waiting = scope.counted_in(MEASURES["with_people"]).order_by("open_since")
    return {
        "overdue": list(late.order_by("due_at")[:SHOWN_OF_EACH]),
        "overdue_count": count_in_order(past_due, "due_at"),
        "troubled": list(needing_an_operator(scope).order_by("needs_operator_since")[:SHOWN_OF_EACH]),
        "aside": list(aside[:SHOWN_OF_EACH]),
        "storms": list(watched.filter(OPEN_STORM)[:SHOWN_OF_EACH]),
        "oldest_waiting": waiting.values_list("open_since", flat=True).first(),
    }


@page(who=(Ability.MONITOR,))
def operations(request: PageRequest) -> HttpResponse:
    filters, now = PeriodFilters(request), timezone.now()
    scope = filters.scope
    figures = Figures.of(scope, filters.chosen_period, now)
    query = urlencode({"domain": scope.domain, "period": filters.cleaned_data["period"]})
    links = {name: f"{reverse('counted_cases', args=[name])}?{query}" for name in MEASURES}
    cost = figures.ratio("microdollars", "opened")
    context = {
        "filters": filters,
        "now": now,
        "links": links,
        "total": figures.total,
        "open_now": figures.open_now,
        "alone": figures.ratio("alone", "decided"),
        "median": figures.seconds_to_decide(0.5),
        "slow": figures.seconds_to_decide(0.95),
        "cost": None if cost is None else cost / 1e6,
        "calls": figures.ratio("calls", "opened"),
        "charts": _charts(figures, links),
        "endings": [(MEASURES[n].title, figures.total[n], figures.ratio(n, "closed"), links[n]) for n in ENDINGS],
        "workers": workers_for(scope, now),
        "reviewers": reviewers_for(scope),
        "lapsing": lapsing_in(filters.domains, now),
        "daily_use": daily_use(filters.domains, now),
        "failing_outlets": visible_outlets(request.access, enabled=True, failing_since__isnull=False),
        "may_stop": request.access.can_anywhere(Ability.OPERATE),
    }
    return render(request, "operate/overview.html", context | _attention(scope, now))
