from django.contrib.auth.models import Group

from cases.people.queue import waiting_for
from reviewers.models import Label
from tests.support.steps import NOTE, act, decided, fields, refusal, rule, state, waiting


def queue_of(person):
    return [case.label for case in waiting_for(person.access)]


def test_escalating_takes_a_case_from_the_panel_to_a_reviewer_and_then_to_an_authority(hub):
    hub.configure(["first", "second"], mode="auto_low_risk")
    case_id = hub.submitter.send(effects=[NOTE])
    assert act(hub.submitter, case_id, "escalate", reason="A person, please.").data["decision_owner"] == "reviewer"
    assert refusal(act(hub.submitter, case_id, "escalate", reason="Higher.")) == (409, "already_escalated")
    case = act(hub.reviewer, case_id, "escalate", reason="Beyond me.").data
    hub.run()
    assert fields(case, "status", "outcome", "decision_owner") == ("WAITING_HUMAN", None, "authority")
    assert ([decision["outcome"] for decision in case["decisions"]], hub.deliveries) == (["ESCALATED"], [])


def test_a_case_assigned_to_a_person_or_a_group_waits_only_for_them_until_it_misses_its_sla(hub):
    hub.second_reviewer.account.groups.add(Group.objects.create(name="billing"))
    hub.configure(rules=[rule("OPEN_CASE", "signal.type == 'invoice'", assign="billing")])
    for_group, for_person = waiting(hub, type="invoice"), waiting(hub)
    assert act(hub.operator, for_person, "assign", to=hub.reviewer.name).status_code == 200
    for unfit in ("nobody", hub.auditor.name, hub.submitter.name):
        assert act(hub.operator, for_person, "assign", to=unfit).data["field"] == "to"
    assert (queue_of(hub.reviewer), queue_of(hub.second_reviewer)) == ([for_person], [for_group])
    hub.wait(hours=25)
    assert queue_of(hub.reviewer) == [for_group, for_person]


def test_a_label_records_a_later_outcome_and_changes_no_decision(hub):
    hub.configure()
    assert refusal(act(hub.reviewer, waiting(hub), "labels", truth="oppose")) == (409, "undecided")
    case_id = decided(hub)
    assert act(hub.submitter, case_id, "labels", truth="support").status_code == 403
    assert act(hub.second_reviewer, case_id, "labels", truth="oppose", note="It arrived.").status_code == 201
    assert list(Label.objects.values_list("truth", "author")) == [("oppose", "second-reviewer")]
    assert state(hub, case_id, "outcome") == "APPROVED"
