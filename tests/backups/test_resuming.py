import io
from datetime import timedelta

import pytest
from django.utils import timezone

from cases.models import Case
from effects.records.models import Record
from effects.webhooks import Result, Sent
from reviewhub.backups.resuming import make_safe
from reviewhub.backups.tables import last_id
from reviewhub.importing.lane import ImportLane
from reviewhub.importing.models import Upload
from reviewhub.importing.uploads import upload_file
from reviewhub.tasks.lanes import beat_heart
from tests.goals.scripts import Story
from tests.support.records import Store
from tests.support.steps import NOTE, act, decided, effects_of, waiting

WHY = {"reason": "Checked."}


def restore(hub):
    taken_at = timezone.now()
    hub.jump(hours=1)
    unknown = make_safe("test", taken_at, moved=False)
    hub.jump(seconds=1)
    hub.operator.ok("domains/work/stop", stopped=False, **WHY)
    hub.run()
    return unknown


def statuses(hub, case_id):
    return [effect["status"] for effect in effects_of(hub, case_id)]


def test_an_approval_still_in_the_outbox_and_a_failure_that_awaits_an_operator_are_unknown(hub):
    hub.configure()
    hub.destination = lambda payload: Sent(Result.REFUSED)
    failed = decided(hub, NOTE, subject="one")
    in_outbox = decided(hub, NOTE, subject="two", expires_at=timezone.now() + timedelta(minutes=5))

    assert restore(hub) == 2

    assert statuses(hub, failed) == statuses(hub, in_outbox) == ["unknown"]
    assert len(hub.deliveries) == 1


def test_what_is_found_to_have_run_is_not_run_by_a_later_approval(hub):
    hub.configure()
    case_id = waiting(hub, NOTE)
    restore(hub)
    hub.reviewer.decide(case_id)
    hub.run()
    (effect,) = effects_of(hub, case_id)
    hub.operator.ok(f"effects/{effect['key']}/reconcile", result="committed", **WHY)

    assert act(hub.submitter, case_id, "appeal", **WHY).status_code in (200, 201)
    hub.run()
    assert hub.second_authority.decide(case_id).status_code == 201
    hub.run()

    assert (statuses(hub, case_id), hub.deliveries) == (["committed", "committed"], [])


def test_what_is_found_not_to_have_run_can_be_sent(hub):
    hub.configure()
    case_id = decided(hub, NOTE)
    restore(hub)

    hub.operator.ok(f"effects/{effects_of(hub, case_id)[0]['key']}/retry", **WHY)
    hub.run()

    assert (statuses(hub, case_id), len(hub.deliveries)) == (["committed"], 1)


def test_numbers_skip_further_the_older_the_backup_is(hub):
    hub.configure()
    before = [last_id(model) for model in (Case, Record)]

    restore(hub)

    assert [last_id(model) for model in (Case, Record)] == [number + 370_000 for number in before]


@pytest.mark.parametrize(("moved", "state", "cases"), [(False, "stopped", 0), (True, "finished", 1)])
def test_an_import_goes_on_only_if_the_original_did_not(hub, moved, state, cases):
    upload_file(hub.submitter.access, io.BytesIO(b"statement\nRefund it.\n"), "rows.csv", "default", {})

    make_safe("test", timezone.now(), moved=moved)
    hub.run(ImportLane())

    assert (Upload.objects.get().state, Case.objects.count()) == (state, cases)


@pytest.mark.parametrize(
    ("moved", "minutes", "status"), [(False, 0, "stuck"), (True, 0, "working"), (True, 5, "stuck")]
)
def test_a_started_goal_waits_for_a_person_if_its_agent_may_have_gone_on(hub, moved, minutes, status):
    hub.configure()
    story, taken_at = Story(hub), timezone.now()
    beat_heart()
    hub.jump(minutes=minutes)

    make_safe("test", taken_at, moved=moved)
    beat_heart()

    assert story["status"] == status


def test_an_approved_change_to_a_record_is_unknown_and_is_made_only_when_an_operator_retries_it(hub):
    hub.configure()
    store = Store(hub)
    record = store.submit()
    hub.run()
    assert hub.authority.decide(record["case_id"]).status_code == 201

    assert make_safe("test", timezone.now(), moved=False) == 1
    hub.operator.ok("domains/work/stop", stopped=False, **WHY)
    hub.run()
    (change,) = hub.operator.case(record["case_id"])["effects"]
    assert (change["status"], Record.objects.get().status) == ("unknown", "candidate")
    hub.operator.ok(f"effects/{change['key']}/retry", **WHY)
    hub.run()

    assert (statuses(hub, record["case_id"]), Record.objects.get().status) == (["committed"], "asserted")
