"""The form for a person's seven decisions."""

from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from django import forms
from django.utils import timezone

from cases.goals.models import Goal
from cases.goals.people import CHOICES, acts_open
from cases.goals.vocabulary import Act
from cases.holds import subjects_of
from cases.incidents import is_storm
from cases.people.verdicts import bar_to_answering, bar_to_approving
from cases.stewards import steward_of
from cases.vocabulary import REJECTION_CODES, Choice
from policies.roles import Ability
from policies.vocabulary import Risk
from reviewhub.casefile import CaseFile

APPROVALS = (Choice.APPROVE, Choice.EDIT)
OPTIONS = {
    Choice.APPROVE: ("Approve", "a"),
    Choice.REJECT: ("Reject", "r"),
    Choice.EDIT: ("Edit, then approve", "e"),
    Choice.REQUEST_EVIDENCE: ("Ask for evidence", "v"),
    Choice.DEFER: ("Defer", "d"),
    Choice.QUARANTINE: ("Quarantine", "q"),
    Choice.LOCK: ("Lock", "l"),
}
PRESETS = {
    Choice.APPROVE: ("The evidence supports it.", "I checked the primary source.", "It is within policy."),
    Choice.EDIT: ("Corrected to match the evidence.", "Narrowed to what is needed."),
    Choice.REJECT: ("A primary source contradicts it.", "The evidence does not show it."),
    Choice.REQUEST_EVIDENCE: ("Please send a primary source.", "Please send the text behind the link."),
    Choice.DEFER: ("It is too early to tell.", "I am waiting for an answer."),
    Choice.QUARANTINE: ("It tries to steer the review.", "The source looks compromised."),
    Choice.LOCK: ("The subject is under investigation.",),
}
PAUSES = {"day": timedelta(days=1), "hour": timedelta(hours=1), "week": timedelta(weeks=1)}
WAKE_UPS = {
    "day": "In a day",
    "hour": "In an hour",
    "week": "In a week",
    "evidence": "When new evidence arrives",
    "primary_source": "When a new primary source arrives",
    "date": "At a time that I choose",
}
GOAL_LABELS = {Act.APPROVE: "Go ahead", Act.RETRY: "Retry with a note", Act.DONE: "Mark done", Act.ABANDON: "Abandon"}
SCOPES = {"case": "This case only", "subject": "Everything on its subject", "source": "Everything from its source"}


@dataclass(frozen=True)
class Option:
    choice: Choice
    label: str
    key: str
    presets: tuple[str, ...]
    is_barred: bool


def _for_goal(options: list[Option], goal: Goal) -> list[Option]:
    """The same decisions, named for what they do to the goal."""
    labels = {CHOICES[act]: GOAL_LABELS[act] for act in acts_open(goal.state, goal.round) if act in CHOICES}
    return [
        replace(option, label=labels[option.choice], presets=()) if option.choice in labels else option
        for option in options
        if option.choice in (*labels, Choice.DEFER, Choice.QUARANTINE)
    ]


def is_open_to_triage(file: CaseFile) -> bool:
    case = file.case
    return not (case.closed_at or case.quarantine_id or case.is_expired(file.work.now))


def may_decide(file: CaseFile) -> bool:
    allowed = file.in_full and file.access.can(Ability.DECIDE, file.case.domain_id)
    return allowed and is_open_to_triage(file) and not is_storm(file.case)


def scopes_for(file: CaseFile) -> list[tuple[str, str]]:
    return [(scope, label) for scope, label in SCOPES.items() if scope == "case" or getattr(file.case, scope)]


def rejection_code_field() -> forms.ChoiceField:
    return forms.ChoiceField(label="Grounds", required=False, choices=[("", "Choose one"), *REJECTION_CODES.items()])


def require_rejection_code(form: forms.Form) -> None:
    if form.cleaned_data.get("decision") == Choice.REJECT and not form.cleaned_data.get("reason_code"):
        form.add_error("reason_code", "Choose the grounds: lacking evidence is not the same as being wrong.")


class DecisionForm(forms.Form):
    decision = forms.ChoiceField(
        choices=[(choice, label) for choice, (label, _) in OPTIONS.items()],
        error_messages={"required": "Choose a decision."},
    )
    revision = forms.IntegerField(widget=forms.HiddenInput, min_value=1, max_value=1_000_000)
    reason = forms.CharField(required=False, max_length=10_000, widget=forms.Textarea({"rows": 2}))
    reason_code = rejection_code_field()
    qualifications = forms.CharField(label="Conditions, one a line", required=False, widget=forms.Textarea({"rows": 2}))
    wake = forms.ChoiceField(label="Bring it back", required=False, choices=list(WAKE_UPS.items()))
    until = forms.DateTimeField(label="At", required=False, widget=forms.TextInput({"type": "datetime-local"}))
    scope = forms.ChoiceField(label="Hold", required=False)
    confirm_grave = forms.BooleanField(label="I understand that this cannot be undone.", required=False)
    confirm_repeat = forms.BooleanField(label="Run it again, although it repeats an approved effect.", required=False)
    evidence_opened = forms.NullBooleanField(required=False)  # The page's script adds it.

    def __init__(self, file: CaseFile, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.file, self.case = file, file.case
        self.fields["scope"].choices = scopes_for(file)  # type: ignore[attr-defined]

    @property
    def has_answered(self) -> bool:
        return any(answer["name"] == self.file.access.name for answer in self.case.answers)

    @property
    def bar(self) -> str:
        """Why this person cannot approve, said before they try."""
        if problem := bar_to_approving(self.file.access, self.case):
            return problem.detail
        return "You have answered. It now needs someone else." if self.has_answered else ""

    @property
    def options(self) -> list[Option]:
        access, case = self.file.access, self.case
        barred: dict[Choice, object] = {
            Choice.APPROVE: self.bar,
            Choice.EDIT: bar_to_approving(access, case),
            Choice.REJECT: bar_to_answering(access, case) or (self.has_answered and case.terms.human_panel),
        }
        may_edit = (case.effects or case.policy.actions) and not case.terms.as_sent
        pointless = {Choice.EDIT: not may_edit, Choice.LOCK: not subjects_of(case)}
        options = [
            Option(choice, label, key, PRESETS[choice], bool(barred.get(choice)))
            for choice, (label, key) in OPTIONS.items()
            if not pointless.get(choice)
        ]
        work = self.file.work
        return _for_goal(options, *work.of(case, Goal)) if steward_of(work, case) else options

    def clean(self) -> None:
        data = self.cleaned_data
        choice = data.get("decision")
        require_rejection_code(self)
        if (
            choice == Choice.DEFER
            and data.get("wake") == "date"
            and not data.get("until")
            and "until" not in self.errors
        ):
            self.add_error("until", "Choose a time.")
        if choice in APPROVALS and self.case.risk == Risk.R4 and not data["confirm_grave"]:
            self.add_error("confirm_grave", "Confirm this to approve.")

    def as_request(self) -> dict[str, Any]:
        """Only the fields of the chosen decision: the others are still in the form, out of sight."""
        data = self.cleaned_data
        choice = data["decision"]
        request = {name: data[name] for name in ("decision", "revision", "reason")}
        if choice in APPROVALS:
            conditions = [line.strip() for line in data["qualifications"].splitlines() if line.strip()]
            request |= {"qualifications": conditions, "confirm_repeat": data["confirm_repeat"]}
        elif choice == Choice.REJECT:
            request["reason_code"] = data["reason_code"]
            if not data["reason"] and self.case.risk < Risk.R3:
                request["reason"] = REJECTION_CODES[data["reason_code"]]
        elif choice == Choice.DEFER and data["wake"] in PAUSES:
            request["until"] = timezone.now() + PAUSES[data["wake"]]
        elif choice == Choice.DEFER:
            request |= {"until": data["until"]} if data["wake"] == "date" else {"wake_on": data["wake"] or None}
        elif choice == Choice.QUARANTINE:
            request["scope"] = data["scope"] or None
        return request
