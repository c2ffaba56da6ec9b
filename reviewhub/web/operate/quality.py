"""What review achieved over a period. Like the overview it reads roll-ups, and people's latest answers besides."""

from datetime import UTC, datetime

from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from policies.roles import Ability
from reviewhub.metrics.measures import MEASURES
from reviewhub.metrics.people import habits_since, pace_of
from reviewhub.metrics.reading import Figures
from reviewhub.web.operate.forms import PeriodFilters
from reviewhub.web.pages import PageRequest, page

OF_DEBATE = {
    "differed_blind": "Before any reviewer had read another",
    "differed_finally": "After any debate",
    "critical": "One reviewer cited evidence that a majority cannot overrule",
    "forced": "Minds changed until all agreed, with no new evidence",
}


@page(who=(Ability.MONITOR,))
def quality(request: PageRequest) -> HttpResponse:
    filters = PeriodFilters(request)
    figures = Figures.of(filters.scope, filters.chosen_period, timezone.now())
    since = datetime.fromtimestamp(min(figures.steps), UTC)
    pace = pace_of(habits_since(since, filters.scope.within("case__domain_id")).values())
    context = {
        "filters": filters,
        "total": figures.total,
        "found": figures.ratio("found", "reviewed"),
        "held": figures.ratio("was_held", "closed"),
        "pace": pace,
        "saved": None if pace is None else pace * figures.total["alone"],
        "debate": [
            (name, MEASURES[name].title, meaning, figures.total[name], figures.ratio(name, "reviewed"))
            for name, meaning in OF_DEBATE.items()
        ],
    }
    return render(request, "operate/quality.html", context)
