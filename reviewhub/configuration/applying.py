"""Storing configuration, all or nothing, from files or from an admin."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from cases.domain_state import recheck_effects, wake_deferred
from cases.intake.opening import open_notice_once
from cases.trials.starting import register_or_try
from cases.vocabulary import Wake
from cases.work import Work, writing
from policies.access import Access
from policies.domains import GLOBAL, activate
from policies.models import DestinationEntry, Domain, Setting
from policies.pack import Pack
from policies.policy import Policy
from policies.roles import Ability
from policies.vocabulary import WITHOUT_DESTINATION, CaseType
from reviewers.models import Reviewer
from reviewers.spec import Kind
from reviewhub.configuration.checking import Proposal
from reviewhub.configuration.reading import Fault, Refused, Source
from reviewhub.core.changes import COMMAND_LINE, log_change
from reviewhub.core.digests import digest
from reviewhub.core.errors import Conflict, Forbidden
from reviewhub.core.models import Configured
from reviewhub.core.races import retried
from reviewhub.outreach.models import Outlet
from reviewhub.outreach.outlets import store_outlet
from reviewhub.outreach.shapes import Section

Keeper = Configured.Keeper
MODELS: dict[str, type[Configured]] = {"reviewers": Reviewer, "destinations": DestinationEntry, "domains": Domain}
MODELS |= dict.fromkeys(Section, Outlet)


@dataclass
class Applied:
    changed: list[str] = field(default_factory=list)
    warnings: list[Fault] = field(default_factory=list)


def apply_files(sources: Sequence[Source], *, overwrite: bool = False) -> Applied:
    return _apply(sources, None, overwrite, COMMAND_LINE, "", {})


def apply_as(
    access: Access,
    sources: Sequence[Source],
    *,
    take_over: bool = False,
    note: str = "",
    author: str = "",
    based_on: Mapping[str, str] | None = None,
) -> Applied:
    """An admin's change. `author` is whoever proposed it, and `based_on` the revision of each domain that they saw."""
    if not access.can_anywhere(Ability.ADMINISTER):
        access.require(Ability.ADMINISTER)
    return _apply(sources, access, take_over, author or access.name, note, based_on or {})


def _named(proposal: Proposal) -> list[tuple[type[Configured], str]]:
    named = [(model, entry.id) for section, model in MODELS.items() for *_, entry in proposal.entries(section)]
    return named + [(Setting, GLOBAL)] * any(source.content.limits is not None for source in proposal.sources)


def _reach(pack: Pack) -> set[object]:
    sent_out = ((name, action.via) for name, action in pack.actions.items() if action.via not in WITHOUT_DESTINATION)
    return {*pack.search, *sent_out}


def _require_rights(access: Access, proposal: Proposal) -> None:
    for model, name in _named(proposal):
        if model is not Domain or name not in proposal.stored:
            access.require(Ability.ADMINISTER)
            continue
        access.require(Ability.ADMINISTER, name)
        # Destinations and search endpoints carry the installation's secrets, which are not one domain's to aim.
        if _reach(proposal.domains[name]) - _reach(proposal.stored[name].pack) and not access.can(Ability.ADMINISTER):
            raise Forbidden("Only an admin of all domains may connect a domain to a destination or a search endpoint.")
    if any(spec.kind == Kind.COMMAND for *_, spec in proposal.entries("reviewers")):
        raise Forbidden("A command reviewer can be set only with `reviewhub apply`, never over the web.")


def _require_keeper(proposal: Proposal, keeper: Keeper) -> None:
    other = Keeper.BROWSER if keeper == Keeper.FILE else Keeper.FILE
    for model, name in _named(proposal):
        if model._default_manager.filter(id=name, keeper=other).exists():
            if keeper == Keeper.FILE:
                raise Conflict(f"An admin has taken {name} over in the browser. Pass --overwrite to replace it.")
            raise Conflict(f"{name} is defined by a file. Take it over to change it here.", code="defined_by_file")


@retried
def _apply(
    sources: Sequence[Source], access: Access | None, insist: bool, author: str, note: str, based_on: Mapping[str, str]
) -> Applied:
    actor, keeper = (access.name, Keeper.BROWSER) if access else (COMMAND_LINE, Keeper.FILE)
    with writing() as work:
        setting, _ = Setting.objects.select_for_update().get_or_create(id=GLOBAL)
        proposal = Proposal(sources)
        if access:
            _require_rights(access, proposal)
        for name, seen in based_on.items():
            if (now := proposal.stored[name].id) != seen:
                raise Conflict(f"This change was made to {seen}, but {now} is in force now.", code="stale_revision")
        if faults := proposal.faults():
            raise Refused(faults)
        if not insist:
            _require_keeper(proposal, keeper)
        applied = Applied(warnings=proposal.warnings())

        limits = proposal.limits.model_dump(mode="json", exclude_unset=True)
        if limits != setting.document:
            Setting.objects.filter(id=GLOBAL).update(document=limits)
            log_change(actor, "limits.changed", GLOBAL, document=limits)
            applied.changed.append("global limits")
        for *_, spec in proposal.entries("reviewers"):
            if change := register_or_try(spec, actor):
                applied.changed.append(change)
        for *_, destination in proposal.entries("destinations"):
            document = destination.model_dump(mode="json", exclude_unset=True)
            if not DestinationEntry.objects.filter(id=destination.id, document=document).exists():
                DestinationEntry.objects.update_or_create(id=destination.id, defaults={"document": document})
                log_change(actor, "destination.changed", destination.id, document=document)
                applied.changed.append(f"destination {destination.id}")
        for *_, outlet in proposal.entries(*Section):
            if change := store_outlet(outlet, actor):
                applied.changed.append(change)
        for policy in map(proposal.policy, _domains_touched(proposal)):
            if revision := activate(policy, author=author, approver=actor, note=note):
                applied.changed.append(f"policy {revision.id}")
                _follow(work, policy)
        for model, name in _named(proposal):
            model._default_manager.filter(id=name).update(keeper=keeper)
    return applied


def _domains_touched(proposal: Proposal) -> list[str]:
    """A policy also holds the global limits, and its destinations."""
    named = _named(proposal)
    if any(model in (Setting, DestinationEntry) for model, _ in named):
        return sorted(proposal.domains)
    return sorted(name for model, name in named if model is Domain)


def _follow(work: Work, policy: Policy) -> None:
    name = policy.pack.id
    recheck_effects(work, name)
    wake_deferred(work, name, Wake.CAPACITY, Wake.BACKLOG, Wake.BUDGET)
    if conflicts := [cause for _, cause in policy.conflicts()]:
        statement = f"The policy of {name} conflicts with the global limits, and the stricter side holds: "
        statement += "; ".join(conflicts) + "."
        key = digest(["conflict", name, conflicts])
        open_notice_once(work, name, CaseType.POLICY_CONFLICT, statement, key=key, reason="POLICY_CONFLICT")
