"""Submitting a record and asking to change one. Each opens a case, and the record changes once that is decided."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.utils import timezone

from cases.vocabulary import label_of
from cases.work import Work
from effects.records.lifecycle import TURNED_DOWN, Status, label_of_record
from effects.records.limits import bar_to_resubmitting
from effects.records.proposing import Proposed, Submission, Supported, propose_change, resubmit_record, submit_record
from effects.records.reading import Seen, find_record
from effects.records.visibility import CONTRIBUTING, may_contribute
from policies.access import Access
from policies.records import PARAMS, Operation, Succession
from reviewhub.core.errors import Conflict, Invalid, NotFound
from reviewhub.core.shapes import read_shape
from reviewhub.web.pages import GET_OR_POST, PageRequest, errors_into, page
from reviewhub.web.records import forms
from reviewhub.web.review.act_forms import filled
from reviewhub.web.review.filters import domains_for
from reviewhub.web.review.new_case import MOST_ROWS, ROWS, with_row_added

RESUBMIT = "resubmit"


@dataclass(frozen=True)
class Act:
    label: str
    explanation: str
    form: type[forms.RecordForm]
    statuses: tuple[Status, ...] = (Status.ASSERTED,)


SUBMIT = Act(
    "Submit a record", "It is a candidate until its case is approved, by someone other than you.", forms.NewRecordForm
)
ACTS = {
    "dispute": Act(
        "Dispute",
        "It needs evidence. The record is marked as disputed, and a larger panel hears it, without you, its author"
        " or anyone who asserted it.",
        forms.ObjectionForm,
    ),
    "qualify": Act("Qualify", "Once this is approved, the record is held with your qualification.", forms.QualifyForm),
    "supersede": Act("Supersede", "Once this is approved, a new record takes its place.", forms.RewordingForm),
    "merge": Act("Merge", "Once this is approved, this record gives way to one that says the same.", forms.MergeForm),
    "split": Act("Split", "Once this is approved, a record for each statement takes its place.", forms.SplitForm),
    "retract": Act("Retract", "An authority other than you decides. Its history is kept.", forms.ObjectionForm),
    RESUBMIT: Act(
        "Resubmit", "Revise the statement, or add evidence that it has not had.", forms.RewordingForm, TURNED_DOWN
    ),
}


def acts_for(access: Access, seen: Seen) -> dict[str, Act]:
    record = seen.record
    if seen.is_quarantined or record.erased_at or not may_contribute(access, record.domain_id):
        return {}
    return {name: act for name, act in ACTS.items() if record.status in act.statuses}


def _posted(request: PageRequest) -> QueryDict | None:
    return with_row_added(request.POST) if request.method == "POST" else None


def _respond(
    request: PageRequest,
    act: Act,
    form: forms.RecordForm,
    send: Callable[[dict[str, Any], Supported], Proposed],
    seen: Seen | None = None,
) -> HttpResponse:
    evidence = ROWS["evidence"](_posted(request), prefix="evidence")
    is_sent = form.is_bound and "add" not in request.POST
    if is_sent and all([form.is_valid(), evidence.is_valid()]):
        with errors_into(form):
            items = [filled(row.cleaned_data) for row in evidence if row.has_changed()]
            proposed = send(form.body(), read_shape(Supported, {"evidence": items}))
            messages.success(request, f"Your request opened {label_of(proposed.case_id)}.")
            return redirect("record", label_of_record(proposed.record_id))
    if seen and form.is_bound and form.has_error("version"):
        # The page now shows the record as it stands, so sending the form again is about that version.
        form.add_error(None, [*form.errors.pop("version"), "Look at it again, above, before you send this."])
        form.data["version"] = str(seen.record.version)  # type: ignore[index]
    context = {"act": act, "form": form, "evidence": evidence, "seen": seen, "most": MOST_ROWS}
    context["added"] = "add" in request.POST
    return render(request, "records/act.html", context, status=400 if is_sent else 200)


@page(who=CONTRIBUTING, methods=GET_OR_POST)
def new_record(request: PageRequest) -> HttpResponse:
    form = forms.NewRecordForm(_posted(request), initial={"domain": request.GET.get("domain")})
    domains = domains_for(request.access, *CONTRIBUTING)
    form.fields["domain"].choices = [(name, name) for name in domains]  # type: ignore[attr-defined]

    def send(body: dict[str, Any], support: Supported) -> Proposed:
        return submit_record(request.access, read_shape(Submission, body | {"evidence": support.evidence}))

    return _respond(request, SUBMIT, form, send)


def _initial(seen: Seen) -> dict[str, Any]:
    initial: dict[str, Any] = seen.state.wording | {"version": seen.record.version}
    for name in initial.keys() & {"valid_from", "valid_until"}:
        initial[name] = timezone.localtime(datetime.fromisoformat(initial[name])).strftime("%Y-%m-%dT%H:%M")
    return initial


def _version_of(access: Access, label: str) -> int:
    try:
        return find_record(access, label).record.version
    except NotFound as missing:
        raise Invalid(missing.detail, field="into") from None


@page(who=CONTRIBUTING, methods=GET_OR_POST)
def act_on_record(request: PageRequest, label: str, name: str) -> HttpResponse:
    access, act, seen = request.access, ACTS[name], find_record(request.access, label)
    if request.method != "POST" and name not in acts_for(access, seen):
        raise Conflict(f"You cannot {name} {seen.record.label} as it now stands.", code="wrong_status")
    if request.method != "POST" and name == RESUBMIT and (bar := bar_to_resubmitting(Work(), seen.record)):
        raise bar

    def send(body: dict[str, Any], support: Supported) -> Proposed:
        if name == RESUBMIT:
            wording = read_shape(Succession, body)
            return resubmit_record(access, label, wording.version, wording, support)
        if name == Operation.MERGE:
            body["into_version"] = _version_of(access, body["into"])
        return propose_change(access, label, Operation(name), read_shape(PARAMS[Operation(name)], body), support)

    return _respond(request, act, act.form(_posted(request), initial=_initial(seen)), send, seen)
