"""Setting a goal by hand."""

import secrets
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from cases.goals.creating import create_goal
from cases.goals.requests import GoalRequest
from cases.goals.vocabulary import Difficulty, goal_label
from policies.roles import Ability
from reviewhub.core.digests import digest
from reviewhub.core.errors import Problem
from reviewhub.core.shapes import read_shape
from reviewhub.web.pages import GET_OR_POST, PageRequest, errors_into, page
from reviewhub.web.review.filters import domains_for
from reviewhub.web.review.new_case import ObjectField
from reviewhub.web.words import options

DIFFICULTIES = [
    (Difficulty.NORMAL.value, "Normal"),
    (Difficulty.SIMPLE.value, "Simple: fewer rounds"),
    (Difficulty.HARD.value, "Hard: also judged on completeness"),
]


class LinesField(forms.CharField):
    def __init__(self, rows: int, **options: Any) -> None:
        super().__init__(required=False, widget=forms.Textarea({"rows": rows}), **options)

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]


class NamesField(forms.CharField):
    def clean(self, value: Any) -> list[str]:
        return str(super().clean(value)).replace(",", " ").split()


class GoalForm(forms.Form):
    nonce = forms.CharField(widget=forms.HiddenInput, max_length=64)
    description = forms.CharField(label="What should the agent do?", widget=forms.Textarea({"rows": 3}))
    criteria = LinesField(
        4,
        label="Acceptance criteria",
        help_text="One to a line, each something that a judge can check against the work, such as “report.csv has one "
        "row for each open invoice”. With none, the description is the only criterion.",
    )
    domain = forms.ChoiceField()
    agent = forms.CharField(required=False, max_length=150, help_text="An account. Left empty, agents take turns.")
    difficulty = forms.ChoiceField(choices=DIFFICULTIES)
    json_schema = ObjectField(label="JSON Schema of the result")
    patterns = LinesField(
        2, label="Files that it must deliver", help_text="One pattern to a line, such as reports/*.csv"
    )
    autonomy = forms.ChoiceField(required=False, choices=[("", "As policy says"), *options("agent_autonomy")])
    depends_on = NamesField(required=False, help_text="Goals or cases, such as G-12 RC-40")
    tools = NamesField(required=False, label="Scoped tools to grant", help_text="For at most an hour from the claim.")
    plan_first = forms.BooleanField(required=False, label="Plan first: a person approves the agent's plan")

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.fields["json_schema"].widget.attrs["placeholder"] = '{"type": "object", "required": ["total"]}'

    @property
    def has_details(self) -> bool:
        return any(
            self[name].value() for name in ("json_schema", "patterns", "autonomy", "depends_on", "tools", "plan_first")
        )

    def as_request(self) -> GoalRequest:
        data = {key: value for key, value in self.cleaned_data.items() if value}
        outcome = {"json_schema": data.pop("json_schema", None), "files": data.pop("patterns", [])}
        retry_key = digest([data.pop("nonce"), data, outcome])
        try:
            return read_shape(GoalRequest, data | {"outcome": outcome, "id": retry_key})
        except Problem as problem:
            place = problem.facts["field"]
            field = place.removeprefix("outcome.").partition("[")[0].replace("files", "patterns")
            raise Problem(problem.detail.removeprefix(f"{place}: "), field=field) from None


@page(who=(Ability.SUBMIT,), methods=GET_OR_POST)
def new_goal(request: PageRequest) -> HttpResponse:
    is_sent = request.method == "POST"
    initial = {"nonce": secrets.token_hex(16), "domain": request.GET.get("domain")}
    form = GoalForm(request.POST if is_sent else None, initial=initial)
    form.fields["domain"].choices = [(name, name) for name in domains_for(request.access, Ability.SUBMIT)]  # type: ignore[attr-defined]
    if form.is_valid():
        with errors_into(form):
            case, _ = create_goal(request.access, form.as_request())
            messages.success(request, f"{goal_label(case.id)} is set, and its criteria are frozen.")
            return redirect("goals") if case.quarantine_id else redirect("goal", goal_label(case.id))
    return render(request, "goals/new.html", {"form": form}, status=400 if is_sent else 200)
