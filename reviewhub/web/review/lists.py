"""The queue, the proposals to reopen, and all cases."""

from typing import Any

from django.contrib import messages
from django.db.models import F, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone

from cases.models import Case
from cases.people.queue import claim_next, proposed_for_reopening, waiting_for
from cases.visibility import restrict
from cases.vocabulary import Status
from policies.access import Access, per_account
from policies.roles import Ability
from reviewhub.core.compiled import Compiled
from reviewhub.web.outlook import first_deadlines, outlook_of, queue_figures
from reviewhub.web.pages import POST, PageRequest, page
from reviewhub.web.paging import MOST_COUNTED, PAGE_SIZE, Stretch, page_from, page_of
from reviewhub.web.review.filters import Filters, domains_for
from reviewhub.web.review.lines import Line as Line
from reviewhub.web.review.lines import lines_of as lines_of

SEES_CASES = (Ability.READ, Ability.SUBMIT)
IN_TURN, NEWEST_FIRST = ("rank", "id"), ("-id",)
WORDS_SEARCHED_AT_ONCE = 2500  # Fewer than elsewhere, as an open queue repeats its search every few seconds.


def _with_claimants(cases: QuerySet[Case]) -> QuerySet[Case]:
    return cases.annotate(claimant=F("claimed_by__username"))


@per_account
def _head_of_queue(access: Access) -> Compiled[Case]:
    return Compiled(_with_claimants(waiting_for(access))[: PAGE_SIZE + 1]).planned()


@per_account
def _reopenings(access: Access) -> Compiled[Case]:
    return Compiled(proposed_for_reopening(access).values("id")[: MOST_COUNTED + 1]).planned()


def _whole_queue(request: PageRequest) -> dict[str, Any]:
    if "after" in request.GET:
        found = page_of(request, _with_claimants(waiting_for(request.access)), IN_TURN)
    else:
        found = page_from(request, _head_of_queue(request.access).rows(), IN_TURN)
    return {"page": found, "figures": outlook_of(request).queue}


def _filtered_queue(request: PageRequest, filters: Filters) -> dict[str, Any]:
    listed = counted = filters.narrow(waiting_for(request.access))
    waiting = Case.objects.filter(request.access.within(Ability.DECIDE), status=Status.WAITING_HUMAN)
    length = WORDS_SEARCHED_AT_ONCE if "q" in filters.chosen else None
    stretch = Stretch.of(request, filters.by_index(waiting) if filters.by_reading else None, IN_TURN, length)
    if filters.by_reading and (stretch.is_partial or "after" not in request.GET):
        # The page and its figures start at the same case, so one search serves both.
        ids = list(stretch.counted(listed).values_list("id", flat=True)[: MOST_COUNTED + 1])
        listed, counted = listed.filter(id__in=ids[: PAGE_SIZE + 1]), Case.objects.filter(id__in=ids)
    found = stretch.page_of(_with_claimants(listed))
    return {"page": found, "figures": queue_figures(first_deadlines(counted)), "is_partial": stretch.is_partial}


@page(who=(Ability.DECIDE,))
def queue(request: PageRequest) -> HttpResponse:
    access, filters = request.access, Filters(request)
    context = _filtered_queue(request, filters) if filters.chosen else _whole_queue(request)
    context |= {"filters": filters, "lines": lines_of(access, context["page"].rows)}
    if request.htmx:
        return render(request, "review/queue_live.html", context)
    context |= {"domains": domains_for(access, Ability.DECIDE), "reopenings": _reopenings(access).counts()[0]}
    return render(request, "review/queue.html", context)


@page(who=(Ability.DECIDE,))
def reopenings(request: PageRequest) -> HttpResponse:
    access = request.access
    found = page_of(request, proposed_for_reopening(access), ("reopen_proposed_at", "id"))
    context = {"page": found, "lines": lines_of(access, found.rows), "reopenings": _reopenings(access).counts()[0]}
    return render(request, "review/reopenings.html", context)


def go_to_next(request: PageRequest, filters: Filters) -> HttpResponse:
    waiting = filters.narrow(waiting_for(request.access))
    if case := claim_next(request.access, waiting):
        return redirect(reverse("case", args=[case.label]) + filters.query)
    if waiting.filter(claimed_until__gt=timezone.now()).exclude(claimed_by=request.user).exists():
        messages.info(request, "Nothing is free just now: others have claimed the cases that you could take.")
    elif waiting.exists():
        messages.info(request, "Only cases that you skipped or submitted remain. You can still open them here.")
    return redirect(reverse("queue") + filters.query)


@page(who=(Ability.DECIDE,), methods=POST)
def start_reviewing(request: PageRequest) -> HttpResponse:
    return go_to_next(request, Filters(request))


@page(who=SEES_CASES)
def all_cases(request: PageRequest) -> HttpResponse:
    access, filters = request.access, Filters(request)
    cases = filters.by_index(restrict(access, with_own=True))
    stretch = Stretch.of(request, cases if filters.by_reading else None, NEWEST_FIRST)
    found = stretch.page_of(cases.filter(filters.by_reading))
    text = filters.chosen.get("q")
    context = {
        "filters": filters,
        "domains": domains_for(access, *SEES_CASES),
        "page": found,
        "lines": lines_of(access, found.rows),
        "subject": text if found.further and text and cases.filter(subject=text).exists() else "",
        "may_export": access.can_anywhere(Ability.READ),
        "may_submit": access.can_anywhere(Ability.SUBMIT),
    }
    return render(request, "review/cases.html", context)
