import time

import pytest

from cases.models import Case
from reviewhub.api import waiting as long_polls
from reviewhub.core.accounts import revoke_token
from tests.support.servers import eventually
from tests.support.steps import EMAIL, act, at_once, events_of, refusal, waiting

FOR_EVER = 300  # Longer than a test may take, so only an early answer passes.


@pytest.fixture
def poll(hub):
    """What a caller that is already waiting on a case gets once `change` has happened."""
    hub.configure()

    def answer(caller, case_id, change):
        def once_waiting():
            eventually(lambda: any(watch._waiting for watch in list(long_polls._watches.values())))
            change()

        return at_once(lambda: caller.get(f"review-cases/{case_id}?wait={FOR_EVER}"), once_waiting)[0]

    return answer


def test_a_wait_that_times_out_changes_nothing(hub):
    hub.configure()
    case_id = waiting(hub, EMAIL)
    before, started = (hub.submitter.case(case_id), events_of(hub, case_id)), time.monotonic()
    assert (hub.submitter.get(f"review-cases/{case_id}?wait=0.3").data, events_of(hub, case_id)) == before
    assert time.monotonic() - started >= 0.3


def test_a_sender_is_answered_once_its_grant_is_released_and_not_on_the_way_there(hub, poll):
    case_id = hub.submitter.send(effects=[EMAIL])

    def review_then_approve():
        for step in (hub.run, lambda: hub.reviewer.decide(case_id), hub.run):
            time.sleep(2 * long_polls.POLL_SECONDS)
            step()

    assert poll(hub.submitter, case_id, review_then_approve).data["effects"][0]["status"] == "released"


def test_a_sender_does_not_wait_for_the_lane_to_release_its_grant(hub, poll):
    case_id = waiting(hub, EMAIL)
    assert poll(hub.submitter, case_id, lambda: hub.reviewer.decide(case_id)).data["effects"][0]["status"] == "released"


def test_one_query_finds_only_the_waits_whose_case_has_changed(hub, django_assert_num_queries):
    hub.configure()
    labels = [waiting(hub, EMAIL) for _ in range(2)]
    still, before = map(long_polls._seen, Case.objects.order_by("id"))
    act(hub.reviewer, labels[1], "comments", text="Seen.")
    after, gone = long_polls._seen(Case.objects.latest("id")), (10**12, 2)
    with django_assert_num_queries(1):
        assert long_polls._changed([still, before, after, gone]) == {before, gone}


@pytest.mark.parametrize(
    ("decision", "status"),
    [("REJECT", "RESOLVED"), ("REQUEST_EVIDENCE", "WAITING_EVIDENCE"), ("QUARANTINE", "QUARANTINED")],
)
def test_a_sender_is_answered_when_there_is_nothing_more_to_wait_for(hub, poll, decision, status):
    case_id = waiting(hub, EMAIL)
    assert poll(hub.submitter, case_id, lambda: hub.reviewer.decide(case_id, decision)).data["status"] == status


def test_a_reviewer_is_answered_when_the_case_waits_for_a_person(hub, poll):
    case_id = hub.submitter.send(effects=[EMAIL])
    assert poll(hub.reviewer, case_id, hub.run).data["status"] == "WAITING_HUMAN"


def test_a_token_revoked_during_a_wait_gets_nothing(hub, poll):
    case_id = waiting(hub, EMAIL)

    def revoke_then_change():
        revoke_token("test", hub.submitter.account.tokens.get())
        act(hub.reviewer, case_id, "comments", text="Seen.")

    assert refusal(poll(hub.submitter, case_id, revoke_then_change)) == (401, "unauthenticated")


def test_a_wait_that_is_out_of_range_or_for_an_unseen_case_is_refused_at_once(hub):
    hub.configure()
    case_id = waiting(hub)
    assert {hub.submitter.get(f"review-cases/{case_id}?wait={bad}").status_code for bad in ("-1", "nan", "soon")} == {
        400
    }
    assert hub.second_submitter.get(f"review-cases/{case_id}?wait={FOR_EVER}").status_code == 404
