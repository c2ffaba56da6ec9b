"""Deciding several low-risk cases at once. Each is shown with its effects, and gets a decision of its own."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse

from cases.people.decisions import decide_case
from cases.people.queue import waiting_for
from cases.people.request import DecisionRequest
from cases.vocabulary import REJECTION_CODES, Choice, id_of, label_of
from policies.roles import Ability
from policies.vocabulary import Risk
from reviewhub.core.errors import Problem
from reviewhub.web.pages import GET_OR_POST, PageRequest, page
from reviewhub.web.paging import PAGE_SIZE
from reviewhub.web.review.decision_form import rejection_code_field, require_rejection_code
from reviewhub.web.review.filters import Filters
from reviewhub.web.review.lines import Line, lines_of
from reviewhub.web.review.parameters import rows_of
from reviewhub.web.words import words


class BulkForm(forms.Form):
    decision = forms.ChoiceField(
        label="For all of them",
        choices=[(Choice.APPROVE, "Approve"), (Choice.REJECT, "Reject")],
        widget=forms.RadioSelect,
    )
    reason_code = rejection_code_field()
    reason = forms.CharField(required=False, max_length=10_000, widget=forms.Textarea({"rows": 2}))

    def __init__(self, lines: list[Line], *arguments: Any) -> None:
        super().__init__(*arguments)
        self.fields["reason"].required = any(line.case.risk >= Risk.R3 for line in lines)

    def clean(self) -> None:
        require_rejection_code(self)

    def request_for(self, revision: int) -> DecisionRequest:
        choice, code, reason = (self.cleaned_data[name] for name in ("decision", "reason_code", "reason"))
        if choice == Choice.APPROVE:
            return DecisionRequest(decision=choice, revision=revision, reason=reason)
        return DecisionRequest(
            decision=choice, revision=revision, reason=reason or REJECTION_CODES[code], reason_code=code
        )


def _decide_each(request: PageRequest, form: BulkForm, lines: list[Line]) -> list[str]:
    """Returns why each that was not decided was not."""
    refusals = []
    for line in lines:
        label = line.case.label
        if request.POST.get(f"revision-{label}") != str(line.case.revision):
            refusals.append(f"{label} changed after you saw it.")
            continue
        try:
            decide_case(request.access, label, form.request_for(line.case.revision))
        except Problem as problem:
            is_repeat = problem.code == "repeat_unconfirmed"
            refusals.append(f"{label}: {'it repeats an approved effect.' if is_repeat else problem.detail}")
    return refusals


@page(who=(Ability.DECIDE,), methods=GET_OR_POST)
def decide_in_bulk(request: PageRequest) -> HttpResponse:
    filters, is_sent = Filters(request), request.method == "POST"
    labels = (request.POST if is_sent else request.GET).getlist("case")
    wanted = list(dict.fromkeys(filter(None, map(id_of, labels))))
    waiting = lines_of(request.access, waiting_for(request.access).filter(id__in=wanted[:PAGE_SIZE]))
    lines = [line for line in waiting if line.suits_bulk]
    left_out = [label_of(number) for number in wanted if all(line.case.id != number for line in lines)]
    form = BulkForm(lines, request.POST if is_sent else None)
    if form.is_valid():
        refusals = _decide_each(request, form, lines)
        if done := len(lines) - len(refusals):
            messages.success(
                request, f"You {words(form.cleaned_data['decision'], 'act')} {done} case{pluralize(done)}."
            )
        refusals += [f"{label} no longer waits for you, or needs a look of its own." for label in left_out]
        if refusals:
            messages.warning(request, f"Not decided: {' '.join(refusals)}")
        return redirect(reverse("queue") + filters.query)
    entries = [(line, [(effect, rows_of(effect)) for effect in line.case.effects]) for line in lines]
    context = {"form": form, "entries": entries, "left_out": left_out, "filters": filters}
    return render(request, "review/bulk.html", context, status=400 if is_sent else 200)
