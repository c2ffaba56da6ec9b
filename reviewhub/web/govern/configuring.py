"""Changes to configuration that a form makes. Each goes through `apply_as`, as a file or the API does."""

from functools import cache
from importlib.resources import files
from typing import Any

from django.utils import timezone

from policies.access import Access
from policies.domains import GLOBAL
from policies.models import DestinationEntry, Domain, PolicyDraft, Setting
from policies.pack import Destination, Pack
from policies.roles import Ability
from reviewers.models import Reviewer
from reviewers.registry import spec_at
from reviewers.spec import Kind, ReviewerSpec
from reviewhub.configuration.applying import Applied, apply_as
from reviewhub.configuration.drafting import activate_policy, text_of
from reviewhub.configuration.reading import Configuration, Source
from reviewhub.core.changes import log_change
from reviewhub.core.digests import digest
from reviewhub.core.errors import Conflict, Forbidden, Invalid
from reviewhub.core.models import Configured
from reviewhub.core.shapes import read_shape
from reviewhub.outreach.models import Outlet
from reviewhub.outreach.shapes import SHAPES
from reviewhub.people.safeguards import changing_configuration

Document = dict[str, Any]


@cache
def starters() -> dict[str, Pack]:
    found = sorted(files("policies").joinpath("starters").iterdir(), key=lambda path: path.name)
    packs = [Source.read(path.name, path.read_bytes()).content.domains[0] for path in found if ".yaml" in path.name]
    return {pack.id: pack for pack in packs}


def _apply(access: Access, note: str = "", **sections: Any) -> Applied:
    return apply_as(access, [Source("form", None, Configuration.model_validate(sections))], note=note)


def _require_unchanged(name: str, seen: str, now: str) -> None:
    """Both are empty for something new."""
    if now and not seen:
        raise Invalid(f"id: {name} already exists.", field="id")
    if seen != now:
        raise Conflict(
            f"Someone changed {name} after you opened this page. Open it again in a new tab to see their change.",
            code="stale_revision",
        )


def save_reviewer(access: Access, document: Document, based_on: str = "") -> Applied:
    access.require(Ability.ADMINISTER)
    spec = read_shape(ReviewerSpec, document)
    with changing_configuration():
        current = Reviewer.objects.filter(id=spec.id).values_list("version_id", flat=True).first()
        _require_unchanged(spec.id, based_on, current or "")
        return _apply(access, reviewers=[spec])


def set_reviewer_enabled(access: Access, reviewer: Reviewer, enabled: bool) -> Applied:
    document = spec_at(reviewer.version_id).model_dump(mode="json", exclude_unset=True)
    return save_reviewer(access, document | {"enabled": enabled}, reviewer.version_id)


def save_destination(access: Access, document: Document, based_on: str = "") -> Applied:
    access.require(Ability.ADMINISTER)
    destination = read_shape(Destination, document)
    with changing_configuration():
        current = DestinationEntry.objects.filter(id=destination.id).first()
        _require_unchanged(destination.id, based_on, digest(current.document) if current else "")
        return _apply(access, destinations=[destination])


def save_outlet(access: Access, section: str, document: Document, based_on: str = "") -> Applied:
    access.require(Ability.ADMINISTER)
    spec = read_shape(SHAPES[section], document)
    with changing_configuration():
        current = Outlet.objects.filter(id=spec.id).first()
        _require_unchanged(spec.id, based_on, digest(current.document) if current else "")
        return _apply(access, "", **{section: [spec]})


def create_domain(access: Access, name: str, description: str, starter: str) -> Applied:
    access.require(Ability.ADMINISTER)
    document = starters()[starter].model_dump(mode="json", exclude_unset=True) if starter else {}
    document |= {"id": name} | ({"description": description} if description else {})
    pack = read_shape(Pack, document)
    with changing_configuration():
        _require_unchanged(name, "", name if Domain.objects.filter(id=name).exists() else "")
        return _apply(access, f"From the starter pack {starter}." if starter else "", domains=[pack])


def activate_as_written(access: Access, name: str, text: str, *, based_on: str, note: str, take_over: bool) -> Applied:
    """A revision holds data, so the text is kept beside it, with its comments, as a draft that was activated."""
    with changing_configuration():
        applied = activate_policy(access, name, text, based_on=based_on, note=note, take_over=take_over)
        in_force = Domain.objects.get(id=name).revision_id
        links = {"domain_id": name, "based_on_id": based_on, "activated_as_id": in_force, "author": access.user}
        PolicyDraft.objects.create(text=text, note=note, closed_at=timezone.now(), **links)
        if not applied.changed:
            log_change(access.name, "policy.reworded", in_force, domain=name, note=note)
    return applied


def text_as_written(domain: Domain) -> str:
    """The latest text that was activated here, for as long as it says what is in force."""
    written = domain.drafts.filter(activated_as__isnull=False).order_by("-closed_at")
    for text, document in written.values_list("text", "activated_as__document")[:1]:
        if document.get("pack") == domain.revision.document.get("pack"):
            return text
    return text_of(domain.revision)


def stored_limits() -> Setting:
    return Setting.objects.filter(id=GLOBAL).first() or Setting(id=GLOBAL)


def save_limits(access: Access, source: Source, based_on: str, *, note: str, take_over: bool) -> Applied:
    access.require(Ability.ADMINISTER)
    with changing_configuration():
        _require_unchanged("the global limits", based_on or "none", digest(stored_limits().document))
        return apply_as(access, [source], note=note, take_over=take_over)


def take_over(access: Access, entry: Reviewer | DestinationEntry | Outlet) -> None:
    """From then on `reviewhub apply` refuses to overwrite it unasked."""
    access.require(Ability.ADMINISTER)
    if isinstance(entry, Reviewer) and spec_at(entry.version_id).kind == Kind.COMMAND:
        raise Forbidden("A command reviewer can be set only with `reviewhub apply`, never over the web.")
    with changing_configuration():
        held_by_file = type(entry)._default_manager.filter(id=entry.id, keeper=Configured.Keeper.FILE)
        if held_by_file.update(keeper=Configured.Keeper.BROWSER):
            log_change(access.name, f"{entry._meta.verbose_name}.taken_over", entry.id)
