from datetime import timedelta

import pytest
from django.utils import timezone

from cases.models import Case, SubjectLock
from tests.support.hub import ACTIONS, effect


def boxes(response):
    return {box.label: box for edited in response.context["editor"].effects for box in edited.boxes}


@pytest.fixture
def refund(hub):
    hub.configure()
    params = {"amount": 4800, "code": "007", "note": "a\r\nb", "to": {"urgent": True, "rate": 1.0}}
    return hub.review(subject="order:1", effects=[effect("refund", **params)])["id"]


def test_a_decision_opens_the_next_case_and_sending_it_twice_decides_only_the_first(hub, reviewer):
    hub.configure()
    first, second = hub.review()["id"], hub.review()["id"]

    assert [reviewer.decide(first).url for _ in range(2)] == [f"/cases/{second}/"] * 2
    assert [len(hub.reviewer.case(label)["decisions"]) for label in (first, second)] == [1, 0]


def test_an_edit_changes_one_field_and_leaves_the_rest_exactly_as_they_were(hub, reviewer, refund):
    shown = boxes(reviewer.get(f"/cases/{refund}/"))
    as_a_browser_sends = {box.name: box.text.replace("\n", "\r\n") for box in shown.values()}

    reviewer.decide(refund, "EDIT", reason="A slipped point.", **as_a_browser_sends | {shown["amount"].name: "48"})
    hub.run()

    (sent,) = hub.deliveries
    assert repr(sent["params"]) == repr(
        {"amount": 48, "code": "007", "note": "a\r\nb", "to": {"urgent": True, "rate": 1.0}}
    )
    page = reviewer.read(f"/cases/{refund}/")
    assert "<del><bdi>4800</bdi></del>" in page
    assert "Delivered to ledger" in page


@pytest.mark.parametrize(("typed", "error"), [("4,8", "Write a number"), ("0", "less than the minimum of 1")])
def test_a_bad_edit_is_refused_beside_its_field_with_everything_kept(hub, reviewer, refund, typed, error):
    name = boxes(reviewer.get(f"/cases/{refund}/"))["amount"].name

    response = reviewer.decide(refund, "EDIT", reason="My reason.", **{name: typed})

    assert (response.status_code, boxes(response)["amount"].text) == (400, typed)
    assert error in boxes(response)["amount"].error
    assert "My reason." in response.text
    assert hub.reviewer.case(refund)["revision"] == 1


def test_a_stale_decision_keeps_only_what_i_typed_and_shows_what_is_new(hub, reviewer):
    hub.configure()
    case_id = hub.review(effects=[effect("purge", count=10, before=2019)])["id"]
    seen = boxes(reviewer.get(f"/cases/{case_id}/"))
    hub.second_reviewer.decide(case_id, "EDIT", effects=[effect("purge", count=10, before=2015)])
    typed = {seen["count"].name: "5", seen["before"].name: "2019"}

    response = reviewer.decide(case_id, "EDIT", reason="Too many.", confirm_grave="on", **typed)

    form = response.context["form"]
    assert response.status_code == 409
    assert [form[name].value() for name in ("revision", "reason", "confirm_grave")] == [2, "Too many.", None]
    assert [boxes(response)[name].text for name in ("count", "before")] == ["5", "2015"]
    assert [(c.name, c.before, c.after) for c in response.context["news"]["changes"]] == [("before", "2019", "2015")]


def test_a_live_update_never_moves_an_open_form_to_a_revision_unseen(hub, reviewer, refund):
    hub.submitter.ok(f"review-cases/{refund}/evidence", text="The customer collected it.")

    update = reviewer.poll(refund, revision=1, deciding="yes").text

    assert "This case has changed" in update
    assert "collected" not in update


def test_losing_to_a_colleague_names_them_and_gives_my_words_back(hub, reviewer, refund):
    hub.second_reviewer.decide(refund, "REJECT")

    response = reviewer.decide(refund, reason="A long and careful reason.")

    assert response.status_code == 409
    assert "already decided by second-reviewer" in response.text
    assert "A long and careful reason." in response.text


def test_r4_asks_for_a_reason_a_confirmation_and_a_second_person(hub, reviewer, pages_of):
    hub.configure()
    case_id = hub.review(effects=[effect("purge")])["id"]

    assert list(reviewer.decide(case_id, reason="Due.").context["form"].errors) == ["confirm_grave"]
    assert list(reviewer.decide(case_id, confirm_grave="on").context["form"].errors) == ["reason"]
    reviewer.decide(case_id, reason="Due.", confirm_grave="on")

    assert "You have answered" in reviewer.read(f"/cases/{case_id}/")
    assert "1 of 2 approvals" in pages_of(hub.authority).read(f"/cases/{case_id}/")


def test_a_repeat_is_shown_with_the_earlier_effect_and_must_be_confirmed(hub, reviewer, refund):
    reviewer.decide(refund, reason="Lost.")
    again = hub.review(effects=[effect("refund", amount=9)])["id"]

    page = reviewer.read(f"/cases/{again}/")
    assert [text in page for text in ("A repeat.", f">{refund}</a> <bdi>refund")] == [True, True]
    assert list(reviewer.decide(again, reason="Again.").context["form"].errors) == ["confirm_repeat"]
    reviewer.decide(again, reason="Again.", confirm_repeat="on")
    hub.run()
    assert len(hub.deliveries) == 2


def test_the_page_warns_only_when_todays_policy_would_stop_the_effect(hub, reviewer, refund):
    assert "It would" not in reviewer.read(f"/cases/{refund}/")
    trail = Case.objects.get().trail_length

    hub.configure(actions=ACTIONS | {"refund": ACTIONS["refund"] | {"forbidden": True}})

    assert "It would not run." in reviewer.read(f"/cases/{refund}/")
    assert (Case.objects.get().trail_length, hub.reviewer.case(refund)["decisions"]) == (trail, [])


def test_i_am_told_before_i_try_that_i_cannot_approve_what_i_submitted(hub, reviewer):
    hub.configure()
    case_id = hub.reviewer.send(statement="Mine")

    assert "You submitted this case" in reviewer.read(f"/cases/{case_id}/")
    assert reviewer.decide(case_id).status_code == 400


@pytest.mark.parametrize(
    ("decision", "fields", "status"),
    [
        ("REJECT", {"reason_code": "INSUFFICIENT_EVIDENCE"}, "RESOLVED"),
        ("REQUEST_EVIDENCE", {}, "WAITING_EVIDENCE"),
        ("DEFER", {"wake": "primary_source"}, "DEFERRED"),
        ("QUARANTINE", {"scope": "subject"}, "QUARANTINED"),
        ("LOCK", {}, "WAITING_HUMAN"),
    ],
)
def test_each_decision_takes_only_its_own_fields(hub, reviewer, refund, decision, fields, status):
    out_of_sight = {"wake": "day", "scope": "case", "reason_code": "WRONG", "qualifications": "Once."}

    assert reviewer.decide(refund, decision, reason="Because.", **out_of_sight | fields).status_code == 302

    assert hub.auditor.case(refund)["status"] == status
    assert SubjectLock.objects.exists() == (decision == "LOCK")


def test_times_are_shown_and_read_in_the_readers_zone(hub, reviewer, refund):
    reviewer.client.cookies["reviewhub_zone"] = "Asia%2FTaipei"

    reviewer.decide(refund, "DEFER", reason="Later.", wake="date", until="2030-01-02T23:00")

    assert Case.objects.get().wake_at == timezone.now().replace(minute=0, second=0, microsecond=0) + timedelta(hours=3)
    assert ">23:00</time>" in reviewer.read(f"/cases/{refund}/")


@pytest.mark.parametrize("proposed", [[], [effect("refund", amount=5)]])
def test_an_edit_adds_an_effect_after_those_proposed(hub, reviewer, proposed):
    hub.configure()
    case_id = hub.review(effects=proposed)["id"]
    added = {"added-action": "add_note", "added-target": "order:2", "added-params": '{"text": "Tell them."}'}
    assert 'value="EDIT"' in reviewer.read(f"/cases/{case_id}/")

    reviewer.decide(case_id, "EDIT", reason="They should know.", **added)
    hub.run()

    effects = hub.reviewer.case(case_id)["effects"]
    assert [one["action"] for one in effects] == [*(one["action"] for one in proposed), "add_note"]
    assert [effects[-1][key] for key in ("target", "params", "status")] == [
        "order:2",
        {"text": "Tell them."},
        "committed",
    ]


@pytest.mark.parametrize(
    ("action", "params", "error"),
    [
        ("", "{}", "Name the action"),
        ("add_note", "{text", "cannot be read"),
        ("add_note", "[1]", "does not accept"),
        ("refund", '{"amount": 0}', "less than the minimum"),
    ],
)
def test_a_bad_added_effect_is_refused_with_what_was_typed(hub, reviewer, refund, action, params, error):
    added = {"added-action": action, "added-target": "order:2", "added-params": params}

    response = reviewer.decide(refund, "EDIT", reason="My reason.", **added)

    assert (response.status_code, error in response.text) == (400, True)
    assert [box.text for box in response.context["editor"].added.boxes] == list(added.values())
    assert hub.reviewer.case(refund)["revision"] == 1
