"""The queue, the proposals to reopen, and all cases."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.db.models import Count, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone

from cases.models import Case
from cases.people.queue import claim_next, proposed_for_reopening, suits_bulk, waiting_for
from cases.visibility import restrict
from cases.vocabulary import id_of
from policies.access import Access
from policies.roles import Ability
from policies.vocabulary import RECORD, CaseType
from reviewhub.casefile import CaseFile
from reviewhub.web.pages import POST, PageRequest, page
from reviewhub.web.paging import MOST_COUNTED, count_of, page_of
from reviewhub.web.review.filters import Filters, domains_for
from reviewhub.web.review.why import reasons_for_a_person
from reviewhub.web.templatetags.times import SOON
from reviewhub.web.words import words

SEES_CASES = (Ability.READ, Ability.SUBMIT)
# No index serves a search for part of a text, so one request reads this many cases and offers to go on.
SEARCHED_AT_ONCE = 10_000


@dataclass(frozen=True)
class Line:
    """A case in a list. Nothing here may cost a query."""

    file: CaseFile

    @property
    def case(self) -> Case:
        return self.file.case

    @property
    def kind(self) -> str:
        """A goal's title reads like an order, and a record's like any claim, so a list names them."""
        if not self.file.in_full:
            return ""
        if self.case.case_type == CaseType.WORK_ACCEPTANCE:
            return "Goal"
        return "Record" if any(effect["via"] == RECORD for effect in self.case.effects) else ""

    @property
    def why(self) -> str:
        return next(iter(reasons_for_a_person(self.file)), "")

    @property
    def marks(self) -> list[str]:
        return list(self.file.findings.get("marks", ()))

    @property
    def marks_in_words(self) -> str:
        return ", ".join(f"{words(verdict, 'verdict')}: {count}" for verdict, count in Counter(self.marks).items())

    @property
    def is_own(self) -> bool:
        return self.file.access.name in self.case.senders

    @property
    def suits_bulk(self) -> bool:
        return suits_bulk(self.file.access, self.case)

    @property
    def is_claimed(self) -> bool:
        return self.case.is_claimed(timezone.now())


def lines_of(access: Access, cases: Iterable[Case]) -> list[Line]:
    return [Line(CaseFile(access, case)) for case in cases]


def _figures(waiting: QuerySet[Case]) -> dict[str, Any]:
    now = timezone.now()
    return waiting[: MOST_COUNTED + 1].aggregate(
        waiting=Count("id"),
        overdue=Count("id", filter=Q(due_at__lt=now)),
        soon=Count("id", filter=Q(due_at__range=(now, now + SOON))),
    )


@page(who=(Ability.DECIDE,))
def queue(request: PageRequest) -> HttpResponse:
    access, filters = request.access, Filters(request)
    waiting = filters.narrow(waiting_for(access))
    found = page_of(request, waiting.select_related("claimed_by"), ("rank", "id"))
    context = {"filters": filters, "page": found, "lines": lines_of(access, found.rows), "figures": _figures(waiting)}
    if request.htmx:
        return render(request, "review/queue_live.html", context)
    context |= {"domains": domains_for(access, Ability.DECIDE), "reopenings": count_of(proposed_for_reopening(access))}
    return render(request, "review/queue.html", context)


@page(who=(Ability.DECIDE,))
def reopenings(request: PageRequest) -> HttpResponse:
    proposed = proposed_for_reopening(request.access)
    found = page_of(request, proposed, ("reopen_proposed_at", "id"))
    context = {"page": found, "lines": lines_of(request.access, found.rows), "reopenings": count_of(proposed)}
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
    cases = reached = filters.by_index(restrict(access, with_own=True))
    oldest = None
    if filters.by_reading:
        if before := id_of(request.GET.get("after", "")):
            reached = reached.filter(id__lt=before)
        beyond = reached.order_by("-id").values_list("id", flat=True)[SEARCHED_AT_ONCE:].first()
        oldest = beyond and beyond + 1
    found = page_of(request, cases.filter(filters.by_reading, id__gte=oldest or 0), ("-id",))
    text = filters.chosen.get("q")
    context = {
        "filters": filters,
        "domains": domains_for(access, *SEES_CASES),
        "page": found,
        "lines": lines_of(access, found.rows),
        "searched_back_to": None if found.next else oldest,
        "is_a_subject": bool(oldest and text and cases.filter(subject=text).exists()),
        "may_export": access.can_anywhere(Ability.READ),
        "may_submit": access.can_anywhere(Ability.SUBMIT),
    }
    return render(request, "review/cases.html", context)
