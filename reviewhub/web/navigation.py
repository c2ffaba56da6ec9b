"""The sidebar, as one table, and what else every page's frame needs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.urls import NoReverseMatch, reverse
from django.utils.functional import SimpleLazyObject

from policies.access import EVERYWHERE, Access, per_account
from policies.roles import Ability
from reviewhub.core.models import User
from reviewhub.web.outlook import Outlook, outlook_of


@dataclass(frozen=True)
class Entry:
    """Shown to an account with one of `who`, if a URL has this name."""

    url_name: str
    label: str
    icon: str
    who: tuple[Ability, ...]
    count: Callable[[Outlook], int] | None = None


SECTIONS: dict[str, list[Entry]] = {
    "": [
        Entry("queue", "Queue", "inbox", (Ability.DECIDE,), Outlook.waiting),
        Entry("cases", "All cases", "list", (Ability.READ, Ability.SUBMIT)),
        Entry("goals", "Goals", "target", (Ability.READ, Ability.SUBMIT)),
        Entry("records", "Records", "book", (Ability.READ, Ability.SUBMIT)),
    ],
    "Operate": [
        Entry("operations", "Operations", "activity", (Ability.MONITOR,)),
        Entry("incidents", "Incidents", "alert", (Ability.MONITOR,), Outlook.incidents),
        Entry("quarantines", "Quarantine", "shield", (Ability.READ_HELD, Ability.MONITOR), Outlook.quarantines),
        Entry("effects", "Effects", "bolt", (Ability.MONITOR,)),
    ],
    "Govern": [
        Entry("reviewers", "Reviewers", "chip", (Ability.MONITOR,)),
        Entry("standing", "Agents", "award", (Ability.MONITOR, Ability.AUTHORISE)),
        Entry("autonomy", "Autonomy", "check", (Ability.MONITOR,)),
        Entry("policies", "Policies", "scroll", (Ability.PROPOSE, Ability.AUDIT)),
        Entry("destinations", "Destinations", "send", (Ability.ADMINISTER,)),
        Entry("notifications", "Notifications", "bell", (Ability.ADMINISTER, Ability.OPERATE)),
        Entry("people", "People and tokens", "people", (Ability.ADMINISTER,)),
        Entry("audit", "Audit", "history", (Ability.AUDIT,)),
    ],
}
# Templates shown above every page, for what nobody should miss.
BANNERS: tuple[str, ...] = ("operate/alarms.html",)


@per_account
def links_for(access: Access) -> list[tuple[str, Entry, str]]:
    """The section, entry and address of each page that the account may open."""
    links = []
    for section, entries in SECTIONS.items():
        for entry in entries:
            if any(access.can_anywhere(ability) for ability in entry.who):
                try:
                    links.append((section, entry, reverse(entry.url_name)))
                except NoReverseMatch:
                    continue
    return links


def _sidebar(request: HttpRequest) -> dict[str, Any]:
    if not isinstance(getattr(request, "user", None), User):
        return {}
    outlook = outlook_of(request)
    access, links = outlook.access, links_for(outlook.access)
    current = max((url for *_, url in links if request.path.startswith(url)), key=len, default="")
    places = sorted({place for _, place in access.grants})
    return {
        "account": access.name,
        "alarms": outlook.alarms,
        "roles": sorted({role for role, _ in access.grants}),
        "places": ["all domains"] if EVERYWHERE in places else places,
        "links": [
            {
                "section": section,
                "entry": entry,
                "url": url,
                "is_current": url == current,
                "count": entry.count(outlook) if entry.count else 0,
            }
            for section, entry, url in links
        ],
    }


def frame(request: HttpRequest) -> dict[str, Any]:
    """A context processor. The sidebar is lazy, so a fragment pays nothing for it."""
    sidebar = SimpleLazyObject(lambda: _sidebar(request))
    return {"sidebar": sidebar, "banners": BANNERS, "demo": getattr(settings, "DEMO", False)}
