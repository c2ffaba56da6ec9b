"""The queue, the proposals to reopen, and all cases."""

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
from reviewhub.web.paging import MOST_COUNTED, PAGE_SIZE, Page, Stretch, page_from, page_of
from reviewhub.web.review.filters import Filters, Narrowing, domains_for
from reviewhub.web.review.lines import lines_of

SEES_CASES = (Ability.READ, Ability.SUBMIT)
IN_TURN, NEWEST_FIRST = ("rank", "id"), ("-id",)
MENUS = {"domain", "priority", "risk", "reason"}  # Filters with few values, none of which depends on the time.
WORDS_SEARCHED_AT_ONCE = 2500  # Fewer than elsewhere, as an open queue repeats its search every few seconds.


def _with_claimants(cases: QuerySet[Case]) -> QuerySet[Case]:
    return cases.annotate(claimant=F("claimed_by__username"))


@per_account
def _first_page(access: Access, chosen: tuple[tuple[str, str], ...]) -> tuple[Compiled[Case], Compiled[Case]]:
    """Its cases and its deadlines. An open queue asks for them every few seconds."""
    waiting = Narrowing(access, dict(chosen)).narrow(waiting_for(access))
    return Compiled(_with_claimants(waiting)[: PAGE_SIZE + 1]).planned(), first_deadlines(waiting).planned()


@per_account
def _reopenings(access: Access) -> Compiled[Case]:
    return Compiled(proposed_for_reopening(access).values("id")[: MOST_COUNTED + 1]).planned()


def _any_page(stretch: Stretch, filters: Filters) -> tuple[Page[Case], Compiled[Case]]:
    listed = filters.narrow(waiting_for(filters.access))
    counted = stretch.counted(listed)
    if "q" in filters.chosen and (stretch.is_partial or "after" not in stretch.request.GET):
        # The page and its figures start at the same case, so one search serves both.
        ids = list(counted.values_list("id", flat=True)[: MOST_COUNTED + 1])
        listed, counted = listed.filter(id__in=ids[: PAGE_SIZE + 1]), Case.objects.filter(id__in=ids)
    return stretch.page_of(_with_claimants(listed)), first_deadlines(counted)


def _stretch_of_queue(request: PageRequest, filters: Filters) -> Stretch:
    if not filters.by_reading:
        return Stretch(request, IN_TURN)
    waiting = Case.objects.filter(request.access.within(Ability.DECIDE), status=Status.WAITING_HUMAN)
    length = WORDS_SEARCHED_AT_ONCE if "q" in filters.chosen else None
    return Stretch.of(request, filters.by_index(waiting), IN_TURN, length)


@page(who=(Ability.DECIDE,))
def queue(request: PageRequest) -> HttpResponse:
    access, filters = request.access, Filters(request)
    stretch = _stretch_of_queue(request, filters)
    if stretch.is_partial or "after" in request.GET or not filters.chosen.keys() <= MENUS:
        found, deadlines = _any_page(stretch, filters)
    else:
        cases, deadlines = _first_page(access, tuple(filters.chosen.items()))
        found = page_from(request, cases.rows(), IN_TURN)
    context = {
        "filters": filters,
        "page": found,
        "lines": lines_of(access, found.rows),
        "figures": queue_figures(deadlines) if filters.chosen else outlook_of(request).queue,
        "is_partial": stretch.is_partial,
    }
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
