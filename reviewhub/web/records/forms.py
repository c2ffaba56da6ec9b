"""The forms for submitting a record and for asking to change one."""

from typing import Any

from django import forms

from effects.records.lifecycle import Status
from reviewhub.core.errors import Invalid
from reviewhub.web.review.act_forms import filled
from reviewhub.web.review.new_case import MomentField

RELATION = ("subject", "predicate", "object", "valid_from", "valid_until")


def _prose(label: str, help_text: str = "", rows: int = 3) -> forms.CharField:
    return forms.CharField(label=label, help_text=help_text, widget=forms.Textarea({"rows": rows}))


def _term(example: str) -> forms.CharField:
    return forms.CharField(required=False, max_length=500, widget=forms.TextInput({"placeholder": example}))


class AsOfForm(forms.Form):
    as_of = forms.DateField(label="As of", required=False, widget=forms.TextInput({"type": "date", "id": "as-of"}))


class FilterForm(AsOfForm):
    q = forms.CharField(required=False, max_length=500)
    domain = forms.CharField(required=False, max_length=500)
    subject = forms.CharField(required=False, max_length=500, widget=forms.HiddenInput)
    status = forms.ChoiceField(
        required=False,
        widget=forms.Select({"aria-label": "Status"}),
        choices=[
            ("", "Held: asserted or disputed"),
            *((status.value, status.capitalize()) for status in Status),
            ("all", "Any status"),
            ("quarantined", "Quarantined"),
        ],
    )


class RecordForm(forms.Form):
    layout = "records/parts/fields.html"

    def body(self) -> dict[str, Any]:
        """As the API takes it."""
        return filled(self.cleaned_data)


class VersionForm(RecordForm):
    version = forms.IntegerField(widget=forms.HiddenInput)


class WordingForm(RecordForm):
    layout = "records/parts/wording_fields.html"

    statement = _prose("Statement", "One claim that can be true or false.")
    subject = _term("the storm")
    predicate = _term("before")
    object = _term("the outage")
    valid_from = MomentField("True from")
    valid_until = MomentField("True until")

    @property
    def has_details(self) -> bool:
        return any(self[name].value() for name in RELATION)


class NewRecordForm(WordingForm):
    domain = forms.ChoiceField()


class RewordingForm(VersionForm, WordingForm):
    layout = WordingForm.layout


class QualifyForm(VersionForm):
    qualification = _prose("Qualification", "Readers see it beside the statement.")


class ObjectionForm(VersionForm):
    reason = _prose("What is wrong with it", "Everyone who can read the record sees this.")


class MergeForm(VersionForm):
    into = forms.CharField(
        label="The record to keep", max_length=40, widget=forms.TextInput({"placeholder": "REC-12", "class": "short"})
    )


class SplitForm(VersionForm):
    parts = _prose("The new statements", "One on each line, and at least two.", rows=5)

    def body(self) -> dict[str, Any]:
        lines = [line for line in self.cleaned_data["parts"].splitlines() if line.strip()]
        if len(lines) < 2:
            raise Invalid("Write at least two statements, one on each line.", field="parts")
        return super().body() | {"parts": [{"statement": line} for line in lines]}
