import pytest

from cases.models import Case
from reviewers.models import Label
from tests.support.hub import effect
from tests.web.workspace import fill


def offered(person, case_id):
    return set(person.get(f"/cases/{case_id}/").context["acts"])


def do(person, case_id, name, **fields):
    assert person.get(f"/cases/{case_id}/do/{name}/").status_code == 200
    response = person.post(f"/cases/{case_id}/do/{name}/", **fields)
    assert response.status_code == 302, response.context["form"].errors


def test_the_digest_leads_with_the_critical_argument_and_the_evidence_with_the_primary_source(hub, reviewer):
    cases = fill(hub)

    response = reviewer.get(f"/cases/{cases['disputed']}/")

    panel = response.context["panel"]
    support, oppose = panel.sides
    assert [len(side.holders) for side in (support, oppose)] == [2, 1]
    assert [item.label for item in oppose.points[0].evidence] == ["E3"]
    assert (panel.exhibits[0].item.label, panel.exhibits[0].cited_against) == ("E3", ["model-c"])
    for text in ("model-c found a primary source against it", 'href="#E3"', "board knew", "unread", "6 of 12 calls"):
        assert text in response.text
    assert "model-b refused to answer in round 1" in reviewer.read(f"/cases/{cases['short']}/")

    do(reviewer, cases["disputed"], "evidence", source="minutes", text="The defect was not discussed.")
    hub.run()
    assert "model-c opposed an earlier revision" in reviewer.read(f"/cases/{cases['disputed']}/")


@pytest.mark.parametrize(
    ("role", "while_open", "once_ended"),
    [
        ("submitter", {"evidence", "withdraw"}, {"evidence", "appeal"}),
        (
            "reviewer",
            {"evidence", "assign", "escalate", "quarantine"},
            {"evidence", "appeal", "undo", "label", "quarantine"},
        ),
        ("operator", {"assign", "escalate", "quarantine"}, {"quarantine"}),
        ("auditor", set(), set()),
        ("admin", set(), {"erase"}),
    ],
)
def test_each_role_is_offered_what_it_may_do(hub, pages_of, role, while_open, once_ended):
    hub.configure(["first"])
    case_id, person = hub.review(effects=[effect("add_note")])["id"], pages_of(getattr(hub, role))

    assert offered(person, case_id) == while_open
    hub.second_reviewer.decide(case_id)
    hub.run()
    assert offered(person, case_id) == once_ended


def test_an_act_that_is_not_offered_is_refused_when_sent_anyway(hub, reviewer):
    hub.configure()
    case_id = hub.review()["id"]
    reviewer.decide(case_id)

    response = reviewer.post(f"/cases/{case_id}/do/erase/", reason="Tidying.", confirmed="on")

    assert "may not act as an admin" in response.text
    assert Case.objects.get().erased_at is None


def test_an_open_case_is_assigned_escalated_resumed_and_withdrawn(hub, reviewer, pages_of):
    hub.configure()
    case_id, other = hub.review(priority="P3")["id"], hub.review()["id"]

    do(reviewer, case_id, "assign", to=hub.second_reviewer.name)
    assert reviewer.listed("/queue/") == [other]
    do(reviewer, case_id, "escalate", reason="It is urgent.")
    assert hub.reviewer.case(case_id)["priority"] == "P2"
    do(pages_of(hub.authority), case_id, "dependencies", depends_on=other, reason="That comes first.")
    assert "Depends on" in reviewer.read(f"/cases/{case_id}/")
    reviewer.decide(case_id, "DEFER", reason="Later.", wake="week")
    do(reviewer, case_id, "resume")
    assert hub.reviewer.case(case_id)["status"] == "WAITING_HUMAN"
    do(pages_of(hub.submitter), case_id, "withdraw")
    assert "This case was withdrawn" in reviewer.read(f"/cases/{case_id}/")


def test_an_ended_case_is_labelled_undone_and_erased(hub, reviewer, pages_of):
    hub.configure()
    case_id = hub.review(effects=[effect("add_note")])["id"]
    reviewer.decide(case_id)
    hub.run()

    do(reviewer, case_id, "label", truth="oppose", judgement="outcome")
    do(reviewer, case_id, "undo", key=hub.deliveries[0]["key"], reason="It was wrong.")
    hub.run()
    assert "Undone" in reviewer.read(f"/cases/{case_id}/")
    do(pages_of(hub.admin), case_id, "erase", reason="Asked to.", confirmed="on")

    assert Label.objects.get().truth == "oppose"
    assert [sent["action"] for sent in hub.deliveries] == ["add_note", "remove_note"]
    assert "parcel" not in reviewer.read(f"/cases/{case_id}/") + reviewer.read(f"/cases/{case_id}/record/revisions/")


def test_an_ended_case_comes_back_by_appeal_or_by_new_evidence(hub, reviewer, pages_of):
    hub.configure()
    appealed, reopened, sender = hub.review()["id"], hub.review()["id"], pages_of(hub.submitter)
    for case_id in (appealed, reopened):
        reviewer.decide(case_id, "REJECT", reason_code="WRONG")

    do(sender, appealed, "appeal", reason="Look again.")
    do(sender, reopened, "evidence", text="It was found.")
    assert reviewer.listed("/queue/reopen/") == [reopened]
    do(reviewer, reopened, "reopen", accept="yes", reason="That matters.")
    hub.run()

    assert "You made the decision under appeal" in reviewer.read(f"/cases/{appealed}/")
    assert reviewer.listed("/queue/") == [reopened]


@pytest.mark.parametrize(("act", "status"), [("release", "WAITING_HUMAN"), ("dismiss", "CANCELLED")])
def test_a_storm_is_sampled_and_then_ended(hub, pages_of, act, status):
    hub.configure(storm={"cases": 2})
    last = [hub.submitter.send(statement=f"Claim {number}", source="crawler") for number in range(6)][-1]
    incident, operator = hub.reviewer.case(last)["incident_id"], pages_of(hub.operator)

    do(operator, incident, "sample", size=2)
    assert "4 held" in operator.read(f"/cases/{incident}/")
    held = operator.listed("/cases/", incident=incident, status="DEFERRED")
    do(operator, incident, act, reason="Seen enough.")
    hub.run()

    assert [hub.reviewer.case(label)["status"] for label in held] == [status] * 4


def test_a_case_that_failed_closed_names_the_rule_and_the_missing_field(hub, reviewer):
    hub.configure(rules=[{"id": "abroad", "when": 'signal.attributes.country != "DE"', "action": "HUMAN_GATE"}])

    page = reviewer.read(f"/cases/{hub.review()['id']}/")

    assert "What failed: <bdi>abroad: no field &#x27;country&#x27;" in page


def test_a_rule_that_acted_is_named_in_words(hub, pages_of):
    hub.configure(rules=[{"id": "forged", "when": "true", "action": "QUARANTINE"}])
    case_id = hub.submitter.send(statement="The parcel was lost.")

    page = pages_of(hub.authority).read(f"/cases/{case_id}/")

    assert ("Quarantined by rule forged." in page, "rule:forged" in page) == (True, False)
