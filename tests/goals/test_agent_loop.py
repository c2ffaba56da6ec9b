"""The manual's agent loop, on the client, against a real server and a judge of its own."""

import json
import re

from reviewhub_client import ReviewHub
from tests.support.programs import CHECKOUT

MANUAL = (CHECKOUT / "docs" / "goals.md").read_text()
WORDINGS = ["C1: `INV-7` is left out of the total.", "One open invoice, 'INV-7', still is not counted."]


def example(language):
    return re.search(rf"```{language}\n(.+?)```", MANUAL, re.DOTALL)[1]


def test_the_manuals_policy_loads(hub):
    assert "policy engineering@1" in hub.apply(example("yaml")).changed


def test_one_agent_is_sent_back_for_free_and_accepted_and_another_reaches_a_person(embedded, endpoint):
    def judge(request):
        brief = request.json
        if brief["work"]["is_screen"] or json.loads(brief["evidence"][0]["text"])["total"] == 170.5:
            return {"verdict": "support", "confidence": 0.9}
        claim = WORDINGS[bool(brief["work"]["earlier_gaps"])]
        return {"verdict": "oppose", "confidence": 0.9, "arguments": [{"position": "oppose", "claim": claim}]}

    endpoint.on("/judge", judge)
    reviewers = [{"id": "judge", "kind": "http", "url": endpoint.url("/judge")}]
    embedded.apply({"reviewers": reviewers, "domains": [{"id": "default", "mode": "auto_low_risk", "audit_rate": 0}]})
    owner, agent = (ReviewHub(embedded.url, embedded.account(role, role)) for role in ("reviewer", "agent"))
    embedded.start()
    manual, heard = {}, []
    exec(example("python"), manual)
    calls = [{"name": "open_invoices", "input": {}, "output": "INV-6: 120.50\nINV-7: 50.00"}]

    def learns(goal):
        heard.append((goal.feedback, len(endpoint.received("/judge"))))
        fixes = {"": "lots", "outcome": 999.25, "grounding": 170.5}
        return json.dumps({"total": fixes[goal.gaps[0].judged_on if goal.gaps else ""]}), calls

    manual["set_goal"](owner)
    goal = manual["work"](agent, learns)
    assert (goal.status, goal.round, [cost for _, cost in heard]) == ("accepted", 3, [0, 0, 0])
    assert heard[1][0] == "result.total: 'lots' is not of type 'number'"
    assert "`999.25`, but no tool returned it" in heard[2][0]

    manual["set_goal"](owner)
    manual["work"](agent, lambda goal: (json.dumps({"total": 120.5, "try": goal.round}), calls))
    (listed,) = owner.goals.list(status="stuck").results
    goal = owner.goals.get(listed.id)
    assert (goal.stop_reason, goal.best_round, [gap.text for gap in goal.gaps]) == ("same_gap", 2, WORDINGS[1:])
    assert owner.cases.get(goal.case_id).status == "WAITING_HUMAN"
    assert agent.goals.claim() is None
    assert owner.goals.act(goal.id, "abandon", revision=goal.revision, note="By hand.").status == "abandoned"
    embedded.run("audit", "verify")
    owner.close(), agent.close()
