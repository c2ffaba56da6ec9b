"""Opening a case by hand. It goes through the same intake as any signal."""

import secrets
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render

from cases.intake.receiving import receive_signal
from cases.vocabulary import label_of
from policies.domains import policy_at
from policies.models import Domain
from policies.roles import Ability
from policies.signal import EvidenceItem
from policies.vocabulary import CaseType
from reviewhub.core import documents
from reviewhub.core.digests import digest
from reviewhub.core.errors import Invalid, Problem
from reviewhub.core.shapes import read_shape
from reviewhub.web.pages import GET_OR_POST, PageRequest, errors_into, page
from reviewhub.web.review.act_forms import CasesField, EvidenceFields, filled
from reviewhub.web.review.filters import domains_for
from reviewhub.web.words import options

MOST_ROWS = 20


class ObjectField(forms.CharField):
    def __init__(self, label: str) -> None:
        widget = forms.Textarea({"rows": 2, "class": "mono", "placeholder": '{"amount": 48}'})
        super().__init__(label=label, required=False, widget=widget)

    def clean(self, value: Any) -> dict[str, Any]:
        try:
            members = documents.load(super().clean(value) or "{}")
        except Problem as problem:
            raise forms.ValidationError(problem.detail) from None
        if not isinstance(members, dict):
            raise forms.ValidationError('Write an object, such as {"amount": 48}.')
        return members


class MomentField(forms.DateTimeField):
    def __init__(self, label: str) -> None:
        super().__init__(label=label, required=False, widget=forms.TextInput({"type": "datetime-local"}))

    def clean(self, value: Any) -> str:
        moment = super().clean(value)
        return str(moment.isoformat()) if moment else ""


class QuestionForm(forms.Form):
    nonce = forms.CharField(widget=forms.HiddenInput, max_length=64)
    statement = forms.CharField(
        required=False,
        help_text="One claim that can be true or false, or why the effects should run.",
        widget=forms.Textarea({"rows": 3}),
    )
    domain = forms.ChoiceField()
    subject = forms.CharField(required=False, max_length=500, widget=forms.TextInput({"placeholder": "order:88213"}))
    priority = forms.ChoiceField(required=False, choices=[("", "As policy says"), *options("priority")])
    type = forms.CharField(required=False, max_length=500, help_text="What rules read as signal.type.")
    source = forms.CharField(required=False, max_length=500, help_text="Your account, if left empty.")
    risk = forms.ChoiceField(label="Risk, at least", required=False, choices=[("", "As policy says"), *options("risk")])
    case_type = forms.CharField(required=False, widget=forms.TextInput({"list": "case-types"}))
    occurred_at = MomentField(label="Occurred")
    expires_at = MomentField(label="Expires")
    depends_on = CasesField()
    attributes = ObjectField(label="Attributes, as JSON")

    @property
    def has_details(self) -> bool:
        folded = ("type", "source", "case_type", "risk", "occurred_at", "expires_at", "depends_on", "attributes")
        return any(self[name].data for name in folded)


class EvidenceRow(EvidenceFields):
    def clean(self) -> None:
        with errors_into(self):
            read_shape(EvidenceItem, filled(self.cleaned_data))


class EffectRow(forms.Form):
    action = forms.CharField(max_length=500, widget=forms.TextInput({"list": "actions"}))
    target = forms.CharField(required=False, max_length=500)
    params = ObjectField(label="Parameters, as JSON")


ROWS: dict[str, Any] = {
    prefix: forms.formset_factory(row, max_num=MOST_ROWS, absolute_max=MOST_ROWS)
    for prefix, row in (("evidence", EvidenceRow), ("effects", EffectRow))
}


def with_row_added(posted: QueryDict) -> QueryDict:
    data = posted.copy()
    if (prefix := data.get("add")) in ROWS:
        count = ROWS[prefix](data, prefix=prefix).total_form_count()
        data[f"{prefix}-TOTAL_FORMS"] = str(min(count + 1, MOST_ROWS))
        for field in ROWS[prefix].form(prefix=f"{prefix}-{count}"):
            data[field.html_name] = field.initial or ""
    return data


def _open(request: PageRequest, question: QuestionForm, rows: dict[str, Any]) -> HttpResponse:
    signal = filled(question.cleaned_data)
    signal |= {prefix: [filled(row.cleaned_data) for row in rows[prefix] if row.has_changed()] for prefix in ROWS}
    if not signal["effects"] and "statement" not in signal:
        raise Invalid("Write a statement, or ask for an effect.", field="statement")
    # The same form sent twice is one signal.
    signal["id"] = f"form-{digest([signal.pop('nonce'), signal])}"
    receipt = receive_signal(request.access, signal, must_open=True)
    if receipt.case_number is None:
        messages.warning(request, "The signal is recorded, but policy opened no case for it.")
        return redirect("cases")
    return redirect("case", label_of(receipt.case_number))


@page(who=(Ability.SUBMIT,), methods=GET_OR_POST)
def new_case(request: PageRequest) -> HttpResponse:
    data = with_row_added(request.POST) if request.method == "POST" else None
    domains = domains_for(request.access, Ability.SUBMIT)
    question = QuestionForm(data, initial={"nonce": secrets.token_hex(16), "domain": request.GET.get("domain")})
    question.fields["domain"].choices = [(name, name) for name in domains]  # type: ignore[attr-defined]
    rows = {prefix: formset(data, prefix=prefix) for prefix, formset in ROWS.items()}
    is_sent = data is not None and "add" not in data
    if is_sent and all([question.is_valid(), *(formset.is_valid() for formset in rows.values())]):
        with errors_into(question):
            return _open(request, question, rows)
    revisions = Domain.objects.filter(id__in=domains).values_list("revision_id", flat=True)
    policies = [policy_at(revision) for revision in revisions]
    actions = sorted({name for policy in policies for name in policy.actions})
    case_types = sorted(set(CaseType.__members__).union(*(policy.pack.case_types for policy in policies)))
    context = {"form": question, "actions": actions, "added": request.POST.get("add"), "most": MOST_ROWS, **rows}
    context["case_types"] = case_types
    return render(request, "review/new_case.html", context, status=400 if is_sent else 200)
