"""Notifications, subscriptions to events, and metrics."""

from datetime import datetime
from typing import Any

from django.http import HttpRequest, HttpResponse
from drf_spectacular.types import OpenApiTypes
from pydantic import BaseModel, Field

from effects.webhooks import Result
from policies.access import Access
from policies.roles import Ability
from reviewhub.api.domains import AppliedOut
from reviewhub.api.paging import Page, PageQuery, page_of
from reviewhub.api.routing import ANY_ACCOUNT, route
from reviewhub.configuration.applying import apply_as
from reviewhub.configuration.reading import Configuration, Source
from reviewhub.core.shapes import Name, Shape
from reviewhub.outreach import outlets
from reviewhub.outreach.models import Outlet, Preference
from reviewhub.outreach.notifications.audience import address_of, preference_of, set_preference
from reviewhub.outreach.shapes import Channel, Section, Subscription, Topic

ADMINS = (Ability.ADMINISTER,)
WATCHERS = (Ability.MONITOR,)


class OutletOut(BaseModel):
    id: str
    keeper: str
    enabled: bool
    configuration: dict[str, Any] | None = Field(description="Only for an admin of all domains.")
    sent_at: datetime | None
    failing_since: datetime | None
    fault: str


class Replacing(Shape):
    take_over: bool = Field(False, description="Replace it even if a file defines it.")


class TestOut(BaseModel):
    delivered: bool
    detail: str


class SkippedOut(BaseModel):
    skipped: int


class OwnNotifications(Shape):
    address: Name = Field("", description="If empty, the account's own is used.")
    about: list[Topic] = Field(list(Topic), description="The topics that are turned on.")


def _outlet_out(access: Access, outlet: Outlet) -> OutletOut:
    plain = {name: getattr(outlet, name) for name in OutletOut.model_fields if name != "configuration"}
    return OutletOut(configuration=outlet.document if access.can(Ability.ADMINISTER) else None, **plain)


def _declare(section: Section, shape: type[Channel] | type[Subscription]) -> None:
    """The routes that both sections have."""
    noun, one = outlets.NOUNS[section], f"{section}/<str:id>"

    def named(verb: str, summary: str) -> dict[str, Any]:
        return {"operation_id": f"{verb}_{noun}" + "s" * (verb == "list"), "summary": summary}

    def find(access: Access, name: str) -> Outlet:
        return outlets.find_outlet(access, name, section=section)

    @route("GET", section, who=WATCHERS, **named("list", f"The {noun}s, and whether each is failing"))
    def list_all(access: Access, request: HttpRequest, query: PageQuery) -> Page[OutletOut]:
        seen = Outlet.objects.filter(id__in=[one.id for one in outlets.visible_outlets(access, section=section)])
        return page_of(request, query, seen, lambda outlet: _outlet_out(access, outlet), order="pk")

    @route("POST", section, who=ADMINS, **named("save", f"Add a {noun}, or replace the one with its id"))
    def save(access: Access, body: shape, query: Replacing) -> AppliedOut:  # type: ignore[valid-type]
        source = Source("request", None, Configuration.model_validate({section.value: [body]}), (section, 0))
        applied = apply_as(access, [source], take_over=query.take_over)
        return AppliedOut(changed=applied.changed, warnings=[warning.cause for warning in applied.warnings])

    @route("GET", one, who=WATCHERS, **named("get", f"One {noun}"))
    def get(access: Access, id: str) -> OutletOut:
        return _outlet_out(access, find(access, id))

    @route("POST", f"{one}/test", who=ADMINS, **named("test", "Send a test, and say whether it arrived"))
    def test(access: Access, id: str) -> TestOut:
        sent = outlets.send_test(access, find(access, id).id)
        return TestOut(delivered=sent.result == Result.DELIVERED, detail=sent.detail)

    @route("POST", f"{one}/retry", who=(Ability.OPERATE, *ADMINS), **named("retry", "Try what failed again now"))
    def retry(access: Access, id: str) -> OutletOut:
        return _outlet_out(access, outlets.retry_outlet(access, find(access, id).id))

    @route("POST", f"{one}/remove", who=ADMINS, **named("remove", f"Remove a {noun}, with all that waits for it"))
    def remove(access: Access, id: str) -> OutletOut:
        outlets.remove_outlet(access, (outlet := find(access, id)).id)
        return _outlet_out(access, outlet)


_declare(Section.NOTIFICATIONS, Channel)
_declare(Section.SUBSCRIPTIONS, Subscription)


@route("POST", "subscriptions/<str:id>/skip-failed", who=ADMINS)
def skip_failed_events(access: Access, id: str) -> SkippedOut:
    """Give up the events whose delivery has failed"""
    outlet = outlets.find_outlet(access, id, section=Section.SUBSCRIPTIONS)
    return SkippedOut(skipped=outlets.skip_failed_events(access, outlet.id))


def _own_out(access: Access, preference: Preference) -> OwnNotifications:
    about = [topic for topic in Topic if topic not in preference.muted]
    return OwnNotifications(address=address_of(access.user, preference), about=about)


@route("GET", "me/notifications", who=ANY_ACCOUNT)
def get_own_notifications(access: Access) -> OwnNotifications:
    """Where the caller is emailed, and about what"""
    return _own_out(access, preference_of(access.user))


@route("POST", "me/notifications", who=ANY_ACCOUNT)
def set_own_notifications(access: Access, body: OwnNotifications) -> OwnNotifications:
    """Choose where the caller is emailed, and about what"""
    return _own_out(access, set_preference(access, body.address, body.about))


@route("GET", "metrics", who=WATCHERS, responses={(200, "text/plain"): OpenApiTypes.STR})
def get_metrics(access: Access) -> HttpResponse:
    """Metrics of the caller's domains, in Prometheus's text format"""
    from reviewhub.api.prometheus import CONTENT_TYPE, exposition_for

    return HttpResponse(exposition_for(access), content_type=CONTENT_TYPE, headers={"Cache-Control": "no-store"})
