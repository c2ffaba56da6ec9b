"""Showing a case, and taking a decision on it. Whatever goes wrong, what the person typed is kept."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.html import format_html

from cases.models import Case, Revision
from cases.people.decisions import decide_case
from cases.people.queue import skip_case
from cases.people.request import DecisionRequest
from cases.visibility import View
from cases.vocabulary import Choice, Status
from policies.roles import Ability
from reviewhub.casefile import CaseFile
from reviewhub.core.errors import Invalid, Problem
from reviewhub.core.shapes import read_shape
from reviewhub.web.pages import GET_OR_POST, POST, PageRequest, errors_into, page
from reviewhub.web.review.case import case_context
from reviewhub.web.review.decision_form import DecisionForm, may_decide
from reviewhub.web.review.editing import Editor
from reviewhub.web.review.filters import Filters
from reviewhub.web.review.lists import SEES_CASES, go_to_next
from reviewhub.web.review.parameters import changes_between
from reviewhub.web.words import words

# Not the confirmations, which were given for another revision.
KEPT_WHEN_STALE = ("decision", "reason", "reason_code", "qualifications", "wake", "until", "scope")
CONFIRM_REPEAT = "This repeats an effect that is already approved. Confirm it to go on."


def _editor(file: CaseFile, effects: list[dict[str, Any]], posted: Any) -> Editor:
    return Editor(effects, file.work.policy_today(file.case.domain_id), posted)


def _show(request: PageRequest, file: CaseFile, status: int = 200, **extra: Any) -> HttpResponse:
    if file.view < View.SENDER:
        return render(request, "review/case_held.html", {"label": file.case.label})
    context = case_context(request, file) | {"is_deciding": may_decide(file)}
    if context["is_deciding"]:
        form = DecisionForm(file, initial={"revision": file.case.revision})
        context |= {"form": form, "editor": _editor(file, file.case.effects, {})}
    return render(request, "review/case.html", context | extra, status=status)


def _news(file: CaseFile, seen: Revision) -> dict[str, Any]:
    case = file.case
    return {
        "since": seen.number,
        "revisions": Revision.objects.filter(case=case, number__gt=seen.number).order_by("-number")[:5],
        "evidence": [item for item in file.evidence if item.revision > seen.number],
        "changes": changes_between(seen.effects, case.effects),
        "statement": seen.statement if seen.statement != case.statement else "",
        "risk": seen.terms.get("risk") if seen.terms.get("risk") != case.risk else "",
    }


def _submit(request: PageRequest, form: DecisionForm, editor: Editor) -> Case:
    fields = form.as_request()
    if fields["decision"] == Choice.EDIT:
        fields["effects"] = editor.result()
    try:
        decision, opened = read_shape(DecisionRequest, fields), form.cleaned_data["evidence_opened"]
        return decide_case(request.access, form.case.label, decision, evidence_opened=opened)
    except Problem as problem:
        if problem.code == "repeat_unconfirmed":
            raise Invalid(CONFIRM_REPEAT, field="confirm_repeat") from None
        if editor.place(problem):
            raise Invalid("Policy does not accept a changed field. Nothing was decided.") from None
        raise


def _move_on(request: PageRequest, case: Case, choice: str, filters: Filters) -> HttpResponse:
    address = reverse("case", args=[case.label])
    if choice == Choice.LOCK:
        messages.success(request, "The subject is locked against automatic changes. The case still needs a decision.")
        return redirect(address + filters.query)
    name = case.label if choice == Choice.QUARANTINE else format_html('<a href="{}">{}</a>', address, case.label)
    rest = " It still needs someone else's answer." if case.status == Status.WAITING_HUMAN else ""
    messages.success(request, format_html("{}: you {}.{}", name, words(choice, "act"), rest))
    return go_to_next(request, filters)


def _decide(request: PageRequest, file: CaseFile) -> HttpResponse:
    case, filters = file.in_full_or_refuse(), Filters(request)
    request.access.require(Ability.DECIDE, case.domain_id)
    form = DecisionForm(file, request.POST)
    is_valid = form.is_valid()
    seen = Revision.objects.filter(case=case, number=form.cleaned_data.get("revision", 0)).first()
    if seen is None:
        raise Invalid("The form names no revision of this case. Open the case again.")
    editor = _editor(file, seen.effects, request.POST)
    if is_valid and "refresh" not in request.POST:
        with errors_into(form):
            return _move_on(request, _submit(request, form, editor), form.cleaned_data["decision"], filters)

    file = CaseFile.open(request.access, case.label)
    if not may_decide(file):
        return _show(request, file, 409, too_late=form)
    if file.case.revision == seen.number and "refresh" not in request.POST:
        return _show(request, file, 400, form=form, editor=editor)
    kept = {name: request.POST.get(name) for name in KEPT_WHEN_STALE}
    return _show(
        request,
        file,
        200 if "refresh" in request.POST else 409,
        form=DecisionForm(file, initial=kept | {"revision": file.case.revision}),
        editor=_editor(file, file.case.effects, editor.typed),
        news=_news(file, seen) if file.case.revision != seen.number else None,
    )


@page(who=SEES_CASES, methods=GET_OR_POST)
def case_page(request: PageRequest, label: str) -> HttpResponse:
    file = CaseFile.open(request.access, label)
    return _decide(request, file) if request.method == "POST" else _show(request, file)


@page(who=(Ability.DECIDE,), methods=POST)
def skip(request: PageRequest, label: str) -> HttpResponse:
    filters = Filters(request)
    skip_case(request.access, label)
    return go_to_next(request, filters)
