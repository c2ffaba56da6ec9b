"""The cast of the goal tests."""

from cases.goals.claiming import claim_goal
from tests.support.steps import events

SCHEMA = {"type": "object", "required": ["total"], "properties": {"total": {"type": "number"}}}
JUDGES = ["first", "second", "third"]


def gap(text, **more):
    return {"verdict": "oppose", "confidence": 0.9, "arguments": [{"position": "oppose", "claim": text}], **more}


def at_the_panel(answer):
    """Passes the cheap call."""
    return lambda brief: {"verdict": "support", "confidence": 0.9} if brief.work.is_screen else answer


class Story:
    """One goal, set by the reviewer and read as the reviewer sees it."""

    def __init__(self, hub, *, by=None, claimed=True, **body):
        self.hub = hub
        made = (by or hub.reviewer).ok("goals", {"domain": "work", "description": "Add up the invoices.", **body})
        self.id, self.case_id, self.path = made["id"], made["case_id"], f"goals/{made['id']}"
        if claimed:
            assert hub.agent.ok("goals/claim")["id"] == self.id

    def __getitem__(self, field):
        return self.hub.auditor.get(self.path).data[field]

    @property
    def case(self):
        return self.hub.auditor.case(self.case_id)

    @property
    def events(self):
        return [event.kind for event in events(case_id=int(self.id[2:]))]

    def submit(self, result="Here it is.", **body):
        self.hub.agent.ok(f"{self.path}/submissions", result=result, **body)
        self.hub.run()
        return self["status"]

    def act(self, act, by=None, **body):
        return (by or self.hub.reviewer).post(
            f"{self.path}/{act}", {"revision": self["revision"], "note": "So.", **body}
        )

    def tool(self, name="deploy"):
        return self.hub.agent.ok(f"{self.path}/tools", tool=name)


def stuck(hub, **body):
    story = Story(hub, outcome={"json_schema": SCHEMA}, **body)
    assert [story.submit("no"), story.submit("still no")] == ["sent_back", "stuck"]
    return story


def claimed_by(caller):
    case = claim_goal(caller.access)
    return case and f"G-{case.id}"
