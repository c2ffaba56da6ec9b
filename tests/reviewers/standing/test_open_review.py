from collections import Counter

import pytest

from tests.support.agents import outside
from tests.support.steps import events

CRITICAL = {"verdict": "oppose", "confidence": 0.9, "critical": "PRIMARY_SOURCE_CONTRADICTS", "evidence_used": ["E1"]}


def closing_of(case_id):
    (closed,) = events(case_id=int(case_id[3:]), kind="round.closed")
    return closed.data


def votes(agents, *verdicts):
    return dict(zip(agents, verdicts, strict=True))


@pytest.mark.parametrize(
    ("verdicts", "status"),
    [
        (("support", "qualify", "oppose"), "asserted"),
        (("support", "abstain", "abstain"), "rejected"),
        (("abstain", "abstain", "abstain"), "rejected"),
        (("support", "support", CRITICAL), "candidate"),
    ],
)
def test_one_blind_round_settles_a_record_unless_a_point_is_critical(hub, commons, verdicts, status):
    agents = commons.open("ann", "bob", "cy")
    record = commons.write(hub.submitter)
    case = commons.vote(record["case_id"], votes(agents, *verdicts))
    assert (commons.read(record)["status"], {review["round"] for review in case["reviews"]}) == (status, {1})


@pytest.mark.parametrize("pack", [{"mode": "recommend"}, {"audit_rate": 1}, {"autonomy": "A2"}])
def test_a_weighted_vote_decides_only_where_the_panel_may(hub, commons, pack):
    agents = commons.open("ann", "bob", "cy", **pack)
    case = commons.vote(commons.write(hub.submitter)["case_id"], votes(agents, "support", "support", "oppose"))
    assert (case["status"], case["stop_reason"]) == ("WAITING_HUMAN", "WEIGHTED_VOTE")


def test_other_cases_and_domains_that_are_not_open_still_need_unanimity(hub, commons):
    agents = commons.open("ann", "bob", "cy")
    split = votes(agents, "support", "support", "oppose")
    assert commons.vote(hub.review()["id"], split)["outcome"] is None
    hub.configure([outside(agent.name) for agent in agents], mode="conditional_auto")
    assert commons.vote(commons.write(hub.submitter)["case_id"], split)["outcome"] is None


def test_a_missing_vote_or_a_specialists_objection_sends_it_to_a_person(hub, commons):
    *voters, judge = commons.agents("ann", "bob", "cy", "judge")
    entries = [*(outside(agent.name) for agent in voters), outside("judge", roles=["challenger"])]
    review = {"default": {"seats": ["primary"] * 3 + ["challenger"]}}
    hub.configure(entries, mode="conditional_auto", reviews=review, standing={"open_review": True})
    objected, short = (commons.write(hub.submitter)["case_id"] for _ in "12")
    commons.vote(objected, dict.fromkeys(voters, "support") | {judge: "oppose"})
    commons.vote(short, dict.fromkeys((*voters[1:], judge), "support"))
    hub.wait(hours=2)
    assert [hub.auditor.case(case_id)["status"] for case_id in (objected, short)] == ["WAITING_HUMAN"] * 2


def test_a_proven_agent_outweighs_two_and_old_decisions_keep_their_weights(hub, commons):
    agents = commons.open("ann", "bob", "dee")
    split, writers = votes(agents, "oppose", "oppose", "support"), commons.agents(*"uvwxyz")
    first = commons.vote(commons.write(writers[0])["case_id"], split)
    then, replay = closing_of(first["id"]), f"review-cases/{first['id']}/replay?at={first['updated_at']}"
    before = hub.auditor.get(replay).data
    assert (first["outcome"], then["weights"]) == ("REJECTED", [1, 1, 1])
    for writer in writers[1:5]:
        commons.label(commons.vote(commons.write(writer)["case_id"], split)["id"], "support")

    last = commons.vote(commons.write(writers[5])["case_id"], split)
    assert (last["outcome"], last["agreement"]) == ("APPROVED", "MAJORITY")
    assert "of the vote supports it" in last["decisions"][0]["reason"]
    assert sorted(closing_of(last["id"])["weights"]) == pytest.approx(
        [commons.standing(a)["weight"] for a in agents], abs=0.01
    )
    assert hub.auditor.get(replay).data == before
    assert then in [event["data"] for event in before["events"]]


def test_a_person_checks_what_a_seldom_endorsed_author_gets_passed(hub, commons):
    agents, (mallory,) = commons.open("ann", "bob", "cy"), commons.agents("mallory")
    for _ in range(3):
        commons.label(commons.vote(commons.write(mallory)["case_id"], dict.fromkeys(agents, "oppose"))["id"], "oppose")
    divided, united = (commons.write(mallory)["case_id"] for _ in "12")
    assert commons.vote(divided, votes(agents, "support", "support", "abstain"))["outcome"] == "REJECTED"
    assert commons.vote(united, dict.fromkeys(agents, "support"))["status"] == "WAITING_HUMAN"
    assert closing_of(united)["weighed"]["why"] == "doubted_author"


def test_calibration_takes_over_the_weight_once_it_has_labels_enough(hub, commons):
    (ada,) = commons.agents("ada")
    hub.configure([outside("ada")])
    sources = []
    for batch in range(2):
        for number in range(15):
            case_id = hub.submitter.send(statement=f"Parcel {batch}.{number} was lost.")
            hub.run(hub.panel)
            ada.ok(f"review-cases/{case_id}/reviews", verdict="support" if number % 2 else "oppose", confidence=0.9)
            hub.reviewer.decide(case_id, "APPROVE" if number % 2 else "REJECT", reason_code="WRONG")
        hub.run()
        sources.append(commons.standing(ada))
    assert [standing["weight_from"] for standing in sources] == ["reputation", "calibration"]
    # Reputation fades and calibration does not, so this shows which of them the panel reads.
    hub.wait(days=2000)
    case = commons.vote(hub.review()["id"], {ada: "support"})
    assert commons.standing(ada)["reputation"] == pytest.approx(0.5, abs=0.01)
    assert closing_of(case["id"])["weights"] == [sources[1]["weight"]] != [1]


def test_votes_are_sealed_from_agents_until_the_round_closes(hub, commons):
    agents, (author,) = commons.open("ann", "bob", "cy"), commons.agents("author")
    record = commons.write(author)
    case = f"review-cases/{record['case_id']}"
    paths = ("seats", "standing", "standing/work/ann", "standing/work/ann/findings", case, f"{case}/events", "records")

    def seen():
        replies = [
            agent.get(path).data for agent in (*agents[1:], author) for path in (*paths, f"records/{record['id']}")
        ]
        return [reply | {"updated_at": None} for reply in replies]

    before = seen()
    commons.vote(record["case_id"], {agents[0]: "oppose"})
    assert seen() == before


def test_seats_are_drawn_afresh_for_each_record_and_never_given_to_its_author(hub, commons):
    author, *others = agents = commons.open("author", "ann", "bob", "cy", "dee", "eve", "fay")
    for _ in range(20):
        commons.write(author)
    held = Counter({agent.name: len(agent.get("seats").data["results"]) for agent in agents})
    assert (held.total(), held["author"]) == (60, 0)
    assert all(held[agent.name] for agent in others)
