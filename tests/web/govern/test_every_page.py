"""Who may open each of the admin's pages, and what each costs."""

import pytest
from django.contrib.auth.models import Group
from django.db import connection
from django.test.utils import CaptureQueriesContext

from policies.access import set_role
from policies.roles import Role
from reviewhub.configuration.drafting import propose_policy
from reviewhub.core.models import Change
from reviewhub.web.govern import urls
from tests.support.hub import LEDGER, effect, scripted

GLOBAL = {"admin"}
ADMINS = GLOBAL | {"work-admin"}
WATCHERS = ADMINS | {"operator", "auditor"}
READERS = WATCHERS | {"reviewer", "authority"}
EVERYONE = READERS | {"submitter", "agent"}
# Who may open it, and its queries for an admin of all domains.
PAGES = {
    "/setup": (GLOBAL, 9),
    "/reviewers": (WATCHERS, 11),
    "/reviewers/-/errors": (WATCHERS, 8),
    "/reviewers/-/new": (GLOBAL, 5),
    "/reviewers/-/new/llm": (GLOBAL, 6),
    "/reviewers/first": (WATCHERS, 19),
    "/reviewers/first/versions/1": (WATCHERS, 8),
    "/reviewers/first/edit": (GLOBAL, 8),
    "/policies": (READERS, 8),
    "/policies/-/new": (GLOBAL, 5),
    "/policies/-/limits": (GLOBAL, 6),
    "/policies/-/load": (GLOBAL, 5),
    "/policies/-/drafts/{draft}": (READERS, 17),
    "/policies/work": (READERS, 8),
    "/policies/work/edit": (READERS, 8),
    "/policies/work/revisions": (READERS, 8),
    "/policies/work/compare": (READERS, 9),
    "/policies/other": (READERS - {"work-admin"}, 8),
    "/destinations": (ADMINS, 9),
    "/destinations/-/new": (GLOBAL, 5),
    "/destinations/ledger": (ADMINS, 8),
    "/destinations/ledger/edit": (GLOBAL, 6),
    "/people": (ADMINS, 7),
    "/people/new/person": (ADMINS, 6),
    "/people/grant": (ADMINS, 6),
    "/people/habits": (ADMINS, 6),
    "/people/groups": (ADMINS, 7),
    "/people/groups/{group}": (ADMINS, 9),
    "/people/{account}": (ADMINS, 11),
    "/tokens": (EVERYONE, 6),
}
BUTTONS = ["/setup/sample", "/setup/reviewer", "/reviewers/first/sample", "/reviewers/first/enabled"]
BUTTONS += ["/reviewers/first/take-over", "/destinations/ledger/take-over"]


@pytest.fixture
def pages(hub, admin, work_admin, endpoint):
    hub.configure([scripted("first", url=endpoint.url()), "second"])
    admin.post("/reviewers/first/take-over")
    admin.post("/destinations/ledger/take-over")
    set_role("test", group := Group.objects.create(name="legal"), Role.REVIEWER, ["work"])
    draft = propose_policy(hub.admin.access, "work", "id: work\n", "Start again")
    ids = {"group": group.pk, "draft": draft.pk, "account": hub.reviewer.account.pk}
    return {name: name.format(**ids) for name in PAGES}


def test_these_tables_leave_out_no_page(pages):
    addresses = [address[1:] for address in (*pages.values(), *BUTTONS)]
    assert [route.name for route in urls.urlpatterns if not any(map(route.resolve, addresses))] == []


def test_each_page_opens_for_its_roles_and_no_other(hub, pages, work_admin, pages_of):
    people = {role.value: pages_of(getattr(hub, role)) for role in Role} | {"work-admin": work_admin}
    for name, address in pages.items():
        statuses = {role: person.get(address).status_code for role, person in people.items()}
        assert {role for role, status in statuses.items() if status == 200} == PAGES[name][0], name
        assert set(statuses.values()) <= {200, 403, 404}


def test_nobody_else_presses_what_belongs_to_an_admin_of_all_domains(hub, pages, work_admin, pages_of):
    people = [work_admin, *(pages_of(getattr(hub, role)) for role in Role if role != Role.ADMIN)]
    logged = Change.objects.count()
    for address in (*BUTTONS, *(name for name, (who, _) in PAGES.items() if who == GLOBAL)):
        assert {person.post(address, **LEDGER, do="activate").status_code for person in people} <= {403, 405}, address
    assert Change.objects.count() == logged


def test_each_page_makes_a_fixed_number_of_queries(hub, admin, pages):
    def grow(names):
        for name in names:
            hub.apply(
                {"reviewers": [scripted(name)], "destinations": [LEDGER | {"id": name}], "domains": [{"id": name}]}
            )
            hub.account(name, "reviewer", domains=[name]).account.groups.add(*Group.objects.all())
            hub.reviewer.account.groups.add(Group.objects.create(name=f"team-{name}"))
            propose_policy(hub.reviewer.access, "work", "id: work\n", name)
            hub.reviewer.decide(hub.review(effects=[effect("add_note", name)])["id"])
            admin.post("/reviewers/first", do="reset", reason=name)
        hub.run()

    def queries(address):
        admin.read(address)  # Versions and revisions are read once by each process.
        with CaptureQueriesContext(connection) as made:
            admin.read(address)
        return len(made)

    for names in ("a", "bcdefg"):
        grow(names)
        assert {name: queries(address) for name, address in pages.items()} == {
            name: count for name, (_, count) in PAGES.items()
        }
