"""Domains, and what the policy of each says."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.template.defaultfilters import pluralize

from cases.domain_state import restore_autonomy
from policies.domains import policy_at
from policies.pack import DEFAULT_REVIEW, GlobalLimits, Pack
from policies.roles import Ability
from policies.vocabulary import Mode, Priority
from reviewhub.configuration.drafting import find_domain, open_drafts, visible_domains
from reviewhub.web.govern.configuring import create_domain, starters, stored_limits
from reviewhub.web.govern.fields import ReasonForm, explained, id_field
from reviewhub.web.govern.submitting import data_for, done, show
from reviewhub.web.pages import GET_OR_POST, PageRequest, errors_into, page
from reviewhub.web.paging import PAGE_SIZE, page_of

READERS = (Ability.READ,)


def _contents(pack: Pack) -> str:
    counts = {"rule": len(pack.rules), "action": len(pack.actions), "fixture": len(pack.fixtures)}
    return ", ".join(f"{count} {noun}{pluralize(count)}" for noun, count in counts.items())


def _starting_points() -> list[tuple[str, str]]:
    packs = [(name, explained(name, f"{pack.description} {_contents(pack)}.")) for name, pack in starters().items()]
    return [("", explained("Blank", "No rules yet: every signal opens a case, and a person decides it.")), *packs]


class DomainForm(forms.Form):
    id = id_field("payments")
    description = forms.CharField(required=False, max_length=500, help_text="Optional: what is reviewed here.")
    starter = forms.ChoiceField(
        label="Start from", choices=_starting_points, required=False, initial="", widget=forms.RadioSelect
    )


@page(who=READERS)
def index(request: PageRequest) -> HttpResponse:
    access = request.access
    domains = page_of(request, visible_domains(access).select_related("revision"), ("pk",))
    limits = GlobalLimits.model_validate(stored_limits().document)
    return show(
        request,
        "policies",
        page=domains,
        rows=[(domain, policy_at(domain.revision_id)) for domain in domains.rows],
        drafts=open_drafts(access).order_by("id")[:PAGE_SIZE],
        limits=limits,
        limited_actions=list(limits.actions.items()),
        ceilings=list(limits.budget.model_dump(exclude_unset=True, exclude_none=True).items()),
        may_add=access.can(Ability.ADMINISTER),
    )


@page(who=(Ability.ADMINISTER,), methods=GET_OR_POST)
def add(request: PageRequest) -> HttpResponse:
    request.access.require(Ability.ADMINISTER)
    form = DomainForm(request.POST or None)
    if form.is_valid():
        name, description, starter = (form.cleaned_data[key] for key in ("id", "description", "starter"))
        with errors_into(form):
            create_domain(request.access, name, description, starter)
            return done(request, f"The domain {name} is ready for signals.", "policy", name)
    return show(request, "policy_form", form=form)


def heading(request: PageRequest, name: str) -> dict[str, Any]:
    """What the frame of a domain's pages shows."""
    access = request.access
    domain = find_domain(access, name)
    return {
        "domain": domain,
        "policy": policy_at(domain.revision_id),
        "may_propose": access.can(Ability.PROPOSE, name),
        "may_activate": access.can(Ability.ADMINISTER, name),
    }


@page(who=READERS, methods=GET_OR_POST)
def detail(request: PageRequest, name: str) -> HttpResponse:
    context, form = heading(request, name), ReasonForm(data_for(request, "restore"))
    if form.is_valid():
        restore_autonomy(request.access, name, form.cleaned_data["reason"])
        return done(request, f"{name} may decide automatically again.")
    policy = context["policy"]
    return show(
        request,
        "policy",
        form=form,
        pack=policy.pack,
        drafts=open_drafts(request.access).filter(domain_id=name).order_by("id")[:PAGE_SIZE],
        slas=[(priority, policy.pack.sla_of(priority)) for priority in Priority],
        # Pairs, as a template would take an entry named `items` for the dictionary's method.
        actions=list(policy.actions.items()),
        reviews=list(({DEFAULT_REVIEW: policy.review(DEFAULT_REVIEW)} | policy.pack.reviews).items()),
        panel_decides=policy.mode.rank < Mode.RECOMMEND.rank and not context["domain"].degrade_reason,
        conflicts=[cause for _, cause in policy.conflicts()],
        **context,
    )
