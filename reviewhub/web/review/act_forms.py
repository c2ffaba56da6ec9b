"""The forms for what people do to a case besides deciding it."""

from typing import Any

from django import forms
from django.contrib.auth.models import Group
from django.db.models import Q

from cases.vocabulary import label_of
from effects.models import Effect
from policies.roles import Ability
from policies.vocabulary import Sensitivity
from reviewers.models import Label
from reviewhub.casefile import CaseFile
from reviewhub.core.models import User
from reviewhub.web.review.decision_form import scopes_for
from reviewhub.web.words import options


def _reason(label: str = "Reason", *, required: bool = True) -> forms.CharField:
    return forms.CharField(label=label, required=required, max_length=10_000, widget=forms.Textarea({"rows": 3}))


def _dating(label: str) -> forms.CharField:
    widget = forms.TextInput({"placeholder": "2026, 2026-12 or 2026-12-30"})
    return forms.CharField(label=label, required=False, widget=widget)


class EvidenceFields(forms.Form):
    text = forms.CharField(label="What it says", required=False, strip=False, widget=forms.Textarea({"rows": 3}))
    source = forms.CharField(required=False, max_length=500)
    url = forms.CharField(label="Link", required=False, max_length=4000)
    published_at = _dating("Published")
    sensitivity = forms.ChoiceField(
        label="Sensitivity", choices=options("sensitivity"), initial=Sensitivity.INTERNAL.value, required=False
    )
    primary = forms.BooleanField(label="It is a primary source", required=False)
    observed_at = _dating("Observed")
    valid_from = _dating("Valid from")
    valid_until = _dating("Valid until")

    @property
    def has_more_dates(self) -> bool:
        return any(self[name].data for name in ("observed_at", "valid_from", "valid_until"))


def filled(data: dict[str, Any]) -> dict[str, Any]:
    """A form says "" where a signal says nothing."""
    return {name: value for name, value in data.items() if value}


class ActForm(forms.Form):
    layout, width = "parts/form.html", "narrow"

    def __init__(self, file: CaseFile, *arguments: Any) -> None:
        super().__init__(*arguments)
        for name, choices in self.choices_for(file).items():
            self.fields[name].choices = choices  # type: ignore[attr-defined]
        self.initial = self.initial_for(file)

    def choices_for(self, file: CaseFile) -> dict[str, Any]:
        return {}

    def initial_for(self, file: CaseFile) -> dict[str, Any]:
        return {}


class EvidenceForm(ActForm, EvidenceFields):
    layout, width = "review/parts/evidence_form.html", "medium"


class ReasonForm(ActForm):
    reason = _reason()


class WithdrawalForm(ActForm):
    reason = _reason("Reason, if you like", required=False)


class ErasureForm(ReasonForm):
    confirmed = forms.BooleanField(label="I understand that the content cannot be brought back.")


class QuarantineForm(ReasonForm):
    scope = forms.ChoiceField(label="Hold")
    field_order = ["scope"]

    def choices_for(self, file: CaseFile) -> dict[str, Any]:
        return {"scope": scopes_for(file)}


class AssignmentForm(ActForm):
    to = forms.ChoiceField(label="Assign to", required=False)

    def choices_for(self, file: CaseFile) -> dict[str, Any]:
        roles, domain = [role.codename for role in Ability.DECIDE.roles], file.case.domain_id
        here = Q(groupobjectpermission__permission__codename__in=roles, groupobjectpermission__object_pk=domain)
        groups = Group.objects.filter(Q(permissions__codename__in=roles) | here).distinct()
        here = Q(userobjectpermission__permission__codename__in=roles, userobjectpermission__object_pk=domain)
        holders = Q(user_permissions__codename__in=roles) | here | Q(groups__in=groups)
        people = User.objects.filter(holders, is_active=True, is_program=False).distinct()
        return {
            "to": [
                ("", "Nobody: anyone may take it"),
                ("People", list(people.order_by("username").values_list("username", "username"))),
                ("Groups", list(groups.order_by("name").values_list("name", "name"))),
            ]
        }

    def initial_for(self, file: CaseFile) -> dict[str, Any]:
        return {"to": str(file.case.assignee or file.case.assigned_group or "")}


class ReopeningForm(ReasonForm):
    accept = forms.ChoiceField(
        label="Your answer",
        choices=[("yes", "Reopen it, and have it reviewed again"), ("no", "Keep it closed")],
        widget=forms.RadioSelect,
    )
    field_order = ["accept"]


def undoable(file: CaseFile) -> list[Effect]:
    ran = [row for row in file.effect_rows if row.status == Effect.Status.COMMITTED and row.attempts]
    return [row for row in ran if file.work.policy_today(row.domain_id).action(row.action).undo]


class UndoForm(ReasonForm):
    key = forms.ChoiceField(label="Effect", widget=forms.RadioSelect)
    field_order = ["key"]

    def choices_for(self, file: CaseFile) -> dict[str, Any]:
        policy = file.work.policy_today(file.case.domain_id)
        return {"key": [(row.key, f"{row}, by running {policy.action(row.action).undo}") for row in undoable(file)]}

    def initial_for(self, file: CaseFile) -> dict[str, Any]:
        rows = undoable(file)
        return {"key": rows[0].key} if len(rows) == 1 else {}


class LabelForm(ActForm):
    truth = forms.ChoiceField(label="The statement or action", choices=options("truth"), widget=forms.RadioSelect)
    judgement = forms.ChoiceField(label="Judged as", choices=Label.Judgement.choices, initial=Label.Judgement.OUTCOME)
    note = _reason("Note", required=False)


class SampleForm(ActForm):
    size = forms.IntegerField(label="How many", min_value=1, max_value=1000, initial=10)


class CasesField(forms.CharField):
    def __init__(self) -> None:
        help_text = "Such as RC-12 RC-40. Each is taken at its present revision. Leave it empty for none."
        super().__init__(label="Cases that must be approved first", required=False, max_length=200, help_text=help_text)

    def clean(self, value: Any) -> list[dict[str, str]]:
        return [{"case_id": name} for name in super().clean(value).replace(",", " ").split()]


class DependenciesForm(ReasonForm):
    depends_on = CasesField()
    field_order = ["depends_on"]

    def initial_for(self, file: CaseFile) -> dict[str, Any]:
        return {"depends_on": " ".join(label_of(link.on_id) for link in file.dependencies)}
