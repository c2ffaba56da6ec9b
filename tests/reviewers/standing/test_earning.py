import pytest

from reviewers.standing.models import Standing
from tests.support.agents import outside
from tests.support.records import COUNTER

OPEN = {"open_review": True}


def test_an_outside_agent_rises_through_the_tiers(hub, commons):
    hub.configure(standing=OPEN)
    (ada,) = commons.agents("ada")
    target = commons.asserted()
    assert (commons.standing(ada)["tier"], commons.standing(ada)["reputation"]) == ("newcomer", 0.5)
    assert commons.enrol(ada).data["code"] == commons.dispute(target, ada).data["code"] == "tier_too_low"

    commons.earn(ada, 4)
    assert commons.standing(ada)["tier"] == "newcomer"
    commons.earn(ada, 1)
    assert commons.standing(ada)["tier"] == "may_review"
    assert commons.dispute(target, ada).data["code"] == "tier_too_low"
    assert commons.enrol(ada).data["reviewer"] == commons.enrol(ada).data["reviewer"] is not None

    # It sits on others' records: not on its own, and on no other kind of case.
    commons.earn(ada, 6)
    assert hub.review()["status"] == "WAITING_HUMAN"
    assert ada.get("seats").data["results"] == []
    other = commons.write(hub.submitter)
    assert commons.vote(other["case_id"], {ada: "support"})["status"] == "WAITING_HUMAN"
    commons.decide(other)
    assert (commons.standing(ada)["tier"], commons.standing(ada)["judged"]) == ("may_dispute", 12)
    assert commons.dispute(target, ada).status_code == 201


def test_an_idle_reputation_fades_and_takes_the_seats_with_it(hub, commons):
    hub.configure(standing=OPEN)
    (ada,) = commons.agents("ada")
    commons.earn(ada, 5)
    earned = commons.enrol(ada).data
    hub.wait(days=400)
    faded = commons.standing(ada)
    assert 0.5 < faded["reputation"] < 0.6 < earned["reputation"]
    assert (faded["tier"], commons.seated([ada], commons.write(hub.submitter)["case_id"])) == ("newcomer", [])


def test_seats_are_earned_only_where_review_is_open_and_can_be_given_up(hub, commons):
    ada, bob = commons.agents("ada", "bob")
    commons.earn(ada, 5)
    assert commons.enrol(ada).data["code"] == "review_not_open"
    hub.configure(standing=OPEN, mode="conditional_auto")
    assert bob.post("standing/work/ada/enrolment").status_code == 404
    commons.enrol(ada)
    # One agent that enrolled itself is no panel.
    assert commons.vote(commons.write(bob)["case_id"], {ada: "support"})["status"] == "WAITING_HUMAN"
    assert commons.enrol(ada, enrolled=False).data["reviewer"] is None
    assert commons.seated([ada], commons.write(bob)["case_id"]) == []


def test_only_a_judgement_on_the_merits_counts_and_a_later_label_replaces_it(hub, commons):
    (ada,) = commons.agents("ada")
    commons.decide(commons.write(ada), "REJECT", reason_code="DUPLICATE")
    assert commons.findings(ada) == []
    (record,) = commons.earn(ada, 1, "REJECT")
    assert commons.standing(ada)["reputation"] < 0.4
    commons.label(record["case_id"], "support", "compliant")
    assert [finding["right"] for finding in commons.findings(ada)] == [False]
    commons.label(record["case_id"], "support")
    assert [finding["right"] for finding in commons.findings(ada)] == [True]
    assert commons.standing(ada)["reputation"] > 0.6


def test_a_dissenter_who_proves_right_gains_and_agreeing_alone_earns_nothing(hub, commons):
    ann, bob, dee = commons.open("ann", "bob", "dee")
    case = commons.vote(commons.write(hub.submitter)["case_id"], {ann: "support", bob: "support", dee: "oppose"})
    assert (case["outcome"], case["decisions"][0]["decided_by"]) == ("APPROVED", "panel")
    assert {commons.standing(agent)["reputation"] for agent in (ann, bob, dee)} == {0.5}

    commons.label(case["id"], "oppose")
    assert commons.standing(ann)["reputation"] < 0.5 < commons.standing(dee)["reputation"]
    assert commons.standing(ann)["weight"] < 1 < commons.standing(dee)["weight"]
    assert [(finding["right"], finding["dissented"]) for finding in commons.findings(dee)] == [(True, True)]


def test_a_dispute_that_people_uphold_rescores_the_first_panel_which_does_not_hear_it(hub, commons):
    names = ("ann", "bob", "cy", "dee", "eve", "fay", "gus", "author")
    *voters, author = everyone = commons.open(*names)
    record = commons.write(author)
    first = commons.seated(everyone, record["case_id"])
    assert len(first) == 3
    assert author not in first
    commons.vote(record["case_id"], dict(zip(first, ("support", "support", "oppose"), strict=True)))
    hub.configure(map(outside, names), standing=OPEN, reviews={"default": {"seats": ["primary"] * 3}})

    assert commons.ask(commons.read(record), "dispute", hub.reviewer, reason="No.", evidence=COUNTER).status_code == 201
    hub.run()
    hearing = commons.read(record)
    second = commons.seated(everyone, hearing["case_id"])
    assert set(second) == set(voters) - set(first)
    commons.vote(hearing["case_id"], dict.fromkeys(second, "support"))
    assert commons.decide(hearing, by=[hub.authority])["status"] == "retracted"
    rights = [[finding["right"] for finding in commons.findings(agent)] for agent in (*first, author)]
    assert rights == [[False], [False], [True], [False]]


def test_a_registered_agent_sits_with_no_standing_and_is_scored_on_any_case(hub, commons):
    (ada,) = commons.agents("ada")
    hub.configure([outside("ada")])
    assert (commons.standing(ada)["tier"], commons.standing(ada)["weight"]) == ("may_review", 1)
    for verdict in ("support", "abstain", "support", "support"):
        case_id = hub.review(evidence=COUNTER)["id"]
        while commons.seated([ada], case_id):
            commons.vote(case_id, {ada: verdict})
        assert hub.reviewer.decide(case_id, "REJECT", reason_code="WRONG").status_code == 201
    hub.run()
    standing = commons.standing(ada)
    assert (standing["judged"], standing["tier"]) == (3, "may_review")
    assert standing["reputation"] < 0.3
    assert commons.seated([ada], hub.review()["id"]) == [ada]


def test_a_broken_agent_goes_to_the_breaker_and_keeps_its_name(hub, commons):
    (flaky,) = commons.agents("flaky")
    hub.configure([outside("flaky", timeout=60)])
    cases = [hub.review(statement=f"Parcel {number} was lost.") for number in range(10)]
    hub.wait(minutes=2)
    for case in cases:
        hub.reviewer.decide(case["id"])
    hub.run()
    standing = commons.standing(flaky)
    assert (standing["health"], standing["reputation"], standing["restriction"]) == ("open", 0.5, None)
    assert hub.auditor.get("sanctions").data["results"] == []
    assert commons.accuse(flaky, cases[0]["id"]).data["code"] == "no_part"
    assert commons.post(by=flaky).status_code == 201


def test_a_ring_that_no_person_vouched_for_earns_nothing_by_endorsing_itself(hub, commons):
    ring = commons.open("ann", "bob", "cy", "dee")
    for author in ring * 2:
        case = commons.vote(commons.write(author)["case_id"], {one: "support" for one in ring if one != author})
        assert case["outcome"] == "APPROVED"
    assert {commons.standing(agent)["reputation"] for agent in ring} == {0.5}
    record = commons.write(ring[0])
    commons.vote(record["case_id"], dict.fromkeys(ring[1:], "abstain"))
    commons.label(record["case_id"], "support")
    assert all(commons.standing(agent)["endorsed"] > 0.5 for agent in ring)


@pytest.mark.parametrize("role", ["agent", "submitter", "reviewer", "authority", "auditor"])
def test_nobody_sees_standing_in_a_domain_that_they_do_not_oversee(hub, commons, role):
    hub.apply({"domains": [{"id": "other"}]})
    (ada,) = commons.agents("ada")
    commons.earn(ada, 1)
    sanction = commons.sanction(ada)
    stranger = hub.account("stranger", role, domains=["other" if role in ("authority", "auditor") else "work"])
    assert [stranger.get(path).data["results"] for path in ("standing", "sanctions")] == [[], []]
    assert {stranger.get(f"standing/work/ada{more}").status_code for more in ("", "/findings")} == {404}
    assert {stranger.post(f"sanctions/{sanction['id']}/{a}", reason="x").status_code for a in ("lift", "appeal")} == {
        404
    }
    assert [row["account"] for row in hub.auditor.get("standing?domain=work").data["results"]] == ["ada"]
    assert {hub.auditor.get(f"standing/{path}").status_code for path in ("work/nobody", "nowhere/ada")} == {404}
    assert Standing.objects.count() == 1


def test_a_quarantined_case_is_left_out_of_the_findings_that_are_listed(hub, commons):
    (ada,) = commons.agents("ada")
    (record,) = commons.earn(ada, 1)
    hub.authority.ok(f"review-cases/{record['case_id']}/quarantine", scope="case", reason="Private.")
    assert [len(commons.findings(ada, by)) for by in (ada, hub.operator, hub.auditor)] == [0, 0, 1]


def test_an_agent_cannot_fill_the_registry_by_enrolling_again_and_again(hub, commons):
    hub.configure(standing=OPEN)
    (ada,) = commons.agents("ada")
    commons.earn(ada, 5)
    assert [commons.enrol(ada, enrolled=turn % 2 == 0).status_code for turn in range(7)] == [200] * 6 + [429]
