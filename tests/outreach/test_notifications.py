import logging
import re
import threading
from pathlib import Path

import apprise
import pytest
from django.contrib.auth.models import Group

from reviewhub.core.models import Change
from reviewhub.outreach.models import Mailbox
from reviewhub.outreach.notifications import lane, sending
from reviewhub.outreach.shapes import Channel
from tests.support import trouble
from tests.support.certificates import Certificate
from tests.support.endpoints import Endpoint, Reply
from tests.support.hub import effect
from tests.support.outreach import ROOM_TOKEN, Room
from tests.support.servers import eventually

TEAM = {"id": "team", "url_env": "REVIEWHUB_KEY_CHAT"}
PEOPLE = {"id": "mail", "url_env": "REVIEWHUB_KEY_MAIL", "to": "people"}
SITE = "https://review.example.com"


@pytest.fixture(autouse=True)
def domains(hub):
    trouble.two_domains(hub)


def add(hub, *channels):
    return hub.apply({"notifications": list(channels)})


def person(hub, name, role, *domains):
    caller = hub.account(name, role, domains=domains)
    caller.ok("me/notifications", address=f"{name}@example.com")
    return caller


@pytest.fixture
def staff(hub, mail):
    add(hub, PEOPLE)
    roles = {"ann": "reviewer", "bob": "reviewer", "chief": "authority", "olga": "operator", "audrey": "auditor"}
    people = {name: person(hub, name, role, "work") for name, role in roles.items()}
    return people | {"far": person(hub, "far", "authority", "other")}


def test_a_room_gets_a_link_and_nothing_that_anyone_wrote(hub, room):
    add(hub, TEAM)
    trouble.note(hub)
    assert room.texts == []
    case_id = trouble.refund(hub, "xyzzy", statement="xyzzy @channel", evidence=[{"text": "xyzzy"}], source="xyzzy")
    (text,) = room.texts
    assert re.search(rf"{case_id} \(P\d, work\) needs a decision", text)
    assert f"{SITE}/cases/{case_id}/" in text
    assert b"xyzzy" not in room.endpoint.requests[0].body


@pytest.mark.needs("openssl")
def test_teams_gets_a_card_whose_link_can_be_followed(hub, monkeypatch, tmp_path):
    certificate = Certificate(tmp_path, "IP:127.0.0.1")
    teams = Endpoint(certificate)
    teams.on("/workflows/abcd1234/triggers/manual/paths/invoke", Reply(status=202))
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate.file))
    monkeypatch.setenv("REVIEWHUB_KEY_CHAT", f"workflows://127.0.0.1:{teams.server_port}/abcd1234/signature")
    with teams:
        add(hub, TEAM)
        case_id = trouble.refund(hub)
    (request,) = teams.requests
    title, body = request.json["attachments"][0]["content"]["body"]
    assert case_id in title["text"]
    assert body["text"].endswith(f"needs a decision.\n\n[Open]({SITE}/cases/{case_id}/)")
    assert hub.operator.get("notifications/team").data["sent_at"]


def test_a_team_is_emailed_at_the_address_in_the_url(hub, mail, monkeypatch):
    monkeypatch.setenv("REVIEWHUB_KEY_MAIL", f"{mail.url}&to=desk@example.com")
    add(hub, PEOPLE | {"to": "team"})
    case_id = trouble.refund(hub)
    ((recipients, letter),) = mail.letters
    assert (recipients, case_id in letter["Subject"]) == (["desk@example.com"], True)
    assert f"{SITE}/cases/{case_id}/" in letter.get_body(["plain"]).get_content()


def test_a_case_reaches_those_who_can_decide_it_and_nobody_whom_the_url_names(hub, mail, staff, monkeypatch):
    monkeypatch.setenv("REVIEWHUB_KEY_MAIL", f"{mail.url}&to=desk@example.com&cc=copy@example.com&bcc=b@example.com")
    staff["bob"].send(statement="Mine.", effects=[effect("refund", amount=5)])
    hub.run()
    assert mail.take_names() == ["ann", "chief"]


def test_an_assigned_case_reaches_its_assignee_or_group_until_its_sla_is_missed(hub, mail, staff):
    case_id = trouble.refund(hub)
    mail.take_names()
    hub.operator.ok(f"review-cases/{case_id}/assign", to="bob")
    hub.run()
    assert mail.take_names() == ["bob"]
    Group.objects.create(name="night").user_set.add(*(staff[name].account for name in ("ann", "far", "audrey")))
    hub.operator.ok(f"review-cases/{case_id}/assign", to="night")
    hub.run()
    assert mail.take_names() == ["ann"]
    hub.wait(days=3)
    assert all("missed its SLA" in letter["Subject"] for _, letter in mail.letters)
    assert mail.take_names() == ["ann", "bob", "chief", "olga"]


def test_a_senior_approval_is_asked_of_authorities_and_the_second_of_the_others(hub, mail, staff):
    case_id = hub.review(effects=[effect("purge")])["id"]
    assert mail.take_names() == ["chief"]
    assert staff["chief"].decide(case_id).status_code == 201
    hub.run()
    assert mail.take_names() == ["ann", "bob"]


def test_a_person_can_turn_their_own_off(hub, mail, staff):
    staff["ann"].ok("me/notifications", address="ann@example.com", about=["sla_missed"])
    staff["bob"].ok("me/notifications", address="")
    trouble.refund(hub)
    assert mail.take_names() == ["chief"]
    assert staff["bob"].post("me/notifications", address="a@example.com, b@example.com").status_code == 400
    assert hub.submitter.post("me/notifications", address="a@example.com").status_code == 400


def test_a_breaker_an_incident_and_a_stop_reach_the_room_and_the_operators(hub, mail, staff, room):
    add(hub, TEAM | {"domains": ["work"]})
    for path, body, said in (
        ("reviewers/first/breaker", {"action": "open"}, f"reviewer first opened.\n{SITE}/reviewers/first"),
        ("domains/work/incident", {}, f"An incident began in work.\n{SITE}/incidents"),
        ("domains/work/stop", {}, "An emergency stop began in work"),
    ):
        hub.operator.ok(path, body | {"reason": "xyzzy"})
        hub.run()
        assert (said in room.texts[-1].replace("\r", ""), mail.take_names()) == (True, ["olga"])
    hub.operator.ok("domains/other/incident", reason="Elsewhere.")
    hub.run()
    assert (len(room.texts), mail.take_names(), "xyzzy" in str(room.texts)) == (3, [], False)


def test_a_storm_of_signals_is_one_incident(hub, room):
    trouble.two_domains(hub, storm={"cases": 3})
    add(hub, TEAM)
    incident = trouble.storm(hub)
    (text,) = room.texts
    assert re.search(rf"{incident} .* is an incident", text)


def test_a_channel_gets_only_its_topics_domains_and_priorities(hub, room):
    add(hub, *(TEAM | keys for keys in ({"about": ["goal"]}, {"id": "b", "domains": ["other"]})))
    add(hub, TEAM | {"id": "c", "priority": "P0"}, TEAM | {"id": "d", "enabled": False})
    trouble.refund(hub)
    add(hub, TEAM | {"id": "d"})
    hub.run()
    assert room.texts == []


def test_a_flood_becomes_a_digest_of_what_still_waits_but_an_incident_gets_through(hub, room):
    add(hub, TEAM)
    cases = [trouble.refund(hub, f"order:{number}") for number in range(9)]
    assert len(room.texts) == 5
    hub.reviewer.decide(cases[5])
    trouble.quarantined(hub, cases[6])
    hub.wait(minutes=5)
    assert "2 cases need a decision" in room.texts[5]
    assert set(re.findall(r"RC-\d+", room.texts[5])) == set(cases[7:])
    hub.operator.ok("domains/work/incident", reason="Fire.")
    hub.run()
    hub.wait(seconds=31)
    assert "An incident began" in room.texts[6]


def test_a_mailbox_stays_small_however_many_cases_come(hub, room, monkeypatch):
    monkeypatch.setattr(lane, "MOST_KEPT", 12)
    add(hub, TEAM | {"every": "5m"})
    signals = [{"domain": "work", "effects": [effect("refund", f"order:{n}", amount=5)]} for n in range(30)]
    hub.submitter.ok("signals", signals)
    hub.run()
    assert len(Mailbox.objects.get().waiting) == 12
    hub.wait(minutes=5)
    (text,) = room.texts
    assert ("at least 12 cases need" in text, text.count("/cases/"), "See the rest" in text) == (True, 10, True)


def test_a_daily_digest_comes_at_its_local_time_and_only_if_there_is_news(hub, room):
    add(hub, TEAM | {"about": ["case_needs_you"], "every": "1d", "at": "09:00", "zone": "Europe/Paris"})
    trouble.refund(hub), trouble.refund(hub, "order:2")
    hub.wait(hours=19, minutes=50)
    assert room.texts == []
    hub.wait(minutes=11)
    assert ["2 cases need a decision" in text for text in room.texts] == [True]
    hub.wait(days=1)
    assert all("2 cases" in text for text in room.texts)


def test_a_failure_is_shown_and_retried_and_the_url_is_in_no_log_or_record(hub, room, caplog):
    caplog.set_level(logging.DEBUG)
    room.answer(Reply(status=403, body=ROOM_TOKEN))
    add(hub, TEAM)
    case_id = trouble.refund(hub)
    assert hub.operator.get("notifications/team").data["fault"] == "Mattermost answered 403."
    assert hub.admin.ok("notifications/team/test") == {"delivered": False, "detail": "Mattermost answered 403."}
    room.answer()
    hub.wait(seconds=11)
    assert (len(room.texts), case_id in room.texts[-1]) == (3, True)
    shown = hub.admin.get("notifications/team")
    assert shown.data["failing_since"] is None
    assert ROOM_TOKEN not in caplog.text + shown.text + str(list(Change.objects.values()))


def test_one_bad_address_keeps_nobody_else_from_hearing(hub, mail, staff):
    mail.unknown.add("ann@example.com")
    trouble.refund(hub)
    assert mail.take_names() == ["bob", "chief"]
    assert hub.operator.get("notifications/mail").data["failing_since"]
    staff["ann"].ok("me/notifications", address="anna@example.com")
    hub.operator.ok("notifications/mail/retry")
    hub.run()
    assert (mail.take_names(), hub.operator.get("notifications/mail").data["fault"]) == (["anna"], "")


def test_channels_that_hang_hold_up_no_other(hub, room, endpoint, monkeypatch):
    slow, released = Room(endpoint, "slow"), threading.Event()
    slow.answer(lambda request: released.wait(20) and Reply())
    monkeypatch.setenv("REVIEWHUB_KEY_SLOW", f"{slow.url}?rto=20")
    add(hub, *({"id": f"slow-{n}", "url_env": "REVIEWHUB_KEY_SLOW"} for n in range(8)), TEAM)
    hub.submitter.send(effects=[effect("refund", amount=5)])
    hub.run(hub.panel)
    hub.notifications.work()
    eventually(lambda: len(slow.texts) == 8 and hub.notifications.airspace.landed())
    assert [flight.queue for flight in hub.notifications.airspace.landed()] == ["team"]
    released.set()
    hub.run()


@pytest.mark.parametrize(
    ("url", "keys", "cause"),
    [
        *((f"{name}://", {}, "acts on this machine") for name in ("syslog", "dbus", "gnome", "macosx", "windows")),
        ("not-a-url-xyzzy", {}, "does not hold a URL"),
        ("unheard://xyzzy", {}, "does not hold a URL"),
        ("", {}, "is not set"),
        ("mmost://127.0.0.1/xyzzy", {"to": "people"}, "needs a mailto"),
    ],
)
def test_a_url_that_cannot_be_used_is_refused_without_being_shown(monkeypatch, caplog, url, keys, cause):
    monkeypatch.setenv("REVIEWHUB_KEY_CHAT", url)
    with pytest.raises(sending.Unusable, match=cause) as refusal:
        sending.service_for(Channel(**TEAM, **keys))
    assert "xyzzy" not in f"{refusal.value}{caplog.text}"


def test_every_plugin_that_can_act_on_this_machine_is_barred():
    folder = Path(apprise.__file__).parent / "plugins"
    local = re.compile(r"^\s*(import|from) (subprocess|ctypes|syslog|dbus|gi|hid|win32\w+|cups)\b", re.MULTILINE)
    found = {path.relative_to(folder).parts[0] for path in folder.rglob("*.py") if local.search(path.read_text())}
    assert "macosx.py" in found
    assert {name.removesuffix(".py") for name in found} <= sending.LOCAL_PLUGINS
