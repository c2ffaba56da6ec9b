"""A case's full record, one part a page."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from cases.models import Comment, Revision, Signal
from cases.panel.sitting import opinion_in
from cases.vocabulary import id_of
from policies.roles import Ability
from reviewhub.casefile import CaseFile
from reviewhub.core.errors import NotFound
from reviewhub.web.pages import PageRequest, page
from reviewhub.web.paging import PAGE_SIZE, Page, page_of
from reviewhub.web.review.panel import PanelView
from reviewhub.web.review.parameters import changes_between, rows_of
from reviewhub.web.review.timeline import Moment

Part = Callable[[PageRequest, CaseFile], dict[str, Any]]


def _reviews(request: PageRequest, file: CaseFile) -> dict[str, Any]:
    reviews = {call.id: (opinion_in(call).review, file.calibrated(call)) for call in file.reviews}
    return {"calls": [(call, *reviews.get(call.id, (None, None))) for call in file.calls]}


def _evidence(request: PageRequest, file: CaseFile) -> dict[str, Any]:
    return {"exhibits": PanelView(file).exhibits}


def _revisions(request: PageRequest, file: CaseFile) -> dict[str, Any]:
    revisions = Revision.objects.filter(case=file.case)
    found = page_of(request, revisions, ("-number",))
    before = revisions.filter(number=found.rows[-1].number - 1).first() if found.rows else None
    entries = [
        (new, changes_between(old.effects, new.effects) if old else [], [(e, rows_of(e)) for e in new.effects])
        for new, old in pairwise([*found.rows, before])
        if new
    ]
    return {"page": found, "entries": entries}


def _signals(request: PageRequest, file: CaseFile) -> dict[str, Any]:
    signals = Signal.objects.filter(case=file.case).select_related("account")
    return {"page": page_of(request, signals, ("-received_at", "-id"))}


def _comments(request: PageRequest, file: CaseFile) -> dict[str, Any]:
    return {"page": page_of(request, Comment.objects.filter(case=file.case))}


def _trail(request: PageRequest, file: CaseFile) -> dict[str, Any]:
    before = id_of(request.GET.get("after", ""))
    events = file.events(PAGE_SIZE, before)
    older = f"?after={events[-1].number}" if events and events[-1].number > 1 else ""
    return {"page": Page(events, older, request.path if before else ""), "moments": map(Moment, events)}


PARTS: dict[str, Part] = {
    "reviews": _reviews,
    "evidence": _evidence,
    "revisions": _revisions,
    "signals": _signals,
    "comments": _comments,
    "trail": _trail,
}


@page(who=(Ability.READ, Ability.SUBMIT))
def record(request: PageRequest, label: str, part: str) -> HttpResponse:
    if part not in PARTS:
        raise NotFound("A case's record has no such part.")
    file = CaseFile.open(request.access, label)
    context = {"file": file, "case": file.in_full_or_refuse(), "part": part, "parts": list(PARTS)}
    return render(request, f"review/record/{part}.html", context | PARTS[part](request, file))
