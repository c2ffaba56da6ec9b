"""Changing one domain's policy: those who work in it may try and propose a change, and an admin activates it."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from policies.access import Access
from policies.domains import policy_at
from policies.models import Domain, PolicyDraft, PolicyRevision
from policies.policy import Policy
from policies.roles import Ability
from reviewhub.configuration.applying import Applied, apply_as
from reviewhub.configuration.checking import Proposal
from reviewhub.configuration.reading import Refused, Source, as_yaml
from reviewhub.core.changes import log_change
from reviewhub.core.errors import Conflict, NotFound


def visible_domains(access: Access) -> QuerySet[Domain]:
    return Domain.objects.filter(access.within(Ability.READ, "id"))


def find_domain(access: Access, name: str) -> Domain:
    if domain := visible_domains(access).filter(id=name).first():
        return domain
    raise NotFound(f"There is no domain {name[:64]!r} whose policy you may see.")


def text_of(revision: PolicyRevision) -> str:
    return as_yaml(revision.document.get("pack", {"id": revision.domain_id}))


def read_pack(domain: str, text: str) -> Source:
    source = Source.read("policy", text, section="domains")
    if source.content.domains[0].id != domain:
        raise Refused([source.fault(("domains", 0, "id"), f"this is the policy of {domain}, so its id must be that")])
    return source


def draft_policy(access: Access, domain: str, text: str | None, *, with_fixtures: bool = True) -> Policy:
    """The policy that this text would put in force, or with no text, the one that is."""
    in_force = policy_at(find_domain(access, domain).revision_id)
    if text is None:
        return in_force
    proposal = Proposal([read_pack(domain, text)])
    if faults := [fault for fault in proposal.faults() if with_fixtures or not fault.place.startswith("fixtures")]:
        raise Refused(faults)
    return proposal.policy(domain)


@transaction.atomic
def propose_policy(access: Access, domain: str, text: str, note: str) -> PolicyDraft:
    based_on = find_domain(access, domain).revision_id
    access.require(Ability.PROPOSE, domain)
    draft_policy(access, domain, text)
    draft = PolicyDraft.objects.create(domain_id=domain, based_on_id=based_on, text=text, note=note, author=access.user)
    log_change(access.name, "policy.proposed", f"draft {draft.id}", domain=domain, note=note)
    return draft


def open_drafts(access: Access) -> QuerySet[PolicyDraft]:
    return PolicyDraft.objects.filter(access.within(Ability.READ), closed_at=None).select_related("author")


def activate_policy(
    access: Access, domain: str, text: str, *, based_on: str, note: str = "", take_over: bool = False, author: str = ""
) -> Applied:
    """`based_on` is the revision that was edited, so that one admin never silently undoes another's change."""
    find_domain(access, domain)
    access.require(Ability.ADMINISTER, domain)
    source = read_pack(domain, text)
    return apply_as(access, [source], take_over=take_over, note=note, author=author, based_on={domain: based_on})


@transaction.atomic
def close_draft(access: Access, draft_id: int, *, activate: bool, take_over: bool = False) -> PolicyDraft:
    drafts = PolicyDraft.objects.filter(access.within(Ability.READ), id=draft_id)
    if (draft := drafts.select_for_update().first()) is None:
        raise NotFound("There is no such draft that you may see.")
    if activate or draft.author_id != access.user.pk:
        access.require(Ability.ADMINISTER, draft.domain_id)
    if draft.closed_at:
        raise Conflict("This draft is already closed.", code="draft_closed")
    if activate:
        change = {"based_on": draft.based_on_id, "note": draft.note, "author": draft.author.username}
        activate_policy(access, draft.domain_id, draft.text, take_over=take_over, **change)
        draft.activated_as_id = Domain.objects.get(id=draft.domain_id).revision_id
    else:
        log_change(access.name, "policy.draft_discarded", f"draft {draft.id}", domain=draft.domain_id)
    draft.closed_at = timezone.now()
    draft.save()
    return draft


def roll_back(access: Access, domain: str, number: int, *, take_over: bool = False) -> Applied:
    """History is never rewritten: the old pack comes back as a new revision."""
    current = find_domain(access, domain)
    if (old := current.revisions.filter(number=number).first()) is None:
        raise NotFound(f"{domain} has no revision {number}.")
    note = f"Rolled back to {old.id}."
    return activate_policy(access, domain, text_of(old), based_on=current.revision_id, note=note, take_over=take_over)
