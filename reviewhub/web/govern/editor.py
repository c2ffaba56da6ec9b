"""The YAML editor, for a domain's pack, the global limits or a whole file. A reply never replaces what was typed."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.urls import reverse
from django_htmx.http import HttpResponseClientRedirect

from policies.models import Domain
from policies.pack import GlobalLimits
from policies.policy import Policy
from policies.roles import Ability
from reviewhub.configuration import drafting
from reviewhub.configuration.applying import Applied, apply_as
from reviewhub.configuration.checking import SECTIONS, Proposal
from reviewhub.configuration.reading import Refused, Source, as_yaml
from reviewhub.core.digests import digest
from reviewhub.core.errors import Invalid, TooLarge
from reviewhub.web.govern.configuring import activate_as_written, save_limits, stored_limits, text_as_written
from reviewhub.web.govern.diffs import hunks
from reviewhub.web.govern.drafts import find_draft
from reviewhub.web.govern.editor_forms import USUAL_DAYS, EditorForm
from reviewhub.web.govern.policies import heading
from reviewhub.web.govern.submitting import done, number_in, show
from reviewhub.web.govern.trials import assess, try_signal
from reviewhub.web.pages import GET_OR_POST, PageRequest, errors_into, page

SAMPLE_SIGNAL = {"statement": "Order 88213 qualifies for a refund.", "subject": "order:88213"}
NO_LIMITS = """\
# Only what is written here binds a domain. For example:
#
# actions:
#   purge: {risk: R4, hazards: [irreversible]}
# budget: {max_agent_calls: 20}
# providers: [anthropic, local]
autonomy: A4  # A3 stops every domain from deciding alone.
"""


@contextmanager
def _faults_into(form: EditorForm) -> Iterator[None]:
    with errors_into(form):
        try:
            yield
        except Refused as refusal:
            form.faults = refusal.faults


def _leave(request: PageRequest, message: str, name: str, *arguments: object) -> HttpResponse:
    response = done(request, message, address := reverse(name, args=arguments))
    return HttpResponseClientRedirect(address) if request.htmx else response


def _applied(request: PageRequest, applied: Applied, name: str, *arguments: object) -> HttpResponse:
    for warning in applied.warnings[:5]:
        messages.warning(request, f"{warning.cause}.")
    said = (
        f"Now in force: {', '.join(applied.changed[:10])}." if applied.changed else "What is in force has not changed."
    )
    return _leave(request, said, name, *arguments)


def _editor(request: PageRequest, template: str, form: EditorForm, **context: Any) -> HttpResponse:
    if form.is_late_check():
        return HttpResponse(status=204)
    frame = "govern/parts/editor_reply.html" if request.htmx else "govern/editor.html"
    response = show(request, template, form=form, frame=frame, act=request.POST.get("do", ""), **context)
    if form.faults:
        response.status_code = 400
    return response


def _first_signal(policy: Policy) -> str:
    examples = [fixture.signal.model_dump(mode="json", exclude_unset=True) for fixture in policy.pack.fixtures[:1]]
    return json.dumps((examples or [SAMPLE_SIGNAL])[0], indent=2, ensure_ascii=False)


def _starting_text(request: PageRequest, domain: Domain) -> dict[str, str]:
    if "draft" not in request.GET:
        return {"text": text_as_written(domain), "based_on": domain.revision_id}
    draft = find_draft(request.access, number_in(request.GET, "draft"))
    return {"text": draft.text, "based_on": draft.based_on_id, "note": draft.note}


def _examine(request: PageRequest, form: EditorForm, domain: Domain, in_force: Policy) -> dict[str, Any]:
    act, data = request.POST.get("do"), form.cleaned_data
    draft = drafting.draft_policy(request.access, domain.id, data["text"], with_fixtures=act == "check")
    if act == "try":
        try:
            return try_signal(draft, data["signal"])
        except (Invalid, TooLarge) as problem:
            return {"refusal": problem.detail}
    if act == "check":
        return {"fixtures": draft.pack.fixtures}
    # The changes are shown against the revision in force, so whoever goes on from here has seen what they replace.
    overtaken, form.based_on_now = data["based_on"] != in_force.id, in_force.id
    reworded = data["text"].strip() != text_as_written(domain).strip()
    return assess(request.access, in_force, draft, data["days"] or USUAL_DAYS) | {
        "overtaken": overtaken,
        "reworded": reworded,
    }


@page(who=(Ability.READ,), methods=GET_OR_POST)
def pack(request: PageRequest, name: str) -> HttpResponse:
    access, context = request.access, heading(request, name)
    domain, in_force = context["domain"], context["policy"]
    initial = {} if request.POST else _starting_text(request, domain) | {"signal": _first_signal(in_force)}
    form = EditorForm(request.POST or None, **initial)
    if form.is_valid():
        act, data = request.POST.get("do"), form.cleaned_data
        with _faults_into(form):
            if act == "activate" and data["based_on"] == in_force.id:
                change = {key: data[key] for key in ("based_on", "note", "take_over")}
                return _applied(request, activate_as_written(access, name, data["text"], **change), "policy", name)
            if act == "propose" and data["based_on"] == in_force.id:
                draft = drafting.propose_policy(access, name, data["text"], data["note"])
                return _leave(request, "Proposed. It waits for an admin.", "policy_draft", draft.id)
        if not form.faults:
            with _faults_into(form):
                context |= _examine(request, form, domain, in_force)
    return _editor(request, "policy_editor", form, by_file=domain.keeper == Domain.Keeper.FILE, **context)


def _checked(source: Source) -> Proposal:
    proposal = Proposal([source])
    if faults := proposal.faults():
        raise Refused(faults)
    return proposal


def _limits_text(limits: GlobalLimits) -> str:
    return as_yaml(document) if (document := limits.model_dump(mode="json", exclude_unset=True)) else ""


@page(who=(Ability.ADMINISTER,), methods=GET_OR_POST)
def limits(request: PageRequest) -> HttpResponse:
    request.access.require(Ability.ADMINISTER)
    stored, context = stored_limits(), dict[str, Any]()
    before, seen = _limits_text(GlobalLimits.model_validate(stored.document)), digest(stored.document)
    form = EditorForm(request.POST or None, text=before or NO_LIMITS, based_on=seen)
    if form.is_valid():
        act, data = request.POST.get("do"), form.cleaned_data
        with _faults_into(form):
            source = Source.read("limits", data["text"], section="global")
            proposal = _checked(source)
            if act != "check":
                conflicts = [(at, cause) for at in proposal.domains for _, cause in proposal.policy(at).conflicts()]
                context = {"changes": hunks(before, _limits_text(proposal.limits)), "conflicts": conflicts}
                context["overtaken"], form.based_on_now = data["based_on"] != seen, seen
            if act == "activate" and not context["overtaken"]:
                applied = save_limits(request.access, source, seen, note=data["note"], take_over=data["take_over"])
                return _applied(request, applied, "policies")
    return _editor(request, "limits_editor", form, by_file=stored.keeper == Domain.Keeper.FILE, **context)


@page(who=(Ability.ADMINISTER,), methods=GET_OR_POST)
def configuration(request: PageRequest) -> HttpResponse:
    request.access.require(Ability.ADMINISTER)
    form, context = EditorForm(request.POST or None), dict[str, Any]()
    if form.is_valid():
        act, data = request.POST.get("do"), form.cleaned_data
        with _faults_into(form):
            source = Source.read("configuration", data["text"])
            proposal = _checked(source)
            named = {section: [entry.id for *_, entry in proposal.entries(section)] for section in SECTIONS}
            context = {"named": named, "sets_limits": source.content.limits, "warnings": proposal.warnings()}
            if act == "activate":
                applied = apply_as(request.access, [source], take_over=data["take_over"], note=data["note"])
                return _applied(request, applied, "policies")
    return _editor(request, "configuration_editor", form, **context)
