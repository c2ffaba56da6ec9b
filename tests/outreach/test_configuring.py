import re

import pytest

from cases.goals.vocabulary import OVER
from effects.models import Effect
from effects.records.lifecycle import Change
from reviewhub.configuration.reading import Refused
from reviewhub.core.digests import digest
from reviewhub.core.errors import Conflict
from reviewhub.outreach.models import Outlet
from reviewhub.outreach.subscriptions.kinds import KINDS
from reviewhub.web.words import WORDS
from tests.support import trouble
from tests.support.browser import signed_in
from tests.support.endpoints import Reply
from tests.support.outreach import ROOM_TOKEN, verified
from tests.support.programs import CHECKOUT

TEAM = {"id": "team", "url_env": "REVIEWHUB_KEY_CHAT"}
FEED = {"id": "feed", "url": "http://127.0.0.1:9/path-4712", "secret_env": "REVIEWHUB_KEY_EVENTS", "account": "admin"}
TYPED = TEAM | {"to": "team", "about": ["sla_missed"], "priority": "P4", "enabled": "on"}


@pytest.fixture
def admin(hub):
    trouble.two_domains(hub)
    return signed_in(hub.admin)


def test_a_file_keeps_what_it_defines_until_an_admin_takes_it_over(hub, admin, room):
    file = {"notifications": [TEAM], "subscriptions": [FEED]}
    assert (hub.apply(file).changed, hub.apply(file).changed) == (["channel team", "subscription feed"], [])
    assert hub.admin.post("notifications", TEAM | {"priority": "P1"}).data["code"] == "defined_by_file"
    assert hub.admin.post("subscriptions/feed/remove").data["code"] == "defined_by_file"
    assert admin.get("/notifications/team/edit").status_code == 302

    assert hub.admin.ok("notifications?take_over=true", TEAM | {"priority": "P1"})["changed"] == ["channel team"]
    with pytest.raises(Conflict, match="taken team over"):
        hub.apply(file)
    admin.post("/notifications/feed/take-over")
    hub.admin.ok("subscriptions/feed/remove")
    assert hub.apply({"notifications": [TEAM]}, overwrite=True).changed == ["channel team"]
    assert list(Outlet.objects.values_list("id", "keeper")) == [("team", "file")]


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ({"notifications": [TEAM | {"url_env": "HOME"}]}, "starts with REVIEWHUB_KEY_"),
        ({"notifications": [TEAM | {"url_env": "slack://xyzzy"}]}, "starts with REVIEWHUB_KEY_"),
        ({"notifications": [TEAM | {"every": "7h"}]}, "divide a day"),
        ({"notifications": [TEAM | {"at": "09:00"}]}, "give every too"),
        ({"notifications": [TEAM | {"every": "1d", "zone": "Europe"}]}, "not a time zone"),
        ({"notifications": [TEAM], "subscriptions": [FEED | {"id": "team"}]}, "defined twice"),
        ({"notifications": [TEAM | {"id": "feed"}]}, "already a name in subscriptions"),
        ({"subscriptions": [FEED | {"url": "file:///events"}]}, "http or https"),
        ({"subscriptions": [FEED | {"events": ["review_case.decide"]}]}, "the nearest is review_case.decided"),
        ({"subscriptions": [FEED | {"events": ["*", "effects.*"]}]}, r"no kind of event; the nearest is effect\.\*"),
    ],
)
def test_a_fault_is_named_and_nothing_is_stored(hub, file, cause):
    hub.apply({"subscriptions": [FEED]})
    with pytest.raises(Refused, match=cause) as refusal:
        hub.apply(file)
    assert "xyzzy" not in str(refusal.value)
    assert [outlet.document for outlet in Outlet.objects.all()] == [FEED]


def test_every_kind_of_event_that_the_code_records_can_be_subscribed_to():
    folders = ("cases", "effects", "reviewers", "reviewhub")
    code = "".join(path.read_text() for folder in folders for path in (CHECKOUT / folder).rglob("*.py"))
    recorded = {*re.findall(r'(?:work\.record\(\s*[\w.]+,\s*|event=)"(\w+\.\w+)"', code), *WORDS["event"]}
    of_goals = re.findall(r'(?:(?:loop|self)\.record\(|note_act\(Act\.\w+, )"(\w+)"', code)
    for subject, verbs in {"goal": [*of_goals, *OVER], "effect": Effect.Status, "record": Change}.items():
        recorded |= {f"{subject}.{verb}" for verb in verbs}
    assert {"comment.added", "incident.handled", "goal.claimed"} <= recorded
    assert recorded - set(KINDS) == set()


def test_apply_warns_of_what_would_keep_it_from_working(hub, admin, settings):
    settings.BASE_URL = ""
    file = {"notifications": [TEAM | {"domains": ["later"]}]}
    said = " ".join(map(str, hub.apply(file).warnings))
    for cause in ("REVIEWHUB_KEY_CHAT is not set", "REVIEWHUB_BASE_URL is not set", "no domain named later"):
        assert cause in said


def test_a_channel_is_added_tested_edited_and_removed_in_the_browser(hub, admin, room):
    pasted = admin.post("/notifications/-/new-channel", TYPED | {"url_env": room.url})
    assert ("never the secret" in pasted.text, ROOM_TOKEN in pasted.text) == (True, False)
    assert "divide a day" in admin.post("/notifications/-/new-channel", TYPED | {"every": "7h"}).text
    admin.post("/notifications/-/new-channel", TYPED)
    tested = admin.post("/notifications/team/test", follow=True)
    assert ("The test was sent" in tested.text, "The channel team works" in room.texts[0]) == (True, True)
    assert ROOM_TOKEN not in tested.text

    change = TYPED | {"every": "1d", "at": "9:00", "enabled": "", "based_on": digest(Outlet.objects.get().document)}
    admin.post("/notifications/team/edit", change)
    spec = Outlet.objects.get().spec
    assert (spec.every, spec.enabled, spec.about) == (86400, False, ["sla_missed"])
    assert "Someone changed team" in admin.post("/notifications/team/edit", change).text
    admin.post("/notifications/team/remove")
    assert not Outlet.objects.exists()


def test_a_subscription_is_added_and_tested_in_the_browser(hub, admin, endpoint):
    typed = FEED | {"url": endpoint.on("/events"), "events": "effect.*, goal.stuck", "enabled": "on"}
    admin.post("/notifications/-/new-subscription", typed)
    assert Outlet.objects.get().spec.events == ["effect.*", "goal.stuck"]
    assert 'value="effect.*, goal.stuck"' in admin.get("/notifications/feed/edit").text
    admin.post("/notifications/feed/test")
    assert [event["type"] for event in verified(endpoint)] == ["subscription.test"]


def test_a_test_of_a_channel_to_people_goes_to_the_admin_alone(hub, admin, mail):
    hub.apply({"notifications": [{"id": "mail", "url_env": "REVIEWHUB_KEY_MAIL", "to": "people"}]})
    assert hub.admin.post("notifications/mail/test").data["code"] == "no_address"
    assert hub.reviewer.name in admin.get("/notifications/mail").context["unreachable"]
    admin.post("/your-notifications", {"address": "root@example.com"})
    assert hub.admin.get("me/notifications").data == {"address": "root@example.com", "about": []}
    assert (hub.admin.ok("notifications/mail/test")["delivered"], mail.take_names()) == (True, ["root"])


def test_an_operator_sees_a_failure_but_no_address_and_nothing_of_other_domains(hub, admin, room, endpoint):
    room.answer(Reply(status=500))
    feed = FEED | {"url": endpoint.on("/path-4712", Reply(status=500))}
    hub.apply({"notifications": [TEAM, TEAM | {"id": "theirs", "domains": ["other"]}], "subscriptions": [feed]})
    foreign = trouble.refund(hub, domain="other")
    local = hub.account("local", "operator", domains=["work"])
    pages = signed_in(local)
    assert "Notifications through team are failing" in pages.get("/operations").text
    seen = [pages.get(path).text for path in ("/notifications", "/notifications/team", "/notifications/feed")]
    assert all("answered 500" in text for text in seen)
    seen = "".join([*seen, local.get("notifications").text, local.get("subscriptions").text])
    assert not [word for word in ("theirs", "path-4712", "REVIEWHUB_KEY", foreign) if word in seen]
    assert (pages.get("/notifications/theirs").status_code, foreign in admin.get("/notifications/feed").text) == (
        404,
        True,
    )


def test_only_an_admin_of_all_domains_changes_or_tests_one(hub, admin, room):
    hub.admin.ok("notifications", TEAM | {"domains": ["work"]})
    for caller in (hub.account("local", "admin", domains=["work"]), hub.operator):
        for path in ("notifications", "notifications/team/test", "notifications/team/remove"):
            assert caller.post(path, TEAM).status_code == 403
        for path in ("-/new-channel", "team/edit", "team/test", "team/remove", "team/take-over", "team/skip-failed"):
            assert signed_in(caller).post(f"/notifications/{path}", TYPED).status_code == 403
    assert room.texts == []
