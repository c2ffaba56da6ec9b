"""The real engine against reviewers that behave at random, seeded. Each case in a batch is one example."""

import asyncio
import random
from collections import Counter

import pytest

from cases.models import Call, Case
from policies.vocabulary import Sensitivity
from reviewers import breaker
from reviewers.exchange import Failure
from tests.cases.panel.scripts import AUTO, TYPES, calls_of, fails, reviewed_by, says
from tests.support.hub import scripted

CLEARANCE = {"open": "public", "staff": "internal", "inside": "local_only", "auditor": "local_only"}
ENDPOINTS = {"web": "public", "wiki": "internal", "vault": "local_only"}
SEATS = ["primary", "primary", "primary", "evidence_auditor"]
BUDGET = {"max_rounds": 3, "max_agent_calls": 11, "max_external_queries": 4, "max_cost": 1.0}


def secrets_in(text):
    return [level for level in Sensitivity if f"secret-{level}" in text]


class Unruly:
    """What a reviewer says depends on the statement, the round and the try. When it says it depends on the case."""

    def __init__(self, name):
        self._name, self._tries = name, Counter()

    async def __call__(self, brief):
        self._tries[brief.case_id, brief.round] += 1
        temper = random.Random(brief.statement).choice([0.05, 0.3, 0.9])
        chance = random.Random(
            f"{brief.statement} {self._name} {brief.round} {self._tries[brief.case_id, brief.round]}"
        )
        await asyncio.sleep(random.Random(f"{brief.case_id} {self._name} {brief.round}").random() * 0.03)
        if chance.random() < 0.1:
            return fails(chance.choice(list(Failure)), retry_after=chance.choice([None, 0, 20, 9999]))
        if chance.random() > temper:
            return says("support", "opinion")
        quotes = " ".join(f"secret-{level}" for level in secrets_in(brief.model_dump_json()))
        words = f"opinion {quotes} {chance.randrange(1000)}"
        extras = {
            "queries": [words],
            "unknowns": [words],
            "new_evidence": [{"text": words, "sensitivity": "public"}],
            "recommended_action": "hold",
        }
        rare = {"critical": "SECURITY_FLAW", "risk": "R2", "propose_quarantine": True, "flagged_evidence": ["E1"]}
        return says(
            chance.choice(["support", "oppose", "qualify", "abstain"]),
            words,
            chance.choice(TYPES),
            chance.sample(["E1", "E2", "E99"], chance.randint(0, 1)),
            chance.random(),
            **{key: value for key, value in extras.items() if chance.random() < 0.4},
            **{key: value for key, value in rare.items() if chance.random() < 0.04},
        )


def signal_for(seed, number):
    levels = random.Random(f"{seed} {number}").choice(
        [["public"], ["public"], list(Sensitivity)[:3], list(Sensitivity)]
    )
    evidence = [{"text": f"secret-{level}", "sensitivity": level} for level in levels]
    return {"domain": "work", "statement": f"Claim {seed} {number}.", "evidence": evidence}


def review_all(hub, endpoint, signals):
    def echo(request):
        return {"results": [{"text": f"About {request.json['query']}", "sensitivity": "public"}]}

    reviewers = [
        scripted(name, "evidence_auditor" if name == "auditor" else "primary", clearance=level, price={"per_call": 0.1})
        for name, level in CLEARANCE.items()
    ]
    search = [{"id": name, "url": endpoint.on(f"/{name}", echo), "clearance": at} for name, at in ENDPOINTS.items()]
    hub.configure(reviewers, mode=AUTO, search=search, **reviewed_by(seats=SEATS, budget=BUDGET))
    hub.answers.update({name: Unruly(name) for name in CLEARANCE})
    case_ids = [reply["case_id"] for reply in hub.submitter.ok("signals", signals)]
    for _ in range(20):
        hub.run()
        if not Call.objects.filter(due_at__isnull=False).exists():
            break
        hub.jump(seconds=21)
    return case_ids


@pytest.mark.parametrize("seed", [1, 2])
def test_whatever_reviewers_do_a_review_ends_within_budget_approves_only_what_it_may_and_leaks_nothing(
    hub, endpoint, seed
):
    review_all(hub, endpoint, [signal_for(seed, number) for number in range(60)])
    cases = list(Case.objects.all())
    assert {case.status for case in cases} == {"RESOLVED", "WAITING_HUMAN"}
    assert len({case.stop_reason for case in cases}) >= 3

    for case in cases:
        made = [call for call in calls_of(case.label) if call.state != "dropped"]
        seats = [call for call in made if call.seat >= 0]
        assert len(seats) == sum(brief.case_id == case.label for _, brief in hub.briefs) <= BUDGET["max_agent_calls"]
        assert sum(call.cost for call in made) <= BUDGET["max_cost"] + 1e-9
        assert sum(sent.json["case_id"] == case.label for sent in endpoint.requests) <= BUDGET["max_external_queries"]
        assert all(call.round <= BUDGET["max_rounds"] for call in made)
        if case.outcome.startswith("APPROVED"):
            said = {call.seat: call.verdict for call in seats if call.state == "answered"}
            assert {call.round for call in made} == {1}
            assert {said.get(seat) for seat in range(3)} <= {"support", "qualify"}
            assert said.get(3) in ("support", "abstain")
            assert (case.evidence_count, case.risk, case.flagged) == (1, "R1", False)

    assert not any("opinion" in brief.model_dump_json() for _, brief in hub.briefs if brief.round == 1)
    assert any("opinion" in brief.model_dump_json() for _, brief in hub.briefs)
    sent = [(CLEARANCE[name], brief.model_dump_json()) for name, brief in hub.briefs]
    sent += [(ENDPOINTS[request.path[1:]], request.body.decode()) for request in endpoint.requests]
    seen = {(cleared, level) for cleared, text in sent for level in secrets_in(text)}
    assert seen == {
        (at, level) for at in ENDPOINTS.values() for level in Sensitivity if level.rank <= Sensitivity(at).rank
    }


def test_the_order_in_which_answers_arrive_does_not_change_the_result(hub, endpoint, monkeypatch):
    # A breaker is shared by all cases, so when it opens does depend on the order of calls.
    monkeypatch.setattr(breaker, "TRIP", 1000)
    case_ids = review_all(hub, endpoint, [signal_for(3, number) for number in range(25)] * 2)

    def result(case_id):
        case = hub.reviewer.case(case_id)
        facts = ("outcome", "agreement", "stop_reason", "wait_reason", "risk", "arguments", "disagreement", "reviews")
        return [case[name] for name in facts], [(item["id"], item["text"]) for item in case["evidence"]]

    def order(case_id):
        return [call.seat for call in sorted(calls_of(case_id), key=lambda call: call.seconds)]

    twins = list(zip(case_ids[:25], case_ids[25:], strict=True))
    assert any(order(one) != order(other) for one, other in twins)
    for one, other in twins:
        assert result(one) == result(other)
