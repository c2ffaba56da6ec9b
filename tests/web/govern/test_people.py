from urllib.parse import urlsplit

import pytest
from django.contrib.auth.models import Group
from django.test import Client

from policies.access import Access, set_role
from policies.bearers import access_for_token
from policies.roles import Role
from reviewhub.core.accounts import set_password
from reviewhub.core.errors import Forbidden
from reviewhub.core.models import Change, Token, User
from reviewhub.people.tokens import issue_token
from tests.support.browser import PASSWORD


def page_of(name):
    return f"/people/{User.objects.get(username=name).pk}"


def roles_of(name):
    return {(role.value, place) for role, place in Access.of(User.objects.get(username=name)).grants}


def link_for(admin, name):
    return urlsplit(admin.post(page_of(name), do="link").context["link"]).path


def token_for(admin, name, days=0):
    return admin.post(page_of(name), do="issue", days=days).context["new_token"]


def use(link, password=PASSWORD, again=None):
    return Client(SERVER_NAME="localhost").post(link, {"password": password, "again": again or password})


@pytest.fixture
def colleague(admin):
    admin.post("/people/new/person", name="colleague", role="reviewer", place="*")
    return User.objects.get(username="colleague")


def test_a_new_person_has_no_password_until_their_link_sets_one_once(admin, colleague):
    assert not colleague.has_usable_password()
    link = link_for(admin, "colleague")

    assert "differ" in use(link, again="another-password-entirely").text
    assert "too common" in use(link, "password").text
    assert use(link).client.get("/queue/").context["sidebar"]["account"] == "colleague"

    assert use(link, "someone-else-tries-it").status_code == 404
    colleague.refresh_from_db()
    assert colleague.check_password(PASSWORD)
    assert link.rpartition("/")[2] not in admin.read(page_of("colleague"))


@pytest.mark.parametrize("ending", ["time", "link", "deactivate", "end"])
def test_a_link_ends_with_time_a_newer_link_deactivation_or_ended_credentials(hub, admin, colleague, ending):
    link = link_for(admin, "colleague")
    hub.jump(days=3, seconds=5) if ending == "time" else admin.post(page_of("colleague"), do=ending)
    assert use(link).status_code == 404


def test_a_token_is_shown_once_and_ends_when_it_expires_or_is_revoked(hub, admin):
    admin.post("/people/new/program", name="agent", role="submitter", place="*")
    weekly, rotated, revoked = token_for(admin, "agent", 7), token_for(admin, "agent"), token_for(admin, "agent")
    assert weekly not in admin.read(page_of("agent"))

    for secret, act in ((rotated, "expire"), (revoked, "revoke")):
        admin.post(page_of("agent"), do=act, token=Token.objects.get(hint=secret[:11]).pk)

    def working():
        return [secret for secret in (weekly, rotated, revoked) if access_for_token(secret)]

    assert working() == [weekly, rotated]
    hub.jump(hours=25)
    admin.post(page_of("agent"), do="expire", token=Token.objects.get(hint=rotated[:11]).pk)
    assert working() == [weekly]
    assert [account.live_tokens for account, _ in admin.get("/people", kind="programs").context["rows"]] == [1]
    hub.jump(days=6)
    assert working() == []


def test_people_issue_their_own_tokens_and_touch_nobody_elses(hub, admin, reviewer):
    secret = reviewer.post("/tokens", do="issue", days=30, label="laptop").context["new_token"]
    assert access_for_token(secret).name == "reviewer"
    assert reviewer.post("/tokens", do="revoke", token=hub.admin.account.tokens.get().pk).status_code == 404
    assert "only they can issue one" in admin.post(page_of("reviewer"), do="issue", days=30).text


def test_deactivating_ends_sessions_and_tokens_until_it_is_undone(hub, admin, reviewer):
    admin.post(page_of("reviewer"), do="deactivate")
    assert (reviewer.get("/tokens").status_code, access_for_token(hub.reviewer.token)) == (302, None)
    admin.post(page_of("reviewer"), do="reactivate")
    admin.post(page_of("reviewer"), do="bulk")
    assert access_for_token(hub.reviewer.token).user.is_bulk_sender
    assert "Marked as a bulk sender" in admin.read(page_of("reviewer"))


def test_members_hold_their_groups_roles(hub, admin, colleague):
    hub.configure()
    group = admin.post("/people/groups", name="legal").url
    admin.post(group, do="join", account="colleague")
    admin.post(group, do="grant", role="authority", place="work")
    assert roles_of("colleague") == {("reviewer", "*"), ("authority", "work")}
    assert "as a member of legal" in admin.read(page_of("colleague"))

    admin.post(group, do="leave", member=colleague.pk)
    assert roles_of("colleague") == {("reviewer", "*")}
    logged = Change.objects.filter(actor="admin", kind__startswith="group.").order_by("id")
    assert [change.kind for change in logged] == ["group.created", "group.joined", "group.left"]


def test_an_account_and_a_group_cannot_share_a_name(admin, colleague):
    admin.post("/people/groups", name="legal")
    assert admin.post("/people/groups", name="Colleague").status_code == 400
    assert admin.post("/people/new/person", name="LEGAL", role="reviewer", place="*").status_code == 400


def test_an_admin_of_one_domain_sets_up_its_people_and_programs(work_admin):
    work_admin.post("/people/new/program", name="agent", role="submitter", place="work")
    work_admin.post("/people/new/person", name="colleague", role="reviewer", place="work")
    assert access_for_token(token_for(work_admin, "agent")).name == "agent"
    assert use(link_for(work_admin, "colleague")).status_code == 302


@pytest.mark.parametrize("place", ["*", "other"])
def test_an_admin_of_one_domain_grants_and_withdraws_nothing_beyond_it(hub, work_admin, place):
    hub.account("both", "reviewer", domains=["work"] if place == "*" else ["work", "other"])
    before = roles_of("both")
    work_admin.post(page_of("work-admin"), do="grant", role="admin", place=place)
    work_admin.post("/people/grant", to="work-admin", role="admin", place=place)
    work_admin.post("/people/new/person", name="puppet", role="admin", place=place)
    work_admin.post(page_of("both"), do="withdraw", role="reviewer", place=place)

    assert (roles_of("work-admin"), roles_of("both")) == ({("admin", "work")}, before)
    assert not User.objects.filter(username="puppet").exists()


@pytest.mark.parametrize("beyond", ["everywhere", "another domain", "a group", "while deactivated"])
def test_an_admin_of_one_domain_gets_no_credential_of_an_account_that_acts_beyond_it(hub, work_admin, beyond):
    wide = [hub.account("person", "reviewer", domains=["work"]), hub.account("program", "submitter", domains=["work"])]
    group = Group.objects.create(name="elsewhere")
    for caller in wide:
        caller.account.groups.add(group)
        holder = group if beyond == "a group" else caller.account
        set_role("test", holder, Role.SUBMITTER, [] if beyond == "everywhere" else ["other"])
        User.objects.filter(pk=caller.account.pk).update(is_active=beyond != "while deactivated")
    logged = Change.objects.count()

    for caller in wide:
        for act in ("link", "issue", "revoke", "expire", "deactivate", "reactivate", "end", "bulk"):
            response = work_admin.post(page_of(caller.name), do=act, days=0, token=caller.account.tokens.get().pk)
            assert "Only an admin of every domain" in response.text
        assert caller.token[:11] not in work_admin.read(page_of(caller.name))
    assert Change.objects.count() == logged


def test_a_quarantine_shared_from_another_domain_puts_an_account_beyond_reach(hub, work_admin):
    hub.account("counsel", "reviewer", domains=["work"])
    held = hub.authority.ok("quarantines", domain="other", scope="subject", value="order:1", reason="Suspect.")
    hub.authority.ok(f"quarantines/{held['id']}/share", to="counsel")
    assert work_admin.post(page_of("counsel"), do="link").status_code == 403


def test_an_admin_of_one_domain_sees_only_its_accounts_and_chooses_no_members(hub, work_admin):
    hub.account("outsider", "reviewer", domains=["other"])
    set_role("test", group := Group.objects.create(name="legal"), Role.AUTHORITY, ["work", "other"])

    assert [account.username for account, _ in work_admin.get("/people").context["rows"]] == ["work-admin"]
    assert work_admin.get(page_of("outsider")).status_code == 404
    assert work_admin.post(f"/people/groups/{group.pk}", do="join", account="work-admin").status_code == 400
    assert roles_of("work-admin") == {("admin", "work")}

    work_admin.post("/people/grant", to="outsider", role="auditor", place="work")
    assert [grant.place for grant, _ in work_admin.get(page_of("outsider")).context["grants"]] == ["work"]


def test_a_credential_from_an_admin_of_one_domain_must_end_before_its_account_grows(work_admin, admin):
    work_admin.post("/people/new/program", name="agent", role="submitter", place="work")
    kept = token_for(work_admin, "agent")
    wide, joined = (admin.post("/people/groups", name=name).url for name in ("wide", "joined"))
    admin.post(wide, do="grant", role="auditor", place="*")
    admin.post(joined, do="join", account="agent")

    refusals = [
        admin.post(page_of("agent"), do="grant", role="admin", place="*"),
        admin.post(wide, do="join", account="agent"),
        admin.post(joined, do="grant", role="auditor", place="other"),
    ]
    assert all("First end the password and tokens of agent" in refusal.text for refusal in refusals)
    assert roles_of("agent") == {("submitter", "work")}

    admin.post(page_of("agent"), do="end")
    admin.post(page_of("agent"), do="grant", role="submitter", place="other")
    assert (access_for_token(kept), ("submitter", "other") in roles_of("agent")) == (None, True)


def test_the_last_admin_stays_until_another_can_sign_in(hub, pages_of):
    set_password("test", hub.admin.account, PASSWORD)
    admin = pages_of(hub.admin)

    def step_down():
        return admin.post(page_of("admin"), do="withdraw", role="admin", place="*")

    assert "no admin who can sign in" in step_down().text
    admin.post(page_of("admin"), do="deactivate")
    admin.post(page_of("admin"), do="end")
    admin.post("/people/new/person", name="second-admin", role="admin", place="*")
    assert "no admin who can sign in" in step_down().text

    use(link_for(admin, "second-admin"))
    assert (step_down().url, roles_of("admin")) == ("/", set())


def test_the_last_admin_cannot_leave_the_group_that_makes_them_one(admin, hub):
    group = admin.post("/people/groups", name="admins").url
    admin.post(group, do="grant", role="admin", place="*")
    admin.post(group, do="join", account="admin")
    assert admin.post(page_of("admin"), do="withdraw", role="admin", place="*").status_code == 302

    admin.post(group, do="leave", member=hub.admin.account.pk)
    admin.post(group, do="withdraw", role="admin", place="*")
    assert roles_of("admin") == {("admin", "*")}


def test_a_request_that_began_before_its_credentials_ended_gets_no_token(hub, admin):
    began = hub.reviewer.access
    admin.post(page_of("reviewer"), do="end")
    with pytest.raises(Forbidden):
        issue_token(began, began.user, "", None)
