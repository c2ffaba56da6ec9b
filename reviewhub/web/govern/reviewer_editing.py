"""Adding, editing and disabling reviewers."""

from django.http import HttpResponse
from django.shortcuts import redirect

from policies.roles import Ability
from reviewers.models import Reviewer
from reviewers.registry import spec_at
from reviewers.spec import Kind
from reviewhub.core.errors import NotFound
from reviewhub.web.govern.configuring import save_reviewer, set_reviewer_enabled, take_over
from reviewhub.web.govern.reviewer_forms import ReviewerForm
from reviewhub.web.govern.reviewers import find_reviewer
from reviewhub.web.govern.submitting import done, show
from reviewhub.web.pages import GET_OR_POST, POST, PageRequest, errors_into, page

ADMINS = (Ability.ADMINISTER,)
ICONS = {Kind.LLM: "chip", Kind.LOCAL: "lock", Kind.CHECK: "check", Kind.HTTP: "send", Kind.EXTERNAL: "people"}


@page(who=ADMINS)
def choose_kind(request: PageRequest) -> HttpResponse:
    request.access.require(Ability.ADMINISTER)
    return show(request, "reviewer_kinds", kinds=ICONS)


def _save(request: PageRequest, form: ReviewerForm, reviewer: Reviewer | None = None) -> HttpResponse:
    request.access.require(Ability.ADMINISTER)
    if form.is_valid():
        with errors_into(form):
            document = form.document()
            changed = save_reviewer(request.access, document, form.cleaned_data["based_on"]).changed
            said = f"Saved {changed[0]}." if changed else "Nothing changed."
            return done(request, said, "reviewer", document["id"])
    return show(request, "reviewer_form", form=form, reviewer=reviewer)


@page(who=ADMINS, methods=GET_OR_POST)
def add(request: PageRequest, kind: str) -> HttpResponse:
    if kind not in ICONS:
        raise NotFound("The browser cannot define a reviewer of that kind.")
    return _save(request, ReviewerForm(request.POST or None, Kind(kind)))


@page(who=ADMINS, methods=GET_OR_POST)
def edit(request: PageRequest, name: str) -> HttpResponse:
    reviewer = find_reviewer(request.access, name)
    spec = spec_at(reviewer.version_id)
    if spec.kind == Kind.COMMAND or (reviewer.keeper == Reviewer.Keeper.FILE and not request.POST):
        return redirect("reviewer", name)
    stored = spec.model_dump(mode="json", exclude_unset=True)
    return _save(request, ReviewerForm(request.POST or None, spec.kind, stored, reviewer.version_id), reviewer)


@page(who=ADMINS, methods=POST)
def switch(request: PageRequest, name: str) -> HttpResponse:
    enabled = request.POST.get("do") == "enable"
    set_reviewer_enabled(request.access, find_reviewer(request.access, name), enabled)
    return done(request, f"{name} is {'enabled' if enabled else 'disabled'}.", "reviewer", name)


@page(who=ADMINS, methods=POST)
def take(request: PageRequest, name: str) -> HttpResponse:
    take_over(request.access, find_reviewer(request.access, name))
    return done(request, f"{name} is now edited here.", "reviewer", name)
